"""A folder of results, to which any number of runs can add.

Each piece of work on an MDP leaves a record under `records/`: what it was given, and the cells that it found.
The tables are put together from all the records, so a learner's columns join the analysis's.
"""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gdl import GameWarning
from iggp.mdp.runs.outputs import COLUMNS, LEARNING, SUMMARY, WorkOutput, jsonable
from iggp.runtime import files
from iggp.runtime.csv_files import csv_text
from iggp.runtime.errors import InputError
from iggp.runtime.folder import Layout, RunFolder, checksums_of, open_folder, starts_with
from iggp.runtime.records import Checksum, code_version, read_record, record_text

FORMAT = 2
VERSION = "learner_version"
"""The one setting in which records may differ and not clash. It is 1 where it is missing."""


class WorkRecord(NamedTuple):
    """One piece of work on an MDP: what it was given, the cells that it found by table, and its files."""

    description: dict[str, Any]
    """The MDP's name and sizes."""
    work: str
    """Either "analysis" or a learner's name, followed by "_sticky" if actions stick."""
    fingerprint: Checksum
    """A hash of the MDP, its horizon and its exploration policy."""
    settings: dict[str, Any]
    rows: dict[str, dict[str, Any]]
    files: Sequence[str] = ()

    @property
    def name(self) -> str:
        """The MDP's name."""
        return str(self.description["mdp_name"])

    def clash(self, other: "WorkRecord") -> str | None:
        """Return why this record and `other` cannot stand in one folder, or None if they can."""
        if self.name == other.name and self.fingerprint != other.fingerprint:
            return f"results for another MDP, horizon or policy named {self.name}"
        is_alike = self.settings | {VERSION: None} == other.settings | {VERSION: None}
        if (self.name, self.work) == (other.name, other.work) and not is_alike:
            return f"{self.work} results for {self.name} with other settings ({self.settings})"
        return None


class ResultsFolder:
    """A folder of results that this run alone may write to. Get one from `opened`."""

    def __init__(self, folder: RunFolder, overwrite: bool) -> None:
        self.path, self.overwrite, self._folder = folder.path, overwrite, folder
        self.records: dict[str, dict[str, WorkRecord]] = defaultdict(dict)
        """By the MDP's name, then by the kind of work."""
        for name in folder.names():
            if name.startswith("records/"):
                record = _read(self.path / name)
                self.records[record.name][record.work] = record
        self._sticky = {old.settings.get("sticky") for old in self._all()} - {None}
        folder.check(COLUMNS)

    def check(self, record: WorkRecord) -> None:
        """Raise `InputError` for work whose results would replace others, or could be confused with them."""
        for old in self.records[record.name].values():
            if (clash := old.clash(record)) and not self.overwrite:
                raise InputError(f"{self.path} holds {clash}: choose another folder, or use --overwrite")
        if (sticky := record.settings.get("sticky")) is not None and (others := self._sticky - {sticky}):
            raise InputError(f"{self.path} holds results for --sticky {others.pop()}: choose another folder")
        self._folder.check([_place(record)])

    def finished(self, record: WorkRecord) -> WorkRecord | None:
        """The planned `record` with its stored rows, if that work need not be done again. Otherwise None.

        A learner's runs are kept until they are overwritten, with a warning if the learner has changed since. An
        analysis is done again once iggp has changed.
        """
        old = self.records[record.name].get(record.work)
        if not old or self.overwrite or old.clash(record) or not all(map(self._folder.owns, old.files)):
            return None
        if old.settings.get(VERSION, 1) != record.settings.get(VERSION, 1):
            kept = f"{self.path} holds {record.work} results for {record.name} from another version of that learner"
            warnings.warn(
                f"{kept}: they are kept, but --overwrite measures them again", GameWarning, stacklevel=1
            )
        is_current = LEARNING in old.rows or self._folder.finished(_job(record))
        return record._replace(rows=old.rows, files=old.files) if is_current else None

    def add(self, record: WorkRecord, output: WorkOutput) -> None:
        """Store the `output` of the planned `record`, in place of any work that clashes with it."""
        contents: dict[str, str | bytes] = {
            record.name + end: value if isinstance(value, bytes) else json.dumps(jsonable(value)) + "\n"
            for end, value in output.files.items()
        }
        record, kept = record._replace(rows=output.rows, files=list(contents)), self.records[record.name]
        stale = [old for old in kept.values() if old.clash(record) or old.work == record.work]
        self._folder.write(
            contents | {_place(record): record_text(FORMAT, record._asdict())},
            remove=[name for old in stale for name in (_place(old), *old.files)],
            job=_job(record),
        )
        for old in stale:
            del kept[old.work]
        kept[record.work] = record

    def write_tables(self) -> None:
        """Write each table that has a row, and remove the others."""
        texts, records = {}, self._all()
        for table in COLUMNS:
            if rows := table_rows(records, table):
                lines = ([index, *row.values()] for index, row in enumerate(rows))
                texts[table] = csv_text(["", *rows[0]], lines)
        self._folder.write(texts, remove=COLUMNS.keys() - texts.keys())

    def _all(self) -> list[WorkRecord]:
        return sorted((record for of_mdp in self.records.values() for record in of_mdp.values()), key=_place)


@contextmanager
def opened(path: Path, planned: Iterable[WorkRecord], overwrite: bool) -> Iterator[ResultsFolder]:
    """The folder, locked and ready for the planned work. Its tables are written however that work ends.

    Raises `InputError`, with nothing changed, if that work cannot stand in the folder.
    """
    with open_folder(_LAYOUT, path, overwrite) as run_folder:
        folder = ResultsFolder(run_folder, overwrite)
        for record in planned:
            folder.check(record)
        try:
            yield folder
        finally:
            if run_folder.names():
                folder.write_tables()


def table_rows(records: list[WorkRecord], table: str) -> list[dict[str, Any]]:
    """A row for each MDP, or in the table of learners for each run. A cell that no record fills is None.

    A summary has BRIDGE's columns, and then whatever else the records say of their MDPs.
    """
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    columns = dict.fromkeys(COLUMNS[table])
    for record in records:
        if table in record.rows:
            key = record.name, record.work if table == LEARNING else ""
            rows.setdefault(key, {}).update(record.description | record.rows[table])
            columns |= dict.fromkeys(record.description if table == SUMMARY else ())
    return [{column: row.get(column) for column in columns} for row in rows.values()]


def _place(record: WorkRecord) -> str:
    return f"records/{record.name}.{record.work}.json"


def _job(record: WorkRecord) -> str:
    return f"{record.name} {record.work} {code_version()}"


def _read(path: Path) -> WorkRecord:
    stored = read_record(path, _STORED, "a record of `iggp mdp`", FORMAT)
    record = WorkRecord(**msgspec.structs.asdict(stored))
    if "mdp_name" not in record.description or _place(record) != f"records/{path.name}":
        raise InputError(f"{path} is not the record of the MDP and the work that it is named for")
    return record


def _recognise(folder: Path) -> dict[str, str]:
    """The records, the files that they list under their MDPs' names, and the tables that they fill."""
    found: set[Path] = set()
    for path in folder.glob("records/[!.]*.*.json"):
        record = _read(path)
        listed = (name for name in record.files if name.startswith(record.name) and _PRODUCT.search(name))
        tables = (folder / table for table in COLUMNS if table in record.rows)
        found |= {path, *(files.inside(folder, name) for name in listed)}
        found |= {table for table in tables if table not in found and starts_with(table, b",mdp_name,")}
    return checksums_of(folder, found)


_PRODUCT = re.compile(r"(\.json|/.+_run\d+\.npz)$")  # a document, or a trained policy
_STORED = msgspec.defstruct("_Stored", list(WorkRecord.__annotations__.items()))  # a record as a JSON object
_LAYOUT = Layout("mdp", _recognise)
