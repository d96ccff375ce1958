"""What values can flow where, in rules that have built-ins, counts and demands.

A number that feeds its own calculation, as a step counter does, has no bound that the rules show. It is followed only
within a *range* on either side of zero.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, product
from math import prod

from gdl.errors import LimitError, Position, RulesError
from gdl.language.dependencies import reachable
from gdl.language.domains import PLAY, Flow, Slot, slots, terms_in
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term
from gdl.language.translation import arithmetic
from gdl.language.translation.helpers import variable
from gdl.language.translation.lowering.calls import Calls, Count
from gdl.language.translation.lowering.counting import MAX_COUNTED

MAX_FACTS = 100_000
"""How many pairs of values the built-ins may be worked out for, and how many values a variable may have."""

SMALLEST_RANGE, LARGEST_RANGE = 100, 2_000

_MAX_USES = 20  # of each pair, on average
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


def values_of(calls: Calls) -> "Values":
    """Return the values of some calls, within twice the largest number that they have, or if need be once that.

    Raises:
        RulesError: If arithmetic meets a number that is not whole, or a comparison meets a compound.
        LimitError: If the pairs would pass `MAX_FACTS`, or a count `MAX_COUNTED`.
    """
    parts = (part for rule in calls.rules for atom in rule.atoms() for part in atom.walk())
    largest = max(SMALLEST_RANGE, *(abs(arithmetic.integer(part.name) or 0) for part in parts))
    try:
        return Values(calls, min(2 * largest, LARGEST_RANGE))
    except LimitError:
        return Values(calls, min(largest, LARGEST_RANGE // 2))


class Values:
    """The values of the rules of some calls, where arithmetic that has no bound stays within `limit` of zero."""

    def __init__(self, calls: Calls, limit: int) -> None:
        self.range = limit
        self.results: dict[str, dict[tuple[str, str], list[str] | None]] = defaultdict(dict)
        """For each built-in, what `arithmetic.results` gives for each pair that can reach it."""
        self.positions: dict[str, Position | None] = {}
        """Where each built-in is first used."""
        self.beyond: dict[Symbol, Position | None] = {}
        """Each number outside the range that can reach a calculation, and where."""
        self._uses, self._work = list[_Use](), 0
        self._flow = Flow([*PLAY, *chain(*map(self._followed, calls.rules)), *map(_counter, calls.counts)])
        self.domains = self._flow.found
        feeds = {source: [slot for slot, _ in fed] for source, fed in self._flow.feeds.items()}
        feeds |= {use.input(index): [use.slot(2)] for use in self._uses for index in (0, 1)}
        for use in self._uses:
            use.is_cyclic = not reachable(feeds, [use.slot(2)]).isdisjoint([use.input(0), use.input(1)])
        while sum([*map(self._extend, self._uses), *map(self._extend_count, calls.counts)]):
            pass

    def terms(self, slot: Slot, position: Position | None) -> list[Term]:
        """Return the terms that can stand in a slot, with numbers in their order. `position` is for an error."""
        try:
            terms = terms_in(self.domains, slot)
        except LimitError:
            terms = None
        if terms is None or len(terms) > MAX_FACTS:
            message = "a variable of this rule has too many values to list: bind it in the rule's body"
            raise LimitError(message, position)
        return sorted(terms, key=arithmetic.by_value)

    def items(self, count: Count) -> list[list[Term]]:
        """Return the values of each argument that a count ranges over."""
        places = [slot for slot, _ in slots(count.counted)][len(count.demand.args) :]
        return [self.terms(slot, count.position) for slot in places]

    def _followed(self, rule: Rule) -> Iterator[Rule]:
        """The rule as its values are followed, after a rule for the inputs of each of its built-ins."""
        body: list[Literal] = []
        for atom, positive in rule.body:
            if arithmetic.is_built_in(atom):
                use = _Use(atom.name, (f";use{len(self._uses)}", len(atom.args)), rule.position)
                self._uses.append(use)
                self.positions.setdefault(atom.name, rule.position)
                yield Rule(Term(use.input(0)[1], atom.args[:2]), tuple(body))
                atom = Term(use.own[0], atom.args)
            body.append(Literal(atom, positive))
        yield replace(rule, body=tuple(body))

    def _extend(self, use: _Use) -> bool:
        """Work a built-in out for the inputs that have newly reached it, and return whether there were any."""
        arrived = [self.domains[use.input(index)] - use.seen[index] for index in (0, 1)]
        left, right = ({value for value in sorted(each) if self._admits(use, value)} for each in arrived)
        if not (left or right):
            return False
        pairs = chain(product(left, use.seen[1] | right), product(use.seen[0], right))
        use.seen[0].update(left)
        use.seen[1].update(right)
        known, rows = self.results[use.built_in], []
        room = MAX_FACTS - sum(len(other) for other in self.results.values() if other is not known)
        for (a, _), (b, _) in pairs:
            self._work += 1
            if len(known) > room or self._work > _MAX_USES * MAX_FACTS:
                message = f"arithmetic becomes a table of facts, which passes the limit of {MAX_FACTS:,} here"
                raise LimitError(message, use.position)
            if (a, b) not in known:
                known[a, b] = arithmetic.results(use.built_in, a, b)
            if (result := known[a, b]) is not None:
                rows.append([a, b, *result])
        for index, column in enumerate(zip(*rows, strict=True)):
            self._flow.add(use.slot(index), {(name, 0) for name in column})
        return True

    def _admits(self, use: _Use, value: Symbol) -> bool:
        """Whether a built-in is worked out for a value."""
        name, arity = value
        if _FRACTION.fullmatch(name) or (arity and use.built_in in arithmetic.COMPARISONS):
            message = f"arithmetic is on whole numbers of up to 18 digits, but {name} may reach it here"
            raise RulesError(message, use.position)
        if use.is_cyclic and abs(arithmetic.integer(name) or 0) > self.range:
            self.beyond.setdefault(value, use.position)
            return False
        return not arity

    def _extend_count(self, count: Count) -> bool:
        """Let a count be any number up to that of its items, and return whether that is news."""
        total = prod(map(len, self.items(count)))
        if total > MAX_COUNTED:
            raise LimitError(f"this may count more than the limit of {MAX_COUNTED:,} things", count.position)
        slot = (True, f";{count.name}", 1, 0)
        is_news = len(self.domains[slot]) <= total
        if is_news:
            self._flow.add(slot, {(str(number), 0) for number in range(total + 1)})
        return is_news


def _counter(count: Count) -> Rule:
    """The rule by which values flow into a count."""
    number = variable("count")
    body = (Literal(count.demand), Literal(Term(f";{count.name}", [number])))
    return Rule(Term(count.name, [*count.demand.args, number]), body)
