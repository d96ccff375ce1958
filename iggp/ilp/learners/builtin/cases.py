"""The cases of one sub-target. A *group* is one of its atoms in one word of examples.

A set of cases is an array with a word of bits for each group.
"""

from functools import lru_cache

import numpy as np

from gdl import LimitError, Symbol
from iggp.ilp.learners.builtin.bits import Bits, Ints, thinned
from iggp.ilp.learners.builtin.clauses import Body, Clause, components, tidy
from iggp.ilp.learners.builtin.index import MAX_ARITY
from iggp.ilp.learners.builtin.matching import MAX_VARIABLES, ordered, plan_of, prove
from iggp.ilp.learners.builtin.world import HELPER_PRICE, Relation, World

MAX_SPARE_GROUPS = 60_000
"""The most groups for atoms that are never positive. Past this, each has only some of the examples."""

_CACHED_WORDS = 8_000_000
_SAMPLED_WORDS = 4


class Cases:
    """The groups of a sub-target, and which of their cases are positive."""

    def __init__(self, world: World, symbol: Symbol, rng: np.random.Generator) -> None:
        self.world, self.symbol, self.arity = world, symbol, symbol[1]
        if self.arity > MAX_VARIABLES - MAX_ARITY:
            raise LimitError(
                f"{symbol[0]} has more than the {MAX_VARIABLES - MAX_ARITY} arguments that can be learned"
            )
        labels = world.vocabulary.task.positives
        columns = np.array(world.vocabulary.sub_targets[symbol])
        seen = np.bincount(labels.indices, minlength=len(labels.spellings))[columns] > 0
        bits = world.bits(labels, columns[seen])
        self.labels = Relation(symbol[0], world.heads[symbol][seen], bits, HELPER_PRICE)
        """The positives, as a relation."""
        spare_atoms, spare_words = _spare_groups(np.flatnonzero(~seen), world.words, rng)
        atoms = np.concatenate([np.tile(np.flatnonzero(seen), world.words), spare_atoms])
        words = np.concatenate([np.repeat(np.arange(world.words), len(bits)), spare_words])
        self.heads = np.ascontiguousarray(world.heads[symbol][atoms].T)
        self.words = words.astype(np.uint32)
        self.all = world.examples[words]
        self.positives = np.concatenate([bits.T.ravel(), np.zeros(len(spare_atoms), np.uint64)])
        self.negatives = self.all & ~self.positives
        self._everywhere = lru_cache(max(4, _CACHED_WORDS // len(words)))(lambda b: self._prove(b, self.all))
        self._plan = lru_cache(4096)(lambda body: plan_of(ordered(body, self.arity, world), self.arity))

    def cover(self, clause: Clause, within: Bits) -> Bits:
        """The cases among some where a clause holds."""
        for part in sorted(components(clause.body, self.arity), key=len):
            body = tidy(part, self.arity)
            within = within & self._everywhere(body) if len(body) == 1 else self._prove(body, within)
        for exception in clause.exceptions:
            within = within & ~self.cover(exception, within)
        return within

    def sample(self, cases: Bits, count: int, rng: np.random.Generator) -> tuple[Ints, Bits]:
        """The groups and bits of about `count` cases. They come from a few words, so that they share rows."""
        groups = np.flatnonzero(cases)
        sizes = np.bincount(self.words[groups], np.bitwise_count(cases[groups]), self.world.words)
        order = rng.permutation(np.flatnonzero(sizes))
        chosen = np.zeros(self.world.words, np.bool_)
        chosen[order[: max(_SAMPLED_WORDS, 1 + int(np.searchsorted(sizes[order].cumsum(), count)))]] = True
        groups = groups[chosen[self.words[groups]]]
        bits = thinned(cases[groups], count, rng)
        return groups[bits != 0], bits[bits != 0]

    def _prove(self, body: Body, within: Bits) -> Bits:
        return prove(self.world.index, self._plan(body), self.heads, self.words, within)


def _spare_groups(atoms: Ints, words: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The atom and the word of each group: as many words an atom as fit, and at least one."""
    each = min(words, max(1, MAX_SPARE_GROUPS // max(len(atoms), 1)))
    chosen = (rng.integers(words, size=(len(atoms), 1)) + np.arange(each)) % words
    return np.repeat(atoms, each), chosen.ravel()
