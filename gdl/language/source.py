"""A user's text, checked to be text of a size that we read, and the positions in it.

>>> print(SourceText("a.\\r\\nb.", "x.pl").position(3))
x.pl:2:1
"""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from gdl.errors import LimitError, Position, RulesError

MAX_CHARACTERS = 4_000_000


class SourceText:
    """A text with no byte order mark, whose lines end in LF.

    Args:
        text: The text as it was saved.
        path: What stands for it in messages.
        limit: The most characters that it may have.

    Raises:
        LimitError: If the text is longer than the limit.
        RulesError: If it is not text at all.
    """

    def __init__(self, text: str, path: str, limit: int = MAX_CHARACTERS) -> None:
        if len(text) > limit:
            raise LimitError(f"{path} is longer than the limit of {limit:,} characters")
        if "\0" in text:
            raise RulesError("this is not UTF-8 text: save it as UTF-8", Position(path, 1))
        self.text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self.path = path

    def position(self, offset: int) -> Position:
        """Return the position of the character at an offset in `text`."""
        line = bisect_right(self._starts, offset, hi=len(self._lines)) - 1
        return Position(self.path, line + 1, offset - self._starts[line] + 1, self._lines[line])

    def error(self, message: str, offset: int) -> RulesError:
        """Return an error that points at an offset in `text`."""
        return RulesError(message, self.position(offset))

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self._lines), initial=0))
