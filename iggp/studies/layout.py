"""What a study's folder holds, and how one that has no journal is recognised."""

import re
from pathlib import Path
from typing import Any

import msgspec

from iggp.runtime.errors import InputError
from iggp.runtime.folder import Layout, checksums_of, starts_with
from iggp.runtime.records import read_fields, read_record

FORMAT = 2
SETTINGS = "settings.json"

_WHAT = "the settings of an `iggp study`"
_JOB = re.compile(r"\w+-[0-9a-f]{24}\.json")
_PNG_HEADER_BYTES = 100

_OUTPUTS = {
    ("preferences", "shaping_pairs", "regret_trials"): (
        r"(worlds|returns|maxima|loops|shifts|curves|shaping|learners|summary|tests)\.csv"
        r"|(shifts|figure\d+-(loops|shaping|(near-optimal|maxima)-(noiseless|stochastic)))\.png"
    ),
    ("preferences", "pairs", "seed"): r"(table|summary)\.csv",
    ("reward-access", "grid_episodes", "slider_episodes"): (
        r"(grid|grid_visits|slider|cheetah|game)\.(csv|png)|(grid_goals|game_tasks|game_ceilings|summary)\.csv"
    ),
    ("batch", "evaluations", "width", "env", "batch"): (
        r"((game|environment)(_summary)?|game_batches|dataset)\.csv"
        r"|(game_tabular|game_neural|environment)_(returns|values)\.png"
    ),
    ("learned-game", "mutants", "games", "programs"): r"(rules|models|tasks)\.csv|returns\.png",
}
"""The names of a study's tables and figures, by its name and some settings that only it has."""


class _StudySettings(msgspec.Struct):
    study: str
    code: dict[str, str] = {}


def read_settings(folder: Path) -> dict[str, Any]:
    """Return what the folder's `settings.json` holds. Raises `InputError` if it is not a study's, or is too new."""
    return read_fields(folder / SETTINGS, _StudySettings, _WHAT, FORMAT)


def read_job(path: Path) -> dict[str, list[dict[str, Any]]]:
    """Return the rows that a finished job's file adds to each table. Raises `InputError` if it is damaged."""
    try:
        return read_record(path, dict[str, list[dict[str, Any]]], "a job", FORMAT)
    except InputError:
        raise InputError(f"{path} is damaged: delete it, and run the study again") from None


def _recognise(folder: Path) -> dict[str, str]:
    """Return the checksums of a study's files in a folder that has no journal.

    They are the settings, the jobs, the games that those hold, and the study's own tables and figures.
    """
    settings = read_settings(folder)
    patterns = [
        pattern
        for (study, *keys), pattern in _OUTPUTS.items()
        if settings["study"] == study and settings.keys() >= set(keys)
    ]
    if not patterns:
        raise InputError(f"{folder / SETTINGS} is not {_WHAT}: choose an empty folder")
    jobs = [path for path in folder.glob("jobs/*") if _JOB.fullmatch(path.name)]
    held = {row.get("path") for job in jobs for row in read_job(job).get("files", ())}
    games = [path for path in folder.glob("games/*") if f"games/{path.name}" in held]
    found = [folder / SETTINGS, *jobs, *games]
    outputs = [path for path in folder.iterdir() if path.is_file() and re.fullmatch(patterns[0], path.name)]
    figures = [path for path in outputs if path.suffix == ".png"]
    found += [path for path in figures if b"Matplotlib" in path.read_bytes()[:_PNG_HEADER_BYTES]]
    if starts_with(folder / "claims.csv", b"claim,source,ours,holds"):  # the last table to be written
        found += [folder / "claims.csv", *(path for path in outputs if path.suffix == ".csv")]
    return checksums_of(folder, found)


LAYOUT = Layout("study", _recognise, record=SETTINGS)
