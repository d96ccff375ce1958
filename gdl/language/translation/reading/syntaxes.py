"""Which syntax a game's text is in.

>>> [grammar_of(text).title for text in ("role(a) legal(a,go)", "role(a). p :- not q.", "role(a).")]
['infix GDL', 'ASP', 'Prolog']
>>> grammar_of("(role a)") is None
True
"""

import re

from gdl.language.clauses.grammars import ASP, INFIX, PROLOG, Grammar

_GAME_PROLOG = PROLOG.with_operators((900, "fy", "not"))
"""Several Prologs take `not` as an operator."""

_BLOCK = r"/\*[\s\S]*?(?:\*/|\Z)"
_ANY_COMMENT = re.compile(rf"[%;].*|{_BLOCK}")
_KIF = re.compile(r"\A\s*\(|\(\s*<=\s")
_CLAUSE = re.compile(r"(?<![(\w])(?:role|init|legal)\(|:-")
_ONLY_INFIX = re.compile(r"&|(?<!:)~|::")
_STOP = re.compile(r"\.\s*?$", re.MULTILINE)
_ONLY_PROLOG = re.compile(r"\\\+|\\=|=<|=:=|->|\sis\s|/\*|'|(?:\A|\.)\s*:-\s*(?:dynamic|table|use_module)\b")
_ONLY_ASP = re.compile(r"!=|<=|#[a-z]|(?<!=)\.\.")
_LIKELY_ASP = re.compile(r"\bnot\s")


def grammar_of(text: str) -> Grammar | None:
    """Return the grammar of a game's text, or None if it is KIF or is like none of the syntaxes."""
    if _has_asp_comments(text):
        return ASP
    code = _ANY_COMMENT.sub("", text)
    if _KIF.search(code) or not _CLAUSE.search(code):
        return None
    if _ONLY_INFIX.search(code) or not _STOP.search(code):
        return INFIX
    code = re.sub("%.*", "", text)
    if not _ONLY_PROLOG.search(code) and (_ONLY_ASP.search(code) or _LIKELY_ASP.search(code)):
        return ASP
    return _GAME_PROLOG


def is_certain(text: str, grammar: Grammar) -> bool:
    """Return whether a text has a sign that only its language has, where that is Prolog or ASP."""
    return bool((_ONLY_ASP if grammar is ASP else _ONLY_PROLOG).search(re.sub("%.*", "", text)))


def _has_asp_comments(text: str) -> bool:
    """Whether a text is ASP with a block comment that hides more than comments of one line would."""
    if "%*" not in text:
        return False
    code = ASP.without_comments(text)
    is_asp = "%*" not in code and _CLAUSE.search(code) and not _ONLY_PROLOG.search(code)
    return bool(is_asp) and code.split() != re.sub("%.*", "", text).split()
