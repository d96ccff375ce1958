"""The tables of a run's results and of its rounds, and the place of each job in the run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd

from iggp.catalogue.fresh.names import level_of
from iggp.ilp.learners.interface import Usage
from iggp.ilp.runs.job import lacks_score
from iggp.ilp.runs.protocols.rounds import Standing, is_verified
from iggp.ilp.scoring.scores import Counts
from iggp.runtime.csv_files import printable

COUNTS = ["tp", "fn", "tn", "fp"]
USAGE = list(Usage._fields)
_JOB = ["learner", "game", "target", "seed", "examples", "noise"]
COLUMNS = [
    *[*_JOB, "status", *COUNTS, "balanced_accuracy", "solved", "verified", "cpu_seconds", "degenerate"],
    *["verdict", "states_compared", "note", "version", "dataset", "answered", "noise_told"],
    *["literals", "true_literals", "auc", "log_loss", "level", "test_game", "data_seed", *USAGE, "shared"],
    *["rounds", "verified_round", "standing"],
]
"""The columns of `results.csv`. Only the last three tell of any round but the first."""

ROUND_COLUMNS = [
    *[*_JOB, "round", "noise_told", "status", "verified", "verdict", "standing", "literals", "cpu_seconds"],
    *[*USAGE, "note"],
]
"""The columns of `rounds.csv`."""

_KINDS = {
    **dict.fromkeys([*COUNTS, "examples", "states_compared", "literals", "true_literals", "level"], "Int64"),
    **dict.fromkeys(["data_seed", "prompt_tokens", "completion_tokens", "rounds", "verified_round"], "Int64"),
    **dict.fromkeys(["noise", "balanced_accuracy", "auc", "log_loss", "wait_seconds"], "float64"),
    **dict.fromkeys(["verified", "answered", "noise_told", "shared"], "bool"),
    "solved": "boolean",
}
_TEXTS = "degenerate", "verdict", "explanation", "board", "standing"

_EMPTY_ACCURACY = {"no positives": 1.0, "no negatives": 0.0}
"""An empty program's balanced accuracy, by why the test file is degenerate. Otherwise it is a half."""


def job_path(row: Mapping[str, Any]) -> PurePath:
    """Return the folder of a job's files, relative to the folder of all jobs."""
    name = f"seed{row['seed']}" + (f"-examples{row['examples']}" if row["examples"] else "")
    if row["noise"]:
        name += f"-noise{row['noise']}" + ("" if _was_told(row) else "-untold")
    if row.get("round", 1) > 1:
        name += f"-round{row['round']}"
    return PurePath(row["learner"], f"{row['game']}_{row['target']}", name)


def results_table(
    record: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], jobs: PurePath
) -> pd.DataFrame:
    """Return a table of the jobs of a run's stored `rows`, by learner in the order of the run's `record`.

    Beside `COLUMNS`, it has the `explanation` of each verdict, the `board` of its counterexample, and each job's
    `folder` under `jobs`.
    """
    rows = [first | _summed_up([first, *later]) for first, *later in _by_job(record, rows)]
    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    table["folder"] = pd.Series([jobs / job_path(row) for row in rows], dtype=object)
    table["version"] = [record["learners"].get(row["learner"], {}).get("version") for row in rows]
    table["shared"] = [record["learners"].get(row["learner"], {}).get("share") is True for row in rows]
    table["dataset"] = record["dataset"]["checksum"]
    table["level"] = [level_of(row["game"]) for row in rows]
    table["test_game"] = [record["partners"].get(row["game"], "") for row in rows]
    for column in _TEXTS:
        table[column] = [row.get(column, "") for row in rows]
    return table.astype(_KINDS)


def rounds_table(record: Mapping[str, Any], rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Return a table with a row for each round of those jobs that were run with rounds."""
    if not any("standing" in row for row in rows):
        return pd.DataFrame(columns=ROUND_COLUMNS)
    rows = [{"round": 1} | row for job in _by_job(record, rows) if "standing" in job[0] for row in job]
    kinds = {column: kind for column, kind in _KINDS.items() if column in ROUND_COLUMNS}
    return pd.DataFrame(rows).reindex(columns=ROUND_COLUMNS).astype(kinds)


def _by_job(record: Mapping[str, Any], rows: Sequence[Mapping[str, Any]]) -> list[list[dict[str, Any]]]:
    """The completed rows of each job, round by round. A job whose first round was deleted is left out."""
    order = {name: place for place, name in enumerate(record["learners"])}
    jobs = defaultdict(list)
    for row in sorted(_completed(rows), key=lambda row: row.get("round", 1)):
        jobs[order.get(row["learner"], -1), row["learner"], *_sort_key(row)].append(row)
    return [jobs[key] for key in sorted(jobs) if "round" not in jobs[key][0]]


def _summed_up(rounds: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """How many of a job's rounds are done, which of them was verified, and where the job stands after the last."""
    if "standing" not in rounds[0]:
        return {}
    standings = [row.get("standing", str(Standing.UNAVAILABLE)) for row in rounds]
    last = next(
        (place for place, each in enumerate(standings) if each != Standing.STILL_WRONG), len(rounds) - 1
    )
    done = last + (standings[last] != Standing.UNAVAILABLE)
    verified = done if standings[last] == Standing.VERIFIED else None
    return {"rounds": done, "verified_round": verified, "standing": standings[last]}


def _completed(rows: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """The rows with the fields that follow from the stored ones."""
    counted = {(row["game"], row["target"]): row for row in rows if "tp" in row}
    for stored in rows:
        row = {"answered": "balanced_accuracy" in stored, **stored}
        if lacks_score(row):
            row |= _empty_score(row, counted.get((row["game"], row["target"])))
        yield row | {
            "verified": is_verified(row),
            "noise_told": _was_told(row),
            "note": printable(row["note"]),
        }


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
