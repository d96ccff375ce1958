"""Which helpers mean different things to different callers.

`idle(P) :- \\+ true_turn(P).` says that P is not to move if the caller has bound P, and else that nobody is. Such
a helper is *sensitive*. Any other helper is a plain relation, whatever is bound when it is called.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gdl import DISTINCT, Rule, Symbol
from iggp.ilp.programs.reading.syntax import IDENTICAL

DIF: Symbol = (";dif", 2)
"""Prolog's `dif`, which waits for its arguments."""

MUST_BE_BOUND: Symbol = (";bound", 1)
"""A goal that refuses the program if its argument is not ground. ASP asks that of whatever it tests."""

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
