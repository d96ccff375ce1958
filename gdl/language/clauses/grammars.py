"""The tokens and operators of Prolog, ASP and infix GDL.

>>> PROLOG.with_operators((900, "fy", "not")).prefix["not"]
Operator(priority=900, kind='fy')
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from gdl.language.clauses import comments

Fixity: TypeAlias = Literal["fx", "fy", "xfx", "xfy", "yfx", "chain"]
"""As in Prolog's `op/3`. A `chain` is an infix operator whose whole run is one node, as `a, b, c` is."""

Operators: TypeAlias = tuple[int, Fixity, str]
"""A priority, a fixity, and the operators that have them, with spaces between."""

MAX_PRIORITY = 1200

_NUMBER = r"[0-9]\w*(?:\.[0-9]\w*)?"
_PLAIN = r"(?:(?!not\b)[a-z]\w*+|[0-9]++)"


class Operator(NamedTuple):
    """How tightly an operator binds, where a lower priority is tighter, and on which sides."""

    priority: int
    kind: Fixity


@dataclass(frozen=True)
class Grammar:
    """A syntax that looks like Prolog. The kinds of token are regular expressions."""

    title: str
    operators: tuple[Operators, ...]
    without_comments: Callable[[str], str]
    name: str
    variable: str
    number: str
    stop: str
    """What ends a clause."""
    needs_stops: bool = True
    """If not, a clause also ends where its term cannot go on."""
    has_symbolic_names: bool = False
    """Whether, as in Prolog, any run of symbols or quoted text is a name, an operator may be used as a name, and
    no space may stand between a name and its arguments."""
    has_pools: bool = False
    """Whether, as in ASP, `;` parts lists of arguments, a name may stand before braces, and `|X|` is a term."""

    def with_operators(self, *operators: Operators) -> "Grammar":
        """Return this grammar with more operators, which replace any of the same name and place."""
        return replace(self, operators=self.operators + operators)

    @cached_property
    def prefix(self) -> dict[str, Operator]:
        """The prefix operators, by name."""
        return self._table(prefix=True)

    @cached_property
    def infix(self) -> dict[str, Operator]:
        """The infix operators, by name."""
        return self._table(prefix=False)

    @cached_property
    def token(self) -> re.Pattern[str]:
        """Matches any spaces and then one token, in a group that is named after its kind."""
        signs = sorted((each for each in self.prefix | self.infix if not each[-1].isalpha()), key=len)
        kinds = {
            "stop": self.stop,
            "number": self.number,
            "name": self.name,
            "variable": self.variable,
            "quoted": r"'(?:[^'\\\n]|''|\\.)*+'" if self.has_symbolic_names else "(?!)",
            "string": comments.STRING,
            "symbol": f"[{comments.SYMBOLS}]+|[!;]"
            if self.has_symbolic_names
            else "|".join(map(re.escape, reversed(signs))),
            "other": r"\S",
            "end": r"\Z",
        }
        return re.compile(rf"\s*+(?:{'|'.join(f'(?P<{kind}>{each})' for kind, each in kinds.items())})")

    @cached_property
    def fact(self) -> re.Pattern[str]:
        """Matches a whole clause that is a name applied to plain constants."""
        return re.compile(rf"(?!not\b)([a-z]\w*+)\(((?:{_PLAIN}, ?)*+{_PLAIN})\)(?:{self.stop})")

    def _table(self, *, prefix: bool) -> dict[str, Operator]:
        return {
            name: Operator(priority, kind)
            for priority, kind, names in self.operators
            if kind.startswith("f") == prefix
            for name in names.split()
        }


PROLOG = Grammar(
    "Prolog",
    (
        (1200, "xfx", ":- --> =>"),
        (1200, "fx", ":- ?-"),
        (1150, "fx", "dynamic discontiguous initialization multifile table"),
        (1105, "chain", "|"),
        (1100, "chain", ";"),
        (1050, "xfy", "-> *->"),
        (1000, "chain", ","),
        (900, "fy", r"\+"),
        (700, "xfx", r"< = =.. =@= \=@= =:= =< == =\= > >= @< @=< @> @>= \= \== as is"),
        (600, "xfy", ":"),
        (500, "yfx", r"+ - /\ \/"),
        (400, "yfx", "* / // mod rdiv << >> rem div xor"),
        (200, "xfx", "**"),
        (200, "xfy", "^"),
        (200, "fy", "- + \\"),
    ),
    comments.without_prolog_comments,
    name=r"[a-z]\w*",
    variable=r"[A-Z_]\w*",
    number=f"{comments.CHARACTER_CODE}|{_NUMBER}",
    stop=r"\.(?!\S)",
    has_symbolic_names=True,
)
"""SWI-Prolog's syntax."""

ASP = Grammar(
    "ASP",
    (
        (1200, "xfx", ":-"),
        (1200, "fx", ":- :~ #show #defined #const #external #include #program"),
        (1100, "chain", "; |"),
        (1050, "xfy", ":"),
        (1000, "chain", ","),
        (900, "fy", "not"),
        (700, "yfx", "= == != <> < <= > >="),
        (600, "yfx", ".."),
        (560, "yfx", "^"),
        (540, "yfx", "?"),
        (520, "yfx", "&"),
        (500, "yfx", "+ -"),
        (400, "yfx", "* / \\"),
        (300, "xfy", "**"),
        (200, "fy", "- ~"),
    ),
    comments.without_asp_comments,
    name=r"#?[a-z]\w*",
    variable=r"_*+[A-Z]\w*|_(?!\w)",
    number=r"[0-9]\w*",
    stop=r"\.(?!\.)",
    has_pools=True,
)
"""Clingo's syntax."""

INFIX = Grammar(
    "infix GDL",
    (
        (1200, "xfx", ":- :: :="),
        (1150, "xfy", "==>"),
        (1100, "chain", "|"),
        (1000, "chain", "&"),
        (900, "fy", "~"),
        (200, "xfy", "!"),
        (200, "fy", "-"),
    ),
    comments.without_infix_comments,
    name=r"[a-z]\w*",
    variable=r"[A-Z_]\w*",
    number=_NUMBER,
    stop=r"\.",
    needs_stops=False,
)
"""The syntax of Stanford's courses and of its Epilog interpreter."""
