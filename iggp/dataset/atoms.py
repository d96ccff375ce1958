"""Flat atoms, as `.dat` files spell them, and their conversion to and from GDL terms in any letter case.

>>> import gdl
>>> flatten(gdl.term("(legal white (mark 1 2))"))
'legal_mark(white, 1, 2)'
>>> unflatten("true_cell(1, 2, x)")
'(true (cell 1 2 x))'
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache

import gdl
from gdl import DOES, TARGETS, TRUE, Position, Symbol, Term
from iggp.runtime.errors import InputError

KEYWORDS = (TRUE, DOES, *TARGETS.values())
"""The relations of backgrounds and positives."""

MAX_NESTING = 200
_MAX_DIGITS = 20  # of a number that sorts by its value

_NAME = r"[^\s(),]+"
_UNNESTED = re.compile(rf"{_NAME}\((?:{_NAME}(?:, {_NAME})*)?\)")
_TOKEN = re.compile(rf"{_NAME}|[(),]|$")

_constant = lru_cache(maxsize=1 << 14)(Term)


class Atom(str):
    """A flat ground atom. It *is* its spelling, so it hashes, prints and equals as that string does."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """The flat predicate's name, such as `legal_mark`."""
        return self[: self.index("(")]

    @property
    def args(self) -> tuple[Term, ...]:
        """The arguments, as terms."""
        inside = self[self.index("(") + 1 : -1]
        if "(" in inside:
            return _parse(self, Position("<atom>", 1)).args
        return tuple(map(_constant, inside.split(", "))) if inside else ()

    @property
    def symbol(self) -> Symbol:
        """The flat predicate's name and arity."""
        return self.name, len(self.args)

    @property
    def term(self) -> Term:
        """This atom as a term that is still flat: `(legal_mark white 1 2)`."""
        return Term(self.name, self.args)


def spell(term: Term) -> str:
    """Return an argument as `.dat` files write it: `a`, or `f(a, b)`."""
    return spell_atom(term) if term.args else term.name


def spell_atom(term: Term) -> str:
    """Return an atom that is already flat as `.dat` files write it: `p()`, or `p(a, b)`."""
    return f"{term.name}({', '.join(map(spell, term.args))})"


def flat_symbol(relation: Symbol, functor: Symbol) -> Symbol:
    """Return the flat predicate for the atoms of `relation` whose last argument is made by `functor`."""
    return f"{relation[0]}_{functor[0]}", relation[1] - 1 + functor[1]


def keyword_of(name: str) -> Symbol | None:
    """Return the one of `KEYWORDS` that a flat predicate's name starts with, or None."""
    return next((each for each in KEYWORDS if each[0] == name.partition("_")[0]), None)


def flatten(term: Term) -> Atom:
    """Return the flat atom for a GDL atom.

    A compound last argument is joined to the relation's name. Other compound arguments stay nested.
    """
    return Atom(spell_atom(_joined(term) if term.args and term.args[-1].args else term))


def flat_spellings(term: Term) -> tuple[str, ...]:
    """Return the ways in which a file may spell a GDL atom, with the standard one first.

    Some published files join even a constant to the relation, and so spell `(next p)` as `next_p()`.
    """
    return (flatten(term), spell_atom(_joined(term))) if term.args else (flatten(term),)


def unflatten(atom: str, relations: Collection[Symbol] = KEYWORDS) -> Term:
    """Return the GDL atom that a flat atom stands for.

    Args:
        atom: A flat atom in the standard spelling.
        relations: The relations that it may belong to. The default suits backgrounds and positives. For
            statics, pass the game's static relations, since `next_player(a, b)` may be a relation of its own.

    Returns:
        An atom of one of `relations`, or else an atom with the flat name.
    """
    name, args = Atom(atom).name, Atom(atom).args
    if (name, len(args)) not in relations:
        for relation, arity in sorted(relations, reverse=True):
            functor = name.removeprefix(f"{relation}_")
            if functor not in (name, "") and 0 <= arity - 1 <= len(args):
                return Term(relation, (*args[: arity - 1], Term(functor, args[arity - 1 :])))
    return Term(name, args)


def unflatten_any_case(atom: str, respell_term: Callable[[Term], Term]) -> Term:
    """Return the GDL atom for a flat atom in any letter case, in the case that `respell_term` gives it."""
    return lower_keyword(respell_term(unflatten(atom.lower())))


def respell(term: Term, spellings: Mapping[str, str]) -> Term:
    """Return a term with each name as `spellings` has it, by its lower case. Variables stay as they are."""
    name = term.name if term.is_variable else spellings.get(term.name.lower(), term.name)
    args = tuple(respell(arg, spellings) for arg in term.args)
    return term if (name, args) == (term.name, term.args) else Term(name, args)


def lower_keyword(atom: Term) -> Term:
    """Return an atom with its relation in lower case, if that is one of GDL's own.

    So `true` stays `true` after respelling, even in a game that has a constant `TRUE`.
    """
    name = atom.name.lower()
    return Term(name, atom.args) if name != atom.name and name in gdl.KEYWORDS else atom


def spellings_in(atoms: Iterable[str]) -> dict[str, str]:
    """Return each name in some flat atoms, and each functor that is joined to a keyword, by its lower case."""
    names = dict.fromkeys(re.sub(r"[(),]", " ", " ".join(atoms)).split())
    functors = [name.partition("_")[2] for name in names if keyword_of(name)]
    keywords_first = sorted([*functors, *names], key=lambda name: name not in gdl.KEYWORDS)
    return {name.lower(): name for name in keywords_first}


def by_symbol(atoms: Iterable[str]) -> dict[Symbol, list[int]]:
    """Return the indices that the atoms of each flat predicate have in a list of flat atoms."""
    places = defaultdict(list)
    for place, atom in enumerate(atoms):
        name, _, rest = atom.partition("(")
        arity = len(Atom(atom).args) if "(" in rest or rest == ")" else rest.count(",") + 1
        places[name, arity].append(place)
    return dict(places)


def parse_terms(spellings: Iterable[str]) -> tuple[Term, ...]:
    """Return the terms for some arguments as `.dat` files write them. It undoes `spell`."""
    return Atom(f"terms({', '.join(spellings)})").args


def normalise(text: str, position: Position) -> str:
    """Return the standard spelling of the atom in `text`, however it is spaced.

    Raises an `InputError` on the line of `position` if the text is not one atom.
    """
    atom = text.strip()
    return atom if _UNNESTED.fullmatch(atom) else spell_atom(_parse(text, position))


def _joined(term: Term) -> Term:
    *leading, last = term.args
    return Term(flat_symbol(term.symbol, last.symbol)[0], (*leading, *last.args))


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


def natural_key(text: str) -> str:
    """Return a key by which `c2` sorts before `c10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(_MAX_DIGITS), text)


def in_natural_order(texts: Iterable[str]) -> tuple[str, ...]:
    """Return each of some texts once, sorted by `natural_key`."""
    return tuple(sorted(sorted(set(texts)), key=natural_key))
