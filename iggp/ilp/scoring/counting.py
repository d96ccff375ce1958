"""Counting predictions against the labels, and the records of what that finds."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from iggp.dataset.sets import Indices
from iggp.dataset.task import Task
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.predictions import Matrix, Predictions
from iggp.ilp.scoring.verdict import Verdict
from iggp.runtime.errors import InputError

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
