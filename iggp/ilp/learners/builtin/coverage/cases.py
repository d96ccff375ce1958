"""The cases of one sub-target, and which of them a clause covers."""

from functools import lru_cache

import numpy as np

from gdl import LimitError, Symbol
from iggp.ilp.learners.builtin.coverage.bits import Bits, Ints, thinned
from iggp.ilp.learners.builtin.coverage.clauses import Body, Clause, components, tidy
from iggp.ilp.learners.builtin.coverage.database import HELPER_PRICE, Database, Relation
from iggp.ilp.learners.builtin.coverage.index import MAX_ARITY
from iggp.ilp.learners.builtin.coverage.matching import MAX_VARIABLES, BindingTable, ordered, plan_of, prove

MAX_SPARE_GROUPS = 60_000
"""The most groups for atoms that are never positive. Past this, each has only some of the examples."""

_CACHED_WORDS = 8_000_000  # of the covers of single literals: 64 MB
_CACHED_PLANS = 4096
_SAMPLED_WORDS = 4  # the fewest that a sample is drawn from
_MOST_ARGUMENTS = MAX_VARIABLES - MAX_ARITY  # so that a literal can always bring in its own variables


class Cases:
    """The groups of a sub-target, and which of their cases are positive.

    `heads` has each group's arguments, in the shape (arity, groups), and `words` the index of its word. That, and
    the sets of cases `all`, `positives` and `negatives`, have the shape (groups,). Making one raises a `LimitError`
    if the sub-target has too many arguments.
    """

    def __init__(self, database: Database, symbol: Symbol, rng: np.random.Generator) -> None:
        self.database, self.symbol, self.arity = database, symbol, symbol[1]
        if self.arity > _MOST_ARGUMENTS:
            raise LimitError(f"{symbol[0]} has more than the {_MOST_ARGUMENTS} arguments that can be learned")
        labels = database.vocabulary.task.positives
        columns = np.array(database.vocabulary.sub_targets[symbol])
        seen = np.bincount(labels.indices, minlength=len(labels.spellings))[columns] > 0
        bits = database.bits(labels, columns[seen])
        self.labels = Relation(symbol[0], database.heads[symbol][seen], bits, HELPER_PRICE)
        """The positives, as a relation."""
        spare_atoms, spare_words = _spare_groups(np.flatnonzero(~seen), database.words, rng)
        atoms = np.concatenate([np.tile(np.flatnonzero(seen), database.words), spare_atoms])
        words = np.concatenate([np.repeat(np.arange(database.words), len(bits)), spare_words])
        self.heads = np.ascontiguousarray(database.heads[symbol][atoms].T)
        self.words = words.astype(np.uint32)
        self.all = database.examples[words]
        self.positives = np.concatenate([bits.T.ravel(), np.zeros(len(spare_atoms), np.uint64)])
        self.negatives = self.all & ~self.positives
        self._everywhere = lru_cache(max(4, _CACHED_WORDS // len(words)))(lambda b: self._prove(b, self.all))
        self._plan = lru_cache(_CACHED_PLANS)(
            lambda body: plan_of(ordered(body, self.arity, database), self.arity)
        )

    def cover(self, clause: Clause, within: Bits) -> Bits:
        """Return the cases among `within` where a clause holds. Both have the shape (groups,)."""
        for part in sorted(components(clause.body, self.arity), key=len):
            body = tidy(part, self.arity)
            within = within & self._everywhere(body) if len(body) == 1 else self._prove(body, within)
        for exception in clause.exceptions:
            within = within & ~self.cover(exception, within)
        return within

    def sample(self, cases: Bits, count: int, rng: np.random.Generator) -> tuple[Ints, Bits]:
        """Return the groups and the bits of about `count` of some `cases`, as two flat arrays of one length.

        They come from a few words, so that many cases share a row of bindings.
        """
        groups = np.flatnonzero(cases)
        sizes = np.bincount(self.words[groups], np.bitwise_count(cases[groups]), self.database.words)
        order = rng.permutation(np.flatnonzero(sizes))
        chosen = np.zeros(self.database.words, np.bool_)
        chosen[order[: max(_SAMPLED_WORDS, 1 + int(np.searchsorted(sizes[order].cumsum(), count)))]] = True
        groups = groups[chosen[self.words[groups]]]
        bits = thinned(cases[groups], count, rng)
        return groups[bits != 0], bits[bits != 0]

    def table(self, groups: Ints, masks: Bits) -> BindingTable:
        """Return the head's bindings for the cases `masks` of some `groups`. Both have the shape (rows,)."""
        heads = self.heads.take(groups, axis=1)
        return BindingTable(heads, self.words[groups], masks, np.arange(len(groups)))

    def _prove(self, body: Body, within: Bits) -> Bits:
        return prove(self.database.index, self._plan(body), self.heads, self.words, within)


def _spare_groups(atoms: Ints, words: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The atom and the word of each group: as many words an atom as fit, and at least one."""
    each = min(words, max(1, MAX_SPARE_GROUPS // max(len(atoms), 1)))
    chosen = (rng.integers(words, size=(len(atoms), 1)) + np.arange(each)) % words
    return np.repeat(atoms, each), chosen.ravel()
