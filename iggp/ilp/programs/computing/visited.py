"""Searches that keep a list of the places they have visited, without listing every path.

    path(X, X, _).
    path(X, Z, Seen) :- step(X, Y), \\+ member(Y, Seen), path(Y, Z, [Y|Seen]).

If some walk gets there, so does the shortest, which visits no place twice. So where only the set of answers matters,
the list need not grow, and `tables` finds the same answers in polynomial time. That holds if the list is used for
nothing else, and if what is put on it tells apart all the calls that the search can make.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gdl import Literal, Rule, Term
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import CUT, LIST, MUST_BE_BOUND, TUPLE, Formula

_LOOKUPS = (";member", 2), (";memberchk", 2)


class Walk(NamedTuple):
    """Clauses with the same answers as a search, for calls whose arguments at the places `inputs` are ground."""

    clauses: list[Rule]
    inputs: set[int]


def as_walk(clauses: Sequence[Rule]) -> Walk | None:
    """Return a predicate's `clauses` with a list that does not grow, or None if it is no such search."""
    symbol = clauses[0].head.symbol
    calls = [[each.atom for each in clause.body if each.atom.symbol == symbol] for clause in clauses]
    steps = [(clause.head, own[0]) for clause, own in zip(clauses, calls, strict=True) if own]
    if not steps or any(len(own) > 1 for own in calls):
        return None
    changing = {
        place
        for head, call in steps
        for place, arg in enumerate(head.args)
        if arg != call.args[place] or not arg.is_variable
    }
    for place in sorted(changing):
        pushes = [(head.args[place], call.args[place]) for head, call in steps]
        if all(new.symbol == (LIST, 2) and new.args[1] == old and old.is_variable for old, new in pushes):
            return _walk(clauses, steps, place, sorted(changing - {place}))
    return None


def _walk(
    clauses: Sequence[Rule], steps: list[tuple[Term, Term]], seen: int, moving: list[int]
) -> Walk | None:
    """The walk for a search whose list is at the place `seen`, and whose arguments at `moving` say where it is."""
    pushed = [call.args[seen].args[0] for _, call in steps]
    for pushes_next in (True, False):
        key = _abstracted(pushed[0], steps[0][pushes_next], moving)
        is_whole = set(key.variables()) == {Term(f"?:{place}") for place in moving}
        if is_whole and pushed == [_applied(key, step[pushes_next]) for step in steps]:
            break
    else:
        return None
    walk = Walk([], {seen, *moving})
    for clause in clauses:
        head, body = clause.head, formulas.gathered(clause.body)
        call = next((each.atom for each in clause.body if each.atom.symbol == head.symbol), None)
        allowed = [_applied(key, call)] if call else []
        allowed += [] if pushes_next else [_applied(key, head)]
        checks = [
            Literal(Term(name, [each, head.args[seen]]), False) for name, _ in _LOOKUPS for each in allowed
        ]
        others = [each for each in body if each not in checks and not (call and each == Literal(call))]
        rest = [
            arg for atom in filter(None, (head, call)) for place, arg in enumerate(atom.args) if place != seen
        ]
        if not head.args[seen].is_variable or head.args[seen] in _variables(others, rest):
            return None
        is_checked = any(each in checks for each in body)
        if (call and Literal(call) not in body) or (CUT in clause.body and (call or is_checked)):
            return None
        if call:
            here = [atom.args[place] for atom in (head, call) for place in moving]
            used = _variables(others, [*here, *(arg for arg in head.args if head.args.count(arg) > 1)])
            walk.inputs.update(place for place, arg in enumerate(head.args) if arg in used)
        walk.clauses.append(
            Rule(head, formulas.spread(_unpushed(body, checks, call, key, seen)), clause.position)
        )
    return walk


def _unpushed(
    body: list[Formula], checks: list[Literal], call: Term | None, key: Term, seen: int
) -> list[Formula]:
    """A body whose call passes the list on as it is. The places that are looked up or gone to must be ground."""
    found: list[Formula] = []
    for goal in body:
        if goal in checks:
            found.append(Literal(Term(MUST_BE_BOUND[0], goal.atom.args[:1])))
        elif call and goal == Literal(call):
            found.append(Literal(Term(MUST_BE_BOUND[0], [_applied(key, call)])))
            goal = Literal(Term(call.name, [a.args[1] if p == seen else a for p, a in enumerate(call.args)]))
        found.append(goal)
    return found


def _variables(goals: list[Formula], terms: list[Term]) -> set[Term]:
    return {*formulas.variables_of(goals), *Term(TUPLE, terms).variables()}


def _abstracted(term: Term, atom: Term, places: list[int]) -> Term:
    """A term with a numbered variable for each part that is the atom's argument at one of the `places`."""
    for place in places:
        if term == atom.args[place]:
            return Term(f"?:{place}")
    return Term(term.name, [_abstracted(arg, atom, places) for arg in term.args])


def _applied(key: Term, atom: Term) -> Term:
    return key.substitute({Term(f"?:{place}"): arg for place, arg in enumerate(atom.args)})
