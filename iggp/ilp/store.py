"""A run's folder: what it was run with, each finished job, and the table of results.

run.json                                       versions, settings and the dataset's checksum
results.csv                                    a row for each job
jobs/<learner>/<game>_<target>/seed<N>/        result.json, program.pl or .lp or .gdl, log.txt
running/                                       the files and live output of jobs under way
"""

import contextlib
import json
import shutil
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from iggp import files
from iggp.csv_files import csv_text
from iggp.errors import InputError
from iggp.ilp.table import COLUMNS, NEEDED, job_path, results_table

FORMAT = 1


class Store:
    """Reads and writes one run's folder."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.scratch = self.folder / "running"

    def record(self) -> dict[str, Any]:
        """What `run.json` holds."""
        if not (self.folder / "run.json").is_file():
            raise InputError(f"{self.folder} is not the output of `iggp evaluate`: it has no run.json")
        return _read(self.folder / "run.json", ["dataset", "learners", "versions", "split"])

    def write_record(self, record: dict[str, Any]) -> None:
        files.write(self.folder / "run.json", json.dumps({"format": FORMAT, **record}, indent=2) + "\n")

    @contextlib.contextmanager
    def locked(self) -> Iterator[dict[str, Any] | None]:
        """Keep other runs out of the folder, and give the record of the run that is there, if any."""
        with files.locked(self.folder):
            is_run = (self.folder / "run.json").exists()
            if not is_run and files.has_files(self.folder):
                raise InputError(f"{self.folder} holds files that are not a run's: choose an empty folder")
            shutil.rmtree(self.scratch, ignore_errors=True)
            try:
                yield self.record() if is_run else None
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def job_folder(self, row: dict[str, Any]) -> Path:
        return self.folder / "jobs" / job_path(row)

    def keep(self, row: dict[str, Any], texts: dict[str, str]) -> None:
        """Store a job. Its row is written last, and marks it as done."""
        for name, text in (texts | {"result.json": json.dumps(row)}).items():
            files.write(self.job_folder(row) / name, text)

    def discard(self, learner: str) -> None:
        if (self.folder / "jobs" / learner).exists():
            shutil.rmtree(self.folder / "jobs" / learner)

    def rows(self) -> list[dict[str, Any]]:
        return [_read(path, NEEDED) for path in self.folder.glob("jobs/*/*/*/result.json")]

    def program(self, job_folder: Path) -> str:
        """The text of the program that a job learned, if any."""
        found = sorted(job_folder.glob("program.*"))
        return found[0].read_text(encoding="utf-8", errors="replace") if found else ""

    def table(self, rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
        """Rows as a table, by learner in the order that they were added."""
        return results_table(self.record(), rows, self.folder / "jobs")

    def write_table(self, rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
        table = self.table(rows)[COLUMNS]
        files.write(self.folder / "results.csv", csv_text(COLUMNS, table.itertuples(index=False)))
        return table


def _read(path: Path, keys: list[str]) -> dict[str, Any]:
    try:
        content = dict(json.loads(path.read_bytes()))
        return content | {key: content[key] for key in keys}
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error!r}): delete it, and evaluate again") from error
