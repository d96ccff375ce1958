"""Reading and printing `.typ` files.

>>> print(format_types(parse_types("x,o::mark. cell::mark->prop. mark:>content.")), end="")
x, o :: mark.
cell :: mark -> prop.
mark :> content.
"""

import json
import re
from itertools import groupby
from os import PathLike
from pathlib import Path

from gdl import MAX_CHARACTERS, TARGETS, LimitError, Position, read_text
from iggp.dataset.typing.signature import BOOL, Declaration, Signature
from iggp.runtime.errors import InputError

_MARK = r"::|:>|->|,|\.(?![^\s%;])"
_BARE = rf'(?!")(?:(?!{_MARK})[^\s%;()])+'
_QUOTED = r'"(?:[^\s"\\(),]|\\["\\])+"'
_TOKEN = re.compile(rf"\s+|[%;].*|(?P<mark>{_MARK})|(?P<name>{_QUOTED}|{_BARE})|(?P<stray>.)|(?P<end>\Z)")


def read_types(path: str | PathLike[str]) -> Signature:
    """Read a `.typ` file."""
    return parse_types(read_text(Path(path)), str(path))


def parse_types(text: str, name: str = "<types>") -> Signature:
    """Parse the text of a `.typ` file. Names match whatever their case; a symbol's last declaration wins."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _Parser(text, name).signature()


def format_types(signature: Signature) -> str:
    """The text of a `.typ` file that reads back as this signature."""
    lines = []
    for types, group in groupby(signature.declarations, lambda each: (*each.args, each.result)):
        names = ", ".join(_quote(each.name) for each in group)
        lines.append(f"{names} :: {' -> '.join(map(_quote, types))}.\n")
    lines += [f"{_quote(subtype)} :> {_quote(supertype)}.\n" for subtype, supertype in signature.subtypes]
    return "".join(lines)


def _quote(name: str) -> str:
    return name if re.fullmatch(_BARE, name) else json.dumps(name, ensure_ascii=False)


class _Parser:
    def __init__(self, text: str, path: str) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()
        self.path = path
        self.tokens = (token for token in _TOKEN.finditer(self.text) if token.lastgroup)
        self.token = next(self.tokens)
        self.symbol_spellings = {name: name for name in (*TARGETS, "true", "does")}
        self.type_spellings = {BOOL: BOOL}

    def signature(self) -> Signature:
        declarations: dict[tuple[str, int, bool], Declaration] = {}
        subtypes: dict[tuple[str, str], None] = {}
        while self.token.lastgroup != "end":
            names = self.names(",")
            if len(names) == 1 and self.accept(":>"):
                subtypes[self.type_name(names[0]), self.type_name(self.name())] = None
            else:
                self.expect("::", "',', '::' or ':>'" if len(names) == 1 else "',' or '::'")
                *args, result = map(self.type_name, self.names("->"))
                for name in names:
                    name = self.symbol_spellings.setdefault(name.lower(), name)
                    key = name, len(args), result == BOOL
                    declarations.pop(key, None)
                    declarations[key] = Declaration(name, tuple(args), result)
            self.expect(".", "'.' at the end of the statement")
        if not declarations:
            raise self.error("expected a declaration, such as 'white, black :: agent.'")
        return Signature(tuple(declarations.values()), tuple(subtypes))

    def type_name(self, name: str) -> str:
        return self.type_spellings.setdefault(name.lower(), name)

    def names(self, separator: str) -> list[str]:
        names = [self.name()]
        while self.accept(separator):
            names.append(self.name())
        return names

    def name(self) -> str:
        text = self.token[0]
        if self.token.lastgroup != "name":
            raise self.error("expected a name")
        if "\ufffd" in text or not text.isprintable():
            raise self.error("this is not printable UTF-8 text")
        self.token = next(self.tokens)
        return str(json.loads(text)) if text[0] == '"' else text

    def accept(self, mark: str) -> bool:
        found = self.token["mark"] == mark
        if found:
            self.token = next(self.tokens)
        return found

    def expect(self, mark: str, wanted: str) -> None:
        if not self.accept(mark):
            raise self.error(f"expected {wanted}")

    def error(self, message: str) -> InputError:
        at = self.token.start()
        start = self.text.rfind("\n", 0, at) + 1
        line = self.text[start:].partition("\n")[0]
        return InputError(
            message, Position(self.path, self.text.count("\n", 0, at) + 1, at - start + 1, line)
        )
