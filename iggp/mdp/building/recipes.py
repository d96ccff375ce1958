"""What `iggp mdp build` does: from the name of a game or of an environment to a file."""

import filecmp
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gdl import memory
from iggp.catalogue import lookup
from iggp.mdp import npz
from iggp.mdp.building import games
from iggp.mdp.building.consolidation import consolidate
from iggp.mdp.building.emulators.search import from_emulator
from iggp.mdp.table import MDP, PERCEPTS
from iggp.runtime import options
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.jobs import Progress

_CONSOLIDATIONS = "observations", "rewards", "none"
_FOR_GAMES = "role", "opponent", "seed", "start", "shaped", "whole_state"


@dataclass(frozen=True, kw_only=True)
class Recipe(options.CheckedRecord):
    """The options of `iggp mdp build`, given by keyword. Exactly one of `game` and `env` is needed.

    `game`, `role`, `opponent`, `seed`, `start`, `shaped`, `whole_state` and `max_states` are as in `build`, and
    `chance` is as in `iggp.game`. `env` is the name that `from_emulator` takes. `horizon` takes the place of the MDP's
    own.

    Raises:
        InputError: If an option is wrong, or the options do not go together.
    """

    game: str | None = None
    env: str | None = None
    role: str | None = None
    opponent: str | None = None
    seed: int = 0
    start: int = 0
    shaped: bool = False
    whole_state: bool = False
    chance: bool = True
    horizon: options.Count | None = None
    consolidate: str = "observations"
    """What merged states must have in common: "observations", or only "rewards". With "none", none merge."""
    max_states: options.Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.consolidate not in _CONSOLIDATIONS:
            raise unknown("way to consolidate", self.consolidate, _CONSOLIDATIONS)
        if bool(self.game) == bool(self.env):
            raise InputError("give either a GAME or --env")
        if self.env and any(getattr(self, name) != getattr(Recipe, name) for name in (*_FOR_GAMES, "chance")):
            raise InputError(
                "--role, --opponent, --seed, --start, --shaped, --whole-state and --no-chance "
                "are for games, not for --env"
            )

    @memory.refusing("building the MDP")
    def build(self, *, progress: Progress | None = None) -> MDP:
        """Build the MDP, and merge its equivalent states.

        Args:
            progress: A function that is told how the search of the states is going.

        Returns:
            The MDP, which always has a horizon.

        Raises:
            InputError: If a game with a cycle was given no horizon. The errors of `build` or `from_emulator` are raised
                too.
        """
        by_observations = self.consolidate == "observations"
        if self.game:
            mdp = self._from_game(self.game, progress)
        else:
            mdp = from_emulator(str(self.env), self.horizon, max_states=self.max_states, progress=progress)
        all_look_different = self.game and mdp.source.observes != PERCEPTS
        if self.consolidate == "none" or (by_observations and all_look_different):
            return mdp
        return consolidate(mdp, observations=by_observations)

    def _from_game(self, name: str, progress: Progress | None) -> MDP:
        source = lookup.source(name)
        chosen = {option: getattr(self, option) for option in _FOR_GAMES}
        mdp = games.build(
            source.load(chance=self.chance), **chosen, max_states=self.max_states, progress=progress
        )
        if not (self.horizon or mdp.horizon):
            raise InputError(f"play in {source.name} can go round a cycle: give --horizon")
        about = mdp.source._replace(base_mdp_name=source.name if self.shaped else "")
        return mdp.replace(horizon=self.horizon or mdp.horizon, source=about)


def check_replaceable(path: Path, policy: Path | None = None) -> None:
    """Raise `InputError` unless an MDP could be saved at `path`, and its exploration policy at `policy`."""
    if policy and policy.resolve() == path.resolve():
        raise InputError("the MDP and its exploration policy need different files")
    if path.exists() and not npz.is_ours(path):
        raise InputError(f"{path} exists, and is not an MDP file that iggp wrote: choose another name")


@memory.refusing("saving the MDP")
def write(mdp: MDP, path: Path, *, policy: Path | None = None, overwrite: bool = False) -> None:
    """Save an MDP, without replacing anything that iggp did not write.

    Args:
        mdp: The MDP.
        path: Its `.npz` file.
        policy: A `.npy` file for its exploration policy, if that is wanted.
        overwrite: Whether another MDP that iggp wrote, and that MDP's policy, may be replaced.

    Raises:
        InputError: If any other file is in the way. Nothing is written then.
    """
    check_replaceable(path, policy)
    if path.exists() and not overwrite and not _holds(path, mdp, npz.save):
        raise InputError(f"{path} exists, and holds another MDP: use --overwrite to replace it")
    if policy and policy.exists() and not _holds(policy, mdp, npz.save_policy):
        old = npz.load(path, screens=False) if path.exists() else None
        if not (old and old.horizon and _holds(policy, old, npz.save_policy)):
            raise InputError(
                f"{policy} exists, and is not the exploration policy of {path}: choose another name"
            )
    npz.save(mdp, path)
    if policy:
        npz.save_policy(mdp, policy)


def _holds(path: Path, mdp: MDP, save: Callable[[MDP, Path], None]) -> bool:
    """Whether the file is what `save` would write."""
    with tempfile.TemporaryDirectory() as folder:
        save(mdp, Path(folder, "new"))
        return filecmp.cmp(path, Path(folder, "new"), shallow=False)
