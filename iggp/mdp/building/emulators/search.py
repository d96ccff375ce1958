"""The search that turns an emulator into a table."""

from collections import deque
from collections.abc import Hashable
from typing import Protocol

import numpy as np

from gdl import LimitError
from iggp.mdp.arrays import Bytes
from iggp.mdp.table import END, MDP, Screens, Source
from iggp.runtime.jobs import Progress

MAX_STATES = 1_000_000
MAX_SCREEN_BYTES = 2 * 2**30


class Emulator(Protocol):
    """A deterministic environment, in its start state. Equal saved states must behave alike."""

    num_actions: int
    horizon: int
    depth: int | None
    """How many steps deep to search, or None for all states."""
    source: Source

    def save(self) -> Hashable: ...

    def step(self, state: Hashable, action: int) -> tuple[float, bool]:
        """Restore a state and act: the reward, and whether the episode has ended."""

    def final_reward(self) -> float:
        """What is still paid after the last step of an episode that has not ended. It may change the state."""

    def screen(self) -> Bytes: ...


def from_emulator(
    name: str, horizon: int | None = None, *, max_states: int | None = None, progress: Progress | None = None
) -> MDP:
    """The table of a MiniGrid or an Atari environment, not yet consolidated."""
    if name.startswith("MiniGrid-"):
        from iggp.mdp.building.emulators.gridworld import MiniGrid

        return tabulate(MiniGrid(name, horizon), max_states, progress)
    from iggp.mdp.building.emulators.atari import Atari

    mdp = tabulate(Atari(name, horizon), max_states, progress)
    points = np.gcd.reduce(mdp.rewards.astype(np.int64), axis=None)  # the unit in which the game scores
    mdp.source = mdp.source._replace(reward_factor=float(points or 1))
    return mdp


def tabulate(emulator: Emulator, max_states: int | None = None, progress: Progress | None = None) -> MDP:
    """A move to a state that is too deep to be expanded ends the episode, and keeps its reward."""
    limit, start, first_screen = max_states or MAX_STATES, emulator.save(), emulator.screen()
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
    tables = np.reshape(transitions, shape), np.array(rewards, np.float32).reshape(shape)
    seen = Screens(images, np.array(mapping))
    return MDP(*tables, horizon=emulator.horizon, screens=seen, source=emulator.source)
