"""The convention of the pyggp library, in which a role that is not in control makes no move at all."""

from collections.abc import Sequence
from dataclasses import replace

from gdl.errors import RulesError
from gdl.language.dependencies import dependents, needed
from gdl.language.rules import DOES, INIT, LEGAL, NEXT, ROLE, SEES, TRUE, Literal, Rule
from gdl.language.terms import Term
from gdl.language.translation.helpers import Names, variable

CONTROL = ("control", 1)
NOOP = Term("noop")


def in_control(role: Term) -> Literal:
    """Return the literal that the state gives a role control."""
    return Literal(Term(TRUE[0], [Term(CONTROL[0], [role])]))


def waiting_rule(control: Literal, rule: Rule) -> Rule:
    """Return the rule that a role may only wait unless a literal about it holds. It has the position of `rule`."""
    (role,) = control.atom.variables()
    return Rule(
        Term(LEGAL[0], [role, NOOP]), (Literal(Term(ROLE[0], [role])), control.negated()), rule.position
    )


def leaves_turns_to_control(rules: Sequence[Rule]) -> bool:
    """Return whether a game of several roles has `control`, though `legal` neither reads it nor lets a role wait."""
    roles = {rule.head.args[0] for rule in rules if rule.head.symbol == ROLE}
    facts = [rule.head.args[0] for rule in rules if rule.head.symbol == INIT]
    first = {fact.args[0] for fact in facts if fact.symbol == CONTROL}
    if not first or len(roles | first) < 2 or any(role.is_variable for role in first):
        return False
    aware = dependents(rules, [rule.head.symbol for rule in rules if _reads_control(rule)])
    for rule in (rule for rule in rules if rule.head.symbol == LEGAL):
        move = rule.head.args[1]
        if _reads_control(rule) or move == NOOP or (not move.args and aware.intersection(rule.relations())):
            return False
    return True


def _reads_control(rule: Rule) -> bool:
    return any(atom.symbol == TRUE and atom.args[0].symbol == CONTROL for atom, _ in rule.body)


def with_turns(rules: Sequence[Rule], names: Names, warnings: list[RulesError]) -> list[Rule]:
    """Return the rules of the same game in which a role that is not in control plays `noop`.

    The convention's `sees` describes a state. It becomes the percepts of the move that leads to that state.
    """
    first = next(rule for rule in rules if rule.head.symbol == INIT and rule.head.args[0].symbol == CONTROL)
    message = "'legal' ignores 'control', so, as in pyggp, a role that is not in control only plays noop"
    role, move = variable("role"), variable("move")
    moves = Term(names.fresh("moves"), [role, move])

    def real(atom: Term) -> Term:
        return Term(moves.name, atom.args) if atom.symbol == DOES and atom.args[1].is_variable else atom

    found = [
        replace(rule, body=(in_control(rule.head.args[0]), *rule.body)) if rule.head.symbol == LEGAL else rule
        for rule in (rule.map_atoms(real) for rule in rules)
    ]
    found.append(waiting_rule(in_control(role), first))
    if any(moves.symbol in rule.relations() for rule in found):
        found.append(Rule(moves, (Literal(Term(DOES[0], moves.args)), in_control(role)), first.position))
    if first.head.args[0].args[0] == "random":  # which the convention need not declare
        found.append(Rule(Term(ROLE[0], first.head.args[0].args), (), first.position))
    if needed(found, [SEES]) and SEES not in dependents(found, [DOES]):
        message += ", and 'sees' is about the state after a move"
        found = _seeing_ahead(found, names)
    warnings.append(RulesError(message, first.position))
    return found


def _seeing_ahead(rules: list[Rule], names: Names) -> list[Rule]:
    """The rules, with `sees` and copies of what it depends on reading `next` in place of `true`."""
    varying = dependents(rules, [TRUE])
    ahead = [rule for rule in needed(rules, [SEES]) if rule.head.symbol in varying]
    renamed = {TRUE: NEXT[0], SEES: SEES[0]}
    for rule in ahead:
        if rule.head.symbol not in renamed:
            renamed[rule.head.symbol] = names.fresh(f"then_{rule.head.name}")
    copies = [rule.map_atoms(lambda a: Term(renamed.get(a.symbol, a.name), a.args)) for rule in ahead]
    return [rule for rule in rules if rule.head.symbol != SEES or SEES not in varying] + copies
