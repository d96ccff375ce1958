"""Terms and rules as ASP text, and back.

Every name is mangled, because clingo reads `goal2-50` as arithmetic, `Red` as a variable and `007` as an error.

>>> from gdl import term
>>> encode(term("(goal2-50 Red ?x)"))
'ngoal2_2d_50(nRed,V_3f_x)'
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from gdl.errors import LimitError
from gdl.language.rules import Literal, Rule
from gdl.language.terms import MAX_DEPTH, Symbol, Term

MAX_TERM_CHARACTERS = 100_000

_TOKEN = re.compile(r"(\w+)(\(?)|\)")


def encode(term: Term) -> str:
    """Return a term as ASP text."""
    name = _mangle(term.name)
    return f"{name}({','.join(map(encode, term.args))})" if term.args else name


def program(rules: Iterable[Rule], choices: Iterable[Rule] = ()) -> str:
    """Return the ASP text of some rules, and then of the `choices`, whose heads may or may not hold when their
    bodies do.
    """
    lines = [f"{encode(rule.head)}{_body(rule)}" for rule in rules]
    return "\n".join(lines + [f"{{{encode(rule.head)}}}{_body(rule)}" for rule in choices]) + "\n"


def externals(rules: Iterable[Rule]) -> str:
    """Return directives that make the head of each rule an external atom, wherever its body can hold."""
    return "".join(f"#external {encode(r.head)}:{','.join(map(_literal, r.body))}.\n" for r in rules)


def show(relations: Iterable[Symbol]) -> str:
    """Return directives to report the atoms of these relations, and no others."""
    return "#show.\n" + "".join(f"#show {_mangle(name)}/{arity}.\n" for name, arity in relations)


def show_sizes(relations: Iterable[Symbol]) -> str:
    """Return directives to report only the pairs `i,n`, which say that the i-th of these relations has n atoms."""
    lines = ["#show."]
    for index, (name, arity) in enumerate(relations):
        variables = ",".join(f"X{column}" for column in range(arity))
        lines.append(f"#show ({index},N) : N = #count{{ t({variables}) : {_mangle(name)}({variables}) }}.")
    return "\n".join(lines)


class Decoder:
    """Turns ground ASP atoms into terms. Equal parts become one shared object."""

    def __init__(self) -> None:
        self._names: dict[str, Term] = {}
        self._compounds: dict[tuple[Term, ...], Term] = {}
        self._arguments: dict[str, tuple[Term, ...]] = {}

    def __call__(self, text: str) -> Term:
        """Return the atom in some ASP text as a term, or raise a `LimitError` if it is too large."""
        return Term(*self.parts(text))

    def parts(self, text: str) -> tuple[str, tuple[Term, ...]]:
        """Return the name and the arguments of the atom in some ASP text, or raise a `LimitError` if it is too
        large.
        """
        name, _, rest = text.partition("(")
        if rest not in self._arguments:
            self._arguments[rest] = self._terms(rest[:-1])
        return self._name(name).name, self._arguments[rest]

    def _name(self, name: str) -> Term:
        return self._names.get(name) or self._names.setdefault(name, Term(_unmangle(name)))

    def _terms(self, text: str) -> tuple[Term, ...]:
        if len(text) > MAX_TERM_CHARACTERS:
            raise LimitError(f"a term has grown past the limit of {MAX_TERM_CHARACTERS:,} characters")
        open_terms: list[list[Term]] = [[]]
        for name, bracket in _TOKEN.findall(text):
            if bracket and len(open_terms) == MAX_DEPTH:
                raise LimitError(f"a term has grown deeper than the limit of {MAX_DEPTH}")
            if bracket:
                open_terms.append([self._name(name)])
            elif name:
                open_terms[-1].append(self._name(name))
            else:
                parts = tuple(open_terms.pop())
                if parts not in self._compounds:
                    self._compounds[parts] = Term(parts[0].name, parts[1:])
                open_terms[-1].append(self._compounds[parts])
        return tuple(open_terms[0])


def _body(rule: Rule) -> str:
    return f":-{','.join(map(_literal, rule.body))}." if rule.body else "."


def _literal(literal: Literal) -> str:
    if literal.is_comparison:
        return ("!=" if literal.positive else "=").join(map(encode, literal.atom.args))
    return encode(literal.atom) if literal.positive else f"not {encode(literal.atom)}"


@lru_cache(maxsize=2**16)
def _mangle(name: str) -> str:
    return ("V" if name[0] == "?" else "n") + re.sub(r"[^A-Za-z0-9]", lambda c: f"_{ord(c[0]):x}_", name)


def _unmangle(name: str) -> str:
    return re.sub(r"_(\w+?)_", lambda code: chr(int(code[1], 16)), name[1:])
