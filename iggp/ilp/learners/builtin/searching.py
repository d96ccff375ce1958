"""One search, for some tasks of a game: the sub-targets take turns, and each may read what the others have found."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gdl import LEGAL, TERMINAL, LimitError, Symbol
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin.invention.templates import Family
from iggp.ilp.learners.builtin.logic.clauses import BodyLiteral, Clause, variables
from iggp.ilp.learners.builtin.options import Prior, SearchOptions, priors_named
from iggp.ilp.learners.builtin.printing import Printer
from iggp.ilp.learners.builtin.search.deadline import Deadline
from iggp.ilp.learners.builtin.search.playability import stuck
from iggp.ilp.learners.builtin.search.scheduling import Schedule
from iggp.ilp.learners.builtin.search.strategy import Strategy
from iggp.ilp.learners.builtin.search.workshop import Workshop
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import TARGETS_IN_PLAY
from iggp.ilp.scoring.scores import score_answers
from iggp.runtime.errors import InputError


class SearchResult(NamedTuple):
    """The best program that a search found for one task, and how the search ended."""

    program: Program
    timed_out: bool
    """Whether the time limit stopped the search for some sub-target."""
    fits: bool
    """Whether the search saw no more training errors than the stated noise explains."""
    seconds: float
    """The CPU time that went to this task."""

    def shortfall(self, train: Vocabulary) -> str:
        """Return a line on how the program fails to fit `train`, or nothing if it fits."""
        if self.fits:
            return ""
        ending = "timed out" if self.timed_out else "stopped improving"
        try:
            score = score_answers([self.program], train)
        except LimitError as error:
            return f"the search {ending}, and its training errors cannot be counted: {error.message}"
        errors = score.fn + score.fp
        return (
            f"the search {ending} with {errors:,} training error{'s' * (errors != 1)}: {score.fn:,} of "
            f"{score.tp + score.fn:,} positives and {score.fp:,} of {score.tn + score.fp:,} negatives"
        )


def search(tasks: Mapping[str, Vocabulary], options: SearchOptions) -> dict[str, SearchResult]:
    """Search for programs for some tasks of one game, by target, and return each with how its search ended.

    Raises:
        InputError: If a task has no examples or no atoms.
        LimitError: If the tasks have too many constants, or an atom has too many arguments.
    """
    for target, task in ((target, each.task) for target, each in tasks.items()):
        if not (len(task) and task.positives.spellings):
            raise InputError(
                f"{task.path or f'the task of {target}'} has no examples or no atoms to learn from"
            )
    load_kernels()
    start = time.process_time()
    strategies = _strategies(
        {target: tasks[target] for target in sorted(tasks, key=TARGETS_IN_PLAY.index)}, options
    )
    schedule = Schedule(strategies, options.timeout, options.task_timeout, time.process_time() - start)
    schedule.run()
    _end_when_stuck(strategies)
    theories, printer, results = _theories(strategies), Printer(strategies[0].workshop.database), {}
    for target, seconds in schedule.spent.items():
        own = [each for each in strategies if each.cases.target == target]
        text = printer.text({each.cases.symbol: theories[each.cases.symbol] for each in own})
        results[target] = SearchResult(
            parse_program(text, "<learned>", "prolog"),
            timed_out=not all(each.is_finished for each in own),
            fits=all(each.is_consistent for each in own),
            seconds=seconds,
        )
    return results


@cache
def load_kernels() -> None:
    """Compile or load the kernels by searching on a tiny task, so that no time limit pays for that."""
    rows = [[place for place in range(4) if number >> place & 1] for number in range(16)]
    states = AtomTable.from_rows([f"true_on({place})" for place in range(4)], rows)
    labels = AtomTable.from_rows(["terminal()"], [[0] * (len(row) == 2) for row in rows])
    task = Task([f"up({place}, {place + 1})" for place in range(3)], states, labels)
    (strategy,) = _strategies({"terminal": Vocabulary(task)}, SearchOptions(math.inf, math.inf))
    strategy.improve(Deadline(math.inf))
    strategy.workshop.templates.helpers(Family.RAYS, bool)


def _strategies(tasks: Mapping[str, Vocabulary], options: SearchOptions) -> list[Strategy]:
    rng = np.random.default_rng(options.seed)
    workshop = Workshop(tasks, priors_named(options.without), rng)
    return [Strategy(workshop, cases, options.noise, *rng.spawn(1)) for cases in workshop.cases]


def _end_when_stuck(strategies: Sequence[Strategy]) -> None:
    """Let `terminal` hold where a role has no legal move, if both tasks are among those that were learned."""
    workshop = strategies[0].workshop
    legal = [(each.cases, each.theory) for each in strategies if each.cases.target == LEGAL[0]]
    for terminal in (each for each in strategies if each.cases.target == TERMINAL[0]):
        if Prior.STUCK not in workshop.without and (clause := stuck(workshop, legal)):
            terminal.assume(clause)


def _theories(strategies: Sequence[Strategy]) -> dict[Symbol, list[Clause]]:
    """Each sub-target's clauses. One that others read as a helper just calls that, so that nothing is said twice."""
    theories = {each.cases.symbol: [found.clause for found in each.theory.clauses] for each in strategies}
    read = strategies[0].workshop.database.helpers_of(clause for each in theories.values() for clause in each)
    for strategy in strategies:
        if (whole := strategy.offerer.whole) in read and whole in strategy.workshop.wholes:
            theories[strategy.cases.symbol] = [Clause((BodyLiteral(whole, variables(strategy.cases.arity)),))]
    return theories
