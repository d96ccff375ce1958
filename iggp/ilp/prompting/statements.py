"""Cutting a block of code into statements, without parsing it, so that even a broken block shows what it defines.

>>> [each.names for each in statements("p(1). % q.\\nnext(on(X)) :- p(X).", "prolog")]
[{'p'}, {'next_on'}]
"""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from iggp.dataset.atoms import KEYWORDS
from iggp.ilp.programs.names import restore
from iggp.ilp.programs.reading.dialects import SYMBOLS, without_comments

_RELATIONS = "|".join(name for name, _ in KEYWORDS)
_NAME = r"[^\s()]++"

# The head of a statement: a keyword with the functor of its last argument, or else a plain name.
_PROLOG_HEAD = re.compile(rf"({_RELATIONS})\(\s*+(?:\w++\s*+,\s*+)?(\w++)\(|([a-z]\w*+)(?:\(|\s*+(?::-|\.))")
_GDL_HEAD = re.compile(
    rf"(?:\(\s*+<=\s*+)?+(?:\(\s*+({_RELATIONS})\s++(?:{_NAME}\s++)?\(\s*+({_NAME})|\(?\s*+({_NAME}))", re.I
)
_PYTHON_HEAD = re.compile(r"(?:@.*\n)*+(?:(?:def|class) (\w+)|(?:from \S+ )?import (.*)|([\w, ]+))")

# Where a line looks like the start of a statement, and not like prose.
_PROLOG_START = re.compile(r"(?m)^[ \t]*+(?=[a-z]\w*+(?:\s*+:-|\(.*(?::-|\.\s*+$)|\.\s*+$)|:-)")
_GDL_START = re.compile(rf"(?m)^[ \t]*+(?=\(\s*+<=|\([a-z]{_NAME}(?: {_NAME}){{,3}}(?: \(.*)?\)\s*+$)")
_PYTHON_START = re.compile(
    r"(?m)^(?=(?:def|class|import) \w|from \S+ import |@\w|\w++(?:, \w++)*(?::.*)? ?[|+]?=)"
)

_SAME_LINE = re.compile(r"[ \t]++(?:\(<=|[a-z]\w*+\()")
_CLAUSE_END = re.compile(rf"""'[^'\n]*+'|"[^"\n]*+"|(?<![{SYMBOLS}])(\.)(?!\S)""")
_GDL_TOKEN = re.compile(rf"[()]|{_NAME}")


class Statement(NamedTuple):
    """A clause, a sentence of GDL, or a statement at the top level of Python."""

    text: str
    names: set[str]
    """What it defines. In logic that is in lower case, and a nested head has its flat name."""
    words: set[str]
    """All the names in it, spelled in the same way."""
    is_fact: bool = False


def statements(code: str, language: str, *, among_prose: bool = False) -> list[Statement]:
    """Return the statements of some code, less its queries.

    Args:
        code: The code.
        language: "prolog", "asp", "gdl" or "python".
        among_prose: Whether to keep only the statements that begin a line and look like code.
    """
    if language == "python":
        return list(map(_python_statement, _python_texts(code, among_prose)))
    is_gdl = language == "gdl"
    bare = re.sub(r";.*", "", code) if is_gdl else without_comments(code, language)
    texts = map(str.strip, _logic_texts(bare, is_gdl, among_prose))
    return [_logic_statement(text, is_gdl) for text in texts if text and not text.startswith("?-")]


def _logic_statement(text: str, is_gdl: bool) -> Statement:
    head = (_GDL_HEAD if is_gdl else _PROLOG_HEAD).match(text)
    names = {restore(head[3] or f"{head[1]}_{head[2]}").lower()} if head else set()
    words = set(re.findall(_NAME if is_gdl else r"\w+", text.lower()))
    return Statement(text, names, words, is_fact=("<=" if is_gdl else ":-") not in text)


def _logic_texts(code: str, is_gdl: bool, among_prose: bool) -> Iterator[str]:
    place = 0
    while place < len(code):
        if among_prose and not _SAME_LINE.match(code, place):
            if not (start := (_GDL_START if is_gdl else _PROLOG_START).search(code, place)):
                return
            place = start.end()
        end = (_sentence_end if is_gdl else _clause_end)(code, place)
        yield code[place:end]
        place = end


def _clause_end(code: str, start: int) -> int:
    return next((mark.end() for mark in _CLAUSE_END.finditer(code, start) if mark[1]), len(code))


def _sentence_end(code: str, start: int) -> int:
    depth = 0
    for token in _GDL_TOKEN.finditer(code, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth <= 0:
            return token.end()
    return len(code)


def _python_statement(text: str) -> Statement:
    head = _PYTHON_HEAD.match(text)
    names = re.findall(r"\w+", head[head.lastindex or 0]) if head else []
    return Statement(text, set(names), set(re.findall(r"\w+", text)))


def _python_texts(code: str, among_prose: bool) -> Iterator[str]:
    """Each text runs on to the next definition or, among prose, to the next line that is not indented."""
    decorators = ""
    for text in _PYTHON_START.split(textwrap.dedent(code))[among_prose:]:
        if text.startswith("@"):
            decorators += text
        elif text:
            yield decorators + (
                re.split(r"\n(?=[^\s)\]}#])", text)[0] if among_prose else text.removesuffix("\n")
            )
            decorators = ""
