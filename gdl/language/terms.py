"""Terms: the constants, variables and compounds that rules, states and moves are made of.

>>> move = Term("mark", (Term("1"), Term("2")))
>>> move == "(mark 1 2)", move.name, move.args
(True, 'mark', ('1', '2'))
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any, Self, TypeAlias

MAX_DEPTH = 200
"""How deep terms may nest, in the rules and in play."""

Symbol: TypeAlias = tuple[str, int]
"""A name and an arity, which together identify a relation or a functor."""


class Term(str):
    """A name with zero or more arguments. A variable's name starts with `?`.

    A term *is* its KIF text, so it hashes, prints and equals as that string does. Terms sort by structure:
    constants before compounds, then by name as text, then argument by argument.
    """

    __slots__ = ("args", "key", "name")

    name: str
    args: tuple["Term", ...]
    key: tuple[Any, ...]
    """What terms sort by. `in_order` uses it, which is faster than `sorted`."""

    def __new__(cls, name: str, args: Iterable["Term"] = ()) -> Self:
        """Make the term that has a name and some arguments."""
        args = tuple(args)
        term = str.__new__(cls, f"({name} {' '.join(args)})" if args else name)
        term.name = name
        term.args = args
        term.key = (bool(args), name, *[arg.key for arg in args])
        return term

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.args)

    def __lt__(self, other: str) -> bool:
        return self.key < other.key if isinstance(other, Term) else NotImplemented

    def __le__(self, other: str) -> bool:
        return self.key <= other.key if isinstance(other, Term) else NotImplemented

    def __gt__(self, other: str) -> bool:
        return self.key > other.key if isinstance(other, Term) else NotImplemented

    def __ge__(self, other: str) -> bool:
        return self.key >= other.key if isinstance(other, Term) else NotImplemented

    @property
    def symbol(self) -> Symbol:
        """The term's name and arity."""
        return self.name, len(self.args)

    @property
    def is_variable(self) -> bool:
        """Whether the term is a variable."""
        return self.name[0] == "?"

    def walk(self) -> Iterator["Term"]:
        """Yield this term and all the terms inside it, in the order of the text."""
        yield self
        for arg in self.args:
            yield from arg.walk()

    def variables(self) -> list["Term"]:
        """Return each of the term's variables once, in the order of the text."""
        if "?" not in self:
            return []
        return list(dict.fromkeys(term for term in self.walk() if term.is_variable))

    def substitute(self, binding: Mapping["Term", "Term"]) -> "Term":
        """Return this term with each variable of `binding` replaced by its value."""
        if "?" not in self:
            return self
        if self.args:
            return Term(self.name, [arg.substitute(binding) for arg in self.args])
        return binding.get(self, self)


@lru_cache(2**16)
def cached_atom(name: str, *args: Term) -> Term:
    """Return the term with this name and these arguments, which is quick if it was asked for lately."""
    return Term(name, args)


def in_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Return some terms in sorted order."""
    return tuple(sorted(terms, key=attrgetter("key")))


def unify(left: Term, right: Term) -> dict[Term, Term] | None:
    """Return the most general binding of variables that makes two terms equal, or None if there is none."""
    binding: dict[Term, Term] = {}
    pairs = [(left, right)]
    while pairs:
        a, b = (term.substitute(binding) for term in pairs.pop())
        if a == b:
            continue
        if b.is_variable:
            a, b = b, a
        if a.is_variable and a not in b.variables():
            binding = {name: value.substitute({a: b}) for name, value in binding.items()} | {a: b}
        elif a.symbol == b.symbol:
            pairs += zip(a.args, b.args, strict=True)
        else:
            return None
    return binding
