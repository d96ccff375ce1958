"""The table of a run's results, which has a row for each job, and the place of each job in the run."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from iggp.ilp.runs.job import lacks_score
from iggp.ilp.scoring.scores import Counts
from iggp.ilp.scoring.verdict import Outcome
from iggp.runtime.csv_files import printable

COUNTS = ["tp", "fn", "tn", "fp"]
COLUMNS = [
    *["learner", "game", "target", "seed", "examples", "noise", "status"],
    *[*COUNTS, "balanced_accuracy", "solved", "verified", "cpu_seconds", "degenerate"],
    *["verdict", "states_compared", "note", "version", "dataset", "answered", "noise_told"],
]
"""The columns of `results.csv`."""

_NO_DIFFERENCE_FOUND = Outcome.PROVED, Outcome.NO_DIFFERENCE
"""The verdicts with which a solved task is verified."""

_EMPTY_ACCURACY = {"no positives": 1.0, "no negatives": 0.0}
"""An empty program's balanced accuracy, by why the test file is degenerate. Otherwise it is a half."""


def job_path(row: Mapping[str, Any]) -> PurePath:
    """Return the folder of a job's files, relative to the folder of all jobs."""
    name = f"seed{row['seed']}" + (f"-examples{row['examples']}" if row["examples"] else "")
    if row["noise"]:
        name += f"-noise{row['noise']}" + ("" if _was_told(row) else "-untold")
    return PurePath(row["learner"], f"{row['game']}_{row['target']}", name)


def results_table(
    record: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], jobs: PurePath
) -> pd.DataFrame:
    """Return a run's stored `rows` as a table, by learner in the order of the run's `record`.

    Beside `COLUMNS`, it has the `explanation` of each verdict, and each job's `folder` under `jobs`.
    """
    order = {name: place for place, name in enumerate(record["learners"])}
    rows = sorted(_completed(rows), key=lambda row: [order.get(row["learner"], -1), *_sort_key(row)])
    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    table["folder"] = pd.Series([jobs / job_path(row) for row in rows], dtype=object)
    table["version"] = [record["learners"].get(row["learner"], {}).get("version") for row in rows]
    table["dataset"] = record["dataset"]["checksum"]
    for column in "degenerate", "verdict", "explanation":
        table[column] = [row.get(column, "") for row in rows]
    kinds = dict.fromkeys([*COUNTS, "examples", "states_compared"], "Int64")
    kinds |= dict.fromkeys(["verified", "answered", "noise_told"], "bool")
    kinds |= {"solved": "boolean", "noise": "float64", "balanced_accuracy": "float64"}
    return table.astype(kinds)


def _completed(rows: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """The rows with the fields that follow from the stored ones."""
    counted = {(row["game"], row["target"]): row for row in rows if "tp" in row}
    for stored in rows:
        row = {"answered": "balanced_accuracy" in stored, **stored}
        if lacks_score(row):
            row |= _empty_score(row, counted.get((row["game"], row["target"])))
        verified = bool(row.get("solved")) and row.get("verdict") in _NO_DIFFERENCE_FOUND
        yield row | {"verified": verified, "noise_told": _was_told(row), "note": printable(row["note"])}


def _empty_score(row: Mapping[str, Any], other: Mapping[str, Any] | None) -> dict[str, Any]:
    """The score of an empty program, for a row stored with none. Another job on its task tells the counts."""
    if other:
        return Counts(tp=0, fn=other["tp"] + other["fn"], tn=other["tn"] + other["fp"], fp=0).summary()
    accuracy = _EMPTY_ACCURACY.get(row.get("degenerate", "").removesuffix(" in test"), 0.5)
    return {"balanced_accuracy": accuracy, "solved": accuracy == 1}


def _was_told(row: Mapping[str, Any]) -> bool:
    """Whether the learner knew the noise. Rows that do not say are from when every learner did."""
    return bool(row.get("noise_told", row["noise"]))


def _sort_key(row: Mapping[str, Any]) -> list[Any]:
    size = row["examples"] or math.inf
    return [row["noise"], row["noise_told"], size, row["game"], row["target"], row["seed"]]
