"""From rules that run left to right, as in Prolog, to rules whose order has no meaning.

Most relations mean the same either way. One is *sensitive* if its meaning depends on which arguments its caller binds,
and it becomes a helper for each *pattern* in which it is called. Such a helper's rules start with a *demand*: an atom
that holds of the arguments that callers may pass. Demands only tell `values` what values a variable can have.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from typing import NamedTuple

from gdl.errors import LimitError, Position, RulesError
from gdl.language.rules import KEYWORDS, Literal, Rule
from gdl.language.terms import Symbol, Term, unify
from gdl.language.translation.arithmetic import COUNT, is_built_in
from gdl.language.translation.helpers import Names, by_relation, canonical, check_growth, subject, variable

DEMAND = ";demand"
"""What the name of each demand starts with."""

MAX_CALL_DEPTH = 50
"""How many sensitive relations may be in the middle of calling each other."""
MAX_WORK = 5_000_000
"""How many literals may be passed over in all."""


class Count(NamedTuple):
    """A relation that says, for some keys, how many atoms of another relation start with them."""

    name: str
    counted: Term
    """An atom of the other relation, whose arguments are distinct variables."""
    demand: Term
    """The demand whose arguments are the keys."""
    position: Position | None


@dataclass
class _Pattern:
    """The helpers for one way to call a relation."""

    demand: str
    helpers: dict[tuple[bool, ...], str] = field(default_factory=dict)
    """A helper for each choice of which of the pattern's variables have values after the call."""
    is_open: bool = True
    is_recursive: bool = False


def in_gdl_order(rule: Rule) -> Rule:
    """Return a rule in which each test and built-in stands after the literals that bind its variables."""
    bindable = {name for literal in rule.body for name in _outputs(literal)}
    needs = {literal: bindable.intersection(_inputs(literal)) for literal in rule.body}
    body, waiting, bound = [], [], set[Term]()
    for literal in rule.body:
        waiting.append(literal)
        while ready := next((each for each in waiting if needs[each] <= bound), None):
            waiting.remove(ready)
            body.append(ready)
            bound.update(_outputs(ready))
    return replace(rule, body=(*body, *waiting))


def _inputs(literal: Literal) -> list[Term]:
    """The variables whose being bound changes what a literal of a relation that is not sensitive means."""
    if not literal.binds:
        return literal.atom.variables()
    is_computed = is_built_in(literal.atom) or literal.atom.name == COUNT
    return Term(";", literal.atom.args[:2]).variables() if is_computed else []


def _outputs(literal: Literal) -> list[Term]:
    if not literal.binds:
        return []
    is_computed = is_built_in(literal.atom) or literal.atom.name == COUNT
    return (Term(";", literal.atom.args[2:]) if is_computed else literal.atom).variables()


def _bound(literals: Iterable[Literal]) -> set[Term]:
    return {name for literal in literals if literal.binds for name in literal.atom.variables()}


class Calls:
    """Follows the calls of some rules, and leaves what they mean in `rules` and `counts`.

    Args:
        rules: The rules, whose bodies run from left to right.
        roots: The relations that mean what they give when no argument is bound, whoever reads them.
        names: What gives helpers their names.

    Raises:
        RulesError: If a variable has no value where it needs one.
        LimitError: If calls nest deeper than `MAX_CALL_DEPTH`, or following them passes `MAX_WORK`.
    """

    def __init__(self, rules: Sequence[Rule], roots: Collection[Symbol], names: Names) -> None:
        self.rules: list[Rule] = []
        self.counts: list[Count] = []
        self._names, self._views = names, by_relation(rules)
        self._sensitive = self._find_sensitive([rule for rule in rules if rule.head.symbol not in roots])
        self._spare_names = self._sensitive.difference(KEYWORDS.items())
        self._patterns: dict[Term, _Pattern] = {}
        self._projections: dict[Term, str] = {}
        self._marks, self._depth, self._work = count(), 0, 0
        for rule in rules:
            if rule.head.symbol not in self._sensitive:
                check_growth(rule)
                self.rules += self._followed(rule, 0)

    @staticmethod
    def _find_sensitive(rules: Sequence[Rule]) -> set[Symbol]:
        readers = defaultdict(list)
        for rule in rules:
            for relation in dict.fromkeys(rule.relations()):
                readers[relation].append(rule)
        sensitive, pending = set[Symbol](), list(rules)
        while pending:
            rule = pending.pop()
            free, is_tested = set(rule.head.variables()), False
            for literal in rule.body:
                is_call = literal.atom.symbol in sensitive
                is_tested |= not free.isdisjoint(literal.atom.variables() if is_call else _inputs(literal))
                free.difference_update(_outputs(literal))
            if (free or is_tested) and rule.head.symbol not in sensitive:
                sensitive.add(rule.head.symbol)
                pending += readers[rule.head.symbol]
        return sensitive

    def _followed(self, rule: Rule, start: int) -> list[Rule]:
        """The rules that mean what one does, whose first `start` literals need no change."""
        finished, pending = [], [(rule, start)]
        while pending:
            rule, index = pending.pop()
            self._work += len(rule.body)
            if self._work > MAX_WORK:
                raise LimitError("the rules are too large to follow from left to right", rule.position)
            if index == len(rule.body):
                finished.append(rule)
                continue
            before, literal, after = rule.body[:index], rule.body[index], rule.body[index + 1 :]
            if literal.is_comparison and not literal.positive and set(_inputs(literal)) - _bound(before):
                if (binding := unify(*literal.atom.args)) is not None:
                    pending.append((replace(rule, body=before + after).substitute(binding), index))
                continue
            for new in self._alternatives(literal, replace(rule, body=before)):
                pending.append((replace(rule, body=(*before, new, *after)), index + 1))
        return finished

    def _alternatives(self, literal: Literal, caller: Rule) -> list[Literal]:
        """The literals, any one of which stands for one that follows the body of `caller`."""
        atom = literal.atom
        if (
            literal.binds
            and not _inputs(literal)
            and atom.symbol not in self._sensitive
            and atom.name != COUNT
        ):
            return [literal]
        bound = _bound(caller.body)
        keys = [name for name in atom.variables() if name in bound]
        if atom.name == COUNT and literal.positive:
            return [Literal(self._count(atom, bound, caller))]
        if is_built_in(atom) and not bound.issuperset(Term(";", atom.args[:2]).variables()):
            raise RulesError(f"an input of this rule's '{subject(atom)}' has no value", caller.position)
        if not literal.binds and (len(keys) < len(atom.variables()) or atom.name == COUNT):
            body = Literal(atom, positive=not literal.is_comparison)
            literal = Literal(self._projection(f"any_{subject(atom)}", keys, body, caller), positive=False)
        if literal.atom.symbol not in self._sensitive:
            return [literal]
        return [Literal(each, literal.positive) for each in self._call(literal.atom, bound, caller)[1]]

    def _projection(self, name: str, keys: list[Term], body: Literal, caller: Rule) -> Term:
        """An atom over some of a literal's variables, of a new sensitive relation that holds where the literal does."""
        key = canonical(Term(name, [Term(";", keys), body.atom]))
        if key not in self._projections:
            head = Term(self._projections.setdefault(key, self._names.fresh(name)), keys)
            self._views[head.symbol] = [Rule(head, (body,), caller.position)]
            self._sensitive.add(head.symbol)
            self._spare_names.add(head.symbol)
        return Term(self._projections[key], keys)

    def _count(self, atom: Term, bound: set[Term], caller: Rule) -> Term:
        template, goal, number = atom.args
        keys = [name for name in goal.variables() if name in bound]
        items = [name for name in template.variables() if name not in bound and name in goal.variables()]
        counted = self._projection(f"counted_{subject(goal)}", keys + items, Literal(goal), caller)
        demand, found = self._call(counted, bound, caller)
        if len(found) != 1 or len(found[0].args) != len(counted.args):
            raise RulesError("what this rule counts is left without a value", caller.position)
        for each in self.counts:
            if each.demand.name == demand.name:
                return Term(each.name, [*keys, number])
        self.counts.append(
            Count(self._names.fresh(f"{subject(goal)}_count"), found[0], demand, caller.position)
        )
        return Term(self.counts[-1].name, [*keys, number])

    def _call(self, atom: Term, bound: set[Term], caller: Rule) -> tuple[Term, list[Term]]:
        """The demand that a call of a sensitive relation makes, and the atoms of the helpers that answer it."""
        parts: dict[Term, Term] = {}  # what each variable of the pattern stands for
        free: dict[Term, Term] = {}
        mark = next(self._marks)

        def abstract(term: Term) -> Term:
            if term.args and not bound.issuperset(term.variables()):
                return Term(term.name, map(abstract, term.args))
            name = variable("x", f"{mark};{len(parts)}")
            if term.is_variable and term not in bound:
                name = free.setdefault(term, name)
            parts[name] = term
            return name

        general = Term(atom.name, map(abstract, atom.args))
        given = [name for name in parts if name not in free.values()]
        key = canonical(Term(";", [general, *given]))
        if pattern := self._patterns.get(key):
            pattern.is_recursive |= pattern.is_open
        else:
            pattern = self._patterns[key] = _Pattern(f"{DEMAND}{mark}")
            self._define(pattern, general, given, caller)
        if pattern.is_open or not pattern.helpers:
            self._helper(pattern, (True,) * len(parts), atom.symbol)
        demand = Term(pattern.demand, [parts[name] for name in given])
        self.rules.append(replace(caller, head=demand))
        return demand, [Term(name, compress(parts.values(), kept)) for kept, name in pattern.helpers.items()]

    def _define(self, pattern: _Pattern, general: Term, given: list[Term], caller: Rule) -> None:
        """Add the rules of a pattern's helpers."""
        self._depth += 1
        if self._depth > MAX_CALL_DEPTH:
            raise LimitError(f"calls nest deeper than the limit of {MAX_CALL_DEPTH} here", caller.position)
        demand, head = Literal(Term(pattern.demand, given)), Term(";", general.variables())
        for written in self._views[general.symbol]:
            check_growth(written, written.head, general)
            if (binding := unify(written.head, general)) is None:
                continue
            start = Rule(head, (demand, *written.body), written.position).substitute(binding)
            for rule in self._followed(start, 1):
                bound = _bound(rule.body)
                kept = tuple(bound.issuperset(arg.variables()) for arg in rule.head.args)
                left = list(compress(rule.head.args, [not each for each in kept]))
                if len(set(left)) < len(left) or not all(arg.is_variable for arg in left):
                    raise _unbound(general, rule)
                name = self._helper(pattern, kept, general.symbol)
                self.rules.append(replace(rule, head=Term(name, compress(rule.head.args, kept))))
        if pattern.is_recursive and not all(map(all, pattern.helpers)):
            raise _unbound(general, self._views[general.symbol][0])
        pattern.is_open = False
        self._depth -= 1

    def _helper(self, pattern: _Pattern, kept: tuple[bool, ...], relation: Symbol) -> str:
        """The name of one of a pattern's helpers. The first for a relation has that relation's own name."""
        if kept not in pattern.helpers:
            is_spare = relation in self._spare_names and sum(kept) == relation[1]
            pattern.helpers[kept] = relation[0] if is_spare else self._names.fresh(relation[0])
            self._spare_names -= {relation} if is_spare else set()
        return pattern.helpers[kept]


def _unbound(call: Term, rule: Rule) -> RulesError:
    message = (
        f"a call of {call.name}/{len(call.args)} gets answers with variables in them, which GDL cannot hold"
    )
    return RulesError(f"{message}: bind each variable of this rule's head in its body", rule.position)
