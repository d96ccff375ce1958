"""Ways to grow a tree: breadth first, by random play, and by a beam that follows a guide or seeks variety."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.lanes import LANES, lowest_bit
from gdl.jit import Ints, kernel
from gdl.play.playouts import Bias
from gdl.search.exploring.tree import Batch, Line, Tree

Guide: TypeAlias = Callable[[Packed], NDArray[np.float32]]
"""How far each state seems from what is wanted."""

BATCH = 1 << 15
_MOVES_PER_STATE = 10  # what a breadth-first search may spend, on average
_LAYERS_AHEAD = 3  # that a growing search is taken to have left, at least
_LARGE = 50_000  # states
_BRANCHES = 48  # joint moves that a beam tries in one state
_LEAST_WIDTH = 192  # of a beam, in joint moves at each depth
_MAX_DEPTH = 400


def breadth_first(
    tree: Tree, max_states: int, length: Callable[[], float] = float
) -> Generator[Batch, None, bool]:
    """Every state and joint move, the nearest first. Returns whether they all fitted in the budget.

    It stops early if the layers still grow, and the budget would not last for a few more. Once the search is large,
    it must last until the depth that `length` gives, which is that of a usual game.
    """
    yield tree.opening()
    done, depth, moves_left = 0, 0, float(_MOVES_PER_STATE * max_states)
    while done < len(tree):
        layer = range(done, len(tree))
        for first in layer[::BATCH]:
            options = tree.options(np.arange(first, min(first + BATCH, layer.stop), dtype=np.int32))
            cuts = np.flatnonzero(np.diff(np.cumsum(options.counts) // BATCH, prepend=0, append=-1))
            for start, stop in zip([0, *cuts], cuts, strict=False):
                part = options.take(slice(start, stop))
                moves_left -= part.counts.sum()
                if moves_left < 0 or len(tree) > max_states:
                    return False
                yield tree.make_all(part)
        done, found, depth = layer.stop, len(tree) - layer.stop, depth + 1
        ahead = max(_LAYERS_AHEAD, length() - depth if len(tree) > _LARGE else 0)
        if found > len(layer) and len(tree) + ahead * found * min(found / len(layer), ahead) > max_states:
            return False
    return True


def random_play(tree: Tree, moves: int, random: np.random.Generator) -> Iterator[Batch]:
    """About this many moves of random games, played side by side.

    In half of the games every legal move is as likely as any other. In the others each role has a bias.
    """
    yield tree.opening()
    games, played = max(len(tree.starts), LANES), 0
    left = moves
    while left > 0:
        states = np.resize(tree.starts, games)
        bias = Bias.at_random((games, len(tree.machine.roles)), random)
        bias.spreads[::2] = 1
        for _ in range(max(_MAX_DEPTH, left // games)):
            options = tree.options(states)
            going = options.counts > 0
            left -= len(states)
            if not going.any():
                break
            if not going.all():
                options, bias = options.take(going), Bias(bias.starts[going], bias.spreads[going])
            yield (batch := tree.make_drawn(options, bias.draw(random)))
            states = batch.targets
        played += games
        games = min(BATCH, max(LANES, left * played // (moves - left)))
        left *= left > moves / 10


def merged(batches: Iterable[Batch], size: int) -> Generator[Batch, None, None]:
    """The same batches, all of one tree, joined until each but the last has at least `size` moves."""
    parts: list[Batch] = []
    moves = 0
    for batch in batches:
        parts.append(batch)
        moves += len(batch.moves)
        if moves >= size:
            yield Batch.join(parts)
            parts, moves = [], 0
    if parts:
        yield Batch.join(parts)


def retrace(tree: Tree, lines: Sequence[Line], random: np.random.Generator) -> Iterator[Batch]:
    """The moves of some lines, and the others that are legal on the way."""
    lines = sorted(lines, key=lambda line: -len(line.moves))
    states = tree.starts[[line.start for line in lines]]
    yield tree.opening()
    for depth in range(len(lines[0].moves) if lines else 0):
        moves = np.array([line.moves[depth] for line in lines if depth < len(line.moves)])
        batch = tree.make(states[: len(moves)], moves)
        yield batch
        yield tree.make_some(tree.options(np.unique(batch.sources)), _BRANCHES, random)
        states = batch.targets


def beam(
    tree: Tree, moves: float, depth: int, guide: Guide | None, random: np.random.Generator
) -> Iterator[Batch]:
    """At each depth, go on from the states that the guide likes best, and from some that have a rare fact.

    The beam is as wide as makes about this many `moves` in a game of this `depth`. It may go on to twice as many.
    """
    width = max(_LEAST_WIDTH, int(moves / depth))
    batch, moves_left = tree.opening(), 2 * width * depth
    yield batch
    for _ in range(_MAX_DEPTH):
        options = tree.options(batch.fresh)
        options = options.take(options.counts > 0)
        if moves_left <= 0 or not len(options.states):
            return
        if np.minimum(options.counts, _BRANCHES).sum() > width:
            options = options.take(_ranking(tree.rows[options.states], guide, random))
            spent = np.cumsum(np.minimum(options.counts, _BRANCHES))
            options = options.take(slice(1 + int(np.searchsorted(spent, width))))
        batch = tree.make_some(options, _BRANCHES, random)
        moves_left -= len(batch.moves)
        yield batch


def _ranking(rows: Packed, guide: Guide | None, random: np.random.Generator) -> NDArray[np.intp]:
    """The order in which to keep states. With a guide, every third is there for its rare fact."""
    ties = random.random(len(rows))
    order = np.argsort(ties + guide(rows) if guide else ties, kind="stable")
    varied = np.argsort(_sightings(rows[order]), kind="stable")
    if not guide:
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
