"""KIF text to terms, with the position of each sentence.

>>> [str(sentence.term) for sentence in parse("(role Red) ; a comment\\n(init (CONTROL red))")]
['(role Red)', '(init (CONTROL Red))']
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import lark

from gdl.errors import Position, RulesError
from gdl.language.source import MAX_CHARACTERS as MAX_CHARACTERS
from gdl.language.source import SourceText
from gdl.language.terms import MAX_DEPTH, Term

_GRAMMAR = r"""
    start: _item*
    group: OPEN _item* ")"
    _item: group | NAME
    OPEN: "("
    NAME: /[^\s();]+/
    %ignore /\s+|;[^\n]*/
"""
_NOT_IN_A_NAME = re.compile(r"[,%]|:-|\.$|^\?$")

_Node: TypeAlias = "lark.Token | list[_Node]"
"""A name, or a group: its opening parenthesis and then its items."""


class Word(NamedTuple):
    """A name or a variable at one place in a text."""

    name: str
    """As it is in KIF."""
    written: str
    position: Position


@dataclass(frozen=True, slots=True)
class Sentence:
    """One top-level term, still unchecked: a fact or a rule."""

    term: Term
    position: Position
    words: Callable[[], Iterator[Word]] = field(compare=False, repr=False)
    """Yields its names and variables, in the order of the text."""
    is_bare: bool = False
    """Whether it is a name in KIF with no parentheses round it."""

    def locate(self, name: str) -> Position:
        """Return where a name first stands in this sentence, or else where the sentence starts."""
        return self._find(name).position

    def spelling(self, name: str) -> str:
        """Return a name or a variable as this sentence first writes it."""
        return self._find(name).written

    def _find(self, name: str) -> Word:
        found = (word for word in self.words() if word.name.lower() == name.lower())
        return next(found, Word(name, name, self.position))


class Reader:
    """Parses texts that share their names: each name takes the spelling that it was first read with."""

    def __init__(self) -> None:
        self.spellings: dict[str, Term] = {}
        self.errors: list[RulesError] = []

    def read(self, text: str, path: str) -> list[Sentence]:
        """Return the well-formed sentences of a text, and add what is wrong with the others to `errors`.

        Args:
            text: The text in KIF.
            path: What stands for it in messages.

        Raises:
            LimitError: If the text is longer than `MAX_CHARACTERS`.
            RulesError: If it is not text at all.
        """
        lines = SourceText(text, path).text.split("\n")
        sentences = []
        for node in self._nodes(path, lines):
            try:
                place, words = _position(node, path, lines), partial(_words, node, path, lines)
                sentences.append(Sentence(self._term(node, 0), place, words, not isinstance(node, list)))
            except _Fault as fault:
                self.errors.append(RulesError(fault.args[0], _position(fault.args[1], path, lines)))
        return sentences

    def learn_spellings(self, terms: Iterable[Term]) -> None:
        """Take the names in some terms as read."""
        for name in dict.fromkeys(part.name for term in terms for part in term.walk()):
            self.spellings.setdefault(name.lower(), Term(name))

    def _nodes(self, path: str, lines: list[str]) -> list[_Node]:
        """The top-level nodes, as far as the parentheses balance."""
        parser = _parser().parse_interactive("\n".join(lines))
        try:
            return parser.resume_parse()  # type: ignore[no-any-return, no-untyped-call]
        except lark.UnexpectedToken as error:
            stack: list[Any] = parser.parser_state.value_stack
            if error.token.type == "$END":
                message, token = "this '(' is never closed", next(item for item in stack if item == "(")
            else:
                message, token = "this ')' closes nothing", error.token
            self.errors.append(RulesError(message, _position(token, path, lines)))
            return list(getattr(stack[0], "children", ())) if stack else []

    def _term(self, node: _Node, depth: int) -> Term:
        if not isinstance(node, list):
            return self.spellings.get(node.lower()) or self._new_name(node)
        if depth == MAX_DEPTH:
            raise _Fault(f"terms nest deeper than the limit of {MAX_DEPTH}", node)
        if len(node) == 1 or isinstance(node[1], list):
            raise _Fault("expected a name after '('", node)
        name, *args = [self._term(item, depth + 1) for item in node[1:]]
        if name.is_variable:
            raise _Fault(f"expected a name after '(', not the variable {name}", node[1])
        return Term(name.name, args) if args else name

    def _new_name(self, token: lark.Token) -> Term:
        if "\ufffd" in token or not token.isprintable():
            raise _Fault(f"{str(token)!a} is not a name: is the file saved as UTF-8?", token)
        if _NOT_IN_A_NAME.search(token):
            raise _Fault(f"'{token}' is not GDL: a name cannot hold ',', '%' or ':-', or end in '.'", token)
        return self.spellings.setdefault(token.lower(), Term(str(token)))


class _Fault(Exception):
    """A message, and the node that it is about."""


def read_text(path: str | PathLike[str]) -> str:
    """Return the text of the file at a path. Bytes that are not UTF-8 are harmless in a comment, and an error in a
    name.

    Raises:
        OSError: If the file cannot be read.
    """
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_CHARACTERS + 1)


def parse(text: str, name: str = "<text>") -> list[Sentence]:
    """Return the sentences of a text.

    Args:
        text: The text in KIF.
        name: What stands for it in messages.

    Raises:
        RulesError: For the first fault in the text.
        LimitError: If the text is longer than `MAX_CHARACTERS`.
    """
    reader = Reader()
    sentences = reader.read(text, name)
    if reader.errors:
        raise min(reader.errors, key=RulesError.place)
    return sentences


def term(text: str) -> Term:
    """Return the term that a piece of KIF spells.

    Raises:
        RulesError: If the text is not exactly one term.
    """
    sentences = parse(text, "<term>")
    if len(sentences) != 1:
        raise RulesError(f"expected one term, not {text!r}")
    return sentences[0].term


@cache
def _parser() -> lark.Lark:
    class Lists(lark.Transformer[lark.Token, list[_Node]]):
        start = group = list

    return lark.Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=Lists())


def _words(node: _Node, path: str, lines: list[str]) -> Iterator[Word]:
    if isinstance(node, list):
        for item in node[1:]:
            yield from _words(item, path, lines)
    else:
        yield Word(str(node), str(node), _position(node, path, lines))


def _position(node: _Node, path: str, lines: list[str]) -> Position:
    token = node[0] if isinstance(node, list) else node
    assert isinstance(token, lark.Token) and token.line and token.column
    return Position(path, token.line, token.column, lines[token.line - 1])
