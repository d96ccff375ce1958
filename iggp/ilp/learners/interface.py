"""The interface between `evaluate` and a learner of any kind."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

from gdl import Error
from iggp.catalogue.lookup import Source
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.problem import Problem
from iggp.ilp.programs.program import Program
from iggp.ilp.scoring.predictions import Predictions
from iggp.ilp.scoring.verdict import Counterexample
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.limits import Ending, Status

_LOG_CHARACTERS = 1 << 20  # kept from each end of a long output
_NOTE_CHARACTERS = 300


class NotInstalledError(InputError):
    """A learner cannot be started. The message says what is missing."""


class Usage(NamedTuple):
    """What one attempt took of a server."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    wait_seconds: float = 0.0
    """Seconds by the clock, which are no part of the attempt's CPU time."""


class Feedback(NamedTuple):
    """What came of an earlier round of a job."""

    answer: str
    """The text of its program, which is empty if it left none."""
    transcript: Any
    """What its attempt gave as `transcript`."""
    note: str
    counterexample: Counterexample | None
    """Where the program was wrong. None means that the answer was not valid, and `note` says why."""


class Assignment(NamedTuple):
    """One job, as far as a learner may see it."""

    problem: Problem
    test: Task
    """The backgrounds to predict for, with no labels."""
    memory: int
    """The most bytes that the learner's processes may hold together."""
    sub_target_seconds: float
    """The most that a learner which takes one sub-target at a time may spend on each."""
    folder: Path
    """An empty folder, which is deleted afterwards."""
    feedback: Sequence[Feedback] = ()
    """The job's earlier rounds, oldest first. Their counterexamples are also the last training examples."""
    source: Source | None = None
    """The rules of the training game, if the learner `reads_rules` and the dataset has them."""
    other_tasks: Mapping[str, Task] = MappingProxyType({})
    """The training examples of the game's other tasks, by target, if the learner `reads_other_tasks`."""
    task_seconds: float = math.inf
    """The most that any one task may take in all. It is infinite where only each sub-target has a limit."""


class Attempt(NamedTuple):
    """What came of a job. With no `answer`, it scores as an empty program, unless it never started or its
    server was `unavailable`.
    """

    status: Status
    answer: Program | AtomTable | Predictions | None = None
    cpu_seconds: float = 0.0
    log: str = ""
    note: str = ""
    """One line on what went wrong."""
    transcript: Any = None
    """What was said to a server and by it, as anything that JSON can hold. It is kept with the job."""
    usage: Usage | None = None

    def rejected(self, error: Error) -> "Attempt":
        """Return this attempt without its answer, which `error` says has no meaning. An earlier failure keeps its
        status.
        """
        status = Status.INVALID_OUTPUT if self.status == Status.FINISHED else self.status
        note = self.note or error.message[:_NOTE_CHARACTERS]
        return self._replace(status=status, answer=None, log=f"{self.log}{error}\n", note=note)


@dataclass(frozen=True)
class Learner(ABC):
    """A learner with its settings, which are its fields. `name` is what results call it."""

    name: str

    needs_path: ClassVar[bool] = False
    """Whether its kind alone says too little to run it, as with a shell command."""
    is_limited: ClassVar[bool] = True
    """Whether it is held to a run's time and memory limits, so that its results depend on them."""
    default_timeout: ClassVar[float] = 600
    """The seconds that it has for a task in a run that sets no time limit."""
    is_quick: ClassVar[bool] = False
    """Whether it takes less time than reading its files. Quick jobs run together, and get no validation set."""
    reads_feedback: ClassVar[bool] = False
    """Whether it reads `Assignment.feedback`, and so gets another round even after an answer that is not valid."""
    reads_rules: ClassVar[bool] = False
    """Whether it gets `Assignment.source`. That is for choosing which examples to show, and never for the answer."""

    @property
    def reads_other_tasks(self) -> bool:
        """Whether it gets `Assignment.other_tasks`. Its jobs on one game then run together."""
        return False

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the learner that is written `name=kind:path`, with its default settings.

        The name and the path are empty if they were left out. Raises `InputError` if the path does not suit.
        """
        if path:
            raise InputError(f"the learner {kind} takes no path")
        return cls(name or kind)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return this learner with other `settings`. Raises `InputError` for one that it does not take."""
        if settings:
            raise InputError(f"the learner {self.name} takes no settings")
        return self

    @abstractmethod
    def version(self) -> str:
        """Return what identifies the code that would run. Raises `NotInstalledError` if there is none."""

    @abstractmethod
    def attempt(self, assignment: Assignment) -> Attempt:
        """Learn from `assignment` within its limits, and return the answer and how the learner ended."""

    def settings(self) -> dict[str, Any]:
        """Return all that the results depend on, beside the version."""
        fields = (field.name for field in dataclasses.fields(self) if field.compare and field.name != "name")
        return {name: getattr(self, name) for name in fields}


def file_version(path: Path) -> str:
    """Return the name of the file at `path`, and the start of its SHA-256."""
    return f"{path.name} {files.checksum(path)[:12]}"


def log_of(command: Sequence[str], ending: Ending) -> str:
    """Return a log of `command`, with what it printed and how it ended, which `ending` tells."""
    parts, most = [text for text in (ending.stdout, ending.stderr) if text.strip()], _LOG_CHARACTERS
    cut = [text if len(text) <= 2 * most else f"{text[:most]}\n[...]\n{text[-most:]}" for text in parts]
    end = f"[{ending.status}, exit status {ending.code}, {ending.cpu_seconds:.2f} CPU seconds]"
    return "\n".join([f"$ {' '.join(command)}", *map(str.rstrip, cut), end, ""])


def note_of(ending: Ending) -> str:
    """Return one line on why the command of `ending` failed, as far as its last line tells, or else nothing."""
    if ending.status == Status.INVALID_OUTPUT:
        return "it printed more than the limit"
    if ending.status not in (Status.CRASHED, Status.NOT_INSTALLED):
        return ""
    last = (ending.stderr.strip() or ending.stdout.strip()).rpartition("\n")[2]
    return f"exit status {ending.code}: {last[:_NOTE_CHARACTERS]}" if last else f"exit status {ending.code}"
