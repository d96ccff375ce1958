"""The built-ins: functions and comparisons of whole numbers.

>>> print(*calculation("plus", [Term("?x"), Term("1"), Term("2")], Term("?y"), iter([Term("?t")])))
(;plus ?x 1 ?t) (;plus ?t 2 ?y)
"""

import operator
import re
from collections.abc import Callable, Iterator, Sequence

from gdl.language.terms import Term

_INTEGER = re.compile(r"-?[0-9]{1,18}")


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if left * right < 0 else 1)


FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    ";plus": operator.add,
    ";minus": operator.sub,
    ";times": operator.mul,
    ";quotient": _quotient,
    ";remainder": lambda left, right: left - right * _quotient(left, right),
    ";modulo": operator.mod,
    ";min": min,
    ";max": max,
}
"""An atom of one of these has two inputs and then its result. A quotient is rounded towards zero."""

COMPARISONS = {";less": operator.lt, ";at_most": operator.le}
"""An atom of one of these has only its two inputs."""

COUNT = ";count"
"""An atom of this has a term, an atom, and how many values the term has where that atom holds."""


def is_built_in(atom: Term) -> bool:
    """Return whether an atom is of a function or a comparison."""
    return atom.name in FUNCTIONS or atom.name in COMPARISONS


def integer(name: str) -> int | None:
    """Return the whole number that a name spells, or None if it spells none of up to 18 digits."""
    return int(name) if _INTEGER.fullmatch(name) else None


def by_value(term: Term) -> tuple[int, Term]:
    """Return a key that sorts terms with numbers in their order."""
    return integer(term.name) or 0, term


def results(built_in: str, left: str, right: str) -> list[str] | None:
    """Return what follows two constants in a true atom of a built-in, or None if there is no such atom.

    As in clingo, numbers are less than other names, and those compare as text.
    """
    a, b = integer(left), integer(right)
    if built_in in COMPARISONS:
        return [] if COMPARISONS[built_in]((a is None, a or 0, left), (b is None, b or 0, right)) else None
    try:
        return None if a is None or b is None else [str(FUNCTIONS[built_in](a, b))]
    except ZeroDivisionError:
        return None


def calculation(function: str, inputs: Sequence[Term], result: Term, spare: Iterator[Term]) -> list[Term]:
    """Return atoms that apply a function to two or more inputs from the left, by way of `spare` variables."""
    atoms, total = [], inputs[0]
    for index, each in enumerate(inputs[1:], 2):
        atoms.append(Term(f";{function}", [total, each, result if index == len(inputs) else next(spare)]))
        total = atoms[-1].args[-1]
    return atoms
