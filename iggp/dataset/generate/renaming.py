"""Meaningless names for a game's own symbols, so that a learner cannot recall the game by them.

GDL's keywords, the name of chance and the numerals stay. Comments go, and the variables and the types are renamed too.

>>> renaming = Renaming(Source("tiny", "(role Robot) ; one player\\n(init (at robot 1))"), seed=0)
>>> sorted(renaming.key.values())
['Robot', 'at']
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, TypeAlias

import msgspec

from gdl import KEYWORDS, Sample, State, Term, read_text
from iggp.catalogue import builtin
from iggp.catalogue.lookup import Source
from iggp.dataset.typing.signature import BOOL, Declaration, Signature
from iggp.dataset.typing.typ import format_types, parse_types
from iggp.runtime import files
from iggp.runtime.errors import InputError

_LETTERS = "bcdfghjklmnpqrstvwxz"  # no vowels, so no words
_LENGTH = 5
_MadeUp: TypeAlias = Annotated[str, msgspec.Meta(pattern=rf"\A[{_LETTERS}]{{{_LENGTH}}}\Z")]
_KEPT = {*KEYWORDS, "<=", "and", "or", "not", "random"}
_NUMERAL = re.compile(r"[-+]?[0-9]+")
_NAME = re.compile(r"[^\s();]+")
_COMMENT = re.compile(r"[ \t]*;[^\r\n]*|\A\ufeff")


class Renaming:
    """The new names that a seed gives to one game. `source` is the game under them, line for line.

    Args:
        original: The game, with its rules in KIF.
        seed: What the names depend on, beside the family.
        family: Games of one family get the same new name for the same old one. By default it is the game's name
            less its size.
    """

    def __init__(self, original: Source, seed: int, family: str | None = None) -> None:
        self._salt = f"{seed} {family or builtin.family(original.name)}"
        self._names: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        self.key: dict[str, str] = {}
        """The old name of each new one."""
        text, starts = self.text(original.text), tuple(map(self.text, original.starts))
        given = parse_types(original.types, original.types_origin) if original.types else None
        types = format_types(self._types(given)) if given else original.types
        self.source = replace(original, text=text, starts=starts, types=types)

    def name(self, old: str) -> str:
        """Return the new name for an `old` one, in whatever letter case. It is made up on the first call."""
        lower = old.lower()
        if lower in _KEPT or _NUMERAL.fullmatch(old):
            return lower
        if old.startswith("?"):
            return self._variables.setdefault(lower, f"?v{len(self._variables)}")
        if lower not in self._names:
            words = (_word(f"{self._salt} {lower} {attempt}") for attempt in count())
            self._names[lower] = next(word for word in words if word not in self.key)
            self.key[self._names[lower]] = old
        return self._names[lower]

    def text(self, kif: str) -> str:
        """Return a text in KIF with new names, and without its comments."""
        return _NAME.sub(lambda match: self.name(match[0]), _COMMENT.sub("", kif))

    def sample(self, sample: Sample) -> Sample:
        """Return the same states and moves under their new names, in the same order."""

        @cache
        def term(old: Term) -> Term:
            return Term(self.name(old.name), map(term, old.args))

        states = [State.of(map(term, state)) for state in sample.states]
        return Sample(states, [step._replace(moves=tuple(map(term, step.moves))) for step in sample.steps])

    def _types(self, types: Signature) -> Signature:
        def kind(old: str) -> str:
            return old if old == BOOL else self.name(old)

        declarations = (
            Declaration(self.name(name), tuple(map(kind, args)), kind(result))
            for name, args, result in types.declarations
        )
        return Signature(tuple(declarations), tuple((kind(low), kind(high)) for low, high in types.subtypes))


def key_path(dataset: str | Path) -> Path:
    """Return where a dataset's key is kept: beside its folder, so that handing over the folder gives nothing away."""
    folder = Path(dataset).resolve()
    return folder.parent / f"{folder.name}.key.json"


def read_key(dataset: str | Path) -> dict[str, dict[str, str]]:
    """Return, for each renamed game of a dataset, the old name of each new one.

    Raises `InputError` if the key's place is taken by anything but a key, which its made-up names give away.
    """
    path = files.inside(key_path(dataset).parent, key_path(dataset).name)
    if not path.exists():
        return {}
    with suppress(msgspec.DecodeError, IsADirectoryError):
        key = msgspec.json.decode(read_text(path), type=dict[str, dict[_MadeUp, str]])
        if any(key.values()):
            return key
    raise InputError(f"{path} is where the key of {dataset} belongs, but it holds something else")


def write_key(dataset: str | Path, key: dict[str, dict[str, str]]) -> None:
    """Write a dataset's key. Raises `InputError` if something else is in its place."""
    read_key(dataset)
    files.write(key_path(dataset), json.dumps(key, indent=2, sort_keys=True, ensure_ascii=False) + "\n")


def _word(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LENGTH])
