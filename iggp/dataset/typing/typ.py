"""Reading and printing `.typ` files.

>>> print(format_types(parse_types("x,o::mark. cell::mark->prop. mark:>content.")), end="")
x, o :: mark.
cell :: mark -> prop.
mark :> content.
"""

import json
import re
from functools import cache
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import lark

from gdl import MAX_CHARACTERS, LimitError, Position, read_text
from iggp.dataset.atoms import KEYWORDS
from iggp.dataset.typing.signature import BOOL, Declaration, Signature
from iggp.runtime.errors import InputError

_END = r"\.(?![^\s%;])"
_BARE = rf'(?!")(?:(?!::|:>|->|,|{_END})[^\s%;()])+'
_QUOTED = r'"(?:[^\s"\\(),]|\\["\\])+"'
_GRAMMAR = rf"""
    start: (declaration | subtype)*
    declaration: names _HAS_TYPE NAME ("->" NAME)* _END
    subtype: NAME _IS_SUBTYPE NAME _END
    names: NAME ("," NAME)*
    NAME: /{_QUOTED}|{_BARE}/
    _HAS_TYPE: "::"
    _IS_SUBTYPE: ":>"
    _END: /{_END}/
    %ignore /\s+|[%;].*/
"""
_EXPECTED = {
    "NAME": "a name",
    "_END": "'.' at the end of the statement",
    "_IS_SUBTYPE": "',', '::' or ':>'",
    "_HAS_TYPE": "',' or '::'",
}
"""What an error asks for, by the first of these tokens that could have come next."""


def read_types(path: str | PathLike[str]) -> Signature:
    """Read the `.typ` file at `path`, and return its signature.

    Raises:
        InputError: If the file is malformed. The error gives the line and the column.
        LimitError: If the file is too long.
        OSError: If it cannot be read.
    """
    return parse_types(read_text(Path(path)), str(path))


def parse_types(text: str, name: str = "<types>") -> Signature:
    """Return the signature in the text of a `.typ` file, which errors call `name`. Raises as `read_types` does.

    Names match whatever their letter case, and a symbol's last declaration wins.
    """
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()
    symbols, types = {keyword: keyword for keyword, _ in KEYWORDS}, {BOOL: BOOL}
    declarations: dict[tuple[str, int, bool], Declaration] = {}
    subtypes: dict[tuple[str, str], None] = {}
    for statement in _parse(text, name).children:
        if statement.data == "subtype":
            subtype, supertype = (_spelling(token, types) for token in statement.children)
            subtypes[subtype, supertype] = None
            continue
        names, *type_names = statement.children
        *args, result = (_spelling(token, types) for token in type_names)
        for symbol in (_spelling(token, symbols) for token in names.children):
            key = symbol, len(args), result == BOOL
            declarations.pop(key, None)
            declarations[key] = Declaration(symbol, tuple(args), result)
    if not declarations:
        raise _error("expected a declaration, such as 'white, black :: agent.'", text, name, len(text))
    return Signature(tuple(declarations.values()), tuple(subtypes))


def format_types(signature: Signature) -> str:
    """Return the text of a `.typ` file that reads back as `signature`."""
    lines = []
    for types, group in groupby(signature.declarations, lambda each: (*each.args, each.result)):
        names = ", ".join(_quote(each.name) for each in group)
        lines.append(f"{names} :: {' -> '.join(map(_quote, types))}.\n")
    lines += [f"{_quote(subtype)} :> {_quote(supertype)}.\n" for subtype, supertype in signature.subtypes]
    return "".join(lines)


def _quote(name: str) -> str:
    return name if re.fullmatch(_BARE, name) else json.dumps(name, ensure_ascii=False)


def _spelling(token: str, spellings: dict[str, str]) -> str:
    """A token's name without its quotes, in the letter case that `spellings` first saw it in."""
    name = str(json.loads(token) if token[0] == '"' else token)
    return spellings.setdefault(name.lower(), name)


@cache
def _parser() -> lark.Lark:
    """The parser, which is built on first use, so that commands that read no types do not wait for it."""
    return lark.Lark(_GRAMMAR, parser="lalr")


def _parse(text: str, path: str) -> Any:
    """The parse tree of a text, or an `InputError` at its first fault."""
    parser: Any = _parser().parse_interactive(text)
    try:
        for token in parser.iter_parse():
            if "\ufffd" in token or not token.isprintable():
                raise _error("this is not printable UTF-8 text", text, path, token.start_pos)
        return parser.feed_eof(lark.Token("", "", len(text)))
    except lark.UnexpectedInput as error:
        expected = next(words for name, words in _EXPECTED.items() if name in parser.choices())
        raise _error(f"expected {expected}", text, path, error.pos_in_stream or 0) from None


def _error(message: str, text: str, path: str, at: int) -> InputError:
    start = text.rfind("\n", 0, at) + 1
    line = text[start:].partition("\n")[0]
    return InputError(message, Position(path, text.count("\n", 0, at) + 1, at - start + 1, line))
