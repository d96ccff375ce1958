"""Facts in place of built-ins and demands, for just the values that can flow to them.

Where a table stops at the edge of its range, a state that holds a number beyond has no legal move. So play stops, and
does not go on wrongly.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from gdl.errors import RulesError
from gdl.language.domains import Slot, slots
from gdl.language.rules import KEYWORDS, LEGAL, ROLE, TRUE, Literal, Rule
from gdl.language.terms import Term
from gdl.language.translation.arithmetic import by_value, is_built_in
from gdl.language.translation.helpers import Names, fact_tables, variable, variables
from gdl.language.translation.lowering.calls import DEMAND, Calls
from gdl.language.translation.lowering.counting import counting_rules
from gdl.language.translation.lowering.values import values_of


def with_tables(calls: Calls, names: Names, warnings: list[RulesError]) -> list[Rule]:
    """Return the plain GDL that the rules and counts of some calls mean.

    Raises:
        RulesError: If arithmetic meets a value that it has no meaning for.
        LimitError: If a table would be too large.
    """
    if not any(atom.name.startswith(";") for rule in calls.rules for atom in rule.atoms()):
        return calls.rules
    tables = _Tables(calls, names)
    rules = [rule for rule in calls.rules if not rule.head.name.startswith(DEMAND)]
    for each in calls.counts:
        rules += counting_rules(each, list(product(*tables.values.items(each))), names)
    return tables.stopped([tables.plain(rule) for rule in rules], warnings) + tables.facts


class _Tables:
    """Collects in `facts` the tables that some rules need."""

    def __init__(self, calls: Calls, names: Names) -> None:
        self.names, self.values, self.facts = names, values_of(calls), list[Rule]()
        self.titles = {built_in: names.fresh(built_in[1:]) for built_in in self.values.positions}
        for built_in, position in self.values.positions.items():
            found = self.values.results[built_in].items()
            rows = [[*map(Term, (*pair, *result))] for pair, result in found if result is not None]
            rows.sort(key=lambda row: [*map(by_value, row)])
            self.facts += [Rule(Term(self.titles[built_in], row), (), position) for row in rows]
        self.lists = {
            name: {fact.args[0] for fact in facts}
            for (name, arity), facts in fact_tables(calls.rules).items()
            if arity == 1 and (name == ROLE[0] or name not in KEYWORDS) and not name.startswith(DEMAND)
        }
        """The values of each table of one argument."""

    def plain(self, rule: Rule) -> Rule:
        """The rule with tables for its built-ins, and in place of its demand a table for what only that binds."""
        rule = rule.map_atoms(
            lambda atom: Term(self.titles[atom.name], atom.args) if is_built_in(atom) else atom
        )
        if not (rule.body and rule.body[0].atom.name.startswith(DEMAND)):
            return rule
        places = {term: slot for slot, term in slots(rule.body[0].atom)}
        rule = replace(rule, body=rule.body[1:])
        guards = [Term(self.listing(places[name], rule), [name]) for name in rule.unsafe_variables()]
        return replace(rule, body=(*map(Literal, guards), *rule.body))

    def listing(self, slot: Slot, rule: Rule) -> str:
        """The name of a table of one argument that holds a slot's values. It is one of the game's own if possible."""
        terms = self.values.terms(slot, rule.position)
        if wide_enough := [name for name, listed in self.lists.items() if listed.issuperset(terms)]:
            return min(wide_enough, key=lambda name: (len(self.lists[name]), name != ROLE[0]))
        name = self.names.fresh(f"argument_of_{rule.head.name}")
        self.lists[name] = set(terms)
        self.facts += [Rule(Term(name, [term]), (), rule.position) for term in terms]
        return name

    def stopped(self, rules: list[Rule], warnings: list[RulesError]) -> list[Rule]:
        """The rules, with no move legal in a state that holds a number beyond the range."""
        beyond, edge = self.values.beyond, self.values.range
        if not beyond:
            return rules
        position, number = min(each for each in beyond.values() if each), variable("n")
        message = f"this arithmetic has no bound, so it is worked out from {-edge:,} to {edge:,}"
        if not (holders := list(self.holders((True, *TRUE, 0), number, ()))):
            warnings.append(RulesError(f"{message}: it has no result for a number beyond", position))
            return rules
        warnings.append(RulesError(f"{message}: no move is legal in a state with a number beyond", position))
        stop, table = Term(self.names.fresh("out_of_range")), self.names.fresh("beyond_range")
        numbers = sorted((Term(name) for name, _ in beyond), key=by_value)
        self.facts += [Rule(Term(table, [each]), (), position) for each in numbers]
        guard, is_beyond = Literal(stop, positive=False), Literal(Term(table, [number]))
        return [
            *(
                replace(rule, body=(*rule.body, guard)) if rule.head.symbol == LEGAL else rule
                for rule in rules
            ),
            *(Rule(stop, (Literal(Term(TRUE[0], [fact])), is_beyond), position) for fact in holders),
        ]

    def holders(self, slot: Slot, number: Term, within: tuple[Slot, ...]) -> Iterator[Term]:
        """Yield each shape of a slot's terms that has the variable `number` where one beyond the range may stand."""
        symbols = self.values.domains[slot]
        if not symbols.isdisjoint(self.values.beyond):
            yield number
        for name, arity in sorted(symbols) if slot not in within else ():
            args = variables("x", arity, len(within))
            for index in range(arity):
                for inner in self.holders((False, name, arity, index), number, (*within, slot)):
                    yield Term(name, [*args[:index], inner, *args[index + 1 :]])
