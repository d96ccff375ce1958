"""From the name of a game or of an environment to a file."""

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
from iggp.mdp.building.opponents import DEFAULT_OPPONENT, opponent_named
from iggp.mdp.table import MDP
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.jobs import Progress

MERGING = "observations", "rewards", "none"
_FOR_GAMES = "role", "opponent", "seed", "start", "shaped"


@dataclass(frozen=True)
class Recipe:
    """What `iggp mdp build` is told. It needs either a game or an environment."""

    game: str | None = None
    env: str | None = None
    role: str | None = None
    opponent: str = DEFAULT_OPPONENT
    seed: int = 0
    start: int = 0
    shaped: bool = False
    horizon: int | None = None
    merge: str = "observations"
    """What merged states must have in common."""
    max_states: int | None = None

    @memory.refusing("building the MDP")
    def build(self, progress: Progress | None = None) -> MDP:
        """The MDP, with a horizon. Raises `InputError` if the fields do not go together."""
        if self.merge not in MERGING:
            raise unknown("way to consolidate", self.merge, MERGING)
        opponent_named(self.opponent)
        if self.game and not self.env:
            mdp = self._from_game(self.game, progress)
        elif self.env and not self.game:
            if any(getattr(self, name) != getattr(Recipe, name) for name in _FOR_GAMES):
                raise InputError(
                    "--role, --opponent, --seed, --start and --shaped are for games, not for --env"
                )
            mdp = from_emulator(self.env, self.horizon, max_states=self.max_states, progress=progress)
        else:
            raise InputError("give either a GAME or --env")
        if self.merge == "none" or (
            self.merge == "observations" and self.game
        ):  # its states' facts all differ
            return mdp
        return consolidate(mdp, observations=self.merge == "observations")

    def _from_game(self, name: str, progress: Progress | None) -> MDP:
        source = lookup.source(name)
        mdp = games.build(
            source.load(),
            self.role,
            self.opponent,
            seed=self.seed,
            start=self.start,
            shaped=self.shaped,
            max_states=self.max_states,
            progress=progress,
        )
        if not (self.horizon or mdp.horizon):
            raise InputError(
                f"play in {source.name} can go round a cycle, so it needs a horizon: give --horizon"
            )
        about = mdp.source._replace(base_mdp_name=source.name if self.shaped else "")
        return mdp.replace(horizon=self.horizon or mdp.horizon, source=about)


def check_replaceable(path: Path, policy: Path | None = None) -> None:
    """Raise `InputError` unless an MDP could be saved at `path`, and its exploration policy at `policy`."""
    if policy and policy.resolve() == path.resolve():
        raise InputError("the MDP and its exploration policy need different files")
    if path.exists() and not npz.is_ours(path):
        raise InputError(f"{path} exists, and is not an MDP file that iggp wrote: choose another name")


@memory.refusing("saving the MDP")
def write(mdp: MDP, path: Path, policy: Path | None = None, overwrite: bool = False) -> None:
    """Save an MDP at `path`, and its exploration policy at `policy` if that is given.

    `overwrite` allows replacing another MDP that iggp wrote, and that MDP's policy. Any other file that is in the
    way raises `InputError`, and then nothing is written.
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
