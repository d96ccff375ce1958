"""Reversible names for what Prolog and ASP reserve or cannot spell.

>>> constant("white"), constant("Red"), escape("succ"), constant("x-1")
('white', 'gdl_Red', 'gdl_succ', 'gdl_x__2d_1')
>>> restore("gdl_x__2d_1")
'x-1'
"""

import re

ID_LETTERS = {"train": "e", "validate": "v", "test": "t"}
"""An example's id is its split's letter and its place in the file, from 1."""

EXAMPLE_ID = re.compile(f"([{''.join(ID_LETTERS.values())}])([1-9][0-9]*)")

_ESCAPED = re.compile(r"gdl[0-9]*_(.+)")
_PLAIN = re.compile(r"[a-z][A-Za-z0-9_]*|0|[1-9][0-9]{0,8}")
_RESERVED = frozenset(
    """as discontiguous div divmod dynamic fail false initialization is meta_predicate mod module_transparent
    multifile not public rdiv rem table tdiv thread_initialization thread_local tnot true volatile xor
    end_of_file goal_expansion legal_clause_using_modes legal_term next_node""".split()  # noqa: SIM905
)


def is_plain(name: str) -> bool:
    """Return whether every host reads `name` as it stands, and `restore` leaves it alone."""
    return bool(_PLAIN.fullmatch(name)) and name not in _RESERVED and not _ESCAPED.fullmatch(name)


def constant(name: str) -> str:
    """Return how an export writes the constant or functor `name`, which must not look like an example's id."""
    return name if is_plain(name) and not EXAMPLE_ID.fullmatch(name) else escape(name)


def spell(name: str) -> str:
    """Return `name` in letters, digits and underscores. Any other character is written as its code."""
    return re.sub(r"[^A-Za-z0-9_]|_(?=_)", lambda match: f"__{ord(match[0]):x}_", name)


def escape(name: str, arity: int | None = None) -> str:
    """Return a form of `name` that no host uses. An `arity` keeps apart predicates that share their name."""
    return f"gdl{'' if arity is None else arity}_{spell(name)}"


def unspell(text: str) -> str:
    """Return the name that `spell` turned into `text`."""
    return re.sub(r"__([0-9a-f]{1,5})_", lambda match: chr(int(match[1], 16)), text)


def restore(name: str) -> str:
    """Return the name that `constant` or `escape` turned into `name`."""
    match = _ESCAPED.fullmatch(name)
    return unspell(match[1]) if match else name
