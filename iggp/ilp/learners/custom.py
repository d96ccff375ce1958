"""The user's own learners: a shell command or a Python class. Each runs in a process of its own."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any, Self

from gdl import Error
from iggp.dataset.formats import dat
from iggp.dataset.task import Task
from iggp.dataset.typing.typ import format_types
from iggp.ilp.learners import interface
from iggp.ilp.learners.interface import Assignment, Attempt, Learner, NotInstalledError, file_version
from iggp.ilp.scoring.answers import read_answer
from iggp.runtime import files, limits
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Ending, Limits, Status

FILES = {
    "train": "train.dat",
    "validate": "validate.dat",
    "test": "test.dat",
    "types": "types.typ",
    "out": "answer",
}
"""What a job's folder holds for a learner. The test file has no positives. A file with nothing to hold is empty."""

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


@dataclass(frozen=True)
class _Custom(Learner):
    """A learner that is handed its job as files, and runs in the folder `cwd`."""

    path: str
    cwd: Path = field(default_factory=Path.cwd, compare=False)

    needs_path = True

    @abstractmethod
    def command(self, values: dict[str, str]) -> list[str]:
        """Return what to run, given the job's files and settings as `values`."""

    def answers_in_file(self) -> bool:
        """Return whether the answer is in the file `out`, and not on standard output."""
        return True

    def reads_validation(self) -> bool:
        """Return whether it has a use for the file `validate`."""
        return True

    def attempt(self, assignment: Assignment) -> Attempt:
        """Write the files of `assignment`, run the learner under its limits, and read its answer."""
        problem, folder = assignment.problem, assignment.folder
        dat.write(problem.train, folder / FILES["train"])
        if problem.validate and self.reads_validation():
            dat.write(problem.validate, folder / FILES["validate"])
        elif self.reads_validation():
            files.write(folder / FILES["validate"], "")
        dat.write(assignment.test, folder / FILES["test"])
        files.write(folder / FILES["types"], format_types(problem.types) if problem.types else "")
        values = {name: str(folder / file) for name, file in FILES.items()}
        values |= {"target": problem.train.target or "", "seed": str(problem.seed)}
        values |= {"timeout": f"{problem.seconds:g}", "noise": f"{problem.noise:g}"}
        command = self.command(values)
        ending = limits.run(command, Limits(problem.seconds, assignment.memory), folder, self.cwd)
        log, note = interface.log_of(command, ending), interface.note_of(ending)
        attempt = Attempt(ending.status, None, ending.cpu_seconds, log, note)
        return self._answered(attempt, ending, folder / FILES["out"], assignment.test)

    def _answered(self, attempt: Attempt, ending: Ending, path: Path, test: Task) -> Attempt:
        """The attempt with its answer. If time ran out before there was one, it is the empty program."""
        finished = ending.status == Status.FINISHED
        if ending.status in (Status.NOT_INSTALLED, Status.INVALID_OUTPUT):
            return attempt
        if not self.answers_in_file():
            was_stopped = ending.status in (Status.TIMED_OUT, Status.OUT_OF_MEMORY)
            is_cut = was_stopped and not ending.stdout.endswith(".")
            files.write(path, ending.stdout.rpartition("\n")[0] if is_cut else ending.stdout)
        elif not path.is_file():
            if finished:
                return attempt._replace(status=Status.INVALID_OUTPUT, note="it wrote no answer")
            files.write(path, "")
        if not (finished or ending.status == Status.TIMED_OUT or path.stat().st_size):
            return attempt
        try:
            return attempt._replace(answer=read_answer(path, test, name="answer"))
        except Error as error:
            return attempt.rejected(error)


@dataclass(frozen=True)
class Command(_Custom):
    """A shell command, whose `path` is its text. It prints its answer, or writes it to `{out}`.

    `{train}`, `{validate}`, `{test}`, `{types}` and `{out}` stand for files, and `{target}`, `{seed}`,
    `{timeout}` and `{noise}` for values.
    """

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the learner for the command `path`. Raises `InputError` if that is empty."""
        if not path.strip():
            raise InputError("a shell learner needs its command, as in 'shell:./learn.sh {train}'")
        return cls(name or kind, path)

    def version(self) -> str:
        """Return the hashes of its programs and scripts, so that results are not kept once one changes."""
        return ", ".join(map(file_version, self._sources())) or "unknown"

    def _sources(self) -> Iterator[Path]:
        """The files that each command of the line names before its first placeholder or redirection."""
        for command in _commands(self.path):
            words = takewhile(lambda word: not (_PLACEHOLDER.search(word) or ">" in word), command)
            for place, word in enumerate(map(os.path.expanduser, map(os.path.expandvars, words))):
                path = self.cwd / ((not place and shutil.which(word)) or word)
                if os.path.isfile(path):  # noqa: PTH113, which would raise on a word too long for a name
                    yield path

    def command(self, values: dict[str, str]) -> list[str]:
        """Return the shell's command line, with each placeholder replaced by its quoted one of `values`."""
        quoted = {name: shlex.quote(value) for name, value in values.items()}
        return ["/bin/sh", "-c", _PLACEHOLDER.sub(lambda match: quoted.get(match[1], match[0]), self.path)]

    def answers_in_file(self) -> bool:
        """Return whether the command mentions `{out}`."""
        return "out" in _PLACEHOLDER.findall(self.path)

    def reads_validation(self) -> bool:
        """Return whether the command mentions `{validate}`."""
        return "validate" in _PLACEHOLDER.findall(self.path)


def _commands(line: str) -> list[list[str]]:
    """The words of each simple command in a line of shell."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        runs = groupby(words, lambda word: word in ("|", "||", "&", "&&", ";"))
        return [list(run) for divides, run in runs if not divides]
    except ValueError:  # an open quote, which the shell will report
        return [line.split()]


@dataclass(frozen=True)
class PythonClass(_Custom):
    """A class, whose `path` is `MODULE:CLASS` or `FILE.py:CLASS`. `host` says what methods it needs."""

    arguments: dict[str, Any] = field(default_factory=dict)
    """The keyword arguments that it is made with."""
    search: list[str] = field(default_factory=lambda: list(map(os.path.abspath, sys.path)), compare=False)
    """The folders in which its process looks for modules."""

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the learner for the class at `path`. By default it has the name of that class."""
        default = path.rpartition(":")[2] if ":" in path else kind
        return cls(name or default, os.path.expanduser(path))  # noqa: PTH111

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return this learner with more keyword arguments. Raises `InputError` unless JSON can hold them."""
        try:
            return replace(self, arguments=self.arguments | json.loads(json.dumps(settings)))
        except TypeError as error:
            allowed = "numbers, text, lists or dictionaries"
            raise InputError(f"the settings of {self.name} must be {allowed}") from error

    def version(self) -> str:
        """Return the hash of the class's file. Raises `NotInstalledError` if there is no such module."""
        module = self.path.rpartition(":")[0]
        if not module:
            raise NotInstalledError(f"expected MODULE:CLASS or FILE.py:CLASS, not {self.path!r}")
        relative = module if module.endswith(".py") else module.replace(".", "/") + ".py"
        if (self.cwd / relative).is_file():
            return file_version(self.cwd / relative)
        if (self.cwd / module.partition(".")[0]).is_dir() and not module.endswith(".py"):
            return "unknown"
        try:
            spec = None if module.endswith(".py") else importlib.util.find_spec(module)
        except (ImportError, ValueError):
            spec = None
        if not (spec and spec.origin):
            raise NotInstalledError(f"there is no {module}")
        return file_version(Path(spec.origin))

    def command(self, values: dict[str, str]) -> list[str]:
        """Write `values` and the class's details to a file, and return the command that hands it to `host`."""
        order = Path(values["out"]).with_name("order.json")
        details = {"class": self.path, "arguments": self.arguments, "search": [str(self.cwd), *self.search]}
        files.write(order, json.dumps(values | details))
        return [sys.executable, "-P", "-u", "-m", "iggp.ilp.learners.host", str(order)]
