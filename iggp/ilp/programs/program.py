"""A learned program: Prolog, ASP or GDL, parsed into rules and never executed.

>>> program = parse_program("terminal :- not true_open.")
>>> program.language, str(program.rules[0])
('asp', '(<= terminal (not true_open))')
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from gdl import LimitError, Position, Rule, Symbol, normalise, parse
from iggp.ilp.programs.reading import syntax
from iggp.ilp.programs.reading.dialects import LANGUAGES as LANGUAGES
from iggp.ilp.programs.reading.dialects import language_of
from iggp.ilp.programs.reading.transcripts import clauses_of
from iggp.runtime.errors import unknown

MAX_CHARACTERS = 50_000_000


@dataclass(frozen=True, eq=False)
class Program:
    """Rules as they were written, with no `or`. `to_gdl` gives them their meaning for a task."""

    text: str = field(repr=False)
    language: str
    rules: tuple[Rule, ...] = field(repr=False)
    defined: frozenset[Symbol] = field(repr=False)
    """The predicates that it defines or declares."""
    sources: Mapping[Position, str] = field(repr=False)
    """The text of the clause at each rule's position."""

    def __str__(self) -> str:
        return self.text


def read_text(path: str | PathLike[str]) -> str:
    """The text of a learner's answer."""
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{path} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return text


def read_program(path: str | PathLike[str], language: str | None = None) -> Program:
    """Read a program's file. Its text and its suffix tell its language, unless that is given."""
    return parse_program(read_text(path), str(path), language)


def parse_program(text: str, name: str = "<program>", language: str | None = None) -> Program:
    """Parse a program's text, which errors call `name`. It may be all that Popper, Aleph or ILASP printed.

    The text and the name's suffix tell the language, unless that is given. Raises a `RulesError` that names any
    construct which is not plain logic, or is not of that language.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    clauses = clauses_of(text)
    language = language or language_of(clauses, name)
    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    if language == "gdl":
        sentences = parse(text, name)
        rules = [rule for sentence in sentences for rule in normalise(sentence)]
        defined = {rule.head.symbol for rule in rules}
        sources = {sentence.position: str(sentence.term) for sentence in sentences}
    else:
        rules, defined, sources = syntax.parse(clauses, name, language)
    return Program(text, language, tuple(rules), frozenset(defined), sources)
