"""Proposing refinements of a clause: a test, perhaps after openers, judged on a sample of its cases.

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

from iggp.ilp.learners.builtin.coverage.bits import Bits, Floats, Ints, size
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import ANY, Body, BodyLiteral
from iggp.ilp.learners.builtin.coverage.index import MAX_ARITY
from iggp.ilp.learners.builtin.coverage.matching import MAX_VARIABLES, BindingTable, join, ordered, plan_of
from iggp.ilp.learners.builtin.refinement import shortlists
from iggp.ilp.learners.builtin.refinement.bias import LiteralBias
from iggp.ilp.learners.builtin.refinement.scanning import TESTS, scan
from iggp.ilp.learners.builtin.refinement.shortlists import ARGS, LOW, NEGATIVE, RELATION, SCORE, ScanRequest

_SAMPLED_CASES = 100  # of each sign
_CLAUSE_ROWS, _PROBE_ROWS = 8000, 2000  # the most bindings for the clause itself, and after an opener
_FEWEST_CASES = 8  # of each sign that must fit in those rows, unless that is over a quarter of the sample
_MOST_OPENERS = 4
_FIRST_OPENERS, _MOST_FIRST_OPENERS = 24, 150  # to shortlist for the clause: one more for each probe
_LATER_OPENERS, _MOST_LATER_OPENERS, _PROBES_AN_OPENER = 4, 16, 8  # the same after an opener
_JOIN_COST, _SCAN_COST, _ROWS_A_PROBE = 0.3, 0.3, 500  # in probes: a large table counts as several
_DEPTH_PRICE = 0.3  # so that short chains are probed first
_PAIR_PRICE = 0.5  # two unrelated openers multiply the rows
_PAIRED_OPENERS, _PAIR_SLACK = 12, 0.3  # a partner is among the cheapest, and not much dearer than the first
_REPEAT_PRICE, _LUCK_PRICE = 0.15, 0.3  # both vary the openers that are probed
_SETTLING_SHARE = 0.3  # of the negatives: a plain test that leaves no more ends the probing
_UNSEEN_NEGATIVES = 0.5  # a test that is perfect on a sample may not be so on all cases
_SUPPORT_SLACK = 0.85  # a sample may understate the share of positives that a test keeps
_FLOOR_SHARE = 0.6  # of the best score so far, below which a test is not worth noting
_OPENED_ALLOWANCE = 0.72  # after an opener there are more variables, and so more literals to try

Entry: TypeAlias = list[float]
"""A literal as a scan lists it."""


@dataclass
class SearchEffort:
    """How hard to search, in what language and until when."""

    cases: Cases
    bias: LiteralBias
    rng: np.random.Generator
    deadline: float
    noise: float
    probes: int
    """How many chains of openers to try for each refinement."""
    dives: int
    """How many ways to grow each clause."""
    breadth: float = 1.0
    """The power of the share of positives that a refinement keeps, in its gain."""
    allowance: float = 1.0
    """The most that the arguments of a literal may cost."""
    scans: int = 0
    """How many more scans may be made. Unlike the time, this is the same on every run."""

    def is_spent(self) -> bool:
        """Return whether the scans or the time have run out."""
        return self.scans <= 0 or self.is_late()

    def is_late(self) -> bool:
        """Return whether the process's CPU time has passed the deadline."""
        return time.process_time() >= self.deadline


class Refinement(NamedTuple):
    """Literals to add to a clause: any openers, and then a test."""

    literals: Body
    excepted: bool
    """Whether the literals make an exception, instead of joining the body."""


class _Probe(NamedTuple):
    """A chain of openers with the sample's bindings after it. The other fields are as in `ScanRequest`."""

    openers: Body
    table: BindingTable
    total: int
    first_needed: int = 0
    second_needed: int = 0


class Proposer:
    """The search for refinements of `body` that keep at least the share `support` of its positives.

    `cases` holds the positives and the negatives that the body covers, each of shape (groups,).
    """

    def __init__(self, effort: SearchEffort, body: Body, cases: tuple[Bits, Bits], support: float) -> None:
        self.effort, self.database, self.support = effort, effort.cases.database, support
        self.body = ordered(body, effort.cases.arity, self.database)
        self.positives, self.negatives = map(size, cases)
        self.sample = self._draw(cases)
        self.scores: dict[Refinement, float] = {}
        self.best = 0.0
        self.is_settled = False
        self.queue: list[tuple[float, int, _Probe, Entry, bool]] = []
        self.tickets = count()

    def refinements(self) -> list[Refinement]:
        """Probe the cheapest chains of openers, and return the refinements that score highest, the best first."""
        root: _Probe | None = self.sample
        variables = len(self.effort.bias.sorts(self.body))
        for step in plan_of(self.body, self.effort.cases.arity):
            root = root and self._joined(root, step[None], variables, _CLAUSE_ROWS)
        if not root:
            return []
        firsts = self._visit(root, 0.0, min(_FIRST_OPENERS + self.effort.probes, _MOST_FIRST_OPENERS))
        later = min(_LATER_OPENERS + self.effort.probes // _PROBES_AN_OPENER, _MOST_LATER_OPENERS)
        left = float(self.effort.probes)
        while self.queue and left > 0 and not self.is_settled and not self.effort.is_late():
            price, _, parent, row, is_pair = heapq.heappop(self.queue)
            left -= _JOIN_COST
            if probe := self._opened(parent, self._literal(row), is_pair):
                left -= _SCAN_COST + len(probe.table.words) / _ROWS_A_PROBE
                self._visit(probe, price + _DEPTH_PRICE, later if len(probe.openers) < _MOST_OPENERS else 0)
                if parent is root:
                    self._pair(probe, price, firsts, row)
        return heapq.nlargest(TESTS, self.scores, key=self.scores.__getitem__)

    def _draw(self, signed: tuple[Bits, Bits]) -> _Probe:
        """A table of sampled cases, with the two kinds evenly mixed, so that any first part will do as well."""
        cases, rng = self.effort.cases, self.effort.rng
        (good, good_bits), (bad, bad_bits) = (cases.sample(each, _SAMPLED_CASES, rng) for each in signed)
        order = np.argsort(np.concatenate([rng.permutation(len(each)) / len(each) for each in (good, bad)]))
        groups, masks = np.concatenate([good, bad])[order], np.concatenate([good_bits, bad_bits])[order]
        self.shifts = (order >= len(good)) * NEGATIVE
        self.totals = [0, *np.cumsum(np.bitwise_count(masks) << self.shifts).tolist()]
        return _Probe((), cases.table(groups, masks), self.totals[-1])

    def _joined(self, probe: _Probe, plan: Ints, variables: int, limit: int) -> _Probe | None:
        """The probe after one more literal, unless too few of the cases then fit in a table."""
        table, cut = join(self.database.index, plan, probe.table, variables, limit)
        total, whole = probe.total if cut < 0 else self.totals[cut], self.totals[-1]
        parts = (total & LOW, whole & LOW), (total >> NEGATIVE, whole >> NEGATIVE)
        if not len(table.words) or any(part < min(_FEWEST_CASES, (full + 3) // 4) for part, full in parts):
            return None
        return probe._replace(table=table, total=total)

    def _opened(self, parent: _Probe, literal: BodyLiteral, is_pair: bool) -> _Probe | None:
        old = len(parent.table.values)
        if not literal.positive:
            probe = parent._replace(openers=(*parent.openers, literal))
            return self._joined(probe, plan_of((literal,), old), old, _PROBE_ROWS)
        new, opener = old + literal.args.count(ANY), literal.opened(old)
        if new > MAX_VARIABLES - MAX_ARITY:
            return None
        needed = (1 << new) - (1 << old), parent.first_needed if is_pair else 0
        probe = _Probe((*parent.openers, opener), parent.table, parent.total, *needed)
        return self._joined(probe, plan_of((opener,), old), new, _PROBE_ROWS)

    def _pair(self, probe: _Probe, price: float, firsts: list[tuple[float, Entry]], own: Entry) -> None:
        """Queue a second opener that has nothing to do with the first, for tests that relate the two."""
        for other, row in firsts[:_PAIRED_OPENERS]:
            relation = self.database.relations[int(row[RELATION])]
            is_small = relation.bits is not None or relation.arity == 1
            if row is not own and other <= price + _PAIR_SLACK and is_small:
                self._push(price + other + _PAIR_PRICE, probe, row, is_pair=True)

    def _push(self, price: float, probe: _Probe, row: Entry, is_pair: bool) -> None:
        heapq.heappush(self.queue, (price, next(self.tickets), probe, row, is_pair))

    def _visit(self, probe: _Probe, price: float, openers: int) -> list[tuple[float, Entry]]:
        """Scan a probe: note its tests, and queue its openers. These are returned with their prices."""
        bias, index, request = self.effort.bias, self.database.index, self._request(probe)
        self.effort.scans -= 1
        sorts = bias.sorts((*self.body, *probe.openers))
        tests, found = scan(index, bias.prices, probe.table, self.shifts, sorts, request, openers)
        for row in _best_first(tests):
            self._note(probe, row)
        priced = self._priced(found)
        for own, row in priced:
            self._push(price + own, probe, row, is_pair=False)
        return sorted(priced)

    def _note(self, probe: _Probe, test: Entry) -> None:
        """Keep a test. One that loses no positives and most negatives, with no opener, ends the probing."""
        literals = *probe.openers, self._literal(test)
        self.scores[Refinement(literals, bool(test[shortlists.EXCEPTED]))] = test[SCORE]
        if test[SCORE] > self.best:
            self.best, kept = test[SCORE], int(test[shortlists.KEY])
            share = (kept & LOW) / (probe.total & LOW)
            left = (kept >> NEGATIVE) / (probe.total >> NEGATIVE)
            most_left = 0 if probe.openers else _SETTLING_SHARE
            self.is_settled = share >= 1 - 2 * self.effort.noise and left <= most_left

    def _priced(self, openers: Floats) -> list[tuple[float, Entry]]:
        """For variety, an opener's price rises with each better one of its relation, and by chance."""
        repeats: defaultdict[float, int] = defaultdict(int)
        priced, lucks = [], self.effort.rng.random(len(openers)).tolist()
        for row, luck in zip(_best_first(openers), lucks, strict=False):
            price = -1 - math.log(row[SCORE]) + _REPEAT_PRICE * math.sqrt(repeats[row[RELATION]])
            repeats[row[RELATION]] += 1
            priced.append((max(price, 0) + _LUCK_PRICE * luck, row))
        return priced

    def _request(self, probe: _Probe) -> ScanRequest:
        return ScanRequest(
            total=probe.total,
            odds=self.negatives / self.positives,
            unseen=_UNSEEN_NEGATIVES * (1 - (probe.total >> NEGATIVE) / self.negatives),
            breadth=self.effort.breadth,
            support=self.support * (_SUPPORT_SLACK if self.support < 1 else 1.0),
            floor=max(_FLOOR_SHARE * self.best, shortlists.LEAST_GAIN),
            spent=float(sum(map(self.database.literal_price, probe.openers))),
            allowance=self.effort.allowance * (_OPENED_ALLOWANCE if probe.openers else 1),
            first_needed=probe.first_needed,
            second_needed=probe.second_needed,
        )

    def _literal(self, row: Entry) -> BodyLiteral:
        relation = int(row[RELATION])
        args = row[ARGS : ARGS + self.database.relations[relation].arity]
        return BodyLiteral(relation, tuple(map(int, args)), bool(row[shortlists.POSITIVE]))


def _best_first(shortlist: Floats) -> list[Entry]:
    return sorted((row for row in shortlist.tolist() if row[SCORE]), reverse=True)
