"""Sharing out the time among the sub-targets of some tasks."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from gdl import GOAL, NEXT
from iggp.ilp.learners.builtin.search.deadline import Deadline
from iggp.ilp.learners.builtin.search.strategy import Strategy

_ROUND_SHARE = 0.5  # of the time that a sub-target has left, so that one round cannot take it all
_OVERRUN = 0.02  # of a limit, which is left for ending a round
_RESERVE = 0.06  # of a task's time, which is kept for what other tasks find later
_LIST_RESERVE = 0.05  # that is kept for decision lists, by the targets that can have one
_RIVALRY = 0.5  # that is divided by this power of how many sub-targets share the time, as most finish early
_POLISH_SHARE = 0.3  # of that, for a sub-target that fits while another of its task does not
_LEAST_SHARE = 0.1  # of a task's time that a round may take, if so much is left


class Schedule:
    """Rounds in turn, within the CPU seconds that each sub-target and each task has. The tasks share the `setup`."""

    def __init__(
        self, strategies: Sequence[Strategy], sub_target_seconds: float, task_seconds: float, setup: float
    ) -> None:
        self._strategies = strategies
        self._sub_target_seconds = sub_target_seconds
        self._task_seconds = task_seconds
        targets = dict.fromkeys(each.cases.target for each in strategies)
        self._own = dict.fromkeys(strategies, 0.0)
        self.spent: dict[str, float] = dict.fromkeys(targets, setup / len(targets))
        """The seconds of each task, by its target."""

    def run(self) -> None:
        """Go on until each sub-target is finished or out of time."""
        reserve = _OVERRUN + _RESERVE * (len(self.spent) > 1)
        while waiting := [
            each for each in self._strategies if not each.is_finished and self._left(each, reserve) > 0
        ]:
            rivals = Counter(each.cases.target for each in waiting)
            wrong = {each.cases.target for each in waiting if each.rounds and not each.is_consistent}
            for strategy in waiting:
                left, target = self._left(strategy, reserve), strategy.cases.target
                share = left * _ROUND_SHARE / rivals[target] ** _RIVALRY
                share = max(share, _LEAST_SHARE * min(self._sub_target_seconds, self._task_seconds))
                share *= _POLISH_SHARE if strategy.is_consistent and target in wrong else 1
                self._turn(strategy, strategy.improve, min(left, share))
        for _ in self.spent:
            for strategy in self._strategies:
                if strategy.has_news:
                    self._turn(strategy, strategy.review, self._left(strategy, _OVERRUN))
        for strategy in self._strategies:
            self._turn(strategy, strategy.conclude, self._left(strategy, _OVERRUN, for_list=True))

    def _left(self, strategy: Strategy, reserve: float, for_list: bool = False) -> float:
        reserve += _LIST_RESERVE * (strategy.cases.target in (GOAL[0], NEXT[0]) and not for_list)
        own, task = self._own[strategy], self.spent[strategy.cases.target]
        return min((1 - reserve) * self._sub_target_seconds - own, (1 - reserve) * self._task_seconds - task)

    def _turn(self, strategy: Strategy, work: Callable[[Deadline], None], seconds: float) -> None:
        if seconds > 0:
            start = time.process_time()
            work(Deadline(start + seconds))
            taken = time.process_time() - start
            self._own[strategy] += taken
            self.spent[strategy.cases.target] += taken
