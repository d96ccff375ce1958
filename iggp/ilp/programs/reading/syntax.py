"""Prolog and ASP text to rules, and back.

>>> rules = parse("open :- cell(X, b), X \\\\= 1.", "<text>", "prolog").rules
>>> print(rules[0], format_rule(rules[0]))
(<= open (cell ?X b) (distinct ?X 1)) open :- cell(A, b), A \\= 1.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count

from gdl import DISTINCT, Literal, Rule, RulesError, SourceText, Term, read_clauses
from iggp.ilp.programs import names
from iggp.ilp.programs.reading.asp import AspReader
from iggp.ilp.programs.reading.dialects import GRAMMARS
from iggp.ilp.programs.reading.formulas import IDENTICAL, is_plain
from iggp.ilp.programs.reading.prolog import PrologReader
from iggp.ilp.programs.reading.reader import Parsed
from iggp.ilp.programs.reading.spellings import WRITTEN_DISTINCT as WRITTEN_DISTINCT

MAX_CHARACTERS = 50_000_000

_OPERATORS = {DISTINCT: ("=", r"\="), IDENTICAL: (r"\==", "==")}
"""How each comparison is written when it is negated, and when it is not."""
_HINTS = {
    r"(/\*|%\*)\s*\0|\0(/\*|%\*)": "there is a comment that never ends, or one of another language",
    r"\0(:-|==?)\\?[-+]": "an operator has no space before the next",
    r"\bnot\s+\0": "'not' with no brackets is ASP",
    r"\0(#[=<>\\]|ins?\s)": "constraints over finite domains are not supported",
}
"""What a syntax error adds to its message, by the text around it. A NUL marks its place."""
_NEAR = 20  # characters on either side


def parse(text: str, path: str, language: str) -> Parsed:
    """Parse a Prolog or ASP text.

    Args:
        text: The clauses.
        path: What errors call the text.
        language: "prolog", where `;` means *or*, or "asp", where it means *and*.

    Returns:
        The rules, the predicates that they define, and the text of each clause.

    Raises:
        RulesError: For anything that the language would read otherwise than we do.
    """
    source, grammar = SourceText(text, path, limit=MAX_CHARACTERS), GRAMMARS[language]
    code = grammar.without_comments(source.text)
    if code.strip() == "UNSATISFIABLE":
        raise source.error("ILASP found no program: it says UNSATISFIABLE", code.index("U"))
    try:
        clauses = list(read_clauses(source, grammar))
    except RulesError as error:
        line, column = (error.position.text, error.position.column) if error.position else ("", 1)
        marked = f"{line[: column - 1][-_NEAR:]}\0{line[column - 1 :][:_NEAR]}"
        hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, marked)]
        raise RulesError(": ".join([error.message, *hints]), error.position) from None
    try:
        return (AspReader if language == "asp" else PrologReader)(source, code, clauses).read()
    except RecursionError:
        raise source.error("a clause's constructs nest too deeply", 0) from None


def format_term(term: Term, spelling: Callable[[str], str]) -> str:
    """Return `term` in the syntax that Prolog and ASP share, with each name passed through `spelling`."""
    if term.is_variable:
        return term[1:]
    inside = ", ".join(format_term(arg, spelling) for arg in term.args)
    return f"{spelling(term.name)}({inside})" if inside else spelling(term.name)


def format_rule(rule: Rule, *, blanks: bool = False) -> str:
    """Return `rule` as a Prolog clause that reads back the same.

    Its variables are called A, B and so on. With `blanks`, one that occurs only once is written `_`. A rule that
    is not plain raises a `RulesError`.
    """
    if not is_plain(rule):
        raise RulesError("cannot print a rule with arithmetic, lists or aggregates", rule.position)
    uses = Counter(term for atom in rule.atoms() for term in atom.walk() if term.is_variable)
    letters = (f"?{chr(ord('A') + index % 26)}{index // 26 or ''}" for index in count())
    rule = rule.substitute({v: Term("?_" if blanks and n == 1 else next(letters)) for v, n in uses.items()})
    head, body = format_term(rule.head, _quoted), ", ".join(map(_format_literal, rule.body))
    return f"{head} :- {body}." if body else f"{head}."


def _format_literal(literal: Literal) -> str:
    if literal.atom.symbol in _OPERATORS:
        operator = _OPERATORS[literal.atom.symbol][literal.positive]
        return f" {operator} ".join(format_term(side, _quoted) for side in literal.atom.args)
    return ("" if literal.positive else "\\+ ") + format_term(literal.atom, _quoted)


def _quoted(name: str) -> str:
    if name == WRITTEN_DISTINCT:
        return DISTINCT[0]
    return name if names.is_plain(name) else "'" + re.sub(r"(['\\])", r"\\\1", name) + "'"
