"""Prolog's search, for all states at once: each goal takes every solution so far, in Prolog's order, a step further."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from gdl import Position, Symbol, Term
from iggp.ilp.programs.computing import library
from iggp.ilp.programs.computing.conditions import ALWAYS, Condition, both, grouped
from iggp.ilp.programs.computing.goals import ANSWER, CALL, UNIFY, Block, Goal
from iggp.ilp.programs.computing.predicates import Predicate, Relation
from iggp.ilp.programs.computing.tables import Answers, Tables
from iggp.ilp.programs.computing.values import (
    UNSET,
    Bindings,
    Fault,
    Solution,
    Unifier,
    Value,
    is_ground,
    order,
)
from iggp.ilp.programs.reading import formulas


class Wanted(Enum):
    """What matters of a goal's solutions: which there are, also how often each comes, or also their order."""

    SET, BAG, LIST = range(3)


class Reason(NamedTuple):
    """What a fault is, and the clause that has it."""

    message: str
    position: Position | None


_Step: TypeAlias = Callable[[Goal, Bindings, Wanted], list[Solution]]
_COLLECTS = {
    formulas.FINDALL: Wanted.LIST,
    formulas.FINDBAG: Wanted.BAG,
    formulas.FINDSET: Wanted.SET,
    formulas.BAGOF: Wanted.LIST,
    formulas.SETOF: Wanted.SET,
}
_numbered = cache(lambda number: Term(f"?:{number}"))


class Solver:
    """Finds the solutions of goals. `lookup` gives each predicate that is not built in."""

    def __init__(self, unifier: Unifier, lookup: Callable[[Symbol], Predicate | Relation]) -> None:
        self.unifier, self.gates, self.lookup = unifier, unifier.gates, lookup
        self.resolve, self.unify = unifier.resolve, unifier.unify
        self.tables = Tables(self.gates)
        self.faults: list[tuple[Reason, Condition]] = []
        self.steps: dict[Symbol, _Step] = {
            (UNIFY, 2): lambda goal, bindings, _: self.unify(goal.args[1], goal.args[2], bindings),
            formulas.IDENTICAL: self.identical,
            formulas.DIF: self.different,
            formulas.MUST_BE_BOUND: self.bound,
            (formulas.OR, 0): self.either,
            (formulas.NOT, 0): self.negation,
            (formulas.IF, 0): self.conditional,
            **{(name, 0): self.collect for name in _COLLECTS},
            **{(f";{name}", n): partial(self.test, test) for (name, n), test in library.TESTS.items()},
            **{(f";{name}", n): partial(self.function, *how) for (name, n), how in library.FUNCTIONS.items()},
        }

    def solve(self, goals: Block, solutions: list[Solution], wanted: Wanted) -> list[Solution]:
        """Return the solutions of some goals, starting from each of the `solutions`. Any faults are noted."""
        faults = self.faults
        for goal in goals:
            step, found = self.steps.get(goal.symbol, self.call), list[Solution]()
            for bindings, so_far in solutions:
                before = len(faults)
                try:
                    further = step(goal, bindings, wanted)
                except Fault as fault:
                    faults.append((Reason(str(fault), goal.position), ALWAYS))
                    further = []
                if so_far and len(faults) > before:
                    faults[before:] = [
                        (r, c) for r, each in faults[before:] if (c := both(so_far, each)) is not None
                    ]
                self.gates.spend(1 + len(further) * (1 + (len(so_far) + len(bindings)) // 32))
                found += [(b, c) for b, each in further if (c := both(so_far, each)) is not None]
            solutions = (
                found if goal.needed is None or len(found) < 2 else self.joined(found, goal.needed, wanted)
            )
            if not solutions:
                break
        return solutions

    def joined(self, solutions: list[Solution], needed: Sequence[Term], wanted: Wanted) -> list[Solution]:
        """Join solutions that agree on the `needed` variables. If repeats count, only those that exclude each other."""
        variables = "", *needed
        keys = [self.resolve(variables, bindings) for bindings, _ in solutions]
        example = dict(zip(keys, (bindings for bindings, _ in solutions), strict=True))
        if len(example) == len(keys):
            return solutions
        conditions = [condition for _, condition in solutions]
        if wanted is Wanted.SET:
            groups = grouped(zip(keys, conditions, strict=True))
            return [(example[key], self.gates.any_of(group)) for key, group in groups.items()]
        found: list[Solution] = []
        for run in self.gates.runs(conditions):
            groups = grouped((keys[place], conditions[place]) for place in run)
            if len(groups) == len(run):
                found += solutions[run.start : run.stop]
            else:
                found += [(example[key], each) for key, each in self.gates.exclusive(groups).items()]
        return found

    def call(self, goal: Goal, bindings: Bindings, wanted: Wanted) -> list[Solution]:
        """Solve a call of the game's facts, or of a predicate with clauses."""
        called = self.lookup(goal.symbol)
        if isinstance(called, Relation):
            return called.matches(self.resolve(goal.args, bindings), bindings, self.unifier)
        args, free = self.renumbered(goal.args, bindings)
        asked = Wanted.SET if called.is_tabled else wanted
        find = partial(
            self.answers, called.block_for(args, as_set=asked is Wanted.SET), args, len(free), asked
        )
        solutions = []
        for answer, condition in self.tables.answers(
            (goal.symbol, args, asked), find, as_set=asked is Wanted.SET
        ):
            if type(answer) is Reason:
                position = answer.position if not goal.symbol[0].startswith(";") else goal.position
                self.faults.append((Reason(answer.message, position), condition))
                continue
            values, unbound = answer
            if unbound:
                values = self.resolve(
                    values, {_numbered(n): self.unifier.new_variable() for n in range(unbound)}
                )
            solutions.append((bindings | dict(zip(free, values[1:], strict=True)), condition))
        if called.is_tabled and wanted is Wanted.LIST and len(solutions) > 1:
            raise Fault("the order of a tabled predicate's solutions is not defined")
        return solutions

    def answers(self, goals: Block, args: Value, free: int, wanted: Wanted) -> Answers:
        """Return each answer to a call with how many variables it leaves unbound, and then the call's faults."""
        before, start = len(self.faults), {CALL: args, ANSWER: ("", *map(_numbered, range(free)))}
        answers: Answers = []
        for bindings, condition in self.solve(goals, [(start, ALWAYS)], wanted):
            values, unbound = self.renumbered(ANSWER, bindings)
            answers.append(((values, len(unbound)), condition))
        if wanted is Wanted.SET and any(unbound for (_, unbound), _ in answers):
            answers = [(answer, self.gates.any_of(each)) for answer, each in grouped(answers).items()]
        answers += [
            (reason, self.gates.any_of(each)) for reason, each in grouped(self.faults[before:]).items()
        ]
        del self.faults[before:]
        return answers

    def renumbered(self, value: Value, bindings: Bindings) -> tuple[Value, list[Term]]:
        """Return a resolved value with its free variables numbered, and those variables."""
        free: dict[Term, Term] = {}
        return self.resolve(value, bindings, lambda each: free.setdefault(each, _numbered(len(free)))), list(
            free
        )

    def test(self, holds: Callable[..., object], goal: Goal, bindings: Bindings, _: Wanted) -> list[Solution]:
        """Solve a test of the library."""
        return [(bindings, ALWAYS)] if holds(*self.resolve(goal.args, bindings)[1:]) else []

    def function(
        self, gives: slice, values: Callable[..., Iterable[Value]], goal: Goal, bindings: Bindings, _: Wanted
    ) -> list[Solution]:
        """Solve a function of the library."""
        given = list((args := self.resolve(goal.args, bindings))[1:])
        if gives != library.ALL:
            args = given[gives][0]
            del given[gives]
        return self.matched(args, values(self.unifier, *given), bindings)

    def matched(self, pattern: Value, values: Iterable[Value], bindings: Bindings) -> list[Solution]:
        """Return the solutions in which a pattern is each of some values, which come with their conditions."""
        self.gates.spend(len(values := list(values)) // 2)
        self.gates.check_time()
        found = (
            (b, both(holds, c)) for value, holds in values for b, c in self.unify(pattern, value, bindings)
        )
        return [(bindings, condition) for bindings, condition in found if condition is not None]

    def identical(self, goal: Goal, bindings: Bindings, _: Wanted) -> list[Solution]:
        """Solve `==`, which is unification that binds nothing."""
        return [
            each for each in self.unify(goal.args[1], goal.args[2], bindings) if len(each[0]) == len(bindings)
        ]

    def different(self, goal: Goal, bindings: Bindings, _: Wanted) -> list[Solution]:
        """Solve `dif`, if it need not wait."""
        same = self.unify(goal.args[1], goal.args[2], bindings)
        if any(len(found) > len(bindings) for found, _ in same):
            raise Fault("dif has a variable with no value yet, beside arithmetic, lists or control")
        return self.unless(same, bindings)

    def bound(self, goal: Goal, bindings: Bindings, _: Wanted) -> list[Solution]:
        """Solve a goal that demands values for its variables."""
        if not is_ground(self.resolve(goal.args, bindings)):
            raise Fault("a variable is unsafe: no positive literal gives it a value")
        return [(bindings, ALWAYS)]

    def either(self, goal: Goal, bindings: Bindings, wanted: Wanted) -> list[Solution]:
        """Solve `;`."""
        solutions = []
        for part in goal.parts:
            solutions += self.solve(part, [(bindings, ALWAYS)], wanted)
        return solutions

    def negation(self, goal: Goal, bindings: Bindings, _: Wanted) -> list[Solution]:
        """Solve `\\+`."""
        with self.tables.finished(goal.position):
            return self.unless(self.solve(goal.parts[0], [(bindings, ALWAYS)], Wanted.SET), bindings)

    def unless(self, solutions: list[Solution], bindings: Bindings) -> list[Solution]:
        """Return the solution that holds when none of some others does, if there can be one."""
        none = (
            self.gates.negation(self.gates.any_of([each for _, each in solutions])) if solutions else ALWAYS
        )
        return [] if none is None else [(bindings, none)]

    def conditional(self, goal: Goal, bindings: Bindings, wanted: Wanted) -> list[Solution]:
        """Solve if-then-else. The order of the test's solutions matters only if they differ."""
        (test, then, otherwise), before = goal.parts, len(self.faults)
        has_else = [(each.symbol, each.parts) for each in otherwise] not in _FAILURES
        with self.tables.finished(goal.position, needed=has_else):
            found = self.solve(test, [(bindings, ALWAYS)], Wanted.SET)
        if len(found) > 1:
            del self.faults[before:]
            with self.tables.finished(goal.position):
                found = self.solve(test, [(bindings, ALWAYS)], Wanted.LIST)
        firsts, none = self.gates.firsts([condition for _, condition in found])
        chosen = [
            (each[0], is_first) for each, is_first in zip(found, firsts, strict=True) if is_first is not None
        ]
        rest = self.solve(otherwise, [(bindings, none)], wanted) if has_else and none is not None else []
        return self.solve(then, chosen, wanted) + rest

    def collect(self, goal: Goal, bindings: Bindings, _wanted: Wanted) -> list[Solution]:
        """Solve `findall`, or `bagof` or `setof`, which give a list for each value of the goal's other variables."""
        name, (template, result, *others) = goal.symbol[0], goal.args[1:]
        with self.tables.finished(goal.position):
            found = self.solve(goal.parts[0], [(bindings, ALWAYS)], _COLLECTS[name])
        members = [self.resolve(template, each) for each, _ in found]
        items = [(m if is_ground(m) else UNSET, holds) for m, (_, holds) in zip(members, found, strict=True)]
        if not others:
            return self.unify(result, self.unifier.list_of(items), bindings)
        hidden = self.renumbered(("", template, others[0]), bindings)[1]
        free = [each for each in self.renumbered(others[1], bindings)[1] if each not in hidden]
        witness = "", *(each for each in free if any(self.resolve(each, b) != each for b, _ in found))
        groups: dict[Value, list[tuple[Value, Condition]]] = {}
        for (each, _), item in zip(found, items, strict=True):
            groups.setdefault(self.resolve(witness, each), []).append(item)
        values = []
        for key in sorted(groups, key=order):
            listed = self.unifier.list_of(groups[key])
            if name == formulas.SETOF:
                listed = library.sorted_set(self.unifier, listed)
            values.append((("", key, listed), self.gates.any_of([holds for _, holds in groups[key]])))
        return self.matched(("", witness, result), values, bindings)


_FAILURES = [((formulas.OR, 0), ())], [((";fail", 0), ())]
