"""Facts in place of built-ins and demands, for just the values that can flow to them.

A number that feeds its own calculation, as a step counter does, has no bound that the rules show. Its tables stop at a
*range*, and a state that holds a number beyond the range has no legal move, so that play stops and is never wrong.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, product
from math import prod

from gdl.errors import LimitError, Position, RulesError
from gdl.language.dependencies import reachable
from gdl.language.domains import PLAY, Flow, Slot, slots, terms_in
from gdl.language.rules import LEGAL, ROLE, TRUE, Literal, Rule
from gdl.language.terms import Symbol, Term
from gdl.language.translation import arithmetic
from gdl.language.translation.calls import DEMAND, Calls, Count
from gdl.language.translation.counting import MAX_COUNTED, counting_rules
from gdl.language.translation.helpers import Names, fact_tables, variable, variables

MAX_FACTS = 100_000
"""How many pairs of values the built-ins may be worked out for, and how many values a variable's table may list."""

SMALLEST_RANGE, LARGEST_RANGE = 200, 2_000
"""Between these, the range is twice the largest number that the rules have, on either side of zero."""

_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+|-?[0-9]{19,}")


@dataclass
class _Use:
    """One literal of a built-in. To follow its values it has a relation of its own, and another for its inputs."""

    built_in: str
    own: Symbol
    position: Position | None
    seen: tuple[set[Symbol], set[Symbol]] = field(default_factory=lambda: (set(), set()))
    is_cyclic: bool = False

    def input(self, index: int) -> Slot:
        return True, f"{self.own[0]};inputs", 2, index

    def slot(self, index: int) -> Slot:
        return True, *self.own, index


def with_tables(calls: Calls, names: Names, warnings: list[RulesError]) -> list[Rule]:
    """Return the plain GDL that the rules and counts of some calls mean.

    Raises:
        RulesError: If arithmetic meets a number that is not whole, or a comparison meets a compound.
        LimitError: If the tables would pass `MAX_FACTS`, or a count `MAX_COUNTED`.
    """
    if not any(atom.name.startswith(";") for rule in calls.rules for atom in rule.atoms()):
        return calls.rules
    tables = _Tables(calls, names)
    rules = [rule for rule in calls.rules if not rule.head.name.startswith(DEMAND)]
    for each in calls.counts:
        rules += counting_rules(each, list(product(*tables.items(each))), names)
    plain = [tables.plain(rule) for rule in rules]
    return tables.stopped(plain, warnings) + tables.facts


class _Tables:
    """Works out what values flow where, and collects in `facts` the tables that rules need."""

    def __init__(self, calls: Calls, names: Names) -> None:
        self.names, self.uses, self.facts = names, list[_Use](), list[Rule]()
        self.titles: dict[str, str] = {}
        self.lists = {
            name: {fact.args[0] for fact in facts}
            for (name, arity), facts in fact_tables(calls.rules).items()
            if arity == 1 and name not in ("init", "next", "base") and not name.startswith(DEMAND)
        }
        written = (arithmetic.integer(t.name) for r in calls.rules for a in r.atoms() for t in a.walk())
        self.range = min(max(SMALLEST_RANGE, *(2 * abs(each or 0) for each in written)), LARGEST_RANGE)
        self.beyond: dict[Symbol, Position | None] = {}
        self.pairs = 0
        self.flow = Flow([*PLAY, *chain(*map(self.followed, calls.rules)), *map(_counter, calls.counts)])
        feeds = {source: [slot for slot, _ in fed] for source, fed in self.flow.feeds.items()}
        for use in self.uses:
            feeds |= {use.input(index): [use.slot(2)] for index in (0, 1)}
        for use in self.uses:
            use.is_cyclic = not reachable(feeds, [use.slot(2)]).isdisjoint([use.input(0), use.input(1)])
        while sum([*map(self.extend, self.uses), *map(self.extend_count, calls.counts)]):
            pass

    def followed(self, rule: Rule) -> Iterator[Rule]:
        """Yield the rule as its values are followed, after a rule for the inputs of each of its built-ins."""
        body: list[Literal] = []
        for atom, positive in rule.body:
            if arithmetic.is_built_in(atom):
                use = _Use(atom.name, (f";use{len(self.uses)}", len(atom.args)), rule.position)
                self.uses.append(use)
                yield Rule(Term(use.input(0)[1], atom.args[:2]), tuple(body))
                atom = Term(use.own[0], atom.args)
            body.append(Literal(atom, positive))
        yield replace(rule, body=tuple(body))

    def extend(self, use: _Use) -> bool:
        """Work a built-in out for the inputs that have newly reached it, and return whether there were any."""
        old = [set(each) for each in use.seen]
        new = [self.flow.found[use.input(index)] - old[index] for index in (0, 1)]
        for values, seen in zip(new, use.seen, strict=True):
            values.difference_update([value for value in sorted(values) if not self.admits(use, value)])
            seen.update(values)
        self.pairs += len(new[0]) * len(use.seen[1]) + len(old[0]) * len(new[1])
        if self.pairs > MAX_FACTS:
            message = f"arithmetic becomes a table of facts, which passes the limit of {MAX_FACTS:,} here"
            raise LimitError(message, use.position)
        rows = [
            [left, right, *result]
            for (left, _), (right, _) in chain(product(new[0], use.seen[1]), product(old[0], new[1]))
            if (result := arithmetic.results(use.built_in, left, right)) is not None
        ]
        title = self.title(use.built_in)
        self.facts += [Rule(Term(title, map(Term, row)), (), use.position) for row in rows]
        for index, column in enumerate(zip(*rows, strict=True)):
            self.flow.add(use.slot(index), {(name, 0) for name in column})
        return any(new)

    def admits(self, use: _Use, value: Symbol) -> bool:
        """Whether a built-in is worked out for a value."""
        name, arity = value
        if _FRACTION.fullmatch(name) or (arity and use.built_in in arithmetic.COMPARISONS):
            message = f"arithmetic is on whole numbers of up to 18 digits, but {name} may reach it here"
            raise RulesError(message, use.position)
        if use.is_cyclic and abs(arithmetic.integer(name) or 0) > self.range:
            self.beyond.setdefault(value, use.position)
            return False
        return not arity

    def extend_count(self, count: Count) -> bool:
        """Let a count be any number up to that of its items, and return whether that is news."""
        total = prod(map(len, self.items(count)))
        if total > MAX_COUNTED:
            raise LimitError(f"this may count more than the limit of {MAX_COUNTED:,} things", count.position)
        slot = (True, f";{count.name}", 1, 0)
        is_news = len(self.flow.found[slot]) <= total
        if is_news:
            self.flow.add(slot, {(str(number), 0) for number in range(total + 1)})
        return is_news

    def items(self, count: Count) -> list[list[Term]]:
        """The values of each argument that a count ranges over."""
        places = [slot for slot, _ in slots(count.counted)][len(count.demand.args) :]
        return [self.values(slot, count.position) for slot in places]

    def values(self, slot: Slot, position: Position | None) -> list[Term]:
        try:
            values = terms_in(self.flow.found, slot)
        except LimitError:
            values = None
        if values is None or len(values) > MAX_FACTS:
            message = "a variable of this rule has too many values to list: bind it in the rule's body"
            raise LimitError(message, position)
        return sorted(values, key=lambda term: (arithmetic.integer(term) or 0, term.key))

    def title(self, built_in: str) -> str:
        """The name of a built-in's table."""
        if built_in not in self.titles:
            self.titles[built_in] = self.names.fresh(built_in[1:])
        return self.titles[built_in]

    def plain(self, rule: Rule) -> Rule:
        """The rule with tables for its built-ins, and in place of its demand a table for what only that binds."""
        rule = rule.map_atoms(lambda a: Term(self.title(a.name), a.args) if arithmetic.is_built_in(a) else a)
        if not (rule.body and rule.body[0].atom.name.startswith(DEMAND)):
            return rule
        places = {term: slot for slot, term in slots(rule.body[0].atom)}
        rule = replace(rule, body=rule.body[1:])
        guards = [Term(self.listing(places[name], rule), [name]) for name in rule.unsafe_variables()]
        return replace(rule, body=(*map(Literal, guards), *rule.body))

    def listing(self, slot: Slot, rule: Rule) -> str:
        """The name of a table of one argument that holds a slot's values. It is one of the game's own if possible."""
        values = self.values(slot, rule.position)
        wide_enough = [name for name, listed in self.lists.items() if listed.issuperset(values)]
        if wide_enough:
            return min(wide_enough, key=lambda name: (len(self.lists[name]), name != ROLE[0]))
        name = self.names.fresh(f"argument_of_{rule.head.name}")
        self.lists[name] = set(values)
        self.facts += [Rule(Term(name, [value]), (), rule.position) for value in values]
        return name

    def stopped(self, rules: list[Rule], warnings: list[RulesError]) -> list[Rule]:
        """The rules, with no move legal in a state that holds a number beyond the range."""
        self.facts.sort(
            key=lambda r: (r.head.name, [(arithmetic.integer(a) or 0, a.key) for a in r.head.args])
        )
        if not self.beyond:
            return rules
        position = min(each for each in self.beyond.values() if each)
        message = f"this arithmetic has no bound, so it is worked out from {-self.range:,} to {self.range:,}"
        warnings.append(RulesError(f"{message}: no move is legal in a state with a number beyond", position))
        stop, table = Term(self.names.fresh("out_of_range")), self.names.fresh("beyond_range")
        added = [Rule(Term(table, [Term(name)]), (), position) for name, _ in sorted(self.beyond)]
        for fact, number in self.holders((True, *TRUE, 0), ()):
            body = (Literal(Term(TRUE[0], [fact])), Literal(Term(table, [number])))
            added.append(Rule(stop, body, position))
        if len(added) == len(self.beyond):
            return rules
        guard = Literal(stop, positive=False)
        return [replace(r, body=(*r.body, guard)) if r.head.symbol == LEGAL else r for r in rules] + added

    def holders(self, slot: Slot, within: tuple[Slot, ...]) -> Iterator[tuple[Term, Term]]:
        """Yield each shape of a slot's terms that may hold a number beyond the range, and the variable for it."""
        if not self.flow.found[slot].isdisjoint(self.beyond):
            yield variable("n"), variable("n")
        for name, arity in sorted(self.flow.found[slot]) if slot not in within else ():
            args = variables("x", arity, len(within))
            for index in range(arity):
                for inner, number in self.holders((False, name, arity, index), (*within, slot)):
                    yield Term(name, [*args[:index], inner, *args[index + 1 :]]), number


def _counter(count: Count) -> Rule:
    """The rule by which values flow into a count."""
    number = variable("count")
    body = (Literal(count.demand), Literal(Term(f";{count.name}", [number])))
    return Rule(Term(count.name, [*count.demand.args, number]), body)
