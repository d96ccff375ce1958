"""Clauses as trees of goals, in which each goal knows the variables that are still needed after it.

All the clauses of a predicate become one block. It matches `CALL` with their heads, and a cut is an if-then-else whose
else branch is the later clauses.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from gdl import LimitError, Literal, Position, Rule, RulesError, Symbol, Term
from iggp.ilp.programs.computing.values import Value, value_of
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import (
    BAGOF,
    CUT,
    FAIL,
    FINDALL,
    FINDBAG,
    FINDSET,
    IF,
    NOT,
    OR,
    SETOF,
    TABLED,
    TUPLE,
    Construct,
    Formula,
    construct,
    variables_of,
)

CALL, ANSWER = Term("?:call"), Term("?:answer")
"""The tuple of a call's arguments, and that of the variables in them."""

UNIFY = ";unify"
_SCOPE = ";scope"  # a conjunction that may have a cut of its own

_ENOUGH = {(";length", 2): FINDBAG, (";sum_list", 2): FINDBAG, (";msort", 2): FINDBAG, (";sort", 2): FINDSET}
"""What a `findall` need collect, if only one of these reads its list."""


class Goal(NamedTuple):
    """A call or a construct, ready to run."""

    symbol: Symbol
    args: Value
    """A compound with no name."""
    parts: tuple["Block", ...]
    needed: tuple[Term, ...] | None
    """The variables that matter afterwards, if solutions that agree on them are then to be joined."""
    position: Position | None


Block: TypeAlias = tuple[Goal, ...]


def predicate(clauses: Sequence[Rule]) -> Block:
    """Return the block that finds each `ANSWER` to a `CALL` of the predicate that has these `clauses`."""
    later: list[Block] = []

    def any_later() -> Block:
        return later[0] if len(later) == 1 else (Goal((OR, 0), ("",), tuple(later[::-1]), (ANSWER,), None),)

    for clause in reversed(clauses):
        body = [formulas.equal(CALL, Term(TUPLE, clause.head.args)), *body_of(clause)]
        goals = block(body, [ANSWER], clause.position)
        if CUT in body:
            later = [(goals[0]._replace(parts=(*goals[0].parts[:2], any_later())),)]
        else:
            later.append(goals)
    return any_later()


def body_of(clause: Rule) -> list[Formula]:
    """Return a clause's body, in which each `findall` collects no more than the one goal that reads its list needs."""
    if formulas.goal_count(clause) > formulas.MAX_GOALS:
        raise LimitError(f"it needs a clause of more goals than the limit of {formulas.MAX_GOALS}")
    body = list(clause.body)
    if {FINDALL} == {FINDALL, BAGOF, SETOF}.intersection(atom.name for atom, _ in body):
        uses = Counter(part for atom in clause.atoms() for part in atom.walk())
        enough: dict[Term, str] = {}
        for place, (atom, _) in reversed(list(enumerate(body))):
            if atom.symbol in _ENOUGH and atom.args[0].is_variable and uses[atom.args[0]] == 2:
                enough[atom.args[0]] = _ENOUGH[atom.symbol]
            elif atom.name == FINDALL and atom.args[1] in enough:
                body[place] = Literal(Term(enough[atom.args[1]], atom.args))
    return formulas.gathered(body)


def block(body: Sequence[Formula], needed: Sequence[Term], position: Position | None) -> Block:
    """Return the goals for a conjunction, after which the variables `needed` matter. A cut acts within it alone."""
    body = [each for each in body if each != TABLED]
    if CUT in body:
        place = body.index(CUT)
        body = [construct(IF, body[:place], [construct(_SCOPE, body[place + 1 :])], [FAIL])]
    goals, live = list[Goal](), dict.fromkeys(needed)
    for formula in reversed(body):
        own = variables_of([formula])
        joins = not goals or isinstance(formula, Construct) or any(each not in live for each in own)
        goal = _goal(formula, tuple(live), position)
        goals.append(goal if joins else goal._replace(needed=None))
        live |= dict.fromkeys(own)
    return tuple(goals[::-1])


def _goal(formula: Formula, needed: tuple[Term, ...], position: Position | None) -> Goal:
    atom = formula.atom
    if isinstance(formula, Literal):
        if formula.positive != formula.is_comparison:
            symbol = (UNIFY, 2) if formula.is_comparison else atom.symbol
            return Goal(symbol, ("", *map(value_of, atom.args)), (), needed, position)
        formula = construct(NOT, [formula.negated()])
    (atom, parts), name = formula, formula.atom.name
    if name in (OR, IF) and any(CUT in part for part in parts[name == IF :]):
        raise RulesError("cannot evaluate a cut inside ';' or a branch of if-then-else", position)
    if name in (BAGOF, SETOF):
        free = set(variables_of(parts[0])).difference(atom.args[0].variables(), atom.args[2].variables())
        atom = Term(name, [*atom.args, Term(TUPLE, sorted(filter(formulas.is_written, free)))])
    if name == IF:
        afterwards = [[*needed, *variables_of(parts[1])], list(needed), list(needed)]
    elif name in (OR, _SCOPE):
        afterwards = [list(needed)] * len(parts)
    else:
        afterwards = [[each for arg in (*atom.args[:1], *atom.args[3:]) for each in arg.variables()]]
    blocks = tuple(block(*pair, position) for pair in zip(parts, afterwards, strict=True))
    return Goal(
        (OR if name == _SCOPE else name, 0), ("", *map(value_of, atom.args)), blocks, needed, position
    )
