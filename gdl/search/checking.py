"""Choosing the examples on which to check a function that stands for a target, and putting them to it in batches."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import unpack
from gdl.ground.extension import Extension
from gdl.language.rules import MOVE_TARGETS
from gdl.language.terms import Symbol
from gdl.search.exploring.exploration import Exploration
from gdl.search.exploring.tree import Trace
from gdl.search.guided.monitor import Monitor
from gdl.search.guided.witnesses import Witness, WitnessSearch

FirstWrong: TypeAlias = Callable[[NDArray[np.bool_], NDArray[np.bool_]], int | None]
"""Takes which of `Game.possible_atoms` hold in some examples, and gives the first example that is wrong, if any.

The first array is for `true`, and then `does` if the target is about moves, with shape (examples, inputs). The
second is for the target, with shape (examples, atoms).
"""

_FIRST_BATCH, _LARGEST_BATCH, _GROWTH = 64, 16_384, 4  # examples, and the ratio of one batch to the last
_CELLS = 1 << 24  # truth values held at a time
_MAX_RULES = 2_000  # ground rules that each get a probe
_WITNESSES = 5  # for each probe


class Checklist:
    """Examples of a target: all that were explored, nearest first, or else a sample of them and then rare ones.

    The rare ones, which are at most half, have each atom of the target true and each of its ground rules firing.

    Args:
        explored: An exploration of the game, which is run to its end.
        target: The relation that is to be checked.
        most: The most examples to have.
    """

    def __init__(self, explored: Exploration, target: Symbol, most: int) -> None:
        propnet, random = explored.game.reasoner.propnet(), np.random.default_rng(0)
        self._propnet, self._on_move = propnet, target[0] in MOVE_TARGETS
        extended, numbers = Extension(propnet.program), propnet.program.atoms(target)
        atoms = extended.literals(map(numbers.get, propnet.atoms(target)))
        self._labels = Monitor(propnet, extended.program, atoms, self._on_move)
        batches = list(explored)
        states = [batch.sources if self._on_move else batch.fresh for batch in batches]
        bounds = np.cumsum([0, *map(len, states)])
        self.is_complete = explored.is_complete and int(bounds[-1]) <= most
        """Whether they are all the game's reachable examples."""
        self._reachable = len(explored.tree)
        rare: list[Witness] = []
        if bounds[-1] > most:
            rules = extended.rules_of(np.array(list(numbers.values()), np.int32), _MAX_RULES, random)
            probes = Monitor(propnet, extended.program, np.append(atoms, rules), self._on_move)
            rare = _rarest(WitnessSearch(explored, probes, _WITNESSES, random))[: most // 2]
        chosen = np.sort(random.choice(bounds[-1], min(bounds[-1], most - len(rare)), replace=False))
        picks = np.split(chosen, np.searchsorted(chosen, bounds[1:-1]))
        parts = [
            (batch.tree, own[pick - first], batch.moves[pick - first] if self._on_move else None)
            for batch, own, pick, first in zip(batches, states, picks, bounds, strict=False)
        ]
        parts += [
            (tree, np.array([state]), None if move is None else move[None]) for tree, state, move in rare
        ]
        self._trees = [tree for tree, _, _ in parts]
        self._ends = np.cumsum([len(own) for _, own, _ in parts])
        self._states = np.concatenate([own for _, own, _ in parts])
        self._rows = np.concatenate([tree.rows[own] for tree, own, _ in parts])
        self._moves = np.concatenate([made for _, _, made in parts]) if self._on_move else None

    def run(self, first_wrong: FirstWrong) -> tuple[Trace | None, int]:
        """Return the way to the first example that is wrong, if any, and how many different states were checked."""
        propnet, first, size = self._propnet, 0, _FIRST_BATCH
        largest = min(_LARGEST_BATCH, 1 + _CELLS // (1 + len(propnet.inputs) + len(self._labels)))
        while first < len(self._rows):
            batch = slice(first, first + min(size, largest))
            rows, moves = self._rows[batch], None if self._moves is None else self._moves[batch]
            inputs = unpack(rows, len(propnet.facts))
            if moves is not None:
                made = np.zeros((len(rows), propnet.role_starts[-1]), np.bool_)
                np.put_along_axis(made, moves + propnet.role_starts[:-1], True, axis=1)
                inputs = np.hstack([inputs, made])
            if (wrong := first_wrong(inputs, self._labels.table(rows, moves))) is not None:
                tree = self._trees[np.searchsorted(self._ends, first + wrong, side="right")]
                trace = tree.trace(int(self._states[first + wrong]), None if moves is None else moves[wrong])
                return trace, len(np.unique(self._rows[: first + wrong + 1], axis=0))
            first, size = batch.stop, min(size * _GROWTH, largest)
        return None, self._reachable if self.is_complete else len(np.unique(self._rows, axis=0))


def _rarest(search: WitnessSearch) -> list[Witness]:
    """Witnesses of a search's probes among the explored states: the first of each probe, then the second, and so on."""
    search.inspect(search.explored)
    found = sorted((list(witnesses.values()) for witnesses in search.found), key=len)
    ranked = (each[rank] for rank in range(_WITNESSES) for each in found if rank < len(each))
    return list({(each.tree, each.state, str(each.last_move)): each for each in ranked}.values())
