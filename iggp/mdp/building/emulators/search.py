"""The search that turns an emulator into a table."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Protocol

import numpy as np

from gdl import LimitError
from iggp.mdp.building.emulators.atari import Atari
from iggp.mdp.building.emulators.minigrid import MiniGrid
from iggp.mdp.building.emulators.procgen import ACTIONS, Procgen
from iggp.mdp.table import END, MDP, Provenance, Screens
from iggp.runtime import options
from iggp.runtime.arrays import Bytes, Floats
from iggp.runtime.jobs import Progress

MAX_STATES = 1_000_000
MAX_SCREEN_BYTES = 2 * 2**30


class Emulator(Protocol):
    """A deterministic environment, in its start state. Equal saved states must behave alike."""

    num_actions: int
    horizon: int
    depth: int | None
    """How many steps deep to search, or None for all states."""

    def save(self) -> Hashable:
        """Return the current state."""

    def step(self, state: Hashable, action: int) -> tuple[float, bool]:
        """Restore a saved `state` and take `action`. Return the reward, and whether the episode has ended."""

    def final_reward(self) -> float:
        """Return what is still paid after the last step of an unfinished episode. This may change the state."""

    def screen(self) -> Bytes:
        """Return what the current state looks like, with shape (height, width, 3)."""

    def provenance(self, rewards: Floats) -> Provenance:
        """Describe the finished table, whose `rewards` have shape (S, A)."""


EMULATORS: dict[str, Callable[[str, int | None], Emulator]] = {
    "MiniGrid-": MiniGrid,
    **dict.fromkeys(ACTIONS, Procgen),
    "maze_craze": Atari,
    "": Atari,
}
"""What opens an environment, given its name and a horizon, by how the name begins. The longest match counts."""


def from_emulator(
    name: str, horizon: int | None = None, *, max_states: int | None = None, progress: Progress | None = None
) -> MDP:
    """Build the table of a MiniGrid, Atari or Procgen environment.

    Args:
        name: The environment's name in BRIDGE, such as `MiniGrid-Empty-5x5-v0`, `freeway_10_fs30` or
            `maze_easy_l0_30_fs1`.
        horizon: The most steps in an episode. By default it is 100 in MiniGrid, and otherwise part of the name.
        max_states: The most states to find, by default `MAX_STATES`.
        progress: A function that is told how many states have been expanded and how many found.

    Returns:
        The MDP with its screens, not yet consolidated.

    Raises:
        InputError: If the environment is unknown or moves at random, or its emulator is not installed.
        LimitError: If it has too many states, or its screens take too much memory.
    """
    options.checked("horizon", horizon, options.Count | None)
    options.checked("max_states", max_states, options.Count | None)
    prefix = max(filter(name.startswith, EMULATORS), key=len)
    return _tabulate(EMULATORS[prefix](name, horizon), max_states or MAX_STATES, progress)


def _tabulate(emulator: Emulator, limit: int, progress: Progress | None) -> MDP:
    """Search breadth first. A move to a state that is too deep to expand ends the episode, and keeps its reward."""
    start, first_screen = emulator.save(), emulator.screen()
    numbers, queue = {start: 0}, deque([(start, 1)])
    screens, mapping = {first_screen.tobytes(): 0}, [0]
    transitions, rewards = [], []
    while queue:
        state, depth = queue.popleft()
        for action in range(emulator.num_actions):
            reward, ended = emulator.step(state, action)
            successor = None if ended else emulator.save()
            if not ended and depth == emulator.depth:
                reward += emulator.final_reward()
            elif not ended and successor not in numbers:
                numbers[successor] = len(numbers)
                queue.append((successor, depth + 1))
                mapping.append(screens.setdefault(emulator.screen().tobytes(), len(screens)))
            transitions.append(numbers.get(successor, END))
            rewards.append(reward)
        if len(numbers) > limit:
            raise LimitError(f"the environment has more states than the limit of {limit:,}")
        if len(screens) * first_screen.nbytes > MAX_SCREEN_BYTES:
            raise LimitError(f"the environment's screens take more than {MAX_SCREEN_BYTES >> 30} GB")
        if progress:
            progress(len(numbers) - len(queue), len(numbers))
    shape = len(numbers), emulator.num_actions
    images = np.frombuffer(b"".join(screens), np.uint8).reshape(-1, *first_screen.shape)
    table = np.array(rewards, np.float32).astype(np.float64).reshape(shape)
    seen, source = Screens(images, np.array(mapping)), emulator.provenance(table)
    return MDP(np.reshape(transitions, shape), table, horizon=emulator.horizon, screens=seen, source=source)
