"""The learner as `evaluate` runs it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from gdl import LimitError
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin.options import MAX_NOISE, SearchOptions, priors_named
from iggp.ilp.learners.interface import Assignment, Attempt, Learner
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.errors import unknown
from iggp.runtime.limits import Status
from iggp.runtime.options import checked

if TYPE_CHECKING:
    from iggp.ilp.learners.builtin.searching import SearchResult

VERSION = "iggp learner 3"
"""Runs with another version are never added to, so change it when, and only when, the learner learns differently."""

_last_game: dict[Hashable, dict[str, "SearchResult"]] = {}
"""The results of the last search that shared, by all that they depend on. They serve each of its tasks' jobs."""


@dataclass(frozen=True)
class Builtin(Learner):
    """The built-in learner. It bounds its own time and tables, so it runs in the job's own process."""

    share: bool = False
    """Whether it learns all of a game's tasks together, each within its own time limit, with shared helpers."""
    without: str = ""
    """The priors that are switched off, between commas."""

    default_timeout: ClassVar[float] = 10.0

    @property
    def reads_other_tasks(self) -> bool:
        """Whether it shares."""
        return self.share

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return this learner with other values of `share` and `without`. Raises `InputError` for any other."""
        for name in settings.keys() - super().settings():
            raise unknown(f"setting of {self.name}", name, super().settings())
        share = checked("share", settings.get("share", self.share), bool)
        return replace(
            self, share=share, without=",".join(sorted(priors_named(settings.get("without", self.without))))
        )

    def settings(self) -> dict[str, Any]:
        """Return the settings that are switched on."""
        return {name: value for name, value in super().settings().items() if value}

    def version(self) -> str:
        """Return the version that runs of this learner are recorded under."""
        return VERSION

    def attempt(self, assignment: Assignment) -> Attempt:
        """Learn the assignment's task, and return the program with its status and CPU time.

        A task that is past the learner's limits gives the status `crashed`, with the reason as its note.
        """
        from iggp.ilp.learners.builtin.searching import search

        problem, train = assignment.problem, Vocabulary(assignment.problem.train, assignment.problem.types)
        noise, target = min(problem.noise, MAX_NOISE), train.target[0]
        options = SearchOptions(
            assignment.sub_target_seconds, assignment.task_seconds, problem.seed, noise, self.without
        )
        tasks = {name: Vocabulary(task, problem.types) for name, task in assignment.other_tasks.items()} | {
            target: train
        }
        key = (
            options,
            problem.types,
            frozenset((name, _content(each.task)) for name, each in tasks.items() if self.share),
        )
        try:
            results = _last_game.get(key) or search(tasks, options)
        except LimitError as error:
            return Attempt(Status.CRASHED, note=error.message)
        _last_game.clear()
        _last_game.update({key: results} if self.share else {})
        learned = results[target]
        status = Status.TIMED_OUT if learned.timed_out else Status.FINISHED
        return Attempt(status, learned.program, learned.seconds, note=learned.shortfall(train))


def _content(task: Task) -> Hashable:
    tables = task.backgrounds, task.positives
    arrays = (array.tobytes() for table in tables for array in (table.offsets, table.indices))
    return tuple(task.static_spellings), *(tuple(table.spellings) for table in tables), *arrays
