"""Clauses over numbered relations. A positive argument is a constant, `ANY` is `_`, and `~v` is variable v.

The head is implicit: its arguments are the first variables.

>>> tidy([BodyLiteral(1, (~0, ~7, ~5)), BodyLiteral(2, (~5,))], 1)[0].args == (~0, ANY, ~1)
True
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeAlias

ANY = 0
UNDEFINED = 1
"""The constant that is in no fact. It is the value of a variable whose literal has no match."""
EQUAL = 0
"""The number of the relation that holds between each constant and itself."""
SELF = -1
"""The number by which the definition of a recursive helper refers to that helper."""

Args: TypeAlias = tuple[int, ...]


class BodyLiteral(NamedTuple):
    """A numbered relation with its arguments, or the negation of that."""

    relation: int
    args: Args
    positive: bool = True

    @property
    def binds(self) -> bool:
        """Whether it gives its variables their values, where other literals only test them."""
        return self.positive and self.relation != EQUAL

    def variables(self) -> list[int]:
        """Return the arguments that are variables."""
        return [arg for arg in self.args if arg < 0]

    def negated(self) -> "BodyLiteral":
        """Return the literal of the same atom with the other sign."""
        return BodyLiteral(self.relation, self.args, not self.positive)

    def substitute(self, binding: Mapping[int, int]) -> "BodyLiteral":
        """Return the literal with each argument that is a key of `binding` replaced by its value."""
        return BodyLiteral(self.relation, tuple([binding.get(arg, arg) for arg in self.args]), self.positive)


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

    def substitute(self, binding: Mapping[int, int]) -> "Clause":
        """Return the clause with each argument that is a key of `binding` replaced by its value."""
        exceptions = tuple(each.substitute(binding) for each in self.exceptions)
        return Clause(tuple(each.substitute(binding) for each in self.body), exceptions)


_FIRST_UNUSED = 1000
_unused = count(~_FIRST_UNUSED, -1)


def variables(count: int) -> Args:
    """Return the first `count` variables, which are the arguments of a head of that arity."""
    return tuple(range(~0, ~count, -1))


def fresh(count: int) -> Args:
    """Return `count` variables that no clause has yet."""
    return tuple([next(_unused) for _ in range(count)])


def clause_of(head: Sequence[int], body: Iterable[BodyLiteral], exceptions: Iterable[Clause] = ()) -> Clause:
    """Return the tidy clause for a rule whose head may have any variables, constants and repeats."""
    written = Clause(tuple(body), tuple(exceptions))
    used = dict.fromkeys(arg for literal in written.literals() for arg in literal.variables())
    binding, equalities = dict[int, int](), []
    for variable, arg in zip(variables(len(head)), head, strict=True):
        if arg > 0 or arg in binding:
            equalities.append(BodyLiteral(EQUAL, (variable, binding.get(arg, arg))))
        else:
            binding[arg] = variable
    renamed = written.substitute(dict(zip(used, fresh(len(used)), strict=True)) | binding)
    return tidied(renamed._replace(body=(*renamed.body, *equalities)), len(head))


def tidy(literals: Iterable[BodyLiteral], arity: int) -> Body:
    """Return the literals as a body, with no repeats, `_` for each variable that is used once, and others renumbered.

    The head's `arity` variables stay as they are.
    """
    literals = dict.fromkeys(literals)
    uses = Counter(arg for literal in literals for arg in literal.args if arg < -arity)
    shared = [variable for variable, count in uses.items() if count > 1]
    binding = dict.fromkeys(uses, ANY) | {variable: ~n for n, variable in enumerate(shared, arity)}
    return tuple([literal.substitute(binding) for literal in literals])


def tidied(clause: Clause, arity: int) -> Clause:
    """Return a clause with its body and those of its exceptions made tidy."""
    exceptions = dict.fromkeys(tidied(each, arity) for each in clause.exceptions)
    return Clause(tidy(clause.body, arity), tuple(exceptions))


def unnested(clause: Clause, arity: int) -> Iterator[Clause]:
    """Yield clauses that together say what one does, with no exception to its first exception that has any.

    "Unless x, unless y" is "unless x" or "y". Nothing is yielded if no exception has exceptions.
    """
    for place, (body, inner) in enumerate(clause.exceptions):
        if inner:
            others = clause.exceptions[:place] + clause.exceptions[place + 1 :]
            if body:
                yield Clause(clause.body, (*others, Clause(body)))
            for each in inner:
                own = {arg for literal in each.body for arg in literal.args if arg < -arity}
                apart = Clause(each.body).substitute(dict(zip(own, fresh(len(own)), strict=True)))
                yield Clause(tidy((*clause.body, *apart.body), arity), (*others, *each.exceptions))
            return


def in_order(body: Body, bound: Iterable[int], rank: Callable[[BodyLiteral, set[int]], Any]) -> Body:
    """Return a body in which each literal has the least `rank` of those left, given the variables `bound` so far."""
    known, waiting, order = set(bound), list(body), []
    while waiting:
        order.append(min(waiting, key=lambda literal: rank(literal, known)))
        waiting.remove(order[-1])
        known.update(order[-1].variables())
    return tuple(order)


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


def bound_by(body: Iterable[BodyLiteral]) -> set[int]:
    """Return the variables to which some literals give values."""
    return {arg for literal in body if literal.binds for arg in literal.args if arg < 0}


def is_valid(body: Body, arity: int) -> bool:
    """Return whether a head of this arity or a positive literal binds each variable, and equalities test something."""
    bound = bound_by(body).union(variables(arity))
    return all(
        bound.issuperset(literal.variables())
        and (literal.relation != EQUAL or (ANY not in literal.args and min(literal.args) < 0))
        for literal in body
    )
