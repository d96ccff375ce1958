"""Searching a game for states in which probes hold.

>>> import gdl
>>> from gdl.search.guided.gauge import Probe
>>> from gdl.search.exploring.exploration import Budget
>>> game = gdl.loads("(role r) (init a) (legal r go) (<= (next b) (true a)) (<= terminal (true b)) (goal r 0)")
>>> gauge = Gauge.of(game.machine, game.rules, [Probe(((gdl.Literal(gdl.term("terminal")),),))])
>>> hunt = Hunt(Exploration(game, Budget(100, 0, 0), seed=0), gauge, [1], np.random.default_rng(0))
>>> hunt.inspect(hunt.explored)
>>> [(line.path(game), line.end(game)) for line in hunt.lines(0)]
[([{'r': 'go'}], (<State b>, None))]
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdl.jit import Ints
from gdl.search.exploring.exploration import GATES_PER_MOVE, Exploration, move_cost
from gdl.search.exploring.strategies import Guide, beam, merged, retrace
from gdl.search.exploring.tree import Batch, Line, Tree
from gdl.search.guided.gauge import ABSENT, Gauge
from gdl.search.guided.guides import Guides, resemblance
from gdl.search.guided.proofs import refute

_LITERALS_PER_MOVE = 5_000  # that a guide reads in the time of one move
_LEAST_BATCH = 4096  # moves
_DEPTH_COST = 1_000  # moves that take as long as the fixed work for each depth of a beam


class Find(NamedTuple):
    """A state of a tree in which a probe holds, with the joint move that it needs, if any."""

    tree: Tree
    state: int
    then: Ints | None


class Hunt:
    """Looks for `wanted[probe]` different states for each probe. Each search stops when none is wanted any more.

    The first find of any of the first `decisive` probes ends the hunt.
    """

    def __init__(
        self,
        explored: Exploration,
        gauge: Gauge,
        wanted: ArrayLike,
        random: np.random.Generator,
        decisive: int = 0,
    ) -> None:
        self.explored, self.game, self.gauge = explored, explored.game, gauge
        self._random, self._decisive = random, decisive
        self.wanted = np.where(gauge.atoms == ABSENT, 0, wanted).astype(np.int32)
        """How many more states each probe needs."""
        self.found: list[dict[bytes, Find]] = [{} for _ in range(len(gauge))]
        """For each probe, a find for each packed state."""
        self.fruitful: list[Batch] = []
        """The batches of its own searches in which something was found."""
        self._spent = 0.0
        self._cost = move_cost(gauge.machine) + len(gauge.circuit.gates) / GATES_PER_MOVE

    def lines(self, probe: int, most: int | None = None) -> list[Line]:
        """How play reaches what was found for a probe, or the first `most` finds."""
        return [tree.line(state, then) for tree, state, then in list(self.found[probe].values())[:most]]

    def wanting(self, probes: Iterable[int], fewer_than: float = math.inf) -> list[int]:
        """Those of the probes that want more states and have fewer than this many, the least found first."""
        counts = {probe: len(self.found[probe]) for probe in probes if self.wanted[probe]}
        return sorted((probe for probe in counts if counts[probe] < fewer_than), key=counts.__getitem__)

    def inspect(self, batches: Iterable[Batch]) -> None:
        """Look through some batches, for as long as anything is wanted."""
        for batch in batches:
            self._inspect(batch)
            if not self.wanted.any():
                return

    def retrace(self, lines: Sequence[Line]) -> None:
        """Play some lines again, and try other moves all along them."""
        self._search(retrace(Tree(self.game), lines, self._random))

    def chase(self, probe: int, moves: int, patient: bool = False, guide: Guide | None = None) -> None:
        """Search with a beam of about this many moves, guided towards one probe, or by the given guide."""
        if self.wanted[probe]:
            guide, literals = (guide, 0) if guide else self._guides.towards(probe, patient)
            cost = self._cost + literals / _LITERALS_PER_MOVE
            self._search(
                beam(Tree(self.game), moves / cost, self.explored.lengths.longest, guide, self._random),
                probe,
                cost,
            )

    def chase_each(self, probes: Iterable[int], moves: int, beams: float, patient: bool = False) -> None:
        """Chase probes in turn, until as many moves are spent as some whole `beams` may make.

        A chase that gives some probe its first find is free, for up to twice as many beams again.
        """
        limit, free = self._spent + beams * moves, 2 * beams
        for probe in probes:
            if self._spent < limit:
                spent, unseen = self._spent, self.found.count({})
                self.chase(probe, moves, patient)
                if free > 0 and self.found.count({}) < unseen:
                    limit, free = limit + self._spent - spent, free - 1

    def solve(self, probes: Sequence[int], moves: int, beams: int) -> list[int]:
        """Ask the solver about some probes, and return those that it refutes, which are then wanted no more.

        For the first few of the others, a beam plays towards the state that the solver offers.
        """
        findings = dict(
            zip(
                probes,
                refute(self.game, self.gauge, probes, self.explored.sample()) if probes else (),
                strict=True,
            )
        )
        refuted = [probe for probe in probes if findings[probe].is_refuted]
        self.wanted[refuted] = 0
        lures = [(probe, finding.lure) for probe, finding in findings.items() if finding.lure is not None]
        for probe, lure in lures[:beams]:
            self.chase(probe, moves, guide=resemblance(lure))
        return refuted

    @cached_property
    def _guides(self) -> Guides:
        return Guides(self.gauge, self.game.starts)

    def _search(self, batches: Iterable[Batch], probe: int | None = None, cost: float = 1) -> None:
        def counted(batch: Batch) -> Batch:
            self._spent += _DEPTH_COST + cost * len(batch.moves)
            return batch

        for batch in merged(map(counted, batches), _LEAST_BATCH) if self.wanted.any() else ():
            if self._inspect(batch):
                self.fruitful.append(batch)
            if not self.wanted.any() or (probe is not None and not self.wanted[probe]):
                return

    def _inspect(self, batch: Batch) -> bool:
        """Keep what a batch has that is wanted, and say whether it had any."""
        tree, before = batch.tree, self.wanted.sum()
        for states, moves in (batch.fresh, None), (batch.sources, batch.moves):
            wanted = self.wanted * (self.gauge.on_move == (moves is not None))
            while wanted.any():
                rows, probes = self.gauge.hits(tree.rows[states], moves, wanted)
                for row, probe in zip(rows.tolist(), probes.tolist(), strict=True):
                    if self.wanted[probe]:
                        self._keep(
                            probe, Find(tree, int(states[row]), None if moves is None else moves[row].copy())
                        )
                # A probe that filled its room with states seen before may hold in later ones.
                again = (np.bincount(probes, minlength=len(wanted)) >= wanted) & (self.wanted > 0)
                wanted = np.where(again, 16 * wanted, 0).astype(np.int32)
        return bool(self.wanted.sum() < before)

    def _keep(self, probe: int, find: Find) -> None:
        if self.found[probe].setdefault(find.tree.rows[find.state].tobytes(), find) is find:
            self.wanted[probe] -= 1
            if probe < self._decisive:
                self.wanted[:] = 0
