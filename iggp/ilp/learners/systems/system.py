"""What all systems share: each sub-target is exported, learned under limits, and read back as plain rules."""

import os
import re
import shutil
import subprocess
import time
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from gdl import Error, Symbol, Term
from iggp.ilp.learners import interface
from iggp.ilp.learners.interface import Assignment, Attempt, Learner, NotInstalledError, file_version
from iggp.ilp.learners.systems.split import ExportedSplit
from iggp.ilp.problem import Problem
from iggp.ilp.programs.program import parse_program
from iggp.ilp.programs.reading.syntax import format_rule
from iggp.ilp.programs.translating import folding
from iggp.ilp.programs.translating.linking import plain_rules
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime import limits
from iggp.runtime.errors import unknown
from iggp.runtime.limits import Ending, Limits, Status
from iggp.runtime.options import NonNegative, checked

_PROBE_SECONDS = 120


@dataclass(frozen=True)
class System(Learner):
    """A learner that takes one sub-target at a time, from files."""

    path: str = field(default="", compare=False)
    negatives: int = 10_000
    """The most negatives that a sub-target is given."""

    language: ClassVar[str] = "prolog"
    wanted: ClassVar[str]
    """What `path` should name."""
    no_solution: ClassVar[str | None] = None
    """The line that the system prints if its search ends with no program."""
    file_names: ClassVar[tuple[str, ...]]
    """The files that it reads for one sub-target."""
    clause_pattern: ClassVar[str]
    """A regular expression for a line of its standard output that holds a learned clause."""

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the system at `path`, or else at the path in its environment variable, such as IGGP_POPPER."""
        path = path or os.environ.get(f"IGGP_{kind.upper()}", "")
        return cls(name or kind, str(Path(path).expanduser().absolute()) if path else "")

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return this system with other `settings`. Raises `InputError` for a wrong name or value."""
        types = {each.name: each.type for each in fields(self) if each.name not in ("name", "path")}
        values: dict[str, Any] = {}
        for key, value in settings.items():
            if key not in types:
                raise unknown(f"setting of {self.name}", key, types)
            is_number = types[key] is int
            values[key] = checked(f"{self.name}.{key}", value, NonNegative) if is_number else str(value)
        return replace(self, **values)

    @abstractmethod
    def texts(self, split: ExportedSplit, symbol: Symbol) -> list[str]:
        """Return the text of each of `file_names`, for the sub-target `symbol` of `split`."""

    def files(self, split: ExportedSplit, symbol: Symbol) -> dict[str, str]:
        """Return the text of each file by its name, for the sub-target `symbol` of `split`."""
        return dict(zip(self.file_names, self.texts(split, symbol), strict=True))

    @abstractmethod
    def command(self, problem: Problem, seconds: float) -> list[str]:
        """Return what to run in the folder of those files, to learn `problem` within `seconds`."""

    def answer(self, ending: Ending) -> tuple[Status, str]:
        """Return how the search of `ending` ended, and the best program that the system printed."""
        return ending.status, "".join(re.findall(self.clause_pattern, ending.stdout, re.MULTILINE))

    def locate(self, *inside: str) -> Path:
        """Return the file that `path` names, or the first of the files `inside` that folder.

        Raises `NotInstalledError` if there is none.
        """
        kind = type(self).__name__.lower()
        if not self.path:
            raise NotInstalledError(f"give {self.wanted}, as {kind}:PATH or in IGGP_{kind.upper()}")
        for candidate in (Path(self.path), *(Path(self.path, name) for name in inside)):
            if candidate.is_file():
                return candidate
        raise NotInstalledError(f"{self.path} is not {self.wanted}")

    def attempt(self, assignment: Assignment) -> Attempt:
        """Run the system on each sub-target of `assignment` that has positives, and join their programs.

        The time that is left is shared evenly among the sub-targets that are left.
        """
        split = ExportedSplit.of(assignment.problem)
        symbols = [symbol for symbol in split.vocabulary.sub_targets if symbol in split.bias.positives]
        left, parts = assignment.problem.seconds, []
        for number, symbol in enumerate(symbols):
            folder = assignment.folder / split.bias.name(symbol)
            folder.mkdir()
            for name, text in self.files(split, symbol).items():
                (folder / name).write_text(text, encoding="utf-8")
            seconds = min(assignment.sub_target_seconds, max(left, 0) / (len(symbols) - number))
            start, command = time.monotonic(), self.command(assignment.problem, seconds)
            ending = limits.run(command, Limits(seconds, assignment.memory), folder)
            left -= time.monotonic() - start
            part = self._part(symbol, ending, split.vocabulary)
            parts.append(part._replace(log=interface.log_of(command, ending)))
        return _joined(parts)

    def _part(self, symbol: Symbol, ending: Ending, vocabulary: Vocabulary) -> Attempt:
        """Return the attempt at one sub-target, from how the system's process ended."""
        status, printed = self.answer(ending)
        note = interface.note_of(ending._replace(status=status))
        printed_lines = [line.strip() for line in ending.stdout.splitlines()]
        if status == Status.FINISHED and self.no_solution in printed_lines:
            status = Status.NO_PROGRAM
            note = f"it found no program for {symbol[0]}/{symbol[1]} within its settings: {self.no_solution}"
        try:
            text = self._plain_text(printed, symbol, vocabulary)
        except Error as error:
            status, text, note = Status.INVALID_OUTPUT, "", error.message
        if not text and status not in (Status.FINISHED, Status.TIMED_OUT):
            return Attempt(status, None, ending.cpu_seconds, note=note)
        program = parse_program(f"% {symbol[0]}/{symbol[1]}: {status}\n{text}", language="prolog")
        return Attempt(status, program, ending.cpu_seconds, note=note)

    def _plain_text(self, printed: str, symbol: Symbol, vocabulary: Vocabulary) -> str:
        """A printed program in the game's own names, with no ids and no memorised examples."""
        program = parse_program(printed, self.name, language=self.language)
        rules = plain_rules([program], vocabulary, with_ids=self.language == "prolog")[0].rules
        if sum(name == symbol[0] for name, _ in vocabulary.sub_targets) > 1:  # their helpers would clash
            helpers = {rule.head.symbol for rule in rules} - {symbol}
            own = {each: f"{each[0]}_{symbol[1]}" for each in helpers}
            rules = [rule.map_atoms(lambda a: Term(own.get(a.symbol, a.name), a.args)) for rule in rules]
        possible = filter(None, (rule.without_equalities() for rule in rules))
        clauses = (format_rule(folding.without_needless_types(rule, vocabulary)) for rule in possible)
        return "".join(f"{clause}\n" for clause in dict.fromkeys(clauses))


def _joined(parts: list[Attempt]) -> Attempt:
    """One attempt from those on a task's sub-targets. Its status is the worst of theirs."""
    worst = max(parts, key=lambda part: list(Status).index(part.status), default=Attempt(Status.FINISHED))
    texts = [str(part.answer) for part in parts if part.answer is not None]
    answered = (texts or not parts) and worst.status != Status.NOT_INSTALLED
    return worst._replace(
        answer=parse_program("\n".join(texts), language="prolog") if answered else None,
        cpu_seconds=sum(part.cpu_seconds for part in parts),
        log="\n".join(part.log for part in parts),
    )


def probe(command: list[str], missing: str) -> str:
    """Return the first line that a quick `command` prints. If it fails, raise `NotInstalledError` with `missing`."""
    try:
        done = subprocess.run(
            command, input="", capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NotInstalledError(f"{missing}: {error}") from error
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise NotInstalledError(f"{missing}: {reason}" if reason else missing)
    return done.stdout.strip().partition("\n")[0]


@dataclass(frozen=True)
class PrologSystem(System):
    """A system that is one Prolog file. Its export's `learn.pl` defines `iggp_learn`, which runs it."""

    swipl: str = field(default="swipl", compare=False)

    sources: ClassVar[tuple[str, ...]]
    """Where the file is in the system's checkout."""
    entry: ClassVar[str]
    """A predicate that the file defines, by which it is recognised."""

    def version(self) -> str:
        """Return the hash of the system's file and SWI-Prolog's version, once the file is seen to load."""
        source = self.locate(*self.sources)
        prolog = probe([self.swipl, "--version"], "SWI-Prolog does not run")
        probe(self._prolog(f"current_predicate({self.entry})"), f"{source} is not {self.wanted}")
        return f"{file_version(source)}, {prolog}"

    def command(self, problem: Problem, seconds: float) -> list[str]:
        """Return the command that has SWI-Prolog load the system and `learn.pl`, and run `iggp_learn`."""
        return [*self._prolog("iggp_learn"), "learn.pl"]

    def _prolog(self, goal: str) -> list[str]:
        swipl = str(Path(shutil.which(self.swipl) or self.swipl).absolute())
        options = ["-q", "-f", "none", "--stack-limit=64g", "-g", goal, "-t", "halt"]
        return [swipl, *options, str(self.locate(*self.sources))]
