"""A view's first answer, which is what decides the mover and each role's reward.

Answers come in the order of the rules, so a rule yields to each earlier one that may hold with it and disagree. Those
of one rule may come in the order in which facts entered the state, which GDL does not keep: they all remain.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from gdl.language.dependencies import reachable, reads
from gdl.language.rules import DISTINCT, ROLE, Literal, Rule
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
        self._depth, self._marks = 0, count()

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
        rules = [each for rule in rules for each in self._in_order(rule, keys)]
        ranks: list[int] = []
        for index, rule in enumerate(rules):
            is_compared = len(rules) <= _MAX_COMPARED
            rivals = (r for r, other in zip(ranks, rules, strict=False) if self._conflict(other, rule, keys))
            ranks.append(1 + max(rivals, default=-1) if is_compared else index)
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
        other = _renamed(other, "other")
        if (binding := unify(_key(one, keys), _key(other, keys))) is None:
            return False
        one, other = one.substitute(binding), other.substitute(binding)
        if one.head == other.head or any(literal.negated() in other.body for literal in one.body):
            return False
        known = (each for each in one.body + other.body if each.atom.symbol in self._tables)
        return all(a.variables() or (a in self._tables[a.symbol]) == positive for a, positive in known)

    def _in_order(self, rule: Rule, keys: tuple[int, ...]) -> list[Rule]:
        """Rules that give a rule's answers in their order, as far as that is the order of the rules of views."""
        finished: list[Rule] = []
        pending = [(rule, 0)]
        while pending:
            rule, index = pending.pop()
            if index == len(rule.body):
                finished.append(rule)
            else:
                pending += reversed(
                    self._cases(rule, index, keys, _MAX_COMPARED - len(finished) - len(pending))
                )
        return finished

    def _cases(self, rule: Rule, index: int, keys: tuple[int, ...], room: int) -> list[tuple[Rule, int]]:
        """At most `room` rules that stand for one, each with the place of the next literal to look at.

        If the answer depends on a literal of a view that may have several, the rule takes only the first when nothing
        after can reject that. Otherwise it becomes one rule for each of the view's.
        """
        before, (atom, positive), after = rule.body[:index], rule.body[index], rule.body[index + 1 :]
        bound = {*_key(rule, keys).variables(), *_variables(each for each in before if each.binds)}
        free = set(atom.variables()) - bound
        if not (
            positive and free and self._can_rank(atom.symbol) and free & _deciding(rule.head, after, bound)
        ):
            return [(rule, index + 1)]
        outputs = {place: arg for place, arg in enumerate(atom.args) if free.intersection(arg.variables())}
        self._depth += 1
        first = self.of_view(
            atom.symbol, tuple(place for place in range(len(atom.args)) if place not in outputs)
        )
        self._depth -= 1
        if sorted(outputs.values()) == sorted(free) and free.isdisjoint(_variables(after)):
            return [(replace(rule, body=(*before, Literal(Term(first, atom.args)), *after)), index + 1)]
        if first == atom.name or len(self._views[atom.symbol]) > room or len(rule.body) > _MAX_COMPARED:
            return [(rule, index + 1)]
        cases = []
        for written in (_renamed(each, next(self._marks)) for each in self._views[atom.symbol]):
            if (binding := unify(atom, written.head)) is None:
                continue
            if free.isdisjoint(_variables(before)):
                cases.append(
                    (replace(rule, body=(*before, *written.body, *after)).substitute(binding), index)
                )
            else:  # an earlier test must still find those variables unbound
                same = Literal(Term(DISTINCT[0], [atom, written.head]), positive=False)
                start = (*before, same, *written.body)
                cases.append((replace(rule, body=start + after), len(start)))
        return cases

    def _can_rank(self, view: Symbol) -> bool:
        is_view = view in self._views and self._depth < _MAX_DEPTH
        return is_view and view not in reachable(self._reads, self._reads[view])


def _renamed(rule: Rule, mark: object) -> Rule:
    """The rule with variables that no other has."""
    names = (name for atom in rule.atoms() for name in atom.variables())
    return rule.substitute({name: variable(name[1:], mark) for name in names})


def _variables(literals: Iterable[Literal]) -> set[Term]:
    return {name for literal in literals for name in literal.atom.variables()}


def _deciding(head: Term, literals: Sequence[Literal], bound: set[Term]) -> set[Term]:
    """The variables, other than the `bound` ones, that some literals connect to those of a head."""
    groups = [set(literal.atom.variables()) - bound for literal in literals]
    edges: dict[Term, set[Term]] = defaultdict(set)
    for group in groups:
        for name in group:
            edges[name] |= group
    return reachable(edges, set(head.variables()) - bound)


def _key(rule: Rule, keys: tuple[int, ...]) -> Term:
    return Term(";", [rule.head.args[place] for place in keys])


def _is_tautology(cases: list[set[Literal]]) -> bool:
    """Whether one of some conjunctions holds, whatever is true."""
    if not cases or not all(cases):
        return bool(cases)
    literal = min(cases[0])
    sides = (literal, literal.negated())
    return all(_is_tautology([case - {s} for case in cases if s.negated() not in case]) for s in sides)
