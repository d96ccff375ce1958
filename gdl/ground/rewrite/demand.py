"""Compute a huge relation only for the arguments that something asks about: the magic-sets rewriting.

Each way of calling such a relation, with some arguments bound, gets a copy of its rules. The copy fires only
for the values in a *demand* relation, and each caller adds to that the values that it has found so far.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from gdl.language.dependencies import reachable, reads
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term

_Call = tuple[Symbol, tuple[int, ...]]  # a relation, and which of its arguments are bound


def on_demand(
    rules: Sequence[Rule], outputs: Sequence[Symbol], is_huge: Callable[[Symbol], bool]
) -> list[Rule]:
    """Return rules that give the same atoms of some relations as the given ones do.

    Args:
        rules: The rules.
        outputs: The relations that are wanted, which are computed in full.
        is_huge: Says of any other relation whether to compute it only for the arguments asked about.
    """
    rewriting = _Rewriting(rules, lambda relation: relation not in outputs and is_huge(relation))
    return rewriting.rules_for(outputs)


class _Rewriting:
    def __init__(self, rules: Sequence[Rule], is_huge: Callable[[Symbol], bool]) -> None:
        self._definitions: dict[Symbol, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._definitions[rule.head.symbol].append(rule)
        self._reads = reads(rules)
        self._lazy = {rule.head.symbol for rule in rules if rule.body and is_huge(rule.head.symbol)}
        self._calls: dict[_Call, None] = {}

    def rules_for(self, outputs: Iterable[Symbol]) -> list[Rule]:
        """Return the copies of the rules for each call that the outputs lead to, in the order of the calls."""
        self._calls = dict.fromkeys((relation, ()) for relation in outputs)
        result, done = list[Rule](), 0
        while waiting := list(self._calls)[done:]:  # rewriting a rule adds the calls that it makes
            done += len(waiting)
            for relation, bound in waiting:
                for rule in self._definitions[relation]:
                    result += self._rewritten(rule, bound)
        return list(dict.fromkeys(result))

    def _rewritten(self, rule: Rule, given: tuple[int, ...]) -> list[Rule]:
        """The rule's copy for one way of calling it, and the rules that state its own demands."""
        body = [Literal(_demand(rule.head, given))] if given else []
        known = {name for literal in body for name in literal.atom.variables()}
        demands = []
        waiting = list(rule.body)
        reorder = not self._lazy.isdisjoint(rule.relations())
        while waiting:
            literal = min(waiting, key=lambda other: self._rank(other, known)) if reorder else waiting[0]
            waiting.remove(literal)
            atom = literal.atom
            bound = _bound(atom, known) if atom.symbol in self._lazy and not literal.is_comparison else ()
            if bound and rule.head.symbol in reachable(self._reads, [atom.symbol]):
                # A recursive call that wraps its argument would ask for ever larger terms.
                bound = tuple(i for i in bound if not (atom.args[i].args and atom.args[i].variables()))
            if not literal.is_comparison:
                self._calls[atom.symbol, bound] = None
            if bound:
                demands.append(Rule(_demand(atom, bound), tuple(body)))
            body.append(Literal(_copy(atom, bound), literal.positive))
            known.update(atom.variables())
        return [Rule(_copy(rule.head, given), tuple(body)), *demands]

    def _rank(self, literal: Literal, known: set[Term]) -> tuple[float, ...]:
        """Cheap tests go first, then small relations that join with what is known, then the best-bound call."""
        atom = literal.atom
        free = sum(name not in known for name in atom.variables())
        if free and not literal.binds:
            return (4,)
        if atom.symbol in self._lazy:
            return (3 if free else 1, -len(_bound(atom, known)) / max(1, len(atom.args)))
        return (2 if free else 0, free == len(atom.variables()), free)


def _bound(atom: Term, known: set[Term]) -> tuple[int, ...]:
    return tuple(index for index, arg in enumerate(atom.args) if known.issuperset(arg.variables()))


def _copy(atom: Term, bound: tuple[int, ...]) -> Term:
    return Term(f"{atom.name};{','.join(map(str, bound))}", atom.args) if bound else atom


def _demand(atom: Term, bound: tuple[int, ...]) -> Term:
    return Term(f"{_copy(atom, bound).name};{len(atom.args)}", [atom.args[index] for index in bound])
