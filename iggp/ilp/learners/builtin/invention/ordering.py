"""Finding an order for axes that the statics do not order: the one in which lines tell most about the labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from iggp.ilp.learners.builtin.invention.fields import Field
from iggp.ilp.learners.builtin.logic.bits import Bits
from iggp.ilp.learners.builtin.logic.tables import Domain, distinct_rows

LONGEST_AXIS = 9

_LINES = range(3, 6)  # the lengths that are tried
_TRIES = 150  # orders that are scored


def best_orders(
    field: Field, known: Mapping[Domain, list[int]], labels: Bits, examples: Bits, rng: np.random.Generator
) -> tuple[float, dict[Domain, list[int]]]:
    """Return how much lines can tell, and with what order for each axis that has none, by hill climbing.

    Args:
        field: What lines are made of.
        known: The orders that some axes have.
        labels: The examples in which each of some atoms is positive, of shape (atoms, words).
        examples: The examples that are labelled, of the same shape.
        rng: The source of the random orders.
    """
    assert field.table.bits is not None
    axes, width = [sorted(axis) for axis in field.axes], len(field.axes)
    variants, numbers = distinct_rows(field.table.facts[:, width:])
    board = np.zeros((len(variants), *map(len, axes), labels.shape[1]), np.uint64)
    board[numbers, *(np.searchsorted(axis, field.table.facts[:, at]) for at, axis in enumerate(axes))] = (
        field.table.bits
    )
    contents = distinct_rows(variants[:, -1:])[
        1
    ]  # lines of one thing count alike, whatever the other parameters
    unknown = [axis for axis in dict.fromkeys(field.axes) if axis not in known]
    scores: dict[tuple[tuple[int, ...], ...], float] = {}

    def score(orders: tuple[tuple[int, ...], ...]) -> float:
        if orders not in scores:
            whole = {**known, **dict(zip(unknown, orders, strict=True))}
            places = (
                np.searchsorted(constants, whole[axis])
                for constants, axis in zip(axes, field.axes, strict=True)
            )
            arranged = board[np.ix_(np.arange(len(board)), *places)]
            lines = np.zeros((contents.max() + 1, len(_LINES), labels.shape[1]), np.uint64)
            np.bitwise_or.at(lines, contents, _lines(arranged).swapaxes(0, 1))
            scores[orders] = max(_information(each, labels, examples) for each in lines.swapaxes(0, 1))
        return scores[orders]

    for _ in range(_TRIES):
        orders = tuple(tuple(rng.permutation(sorted(axis)).tolist()) for axis in unknown)
        while len(scores) < _TRIES and (
            better := next((each for each in _changes(orders) if score(each) > score(orders)), None)
        ):
            orders = better
    best = max(scores, key=scores.__getitem__)
    return scores[best], dict(zip(unknown, map(list, best), strict=True))


def _changes(orders: Sequence[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], ...]]:
    """The orders in which one stretch of one axis is reversed, or rotated by one."""
    for number, order in enumerate(orders):
        for start, end in combinations(range(len(order) + 1), 2):
            part = order[start:end]
            for new in dict.fromkeys([part[::-1], part[1:] + part[:1], part[-1:] + part[:-1]]):
                yield (*orders[:number], order[:start] + new + order[end:], *orders[number + 1 :])


def _lines(board: Bits) -> Bits:
    """The examples with a line of each length, in the shape (lengths, variants, words)."""
    width, found = board.ndim - 2, np.zeros((len(_LINES), len(board), board.shape[-1]), np.uint64)
    for signs in (each for each in product((-1, 0, 1), repeat=width) if each > (0,) * width):
        here, there = (
            [slice(max(-way * sign, 0), -1 if way * sign > 0 else None) for sign in signs] for way in (1, -1)
        )
        runs = board
        for length in range(2, _LINES.stop):
            runs = runs[:, *here] & runs[:, *there]
            if length in _LINES:
                found[_LINES.index(length)] |= np.bitwise_or.reduce(runs, axis=tuple(range(1, width + 1)))
    return found


def _information(lines: Bits, labels: Bits, examples: Bits) -> float:
    """How much each variant's lines say about the label that they suit best, summed over the variants."""

    def entropy(cases: Bits) -> np.ndarray:
        total, positives = (
            np.bitwise_count(each).sum(axis=-1, dtype=float) for each in (cases, cases & labels)
        )
        whole, first, second = (n * np.log(np.maximum(n, 1)) for n in (total, positives, total - positives))
        return np.asarray(whole - first - second)

    gains = entropy(examples) - entropy(examples & lines[:, None]) - entropy(examples & ~lines[:, None])
    return float(gains.max(axis=1).sum())
