"""The interface between `evaluate` and a learner of any kind."""

import dataclasses
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gdl import Error
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.problem import Problem
from iggp.ilp.programs.program import Program
from iggp.ilp.scoring.predictions import Predictions
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Ending, Status

_LOG = 1 << 20  # characters kept from each end of a long output


class NotInstalledError(InputError):
    """A learner cannot be started. The message says what is missing."""


class Assignment(NamedTuple):
    """One job, as far as a learner may see it."""

    problem: Problem
    test: Task
    """The backgrounds to predict for, with no labels."""
    memory: int
    sub_target_seconds: float
    """The most that a learner which takes one sub-target at a time may spend on each."""
    folder: Path
    """An empty folder, which is deleted afterwards."""


class Attempt(NamedTuple):
    """What came of a job. With no `answer`, it scores as an empty program, unless it never started."""

    status: Status
    answer: Program | AtomTable | Predictions | None = None
    cpu_seconds: float = 0.0
    log: str = ""
    note: str = ""
    """One line on what went wrong."""

    def rejected(self, error: Error) -> "Attempt":
        """This attempt, whose answer has no meaning. An earlier failure stays its status."""
        status = Status.INVALID_OUTPUT if self.status == Status.FINISHED else self.status
        note = self.note or error.message[:300]
        return self._replace(status=status, answer=None, log=f"{self.log}{error}\n", note=note)


@dataclass(frozen=True)
class Learner(ABC):
    """A learner with its settings, which are its fields. `name` is what results call it."""

    name: str

    @abstractmethod
    def version(self) -> str:
        """What identifies the code that would run. Raises NotInstalledError if there is none."""

    @abstractmethod
    def attempt(self, assignment: Assignment) -> Attempt:
        """Learn, within the limits, and answer."""

    def settings(self) -> dict[str, Any]:
        """All that the results depend on, beside the version."""
        fields = (field.name for field in dataclasses.fields(self) if field.compare and field.name != "name")
        return {name: getattr(self, name) for name in fields}


def file_version(path: Path) -> str:
    """A file's name and the start of its SHA-256."""
    with path.open("rb") as file:
        return f"{path.name} {hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"


def log_of(command: Sequence[str], ending: Ending) -> str:
    """A command, what it printed, and how it ended."""
    parts = [text for text in (ending.stdout, ending.stderr) if text.strip()]
    cut = [text if len(text) <= 2 * _LOG else f"{text[:_LOG]}\n[...]\n{text[-_LOG:]}" for text in parts]
    end = f"[{ending.status}, exit status {ending.code}, {ending.cpu_seconds:.2f} CPU seconds]"
    return "\n".join([f"$ {' '.join(command)}", *map(str.rstrip, cut), end, ""])


def note_of(ending: Ending) -> str:
    """Why a command failed, as far as its last line tells."""
    if ending.status == Status.INVALID_OUTPUT:
        return "it printed more than the limit"
    if ending.status not in (Status.CRASHED, Status.NOT_INSTALLED):
        return ""
    last = (ending.stderr.strip() or ending.stdout.strip()).rpartition("\n")[2]
    return f"exit status {ending.code}: {last[:300]}" if last else f"exit status {ending.code}"
