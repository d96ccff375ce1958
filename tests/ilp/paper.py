"""Scoring the programs of the IGGP paper, whose files have conventions of their own."""

import csv
import re
from dataclasses import replace

import iggp
from iggp.dataset.layout import TaskFile, types_path
from iggp.dataset.sets import AtomTable
from iggp.dataset.typing.typ import read_types


def ordinary_prolog(text):
    """Undo the conventions of the paper's Prolog, where even a static predicate has an id."""
    text = re.sub(r"(?m)^\w+\([0-9].*\)\.$", "", text)  # Aleph's memorised training examples
    text = re.sub(r"my_(?=succ|input|between|true|number|index)", "", text)
    text = re.sub(r"\bnot_", r" \\+ ", re.sub(r"\(A,|\(A(?=\))", "(", text))
    return re.sub(r":-(?=[^.]*\bA\b)", ":- true_example(A),", text)


def with_numbers(task):
    """Give each example its number as a fact. The paper's ids are numbers, and some rules compute with them."""
    facts = task.backgrounds.spellings
    numbers = [f"true_example({number + 1})" for number in range(len(task))]
    rows = [[*task.backgrounds.row(number), len(facts) + number] for number in range(len(task))]
    return replace(task, backgrounds=AtomTable.from_rows([*facts, *numbers], rows))


def merged_types(types):
    """The paper gave ILASP each type as facts, which add to a static predicate of the same name."""
    clashes = [name for name in types.types if (name, 1) in types.relations]
    return "".join(f"{name}({term}).\n" for name in clashes for term in types.terms(name))


def score_task(reference, system, game, target):
    task = iggp.read(reference / "published" / TaskFile(game, target, "test").path)
    types = read_types(reference / "published" / types_path(game))
    paths = sorted((reference / "paper/programs" / system / game).glob("*.pl"))
    texts = [path.read_text() for path in paths if path.stem.partition("_")[0] == target]
    texts = [*texts, merged_types(types)] if system == "ilasp" else list(map(ordinary_prolog, texts))
    if any("true_example" in text for text in texts):
        task = with_numbers(task)
    result = iggp.score(list(map(iggp.parse_program, texts)), task, types=types, mistakes=0)
    return result.tp, result.fn, result.tn, result.fp


def expected_counts(reference):
    with (reference / "paper/rescored.csv").open() as file:
        return {tuple(row[:3]): tuple(map(int, row[3:])) for row in list(csv.reader(file))[1:]}
