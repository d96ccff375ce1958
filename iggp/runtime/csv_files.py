"""Tables as CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

_MISSING = {"None", "nan", "<NA>", "NaT"}  # as they print: asking pandas would mean importing it
_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)[-+=@\t\r]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Return `text` with an escape for each control character but tab and newline, and for each lone surrogate.

    >>> print(printable("a\0b\x1b[2J"))
    a\x00b\x1b[2J
    """
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]], floats: str = "") -> str:
    """Return a table as CSV, in which a missing value is an empty cell.

    Text is made `printable`, and gets an apostrophe if a spreadsheet would run it as a formula.

    Args:
        header: The names of the columns.
        rows: The values of each row.
        floats: The format of floats, such as `.10g`. By default they have all their digits.
    """

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return printable(f"'{value}" if _FORMULA.match(value) else value)
        return "" if str(value) in _MISSING else format(value, floats) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in (header, *rows))
    return text.getvalue()
