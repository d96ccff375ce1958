"""The claims of Hossain and Silver, set against a run.

The unit is a seed, and its *late* mean is that over the end of its run. Under one seed all approaches meet the same
tasks, so they are compared seed by seed.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import pandas as pd

from iggp.studies.evidence import Check, exact, judged, mean, ratio
from iggp.studies.runs import Tables
from iggp.studies.study import Claim

Late: TypeAlias = pd.DataFrame
"""A column for each approach, and a row for each seed."""

_LATE = {"grid": 3 / 4, "grid_goals": 2 / 3, "slider": 5 / 6, "cheetah": 2 / 3, "game": 9 / 10}
"""The share of each table's run that comes before its late part."""
_EXACT = 1e-6
_POOR, _GOOD = -600, -500  # returns on the slider
_MOST_OF_THE_GAIN = 0.9
_BLIND = "multi-task"

_CHEETAH = (
    "cheetah: each informed agent beats multi-task",
    "best mean returns on PyBullet: oracle > 6000, one query > 5000, automatic query about 4000; "
    "multi-task stays from -1250 to 600",
)
_NO_CHEETAH = (
    "not run: it takes --cheetah-episodes 100 or more with --cheetah-seeds 5, or --full, "
    "and the 'learn' and 'mujoco' extras"
)


def summarise(tables: Tables) -> pd.DataFrame:
    """Return a table of each approach's late mean in each of the tables, with its standard error over the seeds."""
    rows = [
        (name, approach, own.mean(), own.sem(), len(own))
        for name in _LATE
        if name in tables
        for approach, own in _late(tables, name).items()
    ]
    return pd.DataFrame(rows, columns=["table", "approach", "mean", "standard_error", "seeds"])


def judge(tables: Tables) -> list[Claim]:
    """Return the claims about each family in the tables. The cheetah's is undecided if it was not run."""
    judges = {"grid": _grid, "slider": _slider, "cheetah": _cheetah, "game": _game}
    claims = [claim for name, function in judges.items() if name in tables for claim in function(tables)]
    return (
        claims if "game" in tables or "cheetah" in tables else [*claims, judged(*_CHEETAH, note=_NO_CHEETAH)]
    )


def _late(tables: Tables, name: str) -> Late:
    """Return the late means of the named table."""
    table = tables[name]
    time, measure = ("block", "goals") if name == "grid_goals" else ("episode", "return")
    late: pd.DataFrame = table[table[time] > _LATE[name] * table[time].max()]
    return late.pivot_table(measure, "trial", "approach", sort=False)


def _beats(late: Late, better: str, worse: str, measure: str = "return") -> Check:
    return mean(f"{measure}, {better} less {worse}", late[better] - late[worse]).above(0)


def _grid(tables: Tables) -> Iterator[Claim]:
    late, goals, augmented = _late(tables, "grid"), _late(tables, "grid_goals"), "multi-task-augmented"
    yield judged(
        "grid: random < single-task < multi-task < multi-task-augmented",
        "late returns of about -900, -650, -100 and -20",
        *(
            _beats(late, better, worse)
            for worse, better in pairwise(["random", "single-task", _BLIND, augmented])
        ),
    )
    yield judged(
        "grid: multi-task-augmented reaches the goal less often than multi-task, yet earns more",
        "about 30 against 43 goals in 100 steps",
        _beats(goals, _BLIND, augmented, "goals in 100 steps"),
        _beats(late, augmented, _BLIND),
    )


def _slider(tables: Tables) -> Iterator[Claim]:
    late = _late(tables, "slider")
    yield judged(
        "slider: multi-task beats both single-task agents",
        "multi-task -893, single-task -8665, single-task-augmented -8921",
        *(_beats(late, _BLIND, single) for single in ("single-task", "single-task-augmented")),
    )
    yield judged(
        f"slider: with one query or none, the return stays below {_POOR}",
        "multi-task -893, one-query -969",
        *(mean(approach, late[approach]).below(_POOR) for approach in (_BLIND, "one-query")),
    )
    yield judged(
        f"slider: with two queries or the oracle, the return rises above {_GOOD}",
        "two-queries -216, oracle -286",
        *(mean(approach, late[approach]).above(_GOOD) for approach in ("two-queries", "oracle")),
    )


def _cheetah(tables: Tables) -> Iterator[Claim]:
    late = _late(tables, "cheetah")
    yield judged(*_CHEETAH, *(_beats(late, approach, _BLIND) for approach in late.columns.drop(_BLIND)))


def _game(tables: Tables) -> Iterator[Claim]:
    ceilings, late = tables["game_ceilings"].iloc[0], _late(tables, "game")
    name, informed, blind = ceilings["game"], ceilings["with_access"], ceilings["without_access"]
    valuable = exact("the value of access", informed - blind).above(_EXACT)
    yield judged(
        f"{name}: access to the goal values is worth something",
        "not studied on games; it is, unless one policy is best for every task",
        valuable,
        note=f"the best possible return is {informed:.2f} with access, and {blind:.2f} without",
    )
    untestable = "" if valuable.holds else "there is nothing to gain"
    told = "multi-task-augmented", "oracle", "automatic-query"
    yield judged(
        f"{name}: the augmented, oracle and automatic agents beat every agent without access",
        "on the source's own tasks, informed agents beat multi-task",
        *([] if untestable else [mean(approach, late[approach]).above(blind + _EXACT) for approach in told]),
        note=untestable,
    )
    if not untestable and late["two-queries"].equals(late["oracle"]):
        untestable = (
            "the two agents play alike in every seed, as they must if two queries tell all tasks apart"
        )
    gains = late.sub(late[_BLIND], axis=0)
    kept = ratio("share of the oracle's gain", gains["two-queries"], gains["oracle"])
    yield judged(
        f"{name}: two queries give at least {_MOST_OF_THE_GAIN:.0%} of the oracle's gain over multi-task",
        "on the slider, two queries do as well as the oracle and one does not",
        *([] if untestable else [kept.at_least(_MOST_OF_THE_GAIN)]),
        note=untestable,
    )
