"""The predicates that the languages build in, or that SWI-Prolog loads from its library of lists.

A *test* only holds or fails. A *function* yields each value that one of its arguments can have, given the others. Both
take resolved arguments, and those on lists never list the ways in which a bag can turn out. The rest are clauses.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from gdl import Rule, Symbol, Term
from iggp.ilp.programs.computing.arithmetic import computed, evaluate, instances
from iggp.ilp.programs.computing.conditions import ALWAYS, Condition, both, grouped
from iggp.ilp.programs.computing.values import (
    CONS,
    GREATEST,
    LEAST,
    NIL,
    UNSET,
    Bag,
    Fault,
    Item,
    Unifier,
    Value,
    is_ground,
    items_of,
    linked,
    number_of,
    order,
    shown,
)
from iggp.ilp.programs.reading import syntax

_CLAUSES = r"""
memberchk(X, L) :- member(X, L), !.
succ(A, B) :- nonvar(A), !, natural_(A), (var(B) -> true ; natural_(B)), B is A + 1.
succ(A, B) :- natural_(B), B > 0, A is B - 1.
plus(A, B, C) :- var(A), !, integer_(B), integer_(C), A is C - B.
plus(A, B, C) :- var(B), !, integer_(A), integer_(C), B is C - A.
plus(A, B, C) :- integer_(A), integer_(B), (var(C) -> true ; integer_(C)), C is A + B.
abs(X, Y) :- Y is abs(X).
compare(Order, A, B) :- A @< B -> Order = (<) ; A @> B -> Order = (>) ; Order = (=).
numlist(Low, High, L) :- integer_(High), findall(X, between(Low, High, X), L), Low =< High.
extreme_(L, Item, Result) :- \+ (var(Item), var(Result)), L == [] -> no_extreme_ ; true.
keysort(L, Sorted) :- forall(member(X, L), pair_(X)), sort(1, @=<, L, Sorted).
sumlist(L, Sum) :- sum_list(L, Sum).
append(A, B, C) :- bag_(A), is_list(B), !, joined_(A, B, C).
append([], L, L).
append([H|T], L, [H|R]) :- append(T, L, R).
append(Lists, L) :- list_(Lists), (Lists = [A|T] -> append(T, B), append(A, B, L) ; L = []).
nth0(I, L, X) :- (var(I) -> true ; natural_(I)), list_(L), nth_(L, 0, I, X).
nth1(I, L, X) :- (var(I) -> true ; natural_(I)), list_(L), nth_(L, 1, I, X).
nth_([X|_], I, I, X).
nth_([_|T], Here, I, X) :- Here \== I, Next is Here + 1, nth_(T, Next, I, X).
nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|T]) :- nextto(X, Y, T).
select(X, [X|T], T).
select(X, [H|T], [H|R]) :- select(X, T, R).
selectchk(X, L, R) :- select(X, L, Rest), !, R = Rest.
permutation(L, P) :- list_(L), (L = [] -> P = [] ; P = [H|T], select(H, L, R), permutation(R, T)).
delete(L, X, R) :- ground_(L), findall(Y, (member(Y, L), Y \= X), R).
subtract(A, B, R) :- ground_(A-B), findall(X, (member(X, A), \+ member(X, B)), R).
intersection(A, B, R) :- ground_(A-B), findall(X, (member(X, A), memberchk(X, B)), R).
union(A, B, R) :- subtract(A, B, New), append(New, B, R).
subset(A, B) :- ground_(A-B), forall(member(X, A), member(X, B)).
is_set(L) :- is_list(L), ground_(L), \+ (append(_, [X|T], L), member(X, T)).
pairs_keys_values([], [], []).
pairs_keys_values([K-V|T], [K|Ks], [V|Vs]) :- pairs_keys_values(T, Ks, Vs).
pairs_keys(Pairs, Keys) :- pairs_keys_values(Pairs, Keys, _).
pairs_values(Pairs, Values) :- pairs_keys_values(Pairs, _, Values).
"""
"""A name that ends in `_` is for these clauses alone."""

_ORDERS = {"<": operator.lt, "=<": operator.le, ">": operator.gt, ">=": operator.ge}


def _compared(
    holds: Callable[[Any, Any], Any], key: Callable[[Value], Any], left: Value, right: Value
) -> Any:
    return holds(key(left), key(right))


def _must_be(kind: str, holds: Callable[[Value], bool], value: Value) -> bool:
    if not holds(value):
        raise Fault(f"{kind} is needed, not {shown(value)}")
    return True


def _no_extreme() -> None:
    """SWI-Prolog 9.0.4 succeeds here, though its manual says that it fails."""
    raise Fault("aggregate_all finds no solution for a max or min whose result or item already has a value")


def _is_list(value: Value) -> bool:
    while type(value) is tuple and value[0] == CONS:
        value = value[2]
    return _has_type((Bag,), value) or value == NIL


def _has_type(types: tuple[type, ...], value: Value) -> bool:
    if value is UNSET or (type(value) is Bag and tuple in types):
        raise Fault("the type of a collected list, or of an item with no value, cannot be tested")
    return type(value) in types


_integer = partial(_must_be, "an integer", lambda value: type(value) is int)
_natural = partial(_must_be, "an integer from 0 up", lambda value: type(value) is int and value >= 0)

TESTS: dict[Symbol, Callable[..., Any]] = {
    **{(sign, 2): partial(_compared, holds, evaluate) for sign, holds in _ORDERS.items()},
    **{(f"@{sign}", 2): partial(_compared, holds, order) for sign, holds in _ORDERS.items()},
    ("=:=", 2): partial(_compared, operator.eq, evaluate),
    ("=\\=", 2): partial(_compared, operator.ne, evaluate),
    ("fail", 0): lambda: False,
    ("var", 1): partial(_has_type, (Term,)),
    ("nonvar", 1): lambda value: not _has_type((Term,), value),
    ("integer", 1): partial(_has_type, (int,)),
    ("number", 1): lambda value: _has_type((int, str), value) and number_of(value) is not None,
    ("atom", 1): lambda value: _has_type((str,), value) and value != NIL and number_of(value) is None,
    ("atomic", 1): lambda value: not _has_type((Term, tuple), value),
    ("compound", 1): partial(_has_type, (tuple,)),
    ("ground", 1): is_ground,
    ("is_list", 1): _is_list,
    ("bag_", 1): partial(_has_type, (Bag,)),
    ("no_extreme_", 0): _no_extreme,
    ("integer_", 1): _integer,
    ("natural_", 1): _natural,
    ("pair_", 1): partial(_must_be, "a pair", lambda it: type(it) is tuple and (it[0], len(it)) == ("-", 3)),
    ("list_", 1): partial(_must_be, "a list", _is_list),
    ("ground_", 1): partial(_must_be, "a ground list", is_ground),
}


def _between(unifier: Unifier, low: Value, high: Value, number: Value) -> Iterable[Item]:
    is_endless = high in ("inf", "infinite") and type(number) is int
    if _integer(low) and (is_endless or _integer(high)) and not isinstance(number, Term):
        return (
            [(number, ALWAYS)]
            if _integer(number) and low <= number and (is_endless or number <= high)
            else []
        )
    unifier.gates.spend(max(high - low, 0))
    return [(each, ALWAYS) for each in range(low, high + 1)]


def _length(unifier: Unifier, items: Value, length: Value) -> Iterable[Item]:
    """Yields the list with its length, since a variable for the list becomes one of so many variables."""
    if (not isinstance(length, Term) and _integer(length) and length < 0) or isinstance(items, Term):
        unifier.gates.spend(_natural(length) * length)
        return [(("", linked([unifier.new_variable() for _ in range(length)]), length), ALWAYS)]
    counts = unifier.gates.fold(((1, holds) for _, holds in items_of(items)), 0, operator.add)
    return [(("", items, count), holds) for count, holds in counts.items()]


def _folded(
    step: Callable[[Value, Value], Value], start: Value, unifier: Unifier, items: Value
) -> Iterable[Item]:
    """Yields what `step` makes of a list. With None for `start` it begins at the first item, and fails for none."""
    members = items_of(items)
    _must_be("a ground list", lambda _: all(is_ground(member) for member, _ in members), items)
    results = unifier.gates.fold(
        members, start, lambda so_far, new: new if so_far is None else step(so_far, new)
    )
    return [(result, holds) for result, holds in results.items() if result is not None]


def _reduced(name: str, start: Value) -> Callable[[Unifier, Value], Iterable[Item]]:
    return partial(_folded, lambda so_far, member: computed((name, so_far, member)), start)


def _weighed(
    step: Callable[[Value, Value], Value], start: Value
) -> Callable[[Unifier, Value], Iterable[Item]]:
    """An aggregate of ASP, which takes the first term of each tuple."""
    return partial(_folded, lambda so_far, member: step(so_far, member[1]), start)


def sorted_set(unifier: Unifier, items: Value) -> Value:
    """Return a list in order, with each member once."""
    groups = grouped(sorted(items_of(items), key=lambda item: order(item[0])))
    return unifier.list_of((member, unifier.gates.any_of(holds)) for member, holds in groups.items())


def _sorted(unifier: Unifier, key: Value, sign: Value, items: Value) -> Iterator[Item]:
    def rank(item: Item) -> Any:
        _must_be(
            "a compound to sort by", lambda it: not key or (type(it) is tuple and key < len(it)), item[0]
        )
        return order(item[0][key] if key else item[0])

    _natural(key)
    _must_be("an order", ("@<", "@=<", "@>", "@>=").__contains__, sign)
    members = sorted(items_of(items), key=rank, reverse=">" in sign)
    yield unifier.list_of(members if "=" in sign else _firsts(unifier, members, rank)), ALWAYS


def _firsts(unifier: Unifier, items: list[Item], key: Callable[[Item], Any]) -> Iterator[Item]:
    """The items before which there is none with the same key."""
    earlier: dict[Any, Condition] = {}
    for item in items:
        seen = [earlier[rank]] if (rank := key(item)) in earlier else []
        is_new = unifier.gates.negation(seen[0]) if seen else ALWAYS
        if is_new is not None and (holds := both(item[1], is_new)) is not None:
            yield item[0], holds
        earlier[rank] = unifier.gates.any_of([*seen, item[1]])


def _listed(make: Callable[..., Iterable[Item]]) -> Callable[..., Iterable[Item]]:
    """The function that gives the list of the items that `make` gives for the items of some lists."""
    return lambda unifier, *lists: [(unifier.list_of(make(unifier, *map(items_of, lists))), ALWAYS)]


FIRST, LAST, ALL = slice(0, 1), slice(-1, None), slice(None)
FUNCTIONS: dict[Symbol, tuple[slice, Callable[..., Iterable[Item]]]] = {
    ("is", 2): (FIRST, lambda _, expression: [(computed(expression), ALWAYS)]),
    ("#is", 2): (
        FIRST,
        lambda unifier, term: [(each, ALWAYS) for each in instances(term, unifier.gates.spend)],
    ),
    ("between", 3): (ALL, lambda u, *args: [(("", *args[:2], n), c) for n, c in _between(u, *args)]),
    ("length", 2): (ALL, _length),
    ("member", 2): (FIRST, lambda _, items: items_of(items)),
    ("sum_list", 2): (LAST, _reduced("+", 0)),
    ("max_list", 2): (LAST, _reduced("max", None)),
    ("min_list", 2): (LAST, _reduced("min", None)),
    ("max_member", 2): (FIRST, partial(_folded, partial(max, key=order), None)),
    ("min_member", 2): (FIRST, partial(_folded, partial(min, key=order), None)),
    ("last", 2): (LAST, partial(_folded, lambda _, member: member, None)),
    ("#sum", 2): (LAST, _weighed(lambda total, weight: total + weight if type(weight) is int else total, 0)),
    ("#max", 2): (LAST, _weighed(partial(max, key=order), LEAST)),
    ("#min", 2): (LAST, _weighed(partial(min, key=order), GREATEST)),
    ("sort", 4): (LAST, _sorted),
    ("sort", 2): (LAST, lambda unifier, items: [(sorted_set(unifier, items), ALWAYS)]),
    ("msort", 2): (LAST, lambda unifier, items: _sorted(unifier, 0, "@=<", items)),
    ("list_to_set", 2): (LAST, _listed(partial(_firsts, key=lambda item: order(item[0])))),
    ("reverse", 2): (LAST, _listed(lambda _, items: reversed(items))),
    ("joined_", 3): (LAST, _listed(lambda _, front, back: front + back)),
}
"""For each function, which argument it gives values for. One that gives `ALL` takes them all, and yields tuples."""


@cache
def clauses() -> list[Rule]:
    """Return the clauses of the predicates that are written in Prolog, with the `;` of what is built in."""

    def built_in(atom: Term) -> Term:
        return (
            atom if atom.name.startswith(";") or atom.name == "distinct" else Term(f";{atom.name}", atom.args)
        )

    return [rule.map_atoms(built_in) for rule in syntax.parse(_CLAUSES, "<library>", "prolog").rules]


def provides(name: str, arity: int) -> bool:
    """Return whether a Prolog program can call this predicate without defining it."""
    if name.endswith("_"):
        return False
    symbol = name, arity
    return (
        symbol in TESTS or symbol in FUNCTIONS or any(r.head.symbol == (f";{name}", arity) for r in clauses())
    )
