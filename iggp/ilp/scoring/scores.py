"""Scoring programs and predictions on every atom of every example. Negatives are counted, never listed.

result = iggp.score(Path("learned.pl"), "data/test/nim_next_test.dat")
result.balanced_accuracy, result.solved, result.mistakes[0].rule
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gdl import INIT, Game, LimitError, Literal, Query, Rule, RulesError, Term
from iggp.catalogue import lookup
from iggp.dataset.atoms import spell, unflatten
from iggp.dataset.folder import types_beside
from iggp.dataset.formats import dat
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import read_types
from iggp.ilp.programs.program import Program, read_program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring import sandbox
from iggp.ilp.scoring.answers import read_answer
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.counting import Counts as Counts
from iggp.ilp.scoring.counting import Mistake
from iggp.ilp.scoring.counting import Score as Score
from iggp.ilp.scoring.counting import count as count
from iggp.ilp.scoring.marks import MARK, first_rules, marks
from iggp.ilp.scoring.popper import PREFIX, PopperTask
from iggp.ilp.scoring.predictions import Predictions, derived, interpreted, stated
from iggp.ilp.scoring.rows import read_rows
from iggp.ilp.scoring.size import literals, needed_literals, true_literals
from iggp.runtime.errors import InputError
from iggp.runtime.options import NonNegative, checked, checks_options

Answer: TypeAlias = Program | AtomTable | str | PathLike[str]
"""A program, a table of predictions, or the path of a file with either."""


@checks_options
def score(
    answers: Answer | Sequence[Answer],
    on: Task | str | PathLike[str],
    *,
    types: Signature | str | PathLike[str] | None = None,
    language: str | None = None,
    mistakes: int = 6,
    game: Game | str | Path | None = None,
) -> Score:
    """Score programs and predictions, together, on every atom of every example of a task.

    Args:
        answers: One or more programs, tables of predictions, or paths of files with either.
        on: The task, or the path of its `.dat` file. A task folder in Popper's layout will do for logic programs.
        types: The game's types, or their file. By default they are those of the dataset that the task's file is in.
        language: "prolog", "asp", "gdl" or "python", for the programs in files. By default it is detected.
        mistakes: How many wrong atoms to keep as examples, of both kinds together.
        game: A game, or its name or file. If given, the programs are also compared with its rules.

    Returns:
        The counts for the task and for each sub-target, the mistakes, and with `game` the verdict.

    Raises:
        RulesError: If a program has no meaning for the task.
        LimitError: If it is too large to evaluate.
        InputError: If an option is wrong, the predictions do not fit the task, or they are given with `game`.
    """
    mistakes = checked("mistakes", mistakes, NonNegative)
    several = answers if isinstance(answers, Sequence) and not isinstance(answers, str) else [answers]
    if not isinstance(on, Task) and Path(on).is_dir():
        if not (types is None and game is None):
            raise InputError("a folder in Popper's layout has no types and no states: score on a .dat file")
        return _score_folder(several, Path(on), language, mistakes)
    vocabulary = vocabulary_of(on, types)
    read = [
        a if isinstance(a, Program | AtomTable) else read_answer(Path(a), vocabulary.task, language=language)
        for a in several
    ]
    result = score_answers(read, vocabulary, mistakes)
    if game is None:
        return result
    programs = [answer for answer in read if isinstance(answer, Program)]
    if len(programs) < len(read):
        raise InputError("predictions say nothing of other states: only programs can be compared with a game")
    rules = lookup.loaded(game)
    verdict = compare(programs, vocabulary, rules)
    return replace(result, verdict=verdict, true_literals=true_literals(rules.rulebook, vocabulary))


@checks_options
def score_predictions(
    predicted: Iterable[Iterable[object]], on: Task | str | PathLike[str], *, mistakes: int = 6
) -> Score:
    """Score plain predictions on every atom of every example of a task.

    Args:
        predicted: For each example in order, the atoms that are said to hold, or a dictionary with their
            probabilities. An array or a tensor will do too, with shape (examples, len(task.atoms)): of truth values,
            or of probabilities if it holds floats. An atom whose probability is above 0.5 is predicted. A data frame
            may name its columns by atoms.
        on: The task, or the path of its `.dat` file.
        mistakes: How many wrong atoms to keep as examples.

    Returns:
        The counts for the task and for each sub-target, and the mistakes. Probabilities add AUC and log loss.

    Raises:
        InputError: If the predictions do not fit the task.
    """
    task = on if isinstance(on, Task) else dat.read(on)
    return score(read_rows(predicted, task), task, mistakes=mistakes)


def _score_folder(answers: Sequence[Answer], folder: Path, language: str | None, mistakes: int) -> Score:
    """The score of programs on a task folder in Popper's layout. A mistake's example is its place in `exs.pl`."""
    task = PopperTask(folder)
    read = [a if isinstance(a, Program | AtomTable) else read_program(a, language=language) for a in answers]
    programs = [each for each in read if isinstance(each, Program) and each.language in ("prolog", "asp")]
    if len(programs) < len(read):
        raise InputError("only Prolog and ASP programs can be scored on a folder in Popper's layout")
    try:
        result = score_answers(task.posed(programs), task.vocabulary, mistakes)
    except RulesError as error:
        raise RulesError(
            error.message.replace(PREFIX, "").replace("the game", "bk.pl"), error.position
        ) from None
    return replace(
        result,
        sub_targets=dict.fromkeys([task.name], *result.sub_targets.values()),
        mistakes=tuple(
            replace(each, atom=spell(task.atoms[each.example - 1]), state=()) for each in result.mistakes
        ),
        literals=needed_literals((rule for program in programs for rule in program.rules), task.heads),
    )


def vocabulary_of(
    on: Task | str | PathLike[str], types: Signature | str | PathLike[str] | None
) -> Vocabulary:
    """Return the vocabulary of the task `on`, with the given `types` or else those of its dataset."""
    task = on if isinstance(on, Task) else dat.read(on)
    types = types_beside(task.path) if types is None and task.path else types
    return Vocabulary(task, types if types is None or isinstance(types, Signature) else read_types(types))


def score_answers(answers: Sequence[Program | AtomTable], vocabulary: Vocabulary, mistakes: int = 0) -> Score:
    """Return the score of `answers` together on the task of `vocabulary`, with at most `mistakes` wrong atoms."""
    written = [answer for answer in answers if isinstance(answer, Program)]
    programs = [program for program in written if program.language != "python"]
    tables = [answer for answer in answers if isinstance(answer, AtomTable)]
    for script in (program for program in written if program.language == "python"):
        with sandbox.predictor(script, vocabulary) as predict:
            tables.append(predict(vocabulary.task))
    rules, particular = translate(programs, vocabulary, vocabulary.inputs)
    try:
        predictions = derived(rules, vocabulary)
    except LimitError:
        if not any(INIT in program.defined for program in programs):
            raise
        predictions, rules = interpreted(rules, vocabulary), []  # so that no clause is looked for to blame
    if particular:
        predictions = predictions.union(stated(particular, vocabulary))
    for table in tables:
        predictions = predictions.union(Predictions.listed(table, vocabulary))
    result = count(predictions, vocabulary, mistakes)
    blamed = tuple(_blamed(result.mistakes, rules, programs, vocabulary))
    return replace(
        result, mistakes=blamed, literals=literals(programs, vocabulary) if programs and not tables else None
    )


def _blamed(
    mistakes: Sequence[Mistake], rules: Sequence[Rule], programs: Sequence[Program], vocabulary: Vocabulary
) -> Iterator[Mistake]:
    """The mistakes, each wrong prediction with the first clause that derives it."""
    wanted = [Rule(Term(";wrong", [unflatten(each.atom)])) for each in mistakes if each.predicted]
    marked = marks(rules, vocabulary.target) if wanted else []
    if not marked:
        yield from mistakes
        return
    narrowed = [Rule(m.head, (*m.body, Literal(Term(";wrong", m.head.args[1:])))) for m in marked]
    query = Query([*rules, *wanted, *narrowed], vocabulary.inputs, [MARK])
    sources = {position: text for program in programs for position, text in program.sources.items()}
    for mistake in mistakes:
        holds = query(vocabulary.task.backgrounds.take(np.array([mistake.example - 1])).dense())[0]
        rule = first_rules(rules, compress(query.atoms, holds)).get(unflatten(mistake.atom))
        position = rule.position if rule and mistake.predicted else None
        yield replace(mistake, rule=sources[position], position=str(position)) if position else mistake
