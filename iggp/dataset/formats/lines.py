"""The lines of a `.dat` file, each distinct one checked and classified once."""

import codecs
import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from gdl import Position
from iggp.dataset.atoms import normalise
from iggp.runtime.errors import InputError

_KERNEL_BYTES = 100_000  # below this, loading Numba costs far more than it saves
_STANDARD = re.compile(rb"\t(\w+\(\w+(?:, \w+)*\))")


class LineKind(IntEnum):
    """What a line is. A heading or the end of a section prints as a file spells it."""

    ATOM = 0
    BLANK = 1
    END = 2
    ATOMS = 3
    STATICS = 4
    BACKGROUND = 5
    POSITIVES = 6

    def __str__(self) -> str:
        return "---" if self is LineKind.END else f"{self.name.lower()}:"


_MARKS = {str(kind): kind for kind in LineKind if kind >= LineKind.END} | {
    "": LineKind.BLANK,
    "static:": LineKind.STATICS,
    "positive:": LineKind.POSITIVES,
}


@dataclass(frozen=True)
class Lines:
    """A file's lines. Line `i`, counted from 0, reads `texts[codes[i]]` and is of the kind `kinds[i]`.

    `codes` and `kinds` have the shape (lines,), and `texts` (distinct lines,). Equal atoms have equal codes.
    """

    path: str
    codes: NDArray[np.int32]
    kinds: NDArray[np.int8]
    texts: NDArray[np.object_]

    def error(self, message: str, line: int) -> InputError:
        """Return the error with this message for a `line` that is counted from 0."""
        return InputError(message, Position(self.path, int(line) + 1, 1, self.texts[self.codes[line]]))


def split_lines(data: bytes, path: str) -> Lines:
    """Return the lines in `data`, which is the content of the file that errors call `path`.

    Raises an `InputError` for a line that is not an atom, a heading, `---` or blank.
    """
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    codes, distinct, standard = _scan(data)
    texts = distinct.decode(errors="surrogateescape").split("\n")
    kinds = np.zeros(len(texts), np.int8)
    respelled = False
    for code in np.flatnonzero(~standard).tolist():
        text = texts[code]
        if (kind := _MARKS.get("".join(text.lower().split()))) is not None:
            kinds[code] = kind
            continue
        try:
            texts[code] = _read_atom(text, path)
        except InputError as error:
            line = int(np.argmax(codes == code)) + 1
            raise InputError(error.message, Position(path, line, error.column or 1, text)) from None
        respelled |= text != f"\t{texts[code]}"
    if respelled:
        first: dict[str, int] = {}
        codes = np.array([first.setdefault(text, code) for code, text in enumerate(texts)], np.int32)[codes]
    return Lines(path, codes, kinds.take(codes), np.fromiter(texts, object, len(texts)))


def _scan(data: bytes) -> tuple[NDArray[np.int32], bytes, NDArray[np.bool_]]:
    """What the kernel `scan` returns. A small file gets it from plain Python."""
    if len(data) >= _KERNEL_BYTES:
        from iggp.dataset.formats.scan import scan

        return scan(data)
    lines = data.split(b"\n")
    numbers = {line: number for number, line in enumerate(dict.fromkeys(lines))}
    codes = np.fromiter(map(numbers.__getitem__, lines), np.int32, len(lines))
    matches = list(map(_STANDARD.fullmatch, numbers))
    distinct = [match[1] if match else line for match, line in zip(matches, numbers, strict=True)]
    return codes, b"\n".join(distinct), np.array(list(map(bool, matches)))


def _read_atom(text: str, path: str) -> str:
    if not (text.strip().isprintable() or "".join(text.split()).isprintable()):
        column = next(i for i, c in enumerate(text, 1) if not (c.isprintable() or c.isspace()))
        raise InputError("this is not printable UTF-8 text", Position(path, 1, column))
    return normalise(text, Position(path, 1))
