"""Flat atoms, as `.dat` files spell them, and the way between them and GDL terms.

>>> import gdl
>>> flatten(gdl.term("(legal white (mark 1 2))"))
'legal_mark(white, 1, 2)'
>>> unflatten("true_cell(1, 2, x)")
'(true (cell 1 2 x))'
"""

import re
from collections.abc import Collection
from functools import lru_cache

from gdl import DOES, TARGETS, TRUE, Position, Symbol, Term
from iggp.runtime.errors import InputError

KEYWORDS = (TRUE, DOES, *TARGETS.values())
"""The relations of backgrounds and positives."""

MAX_NESTING = 200

_NAME = r"[^\s(),]+"
_UNNESTED = re.compile(rf"{_NAME}\((?:{_NAME}(?:, {_NAME})*)?\)")
_TOKEN = re.compile(rf"{_NAME}|[(),]|$")

_constant = lru_cache(maxsize=1 << 14)(Term)


class Atom(str):
    """A flat ground atom. It *is* its spelling, so it hashes, prints and equals as that string does."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """The flat predicate, such as `legal_mark`."""
        return self[: self.index("(")]

    @property
    def args(self) -> tuple[Term, ...]:
        inside = self[self.index("(") + 1 : -1]
        if "(" in inside:
            return _parse(self, Position("<atom>", 1)).args
        return tuple(map(_constant, inside.split(", "))) if inside else ()

    @property
    def symbol(self) -> Symbol:
        """The flat predicate and its arity."""
        return self.name, len(self.args)

    @property
    def term(self) -> Term:
        """This atom as a term, still flat: `(legal_mark white 1 2)`."""
        return Term(self.name, self.args)


def spell(term: Term) -> str:
    """An argument as `.dat` files write it: `a`, or `f(a, b)`."""
    return f"{term.name}({', '.join(map(spell, term.args))})" if term.args else term.name


def flatten(term: Term) -> Atom:
    """Join a compound last argument to the relation. Other compounds stay nested."""
    name, args = term.name, term.args
    if args and args[-1].args:
        name, args = f"{name}_{args[-1].name}", args[:-1] + args[-1].args
    return Atom(f"{name}({', '.join(map(spell, args))})")


def unflatten(atom: str, relations: Collection[Symbol] = KEYWORDS) -> Term:
    """The atom of one of `relations` that a flat atom stands for. Any other atom keeps its name.

    The default suits backgrounds and positives. For statics pass the game's static relations, since
    `next_player(a, b)` may well be a relation of its own.
    """
    name, args = Atom(atom).name, Atom(atom).args
    if (name, len(args)) not in relations:
        for relation, arity in sorted(relations, reverse=True):
            functor = name.removeprefix(f"{relation}_")
            if functor not in (name, "") and 0 <= arity - 1 <= len(args):
                return Term(relation, (*args[: arity - 1], Term(functor, args[arity - 1 :])))
    return Term(name, args)


def normalise(text: str, position: Position) -> str:
    """The standard spelling of the atom on a line, however it is spaced."""
    atom = text.strip()
    if _UNNESTED.fullmatch(atom):
        return atom
    term = _parse(text, position)
    return f"{term.name}({', '.join(map(spell, term.args))})"


def _parse(text: str, position: Position) -> Term:
    """Read `name(term, ...)`, which must be the whole text."""
    tokens = list(_TOKEN.finditer(text))[::-1]

    def error(message: str) -> InputError:
        return InputError(message, position._replace(column=tokens[-1].start() + 1, text=text))

    def accept(mark: str) -> bool:
        return tokens[-1][0] == mark and bool(tokens.pop())

    def term(depth: int) -> Term:
        if tokens[-1][0] in "(),":
            raise error("expected a name")
        if depth > MAX_NESTING:
            raise error(f"terms nest more than {MAX_NESTING} deep")
        name, args = tokens.pop()[0], []
        if not accept("("):
            if depth == 0:
                raise error("expected '(': a line holds an atom, a section's heading or '---'")
        elif not accept(")"):
            args.append(term(depth + 1))
            while accept(","):
                args.append(term(depth + 1))
            if not accept(")"):
                raise error("expected ',' or ')'")
        return Term(name, args)

    atom = term(0)
    if tokens[-1][0]:
        raise error("expected the end of the line after an atom")
    return atom
