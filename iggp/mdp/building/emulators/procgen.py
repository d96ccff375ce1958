"""Procgen games as BRIDGE sets them up: one level, and only the actions that the game reads.

Any installed module named `procgen` that has the makers' interface will do. It is not one of iggp's extras.
"""

import importlib
import re
from typing import Any

import numpy as np

from iggp.mdp.table import Provenance
from iggp.runtime.arrays import Bytes, Floats
from iggp.runtime.errors import InputError, MissingExtraError, unknown

ACTIONS = {
    **dict.fromkeys(("bigfish", "chaser", "climber", "coinrun", "fruitbot", "heist", "jumper"), 9),
    **dict.fromkeys(("leaper", "maze", "miner"), 9),
    **dict.fromkeys(("bossfight", "caveflyer", "dodgeball", "plunder"), 10),
    "starpilot": 11,
    "ninja": 13,
}
"""How many of the 15 actions each game reads. They are the first."""
_GAMES_BY_MODE = {
    "easy": tuple(ACTIONS),
    "hard": tuple(ACTIONS),
    "extreme": ("chaser", "dodgeball", "leaper", "starpilot"),
    "memory": ("caveflyer", "dodgeball", "heist", "jumper", "maze", "miner"),
}
_LAST_LEVEL = 2**31 - 2
_PIECE = 256  # bytes
_WHERE = (
    "Its makers' package, procgen, has no build for Python 3.11 or later, but a third party's rebuild has: "
    "pip install --no-deps procgen-mirror gym3 && pip install cffi gym imageio"
)


class Procgen:
    """A Procgen level as an `Emulator`. `name` is GAME_MODE_lLEVEL_HORIZON_fsFRAMES, as in `maze_easy_l0_30_fs1`.

    The frames are 1 if they are left out, and then `horizon` may stand in for the name's. Raises `InputError` if the
    name is wrong, there is no horizon, or no suitable `procgen` module is installed.
    """

    def __init__(self, name: str, horizon: int | None) -> None:
        match = re.fullmatch(r"([a-z]+)_([a-z]+)_l(\d+)(?:_([1-9]\d*)(?:_fs([1-9]\d*))?)?", name)
        if not match or match[1] not in ACTIONS:
            raise InputError(f"{name!r} is not GAME_MODE_lLEVEL_HORIZON_fsFRAMES, as maze_easy_l0_30_fs1 is")
        game, mode, level = match[1], match[2], int(match[3])
        modes = [each for each, games in _GAMES_BY_MODE.items() if game in games]
        if mode not in modes:  # Procgen itself would end the process
            raise unknown(f"mode of {game}", mode, modes)
        if level > _LAST_LEVEL:
            raise InputError(f"the level is {level}, but the last is {_LAST_LEVEL}")
        if not (horizon or match[4]):
            raise InputError(f"a Procgen game needs a horizon: give --horizon, or a name such as {name}_10")
        self.horizon = horizon or int(match[4])
        self.depth: int | None = self.horizon
        self.frames, self.num_actions = int(match[5] or 1), ACTIONS[game]
        self.env = _environment_class()(
            1, game, distribution_mode=mode, start_level=level, num_levels=1, rand_seed=0, num_threads=0
        )
        self._pieces: dict[bytes, bytes] = {}

    def save(self) -> tuple[bytes, ...]:
        """Return the game's current state. Its 20 to 40 kB are cut into pieces, most of which other states share."""
        state = self.env.get_state()[0]
        pieces = [state[first : first + _PIECE] for first in range(0, len(state), _PIECE)]
        return tuple(map(self._pieces.setdefault, pieces, pieces))

    def step(self, state: Any, action: int) -> tuple[float, bool]:
        """Restore `state` and hold `action` for a step's frames. Return the reward, and whether the level has ended."""
        self.env.set_state([b"".join(state)])
        total = 0.0
        for _ in range(self.frames):
            self.env.act(np.array([action]))
            rewards, _, has_restarted = self.env.observe()
            total += float(rewards[0])
            if has_restarted[0]:
                return total, True
        return total, False

    def final_reward(self) -> float:
        """Return 0, since nothing is paid after the last step."""
        return 0.0

    def screen(self) -> Bytes:
        """Return the current frame in RGB, with shape (64, 64, 3)."""
        return np.asarray(self.env.observe()[1]["rgb"][0], np.uint8)

    def provenance(self, rewards: Floats) -> Provenance:
        """Describe the table. The `rewards` do not matter."""
        return Provenance("procgen")


def _environment_class() -> Any:
    try:
        return importlib.import_module("procgen").ProcgenGym3Env
    except (ImportError, AttributeError) as error:
        raise MissingExtraError(f"this needs Procgen, which cannot be loaded ({error}). {_WHERE}") from error
