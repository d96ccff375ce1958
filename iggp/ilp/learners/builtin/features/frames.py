"""Frames: rows of values for variables, with all the short features of those."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from iggp.ilp.learners.builtin.features import beam, scanning
from iggp.ilp.learners.builtin.features.opening import join
from iggp.ilp.learners.builtin.features.scanning import (
    ARGS,
    FEATURES,
    JOINED,
    OPENERS,
    VARIABLES,
    WORK,
    Bank,
    Language,
    Listed,
    Rows,
    Terms,
)
from iggp.ilp.learners.builtin.features.sorts import Sorts
from iggp.ilp.learners.builtin.logic.bits import WORD_BITS, Bits, Ints, Numbers, packed, words_for
from iggp.ilp.learners.builtin.logic.cases import single_cases
from iggp.ilp.learners.builtin.logic.clauses import ANY, Body, BodyLiteral, fresh
from iggp.ilp.learners.builtin.logic.database import MAX_STEPS, Database, Origin
from iggp.ilp.learners.builtin.logic.index import ARITY, MAX_ARITY, STRIDE
from iggp.ilp.learners.builtin.logic.matching import matches, plan_of, prove
from iggp.ilp.learners.builtin.logic.tables import distinct_rows

# Openers that are not determinate are ranked by their length, and by these.
_FAN_BITS = 0.6  # for each doubling of its matches
_INPUT_BITS = 2.0  # off for each variable that it starts from, since it is then about the case
_MOST_INPUTS = 4
_LOOSE_BITS = 3.5  # for a static or a helper that starts from none, and twice for one of just two arguments

_FIRST_BITS, _STEP_BITS, _MOST_BITS = 5.0, 2.0, 45.0  # each scan lists features that are a step longer
# An opener rules out nothing, and so seldom fits by chance. It is taken to be shorter, but by no more than the
# shortest test less a step, or the features that need it would belong to a scan that is over.
_STATIC_DISCOUNT, _STATE_DISCOUNT = 2.0, 3.0
_WORK_GROWTH = 2  # a scan is expected to take this many times the work of all before it
_MOST_VARIABLES, _MOST_OPENERS, _MOST_FEATURES = 160, 3000, 60_000
_SPARE_FEATURES = 1200  # room for those of other frames, and for cheap ones
_SUPPORT, _ROW_SUPPORT = 0.1, 0.03  # of an opener, by whether cases have one row or several
_ROW_CONSTANT_BITS = 1.0  # constants come later where cases have several rows
_FEWEST_CASES = 8  # of each sign that must fit in a frame, unless there are fewer


@dataclass(frozen=True)
class Context:
    """What all the frames for one sample share."""

    database: Database
    sorts: Sorts
    language: Language
    sort_of: dict[int, int]
    """The sort of each variable."""
    opened: dict[BodyLiteral, BodyLiteral] = field(default_factory=dict)

    def open(self, literal: BodyLiteral) -> BodyLiteral:
        """Return a literal with a variable for each `_`. The same literal always gets the same ones."""
        if literal not in self.opened:
            names = iter(fresh(literal.args.count(ANY)))
            self.opened[literal] = BodyLiteral(
                literal.relation, tuple(arg or next(names) for arg in literal.args)
            )
            self.note_sorts(self.opened[literal])
        return self.opened[literal]

    def note_sorts(self, literal: BodyLiteral) -> None:
        """Work out the sorts of the variables that a positive literal brings in."""
        new = {arg: place for place, arg in enumerate(literal.args) if arg < 0 and arg not in self.sort_of}
        self.sort_of.update(
            {arg: self.sorts.of_output(literal, place, self.sort_of) for arg, place in new.items()}
        )


class Bindings(NamedTuple):
    """Rows of values for some variables. The rows of a case are together, and those of positives come first."""

    names: list[int]
    follows: list[bool]
    """Whether each variable was brought in just after the one before it."""
    values: Numbers
    """Of shape (rows, variables)."""
    examples: Ints
    cases: Ints
    """The number of each row's case, which is below 0 for a positive."""

    def joined(self, context: Context, body: Body, limit: int) -> "Bindings | None":
        """Return a row for each match of a body, for as many cases as fit in `limit` rows, unless those are too few."""
        table = self
        for literal in context.database.ordered(body, self.names):
            new = [arg for arg in dict.fromkeys(literal.variables()) if arg not in table.names]
            if not new:
                table = table._tested(context.database, literal)
            elif extended := table._extended(context.database, literal, new, limit):
                context.note_sorts(literal)
                table = extended
            else:
                return None
        return table

    def fewer(self, count: int) -> "Bindings":
        """Return the rows of the first `count` cases of each sign."""
        first = np.where(self.cases < 0, self.cases[0], 0)
        return self._taken(np.flatnonzero(self.cases - first < count))

    def _taken(self, rows: Ints) -> "Bindings":
        return self._replace(values=self.values[rows], examples=self.examples[rows], cases=self.cases[rows])

    def _tested(self, database: Database, literal: BodyLiteral) -> "Bindings":
        groups, cases = single_cases(self.values, self.examples)
        prove(database.index, plan_of([literal], self.names), groups, cases, MAX_STEPS)
        return self._taken(np.flatnonzero(cases))

    def _extended(
        self, database: Database, literal: BodyLiteral, new: list[int], limit: int
    ) -> "Bindings | None":
        plan, split, parts = plan_of([literal], self.names), int(np.searchsorted(self.cases, 0)), []
        for start, end in (0, split), (split, len(self.cases)):
            rows, facts, done = matches(
                database.index, plan, self.values[start:end], self.examples[start:end], limit // 2
            )
            if start + done < end:
                if self.cases[start + done] - self.cases[start] < _FEWEST_CASES:
                    return None
                whole = self.cases[start + rows] < self.cases[start + done]
                rows, facts = rows[whole], facts[whole]
            parts.append((start + rows, facts))
        rows, facts = map(np.concatenate, zip(*parts, strict=True))
        values = database.table(literal.relation).facts[facts][:, list(map(literal.args.index, new))]
        if ANY in literal.args:
            distinct, _ = distinct_rows(np.column_stack([rows.astype(np.uint32), values]))
            rows, values = distinct[:, 0].astype(np.int64), distinct[:, 1:]
        taken, follows = self._taken(rows), [*self.follows, False, *[True] * (len(new) - 1)]
        return Bindings(
            [*self.names, *new], follows, np.hstack([taken.values, values]), taken.examples, taken.cases
        )


class Opener(NamedTuple):
    """A literal with several matches in a row, after the determinate openers that it needs."""

    needed: Body
    literal: BodyLiteral
    length: float
    rank: float
    fan: float


class Frame:
    """The features of some bindings, of which those in `local` depend on an opener that is not determinate.

    Making one lists features in order of length, until about `work` steps with one row have been spent.
    """

    def __init__(self, context: Context, bindings: Bindings, local: set[int], work: int) -> None:
        self.context, self.bindings, self.names = context, bindings, list(bindings.names)
        self.openers: list[BodyLiteral] = []
        """The determinate openers that have been joined."""
        count, positives = len(bindings.cases), int(np.searchsorted(bindings.cases, 0))
        self.split = words_for(positives)
        """The first word of the negatives."""
        slots = np.arange(count) + (np.arange(count) >= positives) * (self.split * WORD_BITS - positives)
        words = self.split + words_for(count - positives)
        ends = slots[np.append(np.diff(bindings.cases) != 0, True)]
        self._ends = packed(ends, words) if local else np.zeros(0, np.uint64)
        self.rows = Rows(
            (bindings.examples // WORD_BITS).astype(np.uint32),
            (bindings.examples % WORD_BITS).astype(np.uint64),
            slots.astype(np.uint32),
            packed(slots, words),
            positives,
            support=_ROW_SUPPORT if local else _SUPPORT,
            forms=scanning.EXCEPTED if local else scanning.EXCEPTED + 1,
        )
        self.terms = self._terms(local, words)
        self.bank = _empty_bank(
            min(_MOST_FEATURES, _SPARE_FEATURES + 2 * work // count), words, len(self.names)
        )
        language = context.language
        self._scan(
            language._replace(constant=language.constant + _ROW_CONSTANT_BITS)
            if local
            else language._replace(outside=0.0),
            work,
        )

    def __len__(self) -> int:
        return int(self.bank.counts[FEATURES])

    def features(self) -> beam.Features:
        """Return the features so far, for a beam search."""
        bank, count = self.bank, len(self)
        listed = bank.features
        return beam.Features(
            bank.bits[:count], listed.lengths[:count], listed.needs[:count], self.terms.lengths, self._ends
        )

    def goal(self, rows: Bits, is_opposite: bool = False) -> beam.Goal:
        """Return the goal of covering the positives among some rows, or if `is_opposite` the negatives."""
        sides = (0, self.split), (self.split, len(rows))
        return beam.Goal(rows, *(sides[::-1] if is_opposite else sides))

    def add(self, holds: Bits, length: float) -> int | None:
        """Add a feature from elsewhere, given its rows, and return its number. None means that there is no room."""
        if (number := len(self)) == len(self.bank.bits):
            return None
        self.bank.bits[number] = holds
        self.bank.features.lengths[number] = length
        self.bank.features.needs[number] = 0
        self.bank.counts[FEATURES] += 1
        return number

    def feature(self, number: int) -> tuple[Body, int]:
        """Return a feature's openers followed by its test, and its form."""
        listed = self.bank.features
        test, form = self._literal(listed.literals[number]), int(listed.literals[number, scanning.FORM])
        return (*self._needed(listed.needs[number]), test.negated() if form == scanning.FAILS else test), form

    def is_local(self, literal: BodyLiteral) -> bool:
        """Return whether a literal has a local variable."""
        return any(self.terms.is_local[self.names.index(arg)] for arg in literal.variables())

    def branching(self, count: int, luck: Iterable[float]) -> list[Opener]:
        """Return the `count` openers that are not determinate and have the lowest rank, with `luck` added to it."""
        listed, fans = self.bank.openers, self.bank.fans[: self.bank.counts[OPENERS]]
        numbers = np.flatnonzero(fans > 1)
        database, literals = self.context.database, listed.literals[numbers]
        is_state = np.array(
            [each.origin == Origin.GIVEN and each.table.bits is not None for each in database.relations]
        )
        relations, inputs = literals[:, scanning.RELATION], (literals[:, ARGS:] < 0).sum(axis=1)
        loose = ((inputs == 0) & ~is_state[relations]) * (
            1 + (database.index.relations[relations, ARITY] == 2)
        )
        ranks = (
            listed.totals[numbers]
            + _FAN_BITS * np.log2(fans[numbers])
            + np.fromiter(luck, float, len(numbers))
        )
        ranks += _LOOSE_BITS * loose - _INPUT_BITS * np.minimum(inputs, _MOST_INPUTS)
        return [
            Opener(
                self._needed(listed.needs[at]),
                self._literal(listed.literals[at]),
                listed.totals[at],
                rank,
                fans[at],
            )
            for rank, at in sorted(zip(ranks.tolist(), numbers.tolist(), strict=True))[:count]
        ]

    def columns(self, names: Iterable[int]) -> Bindings:
        """Return the frame's bindings, with the values of some more of its variables."""
        places = sorted({*range(len(self.bindings.names)), *map(self.names.index, names)})
        values = np.ascontiguousarray(self.terms.values[places].T)
        follows = self.terms.follows[places].tolist()
        return self.bindings._replace(names=[self.names[at] for at in places], follows=follows, values=values)

    def _terms(self, local: set[int], words: int) -> Terms:
        count, room = len(self.names), len(self.names) + _MOST_VARIABLES
        terms = Terms(
            np.empty((room, len(self.bindings.cases)), np.uint32),
            np.zeros(room, np.int64),
            np.zeros(room, np.uint64),
            np.zeros(room, np.bool_),
            np.zeros(room, np.bool_),
            np.zeros(WORD_BITS),
            np.empty((WORD_BITS, words), np.uint64),
            np.zeros((WORD_BITS, ARGS + MAX_ARITY), np.int64),
        )
        terms.values[:count], terms.follows[:count] = self.bindings.values.T, self.bindings.follows
        terms.sorts[:count] = [self.context.sort_of[name] for name in self.names]
        terms.is_local[:count] = [name in local for name in self.names]
        return terms

    def _scan(self, language: Language, work: int) -> None:
        index, bank, counts = self.context.database.index, self.bank, self.bank.counts
        low, high = 0.0, _FIRST_BITS
        while high <= _MOST_BITS and counts[WORK] * _WORK_GROWTH <= work:
            known = counts[OPENERS]
            scanning.scan(index, language, self.rows, self.terms, bank, low, high, work * _WORK_GROWTH)
            new = known + np.flatnonzero(bank.fans[known : counts[OPENERS]] == 1)
            if len(new) and counts[JOINED] < WORD_BITS and counts[WORK] * _WORK_GROWTH <= work:
                is_static = index.relations[bank.openers.literals[new, scanning.RELATION], STRIDE] == 0
                discounts = np.where(is_static, _STATIC_DISCOUNT, _STATE_DISCOUNT)
                order = np.argsort(bank.openers.totals[new] - discounts, kind="stable")
                join(index, self.rows, self.terms, bank, new[order], discounts[order])
                self._name_new_variables()
            low, high = high, high + _STEP_BITS

    def _name_new_variables(self) -> None:
        for row in self.terms.literals[len(self.openers) : self.bank.counts[JOINED]]:
            literal = self._literal(row)
            self.openers.append(self.context.open(literal))
            for old, new in zip(literal.args, self.openers[-1].args, strict=True):
                if old == ANY:
                    self.terms.sorts[len(self.names)] = self.context.sort_of[new]
                    self.names.append(new)

    def _literal(self, row: Ints) -> BodyLiteral:
        relation, _, *args = row.tolist()
        arity = self.context.database.table(relation).arity
        return BodyLiteral(relation, tuple([arg if arg >= 0 else self.names[~arg] for arg in args[:arity]]))

    def _needed(self, needs: np.uint64) -> Body:
        bits = int(needs)
        return tuple([self.openers[number] for number in range(bits.bit_length()) if bits >> number & 1])


def _empty_bank(features: int, words: int, variables: int) -> Bank:
    def listed(count: int) -> Listed:
        return Listed(
            np.empty((count, ARGS + MAX_ARITY), np.int64),
            np.empty(count),
            np.empty(count),
            np.empty(count, np.uint64),
        )

    counts = np.zeros(WORK + 1, np.int64)
    counts[VARIABLES] = variables
    bits = np.empty((features, words), np.uint64)
    hashes = np.empty(features, np.uint64)
    table = np.zeros(2 * features, np.int64)
    return Bank(listed(features), bits, hashes, table, listed(_MOST_OPENERS), np.empty(_MOST_OPENERS), counts)
