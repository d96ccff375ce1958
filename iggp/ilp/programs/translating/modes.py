"""Which helpers mean different things to different callers.

`idle(P) :- \\+ true_turn(P).` says that P is not to move if the caller has bound P, and else that nobody is. Such
a helper is *sensitive*. Any other helper is a plain relation, whatever is bound when it is called.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from gdl import DISTINCT, Rule, Symbol, reachable
from iggp.ilp.programs.reading.formulas import DIF, IDENTICAL, MUST_BE_BOUND, is_plain

BUILT_IN = frozenset({DISTINCT, IDENTICAL, DIF, MUST_BE_BOUND})


def sensitive(helpers: Sequence[Rule]) -> set[Symbol]:
    """Return the predicates of `helpers` that can test a variable of their head before binding it, or leave it
    unbound.
    """
    readers = defaultdict(list)
    for rule in helpers:
        for symbol in dict.fromkeys(rule.relations()):
            readers[symbol].append(rule)
    found: set[Symbol] = set()
    pending = list(helpers)
    while pending:
        rule = pending.pop()
        if rule.head.symbol not in found and _is_sensitive(rule, found):
            found.add(rule.head.symbol)
            pending += readers[rule.head.symbol]
    return found


def _is_sensitive(rule: Rule, found: set[Symbol]) -> bool:
    waiting = set(rule.head.variables())
    for atom, positive in rule.body:
        if positive and atom.symbol not in BUILT_IN and atom.symbol not in found:
            waiting.difference_update(atom.variables())
        elif waiting.intersection(atom.variables()):
            return True
    return bool(waiting)


def computing(rules: Sequence[Rule], is_target: Callable[[Symbol], bool]) -> list[Rule]:
    """Return the targets' `rules` that are not plain, or that depend on a helper which is not."""
    if not (roots := [rule.head.symbol for rule in rules if not is_plain(rule)]):
        return []
    readers = defaultdict(list)
    for rule in rules:
        for symbol in rule.relations():
            readers[symbol].append(rule.head.symbol)
    found = reachable(readers, roots)
    return [
        r for r in rules if is_target(r.head.symbol) and not (is_plain(r) and found.isdisjoint(r.relations()))
    ]


def recursive(helpers: Sequence[Rule]) -> set[Symbol]:
    """Return the predicates of `helpers` that call themselves, directly or through others."""
    symbols = list(dict.fromkeys(rule.head.symbol for rule in helpers))
    numbers = {symbol: number for number, symbol in enumerate(symbols)}
    calls = [(numbers[r.head.symbol], numbers[s]) for r in helpers for s in r.relations() if s in numbers]
    if all(caller < callee for caller, callee in calls):  # as in most programs, which then need no SciPy
        return set()
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(calls)), np.transpose(calls)), shape=(len(symbols), len(symbols)))
    component = csgraph.connected_components(graph, connection="strong")[1]
    return {symbols[caller] for caller, callee in calls if component[caller] == component[callee]}
