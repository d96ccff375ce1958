"""Saying outright that a variable is one constant, where a static literal only implies it, as `gt(_, A)` may."""

from iggp.ilp.learners.builtin.logic.cases import Cases
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, Body, BodyLiteral, Clause, tidy
from iggp.ilp.learners.builtin.logic.tables import Domain


def revealed(clause: Clause, cases: Cases) -> Clause:
    """Return a clause with an equality or inequality for each literal that picks out or rules out one constant."""
    body = clause.body
    for place, literal in enumerate(body):
        if (
            ANY in literal.args
            and len(literal.variables()) == 1
            and cases.database.is_static(literal.relation)
        ):
            others = body[:place] + body[place + 1 :]
            body = (*body[:place], _plainly(literal, others, cases), *body[place + 1 :])
    exceptions = tuple(revealed(each, cases) for each in clause.exceptions)
    return Clause(body if body == clause.body else tidy(body, cases.arity), exceptions)


def _plainly(literal: BodyLiteral, others: Body, cases: Cases) -> BodyLiteral:
    (variable,), facts = literal.variables(), cases.database.table(literal.relation).facts
    if (values := _values(variable, others, cases)) is None:
        return literal
    for place, arg in enumerate(literal.args):
        facts = facts[facts[:, place] == arg] if arg > 0 else facts
    holding = values.intersection(facts[:, literal.args.index(variable)].tolist())
    for constants, positive in (holding, literal.positive), (values - holding, not literal.positive):
        if len(constants) == 1:
            return BodyLiteral(EQUAL, (variable, *constants), positive)
    return literal


def _values(variable: int, body: Body, cases: Cases) -> Domain | None:
    """The values that the head and a body allow a variable, or None if neither binds it."""
    domains = [cases.ranges[~variable]] if ~variable < cases.arity else []
    for literal in (each for each in body if each.binds and variable in each.args):
        is_known = cases.database.is_static(literal.relation) or not domains
        domains += [cases.database.table(literal.relation).domains[literal.args.index(variable)]] * is_known
    return frozenset.intersection(*domains) if domains else None
