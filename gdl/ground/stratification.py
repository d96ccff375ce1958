"""Refuse rules in which an atom depends on its own negation.

A cycle through negation among relation names is only a suspicion: a game may define one `goal` value by
negating another. The ground atoms decide.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from gdl.errors import RulesError
from gdl.ground.grounding import ground
from gdl.ground.program import Bodies, negative_cycles
from gdl.language.rules import Rule
from gdl.language.terms import Symbol, Term, unify

_NAMED = 8  # atoms of a cycle that an error lists
_MAX_PAIRS = 100_000  # of literals and heads to unify: past this, grounding is the quicker way to tell


def check_stratified(rules: Sequence[Rule], choices: Sequence[Rule]) -> None:
    """Raise a `RulesError` that names a cycle through negation, if the rules have one. `choices` is as for `ground`."""
    suspects = _suspects([rule for rule in rules if rule.body], by_arguments=False)
    if len(suspects) * sum(len(rule.body) for rule in suspects) <= _MAX_PAIRS:
        suspects = _suspects(suspects, by_arguments=True)
    if not suspects:
        return
    relations = list(dict.fromkeys(rule.head.symbol for rule in suspects))
    program = ground(rules, choices, relations, is_game=False)
    atoms = {number: atom for atom, number in program.atoms(*relations).items()}
    numbers = next(iter(negative_cycles(program.bodies, np.array(list(atoms), np.int32))), ())
    if cycle := sorted(atoms[number] for number in numbers if number in atoms):
        members = {atom.symbol for atom in cycle}
        inside = [rule for rule in suspects if rule.head.symbol in members]
        negating = (r for r in inside for atom, positive in r.body if not positive and atom.symbol in members)
        names = ", ".join([*cycle[:_NAMED], *["..."] * (len(cycle) > _NAMED)])
        message = f"negation is not stratified: there is a cycle through 'not' among {names}"
        raise RulesError(message, next(negating, inside[0]).position)


def _suspects(rules: list[Rule], by_arguments: bool) -> list[Rule]:
    """The rules that may read their own negation, judging by relations alone or also by arguments.

    The graph has a node for each rule, counted from 1, and then one for each relation, which leads to its rules.
    """
    defining: dict[Symbol, list[int]] = defaultdict(list)
    for number, rule in enumerate(rules, 1):
        defining[rule.head.symbol].append(number)
    relation_nodes = {relation: number for number, relation in enumerate(defining, len(rules) + 1)}

    def sources(atom: Term) -> list[int]:
        if atom.symbol not in defining:
            return []
        if not by_arguments:
            return [relation_nodes[atom.symbol]]
        apart = atom.substitute({name: Term(f"{name};") for name in atom.variables()})
        return [n for n in defining[atom.symbol] if unify(apart, rules[n - 1].head) is not None]

    bodies = ([n if sign else -n for atom, sign in rule.body for n in sources(atom)] for rule in rules)
    edges = [[], *bodies, *defining.values()]
    graph = Bodies(np.cumsum([0, *map(len, edges)], dtype=np.int32), np.array([*chain(*edges)], np.int32))
    guilty = set(chain(*negative_cycles(graph, np.arange(len(edges), dtype=np.int32))))
    return [rule for number, rule in enumerate(rules, 1) if number in guilty]
