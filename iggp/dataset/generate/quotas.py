"""Dealing examples into splits so that each split gets its share of every rare kind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.search import Coverage, Reading
from iggp.dataset.generate.sampling import Splits, cut, shuffled
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import Indices

TRAIN, VALIDATE, TEST = range(3)
_UNDEALT = -1
_CANDIDATES = 200  # examples that are weighed for one place
_GAINS = 256, 64, 16, 4, 1  # how many new pairs an extra example must cover, in each pass


class Quota(NamedTuple):
    """How many examples of one kind each split should have."""

    sizes: Splits
    turns: Splits
    """When each split gets its first. Where examples are scarce, the earliest turns have them."""


class Examples(NamedTuple):
    """Examples to choose from."""

    holds: NDArray[np.bool_]
    """Examples by kinds: which kinds each is of."""
    plain: int
    """How many of the first are from random play."""
    readings: Sequence[tuple[Reading, Indices]] = ()
    """Contexts and features to cover, each with the example that each of its rows comes with."""


def deal_by_quota(
    examples: Examples, quotas: Sequence[Quota], extras: int, random: np.random.Generator
) -> dict[str, Indices]:
    """Each split's examples, shuffled.

    After the quotas, examples from random play fill train and test up to their usual sizes. Each of the two then gets
    up to `extras` more for each reading, to cover its pairs. Validate is filled from those that neither needs.
    """
    order = shuffled(len(examples.holds), random)
    places = np.full(len(order), _UNDEALT)
    places[order] = _meet_quotas(examples.holds[order], quotas)
    usual = cut(np.arange(examples.plain))
    order = order[np.argsort(order >= examples.plain, kind="stable")]

    def fill(split: int, among: Indices) -> None:
        lacking = len(usual[SPLITS[split]]) - int((places == split).sum())
        places[among[places[among] == _UNDEALT][: max(0, lacking)]] = split

    for split in TRAIN, TEST:
        fill(split, order[: examples.plain])
    for reading, owners in examples.readings:
        rows = shuffled(len(owners), random)
        half = min(
            extras, (int((places == _UNDEALT).sum()) + 1) // 2
        )  # so that a small game leaves some for train
        for split, most in (TEST, half), (TRAIN, extras), (TEST, extras - half):
            _cover_pairs(reading, rows, owners, places, split, most)
    fill(VALIDATE, order)
    again = shuffled(len(places), random)  # the quotas favour the start of the first order
    return {name: again[places[again] == split] for split, name in enumerate(SPLITS)}


def _cover_pairs(
    reading: Reading, rows: Indices, owners: Indices, places: Indices, split: int, most: int
) -> None:
    """Deal up to `most` more examples to a split, taking first those that cover the most pairs that it lacks."""
    coverage = Coverage(reading)
    coverage.take(reading, rows[places[owners[rows]] == split])
    for least in _GAINS:
        taken = coverage.take(reading, rows[places[owners[rows]] == _UNDEALT], least, most)
        places[owners[taken]] = split
        most -= len(taken)


def _meet_quotas(holds: NDArray[np.bool_], quotas: Sequence[Quota]) -> Indices:
    """The split of each example that a quota takes. It takes the one that the other splits will miss least."""
    places = np.full(len(holds), _UNDEALT)
    counts, left = np.zeros((len(SPLITS), len(quotas)), np.int64), holds.sum(axis=0)
    urgency = 0.5 ** np.array([quota.turns for quota in quotas]).reshape(-1, len(SPLITS)).T
    columns = np.ascontiguousarray(holds.T)
    for kind, split, size in _demands(quotas, left.copy()):
        while counts[split, kind] < size and left[kind]:
            needs = urgency * (counts == 0)
            worth = needs[split] - 100 * (needs.sum(axis=0) - needs[split]) / np.maximum(left, 1) ** 2
            candidates = np.flatnonzero(columns[kind] & (places == _UNDEALT))
            points = np.rint(2**20 * worth * (left > 0) / np.maximum(left, 1)).astype(
                np.int64
            )  # so that sums are exact
            if len(scarce := np.flatnonzero(points)):
                chosen = candidates[
                    np.argmax(holds[np.ix_(candidates[:_CANDIDATES], scarce)] @ points[scarce]), None
                ]
            else:
                chosen = candidates[: size - counts[split, kind]]
            places[chosen] = split
            taken = holds[chosen].sum(axis=0)
            counts[split] += taken
            left -= taken
    return places


def _demands(quotas: Sequence[Quota], supply: Indices) -> Iterator[tuple[int, int, int]]:
    """A kind, a split and how many it should have by then: first one each, by turn and rarity, and then the rest."""
    wanted = [(kind, split) for kind in range(len(quotas)) for split in range(len(SPLITS))]
    for kind, split in sorted(wanted, key=lambda pair: (quotas[pair[0]].turns[pair[1]], supply[pair[0]])):
        yield kind, split, 1
    for kind in np.argsort(supply, kind="stable").tolist():
        sizes = quotas[kind].sizes
        for split in TEST, VALIDATE, TRAIN:
            yield kind, split, sizes[split] * min(int(supply[kind]), sum(sizes)) // sum(sizes)
