"""Scoring programs and predictions on every atom of every example. Negatives are counted, never listed.

result = iggp.score(Path("learned.pl"), "data/test/nim_next_test.dat")
result.balanced_accuracy, result.solved, result.mistakes[0].rule
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gdl import Game, Literal, Query, Rule, Term
from iggp.catalogue import lookup
from iggp.dataset.atoms import unflatten
from iggp.dataset.folder import types_beside
from iggp.dataset.formats import dat
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.dataset.typing.typ import read_types
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.answers import read_answer
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.marks import MARK, first_rules, marks
from iggp.ilp.scoring.predictions import Matrix, Predictions, derived, stated
from iggp.ilp.scoring.rows import read_rows
from iggp.ilp.scoring.size import literals, true_literals
from iggp.ilp.scoring.verdict import Verdict
from iggp.runtime.errors import InputError
from iggp.runtime.options import NonNegative, checked, checks_options

Answer: TypeAlias = Program | AtomTable | str | PathLike[str]
"""A program, a table of predictions, or the path of a file with either."""

_BATCH = 1 << 24  # truth values held at a time


@dataclass(frozen=True)
class Counts:
    """How many positives were found and missed, and how many negatives were kept out and let in."""

    tp: int
    fn: int
    tn: int
    fp: int
    auc: float | None = field(default=None, kw_only=True)
    """The area under the ROC curve, if the answer gave probabilities and there are atoms of both labels."""
    log_loss: float | None = field(default=None, kw_only=True)
    """The mean over all atoms, in nats, if the answer gave probabilities."""

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the shares of positives and of negatives that are right, or the one that is defined."""
        pairs = (self.tp, self.fn), (self.tn, self.fp)
        shares = [right / (right + wrong) for right, wrong in pairs if right + wrong]
        return sum(shares) / len(shares)

    @property
    def solved(self) -> bool:
        """Whether no atom is wrong."""
        return self.fn == self.fp == 0

    def summary(self) -> dict[str, Any]:
        """Return the four counts, `balanced_accuracy` and `solved`, and any `auc` and `log_loss`, ready for JSON."""
        counts = {"tp": self.tp, "fn": self.fn, "tn": self.tn, "fp": self.fp}
        measures = {} if self.log_loss is None else {"auc": self.auc, "log_loss": self.log_loss}
        return counts | {"balanced_accuracy": self.balanced_accuracy, "solved": self.solved} | measures


@dataclass(frozen=True)
class Mistake:
    """An atom that was wrongly predicted or missed. Examples are counted from 1, as their ids are."""

    example: int
    atom: str
    predicted: bool
    state: tuple[str, ...]
    """The example's background, without the statics."""
    rule: str | None = None
    """The clause that derived the atom, if one did."""
    position: str | None = None
    """Where that clause is, as `file:line:column`."""


@dataclass(frozen=True)
class Score(Counts):
    """Counts pooled over a task, then those of each sub-target, and a few of the mistakes."""

    sub_targets: dict[str, Counts] = field(default_factory=dict, repr=False)
    mistakes: tuple[Mistake, ...] = field(default=(), repr=False)
    verdict: Verdict | None = None
    """How the programs compare with the true rules, if the game was given."""
    literals: int | None = None
    """The size of the programs, if they are logic programs."""
    true_literals: int | None = None
    """The size of the true rules, if the game was given."""

    def to_dict(self) -> dict[str, Any]:
        """Return the summary with `sub_targets`, `mistakes`, and any sizes and verdict's fields, ready for JSON."""
        parts = {name: counts.summary() for name, counts in self.sub_targets.items()}
        details: dict[str, Any] = {"sub_targets": parts, "mistakes": list(map(asdict, self.mistakes))}
        sizes = {"literals": self.literals, "true_literals": self.true_literals}
        details |= {name: size for name, size in sizes.items() if size is not None}
        return self.summary() | details | (self.verdict.to_dict() if self.verdict else {})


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
        on: The task, or the path of its `.dat` file.
        types: The game's types, or their file. By default they are those of the dataset that the task's file is in.
        language: "prolog", "asp" or "gdl", for the programs in files. By default it is detected.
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
    vocabulary = vocabulary_of(on, types)
    several = answers if isinstance(answers, Sequence) and not isinstance(answers, str) else [answers]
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
    rules = game if isinstance(game, Game) else lookup.game(game)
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
            or of probabilities if it holds floats. An atom whose probability is above 0.5 is predicted.
        on: The task, or the path of its `.dat` file.
        mistakes: How many wrong atoms to keep as examples.

    Returns:
        The counts for the task and for each sub-target, and the mistakes. Probabilities add AUC and log loss.

    Raises:
        InputError: If the predictions do not fit the task.
    """
    task = on if isinstance(on, Task) else dat.read(on)
    return score(read_rows(predicted, task), task, mistakes=mistakes)


def vocabulary_of(
    on: Task | str | PathLike[str], types: Signature | str | PathLike[str] | None
) -> Vocabulary:
    """Return the vocabulary of the task `on`, with the given `types` or else those of its dataset."""
    task = on if isinstance(on, Task) else dat.read(on)
    types = types_beside(task.path) if types is None and task.path else types
    return Vocabulary(task, types if types is None or isinstance(types, Signature) else read_types(types))


def score_answers(answers: Sequence[Program | AtomTable], vocabulary: Vocabulary, mistakes: int = 0) -> Score:
    """Return the score of `answers` together on the task of `vocabulary`, with at most `mistakes` wrong atoms."""
    programs = [answer for answer in answers if isinstance(answer, Program)]
    rules, particular = translate(programs, vocabulary)
    predictions = derived(rules, vocabulary)
    if particular:
        predictions = predictions.union(stated(particular, vocabulary))
    for table in (answer for answer in answers if isinstance(answer, AtomTable)):
        predictions = predictions.union(Predictions.listed(table, vocabulary))
    result = count(predictions, vocabulary, mistakes)
    blamed = tuple(_blamed(result.mistakes, rules, programs, vocabulary))
    return replace(result, mistakes=blamed, literals=literals(programs, vocabulary) if programs else None)


def count(predictions: Predictions, vocabulary: Vocabulary, mistakes: int = 0) -> Score:
    """Return the score of `predictions` on the task of `vocabulary`, with at most `mistakes` wrong atoms.

    Examples are taken a batch at a time. Raises `InputError` if the task has no examples or no atoms.
    """
    task, width = vocabulary.task, len(vocabulary.task.positives.spellings)
    if not len(task) * width:
        raise InputError(f"{task.path or 'the task'} has no {'atoms' if len(task) else 'examples'} to score")
    place = np.full(width, -1)
    place[predictions.columns] = np.arange(len(predictions.columns))
    predicted, found = np.zeros((2, width), np.int64)
    wrong: dict[bool, list[Mistake]] = {True: [], False: []}
    step = max(1, _BATCH // max(len(predictions.columns), len(task.backgrounds.spellings), 1))
    for first in range(0, len(task), step):
        examples = np.arange(first, min(first + step, len(task)))
        matrix, labels = predictions.rows(examples), task.positives.take(examples)
        rows, places = labels.rows, place[labels.indices]
        hit = places >= 0
        hit[hit] = matrix[rows[hit], places[hit]]
        predicted[predictions.columns] += matrix.sum(0, np.int32)
        found += np.bincount(labels.indices[hit], minlength=width)
        if len(wrong[False]) < mistakes:
            wrong[False] += _mistakes(task, examples[rows[~hit]], labels.indices[~hit], False, mistakes)
        if len(wrong[True]) < mistakes:
            at, columns = _first_extras(matrix, rows[hit], places[hit])
            wrong[True] += _mistakes(task, examples[at], predictions.columns[columns], True, mistakes)
    missed = np.bincount(task.positives.indices, minlength=width) - found
    table = np.stack([found, missed, len(task) - predicted - missed, predicted - found], axis=1)
    groups = [*vocabulary.sub_targets.values(), range(width)]
    counts = [Counts(*table[at].sum(0).tolist()) for at in groups[:-1]] + [Counts(*table.sum(0).tolist())]
    if predictions.probabilities is not None:
        measures = predictions.probabilities.measures(task.positives, groups)
        counts = [replace(each, **fit._asdict()) for each, fit in zip(counts, measures, strict=True)]
    parts = {
        f"{name}/{arity}": each for (name, arity), each in zip(vocabulary.sub_targets, counts, strict=False)
    }
    shown = wrong[True][: max((mistakes + 1) // 2, mistakes - len(wrong[False]))]
    return Score(**vars(counts[-1]), sub_targets=parts, mistakes=tuple(shown + wrong[False])[:mistakes])


def _first_extras(matrix: Matrix, rows: Indices, places: Indices) -> tuple[Indices, Indices]:
    """Find the first cell in each row of `matrix` that holds and is not among the given `rows` and `places`.

    The matrix has shape (examples, columns). The result is the rows that have such a cell, and its column in each.
    """
    extra = matrix.copy()
    extra[rows, places] = False
    at = np.flatnonzero(extra.any(1))
    return at, extra[at].argmax(1) if len(at) else at


def _mistakes(task: Task, examples: Indices, columns: Indices, predicted: bool, most: int) -> list[Mistake]:
    """The first mistake in each of the first few examples that have one."""
    firsts = np.unique(examples, return_index=True)[1][:most]
    return [
        Mistake(example + 1, task.positives.spellings[column], predicted, tuple(task.backgrounds[example]))
        for example, column in zip(examples[firsts].tolist(), columns[firsts].tolist(), strict=True)
    ]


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
