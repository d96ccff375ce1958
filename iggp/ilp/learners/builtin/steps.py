"""Proposing the next step of a clause: a test, perhaps after openers, judged on a sample of its cases.

An opener, such as a successor or the move made, gains nothing by itself. So the likeliest chains of them are
*probed*: joined to the sample, which is then scanned for tests of the new variables.
"""

import heapq
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from iggp.ilp.learners.builtin.bias import Bias
from iggp.ilp.learners.builtin.bits import Bits, Floats, Ints, size
from iggp.ilp.learners.builtin.cases import Cases
from iggp.ilp.learners.builtin.clauses import Body, Literal
from iggp.ilp.learners.builtin.index import MAX_ARITY
from iggp.ilp.learners.builtin.matching import MAX_VARIABLES, Table, join, ordered, plan_of
from iggp.ilp.learners.builtin.scanning import TESTS, scan
from iggp.ilp.learners.builtin.shortlists import (
    ARGS,
    EXCEPTED,
    KEY,
    LOW,
    NEGATIVE,
    POSITIVE,
    RELATION,
    SCORE,
    Request,
)

_SAMPLED_CASES = 100
_CLAUSE_ROWS, _PROBE_ROWS = 8000, 2000
_FEWEST_CASES = 8
_MOST_OPENERS = 4
_DEPTH_PRICE, _PAIR_PRICE, _REPEAT_PRICE, _LUCK_PRICE = 0.3, 0.5, 0.15, 0.3

Row: TypeAlias = list[float]
"""A literal as a scan lists it."""


@dataclass
class Effort:
    """How hard to search, in what language and until when."""

    cases: Cases
    bias: Bias
    rng: np.random.Generator
    deadline: float
    noise: float
    probes: int
    """How many chains of openers to try for each step."""
    dives: int
    """How many ways to grow each clause."""
    breadth: float = 1.0
    """How much a step is held to keeping its positives."""
    allowance: float = 1.0
    """The most that the arguments of a literal may cost."""
    scans: int = 0
    """How many more scans may be made. Unlike the time, this is the same on every run."""

    def is_spent(self) -> bool:
        return self.scans <= 0 or self.is_late()

    def is_late(self) -> bool:
        return time.process_time() >= self.deadline


class Step(NamedTuple):
    literals: Body
    excepted: bool
    """Whether the literals make an exception, instead of joining the body."""


class _Probe(NamedTuple):
    openers: Body
    table: Table
    total: int
    needed: tuple[int, int]


def propose(effort: Effort, body: Body, positives: Bits, negatives: Bits, support: float) -> list[Step]:
    """The best-looking steps for a body with these cases, among those that keep a share of the positives."""
    return _Proposer(effort, body, positives, negatives, support).steps()


class _Proposer:
    def __init__(self, effort: Effort, body: Body, positives: Bits, negatives: Bits, support: float) -> None:
        self.effort, self.world, self.support = effort, effort.cases.world, support
        self.body = ordered(body, effort.cases.arity, self.world)
        self.sizes = size(positives), size(negatives)
        self.sample = self._draw(positives, negatives)
        self.scores: dict[Step, float] = {}
        self.best = 0.0
        self.is_settled = False
        self.queue: list[tuple[float, int, _Probe, Row, bool]] = []
        self.tickets = count()

    def steps(self) -> list[Step]:
        root: _Probe | None = self.sample
        variables = len(self.effort.bias.sorts(self.body))
        for step in plan_of(self.body, self.effort.cases.arity):
            root = root and self._joined(root, step[None], variables, _CLAUSE_ROWS)
        if not root:
            return []
        firsts = self._visit(root, 0.0, min(24 + self.effort.probes, 150))
        left = float(self.effort.probes)
        while self.queue and left > 0 and not self.is_settled and not self.effort.is_late():
            price, _, parent, row, is_pair = heapq.heappop(self.queue)
            left -= 0.3
            if probe := self._opened(parent, self._literal(row), is_pair):
                left -= 0.3 + len(probe.table.words) / 500  # a large table counts as several probes
                more = min(4 + self.effort.probes // 8, 16) if len(probe.openers) < _MOST_OPENERS else 0
                self._visit(probe, price + _DEPTH_PRICE, more)
                if parent is root:
                    self._pair(probe, price, firsts, row)
        return heapq.nlargest(TESTS, self.scores, key=self.scores.__getitem__)

    def _draw(self, positives: Bits, negatives: Bits) -> _Probe:
        """A table of sampled cases, with the two kinds evenly mixed, so that any first part will do as well."""
        cases, rng = self.effort.cases, self.effort.rng
        (good, good_bits), (bad, bad_bits) = (
            cases.sample(c, _SAMPLED_CASES, rng) for c in (positives, negatives)
        )
        order = np.argsort(np.concatenate([rng.permutation(len(each)) / len(each) for each in (good, bad)]))
        groups, masks = np.concatenate([good, bad])[order], np.concatenate([good_bits, bad_bits])[order]
        self.shifts = (order >= len(good)) * NEGATIVE
        self.totals = [0, *np.cumsum(np.bitwise_count(masks) << self.shifts).tolist()]
        table = Table(cases.heads.take(groups, axis=1), cases.words[groups], masks, np.arange(len(groups)))
        return _Probe((), table, self.totals[-1], (0, 0))

    def _joined(self, probe: _Probe, plan: Ints, variables: int, limit: int) -> _Probe | None:
        """The probe after one more literal, unless too few of the cases then fit in a table."""
        table, cut = join(self.world.index, plan, probe.table, variables, limit)
        total, whole = probe.total if cut < 0 else self.totals[cut], self.totals[-1]
        parts = (total & LOW, whole & LOW), (total >> NEGATIVE, whole >> NEGATIVE)
        if not len(table.words) or any(part < min(_FEWEST_CASES, (full + 3) // 4) for part, full in parts):
            return None
        return probe._replace(table=table, total=total)

    def _opened(self, parent: _Probe, literal: Literal, is_pair: bool) -> _Probe | None:
        old = len(parent.table.values)
        if not literal.positive:
            probe = parent._replace(openers=(*parent.openers, literal))
            return self._joined(probe, plan_of((literal,), old), old, _PROBE_ROWS)
        new, opener = old + literal.args.count(0), literal.opened(old)
        if new > MAX_VARIABLES - MAX_ARITY:
            return None
        needed = (1 << new) - (1 << old), parent.needed[0] if is_pair else 0
        probe = _Probe((*parent.openers, opener), parent.table, parent.total, needed)
        return self._joined(probe, plan_of((opener,), old), new, _PROBE_ROWS)

    def _pair(self, probe: _Probe, price: float, firsts: list[tuple[float, Row]], own: Row) -> None:
        """Queue a second opener that has nothing to do with the first, for tests that relate the two."""
        for other, row in firsts[:12]:
            relation = self.world.relations[int(row[RELATION])]
            if row is not own and other <= price + 0.3 and (relation.bits is not None or relation.arity == 1):
                self._push(price + other + _PAIR_PRICE, probe, row, is_pair=True)

    def _push(self, price: float, probe: _Probe, row: Row, is_pair: bool) -> None:
        heapq.heappush(self.queue, (price, next(self.tickets), probe, row, is_pair))

    def _visit(self, probe: _Probe, price: float, openers: int) -> list[tuple[float, Row]]:
        """Scan a probe: note its tests, and queue its openers. These are returned with their prices."""
        bias, request = self.effort.bias, self._request(probe)
        self.effort.scans -= 1
        sorts = bias.sorts((*self.body, *probe.openers))
        tests, found = scan(self.world.index, bias.prices, probe.table, self.shifts, sorts, request, openers)
        for row in _best_first(tests):
            self._note(probe, row)
        priced = self._priced(found)
        for own, row in priced:
            self._push(price + own, probe, row, is_pair=False)
        return sorted(priced)

    def _note(self, probe: _Probe, test: Row) -> None:
        """Keep a test. One that loses no positives and most negatives, with no opener, ends the probing."""
        self.scores[Step((*probe.openers, self._literal(test)), bool(test[EXCEPTED]))] = test[SCORE]
        if test[SCORE] > self.best:
            self.best, kept = test[SCORE], int(test[KEY])
            share = (kept & LOW) / (probe.total & LOW)
            left = (kept >> NEGATIVE) / (probe.total >> NEGATIVE)
            self.is_settled = share >= 1 - 2 * self.effort.noise and left <= (0 if probe.openers else 0.3)

    def _priced(self, openers: Floats) -> list[tuple[float, Row]]:
        """For variety, an opener's price rises with each better one of its relation, and by chance."""
        repeats: defaultdict[float, int] = defaultdict(int)
        priced = []
        for row, luck in zip(
            _best_first(openers), self.effort.rng.random(len(openers)).tolist(), strict=False
        ):
            price = -1 - math.log(row[SCORE]) + _REPEAT_PRICE * math.sqrt(repeats[row[RELATION]])
            repeats[row[RELATION]] += 1
            priced.append((max(price, 0) + _LUCK_PRICE * luck, row))
        return priced

    def _request(self, probe: _Probe) -> Request:
        positives, negatives = self.sizes
        return Request(
            total=probe.total,
            odds=negatives / positives,
            unseen=0.5 * (1 - (probe.total >> NEGATIVE) / negatives),
            breadth=self.effort.breadth,
            support=self.support * (0.85 if self.support < 1 else 1.0),
            floor=max(0.6 * self.best, 1e-9),
            spent=float(sum(map(self.world.literal_price, probe.openers))),
            allowance=self.effort.allowance * (0.72 if probe.openers else 1),
            first_needed=probe.needed[0],
            second_needed=probe.needed[1],
        )

    def _literal(self, row: Row) -> Literal:
        relation = int(row[RELATION])
        args = row[ARGS : ARGS + self.world.relations[relation].arity]
        return Literal(relation, tuple(map(int, args)), bool(row[POSITIVE]))


def _best_first(shortlist: Floats) -> list[Row]:
    return sorted((row for row in shortlist.tolist() if row[SCORE]), reverse=True)
