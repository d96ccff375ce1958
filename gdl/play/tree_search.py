"""Monte Carlo tree search on a game's circuit, from one state or from many at once.

The circuit is quick only for hundreds of states at a time, so each round chooses a batch of leaves, and then
expands them and plays them out together. `gdl.play.trees` has the kernels that walk the trees.
"""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines import goals
from gdl.engines.circuit import playouts
from gdl.engines.circuit.evaluate import Packed, pack, unpack
from gdl.engines.circuit.lanes import LANES
from gdl.engines.circuit.propnet import Propnet
from gdl.engines.reasoner import Reasoner
from gdl.errors import PlayError
from gdl.play import trees

EXPLORATION = 0.7
"""The weight of UCB1's bonus, for goal values that are scaled to lie from 0 to 1."""
MAX_TREE_BYTES = 2**30
"""A search stops early when its trees are this large."""

_PLAYOUT_STEPS = 500  # after which a playout is scored as it stands
_FIRST_BATCH = (
    4  # leaves for each tree. A batch stays a small share of its visits, so that it is well informed.
)
_BATCH_GATES = 2**22  # leaves times gates, beyond which a larger batch saves little
_SIMULATIONS_AT_A_TIME = 2**17  # bounds how many trees are grown together


class TreeSearch(NamedTuple):
    """What a search from some states found."""

    actions: NDArray[np.int64]
    """The move chosen in each state, as an index into the role's moves, of shape (states,)."""
    nodes: int
    """How many nodes the trees have in all."""


def search_tree(
    reasoner: Reasoner,
    states: NDArray[np.bool_],
    role: int,
    random: np.random.Generator,
    *,
    simulations: int | None = None,
    seconds: float | None = None,
    exploration: float = EXPLORATION,
) -> TreeSearch:
    """Choose a move for a role in each of some states.

    Every role seeks its own goal value, and chance moves uniformly. Roles that move at once choose independently of
    each other, as in decoupled UCT. Where roles take turns, a subtree that has been seen to its end has its exact
    value, and a search stops once its root has one.

    Args:
        reasoner: The game's reasoner.
        states: Which facts hold in each state, of shape (states, facts).
        role: The role's place among the game's roles.
        random: The source of all choices.
        simulations: The most simulations for each state.
        seconds: About the most CPU time for each state.
        exploration: The weight of UCB1's bonus.

    Raises:
        LimitError: If the game runs on the interpreter.
        PlayError: If a state is terminal, or a role has no move in it.
    """
    propnet, packed = reasoner.propnet(), pack(states)
    chance = reasoner.roles.index(reasoner.chance) if reasoner.chance else trees.NONE
    together = max(1, _SIMULATIONS_AT_A_TIME // (simulations or _SIMULATIONS_AT_A_TIME))
    actions, nodes = np.zeros(len(states), np.int64), 0
    for first in range(0, len(states), together):
        roots = packed[first : first + together]
        search, deadline = (
            _Search(propnet, roots, chance, random),
            time.thread_time() + (seconds or np.inf) * len(roots),
        )
        while search.grow(simulations or 2**30, exploration) and time.thread_time() < deadline:
            pass
        actions[first : first + together] = trees.best_moves(search.forest, len(roots), role, random)
        nodes += int(search.forest.sizes[trees.NODES])
    return TreeSearch(actions, nodes)


class _Search:
    """Trees that grow from some packed states, which are their first nodes."""

    def __init__(self, propnet: Propnet, roots: Packed, chance: int, random: np.random.Generator) -> None:
        self._propnet, self._roots, self._random, self._done = propnet, len(roots), random, 0
        self._wires = np.r_[propnet.terminal_wire, propnet.other_wires, propnet.legal_wires].astype(np.int32)
        self._bounds = propnet.role_starts + 1 + len(propnet.others)
        self._largest_batch = max(LANES, min(8 * LANES, _BATCH_GATES // (1 + len(propnet.circuit.gates))))
        values = propnet.goal_table[:, 2]
        self._lowest, self._range = (int(values.min()), int(np.ptp(values)) or 1) if len(values) else (0, 1)
        self.forest = trees.plant(roots, len(propnet.roles), chance)
        if self._expand(np.arange(len(roots), dtype=np.int32), roots).any():
            raise PlayError(
                "there is no move to choose in a state that is terminal, or in which a role has no move"
            )

    def grow(self, simulations: int, exploration: float) -> bool:
        """Make a batch of simulations in each unsolved tree, and return whether there is more to do."""
        filling = min(
            self._done // 2, LANES // self._roots
        )  # a batch that fills the lanes costs no more than one leaf
        batch = min(
            max(_FIRST_BATCH, filling, min(self._done // 4, self._largest_batch)), simulations - self._done
        )
        self.forest = forest = trees.with_room(self.forest, batch * self._roots, 0)
        leaves = trees.select(forest, self._roots, batch, exploration, self._random)
        if len(leaves):
            states = self._propnet.successors(forest.states[forest.parents[leaves]], forest.moves[leaves])
            self._expand(leaves, states)
            trees.back_up(self.forest, leaves, self._play_out(states))
        self._done += batch
        is_open = not self.forest.solved[: self._roots].all()
        return (
            is_open
            and self._done < simulations
            and sum(each.nbytes for each in self.forest[:-1]) < MAX_TREE_BYTES
        )

    def _expand(self, leaves: NDArray[np.int32], states: Packed) -> NDArray[np.bool_]:
        """Give new nodes their states and their arms, and return which of them are solved, since play ends there."""
        outputs = self._propnet.read(states, self._wires)
        holds = unpack(outputs, self._bounds[0])[:, 1:]
        values = goals.of_states(holds, self._propnet.goal_table, len(self._propnet.roles))
        self.forest = trees.with_room(self.forest, 0, int(np.bitwise_count(outputs).sum()))
        trees.expand(self.forest, leaves, states, outputs, self._bounds, self._scaled(values))
        return self.forest.solved[leaves]

    def _play_out(self, states: Packed) -> NDArray[np.float32]:
        """The mean scaled goal values of random play from each state. Spare lanes cost nothing, so all are used."""
        shape = max(1, LANES // len(states)), len(states), len(self._propnet.roles)
        endings = goals.Endings.empty(shape[0] * shape[1], shape[2])
        playouts.play(self._propnet, states, endings, int(self._random.integers(2**62)), _PLAYOUT_STEPS)
        return np.asarray(self._scaled(endings.goals).reshape(shape).mean(axis=0))

    def _scaled(self, values: NDArray[np.int16]) -> NDArray[np.float32]:
        """Goal values from 0 to 1. A role that has none, or several, gets the lowest."""
        return np.asarray(
            (values.clip(self._lowest, None) - np.float32(self._lowest)) / np.float32(self._range), np.float32
        )
