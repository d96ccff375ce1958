"""Conditions on a state and its moves, and the rules that compute them.

A condition is a set of numbers that must all hold. Each is an input or a gate, or the negation of one if it is below 0.

>>> gates = Gates()
>>> either = gates.any_of([gates.input(Term("p")), gates.input(Term("q"))])
>>> [str(rule) for rule in gates.rules([(Term("r"), gates.negation(either), None)], "gate")]
['(<= r (not gate3))', '(<= gate3 p)', '(<= gate3 q)']
"""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import TypeAlias, TypeVar

from gdl import LimitError, Literal, Position, Rule, Term

Condition: TypeAlias = frozenset[int]
ALWAYS: Condition = frozenset()

MAX_STEPS = 1_000_000
"""How much work one translation may take. A step is about one goal tried, or one part of a term or a gate made."""
MAX_SECONDS = 10
"""The same in CPU time, which only work on lists of huge terms reaches first."""

Key = TypeVar("Key", bound=Hashable)
_Cases: TypeAlias = dict[int, int]
"""For some sets of cases that exclude each other, the bits of the cases that are still possible."""


def both(one: Condition, other: Condition) -> Condition | None:
    """Return the condition that two conditions hold, or None if they plainly contradict each other."""
    if not (one and other):
        return one or other
    for literal in other:
        if -literal in one:
            return None
    return one | other


def grouped(pairs: Iterable[tuple[Key, Condition]]) -> dict[Key, list[Condition]]:
    """Return the conditions that each key has among some pairs, in their order."""
    groups: dict[Key, list[Condition]] = {}
    for key, condition in pairs:
        groups.setdefault(key, []).append(condition)
    return groups


class Gates:
    """The gates of one translation, which are shared wherever they are equal, and the work that it has left."""

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS
        self._deadline = time.thread_time() + MAX_SECONDS
        self.bodies: dict[int, Sequence[Condition]] = {}
        """For each gate, the conditions of which any one makes it hold."""
        self._numbers = count(1)
        self._inputs: dict[Term, int] = {}
        self._gates: dict[frozenset[Condition], int] = {}
        self._cases: dict[int, _Cases] = {}

    def spend(self, steps: int) -> None:
        """Count some work, and raise a `LimitError` if there has been too much."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise LimitError(f"its arithmetic, lists and recursion pass the limit of {MAX_STEPS:,} steps")

    def check_time(self) -> None:
        """Raise a `LimitError` if the work has taken too long."""
        if time.thread_time() > self._deadline:
            raise LimitError(f"its lists pass the limit of {MAX_SECONDS} CPU seconds")

    def input(self, atom: Term) -> Condition:
        """Return the condition that a ground atom of `true` or `does` holds."""
        return frozenset([self._inputs.get(atom) or self._inputs.setdefault(atom, self.new())])

    def new(self) -> int:
        """Return an unused number. To make it a gate, give it `bodies`."""
        return next(self._numbers)

    def any_of(self, conditions: Sequence[Condition]) -> Condition:
        """Return the condition that at least one of some conditions holds. There must be one."""
        if len(conditions) == 1:
            return conditions[0]
        return ALWAYS if ALWAYS in conditions else frozenset([self._gate(conditions)])

    def negation(self, condition: Condition) -> Condition | None:
        """Return the condition that another does not hold, or None if that one always does."""
        return frozenset([-self._gate([condition])]) if condition else None

    def firsts(self, conditions: Sequence[Condition]) -> tuple[list[Condition | None], Condition | None]:
        """Return for each of some conditions that it is the first to hold, and then that none does.

        None stands for what can never be so.
        """
        if len(conditions) == 1 and conditions[0]:
            return [frozenset([self._gate(conditions)])], self.negation(conditions[0])
        found: list[Condition | None] = []
        seen: list[Condition] = []
        none: Condition | None = ALWAYS
        for condition in conditions:
            found.append(None if none is None else both(none, condition))
            seen = [self.any_of([*seen, condition])]
            none = self.negation(seen[0])
        cases = self.exclusive(
            {place: [each] for place, each in enumerate([*found, none]) if each is not None}
        )
        return [cases.get(place) for place in range(len(found))], cases.get(len(found))

    def fold(
        self, items: Iterable[tuple[Key, Condition]], start: Key, step: Callable[[Key, Key], Key]
    ) -> dict[Key, Condition]:
        """Return each result of applying `step` to `start` and those `items` that hold, with its condition."""
        results = {start: [ALWAYS]}
        for item, holds in items:
            self.spend(len(results))
            fails, pairs = self.negation(holds), list[tuple[Key, Condition | None]]()
            for result, conditions in results.items():
                so_far, after = self.any_of(conditions), step(result, item)
                pairs.append((after, so_far if after == result else both(so_far, holds)))
                if fails is not None and after != result:
                    pairs.append((result, both(so_far, fails)))
            results = grouped((result, each) for result, each in pairs if each is not None)
        return self.exclusive(results)

    def exclusive(self, groups: dict[Key, list[Condition]]) -> dict[Key, Condition]:
        """Return a condition for each group, of which the caller knows that no two can hold, and remember that."""
        if len(groups) == 1 or any(ALWAYS in conditions for conditions in groups.values()):
            return {key: self.any_of(conditions) for key, conditions in groups.items()}
        family, found = self.new(), {}
        for place, (key, conditions) in enumerate(groups.items()):
            gate = self._gate(conditions)
            shared, *others = map(self._cases_of, conditions)
            for cases in others:
                shared = {each: bits | cases[each] for each, bits in shared.items() if each in cases}
            self.spend(len(shared))
            self._cases[gate] = shared | {family: 1 << place}
            found[key] = frozenset([gate])
        return found

    def runs(self, conditions: Sequence[Condition]) -> Iterator[range]:
        """Split some conditions, in order, into runs in which no two are known to be able to hold together."""
        cases, start = list(map(self._cases_of, conditions)), 0
        for place, own in enumerate(cases):
            self.spend(1 + (place - start) // 4)
            for other in cases[start:place]:
                if all(bits & other.get(family, bits) for family, bits in own.items()):
                    yield range(start, place)
                    start = place
                    break
        yield range(start, len(cases))

    def rules(self, heads: Iterable[tuple[Term, Condition, Position | None]], prefix: str) -> Iterator[Rule]:
        """Yield a rule for each of some ground `heads`, and then those of the gates that they need."""
        inputs, needed = {number: atom for atom, number in self._inputs.items()}, list[int]()

        @cache
        def atom(number: int) -> Term:
            needed.extend([number] if number not in inputs else [])
            return inputs.get(number) or Term(f"{prefix}{number}")

        literal = cache(lambda number: Literal(atom(abs(number)), number > 0))
        for head, condition, position in heads:
            yield Rule(head, tuple(map(literal, sorted(condition))), position)
        for gate in needed:
            for condition in self.bodies[gate]:
                yield Rule(atom(gate), tuple(map(literal, sorted(condition))))

    def _gate(self, conditions: Sequence[Condition]) -> int:
        """The number that holds when any of some conditions does."""
        key = frozenset(conditions)
        if len(key) == 1 and len(conditions[0]) == 1:
            return min(conditions[0])
        if key not in self._gates:
            self.spend(sum(map(len, key)))
            self._gates[key] = self.new()
            self.bodies[self._gates[key]] = list(dict.fromkeys(conditions))
        return self._gates[key]

    def _cases_of(self, condition: Condition) -> _Cases:
        """What a condition is known to imply. A number and its negation are two cases as well."""
        found = {abs(literal): 1 + (literal > 0) for literal in condition}
        for literal in condition:
            for family, bits in self._cases.get(literal, {}).items():
                found[family] = bits & found.get(family, bits)
        return found
