"""Clauses over numbered relations. A positive argument is a constant, `ANY` is `_`, and `~v` is variable v.

The head is implicit: its arguments are the first variables.

>>> tidy([BodyLiteral(1, (~0, ~7, ~5)), BodyLiteral(2, (~5,))], 1)[0].args == (~0, ANY, ~1)
True
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

ANY = 0
EQUAL = 0
"""The number of the relation that holds between each constant and itself."""


class BodyLiteral(NamedTuple):
    """A numbered relation with its arguments, or the negation of that."""

    relation: int
    args: tuple[int, ...]
    positive: bool = True

    def variables(self) -> list[int]:
        """Return the arguments that are variables."""
        return [arg for arg in self.args if arg < 0]

    def substitute(self, binding: Mapping[int, int]) -> "BodyLiteral":
        """Return the literal with each argument that is a key of `binding` replaced by its value."""
        return BodyLiteral(self.relation, tuple([binding.get(arg, arg) for arg in self.args]), self.positive)

    def opened(self, count: int) -> "BodyLiteral":
        """Return the literal with a new variable for each `_`, given that `count` variables are taken."""
        fresh = iter(range(count, count + len(self.args)))
        return BodyLiteral(self.relation, tuple([arg or ~next(fresh) for arg in self.args]))

    def implies(self, other: "BodyLiteral") -> bool:
        """Return whether both literals are positive, and this one differs from `other` only where that has `_`."""
        if self.relation != other.relation or not (self.positive and other.positive):
            return False
        return all(theirs in (ANY, ours) for ours, theirs in zip(self.args, other.args, strict=True))


Body: TypeAlias = tuple[BodyLiteral, ...]


class Clause(NamedTuple):
    """A rule that holds where its body does and no exception does.

    An exception shares only the head's variables with its clause.
    """

    body: Body = ()
    exceptions: tuple["Clause", ...] = ()

    def literals(self) -> Iterator[BodyLiteral]:
        """Yield the literals of the body, and then those of the exceptions."""
        yield from self.body
        for exception in self.exceptions:
            yield from exception.literals()


def variables(count: int) -> tuple[int, ...]:
    """Return the first `count` variables, which are the arguments of a head of that arity."""
    return tuple(range(~0, ~count, -1))


def in_order(body: Body, arity: int, rank: Callable[[BodyLiteral, set[int]], Any]) -> Body:
    """Return a body in which each literal has the least `rank` of those left, given the variables bound so far."""
    bound, waiting, order = set(variables(arity)), list(body), []
    while waiting:
        order.append(min(waiting, key=lambda literal: rank(literal, bound)))
        waiting.remove(order[-1])
        bound.update(order[-1].variables())
    return tuple(order)


def tidy(literals: Iterable[BodyLiteral], arity: int) -> Body:
    """Return the literals as a body, with `_` for each variable that is used once and the others renumbered.

    The head's `arity` variables stay as they are.
    """
    literals = list(literals)
    uses = Counter(arg for literal in literals for arg in literal.args if arg < -arity)
    shared = [variable for variable, count in uses.items() if count > 1]
    binding = dict.fromkeys(uses, ANY) | {variable: ~n for n, variable in enumerate(shared, arity)}
    return tuple([literal.substitute(binding) for literal in literals])


def extended(body: Body, literals: Body, arity: int) -> Body:
    """Return a tidy body with `literals` added, and without the old literals that they imply."""
    return tidy([*(old for old in body if not any(new.implies(old) for new in literals)), *literals], arity)


def components(body: Body, arity: int) -> list[Body]:
    """Return the parts of a body that share only the head's `arity` variables, and so can be matched one by one."""
    parts: list[tuple[set[int], list[int]]] = []
    for place, literal in enumerate(body):
        linked, places = {arg for arg in literal.args if arg < -arity}, [place]
        for shared, members in [(shared, members) for shared, members in parts if shared & linked]:
            parts.remove((shared, members))
            linked, places = linked | shared, members + places
        parts.append((linked, places))
    return [tuple([body[place] for place in sorted(places)]) for _, places in parts]


def is_valid(body: Body, arity: int) -> bool:
    """Return whether a head of this arity or a positive literal binds each variable, and no literal repeats one."""
    bound = {ANY, *variables(arity)}
    bound.update(arg for each in body if each.positive and each.relation != EQUAL for arg in each.args)
    for literal in body:
        used = literal.variables()
        if len(set(used)) < len(used) or not bound.issuperset(used):
            return False
        if literal.relation == EQUAL and (ANY in literal.args or not used):
            return False
    return True
