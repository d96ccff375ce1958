"""Clauses over numbered relations. A positive argument is a constant, `ANY` is `_`, and `~v` is variable v.

The head is implicit: its arguments are the first variables.

>>> tidy([Literal(1, (~0, ~7, ~5)), Literal(2, (~5,))], 1)[0].args == (~0, ANY, ~1)
True
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

ANY = 0
EQUAL = 0
"""The number of the relation that holds between each constant and itself."""


class Literal(NamedTuple):
    relation: int
    args: tuple[int, ...]
    positive: bool = True

    def variables(self) -> list[int]:
        return [arg for arg in self.args if arg < 0]

    def substitute(self, binding: Mapping[int, int]) -> "Literal":
        return Literal(self.relation, tuple([binding.get(arg, arg) for arg in self.args]), self.positive)

    def opened(self, count: int) -> "Literal":
        """The literal with a new variable for each `_`, when `count` variables are taken."""
        fresh = iter(range(count, count + len(self.args)))
        return Literal(self.relation, tuple([arg or ~next(fresh) for arg in self.args]))

    def implies(self, other: "Literal") -> bool:
        """Whether this is the other positive literal, with perhaps something in place of a `_`."""
        alike = self.relation == other.relation and self.positive and other.positive
        return alike and all(
            theirs in (ANY, ours) for ours, theirs in zip(self.args, other.args, strict=True)
        )


Body: TypeAlias = tuple[Literal, ...]


class Clause(NamedTuple):
    """Holds where its body does and no exception does. Exceptions share only the head's variables with it."""

    body: Body = ()
    exceptions: tuple["Clause", ...] = ()

    def literals(self) -> Iterator[Literal]:
        yield from self.body
        for exception in self.exceptions:
            yield from exception.literals()


def tidy(literals: Iterable[Literal], arity: int) -> Body:
    """The body with `_` for each variable that is used once, and with the others numbered in order."""
    literals = list(literals)
    uses = Counter(arg for literal in literals for arg in literal.args if arg < -arity)
    shared = [variable for variable, count in uses.items() if count > 1]
    binding = dict.fromkeys(uses, ANY) | {variable: ~n for n, variable in enumerate(shared, arity)}
    return tuple([literal.substitute(binding) for literal in literals])


def extended(body: Body, literals: Body, arity: int) -> Body:
    """The body with more literals, and without any old ones that these imply."""
    return tidy([*(old for old in body if not any(new.implies(old) for new in literals)), *literals], arity)


def components(body: Body, arity: int) -> list[Body]:
    """The parts of a body that share only the head's variables, and so can be matched one by one."""
    parts: list[tuple[set[int], list[int]]] = []
    for place, literal in enumerate(body):
        variables, places = {arg for arg in literal.args if arg < -arity}, [place]
        for part in [part for part in parts if part[0] & variables]:
            parts.remove(part)
            variables, places = variables | part[0], part[1] + places
        parts.append((variables, places))
    return [tuple([body[place] for place in sorted(places)]) for _, places in parts]


def is_valid(body: Body, arity: int) -> bool:
    """Whether the head or a positive literal binds each variable, and no literal repeats one."""
    bound = {ANY, *(~variable for variable in range(arity))}
    bound.update(arg for each in body if each.positive and each.relation != EQUAL for arg in each.args)
    for literal in body:
        variables = literal.variables()
        if len(set(variables)) < len(variables) or not bound.issuperset(variables):
            return False
        if literal.relation == EQUAL and (ANY in literal.args or not variables):
            return False
    return True
