"""Which literals are worth trying, and which are the more natural.

A *sort* is the set of constants that an argument takes in the training data. That is at least as fine as the
declared types. A variable can fill an argument of an overlapping sort, the more cheaply the more alike they are.
"""

from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.coverage.bits import Floats, Ints
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import EQUAL, Body
from iggp.ilp.learners.builtin.coverage.database import Relation

_LEAST_OVERLAP = 0.5  # of the smaller sort, for a variable to pass between two
_UNLIKE_PRICE = 0.3  # of passing between sorts that share next to nothing
_ALIKE_PRICE = _UNLIKE_PRICE * 0.7  # below this, two sorts are taken to be of one kind of thing
_LONG_ARITY = 4  # from here on, a relation mostly takes whole tuples, such as squares
_SHORT_SHUFFLE_PRICE = 0.12  # a short relation has few orders, so all are worth trying
_STATIC_SHUFFLE_PRICE = 0.1  # for each argument of a long table, which has the most orders
_STATE_SHUFFLE_PRICE, _MOST_STATE_SHUFFLE_PRICE = 0.06, 0.4  # capped, so that long moves stay in reach


class Prices(NamedTuple):
    """The prices and sorts that a scan reads."""

    relations: Floats
    """The price of each relation that may be used, of shape (relations,)."""
    shuffles: Floats
    """The price of taking variables in another order than they came in, of shape (relations,)."""
    sorts: Ints
    """The sort of each level of the index, of shape (levels,)."""
    links: Floats
    """The price of a variable of one sort in an argument of another, of shape (sorts, sorts)."""
    constants: Ints
    """The constants of all sorts, end to end."""
    constants_at: Ints
    """Where each sort starts in `constants`, of shape (sorts + 1,)."""


class LiteralBias:
    """The language of one sub-target, over the database's first `count` relations."""

    def __init__(self, cases: Cases, count: int) -> None:
        self._database = cases.database
        relations = cases.database.relations[:count]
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
        """Return the sort of each variable of a body, in the shape (variables,).

        A variable that a static relation pairs with one like it takes that one's sort.
        """
        found, links = {~variable: sort for variable, sort in enumerate(self._head)}, self.prices.links
        for relation, args, positive in body:
            if positive and relation != EQUAL:
                slots = list(zip(args, self._sorts[relation], strict=True))
                is_static = self._database.is_static(relation)
                known = [(found[arg], sort) for arg, sort in slots if is_static and arg in found]
                for arg, sort in slots:
                    if arg < 0 and arg not in found:
                        alike = (own for own, slot in known if links[slot, sort] < _ALIKE_PRICE)
                        found[arg] = next(alike, sort)
        return np.array([found[~variable] for variable in range(len(found))], np.int64)


def _shuffle_price(relation: Relation) -> float:
    if relation.arity < _LONG_ARITY:
        return _SHORT_SHUFFLE_PRICE
    if relation.bits is None:
        return _STATIC_SHUFFLE_PRICE * relation.arity
    return min(_STATE_SHUFFLE_PRICE * relation.arity, _MOST_STATE_SHUFFLE_PRICE)


def _link_price(ours: frozenset[int], theirs: frozenset[int]) -> float:
    shared = len(ours & theirs)
    if not shared or shared < _LEAST_OVERLAP * min(len(ours), len(theirs)):
        return np.inf
    return _UNLIKE_PRICE * (1 - shared / len(ours | theirs))
