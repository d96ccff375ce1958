"""The languages of programs, and the signs that tell which of them a text is.

>>> without_comments("a. %* b. *% c.", "prolog").split(), without_comments("a. %* b. *% c.", "asp").split()
(['a.'], ['a.', 'c.'])
"""

import re
from pathlib import Path

from gdl import ASP, PROLOG, RulesError

LANGUAGES = {
    "prolog": (".pl", ".pro"),
    "asp": (".lp", ".las", ".asp"),
    "gdl": (".gdl", ".kif"),
    "python": (".py",),
}
"""Each language, and the suffixes of its files."""

SYMBOLS = r"-+*/\\^<>=~:.?@#&$"
"""The characters that Prolog joins into one token, as the inside of a regular expression's class."""

GRAMMARS = {"prolog": PROLOG, "asp": ASP}

_QUOTED = r"""'(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?"""
_ONLY_PROLOG = re.compile(
    r"\\\+|\\=|=<|=:=|->|!(?!=)|[(,=]\s*\[|[\w)]\sis\s|(?:\A|\.)\s*:-\s*(?:dynamic|discontiguous|table|use_module|style_check)\b"
)
_ONLY_ASP = re.compile(r"\bnot\s+\w|!=|<=|#\w|\{|[\w)]\s?\.\.\s?[-\w(]")
_GROUPED_GOALS = re.compile(r"(?:[,;]|:-)\s*\(\s*[a-z]|\bnot\(")
_LIKE_PROLOG = re.compile(r"(?:[,;]|:-)\s*\(|\b(?:findall|setof|bagof|aggregate_all|forall|once)\(")
_OPERATION = re.compile(r"[\w)]\s?[-+*]\s?[\w(]")
_ILASP_TIMES = re.compile(r"(?m)^[% \t]*Pre-processing[ \t]*:[ \t]*[0-9]")


def without_comments(text: str, language: str) -> str:
    """Return the code of `text`, whose `language` is "prolog" or "asp". Comments become spaces."""
    return GRAMMARS[language].without_comments(text)


def language_of(text: str, name: str) -> str:
    """Return the language of `text`, from what only one language allows, or else from its file's `name`.

    Raises a `RulesError` if it could be Prolog or ASP, and they would give it different meanings.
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
    if _ONLY_ASP.search(code):
        return "asp"
    if (likely == "asp" or _ILASP_TIMES.search(text)) and not _GROUPED_GOALS.search(code):
        return "asp"
    if suffix not in LANGUAGES["prolog"] and not (_LIKE_PROLOG.search(code) or _GROUPED_GOALS.search(code)):
        pieces = re.split(r"[,.]|:-", code) if re.search("[-+*/]", code.replace(":-", "")) else []
        if any("/" in each or (_OPERATION.search(each) and not re.search("[<>]", each)) for each in pieces):
            raise _ambiguous(name, "ASP computes a term such as X + 1, while Prolog leaves it as it is")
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
