"""Atari games as BRIDGE sets them up: the minimal actions, none sticky, and one life."""

import re
from typing import Any

import numpy as np

from iggp.mdp.table import Provenance
from iggp.runtime.arrays import Bytes, Floats
from iggp.runtime.errors import InputError, require, unknown

FRAMES = 30
FINAL_NOOPS = {"skiing": 200}
"""Steps of action 0 that BRIDGE plays after the last. Skiing charges for missed gates only at the finish."""


class Atari:
    """An Atari game as an `Emulator`. `name` is GAME, GAME_HORIZON or GAME_HORIZON_fsFRAMES, as in
    `freeway_10_fs30`.

    Raises `InputError` if the game is unknown, or neither the name nor `horizon` gives a horizon.
    """

    def __init__(self, name: str, horizon: int | None) -> None:
        ale_py, roms = require("ale_py", "emulators"), require("ale_py.roms", "emulators")
        match = re.fullmatch(r"(.*?)(?:_([1-9]\d*)(?:_fs([1-9]\d*))?)?", name)
        if not match or match[1] not in roms.get_all_rom_ids():
            raise unknown(
                "environment",
                name,
                ["MiniGrid-...", "a Procgen level such as maze_easy_l0_30", *roms.get_all_rom_ids()],
            )
        if not (horizon or match[2]):
            raise InputError(f"an Atari game needs a horizon: give --horizon, or a name such as {name}_10")
        self.horizon = horizon or int(match[2])
        self.depth: int | None = self.horizon
        self.frames = int(match[3] or FRAMES)
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale, self.saved_state = ale_py.ALEInterface(), ale_py.ALEState
        self.ale.setInt("random_seed", 0)
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.loadROM(roms.get_rom_path(match[1]))
        self.ale.reset_game()
        self.actions = self.ale.getMinimalActionSet()
        self.num_actions = len(self.actions)
        self.final_noops = FINAL_NOOPS.get(match[1], 0)
        self._final_rewards: dict[bytes, float] = {}

    def save(self) -> bytes:
        """Return the console's current state."""
        return bytes(self.ale.cloneState().serialize())

    def step(self, state: Any, action: int) -> tuple[float, bool]:
        """Restore `state` and hold `action` for a step's frames. Return the reward, and whether a life has ended."""
        self.ale.restoreState(self.saved_state(state))
        lives, reward = self.ale.lives(), 0.0
        for _ in range(self.frames):
            reward += self.ale.act(self.actions[action])
        return reward, self.ale.game_over() or self.ale.lives() < lives

    def final_reward(self) -> float:
        """Play the no-ops that BRIDGE adds after the last step, and return what they pay."""
        if not self.final_noops:
            return 0.0
        if (state := self.save()) not in self._final_rewards:
            frames = range(self.final_noops * self.frames)
            rewards = (self.ale.act(self.actions[0]) for _ in frames if not self.ale.game_over())
            self._final_rewards[state] = float(sum(rewards))
        return self._final_rewards[state]

    def screen(self) -> Bytes:
        """Return the current frame in RGB, with shape (height, width, 3)."""
        return np.asarray(self.ale.getScreenRGB(), np.uint8)

    def provenance(self, rewards: Floats) -> Provenance:
        """Describe the table. Its reward factor is the unit in which the game scores, found from its `rewards`."""
        points = np.gcd.reduce(rewards.astype(np.int64), axis=None)
        return Provenance("atari", reward_factor=float(points or 1))
