"""A learned program: Prolog, ASP or GDL, parsed into rules and never executed.

>>> program = parse_program("terminal :- not true_open.")
>>> program.language, str(program.rules[0])
('asp', '(<= terminal (not true_open))')
"""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from gdl import GameWarning, LimitError, Position, Rule, Symbol, normalise, parse
from iggp.ilp.programs.reading import syntax
from iggp.ilp.programs.reading.dialects import LANGUAGES, language_of
from iggp.ilp.programs.reading.syntax import MAX_CHARACTERS
from iggp.ilp.programs.reading.transcripts import clauses_of
from iggp.runtime.errors import unknown
from iggp.runtime.options import checks_options


@dataclass(frozen=True, eq=False)
class Program:
    """A parsed program, as `parse_program` and `read_program` return it. `to_gdl` gives it its meaning for a task.

    Attributes:
        text: The text that was parsed.
        language: "prolog", "asp", "gdl" or "python". Python is only kept as text, and has no rules.
        rules: The rules as they were written, but with no `or`. If-then-else and its like are spread out between marks.
        defined: The predicates that it defines or declares.
        sources: The text of the clause at each rule's position.
    """

    text: str = field(repr=False)
    language: str
    rules: tuple[Rule, ...] = field(repr=False)
    defined: frozenset[Symbol] = field(repr=False)
    sources: Mapping[Position, str] = field(repr=False)

    def __str__(self) -> str:
        return self.text


def warn(message: str) -> None:
    """Give a `GameWarning` about an answer that has a meaning, but perhaps not the one that was intended."""
    warnings.warn(message, GameWarning, stacklevel=1)


def read_text(path: str | PathLike[str]) -> str:
    """Return the text of the answer at `path`. Raises `LimitError` if it is longer than `MAX_CHARACTERS`."""
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{path} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return text


@checks_options
def read_program(path: str | PathLike[str], *, language: str | None = None) -> Program:
    """Read a program from a file.

    Args:
        path: The file, which may hold all that Popper, Aleph or ILASP printed.
        language: "prolog", "asp", "gdl" or "python". By default the text and the file's suffix tell it.

    Returns:
        The program.

    Raises:
        gdl.Error: If the file is too long, or `parse_program` refuses it.
    """
    return parse_program(read_text(path), str(path), language=language)


@checks_options
def parse_program(text: str, name: str = "<program>", language: str | None = None) -> Program:
    """Parse the text of a program.

    Args:
        text: The program, or all that Popper, Aleph or ILASP printed.
        name: What errors call the text, such as its file's name.
        language: "prolog", "asp", "gdl" or "python". By default the text and the suffix of `name` tell it.

    Returns:
        The program.

    Raises:
        RulesError: If the text has a construct that is not supported, or is not of its language.
        InputError: If `language` is unknown.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    clauses = clauses_of(text)
    language = language or language_of(clauses, name)
    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    if language == "python":
        return Program(text, language, (), frozenset(), {})
    if language == "gdl":
        sentences = parse(text, name)
        rules = [rule for sentence in sentences for rule in normalise(sentence)]
        defined = {rule.head.symbol for rule in rules}
        sources = {sentence.position: str(sentence.term) for sentence in sentences}
    else:
        rules, defined, sources = syntax.parse(clauses, name, language)
    return Program(text, language, tuple(rules), frozenset(defined), sources)
