"""Atoms as a question writes them: in compact tables, with the names that the answer's language can spell.

>>> table(["true_cell(1, 1, x)", "true_turn(Red)", "true_cell(1, 2, o)", "terminal()"], "prolog")
['terminal', 'true_cell: 1,1,x 1,2,o', 'true_turn: red']
>>> [written("does_mark(Red, 1, 2)", language) for language in LANGUAGES]
['does_mark(red, 1, 2)', '(does Red (mark 1 2))', "('does_mark', 'Red', 1, 2)"]
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from gdl import KEYWORDS, Term
from iggp.dataset.atoms import Atom, by_symbol, in_natural_order, natural_key, spell, unflatten
from iggp.ilp.programs import names
from iggp.ilp.scoring.sandbox import as_tuple

LANGUAGES = "prolog", "gdl", "python"
"""The languages that a question can ask for."""

_MIN_RANGE = 4  # numbers in a row that are written as a range


def table(atoms: Iterable[str], language: str) -> list[str]:
    """Return a line for each predicate among some flat `atoms`, with the arguments of each of its atoms in order."""
    rows = sorted(_row(atom, language) for atom in atoms)
    return [
        f"{name}: {' '.join(text for *_, text in group)}" if arity else name
        for (name, arity), group in groupby(rows, key=lambda row: row[:2])
    ]


def declarations(atoms: Sequence[str], language: str) -> list[str]:
    """Return a line for each predicate among some flat `atoms`: its arguments' values, and one atom as code."""
    lines = []
    for (name, arity), places in sorted(by_symbol(atoms).items()):
        columns = zip(*(Atom(atoms[place]).args for place in places), strict=True)
        values = ",".join(_values({_text(term, language) for term in set(each)}) for each in columns)
        sample = written(min(atoms[place] for place in places), language)
        lines.append(f"{_name(name, language)}{': ' * bool(arity)}{values} as in {sample}")
    return lines


def written(atom: str, language: str, *, is_static: bool = False) -> str:
    """Return a flat `atom` as an answer in `language` writes it."""
    term = Atom(atom).term
    if language == "gdl":
        return str(term if is_static else unflatten(atom))
    return repr(as_tuple(term)) if language == "python" else spell(_renamed(term, language))


def _name(name: str, language: str) -> str:
    """Prolog would read a capital as a variable, but the game's names match in any letter case."""
    if language != "prolog" or name in KEYWORDS:
        return name
    return name.lower() if names.is_plain(name.lower()) else names.escape(name)


def _renamed(term: Term, language: str) -> Term:
    return Term(_name(term.name, language), [_renamed(arg, language) for arg in term.args])


def _text(term: Term, language: str) -> str:
    return spell(_renamed(term, language)).replace(" ", "")


@lru_cache(maxsize=1 << 14)
def _row(atom: str, language: str) -> tuple[str, int, str, str]:
    """An atom's predicate and arity, a key that sorts it, and its arguments."""
    name, args = Atom(atom).name, Atom(atom).args
    text = ",".join(_text(arg, language) for arg in args)
    return _name(name, language), len(args), natural_key(text), text


def _values(texts: set[str]) -> str:
    ordered = in_natural_order(texts)
    first = int(ordered[0]) if re.fullmatch(r"[0-9]{1,9}", ordered[0]) else 0
    is_range = len(ordered) >= _MIN_RANGE and ordered == tuple(map(str, range(first, first + len(ordered))))
    return f"{{{ordered[0]}..{ordered[-1]}}}" if is_range else f"{{{' '.join(ordered)}}}"
