"""MiniGrid as BRIDGE sets it up: one layout, no clock, and a reward of 1 for success.

A name such as `MiniGrid-UnlockPickup-OpenDoorsPickupShaped-v0` adds the shaping terms that it lists.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from iggp.mdp.table import Provenance
from iggp.runtime.arrays import Bytes, Floats
from iggp.runtime.errors import InputError, require

HORIZON = 100
_TERMS = "Distance|OpenDoors|Pickup|Lava"
_EAST, _SOUTH, _WEST, _NORTH = range(4)


class _Saved(NamedTuple):
    position: tuple[int, ...]
    direction: int
    carrying: Any
    cells: tuple[Any, ...]
    doors: tuple[tuple[bool, bool], ...]
    lifted: frozenset[Any]
    """What has been picked up so far, if that is rewarded."""


class MiniGrid:
    """The MiniGrid environment of this `name` as an `Emulator`. Raises `InputError` if it cannot be made."""

    depth: int | None = None

    def __init__(self, name: str, horizon: int | None) -> None:
        gymnasium, self.minigrid = require("gymnasium", "emulators"), require("minigrid", "emulators")
        shaping = re.search(f"-((?:{_TERMS})+)Shaped", name)
        self.terms = re.findall(_TERMS, shaping[1]) if shaping else []
        base = name.replace(shaping[0], "") if shaping else name
        try:
            self.env = gymnasium.make(base).unwrapped
        except gymnasium.error.Error as error:
            raise InputError(f"cannot make the environment {base!r}: {error}") from error
        self.env.reset(seed=0)
        self.env.gen_obs = dict  # the agent's own view is slow to work out, and not used
        self.name, self.horizon, self.unshaped_name = name, horizon or HORIZON, base if shaping else ""
        self.num_actions = 3 if base.startswith("MiniGrid-Empty-") else min(6, int(self.env.action_space.n))
        kinds = [cell and cell.type for cell in self.env.grid.grid]
        self.doors = [cell for cell in self.env.grid.grid if cell and cell.type == "door"]
        if "Distance" in self.terms and "goal" not in kinds:
            raise InputError(f"{base} has no goal square, so it cannot be shaped by distance")
        self.goal = divmod(kinds.index("goal") if "goal" in kinds else 0, self.env.width)
        self.lifted: frozenset[Any] = frozenset()
        self.generator_state = self.env.np_random.bit_generator.state

    def save(self) -> _Saved:
        """Return the current state of the agent and the grid."""
        env, doors = self.env, tuple((door.is_open, door.is_locked) for door in self.doors)
        position = tuple(map(int, env.agent_pos))
        return _Saved(position, int(env.agent_dir), env.carrying, tuple(env.grid.grid), doors, self.lifted)

    def step(self, state: Any, action: int) -> tuple[float, bool]:
        """Restore `state` and take `action`. Return the shaped reward, and whether the episode has ended.

        Raises `InputError` if the environment draws a random number.
        """
        env = self.env
        env.agent_pos, env.agent_dir, env.carrying, cells, doors, self.lifted = state
        env.grid.grid, env.step_count = list(cells), 0
        for door, flags in zip(self.doors, doors, strict=True):
            door.is_open, door.is_locked = flags
        before = self._potential()
        _, reward, ended, _, _ = env.step(action)
        if env.np_random.bit_generator.state != self.generator_state:
            raise InputError(f"{self.name} moves at random, so it has no deterministic table")
        if env.carrying and "Pickup" in self.terms:
            self.lifted |= {env.carrying}
        return (1 if reward > 0 else reward) + (self._potential() - before) / 10, bool(ended)

    def final_reward(self) -> float:
        """Return 0, since nothing is paid after the last step."""
        return 0.0

    def screen(self) -> Bytes:
        """Return the whole grid in MiniGrid's own encoding, with the agent drawn in: (width, height, 3)."""
        image, constants = self.env.grid.encode(), self.minigrid.core.constants
        image[tuple(self.env.agent_pos)] = constants.OBJECT_TO_IDX["agent"], 0, self.env.agent_dir
        return np.asarray(image, np.uint8)

    def provenance(self, rewards: Floats) -> Provenance:
        """Describe the table, with the name of the environment that it shapes. The `rewards` do not matter."""
        return Provenance("minigrid", self.unshaped_name)

    def _potential(self) -> int:
        """Return the shaping potential of the current state, in tenths of a reward."""
        underfoot = self.env.grid.get(*self.env.agent_pos)
        potentials = {
            "Distance": -self._distance(),
            "OpenDoors": 2 * sum(door.is_open for door in self.doors),
            "Pickup": 2 * len(self.lifted),
            "Lava": -10 * bool(underfoot and underfoot.type == "lava"),
        }
        return sum(potentials[term] for term in self.terms)

    def _distance(self) -> int:
        """The steps and turns that reach the goal, if nothing is in the way."""
        (x, y), (goal_y, goal_x), facing = map(int, self.env.agent_pos), self.goal, self.env.agent_dir
        ways = {_EAST: goal_x > x, _SOUTH: goal_y > y, _WEST: goal_x < x, _NORTH: goal_y < y}
        turns = [min((way - facing) % 4, (facing - way) % 4) for way, needed in ways.items() if needed]
        return int(abs(goal_x - x) + abs(goal_y - y) + (min(turns) + len(turns) - 1 if turns else 0))
