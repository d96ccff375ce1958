"""The answers of each call, which are found once. Calls that depend on each other are repeated until none has more.

An answer of such a call has a gate of its own, whose rules may then read each other, as recursive rules do.
"""

import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from gdl import Position, RulesError
from iggp.ilp.programs.computing.conditions import Condition, Gates, grouped
from iggp.ilp.programs.computing.values import Fault

Answers: TypeAlias = list[tuple[Any, Condition]]

_NONE = sys.maxsize


@dataclass
class _Table:
    answers: Answers = field(default_factory=list)
    gates: dict[Any, int] = field(default_factory=dict)
    is_complete: bool = False
    place: int | None = None
    """Where it stands among the unfinished tables, if it has been reached in this round."""


class Tables:
    """The calls of one translation."""

    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._tables: dict[Hashable, _Table] = {}
        self._unfinished: list[_Table] = []
        self._lowest = _NONE
        """The place of the oldest unfinished table that the work at hand has read."""
        self._added = 0

    def answers(self, call: Hashable, find: Callable[[], Answers], *, as_set: bool) -> Answers:
        """Return the answers of a `call`, which `find` works out if they are not known.

        Unless they are wanted `as_set`, a call that comes back to itself raises a `Fault`, since Prolog loops there.
        """
        table = self._tables.get(call) or self._tables.setdefault(call, _Table())
        if table.is_complete:
            return table.answers
        if table.place is not None:
            self._lowest = min(self._lowest, table.place)
            if not as_set:
                raise Fault("the order or the number of solutions is asked of a recursion that loops")
            return table.answers
        outer, place = self._lowest, len(self._unfinished)
        while not table.is_complete:
            self._lowest, added, table.place = _NONE, self._added, place
            self._unfinished.append(table)
            answers = find()
            table.answers = self._gated(table, answers) if as_set and self._lowest != _NONE else answers
            if self._lowest < place:
                self._close(place if not as_set else _NONE, is_complete=False)
                self._lowest = min(outer, self._lowest)
                return table.answers
            self._close(place, is_complete=not as_set or self._lowest == _NONE or self._added == added)
        self._lowest = outer
        return table.answers

    @contextmanager
    def finished(self, position: Position | None, *, needed: bool = True) -> Iterator[None]:
        """Refuse the program if the work inside reads a call whose answers are not all known, and they are `needed`."""
        outer, self._lowest = self._lowest, _NONE
        yield
        if needed and self._lowest != _NONE:
            message = (
                "cannot evaluate recursion through negation, a count, a cut or the test of an if-then-else"
            )
            raise RulesError(message, position)
        self._lowest = min(outer, self._lowest)

    def _gated(self, table: _Table, answers: Answers) -> Answers:
        """Give each answer a gate that stays the same from round to round, with the conditions of this round."""
        for answer, conditions in grouped(answers).items():
            if answer not in table.gates:
                table.gates[answer] = self._gates.new()
                self._added += 1
            self._gates.bodies[table.gates[answer]] = conditions
        return [(answer, frozenset([gate])) for answer, gate in table.gates.items()]

    def _close(self, place: int, *, is_complete: bool) -> None:
        for table in self._unfinished[place:]:
            table.place, table.is_complete = None, is_complete
        del self._unfinished[place:]
