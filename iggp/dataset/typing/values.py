"""The constants and functors that each argument of a game can hold, as finite sets: where inferred types start."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from gdl import DOES, GOAL, LEGAL, NEXT, ROLE, SEES, TRUE, Literal, Rule, Symbol, Term, flow, reachable


class Argument(NamedTuple):
    """One argument of a relation or a functor. It equals the `gdl.Slot` for the same place."""

    of_relation: bool
    name: str
    arity: int
    place: int

    @property
    def owner(self) -> Symbol:
        """The name and arity of the relation or functor."""
        return self.name, self.arity


Values: TypeAlias = frozenset[Symbol]
Typing: TypeAlias = dict[Argument, Values]


def arguments(symbol: Symbol, *, of_relation: bool = True) -> list[Argument]:
    """Return the arguments of the relation `symbol` or, without `of_relation`, of that functor."""
    return [Argument(of_relation, *symbol, place) for place in range(symbol[1])]


def argument_values(rules: Sequence[Rule], relations: Iterable[Symbol]) -> Typing:
    """Return the values that `rules` can give the arguments of `relations`, and of every functor inside them."""
    domains = {Argument(*slot): values for slot, values in flow(_with_selections(rules)).items()}
    first = {relation: arguments(relation)[0] for relation in (NEXT, TRUE, ROLE, LEGAL, DOES, GOAL, SEES)}
    domains[first[NEXT]] = domains.get(first[TRUE], set())
    roles = domains.get(first[ROLE]) or domains.get(first[LEGAL], set())
    for relation, source in (LEGAL, LEGAL), (DOES, LEGAL), (GOAL, GOAL), (SEES, SEES):
        named = [rule.head.args[0] for rule in rules if rule.head.symbol == source]
        domains[first[relation]] = roles | {term.symbol for term in named if not term.is_variable}
    typing: Typing = {}
    waiting = [argument for relation in relations for argument in arguments(relation)]
    for argument in waiting:  # breadth first, since types are named in this order
        if argument not in typing:
            typing[argument] = frozenset(domains.get(argument, ()))
            for functor in sorted(typing[argument]):
                waiting += arguments(functor, of_relation=False)
    return _cut_recursion(typing)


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


def _cut_recursion(typing: Typing) -> Typing:
    """Take out of each functor's arguments the functors that can hold it in turn, so that types are finite."""
    inner = [argument for argument in typing if not argument.of_relation]
    holders: dict[Symbol, set[Symbol]] = defaultdict(set)
    for argument in inner:
        for value in typing[argument]:
            holders[value].add(argument.owner)
    return typing | {each: typing[each] - reachable(holders, holders[each.owner]) for each in inner}
