"""A point on a line, which must bring its speed close to a hidden target."""

from typing import NamedTuple

from numpy.random import Generator

from iggp.studies.reward_access.families.family import Family, Numbers, Transition


class Motion(NamedTuple):
    """The slider's state: its position `x` and its speed `v`."""

    x: float
    v: int


_REST = Motion(0.0, 0)
_TICK, _PUSH, _NEAR, _HIT_REWARD = 0.02, 2, 2, 10.0


class Slider(Family):
    """A task is a target speed. Action 0 lowers the speed by 2, and action 1 raises it.

    The first query, at a speed of 1, cannot tell a target t from 2 - t. The second, at -1, settles that.
    """

    name = "slider"
    approaches = ("single-task", "single-task-augmented", "multi-task", "one-query", "two-queries", "oracle")
    tasks = range(-10, 11)
    actions = 2
    limit = 25
    queries = Transition(_REST, 1, Motion(_TICK, 1)), Transition(_REST, 0, Motion(-_TICK, -1))

    def start(self, rng: Generator) -> Motion:
        """Return the state of rest at the origin."""
        return _REST

    def move(self, state: Motion, action: int, rng: Generator) -> Motion:
        """Return the state after the action has changed the speed, and the slider has moved for one tick."""
        speed = state.v + (_PUSH if action else -_PUSH)
        return Motion(state.x + _TICK * speed, speed)

    def reward(self, task: int, transition: Transition) -> float:
        """Return minus the squared distance of the new speed from the target, or 10 if it hits the target."""
        miss = task - transition.next_state.v
        return -float(miss**2) if miss else _HIT_REWARD

    def ends(self, task: int, state: Motion) -> bool:
        """Return whether the speed is within 2 of the target."""
        return abs(state.v - task) <= _NEAR

    def observe(self, state: Motion) -> Numbers:
        """Return the position and the speed."""
        return state.x, float(state.v)
