"""Proposing clauses that extend a given one, for a sample of its cases.

The *root* frame has a row for each case. Each of a few openers with several matches gets a frame of its own, whose
best conjunctions say that some match passes some tests. Those become features of the root, where clauses are found.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.features import beam
from iggp.ilp.learners.builtin.features.beam import CHOSEN, KEPT, LENGTH, SCORE, SIZE, Goal
from iggp.ilp.learners.builtin.features.frames import Bindings, Context, Frame
from iggp.ilp.learners.builtin.features.scanning import EXCEPTED
from iggp.ilp.learners.builtin.logic.bits import Floats, Ints, packed, size
from iggp.ilp.learners.builtin.logic.cases import Cases, single_cases
from iggp.ilp.learners.builtin.logic.clauses import (
    Body,
    Clause,
    bound_by,
    components,
    fresh,
    tidied,
    tidy,
    variables,
)
from iggp.ilp.learners.builtin.logic.database import TooCostlyError
from iggp.ilp.learners.builtin.logic.lengths import EXCEPTION_BITS

_ROOT_DEPTH, _BRANCH_DEPTH, _POLISH_DEPTH = 7, 5, 2  # the most features that a search adds
_MOST_CLAUSES = 6  # that are found on one sample, each for the positives that the earlier ones leave
_RUNNERS_UP = 2  # of the first of those
_EXPORTS = 3  # exact conjunctions from a frame, for each side
_PARTIAL_EXPORTS = {1: 2, 2: 1}  # how many others go with the best of those, by their size
_LEAD_SIZES = _ROOT_DEPTH, 3, 2, 1  # the best conjunction with at most each of these is proposed
_FEW_FEATURES = 2  # so few are not worth varying, or looking beyond if they explain the whole sample
_OPENERS_A_BRANCH = 3  # that a frame offers
_LEAST_KEPT = 0.035  # of a sample's positives: after a clause with fewer, no more are sought
_LUCK_BITS = 3.0  # varies the openers that get a frame
_NESTING_BITS = 3.0  # for a branch of a branch
_FEWEST_CASES, _USUAL_ROWS = 40, 0.2  # a branch has fewer cases of each sign, to fill this share of its rows
_REPEAT_BITS = 0.7  # for each earlier frame of the same relation


class Effort(NamedTuple):
    """How hard to search on one sample."""

    cases: int
    """How many cases of each sign the sample has."""
    work: int
    """The steps for listing the features of the root."""
    width: int
    """The places that a beam has in each band."""
    branches: int
    """How many other frames there are."""
    branch_rows: int
    """The most rows of each."""
    branch_work: int


class Proposals(NamedTuple):
    """Clauses for a sample."""

    exact: list[Clause]
    """Those that cover none of its negatives, with the best first."""
    guard: Clause | None
    """The one that covers all its positives and the fewest negatives."""
    partial: list[Clause]
    """Others that gain much for their length."""


class _Branch(NamedTuple):
    """Literals that give a frame's rows several matches each."""

    parent: Frame
    body: Body
    """All the literals since the root, which end with `new`."""
    new: Body
    length: float
    fan: float


class Proposer:
    """The search for clauses that extend `start`, given the places of some positives and negatives that it covers."""

    def __init__(
        self, context: Context, cases: Cases, start: Clause, sample: tuple[Ints, Ints], effort: Effort
    ) -> None:
        self.context, self.start, self.effort, self.arity = context, start, effort, cases.arity
        heads, examples = cases.locate(np.concatenate(sample))
        self.groups, self.within = single_cases(heads, examples)
        follows = [place > 0 for place in range(self.arity)]
        numbers = np.arange(-len(sample[0]), len(sample[1]))
        bindings = Bindings(list(variables(self.arity)), follows, heads, examples, numbers)
        self.branching: list[Body] = []
        """The components of `start` that are not determinate."""
        for part in components(start.body, self.arity):
            if not bound_by(part).issubset(bindings.names):
                joined = bindings.joined(context, part, effort.branch_rows)
                if joined and np.array_equal(joined.cases, numbers):
                    bindings = joined
                else:
                    self.branching.append(part)
        self.root = Frame(context, bindings, set(), effort.work)
        self.imported: dict[int, tuple[Body, bool]] = {}
        """The literals of each feature that came from another frame, and whether they are an exception."""

    def proposals(self, rng: np.random.Generator, is_late: Callable[[], bool]) -> Proposals:
        """Search the root, and unless one short clause is enough, search again with features from other frames."""
        rows = self.root.rows.valid.copy()
        exact, partial = self._search(self.root, self.root.goal(rows), _ROOT_DEPTH)
        if not (
            len(exact) and exact[0, KEPT] == self.root.rows.positives and exact[0, SIZE] <= _FEW_FEATURES
        ):
            for branch, frame in self._frames(rng, is_late):
                self._import(branch, frame)
            if self.imported:
                exact, partial = self._search(self.root, self.root.goal(rows), _ROOT_DEPTH)
        found = list(exact[: 1 + _RUNNERS_UP])
        for _ in range(_MOST_CLAUSES - 1):
            if not len(exact) or exact[0, KEPT] < _LEAST_KEPT * self.root.rows.positives or is_late():
                break
            rows &= ~np.bitwise_and.reduce(self.root.bank.bits[_chosen(exact[0])])
            if not size(rows[: self.root.split]):
                break
            exact, _ = self._search(self.root, self.root.goal(rows), _ROOT_DEPTH)
            found += list(exact[:1])
        guards = [each for each in partial if each[KEPT] == self.root.rows.positives]
        leads = (each for most in _LEAD_SIZES for each in partial[partial[:, SIZE] <= most][:1])
        guard = self._clause(guards[0]) if guards else None
        return Proposals(list(map(self._clause, found)), guard, list(dict.fromkeys(map(self._clause, leads))))

    def _search(self, frame: Frame, goal: Goal, depth: int) -> tuple[Floats, Floats]:
        """The exact conjunctions and the others, each with the best first. The best exact one is also varied."""
        features, width = frame.features(), self.effort.width
        empty = np.zeros((1, 0), np.int64)
        exact, partial = map(_best_first, beam.conjunctions(features, goal, empty, width, depth))
        best = 0.0
        while len(exact) and exact[0, SCORE] > best and exact[0, SIZE] > _FEW_FEATURES:
            best, chosen = exact[0, SCORE], _chosen(exact[0])
            seeds = np.array(list(combinations(chosen, len(chosen) - 1)), np.int64)
            better, _ = beam.conjunctions(features, goal, seeds, 1, _POLISH_DEPTH)
            exact = _best_first(np.vstack([exact, better[better[:, SCORE] > best]]))
        return exact, partial

    def _frames(
        self, rng: np.random.Generator, is_late: Callable[[], bool]
    ) -> Iterator[tuple[_Branch, Frame]]:
        """Frames for the shortest branches, which may branch again."""
        tickets, uses = count(), dict[int, int]()
        queue = [(0.0, next(tickets), _Branch(self.root, part, part, 0.0, 1.0)) for part in self.branching]

        def offer(parent: Frame, body: Body, length: float, rank: float) -> None:
            luck = _LUCK_BITS * rng.random(len(parent.bank.fans))
            openers = parent.branching(_OPENERS_A_BRANCH * self.effort.branches, luck)
            for needed, literal, own, place, fan in openers:
                new = (self.context.open(literal),)
                if parent is self.root or parent.is_local(literal):
                    uses[literal.relation] = uses.get(literal.relation, -1) + 1
                    branch = _Branch(parent, (*body, *needed, *new), new, length + own, fan)
                    delay = _REPEAT_BITS * uses[literal.relation]
                    heapq.heappush(queue, (rank + place + delay, next(tickets), branch))

        offer(self.root, (), 0.0, 0.0)
        left = self.effort.branches
        while queue and left and not is_late():
            rank, _, branch = heapq.heappop(queue)
            inherited = branch.parent.columns(bound_by(branch.body).intersection(branch.parent.names))
            rows_a_case = branch.fan * len(inherited.cases) / len(np.unique(inherited.cases))
            cases = max(_FEWEST_CASES, int(_USUAL_ROWS * self.effort.branch_rows / rows_a_case / 2))
            bindings = inherited.fewer(cases).joined(self.context, branch.new, self.effort.branch_rows)
            if bindings and len(bindings.cases) and bindings.cases[0] < 0 <= bindings.cases[-1]:
                local = set(bindings.names).difference(self.root.names)
                frame, left = Frame(self.context, bindings, local, self.effort.branch_work), left - 1
                yield branch, frame
                offer(frame, branch.body, branch.length, max(rank, 0) + _NESTING_BITS)

    def _import(self, branch: _Branch, frame: Frame) -> None:
        """Give the root a frame's best conjunctions for the positives and for the negatives, and their negations."""
        for body, length in self._exports(branch, frame).items():
            own = bound_by(body).difference(self.root.names)
            renamed = Clause(body).substitute(dict(zip(own, fresh(len(own)), strict=True))).body
            clause = Clause(tidy(self._alone(renamed), self.arity))
            try:
                cases = self.context.database.cover(clause, self.groups, self.within)
            except TooCostlyError:
                continue
            holds = packed(self.root.rows.slots[cases != 0].astype(np.int64), len(self.root.rows.valid))
            for is_excepted, bits in (False, holds), (True, self.root.rows.valid & ~holds):
                if (number := self.root.add(bits, length + EXCEPTION_BITS * is_excepted)) is not None:
                    self.imported[number] = renamed, is_excepted

    def _exports(self, branch: _Branch, frame: Frame) -> dict[Body, float]:
        """Those conjunctions with their lengths, less the tests that the root can make for itself."""
        bodies: dict[Body, float] = {}
        for is_opposite in False, True:
            exact, partial = self._search(frame, frame.goal(frame.rows.valid, is_opposite), _BRANCH_DEPTH)
            short = (partial[partial[:, SIZE] == size][:most] for size, most in _PARTIAL_EXPORTS.items())
            for entry in np.vstack([exact[:_EXPORTS], partial[:1], *short]):
                chosen = _chosen(entry)
                if local := [each for each in chosen if frame.is_local(frame.feature(each)[0][-1])]:
                    literals = (literal for each in local for literal in frame.feature(each)[0])
                    length = entry[LENGTH] - frame.bank.features.lengths[list({*chosen} - {*local})].sum()
                    bodies.setdefault(tuple(dict.fromkeys([*branch.body, *literals])), branch.length + length)
        return bodies

    def _alone(self, body: Body) -> Body:
        """A feature's literals, with those of `start` that give values to its variables."""
        used = {arg for literal in body for arg in literal.variables() if arg < -self.arity}
        parts = components(self.start.body, self.arity)
        return (*(each for part in parts if used & bound_by(part) for each in part), *body)

    def _clause(self, entry: Floats) -> Clause:
        body, exceptions = list(self.start.body), list(self.start.exceptions)
        for number in _chosen(entry):
            if number in self.imported:
                literals, is_excepted = self.imported[number]
            else:
                literals, form = self.root.feature(number)
                is_excepted = form == EXCEPTED
            if is_excepted:
                exceptions.append(Clause(self._alone(literals)))
            else:
                body += literals
        return tidied(Clause(tuple(body), tuple(exceptions)), self.arity)


def _chosen(entry: Floats) -> list[int]:
    return [int(each) for each in entry[CHOSEN : CHOSEN + int(entry[SIZE])]]


def _best_first(entries: Floats) -> Floats:
    found = entries[np.isfinite(entries[:, SCORE]) & (entries[:, KEPT] > 0)]
    return found[np.argsort(-found[:, SCORE], kind="stable")]
