"""Probabilities as predictions, and the two measures of them: the area under the ROC curve, and log loss.

An atom that is given no probability has the probability 0. Such atoms are counted, never listed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iggp.dataset.sets import AtomTable, Indices
from iggp.runtime.arrays import Floats
from iggp.runtime.errors import InputError

THRESHOLD = 0.5
"""An atom is predicted if its probability is above this."""

_EPSILON = float(np.finfo(np.float64).eps)  # log loss keeps a probability this far from 0 and from 1


class Measures(NamedTuple):
    """How well some probabilities fit the labels."""

    auc: float | None
    """The chance that a positive has a higher probability than a negative, with ties as half. None without both."""
    log_loss: float
    """The mean over all atoms of minus the natural logarithm of the probability of the true label."""


class Probabilities(AtomTable):
    """A probability for some atoms of each example. As a table, it holds those that are above `THRESHOLD`.

    Args:
        given: The atoms that have a probability.
        values: The probability of each entry of `given.indices`, with shape (entries,).
    """

    def __init__(self, given: AtomTable, values: Floats) -> None:
        above = np.flatnonzero(values > THRESHOLD)
        super().__init__(given.spellings, np.searchsorted(above, given.offsets), given.indices[above])
        self.given, self.values = given, values

    def moved(self, columns: Indices, atoms: Sequence[str]) -> "Probabilities":
        """Return the probabilities over other `atoms`, given the place among those of each of its own, or -1.

        Raises `InputError` if an example has two for one atom.
        """
        indices = columns[self.given.indices]
        kept = np.flatnonzero(indices >= 0)
        given = AtomTable(atoms, np.searchsorted(kept, self.given.offsets), indices[kept])
        cells = np.sort(_cells(given), kind="stable")
        for cell in cells[1:][cells[1:] == cells[:-1]][:1].tolist():
            example, column = divmod(cell, len(atoms))
            raise InputError(f"example {example + 1} has two probabilities for {atoms[column]}")
        return Probabilities(given, self.values[kept])

    def measures(self, labels: AtomTable, groups: Sequence[Sequence[int]]) -> list[Measures]:
        """Return the measures on each of some `groups` of columns, given the positives over the same atoms."""
        is_positive, found = np.isin(_cells(self.given), _cells(labels)), []
        for columns in groups:
            inside = np.zeros(len(self.spellings), np.bool_)
            inside[list(columns)] = True
            positives, entries = int(inside[labels.indices].sum()), inside[self.given.indices]
            negatives = len(labels) * len(columns) - positives
            of_positives = _histogram(self.values[entries & is_positive], positives)
            found.append(
                _measures(*of_positives, *_histogram(self.values[entries & ~is_positive], negatives))
            )
        return found


def _cells(table: AtomTable) -> Indices:
    """One number for the example and the column of each entry."""
    return table.rows * len(table.spellings) + table.indices


def _histogram(values: Floats, total: int) -> tuple[Floats, Floats]:
    """The distinct probabilities in order and how often each occurs, once `values` is filled to `total` with 0."""
    distinct, counts = np.unique(values[values > 0], return_counts=True)
    return np.append(0.0, distinct), np.append(total - counts.sum(), counts).astype(np.float64)


def _measures(positive: Floats, positives: Floats, negative: Floats, negatives: Floats) -> Measures:
    """The measures, from the histograms of the positives' and the negatives' probabilities."""
    pairs, running = positives.sum() * negatives.sum(), np.append(0, np.cumsum(negatives))
    below = running[np.searchsorted(negative, positive, "left")]
    up_to = running[np.searchsorted(negative, positive, "right")]
    auc = float((positives * (below + up_to)).sum() / 2 / pairs) if pairs else None
    right = np.clip(np.append(positive, 1 - negative), _EPSILON, 1 - _EPSILON)
    return Measures(auc, float(np.average(-np.log(right), weights=np.append(positives, negatives))))
