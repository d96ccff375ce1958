"""Which literals are worth trying, and which are the more natural.

A *sort* is the set of constants that an argument takes in the training data. That is at least as fine as the
declared types. A variable can fill an argument of an overlapping sort, the more cheaply the more alike they are.
"""

from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.bits import Floats, Ints
from iggp.ilp.learners.builtin.cases import Cases
from iggp.ilp.learners.builtin.clauses import EQUAL, Body
from iggp.ilp.learners.builtin.world import Relation

_LEAST_OVERLAP = 0.5
_UNLIKE_PRICE = 0.3


class Prices(NamedTuple):
    relations: Floats
    """The price of each relation that may be used."""
    shuffles: Floats
    """For each, the price of taking variables in another order than they came in."""
    sorts: Ints
    """The sort of each level of the index."""
    links: Floats
    """The price of a variable of one sort in an argument of another."""
    constants: Ints
    constants_at: Ints


class Bias:
    """The language of one sub-target, over the world's first `count` relations."""

    def __init__(self, cases: Cases, count: int) -> None:
        self._world = cases.world
        relations = cases.world.relations[:count]
        levels = [domain for relation in relations for domain in (*relation.domains, frozenset())]
        numbers = {domain: n for n, domain in enumerate(dict.fromkeys([*levels, *cases.labels.domains]))}
        self._head = [numbers[domain] for domain in cases.labels.domains]
        self._sorts = [[numbers[domain] for domain in relation.domains] for relation in relations]
        self.prices = Prices(
            np.array([relation.price for relation in relations]),
            np.array([_shuffle_price(relation) for relation in relations]),
            np.array([numbers[domain] for domain in levels]),
            np.array([[_link_price(ours, theirs) for theirs in numbers] for ours in numbers]),
            np.array([constant for domain in numbers for constant in sorted(domain)], np.int64),
            np.cumsum([0, *map(len, numbers)]),
        )

    def sorts(self, body: Body) -> Ints:
        """The sort of each variable. One that a static relation pairs with its like takes that one's sort."""
        found = {~variable: sort for variable, sort in enumerate(self._head)}
        for relation, args, positive in body:
            if positive and relation != EQUAL:
                slots = list(zip(args, self._sorts[relation], strict=True))
                known = [
                    (found[a], sort) for a, sort in slots if a in found and self._world.is_static(relation)
                ]
                for arg, sort in slots:
                    if arg < 0 and arg not in found:
                        alike = (
                            own for own, slot in known if self.prices.links[slot, sort] < _UNLIKE_PRICE * 0.7
                        )
                        found[arg] = next(alike, sort)
        return np.array([found[~variable] for variable in range(len(found))], np.int64)


def _shuffle_price(relation: Relation) -> float:
    """Long relations have the most ways to be filled, and mostly take whole tuples, such as squares."""
    if relation.arity < 4:
        return 0.12
    return 0.1 * relation.arity if relation.bits is None else min(0.06 * relation.arity, 0.4)


def _link_price(ours: frozenset[int], theirs: frozenset[int]) -> float:
    shared = len(ours & theirs)
    if not shared or shared < _LEAST_OVERLAP * min(len(ours), len(theirs)):
        return np.inf
    return _UNLIKE_PRICE * (1 - shared / len(ours | theirs))
