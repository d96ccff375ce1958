"""What all systems share: each sub-target is exported, learned under limits, and read back as plain rules."""

import shutil
import subprocess
import time
from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from gdl import Error, Symbol, Term
from iggp.ilp.learners.interface import (
    Assignment,
    Attempt,
    Learner,
    NotInstalledError,
    file_version,
    log_of,
    note_of,
)
from iggp.ilp.learners.systems.sheet import Sheet
from iggp.ilp.problem import Problem
from iggp.ilp.programs.program import parse_program
from iggp.ilp.programs.reading.syntax import format_rule
from iggp.ilp.programs.translating import folding
from iggp.ilp.programs.translating.linking import plain_rules, rewrite
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime import limits
from iggp.runtime.limits import Ending, Limits, Status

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

    @abstractmethod
    def files(self, sheet: Sheet, symbol: Symbol) -> dict[str, str]:
        """The text of each file for one sub-target."""

    @abstractmethod
    def command(self, problem: Problem, seconds: float) -> list[str]:
        """What to run in the folder of those files."""

    @abstractmethod
    def answer(self, ending: Ending) -> tuple[Status, str]:
        """How the search ended, and the best program that the system printed."""

    def locate(self, *inside: str) -> Path:
        """The file that `path` names, or the first of some files inside that folder."""
        kind = type(self).__name__.lower()
        if not self.path:
            raise NotInstalledError(f"give {self.wanted}, as {kind}:PATH or in IGGP_{kind.upper()}")
        for candidate in (Path(self.path), *(Path(self.path, name) for name in inside)):
            if candidate.is_file():
                return candidate
        raise NotInstalledError(f"{self.path} is not {self.wanted}")

    def attempt(self, assignment: Assignment) -> Attempt:
        sheet = Sheet.of(assignment.problem)
        symbols = [symbol for symbol in sheet.vocabulary.sub_targets if sheet.bias.has_positives(symbol)]
        left, parts = assignment.problem.seconds, []
        for number, symbol in enumerate(symbols):
            folder = assignment.folder / sheet.bias.name(symbol)
            folder.mkdir()
            for name, text in self.files(sheet, symbol).items():
                (folder / name).write_text(text, encoding="utf-8")
            seconds = min(assignment.sub_target_seconds, max(left, 0) / (len(symbols) - number))
            start, command = time.monotonic(), self.command(assignment.problem, seconds)
            ending = limits.run(command, Limits(seconds, assignment.memory), folder)
            left -= time.monotonic() - start
            parts.append(self._part(symbol, ending, sheet.vocabulary)._replace(log=log_of(command, ending)))
        return _joined(parts)

    def _part(self, symbol: Symbol, ending: Ending, vocabulary: Vocabulary) -> Attempt:
        status, printed = self.answer(ending)
        note = note_of(ending._replace(status=status))
        printed_lines = [line.strip() for line in ending.stdout.splitlines()]
        if status == Status.FINISHED and self.no_solution in printed_lines:
            status = Status.NO_PROGRAM
            note = f"it found no program for {symbol[0]}/{symbol[1]} within its settings: {self.no_solution}"
        try:
            text = self.readable(printed, symbol, vocabulary)
        except Error as error:
            status, text, note = Status.INVALID_OUTPUT, "", error.message
        if not text and status not in (Status.FINISHED, Status.TIMED_OUT):
            return Attempt(status, None, ending.cpu_seconds, note=note)
        program = parse_program(f"% {symbol[0]}/{symbol[1]}: {status}\n{text}", language="prolog")
        return Attempt(status, program, ending.cpu_seconds, note=note)

    def readable(self, printed: str, symbol: Symbol, vocabulary: Vocabulary) -> str:
        """A printed program in the game's own names, with no ids and no memorised examples."""
        program = parse_program(printed, self.name, self.language)
        rules = plain_rules([program], vocabulary, with_ids=self.language == "prolog")[0].general
        if [name for name, _ in vocabulary.sub_targets].count(
            symbol[0]
        ) > 1:  # their helpers' names would clash
            helpers = {rule.head.symbol for rule in rules} - {symbol}
            own = {each: f"{each[0]}_{symbol[1]}" for each in helpers}
            rules = [rewrite(rule, lambda a: Term(own.get(a.symbol, a.name), a.args)) for rule in rules]
        tidied = (folding.tidy(rule, vocabulary) for rule in rules)
        return "".join(dict.fromkeys(f"{format_rule(rule)}\n" for rule in tidied if rule))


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
    """The first line that a quick command prints. If it fails, then `missing` is what is wrong."""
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
        source, prolog = (
            self.locate(*self.sources),
            probe([self.swipl, "--version"], "SWI-Prolog does not run"),
        )
        probe(self._prolog(f"current_predicate({self.entry})"), f"{source} is not {self.wanted}")
        return f"{file_version(source)}, {prolog}"

    def command(self, problem: Problem, seconds: float) -> list[str]:
        return [*self._prolog("iggp_learn"), "learn.pl"]

    def _prolog(self, goal: str) -> list[str]:
        swipl = str(Path(shutil.which(self.swipl) or self.swipl).absolute())
        options = ["-q", "-f", "none", "--stack-limit=64g", "-g", goal, "-t", "halt"]
        return [swipl, *options, str(self.locate(*self.sources))]
