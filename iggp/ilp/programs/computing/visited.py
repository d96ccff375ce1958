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
from iggp.ilp.programs.reading.formulas import (
    CUT,
    EMPTY,
    IDENTICAL,
    IF,
    LIST,
    MUST_BE_BOUND,
    TUPLE,
    Formula,
    equal,
)

_LOOKUPS = ";member", ";memberchk"
_PASSED = Term("?:passed")


class Walk(NamedTuple):
    """Clauses with the same answers as a search, for calls whose arguments at the places `inputs` are ground."""

    clauses: list[Rule]
    inputs: set[int]


class _Search(NamedTuple):
    """How a predicate keeps its list."""

    seen: int
    """The place of the list among its arguments."""
    moving: list[int]
    """The places of the other arguments that change, which say where the search is."""
    key: Term
    """What is put on the list, with the variable `?:N` for the argument at the place N."""
    pushes_next: bool
    """Whether that is about where the search goes, and not where it was."""

    def key_of(self, atom: Term) -> Term:
        return self.key.substitute({Term(f"?:{place}"): arg for place, arg in enumerate(atom.args)})


def as_walk(clauses: Sequence[Rule]) -> Walk | None:
    """Return a predicate's `clauses` with a list that does not grow, or None if it is no such search."""
    *clauses, last = clauses
    ends_in_cut = last.body[-1:] == (CUT,)  # which changes nothing for a ground call
    clauses.append(Rule(last.head, last.body[:-1], last.position) if ends_in_cut else last)
    calls = [[atom for atom, _ in clause.body if atom.symbol == last.head.symbol] for clause in clauses]
    steps = [(clause.head, own[0]) for clause, own in zip(clauses, calls, strict=True) if own]
    if not steps or any(len(own) > 1 for own in calls) or not (search := _search(steps)):
        return None
    walk = Walk([], set(range(len(last.head.args))) if ends_in_cut else {search.seen, *search.moving})
    for clause, own in zip(clauses, calls, strict=True):
        if not _add(walk, clause, own[0] if own else None, search):
            return None
    return walk


def _search(steps: list[tuple[Term, Term]]) -> _Search | None:
    """The way in which all `steps`, each a head and its recursive call, put the same key on the same list."""
    changing = sorted({p for head, call in steps for p, arg in enumerate(head.args) if arg != call.args[p]})
    for seen in changing:
        pushes = [(head.args[seen], call.args[seen]) for head, call in steps]
        if not all(new.symbol == (LIST, 2) and new.args[1] == old for old, new in pushes):
            continue
        pushed, moving = [new.args[0] for _, new in pushes], [place for place in changing if place != seen]
        for pushes_next in (True, False):
            search = _Search(seen, moving, _abstracted(pushed[0], steps[0][pushes_next], moving), pushes_next)
            is_whole = set(search.key.variables()) == {Term(f"?:{place}") for place in moving}
            if is_whole and pushed == [search.key_of(step[pushes_next]) for step in steps]:
                return search
    return None


def _add(walk: Walk, clause: Rule, call: Term | None, search: _Search) -> bool:
    """Add a clause to the walk, unless it uses its list for more than not to go back. Say whether it was added."""
    head, body, seen = clause.head, formulas.gathered(clause.body), clause.head.args[search.seen]
    keys = [search.key_of(atom) for atom in (call, None if search.pushes_next else head) if atom]
    checks = [Literal(Term(name, [key, seen]), positive=False) for name in _LOOKUPS for key in keys]
    others = [each for each in body if each not in checks and each != Literal(call or seen)]
    rest = [arg for atom in (head, call) if atom for p, arg in enumerate(atom.args) if p != search.seen]
    if not seen.is_variable or seen in _variables(others, rest) or (CUT in clause.body and others != body):
        return False
    goals: list[Formula] = []
    for goal in body:
        if goal in checks:
            goals += [Literal(Term(MUST_BE_BOUND[0], goal.atom.args[:1])), goal]
        else:
            goals += _passing_on(head, call, search) if call and goal == Literal(call) else [goal]
    if call:
        moving = [atom.args[place] for atom in (head, call) for place in search.moving]
        used = _variables(others, [*moving, *(a for a in head.args if a.args or head.args.count(a) > 1)])
        walk.inputs.update(p for p, arg in enumerate(head.args) if arg in used or not arg.is_variable)
    walk.clauses.append(Rule(head, formulas.spread(goals), clause.position))
    return True


def _passing_on(head: Term, call: Term, search: _Search) -> list[Formula]:
    """The recursive call with the list as it came. One that holds just the start is dropped, so starts share work."""
    seen = head.args[search.seen]
    start = Term(LIST, [search.key_of(head), EMPTY]) if search.pushes_next else EMPTY
    is_start = Literal(Term(IDENTICAL[0], [seen, start]))
    return [
        Literal(Term(MUST_BE_BOUND[0], [search.key_of(call)])),
        formulas.construct(IF, [is_start], [equal(_PASSED, EMPTY)], [equal(_PASSED, seen)]),
        Literal(Term(call.name, [_PASSED if p == search.seen else arg for p, arg in enumerate(call.args)])),
    ]


def _variables(goals: list[Formula], terms: list[Term]) -> set[Term]:
    return {*formulas.variables_of(goals), *Term(TUPLE, terms).variables()}


def _abstracted(term: Term, atom: Term, places: list[int]) -> Term:
    """A term with a numbered variable for each part that is the atom's argument at one of the `places`."""
    for place in places:
        if term == atom.args[place]:
            return Term(f"?:{place}")
    return Term(term.name, [_abstracted(arg, atom, places) for arg in term.args])
