"""Dealing examples into splits so that each split gets its share of every rare kind."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.search import PairValues
from iggp.dataset.generate.sampling import Splits, cut, shuffled
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import Indices

TRAIN, VALIDATE, TEST = range(3)
_UNDEALT = -1
_CANDIDATES = 200  # examples that are weighed for one place
_POINTS = 2**20  # for a worth of one, which is counted in whole points so that sums are exact
_RIVALRY = 100  # the weight of what the other splits would lose, against what this one gains
_GAINS = 256, 64, 16, 4, 1  # how many new pairs an extra example must cover, in each pass


class Quota(NamedTuple):
    """How many examples of one kind each split should have."""

    sizes: Splits
    turns: Splits
    """When each split gets its first. Where examples are scarce, the earliest turns have them."""


class Examples(NamedTuple):
    """Examples to choose from."""

    holds: NDArray[np.bool_]
    """Which kinds each is of, of shape (examples, kinds)."""
    plain: int
    """How many of the first are from random play."""
    pair_values: Sequence[tuple[PairValues, Indices]] = ()
    """Contexts and features to cover, each with the example that each of its rows comes with, of shape (rows,)."""


def deal_by_quota(
    examples: Examples, quotas: Sequence[Quota], extras: int, random: np.random.Generator
) -> dict[str, Indices]:
    """Return the indices of each split's examples, shuffled.

    After the quotas, examples from random play fill train and test up to their usual sizes. Each of the two then
    gets more, to cover its pairs. Validate is filled from those that neither needs.

    Args:
        examples: The examples to choose from.
        quotas: The quota of each kind.
        extras: The most examples that train and test each get for each of `examples.pair_values`.
        random: The source of all choices.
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
    for values, owners in examples.pair_values:
        rows = shuffled(len(owners), random)
        undealt = int((places == _UNDEALT).sum())
        half = min(extras, (undealt + 1) // 2)  # so that a small game leaves some for train
        for split, most in (TEST, half), (TRAIN, extras), (TEST, extras - half):
            _cover_pairs(values, rows, owners, places, split, most)
    fill(VALIDATE, order)
    for split in TEST, VALIDATE:
        _lend(examples.holds, places, split)
    again = shuffled(len(places), random)  # the quotas favour the start of the first order
    return {name: again[places[again] == split] for split, name in enumerate(SPLITS)}


def _lend(holds: NDArray[np.bool_], places: Indices, split: int) -> None:
    """If a split is empty, give it the example that the largest split will miss least, unless that has only one."""
    sizes = [int((places == each).sum()) for each in (TRAIN, VALIDATE, TEST)]
    if not sizes[split] and max(sizes) > 1:
        members = np.flatnonzero(places == np.argmax(sizes))
        is_unique = holds[members].sum(axis=0) == 1
        places[members[np.argmin(holds[members][:, is_unique].sum(axis=1))]] = split


def _cover_pairs(
    values: PairValues, rows: Indices, owners: Indices, places: Indices, split: int, most: int
) -> None:
    """Deal up to `most` more examples to a split, taking first those that cover the most pairs that it lacks."""
    coverage = values.coverage()
    coverage.take(values, rows[places[owners[rows]] == split])
    for least in _GAINS:
        taken = coverage.take(values, rows[places[owners[rows]] == _UNDEALT], least, most)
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
            worth = needs[split] - _RIVALRY * (needs.sum(axis=0) - needs[split]) / np.maximum(left, 1) ** 2
            candidates = np.flatnonzero(columns[kind] & (places == _UNDEALT))
            points = np.rint(_POINTS * worth * (left > 0) / np.maximum(left, 1)).astype(np.int64)
            if len(scarce := np.flatnonzero(points)):
                scores = holds[np.ix_(candidates[:_CANDIDATES], scarce)] @ points[scarce]
                chosen = candidates[np.argmax(scores), None]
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
