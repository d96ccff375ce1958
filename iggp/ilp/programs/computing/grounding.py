"""From clauses that compute to ground GDL rules with the same meaning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from gdl import LimitError, Literal, Position, Rule, Symbol, Term
from iggp.ilp.programs.computing import goals, library
from iggp.ilp.programs.computing.conditions import ALWAYS, Condition, grouped
from iggp.ilp.programs.computing.predicates import Predicate, Relation
from iggp.ilp.programs.computing.solver import Reason, Solver, Wanted
from iggp.ilp.programs.computing.values import Unifier, term_of, value_of
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import DIF, TUPLE, Formula

FAULT: Symbol = ("iggp.fault", 1)
"""The relation that holds in the states where a program has a fault. Its argument numbers the reasons."""


_GIVING = (";member", 2), (";between", 3)


class World(NamedTuple):
    """What the clauses are asked about, and what they can read."""

    ranges: Callable[[Term], list[Literal]]
    """Gives literals that hold of every value that the variables of a target's head are asked about."""
    facts: Callable[[Symbol], Iterable[tuple[Sequence[Term], Term | None]]]
    """Gives the arguments of each fact that a game's predicate can have, in order, and its GDL atom if it varies."""
    prefix: str
    """What the names of new relations begin with."""


class Grounded(NamedTuple):
    """Ground rules for the targets, for their gates and for `FAULT`, and the reason for each fault."""

    rules: list[Rule]
    reasons: list[Reason]


def grounded(targets: Sequence[Rule], helpers: Sequence[Rule], world: World) -> Grounded:
    """Return rules that derive the same atoms as Prolog would prove, wherever it has no fault.

    Args:
        targets: Clauses with no cut, which Prolog is asked about for each atom within their ranges.
        helpers: The clauses that they can call.
        world: Those ranges, and the game's facts.

    Raises:
        RulesError: If the clauses recurse through a negation, or have a cut that is not supported.
        LimitError: If they take too many steps, or recurse too deeply.
    """
    unifier, clauses = Unifier(), defaultdict(list)
    gates = unifier.gates
    defined = {rule.head.symbol for rule in helpers}
    for rule in helpers:
        clauses[rule.head.symbol].append(_with_dif_late(rule, defined))

    @cache
    def lookup(symbol: Symbol) -> Predicate | Relation:
        own = (
            [r for r in library.clauses() if r.head.symbol == symbol] if ";" in symbol[0] else clauses[symbol]
        )
        if any(rule.body or "?" in rule.head for rule in own):
            return Predicate(own)
        rows = []
        for args, atom in [(rule.head.args, None) for rule in own] or world.facts(symbol):
            gates.spend(1 + len(args))
            rows.append((("", *map(value_of, args)), gates.input(atom) if atom else ALWAYS))
        return Relation(rows)

    solver, heads = Solver(unifier, lookup), list[tuple[Term, Condition, Position | None]]()
    for rule in (_with_dif_late(each, defined) for each in targets):
        variables = rule.head.variables()
        try:
            body = _with_ranges(rule, world.ranges(rule.head), lambda s: isinstance(lookup(s), Relation))
            solutions = solver.solve(goals.block(body, variables, rule.position), [({}, ALWAYS)], Wanted.SET)
        except RecursionError:
            message = "cannot evaluate this clause: its recursion does not end, or its terms nest too deeply"
            raise LimitError(message, rule.position) from None
        except LimitError as error:
            raise LimitError(f"cannot evaluate this clause: {error.message}", rule.position) from None
        for bindings, condition in solutions:
            values = {each: term_of(unifier.resolve(each, bindings)) for each in variables}
            heads.append((rule.head.substitute(values), condition, rule.position))
    faults = grouped(solver.faults)
    for number, conditions in enumerate(faults.values()):
        heads.append((Term(FAULT[0], [Term(str(number))]), gates.any_of(conditions), None))
    return Grounded(list(gates.rules(heads, f"{world.prefix}gate.")), list(faults))


def _with_dif_late(rule: Rule, defined: set[Symbol]) -> Rule:
    """The rule with each `dif` after any goals that follow it and only give values, for which it would wait."""
    body: list[Literal] = []
    waiting: list[Literal] = []
    for literal in rule.body:
        symbol = literal.atom.symbol
        only_gives = symbol in _GIVING or (";" not in symbol[0] and symbol not in defined)
        if literal.positive and symbol == DIF:
            waiting.append(literal)
        elif only_gives and literal.positive != literal.is_comparison:
            body.append(literal)
        else:
            body += [*waiting, literal]
            waiting = []
    return Rule(rule.head, (*body, *waiting), rule.position)


def _with_ranges(rule: Rule, ranges: list[Literal], is_relation: Callable[[Symbol], bool]) -> list[Formula]:
    """The body, with each of the head's arguments given its values as late as can be.

    That is before the first goal that has one of its variables, or after it if the goal only looks it up or assigns it.
    """
    body: list[Formula] = []
    for goal in goals.body_of(rule):
        own = set(formulas.variables_of([goal]))
        reads = own
        if isinstance(goal, Literal) and goal.binds and goal.atom.name in (";is", ";#is"):
            reads = set(Term(TUPLE, goal.atom.args[1:]).variables())
        elif (
            isinstance(goal, Literal)
            and goal.binds
            and ";" not in goal.atom.name
            and is_relation(goal.atom.symbol)
        ):
            reads = set()
        due = [each for each in ranges if not own.isdisjoint(each.atom.variables())]
        before = [each for each in due if not reads.isdisjoint(each.atom.variables())]
        body += [*before, goal, *(each for each in due if each not in before)]
        ranges = [each for each in ranges if each not in due]
    return body + ranges
