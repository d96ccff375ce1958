"""A run's folder: what it was run with, each finished job, and the table of results.

run.json                                       versions, settings and the dataset's checksum
results.csv                                    a row for each job, with the scores of its first round
rounds.csv                                     a row for each round of each job, in a run that has rounds
jobs/<learner>/<game>_<target>/seed<N>/        result.json, the program, log.txt, transcript.json
running/                                       the files and live output of jobs under way
"""

import contextlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from iggp.ilp.programs.reading.dialects import LANGUAGES
from iggp.ilp.runs.job import JobResult
from iggp.ilp.runs.table import COLUMNS, ROUND_COLUMNS, job_path, results_table, rounds_table
from iggp.runtime.csv_files import csv_text
from iggp.runtime.errors import InputError
from iggp.runtime.folder import Layout, RunFolder, checksums_of, open_folder, starts_with
from iggp.runtime.records import read_fields, record_text

FORMAT = 2

_RECORD, _TABLE, _ROW, _LOG = "run.json", "results.csv", "result.json", "log.txt"
_ROUNDS, _TRANSCRIPT = "rounds.csv", "transcript.json"
_PROGRAMS = {language: f"program{suffixes[0]}" for language, suffixes in LANGUAGES.items()}
_JOB_FILES = [_ROW, _LOG, _TRANSCRIPT, *_PROGRAMS.values()]
_HEADERS = {_TABLE: COLUMNS[:7], _ROUNDS: ROUND_COLUMNS[:7]}
"""The columns that each table has begun with in every format."""


class _DatasetRecord(msgspec.Struct):
    checksum: str
    tasks: int
    published: bool


class _RunRecord(msgspec.Struct):
    dataset: _DatasetRecord
    split: str
    versions: dict[str, str]
    learners: dict[str, dict[str, Any]]
    test_on: _DatasetRecord | None = None
    partners: dict[str, str] = {}
    redraw: bool = False


class _JobRow(msgspec.Struct):
    learner: str
    game: str
    target: str
    seed: int
    examples: int | None
    noise: float
    status: str
    cpu_seconds: float | None
    note: str
    round: int = 1


class Store:
    """Reads and writes one run's folder. Its methods raise `InputError` if the folder is not a run's."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()

    @cached_property
    def _files(self) -> RunFolder:
        return RunFolder(_LAYOUT, self.folder)

    @contextlib.contextmanager
    def locked(self, *, overwrite: bool = False) -> Iterator[RunFolder]:
        """Keep other runs out of the folder, as each method that writes needs.

        With `overwrite`, the run's own files may be replaced even if they were edited.
        """
        with open_folder(_LAYOUT, self.folder, overwrite) as self._files:
            yield self._files

    def exists(self) -> bool:
        """Return whether the folder has the record of a run."""
        return (self.folder / _RECORD).is_file()

    def record(self) -> dict[str, Any]:
        """Return what `run.json` holds."""
        if not self.exists():
            raise InputError(f"{self.folder} is not the output of `iggp evaluate`: it has no run.json")
        return _read_record(self.folder)

    def write_record(self, record: dict[str, Any], discard: Collection[str], planned: Iterable[Path]) -> None:
        """Delete the jobs of the learners in `discard`, and write `record` as `run.json`.

        Nothing changes if a file is in the way of the table, or of the jobs whose folders are `planned`.
        """
        files, prefixes = self._files, tuple(f"jobs/{learner}/" for learner in discard)
        stale = [name for name in files.names() if name.startswith(prefixes)]
        for job in map(self._name, planned):
            if job.startswith(prefixes) or not files.owns(f"{job}/{_ROW}"):
                files.check(f"{job}/{name}" for name in _JOB_FILES)
        files.check([_TABLE])
        rows_first = sorted(stale, key=lambda name: not name.endswith(_ROW))
        files.write({_RECORD: record_text(FORMAT, record)}, remove=rows_first)

    def job_folder(self, row: dict[str, Any]) -> Path:
        """Return where the files of the job with this `row` belong."""
        return self.folder / "jobs" / job_path(row)

    def keep(self, result: JobResult, *, replacing: Iterable[Path] = ()) -> None:
        """Store the `result` of a job. Its row is written last, and marks it as done.

        The files in the job folders that it is `replacing` are deleted first.
        """
        texts = {_LOG: result.log} if result.log else {}
        if result.program:
            texts[_PROGRAMS[result.program.language]] = result.program.text
        if result.transcript is not None:
            texts[_TRANSCRIPT] = json.dumps(result.transcript, indent=2) + "\n"
        texts[_ROW] = json.dumps(result.row)
        job = self._name(self.job_folder(result.row))
        stale = [self._name(folder / name) for folder in replacing for name in _JOB_FILES]
        self._files.write({f"{job}/{name}": text for name, text in texts.items()}, remove=stale)

    def rows(self) -> list[dict[str, Any]]:
        """Return the row of each finished round of each job."""
        return [_read_row(self.folder / name) for name in self._files.names() if name.endswith(f"/{_ROW}")]

    def program_file(self, job_folder: Path) -> Path | None:
        """Return the file of the program that the job in `job_folder` learned, if there is one."""
        paths = (job_folder / name for name in _PROGRAMS.values())
        return next((path for path in paths if self._files.owns(self._name(path))), None)

    def program_text(self, job_folder: Path) -> str:
        """Return the text of that program, or nothing if there is none."""
        path = self.program_file(job_folder)
        return path.read_text("utf-8", "replace") if path else ""

    def transcript(self, job_folder: Path) -> Any:
        """Return the transcript of the job in `job_folder`, or None if it has none."""
        path = job_folder / _TRANSCRIPT
        try:
            return json.loads(path.read_bytes()) if self._files.owns(self._name(path)) else None
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}): delete its folder, and evaluate again") from None

    def table(self, rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
        """Return a table of the jobs of `rows`, with the learners in the order that they were added."""
        return results_table(self.record(), rows, self.folder / "jobs")

    def write_tables(self, rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
        """Write these rows as `results.csv`, and as `rounds.csv` if there are rounds. Return the first."""
        tables = {_TABLE: self.table(rows)[COLUMNS]}
        if len(rounds := rounds_table(self.record(), rows)):
            tables[_ROUNDS] = rounds
        texts = {name: csv_text(each.columns, each.itertuples(index=False)) for name, each in tables.items()}
        self._files.write(texts, remove={_ROUNDS} - texts.keys())
        return tables[_TABLE]

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _read_record(folder: Path) -> dict[str, Any]:
    fields = read_fields(folder / _RECORD, _RunRecord, "the record of a run of `iggp evaluate`", FORMAT)
    return {"test_on": None, "partners": {}, "redraw": False} | fields  # which format 1 lacks


def _read_row(path: Path) -> dict[str, Any]:
    try:
        return read_fields(path, _JobRow, "the result of a job", FORMAT)
    except InputError as error:
        raise InputError(f"{error.message}: delete it, and evaluate again") from None


def _recognise(folder: Path) -> dict[str, str]:
    """The record, the table, and the files of each of its learners' jobs that lies where its row says."""
    learners, found = _read_record(folder)["learners"], [folder / _RECORD]
    for path in folder.glob(f"jobs/*/*/seed*/{_ROW}"):
        if path.parts[-4] in learners and folder / "jobs" / job_path(_read_row(path)) == path.parent:
            found += [path.with_name(name) for name in _JOB_FILES]
    for name, header in _HEADERS.items():
        if starts_with(folder / name, f"{','.join(header)},".encode()):
            found.append(folder / name)
    return checksums_of(folder, found)


_LAYOUT = Layout("evaluate", _recognise, record=_RECORD, scratch="running/")
