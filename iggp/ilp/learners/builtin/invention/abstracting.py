"""Helpers made of the clauses that were found for a sub-target, for it and others to read, negate and quantify."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple

from gdl import GOAL, LEGAL, NEXT, TERMINAL
from iggp.ilp.learners.builtin.invention.library import Library
from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import (
    EQUAL,
    BodyLiteral,
    Clause,
    clause_of,
    components,
    fresh,
    variables,
)
from iggp.ilp.learners.builtin.logic.database import Database, Origin

_FEW_KIN = 6  # so few constants may well play like parts, as players or colours do
_VERBS = {GOAL[0]: "scores", LEGAL[0]: "can", NEXT[0]: "will", TERMINAL[0]: "over"}


class Concept(NamedTuple):
    """The definition of a helper, whose clauses bind all of their heads."""

    name: str
    arity: int
    clauses: tuple[Clause, ...]
    origin: Origin = Origin.LEARNED


def name_of(cases: Cases) -> str:
    """Return what a sub-target is called as a helper: `can_move` for `legal_move`, say."""
    keyword, _, rest = cases.symbol[0].partition("_")
    return "_".join(filter(None, [_VERBS.get(keyword, "seen"), rest]))


def whole(library: Library, cases: Cases, clauses: Sequence[Clause]) -> Concept:
    """Return the concept of all of a sub-target's clauses."""
    return _concept(library, cases, name_of(cases), clauses, variables(cases.arity))._replace(
        origin=Origin.TARGET
    )


def unconditional(library: Library, cases: Cases, clauses: Sequence[Clause]) -> Iterator[Concept]:
    """Yield that concept without the tests of the state that read only the head's first argument, if there are any.

    For a move, it says that a player could make it, whoever's turn it is.
    """

    def is_condition(literal: BodyLiteral) -> bool:
        return (
            not library.database.is_static(literal.relation)
            and set(literal.variables()) <= {~0}
            and literal.binds
        )

    freed = [each._replace(body=tuple(filterfalse(is_condition, each.body))) for each in clauses]
    if cases.target == LEGAL[0] and freed != list(clauses) and all(each.body for each in freed):
        yield whole(library, cases, freed)._replace(name=name_of(cases).replace("can", "could", 1))


def sliced(
    library: Library, cases: Cases, clauses: Sequence[Clause], values: dict[int, int]
) -> Iterator[Concept]:
    """Yield the concept of a sub-target with `values` for some variables of its head, such as a goal of 100."""
    concept = _concept(library, cases, _slice_name(library, cases, values), _fixed(clauses, values))
    yield from islice(_with_lifted(library, concept), not values, None)


def layer(library: Library, cases: Cases, clauses: Sequence[Clause], values: dict[int, int]) -> Concept:
    """Return the concept of one layer of a decision list. Its head has every variable that `values` leaves."""
    name = (
        _slice_name(library, cases, values) if values else name_of(cases).replace(_VERBS[NEXT[0]], "new", 1)
    )
    head = [each for each in variables(cases.arity) if each not in values]
    return _concept(library, cases, name, _fixed(clauses, values), head)


def _slice_name(library: Library, cases: Cases, values: dict[int, int]) -> str:
    terms = list(library.database.numbers)
    return "_".join([name_of(cases), *(terms[value].name for value in values.values())])


def _fixed(clauses: Sequence[Clause], values: dict[int, int]) -> list[Clause]:
    return [each for clause in clauses if (each := _evaluated(clause.substitute(values))) is not None]


def parts(library: Library, cases: Cases, clause: Clause) -> Iterator[Concept]:
    """Yield the concepts of each component of a clause that says something of the state, and of its exceptions."""
    database = library.database
    for part in components(clause.body, cases.arity):
        if len(part) > 1 and not all(database.is_static(literal.relation) for literal in part):
            yield from _with_lifted(library, _concept(library, cases, "condition", [Clause(part)]))
    if len(clause.exceptions) > 1 and clause.body:
        yield from _with_lifted(library, _concept(library, cases, "exception", clause.exceptions))
    for exception in clause.exceptions:
        yield from parts(library, cases, exception)


def _concept(
    library: Library, cases: Cases, name: str, clauses: Sequence[Clause], head: Sequence[int] | None = None
) -> Concept:
    """Clauses as a helper of a `head`, or of those variables of the sub-target that they read."""
    database = library.database
    used = {arg for clause in clauses for each in clause.literals() for arg in each.args}
    head = [each for each in variables(cases.arity) if each in used] if head is None else head

    def is_bound(variable: int, literal: BodyLiteral) -> bool:
        if literal.relation == EQUAL:
            return literal.positive and literal.args[0] == variable and literal.args[1] > 0
        slots = zip(literal.args, database.table(literal.relation).domains, strict=True)
        return literal.positive and any(
            arg == variable and domain <= cases.ranges[~arg] for arg, domain in slots
        )

    def safe(clause: Clause) -> Clause:
        loose = [each for each in head if not any(is_bound(each, literal) for literal in clause.body)]
        ranges = [
            BodyLiteral(EQUAL, (each, *domain))
            if len(domain := cases.ranges[~each]) == 1
            else library.within(each, domain)
            for each in loose
        ]
        return clause_of(head, [*clause.body, *ranges], clause.exceptions)

    return Concept(name, len(head), tuple(map(safe, clauses)))


def _evaluated(clause: Clause) -> Clause | None:
    """A clause without its equalities between constants, or None if one of them fails."""
    body = []
    for literal in clause.body:
        if literal.relation != EQUAL:
            body.append(literal)
        elif literal.variables():
            body.append(literal._replace(args=tuple(sorted(literal.args))))
        elif (literal.args[0] == literal.args[1]) != literal.positive:
            return None
    exceptions = (each for exception in clause.exceptions if (each := _evaluated(exception)) is not None)
    return Clause(tuple(body), tuple(exceptions))


def _with_lifted(library: Library, concept: Concept) -> Iterator[Concept]:
    """A concept, and the same with a parameter for a constant that has few kin and is in most of its clauses."""
    yield concept
    kin = [_kin(library.database, clause) for clause in concept.clauses]
    for constant in sorted({each for found in kin for each in found}):
        having = [clause for clause, found in zip(concept.clauses, kin, strict=True) if constant in found]
        if 2 * len(having) >= len(concept.clauses):
            head = (*variables(concept.arity), *fresh(1))
            lifted = (clause.substitute({constant: head[-1]}) for clause in having)
            yield Concept("condition", len(head), tuple(clause_of(head, *each) for each in lifted))


def _kin(database: Database, clause: Clause) -> set[int]:
    """The constants of a clause's positive literals of the state that have few kin, and no other use in it."""
    few, others = set[int](), set[int]()
    for literal in clause.body:
        for arg, domain in zip(literal.args, database.table(literal.relation).domains, strict=True):
            if arg > 0 and literal.binds and not database.is_static(literal.relation):
                (few if 1 < len(domain) <= _FEW_KIN else others).add(arg)
    terms = list(database.numbers)
    return {each for each in few - others if not terms[each].name.isdecimal()}
