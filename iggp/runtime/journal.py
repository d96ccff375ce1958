"""The list of the files that a command made in a folder, as JSON lines.

A file is listed before it is written, so a killed run knows whatever it left. A run only appends, and tidies the
list as it starts and ends. The cost is thus linear in the number of files, and the tidy list does not depend on
the order in which jobs finished.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from iggp.runtime import files
from iggp.runtime.files import has_content
from iggp.runtime.records import Checksum, read_record

FORMAT = 1


class _Header(msgspec.Struct):
    format: int
    command: str


class _Entry(msgspec.Struct, omit_defaults=True):
    files: dict[str, Checksum]
    job: str = ""


class Journal:
    """One command's journal in a folder. Reading it raises `InputError` if it is damaged or too new."""

    def __init__(self, folder: Path, command: str) -> None:
        self.path = files.inside(folder, f".iggp-{command}.jsonl")
        self.checksums: dict[str, str] = {}
        """The SHA-256 of each file, by its path inside the folder."""
        self.jobs: dict[str, dict[str, str]] = {}
        """The same, for the files of each named job."""
        self.is_open = False
        """Whether this run has added to it."""
        self._folder, self._command = folder, command
        if self.path.exists():
            self._read()

    def add(self, checksums: Mapping[str, str], job: str) -> None:
        """List files that are about to be written, as the work of `job` unless that is empty."""
        if not self.is_open:
            self.tidy()
            self.is_open = True
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(_Entry(dict(checksums), job)) + b"\n")
        self.checksums.update(checksums)
        if job:
            self.jobs[job] = dict(checksums)

    def tidy(self) -> None:
        """Rewrite the journal in order, without the files and jobs that are gone."""
        self.checksums = {name: sha for name, sha in self.checksums.items() if (self._folder / name).exists()}
        self.jobs = {job: made for job, made in self.jobs.items() if made.items() <= self.checksums.items()}
        loose = self.checksums.keys() - {name for made in self.jobs.values() for name in made}
        lines: list[msgspec.Struct] = [_Header(FORMAT, self._command)]
        lines += [_Entry({name: self.checksums[name]}) for name in sorted(loose)]
        lines += [_Entry(self.jobs[job], job) for job in sorted(self.jobs)]
        files.write(self.path, msgspec.json.Encoder().encode_lines(lines))

    def _read(self) -> None:
        header, *lines = self.path.read_bytes().split(b"\n")
        what = "a list of the files that iggp made"
        read_record(self.path, _Header, what, FORMAT, content=header)
        for line in filter(bytes.strip, lines[:-1]):  # a kill may have cut the last line short
            entry = read_record(self.path, _Entry, what, FORMAT, content=line)
            for name, sha in entry.files.items():
                # A file that still has its earlier content was never replaced.
                if name not in self.checksums or not has_content(self._folder / name, self.checksums[name]):
                    self.checksums[files.relative(name, self.path)] = sha
            if entry.job:
                self.jobs[entry.job] = entry.files
