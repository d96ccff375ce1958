"""Text to clauses, by the priorities of a grammar's operators.

>>> from gdl.language.clauses.grammars import PROLOG
>>> head, body = next(read_clauses(SourceText("p(X) :- q(X), X > 1, r.", "<text>"), PROLOG)).node.args
>>> head.symbol, [goal.name for goal in body.args]
(('p', 1), ['q', '>', 'r'])
"""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from gdl.errors import RulesError
from gdl.language.clauses.grammars import MAX_PRIORITY, Grammar
from gdl.language.clauses.nodes import Clause, Kind, Node
from gdl.language.source import SourceText
from gdl.language.terms import MAX_DEPTH

_WORD = re.compile(r"\w+")
_AGGREGATE = re.compile(r"(?:#\w+\s*)?\{")
_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|"}
_SHOWN = 40  # characters of a token that a message quotes


def read_clauses(source: SourceText, grammar: Grammar) -> Iterator[Clause]:
    """Yield the clauses of a text, one at a time.

    Args:
        source: The text. It turns the offsets of clauses and nodes into positions.
        grammar: Its syntax.

    Raises:
        RulesError: At the first token that does not fit, or where terms nest deeper than `MAX_DEPTH`.
    """
    reader = _ClauseReader(source, grammar)
    while reader.kind != "end":
        yield reader.plain_fact() or reader.clause()


class _ClauseReader:
    """Stands at one token, which has a `kind`, a `token` text, a `start` and an `end`."""

    def __init__(self, source: SourceText, grammar: Grammar) -> None:
        self.source, self.grammar = source, grammar
        self.code = grammar.without_comments(source.text)
        self.end = 0
        self.advance()

    def advance(self) -> None:
        """Move to the next token."""
        self.previous_end = self.end
        match = self.grammar.token.match(self.code, self.end)
        assert match and match.lastgroup
        self.kind = match.lastgroup
        self.token = match[self.kind]
        self.start, self.end = match.span(self.kind)

    def plain_fact(self) -> Clause | None:
        """Read a fact of plain constants with one match, if one stands here. Long texts are mostly these."""
        match = self.grammar.fact.match(self.code, self.start)
        if not match:
            return None
        args = [
            Node("number" if word[0][0].isdigit() else "name", word[0], (), *word.span())
            for word in _WORD.finditer(self.code, *match.span(2))
        ]
        start, self.end = match.span()
        self.advance()
        return Clause(Node("name", match[1], tuple(args), start, match.end(2) + 1, 1), *match.span())

    def clause(self) -> Clause:
        """Read a term and its full stop."""
        start = self.start
        node = self.term(MAX_PRIORITY, 0)
        if self.kind == "stop":
            self.advance()
        elif self.grammar.needs_stops:
            raise self.unexpected("'.'")
        return Clause(node, start, self.previous_end)

    def term(self, limit: int, depth: int, separators: str = "") -> Node:
        """Read a term of at most the priority `limit`, which also ends at any of the `separators`."""
        start = self.start
        if depth > MAX_DEPTH:
            raise self.too_deep(start)
        left, priority = self.operand(limit, depth, separators)
        while (operator := self.grammar.infix.get(name := self.infix_after(left))) and name not in separators:
            if operator.priority > limit or priority > operator.priority - (operator.kind != "yfx"):
                break
            operands, priority = [left], operator.priority
            while len(operands) == 1 or (operator.kind == "chain" and self.token == name):
                if self.token == name:
                    self.advance()
                operands.append(self.term(priority - (operator.kind != "xfy"), depth + 1, separators))
            left = self.node("operator", name, operands, start)
        return left

    def infix_after(self, left: Node) -> str:
        """Return this token, or the `<=` that ASP implies between an aggregate and a bound beside it."""
        if not self.grammar.has_pools or self.token in self.grammar.infix:
            return self.token
        ends_in_braces = left.kind == "braces" or (left.kind == "operator" and left.args[-1].kind == "braces")
        is_implied = self.starts_term() if ends_in_braces else _AGGREGATE.match(self.code, self.start)
        return "<=" if is_implied else self.token

    def operand(self, limit: int, depth: int, separators: str) -> tuple[Node, int]:
        """Read a term that has no infix operator outside brackets, and return it with its priority."""
        kind, name, start = self.kind, self.token, self.start
        symbolic = self.grammar.has_symbolic_names
        if not self.starts_term():
            raise self.unexpected("a term")
        self.advance()
        touches = self.start == self.previous_end
        if name == "-" and self.kind == "number" and touches:
            kind, name = "number", name + self.token
            self.advance()
        if kind in ("number", "variable", "string"):
            return Node(cast(Kind, kind), name, (), start, self.previous_end), 0
        if name in _CLOSING:
            return self.bracketed(name, "", start, depth), 0
        operator = self.grammar.prefix.get(name)
        applied = self.token == "(" and (touches if symbolic else not operator)
        if operator and not applied and (self.starts_operand() or (kind == "symbol" and not symbolic)):
            priority = min(operator.priority, limit)
            operand = self.term(priority - (operator.kind == "fx"), depth + 1, separators)
            return self.node("operator", name, [operand], start), priority
        if self.token == "{" and self.grammar.has_pools and name.startswith("#"):
            self.advance()
            return self.bracketed("{", name, start, depth), 0
        named: Kind = "quoted" if kind == "quoted" else "name"
        if not applied:
            return Node(named, name, (), start, self.previous_end), 0
        opening, pooled = self.start, list[Node]()
        while not pooled or self.token == ";":
            self.advance()
            args = [] if self.token == ")" else self.items(depth, ",;" if self.grammar.has_pools else ",")
            pooled.append(self.node(named, name, args, start)._replace(end=self.end))
        self.close(opening)
        return pooled[0] if len(pooled) == 1 else self.node("pool", name, pooled, start), 0

    def starts_term(self) -> bool:
        """Whether a term can start with this token."""
        if self.token in _CLOSING:
            return self.token != "|" or self.grammar.has_pools
        if self.kind == "symbol":
            return self.grammar.has_symbolic_names or self.token in self.grammar.prefix
        return self.kind not in ("stop", "other", "end")

    def starts_operand(self) -> bool:
        """Whether a prefix operator before this token applies to it, and is not a name, as `-` is in `- = X`."""
        is_infix = self.token in self.grammar.infix and self.token not in self.grammar.prefix
        is_applied = self.code.startswith("(", self.end)
        return self.starts_term() and (not is_infix or is_applied or not self.grammar.has_symbolic_names)

    def bracketed(self, bracket: str, name: str, start: int, depth: int) -> Node:
        """Read the rest of a term whose opening bracket, which may follow a `name`, was the last token."""
        opening, inside = self.previous_end - 1, []
        if bracket == "[":
            inside, name = [] if self.token == "]" else self.items(depth, ",|"), "[]"
            if self.token == "|":
                self.advance()
                inside, name = [*inside, self.term(MAX_PRIORITY, depth + 1, ",|")], "[|]"
        elif (bracket, self.token) != ("{", "}"):
            inside = [self.term(MAX_PRIORITY, depth + 1, "|" if bracket == "|" else "")]
        self.close(opening)
        if bracket == "(":
            return inside[0]
        if bracket == "|":
            return self.node("operator", "|", inside, start)
        return self.node("list" if bracket == "[" else "braces", name, inside, start)

    def items(self, depth: int, separators: str) -> list[Node]:
        """Read terms with commas between."""
        items = [self.term(MAX_PRIORITY, depth + 1, separators)]
        while self.token == ",":
            self.advance()
            items.append(self.term(MAX_PRIORITY, depth + 1, separators))
        return items

    def close(self, opening: int) -> None:
        """Read the bracket that closes the one at an offset."""
        bracket = self.code[opening]
        if self.kind in ("stop", "end"):
            raise self.source.error(f"this '{bracket}' is never closed", opening)
        if self.token != _CLOSING[bracket]:
            raise self.unexpected(f"'{_CLOSING[bracket]}'")
        self.advance()

    def node(self, kind: Kind, name: str, args: Sequence[Node], start: int) -> Node:
        """Return a node that ends with the last token."""
        depth = 1 + max([arg.depth for arg in args], default=-1)
        if depth > MAX_DEPTH:
            raise self.too_deep(start)
        return Node(kind, name, tuple(args), start, self.previous_end, depth)

    def too_deep(self, offset: int) -> RulesError:
        return self.source.error(f"this nests deeper than the limit of {MAX_DEPTH}", offset)

    def unexpected(self, wanted: str) -> RulesError:
        """Return the error for a token that is not what is `wanted`."""
        if self.kind == "end":
            return self.source.error(f"the last clause is unfinished: expected {wanted}", self.previous_end)
        if self.token == "\ufffd":
            return self.source.error("this is not UTF-8 text: save it as UTF-8", self.start)
        found = f"expected {wanted}, not {self.token[:_SHOWN]!r}"
        return self.source.error(f"{found} (the text is read as {self.grammar.title})", self.start)
