"""The one exception tree, and the positions that its messages point at.

>>> print(RulesError("expected ')'", Position("nim.gdl", 1, 8, "(role a")))
nim.gdl:1:8: expected ')'
  (role a
         ^
"""

from collections.abc import Mapping
from numbers import Integral
from typing import NamedTuple

_EXCERPT = 80  # characters shown on either side of a caret


class Position(NamedTuple):
    """A place in a text, counted from 1. `text` is the line that holds it."""

    path: str
    line: int
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def describe(self, message: str) -> str:
        """Return a message after this position, and then the line with a caret under the column."""
        if not self.text.strip():
            return f"{self}: {message}"
        start = max(0, self.column - 1 - _EXCERPT)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : self.column + _EXCERPT])
        return f"{self}: {message}\n  {excerpt.rstrip()}\n  {' ' * (self.column - 1 - start)}^"


class Error(Exception):
    """Bad input. Everything that `gdl` and `iggp` raise on purpose derives from this.

    Args:
        message: What is wrong.
        position: Where it is wrong, if the error is about a text.
    """

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        return self.position.describe(self.message) if self.position else self.message

    def place(self) -> tuple[bool, Position | None]:
        """Return a key that sorts errors by position, and those with none last."""
        return self.position is None, self.position

    @property
    def line(self) -> int | None:
        """The line of the fault, counted from 1, or None if the error is not about a text."""
        return self.position.line if self.position else None

    @property
    def column(self) -> int | None:
        """The column of the fault, counted from 1, or None if the error is not about a text."""
        return self.position.column if self.position else None


class RulesError(Error):
    """The text is not GDL, or its rules have no meaning."""


class PlayError(Error):
    """A move is illegal, or a state has no answer to what was asked of it."""


class LimitError(Error):
    """The input is past a stated limit of size, nesting, time or memory."""


class GameWarning(UserWarning):
    """The work goes on, but something in it is probably not what its author meant."""


def check_counts(options: Mapping[str, object]) -> None:
    """Raise a `PlayError` unless each option, given by the words that name it, is a whole number from 0 up."""
    for name, value in options.items():
        if not isinstance(value, Integral) or int(value) < 0:
            raise PlayError(f"{name} must be a whole number that is not negative, unlike {value!r}")
