"""The constants and functors that each argument of a game can hold, as finite sets: where inferred types start."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from gdl import DOES, GOAL, LEGAL, NEXT, ROLE, TRUE, Literal, Rule, Slot, Symbol, Term, flow

Values: TypeAlias = frozenset[Symbol]
Typing: TypeAlias = dict[Slot, Values]


def slots_of(symbol: Symbol, is_relation: bool) -> list[Slot]:
    return [(is_relation, *symbol, index) for index in range(symbol[1])]


def slot_values(rules: Sequence[Rule], relations: Iterable[Symbol]) -> Typing:
    """The values of these relations' slots, and of the slots of every functor inside them."""
    domains = flow(_with_selections(rules))
    domains[True, *NEXT, 0] = domains.get((True, *TRUE, 0), set())
    roles = domains.get((True, *ROLE, 0)) or domains.get((True, *LEGAL, 0), set())
    for relation, source in (LEGAL, LEGAL), (DOES, LEGAL), (GOAL, GOAL):
        named = [rule.head.args[0] for rule in rules if rule.head.symbol == source]
        domains[True, *relation, 0] = roles | {term.symbol for term in named if not term.is_variable}
    return _cut_recursion(_reachable(relations, domains))


def _with_selections(rules: Sequence[Rule]) -> list[Rule]:
    """The rules, with each literal that selects from a table of facts reading only the rows that it selects.

    Then `(add 1 row ?x ?y)` does not let in the step counts of `(add 1 step 7 8)`.
    """
    derived = {rule.head.symbol for rule in rules if rule.body}
    tables: dict[Symbol, list[Term]] = defaultdict(list)
    for rule in rules:
        if rule.head.symbol not in derived:
            tables[rule.head.symbol].append(rule.head)
    selections: dict[tuple[Symbol, tuple[tuple[int, Term], ...]], str] = {}

    def select(literal: Literal) -> Literal:
        atom = literal.atom
        fixed = tuple((index, arg) for index, arg in enumerate(atom.args) if not arg.variables())
        if not (literal.binds and atom.symbol in tables and 0 < len(fixed) < len(atom.args)):
            return literal
        return Literal(Term(selections.setdefault((atom.symbol, fixed), f"%{len(selections)}"), atom.args))

    selecting = [Rule(rule.head, tuple(map(select, rule.body))) for rule in rules]
    return selecting + [
        Rule(Term(name, row.args))
        for (table, fixed), name in selections.items()
        for row in tables[table]
        if all(row.args[index] == arg for index, arg in fixed)
    ]


def _reachable(relations: Iterable[Symbol], domains: Mapping[Slot, set[Symbol]]) -> Typing:
    typing: Typing = {}
    waiting = [slot for relation in relations for slot in slots_of(relation, True)]
    for slot in waiting:
        if slot not in typing:
            typing[slot] = frozenset(domains.get(slot, ()))
            waiting += [inner for functor in sorted(typing[slot]) for inner in slots_of(functor, False)]
    return typing


def _cut_recursion(typing: Typing) -> Typing:
    """Take out of each functor's arguments the functors that can hold it in turn, so that types are finite."""
    holders: dict[Symbol, set[Symbol]] = defaultdict(set)
    for slot, values in typing.items():
        for value in () if slot[0] else values:
            holders[value].add(slot[1:3])

    def around(functor: Symbol) -> set[Symbol]:
        found, fresh = set[Symbol](), holders[functor]
        while fresh:
            found |= fresh
            fresh = set().union(*(holders[each] for each in fresh)) - found
        return found

    return {slot: values if slot[0] else values - around(slot[1:3]) for slot, values in typing.items()}
