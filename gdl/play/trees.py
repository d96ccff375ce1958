"""The trees of Monte Carlo tree search, in arrays, and the kernels that walk them.

A node has an *arm* for each legal move of each role, with that role's mean value after it. A simulation that
is under way counts as a visit with a poor result, so that a batch spreads out over many leaves. A
node's children hang in lists from the arms of its *chooser*, the first role other than chance that has a choice.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.state_sets import set_bits
from gdl.jit import Ints, inner, kernel

NONE = -1
NODES, ARMS = range(2)

_ARM = np.dtype(
    [("move", "i4"), ("child", "i4"), ("visits", "f4"), ("results", "f4"), ("mean", "f4"), ("spread", "f4")]
)
"""`visits` counts the simulations that were begun, and `results` those that are done. `spread` is one over the root
of `visits`, and 0 once the mean is exact."""
_UNTRIED = 1e6  # the spread of an arm with no visits
_STRAY = 0.1  # how often a role takes any arm where others choose at the same time, so that all pairs are met
_FAVOURED = 0.2  # there, an arm may be played if it has this share of the visits of the most visited
_CAUTION = 0.5  # the most that the standard deviation of a value can be
_VIRTUAL_LOSS = np.float32(0.5)  # what a simulation that is under way counts below the mean
_SURE = 1 - 1e-6  # a value that cannot be bettered


class Forest(NamedTuple):
    """Trees whose roots are the first nodes. The arrays before `arms` have a row for each node, and spare rows."""

    states: Packed
    parents: Ints
    siblings: Ints
    """The next child in the same list, or `NONE`."""
    taken: Ints
    """The parent's arm that each role took to get here, of shape (nodes, roles)."""
    moves: Ints
    """The moves of those arms."""
    bounds: Ints
    """Role r has the arms from `bounds[node, r]` up to `bounds[node, r + 1]`. All are 0 until it is expanded."""
    choosers: Ints
    is_shared: NDArray[np.bool_]
    """Whether several roles other than chance have a choice."""
    visits: NDArray[np.float32]
    solved: NDArray[np.bool_]
    values: NDArray[np.float32]
    """The exact values of a solved node, of shape (nodes, roles)."""
    arms: NDArray[Any]
    sizes: NDArray[np.int64]
    """How many `NODES` and `ARMS` are in use."""
    chance: int
    """Its place among the roles, or `NONE`."""


def plant(roots: Packed, roles: int, chance: int) -> Forest:
    """Return a forest with a node, not yet expanded, for each of some packed states."""
    count = len(roots)
    parents, siblings, choosers = np.full((3, count), NONE, np.int32)
    taken, moves = np.zeros((2, count, roles), np.int32)
    is_shared, solved = np.zeros((2, count), np.bool_)
    bounds, visits, values = (
        np.zeros((count, roles + 1), np.int32),
        np.zeros(count, "f4"),
        np.zeros((count, roles), "f4"),
    )
    nodes = roots.copy(), parents, siblings, taken, moves, bounds, choosers, is_shared, visits, solved, values
    return Forest(*nodes, np.zeros(1, _ARM), np.array([count, 1]), chance)


def with_room(forest: Forest, nodes: int, arms: int) -> Forest:
    """Return the forest, or a larger copy if it has no room for so many more nodes and arms."""

    def grown(array: NDArray[Any], used: int, more: int) -> Any:
        larger = np.zeros((2 * (used + more), *array.shape[1:]), array.dtype)
        larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)  # quicker than by fields
        return larger

    used_nodes, used_arms = forest.sizes.tolist()
    if used_nodes + nodes > len(forest.parents):
        names = Forest._fields[: Forest._fields.index("arms")]
        forest = forest._replace(**{name: grown(getattr(forest, name), used_nodes, nodes) for name in names})
    return (
        forest._replace(arms=grown(forest.arms, used_arms, arms))
        if used_arms + arms > len(forest.arms)
        else forest
    )


@kernel
def select(forest: Forest, roots: int, batch: int, exploration: float, random: np.random.Generator) -> Ints:
    """Begin `batch` simulations in each unsolved tree, and return the leaf of each that needs a playout.

    A leaf is a new node, and may come more than once. A simulation that meets a solved node is backed up at once.
    """
    leaves, count, taken = np.empty(roots * batch, np.int32), 0, np.empty(forest.taken.shape[1], np.int32)
    for root in range(roots):
        for _ in range(0 if forest.solved[root] else batch):
            node = root
            while forest.bounds[node, 0] and not forest.solved[node]:
                forest.visits[node] += 1
                bonus = np.float32(exploration) * np.sqrt(np.log(forest.visits[node] + np.float32(1)))
                for role in range(len(taken)):
                    first, stop = forest.bounds[node, role], forest.bounds[node, role + 1]
                    arm = first + int(random.random() * (stop - first)) if stop - first > 1 else first
                    if role != forest.chance and not (forest.is_shared[node] and random.random() < _STRAY):
                        arm = _best_arm(forest.arms, first, stop, arm, bonus)
                    taken[role] = arm
                    _visit(forest.arms[arm])
                node = _child(forest, node, taken)
            if forest.solved[node]:
                _add_result(forest, node, forest.values[node])
            else:
                leaves[count], count = node, count + 1
    return leaves[:count]


@inner
def _best_arm(arms: NDArray[Any], first: int, stop: int, drawn: int, bonus: float) -> int:
    """The arm with the highest upper bound. A tie goes to the first from `drawn` on."""
    best, highest = drawn, np.float32(-np.inf)
    for step in range(drawn, drawn + stop - first):
        arm = step if step < stop else step - (stop - first)
        own = arms[np.uint64(arm)]
        bound = own.mean + own.spread * (bonus - _VIRTUAL_LOSS * (own.visits - own.results) * own.spread)
        best, highest = (arm, bound) if bound > highest else (best, highest)
    return best


@inner
def _visit(arm: Any) -> None:
    arm.visits += 1
    if arm.spread:
        arm.spread = np.float32(1) / np.sqrt(arm.visits)


@inner
def _child(forest: Forest, node: int, taken: Ints) -> int:
    """The node that a joint move leads to, which is added if it is new."""
    arm = forest.arms[taken[forest.choosers[node]]]
    child = np.int64(arm.child)
    while child != NONE:
        differences = 0
        for role in range(len(taken)):
            differences += forest.taken[child, role] != taken[role]
        if not differences:
            return int(child)
        child = forest.siblings[child]
    child = forest.sizes[NODES]
    forest.sizes[NODES] += 1
    forest.parents[child], forest.siblings[child], arm.child = node, arm.child, child
    for role in range(len(taken)):
        forest.taken[child, role], forest.moves[child, role] = taken[role], forest.arms[taken[role]].move
    return int(child)


@kernel
def expand(forest: Forest, leaves: Ints, states: Packed, outputs: Packed, bounds: Ints, values: Any) -> None:
    """Give each new leaf its state and its arms. One in which play ends is solved.

    Args:
        forest: A forest with room for the arms.
        leaves: The leaves, of shape (leaves,).
        states: Their states, packed.
        outputs: What holds in each, packed. Bit 0 is `terminal`.
        bounds: Bits `bounds[r] : bounds[r + 1]` of a row of `outputs` are role r's legal moves.
        values: The scaled goal values in each, of shape (leaves, roles).
    """
    options = np.empty(bounds[-1], np.int32)
    for row, node in enumerate(leaves):
        if forest.bounds[node, 0]:
            continue
        for word in range(states.shape[1]):
            forest.states[node, word] = states[row, word]
        end, choosing, is_over = forest.sizes[ARMS], 0, outputs[row, 0] & np.uint64(1) != 0
        forest.bounds[node, 0], forest.choosers[node] = end, forest.chance == 0
        for role in range(len(bounds) - 1):
            count = 0 if is_over else set_bits(outputs, row, bounds[role], bounds[role + 1], options)
            for option in range(count):
                arm = forest.arms[end + option]
                arm.move, arm.child, arm.mean, arm.spread = options[option], NONE, 0.5, _UNTRIED
            if count > 1 and role != forest.chance:
                forest.choosers[node], choosing = forest.choosers[node] if choosing else role, choosing + 1
            end, is_over = end + count, is_over or not count
            forest.bounds[node, role + 1], forest.values[node, role] = end, values[row, role]
        forest.sizes[ARMS], forest.is_shared[node], forest.solved[node] = end, choosing > 1, is_over


@kernel
def back_up(forest: Forest, leaves: Ints, results: NDArray[np.float32]) -> None:
    """Finish the simulations of some leaves, given their `results` of shape (leaves, roles)."""
    values = np.empty(results.shape[1], np.float32)
    for row, leaf in enumerate(leaves):
        _add_result(forest, leaf, results[row])
        node = leaf
        while (
            forest.solved[node] and forest.parents[node] != NONE and not forest.solved[forest.parents[node]]
        ):
            node, arm = forest.parents[node], forest.taken[node, forest.choosers[forest.parents[node]]]
            if not forest.is_shared[node] and _exact_values(forest, node, arm, values):
                forest.arms[arm].mean, forest.arms[arm].spread = values[forest.choosers[node]], 0
                _try_to_solve(forest, node)


@inner
def _add_result(forest: Forest, leaf: int, result: NDArray[np.float32]) -> None:
    """Add a result to the mean of each arm on the way to a leaf, unless that is exact."""
    node = np.int64(leaf)
    while forest.parents[node] != NONE:
        for role in range(len(result)):
            arm = forest.arms[forest.taken[node, role]]
            arm.results += 1
            arm.mean += (result[role] - arm.mean) / arm.results if arm.spread else np.float32(0)
        node = forest.parents[node]


@inner
def _exact_values(forest: Forest, node: int, arm: int, values: NDArray[np.float32]) -> bool:
    """Put the mean values of the children of a chooser's arm in `values`, and return whether all are solved."""
    chance, child, found = forest.chance, np.int64(forest.arms[arm].child), 0
    rolls = 1 if chance == NONE else forest.bounds[node, chance + 1] - forest.bounds[node, chance]
    for role in range(len(values)):
        values[role] = 0
    while child != NONE:
        for role in range(len(values)):
            values[role] += forest.values[child, role] / rolls
        child, found = forest.siblings[child], found + forest.solved[child]
    return found == rolls


@inner
def _try_to_solve(forest: Forest, node: int) -> None:
    """Solve a node if all its chooser's arms are exact, or one that is exact cannot be bettered."""
    arms, chooser, best, is_open = forest.arms, forest.choosers[node], NONE, False
    for arm in range(forest.bounds[node, chooser], forest.bounds[node, chooser + 1]):
        if arms[arm].spread:
            is_open = True
        elif best == NONE or arms[arm].mean > arms[best].mean:
            best = arm
    if not is_open or arms[best].mean >= _SURE:
        forest.solved[node] = _exact_values(forest, node, best, forest.values[node])


def best_moves(forest: Forest, roots: int, role: int, random: np.random.Generator) -> list[int]:
    """Return the move to play at each root for the role in a given place.

    It is the one with the highest lower bound. Where others choose too, it is drawn in proportion to the visits.
    """
    moves = []
    for root in range(roots):
        arms = forest.arms[forest.bounds[root, role] : forest.bounds[root, role + 1]]
        visits = arms["visits"].astype(np.float64)
        if forest.is_shared[root]:
            weights = visits * (visits >= _FAVOURED * visits.max())
            arm = random.choice(len(arms), p=weights / weights.sum())
        else:
            arm = np.lexsort((visits, arms["mean"] - _CAUTION * arms["spread"]))[-1]
        moves.append(int(arms["move"][arm]))
    return moves
