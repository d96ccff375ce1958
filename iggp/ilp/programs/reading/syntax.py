"""Prolog and ASP text to rules, and back. Only the part of them that is logic is read.

>>> rules = parse("open :- cell(X, b), X \\\\= 1.", "<text>", "prolog").rules
>>> print(rules[0], format_rule(rules[0]))
(<= open (cell ?X b) (distinct ?X 1)) open :- cell(A, b), A \\= 1.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import chain, count, product
from math import prod
from typing import Any, NamedTuple

import lark

from gdl import DISTINCT, MAX_ALTERNATIVES, MAX_DEPTH, Literal, Position, Rule, RulesError, Symbol, Term
from iggp.ilp.programs import names
from iggp.ilp.programs.reading.dialects import SYMBOLS, without_comments
from iggp.ilp.programs.reading.spellings import WRITTEN_DISTINCT as WRITTEN_DISTINCT
from iggp.ilp.programs.reading.spellings import Spellings

IDENTICAL: Symbol = (";identical", 2)
"""Prolog's `==`, which unlike `=` binds nothing."""

_GRAMMAR = r"""
    start: statement*
    ?statement: FACT -> fact
        | DIRECTIVE -> directive
        | term (_IF any)? STOP -> clause
    ?all: literal ("," literal)*
    term: (NAME | QUOTED) (_OPEN (term ("," term)*)? ")")? | VARIABLE
    ?any: all (";" all)*
    ?literal: term -> atom
        | term EQUAL term -> equal
        | term UNEQUAL term -> unequal
        | NEGATIONS
    FACT.3: /(?!gdl|not\b)[a-z]\w*\((?:PLAIN, ?)*PLAIN\)ENDING/
    STOP: /ENDING/
    %ignore /\s+/
""".replace("PLAIN", r"(?:(?!gdl)[a-z]\w*|0|[1-9][0-9]{0,8})")

_INDICATORS = r"\w+\s*\/\s*[0-9]{1,3}(?:\s*,\s*\w+\s*\/\s*[0-9]{1,3})*"
_LISTED = rf"(?:{_INDICATORS}|\[\s*{_INDICATORS}\s*\]|\(\s*{_INDICATORS}\s*\))"
_HARMLESS = (
    rf"(?:(?:dynamic|discontiguous|table)(?:\s+{_LISTED}|\(\s*{_LISTED}\s*\))|style_check\(\s*[-+]\w+\s*\)"
    rf"|(?:use_module|ensure_loaded)\(\s*library\(\w+\)\s*(?:,\s*{_LISTED}\s*)?\))"
)
_ALONE = "(?![" + SYMBOLS.replace("/", r"\/") + "])"
_GRAMMARS = {
    "prolog": _GRAMMAR.replace("ENDING", r"\.(?!\S)").replace(
        "NEGATIONS", '_NOT literal -> negation | _NOT_OF argument ")" -> negation | "(" any ")"'
    )
    + rf"""
    argument: literal (";" literal)* -> any
    DIRECTIVE.3: /:-\s*{_HARMLESS}(?:\s*,\s*{_HARMLESS})*\s*\.(?!\S)/
    _IF: /:-{_ALONE}/
    _OPEN: /(?<!\s)\(/
    _NOT: /\\\+(?!\(){_ALONE}/
    _NOT_OF.2: /(not|\\\+)\(/
    EQUAL: /==?{_ALONE}/
    UNEQUAL: /\\==?{_ALONE}/
    NAME: /[a-z]\w*|-?[0-9]\w*(\.[0-9]\w*)?/
    QUOTED: /'(?:[^'\\\n]|''|\\['"\\])*'/
    VARIABLE: /[A-Z_]\w*/
    """,
    "asp": _GRAMMAR.replace("ENDING", r"\.(?!\.)").replace("NEGATIONS", "_NOT literal -> negation")
    + r"""
    DIRECTIVE.3: /#(show|defined)\s*(\w+\s*\/\s*[0-9]{1,3}\s*)?\./
    _IF: ":-"
    _OPEN: "("
    _NOT.2: /not\s/
    EQUAL: /==?/
    UNEQUAL: /!=|<>/
    NAME: /(?!not\b)[a-z]\w*|-?[0-9]\w*|#(true|false)\b/
    VARIABLE: /_*[A-Z]\w*|_(?!\w)/
    %declare QUOTED
    """,
}

_BEYOND_LOGIC = {
    r'"[^"\n]*"?': "a string",
    r"/\*|%\*": "a comment that never ends, or one of another language,",
    r"\\\+|\\==?|!=|not\b|'[^'\n]*'?|_\w+": "this spelling of it",
    rf"(:-|==?)[{SYMBOLS}]+(?<!=\.\.)(?<!=:=)(?<!=\\=)(?<!=<)": "an operator with no space before the next",
    r"!": "the cut",
    r"\*?->": "if-then-else",
    r"is\b|=:=|=\\=|@?(=<|<=|>=|<|>)|[-+*/^]|mod\b": "arithmetic",
    r"\[": "a list",
    r"\{": "a choice or an aggregate",
    r"#\w+|[:?]-\s*\w+": "a directive of this form, an aggregate or a constraint",
    r"\.\.": "an interval",
    r"=\.\.": "term inspection",
    r":~|:(?!-)|\|": "a weak constraint, a condition or a disjunctive head",
}
_TRUTHS = {"prolog": {"true": True, "false": False, "fail": False}, "asp": {"#true": True, "#false": False}}
_OPERATORS = {DISTINCT: ("=", r"\="), IDENTICAL: (r"\==", "==")}
"""How each comparison is written when it is negated, and when it is not."""
_TITLES = {"prolog": "Prolog", "asp": "ASP"}
_Bodies = list[tuple[Literal, ...]]
"""Conjunctions, of which any one will do."""


class Parsed(NamedTuple):
    """What a Prolog or ASP text holds."""

    rules: list[Rule]
    declared: set[Symbol]
    """Predicates that are defined, even if by no rule."""
    sources: dict[Position, str]
    """The text of each clause."""


def parse(text: str, path: str, language: str) -> Parsed:
    """Parse a Prolog or ASP text.

    Args:
        text: The clauses, in lines that end in LF.
        path: What errors call the text.
        language: "prolog", where `;` means *or*, or "asp", where it means *and*.

    Returns:
        The rules, the predicates that they define, and the text of each clause.

    Raises:
        RulesError: For anything that the language would read otherwise than we do.
    """
    reader = _ClauseReader(text, path, language)
    try:
        statements = _parser(language).parse(reader.text).children
    except lark.UnexpectedInput as error:
        raise reader.explain(error) from None
    for statement in statements:
        reader.add(statement)
    return reader.parsed


def is_anonymous(variable: Term) -> bool:
    """Return whether `variable` was written `_`."""
    return "#" in variable


@cache
def _parser(language: str) -> lark.Lark:
    return lark.Lark(_GRAMMARS[language], parser="lalr")


class _ClauseReader:
    """Turns lark's tree of each statement into rules, which it collects in `parsed`."""

    def __init__(self, text: str, path: str, language: str) -> None:
        self.text, self.path, self.language = without_comments(text, language), path, language
        self.lines = text.split("\n")
        self.parsed = Parsed([], set(), {})
        self.position = Position(path, 1)
        self.fresh = count(1)
        self.name = cache(Spellings(language, self.error).name)
        self.constant = cache(lambda written: Term(self.name(written, 0, False)))
        self.formula = "iggp_formula_"
        while self.formula in text:
            self.formula += "x"

    def add(self, statement: Any) -> None:
        """Read one fact, directive or clause."""
        first, last = statement.children[0], statement.children[-1]
        start = first.children[0] if statement.data == "clause" else first
        self.position = self.locate(start.line, start.column)
        if statement.data == "directive":
            for listed in re.findall(rf"(?:dynamic|#defined)[\s(\[]*({_INDICATORS})", first):
                for written, arity in re.findall(r"(\w+)\s*/\s*([0-9]+)", listed):
                    self.declare(written, int(arity))
            return
        self.parsed.sources[self.position] = " ".join(self.text[start.start_pos : last.end_pos].split())
        if statement.data == "fact":
            written, *args = re.findall(r"\w+", first)
            self.define(Term(self.declare(written, len(args)), map(self.constant, args)), [()])
        elif len(statement.children) == 3 or self.truth(first) is None or start == "#false":
            self.declare(str(start), len(first.children) - 1)
            bodies = self.bodies(statement.children[1], 0) if len(statement.children) == 3 else [()]
            self.define(self.atom(first, 0), [*bodies])

    def declare(self, written: str, arity: int) -> str:
        """Note that the program defines a predicate, and return its name in the game."""
        name = self.name(written, arity, True)
        self.parsed.declared.add((name, arity))
        return name

    def truth(self, node: Any) -> bool | None:
        """Return the value of a term that is the language's own true or false, and otherwise None."""
        return _TRUTHS[self.language].get(node.children[0]) if len(node.children) == 1 else None

    def define(self, head: Term, bodies: _Bodies) -> None:
        self.parsed.declared.add(head.symbol)
        self.parsed.rules.extend(Rule(head, body, self.position) for body in bodies)

    def bodies(self, node: Any, depth: int) -> _Bodies:
        """Return the conjunctions that a formula multiplies out to."""
        self.check_depth(depth)
        if node.data == "atom":
            if (truth := self.truth(node.children[0])) is not None:
                return [()] if truth else []
            return [(Literal(self.atom(node.children[0], depth)),)]
        if node.data in ("equal", "unequal"):
            sides = [self.term(side, depth) for side in node.children[::2]]
            if self.language == "prolog" and node.children[1].endswith("=="):
                return [(Literal(Term(IDENTICAL[0], sides), positive=node.data == "equal"),)]
            return [(Literal(Term(DISTINCT[0], sides), positive=node.data == "unequal"),)]
        parts = [self.bodies(child, depth + 1) for child in node.children]
        if node.data == "negation":
            return self.negation(parts[0])
        either = node.data == "any" and self.language == "prolog"
        if (sum if either else prod)(map(len, parts)) > MAX_ALTERNATIVES:
            raise self.error(f"this rule's ';'s multiply out past the limit of {MAX_ALTERNATIVES:,} rules")
        return list(chain(*parts)) if either else [tuple(chain(*choice)) for choice in product(*parts)]

    def negation(self, bodies: _Bodies) -> _Bodies:
        """Return the negation of one atom, or else of a new helper that stands for the formula."""
        if len(bodies) == 1 and len(bodies[0]) == 1:
            literal = bodies[0][0]
            if literal.binds or (literal.is_comparison and not literal.positive):
                return [(literal.negated(),)]
        variables = dict.fromkeys(each for body in bodies for atom, _ in body for each in atom.variables())
        helper = Term(f"{self.formula}{next(self.fresh)}", variables)
        self.define(helper, bodies)
        return [(Literal(helper, positive=False),)]

    def atom(self, node: Any, depth: int) -> Term:
        token, *args = node.children
        if token.type == "VARIABLE":
            raise self.error(f"cannot evaluate the variable {token} as a goal")
        return Term(self.name(str(token), len(args), True), [self.term(arg, depth + 1) for arg in args])

    def term(self, node: Any, depth: int) -> Term:
        self.check_depth(depth)
        token, *args = node.children
        if token.type == "VARIABLE":
            return Term(f"?_{next(self.fresh)}#" if token == "_" else f"?{token}")
        if self.language == "prolog" and not args and self.text.startswith("(", token.end_pos):
            raise self.error(f"cannot evaluate {token}(): in Prolog it is not {token}, and no game has it")
        return Term(self.name(str(token), len(args), False), [self.term(arg, depth + 1) for arg in args])

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.error(f"this nests deeper than the limit of {MAX_DEPTH}")

    def locate(self, line: int, column: int) -> Position:
        return Position(self.path, line, column, self.lines[line - 1])

    def error(self, message: str) -> RulesError:
        return RulesError(message, self.position)

    def explain(self, error: lark.UnexpectedInput) -> RulesError:
        """Return the error for text that the grammar does not take, which names the construct if it is a known one."""
        position = self.locate(error.line, error.column)
        if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
            if self.text.strip() == "UNSATISFIABLE":
                return RulesError("ILASP found no program: it says UNSATISFIABLE", position)
            return RulesError("the last clause is unfinished: expected '.'", position)
        rest = self.text[error.pos_in_stream or 0 :][:80]
        if rest[0] in "\0\ufffd":
            return RulesError("this is not UTF-8 text: save it as UTF-8", position)
        title = _TITLES[self.language]
        if re.search(r"\bnot\s+\Z", self.text[: error.pos_in_stream][-80:]):
            rest = "not"
        for pattern, construct in _BEYOND_LOGIC.items():
            if found := re.match(pattern, rest):
                message = f"cannot evaluate '{found[0]}': {construct} is not supported"
                return RulesError(f"{message} (the program is read as {title})", position)
        return RulesError(f"this is not Prolog, ASP or GDL: unexpected {rest.split()[0]!r}", position)


def format_term(term: Term, spelling: Callable[[str], str]) -> str:
    """Return `term` in the syntax that Prolog and ASP share, with each name passed through `spelling`."""
    if term.is_variable:
        return term[1:]
    inside = ", ".join(format_term(arg, spelling) for arg in term.args)
    return f"{spelling(term.name)}({inside})" if inside else spelling(term.name)


def format_rule(rule: Rule, *, blanks: bool = False) -> str:
    """Return `rule` as a Prolog clause that reads back the same.

    Its variables are called A, B and so on. With `blanks`, one that occurs only once is written `_`.
    """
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
