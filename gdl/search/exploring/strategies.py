"""Ways to grow a tree: breadth first, by random play, and by a beam that follows a heuristic or seeks variety."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.lanes import LANES, lowest_bit
from gdl.engines.spaces import breadth_first
from gdl.jit import Ints, kernel
from gdl.play.playouts import MoveBias
from gdl.search.exploring.tree import Expansion, Trace, Tree

Heuristic: TypeAlias = Callable[[Packed], NDArray[np.float32]]
"""How far each state seems from what is wanted."""

BATCH = 1 << 15
_MOVES_PER_STATE = 10  # what a breadth-first search may spend, on average
_LAYERS_AHEAD = 3  # that a growing search is taken to have left, at least
_LARGE = 50_000  # states
_BRANCHES = 48  # joint moves that a beam tries in one state
_LEAST_WIDTH = 192  # of a beam, in joint moves at each depth
_MAX_DEPTH = 400


def nearest_first(
    tree: Tree, max_states: int, length: Callable[[], float]
) -> Generator[Expansion, None, bool]:
    """Make every joint move, breadth first, and return whether all the game's states fitted in the budget.

    It stops early if the layers still grow, and the budget would not last for a few more.

    Args:
        tree: A new tree, to grow.
        max_states: The budget.
        length: Gives the depth of a usual game. Once the search is large, the budget must last until that depth.
    """
    yield tree.roots()
    moves_left = float(_MOVES_PER_STATE * max_states)
    for depth, (layer, frontiers) in enumerate(breadth_first(tree, BATCH), 1):
        for frontier in frontiers:
            moves_left -= frontier.counts.sum()
            if moves_left < 0 or len(tree) > max_states:
                return False
            yield tree.step(*tree.joint_moves(frontier))
        found = len(tree) - layer.stop
        ahead = max(_LAYERS_AHEAD, length() - depth if len(tree) > _LARGE else 0)
        if found > len(layer) and len(tree) + ahead * found * min(found / len(layer), ahead) > max_states:
            return False
    return True


def random_play(tree: Tree, moves: int, random: np.random.Generator) -> Iterator[Expansion]:
    """Grow a tree by about so many `moves` of random games, played side by side, and yield the expansions.

    In half of the games every legal move is as likely as any other. In the others each role has a bias.
    """
    yield tree.roots()
    games, played = max(len(tree.starts), LANES), 0
    left = moves
    while left > 0:
        states = np.resize(tree.starts, games)
        bias = MoveBias.at_random((games, len(tree.propnet.roles)), random)
        bias.spreads[::2] = 1
        for _ in range(max(_MAX_DEPTH, left // games)):
            frontier = tree.frontier(states)
            going = frontier.counts > 0
            left -= len(states)
            if not going.any():
                break
            if not going.all():
                frontier, bias = frontier.take(going), MoveBias(bias.starts[going], bias.spreads[going])
            yield (batch := tree.expand_drawn(frontier, bias.draw(random)))
            states = batch.targets
        played += games
        games = min(BATCH, max(LANES, left * played // (moves - left)))
        left *= left > moves / 10


def merged(batches: Iterable[Expansion], size: int) -> Generator[Expansion, None, None]:
    """Yield the same expansions, all of one tree, joined until each but the last has at least `size` moves."""
    parts: list[Expansion] = []
    moves = 0
    for batch in batches:
        parts.append(batch)
        moves += len(batch.moves)
        if moves >= size:
            yield Expansion.join(parts)
            parts, moves = [], 0
    if parts:
        yield Expansion.join(parts)


def retrace(tree: Tree, traces: Sequence[Trace], random: np.random.Generator) -> Iterator[Expansion]:
    """Grow a tree by the moves of some traces, and by others that are legal on the way, and yield the expansions."""
    traces = sorted(traces, key=lambda trace: -len(trace.moves))
    states = tree.starts[[trace.start for trace in traces]]
    yield tree.roots()
    for depth in range(len(traces[0].moves) if traces else 0):
        moves = np.array([trace.moves[depth] for trace in traces if depth < len(trace.moves)])
        batch = tree.step(states[: len(moves)], moves)
        yield batch
        yield tree.expand_some(tree.frontier(np.unique(batch.sources)), _BRANCHES, random)
        states = batch.targets


def beam(
    tree: Tree, moves: float, depth: int, heuristic: Heuristic | None, random: np.random.Generator
) -> Iterator[Expansion]:
    """Run a beam search, and yield the expansion at each depth.

    It goes on from the states that the heuristic likes best, and from some that have a rare fact.

    Args:
        tree: A new tree, to grow.
        moves: About how many joint moves to make, which sets the beam's width. It may go on to twice as many.
        depth: How many moves a game is taken to last.
        heuristic: What ranks the states, or None to seek variety alone.
        random: What breaks ties, and chooses among many joint moves.
    """
    width = max(_LEAST_WIDTH, int(moves / depth))
    batch, moves_left = tree.roots(), 2 * width * depth
    yield batch
    for _ in range(_MAX_DEPTH):
        frontier = tree.frontier(batch.fresh)
        frontier = frontier.take(frontier.counts > 0)
        if moves_left <= 0 or not len(frontier.states):
            return
        if np.minimum(frontier.counts, _BRANCHES).sum() > width:
            frontier = frontier.take(_ranking(tree.rows[frontier.states], heuristic, random))
            spent = np.cumsum(np.minimum(frontier.counts, _BRANCHES))
            frontier = frontier.take(slice(1 + int(np.searchsorted(spent, width))))
        batch = tree.expand_some(frontier, _BRANCHES, random)
        moves_left -= len(batch.moves)
        yield batch


def _ranking(rows: Packed, heuristic: Heuristic | None, random: np.random.Generator) -> NDArray[np.intp]:
    """The order in which to keep states. With a heuristic, every third is there for its rare fact."""
    ties = random.random(len(rows))
    order = np.argsort(ties + heuristic(rows) if heuristic else ties, kind="stable")
    varied = np.argsort(_sightings(rows[order]), kind="stable")
    if not heuristic:
        return order[varied]
    turns = np.arange(len(rows))
    turns[varied] = np.minimum(varied, 2 * turns)
    return order[np.argsort(turns, kind="stable")]


@kernel
def _sightings(rows: Packed) -> Ints:
    """For each state, how many of those before it have its rarest fact."""
    seen = np.zeros(64 * rows.shape[1], np.int32)
    fewest = np.full(len(rows), len(rows), np.int32)
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            bits = rows[row, word]
            while bits:
                fact = 64 * word + lowest_bit(bits)
                fewest[row] = min(fewest[row], seen[fact])
                seen[fact] += 1
                bits &= bits - np.uint64(1)
    return fewest
