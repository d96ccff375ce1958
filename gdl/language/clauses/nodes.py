"""Terms as they were written."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from gdl.language.terms import Symbol

Kind: TypeAlias = Literal[
    "name", "quoted", "number", "variable", "string", "operator", "list", "braces", "pool"
]


class Node(NamedTuple):
    """A term as it was written. Parentheses that only group leave no node.

    | Text | `kind` | `name` | `args` |
    |---|---|---|---|
    | `f(a, b)`, `f`, `f()`, `#true`, Prolog's `!` and `+(1, 2)` | name | As written | The arguments |
    | `'A b'(c)` | quoted | With its quotes | The arguments |
    | `12`, `-1`, `0.5`, `0'a` | number | As written | |
    | `X`, `_` | variable | As written | |
    | `"text"` | string | With its quotes | |
    | `a :- b`, `\\+ a`, `a, b, c`, `1..3` | operator | The operator | The operands |
    | ASP's absolute value | operator | The bar | The operand |
    | `[a, b]` | list | `[]` | The items |
    | A list with a bar before its tail | list | A bar in brackets | The items, and then the tail |
    | `{a}`, `#count{X : p(X)}` | braces | Empty, or `#count` | The one term inside, if any |
    | ASP's `1 {a} 2` | operator | `<=` | As for `1 <= {a} <= 2` |
    | ASP's `f(a, b; c)` | pool | `f` | `f(a, b)` and `f(c)` |
    """

    kind: Kind
    name: str
    args: tuple["Node", ...]
    start: int
    """The offset of its first character in the source's text."""
    end: int
    """The offset after its last character."""
    depth: int = 0
    """How deep its arguments nest."""

    @property
    def symbol(self) -> Symbol:
        """The node's name and its number of arguments."""
        return self.name, len(self.args)

    def is_operator(self, *names: str) -> bool:
        """Return whether it was written with one of these operators."""
        return self.kind == "operator" and self.name in names

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all the nodes inside it, each before its arguments."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.args)


class Clause(NamedTuple):
    """A top-level term, and the offsets of its text, which takes in its full stop."""

    node: Node
    start: int
    end: int
