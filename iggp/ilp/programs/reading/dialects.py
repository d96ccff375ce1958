"""How Prolog and ASP text differ: in comments, and in the signs that tell which of them a text is.

>>> without_comments("a. %* b. *% c.", "prolog").split(), without_comments("a. %* b. *% c.", "asp").split()
(['a.'], ['a.', 'c.'])
"""

import re
from pathlib import Path

from gdl import RulesError

LANGUAGES = {
    "prolog": (".pl", ".pro"),
    "asp": (".lp", ".las", ".asp"),
    "gdl": (".gdl", ".kif"),
    "python": (".py",),
}
"""Each language, and the suffixes of its files."""

SYMBOLS = r"-+*/\\^<>=~:.?@#&$"
"""The characters that Prolog joins into one token, as the inside of a regular expression's class."""

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_QUOTED = rf"'(?:[^'\\\n]|\\.)*'|{_STRING}"
_PROLOG_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|%.*|/(?<![{SYMBOLS}]/)\*[\s\S]*?(?:\*/|(\Z))")
_END_OF_FILE = re.compile(r"(?:\A|\.\s)\s*('?end_of_file'?\s*\.(?!\S))")
_ASP_OUTSIDE = re.compile(rf"{_STRING}|%\*|%.*")
_ASP_INSIDE = re.compile(r"%\*|\*%|%.*")

_ONLY_PROLOG = re.compile(
    r"\\\+|\\=|(?:[,;]|:-)\s*\(|\bnot\(|(?:\A|\.)\s*:-\s*(?:dynamic|table|use_module)\b"
)
_ONLY_ASP = re.compile(r"\bnot\s+\w|!=|#\w")
_ILASP_TIMES = re.compile(r"(?m)^[% \t]*Pre-processing[ \t]*:[ \t]*[0-9]")


def without_comments(text: str, language: str) -> str:
    """Return the code of `text`, whose `language` is "prolog" or "asp".

    Comments become spaces, so that all else keeps its place. Prolog's code ends at a clause `end_of_file`. The
    opening of a comment that never closes is left in.
    """
    if language == "asp":
        return _without_asp_comments(text)
    code = _PROLOG_QUOTED_OR_COMMENT.sub(
        lambda match: match[0] if match.lastindex else _blank(match[0]), text
    )
    end = "end_of_file" in code and _END_OF_FILE.search(code)
    return code[: end.start(1)] if end else code


def _without_asp_comments(text: str) -> str:
    """As in clingo, block comments nest, and a line comment inside one hides its end."""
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


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def language_of(text: str, name: str) -> str:
    """Return the language of `text`, from what only one language allows, or else from its file's `name`.

    Raises a `RulesError` if it could be Prolog or ASP, and they would read other clauses in it.
    """
    suffix = Path(name).suffix.lower()
    if suffix in LANGUAGES["python"]:
        return "python"
    if re.match(r"\s*[(;]", text) or suffix in LANGUAGES["gdl"]:
        return "gdl"
    likely = "asp" if suffix in LANGUAGES["asp"] else "prolog"
    code = re.sub(_QUOTED, "''", without_comments(text, likely))
    if _ONLY_PROLOG.search(code):
        return "prolog"
    if _ONLY_ASP.search(code) or likely == "asp" or _ILASP_TIMES.search(text):
        return "asp"
    if suffix not in LANGUAGES["prolog"]:
        if any(";" in clause.partition(":-")[2] for clause in code.split(".")):
            raise _ambiguous(name, "';' means 'or' in Prolog and 'and' in ASP")
        if "%*" in text and _hides_code(text):
            raise _ambiguous(name, "'%*' opens a comment of one line in Prolog and a block in ASP")
    return "prolog"


def _hides_code(text: str) -> bool:
    """Whether ASP would take the text's comments, and be left with other code than Prolog."""
    asp, prolog = (without_comments(text, language) for language in ("asp", "prolog"))
    return "%*" not in asp and asp.split() != prolog.split()


def _ambiguous(name: str, difference: str) -> RulesError:
    advice = "Give its language, or end its file's name in .pl or .lp"
    return RulesError(f"{name}: {difference}, and this could be either. {advice}")
