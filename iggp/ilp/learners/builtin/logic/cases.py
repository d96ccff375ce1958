"""The cases of one sub-target, and which of them a clause covers."""

from functools import lru_cache

import numpy as np

from gdl import LimitError, Symbol
from iggp.ilp.learners.builtin.logic.bits import ONE, WORD_BITS, Bits, Ints, Numbers, packed
from iggp.ilp.learners.builtin.logic.clauses import Clause
from iggp.ilp.learners.builtin.logic.database import Database
from iggp.ilp.learners.builtin.logic.matching import Groups
from iggp.ilp.learners.builtin.logic.tables import Table, table_of

MAX_ARGUMENTS = 28
MAX_SPARE_WORDS = 60_000
"""The most words for atoms that are never positive. Past this, each has only some of the examples."""

_CACHED_WORDS = 2_000_000  # of covers: 16 MB


class Cases:
    """The atoms of a sub-target in the examples of its task, and which of them are positive.

    The sets of cases `all`, `positives` and `negatives` have the layout of `groups`. Making one raises a
    `LimitError` if the sub-target has more than `MAX_ARGUMENTS` arguments.
    """

    def __init__(self, database: Database, target: str, symbol: Symbol, rng: np.random.Generator) -> None:
        self.database, self.target, self.symbol, self.arity = database, target, symbol, symbol[1]
        if self.arity > MAX_ARGUMENTS:
            raise LimitError(f"{symbol[0]} has more than the {MAX_ARGUMENTS} arguments that can be learned")
        vocabulary = database.tasks[target]
        (span, places) = database.spans[target]
        atoms = database.atoms[symbol]
        labels, columns = vocabulary.task.positives, np.array(vocabulary.sub_targets[symbol])
        seen = np.bincount(labels.indices, minlength=len(labels.spellings))[columns] > 0
        bits = database.bits(labels, columns[seen].tolist(), places)
        self.labels = table_of(atoms[seen], bits)
        """The positives, as a table."""
        self.examples = packed(places, database.words)
        """The examples of its task, among all the database's."""
        self.ranges = Table(atoms).domains
        """The constants that each argument has among all the atoms."""
        spare = len(atoms) - len(bits)
        width = min(len(span), max(1, MAX_SPARE_WORDS // max(spare, 1)))
        widths = np.repeat([len(span), width], [len(bits), spare])
        first = span.start + rng.integers(len(span) - widths + 1)
        self.groups = Groups(np.vstack([atoms[seen], atoms[~seen]]), first, np.append(0, widths.cumsum()))
        self.all = database.examples[
            np.repeat(first - self.groups.starts[:-1], widths) + np.arange(widths.sum())
        ]
        self.positives = np.append(bits[:, span.start : span.stop], np.zeros(spare * width, np.uint64))
        self.negatives = self.all & ~self.positives
        self._covers = lru_cache(max(2, _CACHED_WORDS // len(self.all)))(self._cover)

    def cover(self, clause: Clause) -> Bits:
        """Return the cases where a clause holds, which must not be changed. Raises `TooCostlyError`."""
        return self._covers(clause)

    def locate(self, places: Ints) -> tuple[Numbers, Ints]:
        """Return the arguments, of shape (cases, arity), and the examples of the cases at some `places`."""
        groups = np.searchsorted(self.groups.starts, places // WORD_BITS, side="right") - 1
        examples = places + (self.groups.first[groups] - self.groups.starts[groups]) * WORD_BITS
        return self.groups.heads[groups], examples

    def _cover(self, clause: Clause) -> Bits:
        return self.database.cover(clause, self.groups, self.all)


def single_cases(heads: Numbers, examples: Ints) -> tuple[Groups, Bits]:
    """Return groups of one word for some rows of values, with the set that has each row in its own example."""
    groups = Groups(np.ascontiguousarray(heads), examples // WORD_BITS, np.arange(len(examples) + 1))
    return groups, ONE << (examples % WORD_BITS).astype(np.uint64)
