"""Comments, which become spaces so that all else keeps its place.

>>> [blank("a. %* b. *% c.").split() for blank in (without_prolog_comments, without_asp_comments)]
[['a.'], ['a.', 'c.']]
"""

import re

SYMBOLS = r"-+*/\\^<>=~:.?@#&$"
"""The characters that Prolog joins into one token, as the inside of a regular expression's class."""

STRING = r'"(?:[^"\\\n]|\\.)*+"'
CHARACTER_CODE = r"0'(?:\\.|''|.)"

# A quotation that never closes takes the rest of its line, so that no character is scanned twice.
_OPEN_STRING = STRING + "?"
_PROLOG = re.compile(
    rf"(\b{CHARACTER_CODE}|'(?:[^'\\\n]|\\.)*+'?|{_OPEN_STRING})|%.*|/(?<![{SYMBOLS}]/)\*[\s\S]*?(?:\*/|(\Z))"
)
_END_OF_FILE = re.compile(r"(?:\A|\.\s)\s*+('?end_of_file'?\s*+\.(?!\S))")
_ASP_OUTSIDE = re.compile(rf"{_OPEN_STRING}|%\*|%.*")
_ASP_INSIDE = re.compile(r"%\*|\*%|%.*")
_INFIX = re.compile(rf"({_OPEN_STRING})|[%;].*")


def without_prolog_comments(text: str) -> str:
    """Return the code of a Prolog text, up to any clause `end_of_file`. A comment that never closes is left in."""
    code = _PROLOG.sub(_unless_quoted, text)
    end = "end_of_file" in code and _END_OF_FILE.search(code)
    return code[: end.start(1)] if end else code


def without_asp_comments(text: str) -> str:
    """Return the code of an ASP text. A comment that never closes is left in.

    As in clingo, block comments nest, and a line comment inside one hides its end.
    """
    parts, copied, place, depth = [], 0, 0, 0
    while match := (_ASP_INSIDE if depth else _ASP_OUTSIDE).search(text, place):
        place = match.end()
        if match[0].startswith('"'):
            continue
        if not depth:
            parts.append(text[copied : match.start()])
            copied = match.start()
        depth += {"%*": 1, "*%": -1}.get(match[0], 0)
        if not depth:
            parts.append(_blank(text[copied:place]))
            copied = place
    return "".join(parts) + text[copied:]


def without_infix_comments(text: str) -> str:
    """Return the code of a text in infix GDL, where `%` or KIF's `;` opens a comment."""
    return _INFIX.sub(_unless_quoted, text)


def _unless_quoted(match: re.Match[str]) -> str:
    return match[0] if match.lastindex else _blank(match[0])


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
