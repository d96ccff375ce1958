"""What a call can refer to: a relation of ground facts, or a predicate with clauses."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from gdl import Rule
from iggp.ilp.programs.computing import goals, visited
from iggp.ilp.programs.computing.conditions import both
from iggp.ilp.programs.computing.values import Bindings, Item, Solution, Unifier, Value, is_ground
from iggp.ilp.programs.reading.formulas import TABLED


class Relation:
    """Ground facts, in order. Each of the `rows` is a compound of a fact's arguments, with when it holds."""

    def __init__(self, rows: Iterable[Item]) -> None:
        self._rows = list(rows)
        self._indexes: dict[tuple[int, ...], dict[tuple[Value, ...], list[Item]]] = {}

    def matches(self, args: Value, bindings: Bindings, unifier: Unifier) -> list[Solution]:
        """Return a solution for each row that unifies with some resolved `args`."""
        places = tuple([place for place, arg in enumerate(args) if type(arg) in (int, str)])
        if places not in self._indexes:
            unifier.gates.spend(len(self._rows))
            self._indexes[places] = {}
            for row in self._rows:
                self._indexes[places].setdefault(tuple([row[0][place] for place in places]), []).append(row)
        rows = self._indexes[places].get(tuple([args[place] for place in places]), ())
        if len(places) == len(args):
            return [(bindings, holds) for _, holds in rows]
        found = ((b, both(holds, c)) for row, holds in rows for b, c in unifier.unify(args, row, bindings))
        return [(bindings, condition) for bindings, condition in found if condition is not None]


class Predicate:
    """A predicate's `clauses`, which are compiled when it is first called."""

    def __init__(self, clauses: Sequence[Rule]) -> None:
        self._clauses = clauses
        self.is_tabled = any(TABLED in clause.body for clause in clauses)

    def block_for(self, args: Value, *, as_set: bool) -> goals.Block:
        """Return the goals that answer a call. If only its set of answers is wanted, a quicker way may do."""
        if as_set and self._shortcut and all(is_ground(args[place + 1]) for place in self._shortcut[0]):
            return self._shortcut[1]
        return self._block

    @cached_property
    def _block(self) -> goals.Block:
        return goals.predicate(self._clauses)

    @cached_property
    def _shortcut(self) -> tuple[set[int], goals.Block] | None:
        walk = visited.as_walk(self._clauses)
        return walk and (walk.inputs, goals.predicate(walk.clauses))
