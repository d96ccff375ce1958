"""The table of a run's results, which has a row for each job, and the place of each job in the run."""

import math
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from iggp.ilp.verdict import Outcome

COUNTS = ["tp", "fn", "tn", "fp"]
COLUMNS = [
    *["learner", "game", "target", "seed", "examples", "noise", "status"],
    *[*COUNTS, "balanced_accuracy", "solved", "verified", "cpu_seconds", "degenerate"],
    *["verdict", "states_compared", "note", "version", "dataset"],
]
"""The columns of `results.csv`."""

NEEDED = ["learner", "game", "target", "seed", "examples", "noise", "status", "cpu_seconds", "note"]
"""The fields that every stored row has."""


def job_path(row: Mapping[str, Any]) -> PurePath:
    """Return the folder of a job's files, relative to the folder of all jobs."""
    name = f"seed{row['seed']}" + (f"-examples{row['examples']}" if row["examples"] else "")
    name += f"-noise{row['noise']}" if row["noise"] else ""
    return PurePath(row["learner"], f"{row['game']}_{row['target']}", name)


def results_table(
    record: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], jobs: PurePath
) -> pd.DataFrame:
    """Return a run's stored `rows` as a table, by learner in the order of the run's `record`.

    Beside `COLUMNS`, it has the `explanation` of each verdict, and each job's `folder` under `jobs`.
    """
    order = {name: place for place, name in enumerate(record["learners"])}
    rows = sorted(rows, key=lambda row: [order.get(row["learner"], -1), *_sort_key(row)])
    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    table["folder"] = pd.Series([jobs / job_path(row) for row in rows], dtype=object)
    table["version"] = [record["learners"].get(row["learner"], {}).get("version") for row in rows]
    table["dataset"] = record["dataset"]["checksum"]
    table["verified"] = [_is_verified(row) for row in rows]
    for column in "degenerate", "verdict", "explanation":
        table[column] = [row.get(column, "") for row in rows]
    kinds = dict.fromkeys([*COUNTS, "examples", "states_compared"], "Int64")
    kinds |= {"solved": "boolean", "verified": "bool", "noise": "float64", "balanced_accuracy": "float64"}
    return table.astype(kinds)


def _is_verified(row: Mapping[str, Any]) -> bool:
    return bool(row.get("solved")) and row.get("verdict") in (Outcome.PROVED, Outcome.NO_DIFFERENCE)


def _sort_key(row: Mapping[str, Any]) -> list[Any]:
    return [row["noise"], row["examples"] or math.inf, row["game"], row["target"], row["seed"]]
