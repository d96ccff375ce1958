"""Beam search for conjunctions of a frame's features that hold of the wanted cases and of no others.

The beam has a few places for each *band* of how many wanted cases a conjunction keeps. So a general condition that
gains little is not crowded out by special ones that gain much.
"""

from typing import NamedTuple

import numpy as np

from gdl.jit import inner, kernel
from iggp.ilp.learners.builtin.features.scanning import opened_length
from iggp.ilp.learners.builtin.logic.bits import NONE, Bits, Floats, Ints, ones

MOST_FEATURES = 10
"""The most features in one conjunction."""
BANDS = (1.0, 0.88, 0.7, 0.5, 0.35, 0.22, 0.12, 0.05, 0.0)
"""The least share of the wanted cases in each band."""
OVERHEAD_BITS = 14.0
"""What a clause's length is taken to start from, so that a short clause does not win on its length alone."""

SCORE, KEPT, WRONG, WRONG_ROWS, LENGTH, SIZE, CHOSEN = range(7)
"""The columns of a list of conjunctions. `CHOSEN` is the first of `SIZE` features."""

_FEWEST_KEPT = 0.03  # of the wanted cases, for a conjunction to be extended
_BITS_A_NAT = 1 / np.log(2)
_HOPELESS = 0.6  # a conjunction is dropped if it cannot reach this share of the best value so far


class Features(NamedTuple):
    """The features of a frame, as in `Bank` and `Terms`."""

    bits: Bits
    lengths: Floats
    needs: Bits
    opener_lengths: Floats
    ends: Bits
    """The last row of each case, of shape (words,). It is empty if each case has one row."""


class Goal(NamedTuple):
    """The rows that are in play, of shape (words,), and the words of the wanted cases and of the others."""

    rows: Bits
    wanted: tuple[int, int]
    unwanted: tuple[int, int]


class _Search(NamedTuple):
    features: Features
    goal: Goal
    root: Floats
    """The row for the empty conjunction."""
    beam: Floats
    """The places of the next beam, of shape (bands, width, columns)."""
    floors: Floats
    """The lowest score in each band of that beam."""
    exact: Floats
    """The most valuable conjunction in each band that holds of no other case, of shape (bands, columns)."""


@kernel
def conjunctions(
    features: Features, goal: Goal, seeds: Ints, width: int, depth: int
) -> tuple[Floats, Floats]:
    """Search for conjunctions, by adding up to `depth` features to some `seeds`.

    Args:
        features: What they are made of.
        goal: What they are for.
        seeds: Conjunctions to start from, of shape (seeds, features).
        width: How many places the beam has in each band.
        depth: The most features to add.

    Returns:
        The best exact conjunction of each band, whose score is the cases that it keeps for each bit of its length,
        and the best other one of each band and depth, whose score is its information gain less its length.
    """
    columns, words = CHOSEN + MOST_FEATURES, len(goal.rows)
    beam, exact = np.zeros((len(BANDS), width, columns)), np.zeros((len(BANDS), columns))
    search = _Search(features, goal, np.zeros(columns), beam, np.zeros(len(BANDS)), exact)
    mask = np.empty(words, np.uint64)
    _complete(search, search.root, mask)
    parents, passed = np.zeros((len(seeds), columns)), np.zeros((depth, len(BANDS), columns))
    for seed in range(len(seeds)):
        parents[seed, SIZE] = seeds.shape[1]
        for at in range(seeds.shape[1]):
            parents[seed, CHOSEN + at] = seeds[seed, at]
    for step in range(min(depth, MOST_FEATURES - seeds.shape[1])):
        beam[:, :, SCORE], search.floors[:] = -np.inf, -np.inf
        for parent in parents:
            if parent[SCORE] > -np.inf and (not step or parent[KEPT] >= _FEWEST_KEPT * search.root[KEPT]):
                _extend(search, parent, mask)
        for band in range(len(BANDS)):
            best = beam[band, beam[band, :, SCORE].argmax()]
            for column in range(columns):
                passed[step, band, column] = best[column]
        parents = beam.reshape(-1, columns).copy()
    return exact, passed.reshape(-1, columns)


@inner
def _count(features: Features, first: Bits, second: Bits, words: tuple[int, int], by_case: bool) -> int:
    """How many rows are in both of two sets, or how many cases have such a row."""
    count, carry = 0, NONE
    if not (by_case and len(features.ends)):
        for word in range(np.uint64(words[0]), np.uint64(words[1])):
            count += ones(first[word] & second[word])
        return count
    for word in range(np.uint64(words[0]), np.uint64(words[1])):
        # Adding ones to the rows of a case carries into its last row, unless none of them is set.
        rows, others = first[word] & second[word], ~features.ends[word]
        total = (rows & others) + others
        count += ones((total + carry | rows) & ~others)
        carry = np.uint64((total < others) | (total + carry < total))
    return count


@inner
def _complete(search: _Search, entry: Floats, mask: Bits) -> np.uint64:
    """Work out a conjunction's rows, counts and length from its features, and return the openers that it needs."""
    features, goal, needs, length = search.features, search.goal, NONE, 0.0
    for word in range(len(mask)):
        mask[word] = goal.rows[word]
    for at in range(int(entry[SIZE])):
        feature = int(entry[CHOSEN + at])
        needs, length = needs | features.needs[feature], length + features.lengths[feature]
        for word in range(len(mask)):
            mask[word] &= features.bits[feature, word]
    entry[LENGTH] = length + opened_length(features.opener_lengths, needs)
    entry[KEPT] = _count(features, mask, mask, goal.wanted, True)
    entry[WRONG] = _count(features, mask, mask, goal.unwanted, True)
    entry[WRONG_ROWS] = _count(features, mask, mask, goal.unwanted, False)
    return needs


@kernel
def _extend(search: _Search, parent: Floats, mask: Bits) -> None:
    """Offer the next beam each conjunction that one more feature makes of a `parent`."""
    features, goal, root, beam, _, exact = search
    needs, best = _complete(search, parent, mask), exact[:, SCORE].max()
    prior = np.log2(root[KEPT] / (root[KEPT] + root[WRONG]))
    if not parent[WRONG]:
        value = parent[KEPT] / (parent[LENGTH] + OVERHEAD_BITS)
        _offer(exact[_band(root, parent[KEPT])], parent, -1, (value, parent[KEPT], 0.0, 0.0, parent[LENGTH]))
        return
    for feature in range(len(features.lengths)):
        length = parent[LENGTH] + features.lengths[feature]
        least = max(1.0, _HOPELESS * best * (length + OVERHEAD_BITS))
        if parent[KEPT] < least:
            continue
        bits = features.bits[feature]
        wrong_rows = _count(features, mask, bits, goal.unwanted, False)
        if wrong_rows == parent[WRONG_ROWS]:
            continue
        kept = _count(features, mask, bits, goal.wanted, True)
        if kept < least:
            continue
        band, wrong = _band(root, kept), wrong_rows
        if wrong_rows and not len(features.ends):  # a bound on the score, which needs no logarithm
            ceiling = -kept * (prior + _BITS_A_NAT * wrong_rows / (kept + wrong_rows / 2)) - length
            if ceiling <= search.floors[band]:
                continue
        length += opened_length(features.opener_lengths, features.needs[feature] & ~needs)
        if not wrong_rows:
            value = kept / (length + OVERHEAD_BITS)
            best = max(best, value)
            _offer(exact[band], parent, feature, (value, float(kept), 0.0, 0.0, length))
            continue
        left = float(wrong_rows)
        if len(features.ends):  # all of a case's rows must go, so each that does is a step on the way
            wrong = _count(features, mask, bits, goal.unwanted, True)
            left = np.sqrt(wrong * wrong_rows * root[WRONG] / root[WRONG_ROWS])
        score = kept * (np.log2(kept / (kept + left)) - prior) - length
        if score <= search.floors[band]:
            continue
        worst = 0
        for place in range(beam.shape[1]):
            if beam[band, place, KEPT] == kept and beam[band, place, WRONG_ROWS] == wrong_rows:
                worst = place
                break
            worst = place if beam[band, place, SCORE] < beam[band, worst, SCORE] else worst
        _offer(
            beam[band, worst], parent, feature, (score, float(kept), float(wrong), float(wrong_rows), length)
        )
        search.floors[band] = beam[band, :, SCORE].min()


@inner
def _band(root: Floats, kept: float) -> int:
    band = 0
    for share in BANDS:
        band += kept < share * root[KEPT]
    return band


@inner
def _offer(place: Floats, parent: Floats, feature: int, figures: tuple[float, ...]) -> None:
    """Put a parent, with one more feature unless that is -1, in a place whose score is lower."""
    if figures[SCORE] > place[SCORE]:
        size = int(parent[SIZE])
        for column, figure in enumerate(figures):
            place[column] = figure
        for at in range(size):
            place[CHOSEN + at] = parent[CHOSEN + at]
        place[SIZE] = size + (feature >= 0)
        if feature >= 0:
            place[CHOSEN + size] = feature
