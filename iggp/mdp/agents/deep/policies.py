"""Trained policies: their files, and the exploration tables that they make.

>>> from iggp.mdp import MDP, Effort, learn
>>> mdp = MDP([[-1, -1]], [[0, 1]], horizon=1)
>>> learn(mdp, "dqn", Effort(runs=1)).best.policies[0].table(mdp, epsilon=0.5)[0, 0]
array([0.25, 0.75], dtype=float32)
"""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.special import softmax

from iggp.mdp import npz
from iggp.mdp.agents.deep.network import Design
from iggp.mdp.agents.deep.observing import choose_view, networks_for
from iggp.mdp.table import MDP
from iggp.runtime import arrays, files, options
from iggp.runtime.arrays import Ints, Singles
from iggp.runtime.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class TrainedPolicy:
    """What one run of PPO, DQN or SQIRL with a network ended with. `learn` makes these, and `load` reads one."""

    view: str
    """What the network is shown: "facts", "screen" or "state"."""
    signature: str
    """A hash of what its inputs and outputs stand for. It can act in any MDP with the same `signature_of`."""
    heads: tuple[int, ...]
    """The sizes of the network's groups of outputs. The first outputs are the scores of the moves."""
    weights: Singles
    """All the network's weights, in one flat array."""
    samples: bool
    """Whether it draws a move by the softmax of the scores, as PPO does. Otherwise it takes the best."""
    fixed: Ints
    """The choices that SQIRL has frozen, which overrule the network: rows of a step, a state and an action."""

    def table(self, mdp: MDP, *, epsilon: float = 0.0) -> Singles:
        """Return the policy as an exploration table, which `analyze` and `learn` take as their `policy`.

        Args:
            mdp: An MDP with a horizon. It is the one that the policy was trained on, or another with the same facts
                and moves, or with the same size of screen and number of actions. SQIRL's policies, and those that
                see the state's number, need the same transitions too.
            epsilon: The share of moves that are made uniformly at random instead.

        Returns:
            The probability of each action at each step in each state, and last at the end of an episode. The shape
            is (T, S + 1, A), and the array is read-only.

        Raises:
            InputError: If the policy cannot act in this MDP, or `epsilon` is not from 0 to 1.
        """
        epsilon = options.checked("epsilon", epsilon, Annotated[float, Meta(ge=0, le=1)])
        if signature_of(mdp, choose_view(mdp, self.view), len(self.fixed) > 0) != self.signature:
            causes = "its observations or moves, or for SQIRL or a state's number its transitions, are not the same"
            raise InputError(f"the policy was trained on another MDP: {causes}")
        mixed = (1 - epsilon) * self._choices(mdp) + epsilon * mdp.uniform_policy()
        table = npz.policy_table(mdp, mixed)
        steps, states, actions = self.fixed[self.fixed[:, 0] < mdp.steps].T
        if len(steps):
            if states.max() >= mdp.num_states or (actions >= mdp.legal_counts[states]).any():
                raise InputError("the policy has frozen a state or an action that the MDP does not have")
            chosen = actions[:, None] == np.arange(mdp.num_actions)
            table = table.copy()
            table[steps, states] = (1 - epsilon) * chosen + epsilon * mdp.uniform_policy()[states]
            table.flags.writeable = False
        return table

    def _choices(self, mdp: MDP) -> Singles:
        """The probability that the network gives each action of each state, with shape (S, A)."""
        scores, states = np.empty(mdp.legal.shape, np.float32), np.arange(mdp.num_states, dtype=np.int32)
        with networks_for(mdp, self.view) as make:
            network = make(Design(self.heads, rate=0), np.random.default_rng(0))
            if self.weights.shape != network.weights().shape or self.heads[0] < mdp.num_moves:
                raise InputError("the policy's weights do not fit its network")
            network.set_weights(self.weights)
            for block in arrays.blocks((len(states), sum(self.heads))):
                scores[block] = np.take_along_axis(
                    network.outputs(states[block]), mdp.move_ids[block], axis=1
                )
        scores[~mdp.legal] = -np.inf
        best = scores.argmax(axis=1, keepdims=True) == np.arange(mdp.num_actions)
        return np.asarray(softmax(scores, axis=1) if self.samples else best, np.float32)

    def to_bytes(self) -> bytes:
        """Return the contents of the policy's `.npz` file, which holds only numbers and text."""
        file = io.BytesIO()
        np.savez(file, format_version=FORMAT_VERSION, **vars(self))
        return file.getvalue()

    @classmethod
    def load(cls, path: str | Path) -> "TrainedPolicy":
        """Read a policy that `iggp mdp learn` has stored. Nothing in the file is run.

        Args:
            path: The `.npz` file.

        Returns:
            The policy.

        Raises:
            InputError: If the file is damaged, holds something else, or has a later format.
            OSError: If it cannot be opened.
        """
        with npz.opened(path, FORMAT_VERSION) as archive:
            if "weights" not in archive:
                raise InputError(
                    "not a trained policy, such as `iggp mdp learn` keeps for each run of a network"
                )
            view, signature = (npz.scalar(archive, name, "U") for name in ("view", "signature"))
            weights, heads = npz.typed(archive, "weights", "f", 1), npz.typed(archive, "heads", "iu", 1)
            fixed = npz.typed(archive, "fixed", "iu", 2)
            arrays.reals("weights", weights, weights.shape)
            arrays.integers("heads", heads, (max(1, len(heads)),), range(1, len(weights)))
            fixed = arrays.integers("fixed", fixed, (len(fixed), 3), range(2**31 - 1))
            samples = npz.scalar(archive, "samples", "b")
            return cls(view, signature, tuple(heads.tolist()), weights.astype(np.float32), samples, fixed)


def signature_of(mdp: MDP, view: str, names_states: bool) -> str:
    """Return a hash of what a network's inputs and outputs stand for in `mdp`, under a `view` that it has.

    If the policy `names_states`, as every policy with the view "state" does, the hash covers the transitions too.
    """
    labels, screens = mdp.labels, mdp.screens
    seen = labels.facts if view == "facts" and labels else None
    size = screens.images.shape[1:] if view == "screen" and screens else None
    digest = hashlib.sha256(json.dumps([seen, size, labels.moves if labels else mdp.num_actions]).encode())
    if names_states or view == "state":
        digest.update(mdp.transitions.data)
    return digest.hexdigest()


def write_exploration_table(
    trained: str | Path, mdp: str | Path, out: str | Path, *, horizon: int | None = None, epsilon: float = 0.0
) -> tuple[int, ...]:
    """Save a trained policy's exploration table, as `iggp mdp policy` does.

    Args:
        trained: The policy's `.npz` file.
        mdp: The MDP's `.npz` file.
        out: The `.npy` file to write. Nothing shows who made such a file, so one that differs is never replaced.
        horizon: A horizon to take the place of the MDP's own.
        epsilon: As in `TrainedPolicy.table`.

    Returns:
        The table's shape.

    Raises:
        InputError: If a file is wrong, the policy does not suit the MDP, or another file is in the way.
    """
    policy, out = TrainedPolicy.load(trained), Path(out)
    loaded = npz.load(mdp, horizon, screens=policy.view == "screen")
    with npz.naming(mdp):
        table = policy.table(loaded, epsilon=epsilon)
    if out.is_file() and not _holds(out, table):
        raise InputError(f"{out} exists, and holds something else: delete it, or choose another name")
    with files.atomic(out) as file:
        np.save(file, table)
    return table.shape


def _holds(path: Path, table: Singles) -> bool:
    try:
        return np.array_equal(npz.load_policy(path), table)
    except InputError:
        return False
