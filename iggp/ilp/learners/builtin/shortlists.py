"""Scoring the literals that a scan finds, and keeping the best in shortlists.

A count of cases holds the positives in its low 32 bits, and the negatives above them.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner
from iggp.ilp.learners.builtin.bits import Floats, Ints
from iggp.ilp.learners.builtin.world import EXCEPTION_PRICE, NEGATION_PRICE

NEGATIVE = 32
LOW = (1 << NEGATIVE) - 1
SCORE, KEY, RELATION, POSITIVE, EXCEPTED, ARGS = range(6)
"""The columns of a shortlist of literals."""

_STEP_PRICE = 2.0
_FAN_PRICE = 0.3
_LEAST_KEPT = 0.2


class Request(NamedTuple):
    """What a scan looks for."""

    total: int
    """The count of the sample's cases, of which the table may have lost some to its openers."""
    odds: float
    """The ratio of negatives to positives among all the cases that the sample stands for."""
    unseen: float
    """How many negatives to suppose where the sample has none."""
    breadth: float
    """The power of the share of positives that a test keeps, in its score."""
    support: float
    """The least share of the positives that a test must keep."""
    floor: float
    """The least score of a test."""
    spent: float
    """The price of the openers."""
    allowance: float
    """The most that a literal's arguments may cost."""
    first_needed: int
    second_needed: int
    """Two sets of variables, as bits. A literal must have one from each that is not empty."""


@inner
def gain(kept: float, positives: float, odds: float, left: float, breadth: float) -> float:
    """FOIL's information gain, scaled to at most 1, if `kept` positives and a share `left` of negatives stay."""
    share = kept / positives
    return (
        (share if breadth == 1 else share**breadth) * (1 - np.log1p(odds * left / share) / np.log1p(odds))
        if kept
        else 0.0
    )


def score(gain: float, price: float) -> float:
    return gain / (_STEP_PRICE + price)


@inner
def _score(request: Request, kept: int, price: float) -> float:
    positives, negatives = request.total & LOW, request.total >> NEGATIVE
    if kept & LOW < request.support * positives:
        return 0.0
    left = max(kept >> NEGATIVE, request.unseen) / negatives
    if (kept & LOW) <= left * positives:
        return 0.0
    return gain(kept & LOW, positives, request.odds, left, request.breadth) / (
        _STEP_PRICE + request.spent + price
    )


@inner
def _share(request: Request, held: int) -> float:
    """The share of positives where a literal holds, or that of negatives if it is much larger."""
    return max((held & LOW) / (request.total & LOW), 0.8 * (held >> NEGATIVE) / (request.total >> NEGATIVE))


@inner
def is_promising(request: Request, held: int, price: float, openers: Floats) -> bool:
    """Whether filling more of a literal's arguments could give a good test or opener."""
    if _share(request, held) >= _LEAST_KEPT:
        ceiling = np.exp(0.1 - price)
        for row in range(len(openers)):
            if openers[row, SCORE] < ceiling:
                return True
    best = max(_score(request, held & LOW, price), _score(request, request.total - (held & ~LOW), price))
    return best > request.floor


@inner
def offer_test(
    tests: Floats, request: Request, relation: int, args: Ints, held: int, failed: int, price: float
) -> None:
    """Offer a literal and its negation, each as a condition and as the last part of an exception."""
    for form in range(4):
        positive, excepted = not form & 1, form >> 1
        kept = held if positive else failed
        kept = request.total - kept if excepted else kept
        whole = price + NEGATION_PRICE * (not positive) + EXCEPTION_PRICE * excepted
        ceiling = (kept & LOW) / (request.total & LOW) / (_STEP_PRICE + request.spent + whole)
        value = _score(request, kept, whole) if ceiling > request.floor else 0.0
        if value > request.floor:
            _shortlist(tests, (value, float(kept), float(relation), 1.0 * positive, 1.0 * excepted), args)


@inner
def offer_opener(
    openers: Floats, request: Request, relation: int, args: Ints, held: int, fan: float, price: float
) -> None:
    """An opener is good if it is cheap, keeps the cases, has few matches and is of some use as a test."""
    share = _share(request, held)
    if share >= _LEAST_KEPT and len(openers):
        value = share**0.7 * np.exp(3 * _score(request, held, 1.0) - price) / fan**_FAN_PRICE
        _shortlist(openers, (value, -1.0, float(relation), 1.0, 0.0), args)


@inner
def offer_filter(
    openers: Floats, request: Request, relation: int, args: Ints, held: int, failed: int, price: float
) -> None:
    """A negation that relates variables is an opener too, if it cuts rows from most cases but loses few."""
    variables, constants = 0, 0
    for arg in args:
        variables, constants = variables + (arg < 0), constants + (arg > 0)
    if variables > 1 and not constants and _share(request, failed) > 0.75 and _share(request, held) > 0.6:
        _shortlist(openers, (np.exp(0.3 - price), -1.0, float(relation), 0.0, 0.0), args)


@inner
def _shortlist(best: Floats, entry: tuple[float, ...], args: Ints) -> None:
    """Put a literal in place of the one with the same key, or else of the worst, if it is better."""
    place = 0
    for row in range(len(best)):
        if best[row, KEY] == entry[KEY] >= 0:
            place = row
            break
        if best[row, SCORE] < best[place, SCORE]:
            place = row
    if entry[SCORE] > best[place, SCORE]:
        for column, value in enumerate(entry):
            best[place, column] = value
        for column, arg in enumerate(args):
            best[place, ARGS + column] = arg
