"""A view's first answer, which is what decides the mover and each role's reward.

Answers come in the order of the rules, so a rule yields to each earlier one that may hold with it and disagree. Those
of one rule may come in the order in which facts entered the state, which GDL does not keep: they all remain.
"""

from collections.abc import Sequence
from dataclasses import replace

from gdl.language.dependencies import reachable, reads
from gdl.language.rules import ROLE, Literal, Rule
from gdl.language.terms import Symbol, Term, unify
from gdl.language.translation.helpers import Names, by_relation, fact_tables, variable, variables

_MAX_COMPARED = 200  # rules of one view that are compared in pairs: past this, each yields to all before it
_MAX_CASES = 12  # atoms whose every combination is tried
_MAX_DEPTH = 20  # views within views whose first answers are taken


class FirstAnswers:
    """Makes relations that hold only of first answers, and collects their helpers in `rules`."""

    def __init__(self, views: Sequence[Rule], names: Names) -> None:
        self.rules: list[Rule] = []
        self._views, self._tables, self._reads = by_relation(views), fact_tables(views), reads(views)
        self._names = names
        self._made: dict[tuple[Symbol, tuple[int, ...]], str] = {}
        self._depth = 0

    def of_view(self, view: Symbol, keys: tuple[int, ...]) -> str:
        """Return the name of a relation with a view's first answer for each value of its arguments at `keys`."""
        if (view, keys) not in self._made:
            written = self._views[view]
            if view in self._tables:
                firsts = {_key(rule, keys): rule for rule in reversed(written)}
                rules = [rule for rule in written if firsts[_key(rule, keys)].head == rule.head]
            else:
                rules = self.ranked(written, keys, f"answered_{view[0]}")
            name = self._made[view, keys] = (
                view[0] if rules == written else self._names.fresh(f"first_{view[0]}")
            )
            if rules != written:
                self.rules += [replace(rule, head=Term(name, rule.head.args)) for rule in rules]
        return self._made[view, keys]

    def ranked(
        self, rules: Sequence[Rule], keys: tuple[int, ...], name: str, last: Rule | None = None
    ) -> list[Rule]:
        """Return some rules of one relation, each of which holds only if no earlier one gives another answer.

        Args:
            rules: The rules.
            keys: The places of the arguments that a caller binds.
            name: What to call the helpers that say whether the rules up to some rank have an answer.
            last: A rule to add, which holds only if no other does.
        """
        ranks: list[int] = []
        for index, rule in enumerate(rules):
            is_compared = len(rules) <= _MAX_COMPARED
            rivals = (r for r, other in zip(ranks, rules, strict=False) if self._conflict(other, rule, keys))
            ranks.append(1 + max(rivals, default=-1) if is_compared else index)
        rules = [self._deepened(rule, keys) for rule in rules]
        if last:
            rules, ranks = [*rules, last], [*ranks, 1 + max(ranks, default=-1)]
        answered = [self._names.fresh(name) for _ in range(max(ranks))]
        general, found = variables("key", len(keys)), []
        for rule, rank in zip(rules, ranks, strict=True):
            key = _key(rule, keys).args
            earlier = [Literal(Term(answered[rank - 1], key), positive=False)] if rank else []
            found.append(replace(rule, body=(*rule.body, *earlier)))
            if rank < len(answered):
                self.rules.append(replace(rule, head=Term(answered[rank], key)))
            if 0 < rank < len(answered):
                before = Literal(Term(answered[rank - 1], general))
                self.rules.append(Rule(Term(answered[rank], general), (before,), rule.position))
        return found

    def always_answer(self, rules: Sequence[Rule]) -> bool:
        """Return whether some rules about a role plainly give every role an answer in every state."""
        if ROLE not in self._tables:
            return False
        for fact in self._tables[ROLE]:
            own = [r.substitute(b) for r in rules if (b := unify(r.head.args[0], fact.args[0])) is not None]
            cases = [set(rule.body) - {Literal(fact)} for rule in own]
            cases = [case for case in cases if not any(atom.variables() for atom, _ in case)]
            if len({atom for case in cases for atom, _ in case}) > _MAX_CASES or not _is_tautology(cases):
                return False
        return True

    def _conflict(self, one: Rule, other: Rule, keys: tuple[int, ...]) -> bool:
        """Whether two rules may give one call different answers."""
        names = (name for atom in other.atoms() for name in atom.variables())
        other = other.substitute({name: variable(name[1:], "other") for name in names})
        if (binding := unify(_key(one, keys), _key(other, keys))) is None:
            return False
        one, other = one.substitute(binding), other.substitute(binding)
        if one.head == other.head or any(literal.negated() in other.body for literal in one.body):
            return False
        known = (each for each in one.body + other.body if each.atom.symbol in self._tables)
        return all(a.variables() or (a in self._tables[a.symbol]) == positive for a, positive in known)

    def _deepened(self, rule: Rule, keys: tuple[int, ...]) -> Rule:
        """The rule with only the first answer of the view that gives it its own, if nothing after can reject that."""
        bound, body = set(_key(rule, keys).variables()), list(rule.body)
        for index, (atom, positive) in enumerate(body):
            free = set(atom.variables()) - bound
            later = {name for each, _ in body[index + 1 :] for name in each.variables()}
            bound.update(free if positive else ())
            gives_answer = positive and not free.isdisjoint(rule.head.variables()) and free.isdisjoint(later)
            given = tuple(place for place, arg in enumerate(atom.args) if free.isdisjoint(arg.variables()))
            rest = [arg for place, arg in enumerate(atom.args) if place not in given]
            is_plain = len(rest) == len(free) and all(arg.is_variable for arg in rest)
            if gives_answer and is_plain and self._can_rank(atom.symbol):
                self._depth += 1
                body[index] = Literal(Term(self.of_view(atom.symbol, given), atom.args))
                self._depth -= 1
        return replace(rule, body=tuple(body))

    def _can_rank(self, view: Symbol) -> bool:
        is_view = view in self._views and self._depth < _MAX_DEPTH
        return is_view and view not in reachable(self._reads, self._reads[view])


def _key(rule: Rule, keys: tuple[int, ...]) -> Term:
    return Term(";", [rule.head.args[place] for place in keys])


def _is_tautology(cases: list[set[Literal]]) -> bool:
    """Whether one of some conjunctions holds, whatever is true."""
    if not cases or not all(cases):
        return bool(cases)
    literal = min(cases[0])
    sides = (literal, literal.negated())
    return all(_is_tautology([case - {s} for case in cases if s.negated() not in case]) for s in sides)
