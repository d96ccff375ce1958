"""Scoring the literals that a scan finds, and keeping the best in shortlists.

A count of cases holds the positives in its low 32 bits, and the negatives above them. A shortlist has the shape
(literals, ARGS + MAX_ARITY), and a row whose score is 0 is empty.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner
from iggp.ilp.learners.builtin.coverage.bits import Floats, Ints
from iggp.ilp.learners.builtin.coverage.database import EXCEPTION_PRICE, LITERAL_PRICE, NEGATION_PRICE

NEGATIVE = 32
LOW = (1 << NEGATIVE) - 1
SCORE, KEY, RELATION, POSITIVE, EXCEPTED, ARGS = range(6)
"""The columns of a shortlist of literals."""

LEAST_GAIN = 1e-9  # anything less is rounding

_NO_KEY = -1.0  # tests that keep as many cases compete for one row, but openers do not
_STEP_PRICE = 2.0  # of any refinement, so that a cheap literal does not win on its price alone
_FAN_POWER = 0.3  # an opener with many matches makes all later matching slow
_LEAST_KEPT = 0.2  # the share of cases where an opener must hold
_SHARE_POWER = 0.7  # below 1, since a clause for a part of the cases is still of use
_NEGATIVES_WEIGHT = 0.8  # an opener that holds of negatives serves only an exception
_TEST_WEIGHT = 3  # of an opener's own score as a test
_OPENER_HOPE = 0.1  # how much that score is expected to add, once more arguments are filled
_FILTER_KEPT, _FILTER_CUT = 0.75, 0.6  # the shares of cases where a filter must keep a row, and cut one
_FILTER_BONUS = 0.3  # a filter adds no variable, and makes later matching quicker


class ScanRequest(NamedTuple):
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
    """Return FOIL's information gain, scaled to at most 1.

    Args:
        kept: How many positives a refinement keeps.
        positives: How many there were.
        odds: The ratio of negatives to positives before it.
        left: The share of the negatives that it keeps.
        breadth: The power to which the share of positives that it keeps is raised.
    """
    share = kept / positives
    weight = share if breadth == 1 else share**breadth
    return weight * (1 - np.log1p(odds * left / share) / np.log1p(odds)) if kept else 0.0


def score(gain: float, price: float) -> float:
    """Return the score of a refinement with this `gain`, which makes its clause longer by `price`."""
    return gain / (_STEP_PRICE + price)


@inner
def _score(request: ScanRequest, kept: int, price: float) -> float:
    positives, negatives = request.total & LOW, request.total >> NEGATIVE
    if kept & LOW < request.support * positives:
        return 0.0
    left = max(kept >> NEGATIVE, request.unseen) / negatives
    if (kept & LOW) <= left * positives:
        return 0.0
    whole_price = _STEP_PRICE + request.spent + price
    return gain(kept & LOW, positives, request.odds, left, request.breadth) / whole_price


@inner
def _share(request: ScanRequest, held: int) -> float:
    """The share of positives where a literal holds, or that of negatives if it is much larger."""
    negatives = _NEGATIVES_WEIGHT * (held >> NEGATIVE) / (request.total >> NEGATIVE)
    return max((held & LOW) / (request.total & LOW), negatives)


@inner
def is_promising(request: ScanRequest, held: int, price: float, openers: Floats) -> bool:
    """Return whether filling more arguments of a literal that holds of `held` cases could reach a shortlist."""
    if _share(request, held) >= _LEAST_KEPT:
        ceiling = np.exp(_OPENER_HOPE - price)
        for row in range(len(openers)):
            if openers[row, SCORE] < ceiling:
                return True
    best = max(_score(request, held & LOW, price), _score(request, request.total - (held & ~LOW), price))
    return best > request.floor


@inner
def offer_test(
    tests: Floats, request: ScanRequest, relation: int, args: Ints, held: int, failed: int, price: float
) -> None:
    """Offer `tests` a literal and its negation, each as a condition and as the last part of an exception.

    `held` and `failed` count the cases that have a row where the literal holds, and a row where it fails.
    """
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
    openers: Floats, request: ScanRequest, relation: int, args: Ints, held: int, fan: float, price: float
) -> None:
    """Offer `openers` a literal that holds of `held` cases, with `fan` matches in each.

    An opener is good if it is cheap, keeps the cases, has few matches and is of some use as a test.
    """
    share = _share(request, held)
    if share >= _LEAST_KEPT and len(openers):
        as_test = _TEST_WEIGHT * _score(request, held, LITERAL_PRICE)
        value = share**_SHARE_POWER * np.exp(as_test - price) / fan**_FAN_POWER
        _shortlist(openers, (value, _NO_KEY, float(relation), 1.0, 0.0), args)


@inner
def offer_filter(
    openers: Floats, request: ScanRequest, relation: int, args: Ints, held: int, failed: int, price: float
) -> None:
    """Offer `openers` the negation of a literal that relates variables, if it cuts rows from most cases but loses
    few.

    `held` and `failed` are as for `offer_test`.
    """
    variables, constants = 0, 0
    for arg in args:
        variables, constants = variables + (arg < 0), constants + (arg > 0)
    is_useful = _share(request, failed) > _FILTER_KEPT and _share(request, held) > _FILTER_CUT
    if variables > 1 and not constants and is_useful:
        _shortlist(openers, (np.exp(_FILTER_BONUS - price), _NO_KEY, float(relation), 0.0, 0.0), args)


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
