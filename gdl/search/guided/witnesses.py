"""Searching a game for states in which probes hold.

>>> import gdl
>>> from gdl.search.guided.monitor import Probe
>>> from gdl.search.exploring.exploration import Budget
>>> game = gdl.loads("(role r) (init a) (legal r go) (<= (next b) (true a)) (<= terminal (true b)) (goal r 0)")
>>> monitor = Monitor.of(game.reasoner.propnet(), game.rules, [Probe(((gdl.Literal(gdl.term("terminal")),),))])
>>> search = WitnessSearch(Exploration(game, Budget(100, 0, 0), seed=0), monitor, [1], np.random.default_rng(0))
>>> search.inspect(search.explored)
>>> [(trace.path(game), trace.end(game)) for trace in search.traces(0)]
[([{'r': 'go'}], (<State b>, None))]
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdl.ground.program import ABSENT
from gdl.jit import Ints
from gdl.search.exploring.exploration import GATES_PER_MOVE, Exploration, move_cost
from gdl.search.exploring.strategies import Heuristic, beam, merged, retrace
from gdl.search.exploring.tree import Expansion, Trace, Tree
from gdl.search.guided.heuristics import Heuristics, resemblance
from gdl.search.guided.monitor import Monitor
from gdl.search.guided.proofs import refute

_LITERALS_PER_MOVE = 5_000  # that a heuristic reads in the time of one move
_LEAST_BATCH = 4096  # moves
_DEPTH_COST = 1_000  # moves that take as long as the fixed work for each depth of a beam
_MOST_SPENT = 50_000_000  # on all beams, whose least width takes a game like chess far past each budget


class Witness(NamedTuple):
    """A state of a tree in which a probe holds, with the joint move that it needs, if any."""

    tree: Tree
    state: int
    last_move: Ints | None


class WitnessSearch:
    """Looks for witnesses of some probes. Each of its searches stops when none is wanted any more.

    Args:
        explored: An exploration of the game.
        monitor: The probes.
        wanted: How many different states to find for each probe, of shape (probes,), or one number for all.
        random: The source of all choices.
        decisive: How many of the first probes are such that one witness of any of them ends the search.
    """

    def __init__(
        self,
        explored: Exploration,
        monitor: Monitor,
        wanted: ArrayLike,
        random: np.random.Generator,
        decisive: int = 0,
    ) -> None:
        self.explored, self.game, self.monitor = explored, explored.game, monitor
        self._random, self._decisive = random, decisive
        self.wanted = np.where(monitor.atoms == ABSENT, 0, wanted).astype(np.int32)
        """How many more states each probe needs."""
        self.found: list[dict[bytes, Witness]] = [{} for _ in range(len(monitor))]
        """For each probe, a witness for each packed state."""
        self.productive: list[Expansion] = []
        """The batches of its own searches in which something was found."""
        self._spent = 0.0
        self._cost = move_cost(monitor.propnet) + len(monitor.circuit.gates) / GATES_PER_MOVE

    def traces(self, probe: int, most: int | None = None) -> list[Trace]:
        """Return how play reaches the witnesses of a probe, or the first `most` of them."""
        return [tree.trace(state, move) for tree, state, move in list(self.found[probe].values())[:most]]

    def unmet(self, probes: Iterable[int], fewer_than: float = math.inf) -> list[int]:
        """Return those of some probes that want more witnesses and have `fewer_than` so many, the least found first."""
        counts = {probe: len(self.found[probe]) for probe in probes if self.wanted[probe]}
        return sorted((probe for probe in counts if counts[probe] < fewer_than), key=counts.__getitem__)

    def inspect(self, batches: Iterable[Expansion]) -> None:
        """Look through some batches, for as long as anything is wanted."""
        for batch in batches:
            self._inspect(batch)
            if not self.wanted.any():
                return

    def retrace(self, traces: Sequence[Trace]) -> None:
        """Play some traces again, and try other moves all along them."""
        self._search(retrace(Tree(self.game), traces, self._random))

    def beam_to(
        self, probe: int, moves: int, by_level: bool = False, heuristic: Heuristic | None = None
    ) -> None:
        """Run a beam search for one probe, if it is still wanted.

        Args:
            probe: The probe.
            moves: About how many moves to make in a tiny game.
            by_level: Whether the probe's own heuristic goes by the levels of facts.
            heuristic: Another heuristic, to use in its place.
        """
        if self.wanted[probe] and self._spent < _MOST_SPENT:
            heuristic, literals = (heuristic, 0) if heuristic else self._heuristics.towards(probe, by_level)
            cost = self._cost + literals / _LITERALS_PER_MOVE
            tree, depth = Tree(self.game), self.explored.lengths.longest
            batches = beam(tree, moves / cost, depth, heuristic, self._random)
            self._search(takewhile(lambda _: self._spent < _MOST_SPENT, batches), probe, cost)

    def beam_to_each(self, probes: Iterable[int], moves: int, beams: float, by_level: bool = False) -> None:
        """Call `beam_to` on some probes in turn, until as many moves are spent as so many whole `beams` may make.

        A beam that gives some probe its first witness is free, for up to twice as many beams again.
        """
        limit, free = self._spent + beams * moves, 2 * beams
        for probe in probes:
            if self._spent < limit:
                spent, unseen = self._spent, self.found.count({})
                self.beam_to(probe, moves, by_level)
                if free > 0 and self.found.count({}) < unseen:
                    limit, free = limit + self._spent - spent, free - 1

    def solve(self, probes: Sequence[int], moves: int, beams: int) -> list[int]:
        """Ask the solver about some probes, and return those that it refutes, which are then wanted no more.

        For the first `beams` of the others, a beam of so many `moves` plays towards the state that the solver
        offers.
        """
        attempts = refute(self.game, self.monitor, probes, self.explored.sample()) if probes else {}
        refuted = [probe for probe in probes if attempts[probe].is_refuted]
        self.wanted[refuted] = 0
        offered = [(probe, state) for probe, (_, state) in attempts.items() if state is not None]
        for probe, state in offered[:beams]:
            self.beam_to(probe, moves, heuristic=resemblance(state))
        return refuted

    @cached_property
    def _heuristics(self) -> Heuristics:
        return Heuristics(self.monitor, self.game.starts)

    def _search(self, batches: Iterable[Expansion], probe: int | None = None, cost: float = 1) -> None:
        def counted(batch: Expansion) -> Expansion:
            self._spent += _DEPTH_COST + cost * len(batch.moves)
            return batch

        for batch in merged(map(counted, batches), _LEAST_BATCH) if self.wanted.any() else ():
            if self._inspect(batch):
                self.productive.append(batch)
            if not self.wanted.any() or (probe is not None and not self.wanted[probe]):
                return

    def _inspect(self, batch: Expansion) -> bool:
        """Keep what a batch has that is wanted, and say whether it had any."""
        tree, before = batch.tree, self.wanted.sum()
        for states, moves in (batch.fresh, None), (batch.sources, batch.moves):
            wanted = self.wanted * (self.monitor.on_move == (moves is not None))
            while wanted.any():
                rows, probes = self.monitor.hits(tree.rows[states], moves, wanted)
                for row, probe in zip(rows.tolist(), probes.tolist(), strict=True):
                    if self.wanted[probe]:
                        move = None if moves is None else moves[row].copy()
                        self._keep(probe, Witness(tree, int(states[row]), move))
                # A probe that filled its room with states seen before may hold in later ones.
                again = (np.bincount(probes, minlength=len(wanted)) >= wanted) & (self.wanted > 0)
                wanted = np.where(again, 16 * wanted, 0).astype(np.int32)
        return bool(self.wanted.sum() < before)

    def _keep(self, probe: int, witness: Witness) -> None:
        if self.found[probe].setdefault(witness.tree.rows[witness.state].tobytes(), witness) is witness:
            self.wanted[probe] -= 1
            if probe < self._decisive:
                self.wanted[:] = 0
