"""Learning a whole task: the sub-targets take turns, and those that are learned become helpers for the others.

program = iggp.learn("data/train/nim_next_train.dat", timeout=10)
iggp.score(program, "data/test/nim_next_test.dat").solved
"""

import math
import time
import warnings
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import NamedTuple

import numpy as np

from gdl import GameWarning, LimitError
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.database import Database
from iggp.ilp.learners.builtin.coverage.invention import invent
from iggp.ilp.learners.builtin.printing import program_text
from iggp.ilp.learners.builtin.search.strategy import Strategy
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.scores import score_answers, vocabulary_of
from iggp.runtime.errors import InputError
from iggp.runtime.options import checks_options

MAX_NOISE = 0.45
"""The largest share of wrong labels that can be stated. At a half, labels would say nothing."""
_FIRST_SHARE = 0.5  # of the time, at most, before there are helpers


@dataclass(frozen=True)
class SearchOptions:
    """The options of `learn`. One that is out of range raises an `InputError`."""

    timeout: float
    task_timeout: float
    seed: int
    noise: float

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.task_timeout > 0):
            raise InputError("a time limit must be above 0")
        if self.seed < 0:
            raise InputError(f"a seed cannot be below 0, as {self.seed} is")
        if not 0 <= self.noise <= MAX_NOISE:
            raise InputError(f"noise is a share from 0 to {MAX_NOISE}, not {self.noise}")


class SearchResult(NamedTuple):
    """The best program that a search found, and how the search ended."""

    program: Program
    timed_out: bool
    """Whether the time limit stopped the search for some sub-target."""
    fits: bool
    """Whether the search saw no more training errors than the noise explains."""

    def shortfall(self, train: Vocabulary) -> str:
        """Return a line on why the search fell short, with the program's errors on `train`, or else nothing."""
        if self.fits and not self.timed_out:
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


@checks_options
def learn(
    task: Task | str | PathLike[str],
    types: Signature | str | PathLike[str] | None = None,
    *,
    timeout: float = 10.0,
    task_timeout: float = math.inf,
    seed: int = 0,
    noise: float = 0.0,
) -> Program:
    """Search for a short program that explains a task's examples.

    A `GameWarning` gives the training errors if time ran out, or if the program does not fit the examples.

    Args:
        task: The training examples, or the path of their `.dat` file.
        types: The game's types, or the path of their file. By default they are those of the task's dataset.
        timeout: The most CPU seconds for each sub-target.
        task_timeout: The most CPU seconds for all sub-targets together.
        seed: The seed of the search.
        noise: The share of the positives that are mislabelled, from 0 to `MAX_NOISE`.

    Returns:
        The best program that was found, in Prolog.

    Raises:
        InputError: If an option is wrong, or the task has no examples or no atoms.
        LimitError: If the task has too many constants, or an atom has too many arguments.
    """
    options, vocabulary = SearchOptions(timeout, task_timeout, seed, noise), vocabulary_of(task, types)
    learned = search(vocabulary, options)
    if shortfall := learned.shortfall(vocabulary):
        warnings.warn(shortfall, GameWarning, stacklevel=3)
    return learned.program


def search(vocabulary: Vocabulary, options: SearchOptions) -> SearchResult:
    """Search for a program for the vocabulary's task, and return it with how the search ended.

    It raises the same errors as `learn`, but gives no warning if the program falls short.
    """
    if not (len(vocabulary.task) and vocabulary.task.positives.spellings):
        raise InputError(f"{vocabulary.task.path or 'the task'} has no examples or no atoms to learn from")
    load_kernels()
    return _learn(vocabulary, options)


@cache
def load_kernels() -> None:
    """Compile or load the kernels by learning a tiny task, so that no time limit pays for that."""
    rows = [[0], [1], [0, 1], []]
    states, labels = (
        AtomTable.from_rows([f"{name}_on(a)", f"{name}_on(b)"], [row or more for row in rows])
        for name, more in (("true", [1]), ("next", [0]))
    )
    _learn(Vocabulary(Task((), states, labels)), SearchOptions(math.inf, math.inf, 0, 0.0), turns=1)


def _learn(vocabulary: Vocabulary, options: SearchOptions, turns: float = math.inf) -> SearchResult:
    """Give the sub-targets rounds of search in turn, for at most `turns` rounds each.

    The first round reads only the game's own relations. Later ones also read invented helpers, and the sub-targets
    that are already learned exactly.
    """
    end = time.process_time() + min(options.task_timeout, options.timeout * len(vocabulary.sub_targets))
    rng = np.random.default_rng(options.seed)
    database = Database(vocabulary, rng)
    all_cases = (Cases(database, symbol, rng) for symbol in database.heads)
    strategies = [Strategy(cases, options.noise, *rng.spawn(1)) for cases in all_cases]
    left = {strategy: options.timeout for strategy in strategies if not strategy.is_finished}
    turn = 0
    while left and turn < turns and time.process_time() < end:
        if turn == 1:
            invent(database)
        for strategy in sorted(strategies, key=lambda each: each.theory.price) if turn else ():
            if any(other is not strategy for other in left):
                strategy.share()
        _take_turns(left, end, _FIRST_SHARE if not turn else 1.0)
        turn += 1
    text = program_text(database, {each.cases.symbol: each.answer() for each in strategies})
    return SearchResult(
        parse_program(text, "<learned>", "prolog"),
        timed_out=not all(each.is_finished for each in strategies),
        fits=all(each.is_consistent for each in strategies),
    )


def _take_turns(left: dict[Strategy, float], end: float, share: float) -> None:
    """Give each sub-target a round, within a share of its time left, and drop those that are done."""
    for place, strategy in enumerate(queue := list(left)):
        start = time.process_time()
        strategy.improve(start + share * min(left[strategy], (end - start) / (len(queue) - place)))
        left[strategy] -= time.process_time() - start
        if strategy.is_finished or left[strategy] <= 0:
            del left[strategy]
