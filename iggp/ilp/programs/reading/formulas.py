"""A clause's body as it was written, and how that is kept in a `Rule`.

A *construct* is a goal that has other goals as its *parts*, such as if-then-else. In a rule's body it is spread out
between marks, so that every atom is still a literal that can be renamed or followed. Whatever the languages build in
has a name that starts with `;`, as no game's name can. A rule is *plain* if it needs nothing but unification.

>>> p, q = Literal(Term("p")), Literal(Term("q"))
>>> body = spread([construct(OR, [p], [q])])
>>> " ".join(map(str, body)), gathered(body) == [construct(OR, [p], [q])]
(';or p ;part q ;end', True)
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from gdl import DISTINCT, Literal, Rule, Symbol, Term

IDENTICAL: Symbol = (";identical", 2)
"""Prolog's `==`, which unlike `=` binds nothing."""
DIF: Symbol = (";dif", 2)
"""Prolog's `dif`, which waits for its arguments."""
MUST_BE_BOUND: Symbol = (";bound", 1)
"""A goal that refuses the program if its argument is not ground. ASP asks that of whatever it tests."""

OR, NOT, IF = ";or", ";not", ";if"
FINDALL, FINDBAG, FINDSET = ";findall", ";findbag", ";findset"
"""Each takes a template and a list. The second ignores the order of solutions, and the third also their repeats."""
BAGOF, SETOF = ";bagof", ";setof"
"""Each takes a template, a list, and a term with the variables that were marked by `^`."""
CONSTRUCTS = frozenset({OR, NOT, IF, FINDALL, FINDBAG, FINDSET, BAGOF, SETOF})

CUT, TABLED = Literal(Term(";cut")), Literal(Term(";tabled"))
"""The cut, and a goal that does nothing but say that its clause's predicate is tabled."""
_PART, _END = Literal(Term(";part")), Literal(Term(";end"))

LIST, EMPTY, PAIR, TUPLE = ";list", Term(";empty"), ";pair", ";tuple"
"""A list's items and then its tail, the empty list, Prolog's `(A, B)`, and a tuple of ASP."""

MAX_GOALS = 500
"""How many goals a clause may have, unless it is plain and reads only plain ones."""

_NOT_PLAIN = re.compile(rf"(?!{IDENTICAL[0]} |{DIF[0]} |{MUST_BE_BOUND[0]} );")


class Construct(NamedTuple):
    """A goal that is made of conjunctions. Its atom says which it is, and holds any terms that it takes."""

    atom: Term
    parts: list[list["Formula"]]


Formula: TypeAlias = Literal | Construct


def construct(name: str, *parts: list[Formula], args: Iterable[Term] = ()) -> Construct:
    """Return the construct `name`, with its `parts` and its `args`."""
    return Construct(Term(name, args), list(parts))


def built_in(name: str, *args: Term) -> Literal:
    """Return a call of the language's own predicate `name`, which nothing of a program or a game can replace."""
    return Literal(Term(f";{name}", args))


def equal(left: Term, right: Term) -> Literal:
    """Return the goal that unifies two terms."""
    return Literal(Term(DISTINCT[0], [left, right]), positive=False)


FAIL = construct(OR)
"""A choice among no alternatives."""


def is_plain(rule: Rule) -> bool:
    """Return whether `rule` is free of constructs, arithmetic, lists and library predicates."""
    return not any(";" in atom and _NOT_PLAIN.search(atom) for atom in rule.atoms())


def goal_count(rule: Rule) -> int:
    """Return how many goals `rule` has, where `;` and negation count for nothing, as in plain rules."""
    return sum(each not in (_PART, _END, TABLED) and each.atom not in (OR, NOT) for each in rule.body)


def is_anonymous(variable: Term) -> bool:
    """Return whether `variable` was written `_`."""
    return "#" in variable


def is_written(variable: Term) -> bool:
    """Return whether `variable` stands in the text, and was not added in reading it."""
    return "~" not in variable


def walk(formulas: Iterable[Formula]) -> Iterator[Formula]:
    """Yield some formulas, each before all those inside it."""
    for formula in formulas:
        yield formula
        for part in formula.parts if isinstance(formula, Construct) else ():
            yield from walk(part)


def variables_of(formulas: Iterable[Formula]) -> list[Term]:
    """Return each variable of some formulas once."""
    return list(dict.fromkeys(variable for each in walk(formulas) for variable in each.atom.variables()))


def spread(formulas: Iterable[Formula]) -> tuple[Literal, ...]:
    """Return a conjunction as the body of a rule."""
    body: list[Literal] = []
    for formula in formulas:
        if isinstance(formula, Literal):
            body.append(formula)
            continue
        parts = [each for part in formula.parts for each in (*spread(part), _PART)]
        body += [Literal(formula.atom), *parts[:-1], _END] if parts else [built_in("fail")]
    return tuple(body)


def gathered(body: Sequence[Literal]) -> list[Formula]:
    """Return the conjunction that `spread` made the `body` from."""
    unfinished = [construct(OR, [])]
    for literal in body:
        if literal == _PART:
            unfinished[-1].parts.append([])
        elif literal == _END:
            unfinished.pop()
        elif literal.atom.name in CONSTRUCTS:
            unfinished[-1].parts[-1].append(opened := Construct(literal.atom, [[]]))
            unfinished.append(opened)
        else:
            unfinished[-1].parts[-1].append(literal)
    return unfinished[0].parts[0]
