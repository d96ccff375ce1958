"""Putting the literals of an ASP body in an order in which they can be evaluated from left to right.

A *step* is one literal, with the variables that must have values before it. A rule for which there is no such order
is one that clingo calls unsafe.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gdl import Literal, Rule, RulesError, Term
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import MUST_BE_BOUND, TUPLE, Formula, built_in, is_anonymous

TEST, ASSIGNMENT, FACT, HELPER, NESTED, INVERSE = range(6)
"""The kinds of step. Of those that are ready, the lowest goes first."""


class Step(NamedTuple):
    """Goals that can run once the variables in `needs` have values."""

    goals: list[Formula]
    needs: frozenset[Term] = frozenset()
    cost: int = FACT
    gives: frozenset[Term] | None = None
    """The variables that have values afterwards. By default these are all that the goals have."""
    instead: "Step | None" = None
    """The same literal, solved for other variables."""


def is_named(variable: Term) -> bool:
    """Return whether `variable` is one that the text has, other than `_`."""
    return not is_anonymous(variable) and formulas.is_written(variable)


def variables(steps: Iterable[Step]) -> set[Term]:
    """Return all the variables of some steps."""
    return set(formulas.variables_of(goal for step in steps for goal in step.goals))


def test(goals: list[Formula], gives: Term | None = None) -> Step:
    """Return a step that needs all of its variables, except `_` in an atom and any one that it `gives`."""
    compared = [each for each in formulas.walk(goals) if isinstance(each, Literal) and each.is_comparison]
    needs = {each for each in formulas.variables_of(goals) if not is_anonymous(each)}
    needs = (needs | set(formulas.variables_of(compared))) - {gives}
    return Step(goals, frozenset(needs), TEST, frozenset([gives] if gives else []))


def nested(goals: list[Formula], outer: set[Term], gives: Term | None = None) -> Step:
    """Return the step for an aggregate or a conditional literal, which needs its `outer` variables."""
    needs = outer.intersection(formulas.variables_of(goals))
    return Step(goals, frozenset(needs), NESTED, frozenset([gives] if gives else []))


def equation(left: Term, right: Term) -> Step:
    """Return the step for an equation with no arithmetic, either side of which can give the other its values."""
    one, other = (Step([formulas.equal(left, right)], frozenset(s.variables()), TEST) for s in (left, right))
    return one._replace(instead=other)


def assignment(pattern: Term, expression: Term) -> Step:
    """Return the step that matches `pattern` with each value of `expression`. `X + 1` can also be solved for `X`."""
    step = Step([built_in("#is", pattern, expression)], frozenset(expression.variables()), ASSIGNMENT)
    if expression.symbol not in ((";+", 2), (";-", 2)):
        return step
    variable, constant = sorted(expression.args, key=lambda each: not each.is_variable)
    if not variable.is_variable or constant.variables() or constant.args:
        return step
    if expression.name == ";+":
        inverse = Term(";-", [pattern, constant])
    else:
        inverse = (
            Term(";+", [pattern, constant])
            if variable == expression.args[0]
            else Term(";-", [constant, pattern])
        )
    return step._replace(instead=Step([built_in("#is", variable, inverse)], frozenset([pattern]), INVERSE))


def body(steps: Sequence[Step], head: Term, error: Callable[[str], RulesError]) -> list[Formula]:
    """Return the goals of a rule's `steps`. If nothing else binds a variable of its `head`, the caller must.

    A plain rule keeps its order, since it gets another once its predicates are known.
    """
    goals = [goal for step in steps for goal in step.goals]
    if formulas.is_plain(Rule(head, formulas.spread(goal for goal in goals if goal != formulas.FAIL))):
        return goals
    return ordered(steps, set(), error, head.variables())


def ordered(
    steps: Sequence[Step], known: set[Term], error: Callable[[str], RulesError], given: Sequence[Term] = ()
) -> list[Formula]:
    """Return the goals of some steps, in an order in which each has what it needs.

    Args:
        steps: The steps, as they were written.
        known: The variables that have values at the start.
        error: Makes the error for a message.
        given: Variables that may be taken to have values, if no step can run without them.

    Raises:
        RulesError: If there is no such order.
    """
    if len(steps) > formulas.MAX_GOALS:
        raise error(f"this rule has more literals than the limit of {formulas.MAX_GOALS}")
    left, known, goals = list(steps), set(known), list[Formula]()
    while left:
        ready = [(way, step) for step in left for way in (step, step.instead) if way and way.needs <= known]
        if not ready and known.issuperset(given):
            missing = sorted(
                {each for step in left for each in step.needs} - known, key=lambda v: (not is_named(v), v)
            )
            name = missing[0][1:] if is_named(missing[0]) else "_"
            raise error(f"{name} is unsafe: no positive literal gives it a value")
        if not ready:
            known.update(given)
            continue
        way, step = min(ready, key=lambda pair: pair[0].cost)
        left.remove(step)
        if way.needs:
            goals.append(Literal(Term(MUST_BE_BOUND[0], [Term(TUPLE, sorted(way.needs))])))
        goals += way.goals
        known |= variables([way]) if way.gives is None else way.gives
    return goals
