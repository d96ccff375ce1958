"""The claims of Hossain and Silver, set against a run.

Each compares *late* means: a seed's mean over the end of its run, and then the mean of those. One approach
*beats* another if their paired difference is more than twice its standard error.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import pandas as pd

from iggp.studies.runs import Tables
from iggp.studies.study import Claim

Late: TypeAlias = pd.DataFrame
"""A column for each approach, and a row for each seed."""

_LATE = {"grid": 3 / 4, "grid_goals": 2 / 3, "slider": 5 / 6, "cheetah": 2 / 3, "game": 9 / 10}
"""The share of each table's run that comes before its late part."""
_EXACT = 1e-6

CHEETAH = Claim(
    "cheetah: each informed agent beats multi-task",
    "best mean returns on PyBullet: oracle > 6000, one query > 5000, automatic query about 4000; "
    "multi-task stays from -1250 to 600",
    "not run: it takes --cheetah-episodes 100 or more, or --full, and the 'learn' and 'mujoco' extras",
    None,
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
    return claims if "game" in tables or "cheetah" in tables else [*claims, CHEETAH]


def _late(tables: Tables, name: str, rows: str = "trial") -> Late:
    """Return the late means of the named table, with a row for each value of the column `rows`."""
    table = tables[name]
    time, measure = ("block", "goals") if name == "grid_goals" else ("episode", "return")
    late: pd.DataFrame = table[table[time] > _LATE[name] * table[time].max()]
    return late.pivot_table(measure, rows, "approach", sort=False)


def _error(values: "pd.Series[float]") -> float:
    return float(values.std() / len(values) ** 0.5)


def _beats(late: Late, better: str, worse: str) -> bool | None:
    gains = late[better] - late[worse]
    return bool(gains.mean() > 2 * _error(gains)) if len(gains) > 1 else None


def _all(verdicts: Sequence[bool | None]) -> bool | None:
    return None if None in verdicts else all(verdicts)


def _listed(late: Late, approaches: Sequence[str], digits: int = 0) -> str:
    def shown(values: "pd.Series[float]") -> str:
        return f"{values.mean():.{digits}f}" + (f" ± {_error(values):.{digits}f}" if len(values) > 1 else "")

    return ", ".join(f"{approach} {shown(late[approach])}" for approach in approaches)


def _grid(tables: Tables) -> Iterator[Claim]:
    late, goals = _late(tables, "grid"), _late(tables, "grid_goals")
    blind, augmented = "multi-task", "multi-task-augmented"
    order = ["random", "single-task", blind, augmented]
    yield Claim(
        "grid: random < single-task < multi-task < multi-task-augmented",
        "late returns of about -900, -650, -100 and -20",
        _listed(late, order),
        _all([_beats(late, better, worse) for worse, better in pairwise(order)]),
    )
    curves = tables["grid"].pivot_table("return", ["trial", "episode"], "approach")
    differing = int((curves["single-task"] != curves["single-task-augmented"]).sum())
    halves = _halves(tables["grid"], "single-task")
    improves = _beats(halves, "second half", "first half")
    yield Claim(
        "grid: the two single-task agents play alike, and do not improve",
        "two flat, identical curves",
        f"{differing} of {len(curves)} returns differ; {_listed(halves, list(halves.columns))}",
        _all([differing == 0, None if improves is None else not improves]),
    )
    yield Claim(
        "grid: multi-task-augmented reaches the goal less often than multi-task, yet earns more",
        "about 30 against 43 goals in 100 steps",
        "goals in 100 steps: " + _listed(goals, [augmented, blind], 1),
        _all([_beats(goals, blind, augmented), _beats(late, augmented, blind)]),
    )


def _halves(table: pd.DataFrame, approach: str) -> Late:
    own = table[table["approach"] == approach]
    half = (own["episode"] > own["episode"].median()).map({False: "first half", True: "second half"})
    return own.assign(half=half).pivot_table("return", "trial", "half")


def _slider(tables: Tables) -> Iterator[Claim]:
    late, singles = _late(tables, "slider"), ["single-task", "single-task-augmented"]
    improves = [_beats(_halves(tables["slider"], single), "second half", "first half") for single in singles]
    yield Claim(
        "slider: the single-task agents do not improve",
        "single-task -8665, single-task-augmented -8921 at the end",
        _listed(late, singles),
        None if None in improves else not any(improves),
    )
    yield Claim(
        "slider: one query is about as poor as none, and both stay below -600",
        "multi-task -893, one-query -969",
        _listed(late, ["multi-task", "one-query"]),
        bool((late[["multi-task", "one-query"]].mean() < -600).all()),
    )
    yield Claim(
        "slider: two queries are about as good as the oracle, and both rise above -500",
        "two-queries -216, oracle -286",
        _listed(late, ["two-queries", "oracle"]),
        bool((late[["two-queries", "oracle"]].mean() > -500).all()),
    )


def _cheetah(tables: Tables) -> Iterator[Claim]:
    """Yield the cheetah's claim. With a single seed, the late episodes stand in for the seeds."""
    several = tables["cheetah"]["trial"].nunique() > 1
    late = _late(tables, "cheetah", "trial" if several else "episode")
    over = f" (over {len(late)} {'seeds' if several else 'late episodes of one seed'})"
    informed = [str(approach) for approach in late.columns if approach != "multi-task"]
    verdict = _all([_beats(late, approach, "multi-task") for approach in informed])
    yield CHEETAH._replace(ours=_listed(late, [*informed, "multi-task"]) + over, holds=verdict)


def _game(tables: Tables) -> Iterator[Claim]:
    ceilings, late = tables["game_ceilings"].iloc[0], _late(tables, "game")
    name, informed, blind = ceilings["game"], ceilings["with_access"], ceilings["without_access"]
    valuable = bool(informed > blind + _EXACT)
    yield Claim(
        f"{name}: access to the goal values is worth something",
        "not studied on games; it is, unless one policy is best for every task",
        f"the best possible return is {informed:.2f} with access, and {blind:.2f} without",
        valuable,
    )
    late["ceiling without access"] = blind + _EXACT
    told = ["multi-task-augmented", "oracle", "automatic-query"]
    yield Claim(
        f"{name}: the augmented, oracle and automatic agents beat every agent without access",
        "on the source's own tasks, informed agents beat multi-task",
        _listed(late, [*told, "multi-task"], 1),
        _all([_beats(late, approach, "ceiling without access") for approach in told]) if valuable else None,
    )
    gains = late.mean() - late["multi-task"].mean()
    yield Claim(
        f"{name}: two queries give at least 90% of the oracle's gain over multi-task",
        "on the slider, two queries do as well as the oracle and one does not",
        _listed(late, ["one-query", "two-queries", "oracle"], 1),
        bool(gains["two-queries"] >= 0.9 * gains["oracle"]) if valuable and gains["oracle"] > 0 else None,
    )
