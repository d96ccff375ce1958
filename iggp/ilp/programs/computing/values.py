"""Terms in the form in which they are computed with, and their unification.

An integer is an `int`, any other constant a `str`, a variable a `Term`, and a compound a tuple of its name and its
arguments. A list is made of `CONS` and `NIL`, and may be or end in a `Bag`.

>>> from gdl import term
>>> value_of(term("(cell 1 07 ?x)"))
('cell', 1, '07', '?x')
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeAlias

from gdl import Term
from iggp.dataset.atoms import spell
from iggp.ilp.programs.computing.conditions import ALWAYS, Condition, Gates, both
from iggp.ilp.programs.reading.formulas import EMPTY, LIST, PAIR, TUPLE

Value: TypeAlias = Any
Bindings: TypeAlias = dict[Term, Value]
Solution: TypeAlias = tuple[Bindings, Condition]
Item: TypeAlias = tuple[Value, Condition]
"""A member of a list, and when it is one."""

CONS, NIL = "[|]", "[]"
LEAST, GREATEST = "#inf", "#sup"
UNSET = object()
"""What stands in a collected list for an item that was not ground. It can be counted, but not looked at."""

_NAMES = {EMPTY.name: NIL, PAIR: ",", TUPLE: ""}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e[-+][0-9]+)")
_LONG = 64  # items, beyond which a ground list is kept as a bag, so that terms stay shallow


class Fault(Exception):
    """The goal at hand has no meaning with the values that it has. The argument says why."""


class Bag:
    """A ground list whose items are each there on a condition. Equal bags are one object."""

    def __init__(self, items: tuple[Item, ...]) -> None:
        self.items = items
        self.shapes: list[Item] | None = None


def value_of(term: Term) -> Value:
    """Return the value for a term of a program or a game."""
    if not term.args and term != TUPLE:
        return term if term.is_variable else _constant(term.name)
    args = list(map(value_of, term.args))
    return linked(args[:-1], args[-1]) if term.name == LIST else (_NAMES.get(term.name, term.name), *args)


@lru_cache(2**12)
def _constant(name: str) -> Value:
    return int(name) if _INTEGER.fullmatch(name) else _NAMES.get(name, str(name))


def term_of(value: Value) -> Term:
    """Return the term for a value that a game can have."""
    return Term(value[0], map(term_of, value[1:])) if type(value) is tuple else Term(str(value))


def shown(value: Value) -> str:
    """Return how a message speaks of a value."""
    if isinstance(value, Term) or value is UNSET:
        return "a variable with no value"
    if isinstance(value, Bag) or (type(value) is tuple and value[0] == CONS):
        return "a list"
    return f"the term {value[0]}/{len(value) - 1}" if type(value) is tuple else spell(term_of(value))


def linked(members: Sequence[Value], tail: Value = NIL) -> Value:
    """Return the list of some members, followed by a tail."""
    for member in reversed(members):
        tail = CONS, member, tail
    return tail


def items_of(value: Value) -> list[Item]:
    """Return the items of a list. Raises a `Fault` for anything else, or a list with no end."""
    items = []
    while type(value) is tuple and value[0] == CONS:
        items.append((value[1], ALWAYS))
        value = value[2]
    if isinstance(value, Bag):
        return [*items, *value.items]
    if value != NIL:
        raise Fault(f"a list is needed, not {shown(value)}")
    return items


def is_ground(value: Value) -> bool:
    """Return whether a resolved value has no variable."""
    return (
        all(map(is_ground, value))
        if type(value) is tuple
        else not (isinstance(value, Term) or value is UNSET)
    )


def number_of(value: Value) -> int | float | None:
    """Return the number that a value is, or None. A fraction is kept as its text, so that 1.0 is not 1."""
    if type(value) is int:
        return value
    return (
        float(value)
        if type(value) is str and _FLOAT.fullmatch(value) and repr(float(value)) == value
        else None
    )


def order(value: Value) -> tuple[Any, ...]:
    """Return what a value sorts by in both languages: numbers, then names, then compounds by arity and name."""
    if (number := number_of(value)) is not None:
        return 1, number, type(number) is int
    if type(value) is str:
        return {LEAST: (0,), GREATEST: (4,)}.get(value, (2, value))
    if type(value) is tuple:
        return 3, len(value), value[0], *map(order, value[1:])
    raise Fault(f"{'a collected list' if isinstance(value, Bag) else shown(value)} cannot be put in order")


class Unifier:
    """Unifies values as Prolog does. With a bag, that can succeed in several ways, each on its own condition."""

    def __init__(self) -> None:
        self.gates = Gates()
        self._bags: dict[tuple[Item, ...], Bag] = {}
        self._fresh = count()

    def new_variable(self) -> Term:
        """Return a variable that nothing else has."""
        return Term(f"?:new{next(self._fresh)}")

    def resolve(
        self, value: Value, bindings: Bindings, rename: Callable[[Term], Term] | None = None
    ) -> Value:
        """Return a value with each variable replaced by what it is bound to, or if it is free as `rename` says."""
        while type(value) is Term:
            if value not in bindings:
                return rename(value) if rename else value
            value = bindings[value]
        if type(value) is not tuple:
            return value
        self.gates.spend(1)
        return tuple([self.resolve(v, bindings, rename) if type(v) in (Term, tuple) else v for v in value])

    def unify(self, left: Value, right: Value, bindings: Bindings) -> list[Solution]:
        """Return the ways in which two values can be made equal. No two of them hold together."""
        bindings, with_bags = bindings.copy(), list[tuple[Bag, Value]]()
        solutions = [(bindings, ALWAYS)] if self._match(left, right, bindings, with_bags) else []
        for bag, other in with_bags:
            solutions = [
                (found, condition)
                for before, so_far in solutions
                for shape, has_shape in self._shapes(bag)
                for found, matches in self.unify(shape, other, before)
                if (condition := both(so_far, has_shape | matches)) is not None
            ]
        return solutions

    def list_of(self, items: Iterable[Item], *, are_ground: bool = False) -> Value:
        """Return the list of some resolved items: a plain one if that is certain and short, and else a bag."""
        items = tuple(items)
        self.gates.spend(len(items) // 4)
        if len(items) <= _LONG and not any(condition for _, condition in items):
            return linked([member for member, _ in items])
        if not are_ground:
            items = tuple((member if is_ground(member) else UNSET, holds) for member, holds in items)
        self.gates.check_time()
        return self._bags.get(items) or self._bags.setdefault(items, Bag(items))

    def _match(
        self, left: Value, right: Value, bindings: Bindings, with_bags: list[tuple[Bag, Value]]
    ) -> bool:
        """Bind variables so that two values are equal, except where one has a bag, and say whether they can be."""
        while type(left) is Term and left in bindings:
            left = bindings[left]
        while type(right) is Term and right in bindings:
            right = bindings[right]
        if type(right) is Term:
            left, right = right, left
        if type(left) is Term:
            if left != right:
                bindings[left] = right
        elif type(left) is tuple and type(right) is tuple:
            self.gates.spend(1)
            if len(left) != len(right) or left[0] != right[0]:
                return False
            for place in range(1, len(left)):
                if not self._match(left[place], right[place], bindings, with_bags):
                    return False
        elif left is UNSET or right is UNSET:
            raise Fault("an item that was collected with no value is looked at")
        elif left != right:
            if type(left) is not Bag and type(right) is not Bag:
                return False
            with_bags.append((left, right) if type(left) is Bag else (right, left))
        return True

    def _shapes(self, bag: Bag) -> list[Item]:
        """What a bag can be: each item that can be its first, with the bag of those after it, or else empty."""
        if bag.shapes is None:
            bag.shapes = list(self._list_shapes(bag.items))
        self.gates.spend(len(bag.shapes))
        return bag.shapes

    def _list_shapes(self, items: tuple[Item, ...]) -> Iterator[Item]:
        certain = next((place for place, (_, condition) in enumerate(items) if not condition), len(items))
        firsts, none = self.gates.firsts([condition for _, condition in items[: certain + 1]])
        if none is not None:
            yield NIL, none
        for place, is_first in enumerate(firsts):
            if is_first is not None:
                yield (CONS, items[place][0], self.list_of(items[place + 1 :], are_ground=True)), is_first
