"""Rewritings that fit a relation to its calls."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term, unify


def specialised(rules: Sequence[Rule], callers: Iterable[Rule], relations: Collection[Symbol]) -> list[Rule]:
    """Return the rules, with those of some relations kept to the constants that they are called with.

    This is done in the arguments where no call has a variable. The calls are those in `rules` and in `callers`.
    """
    calls: dict[Symbol, list[Term]] = defaultdict(list)
    for rule in [*rules, *callers]:
        for atom, _ in rule.body:
            calls[atom.symbol].append(atom)
    result = []
    for rule in rules:
        atoms = calls[rule.head.symbol] if rule.head.symbol in relations else []
        places = [i for i in range(len(rule.head.args)) if not any(a.args[i].variables() for a in atoms)]
        if not atoms or not places:
            result.append(rule)
            continue
        own, *given = (Term(";", [atom.args[i] for i in places]) for atom in (rule.head, *atoms))
        bindings = (unify(own, values) for values in dict.fromkeys(given))
        result += [rule.substitute(binding) for binding in bindings if binding is not None]
    return result


def unfolded(rule: Rule, call: Literal, definition: Rule) -> Rule | None:
    """Return a rule with the body of a definition in place of a positive call, or None if its head does not fit."""
    taken = {name for atom in rule.atoms() for name in atom.variables()}
    suffix = ";" * (1 + max((name.count(";") for name in taken), default=0))
    names = (name for atom in definition.atoms() for name in atom.variables())
    definition = definition.substitute({name: Term(name + suffix) for name in names})
    binding = unify(call.atom, definition.head)
    body = (*(literal for literal in rule.body if literal != call), *definition.body)
    return None if binding is None else Rule(rule.head, body, rule.position).substitute(binding)
