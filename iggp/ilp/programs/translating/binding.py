"""From Prolog's reading of a rule to safe rules whose literals can stand in any order.

Prolog is asked about ground atoms, and works from left to right. We follow it through each clause, and keep
track of which variables have values. One that has none when it meets a negation is local to it: `\\+ cell(X, b)`
then says that no cell is blank. A sensitive helper (see `modes`) is unfolded into its caller. If it is recursive,
it becomes one relation for each way in which it is called.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from gdl import DISTINCT, LimitError, Literal, Rule, RulesError, Symbol, Term
from iggp.ilp.programs.reading.formulas import DIF, IDENTICAL, MUST_BE_BOUND, is_anonymous
from iggp.ilp.programs.translating import modes
from iggp.ilp.programs.translating.modes import BUILT_IN
from iggp.ilp.programs.translating.unification import Bindings

MAX_UNFOLDED = 100_000
"""How many literals and bindings may be copied, beyond `COPIES_OF_EACH` for each literal of the program."""
COPIES_OF_EACH = 10

MAX_COMPOUND_CALLS = 100
"""In how many ways one recursive helper may be called with compound terms."""


class Domains(NamedTuple):
    """Where the variables of heads get their values, and how new relations are named."""

    ranges: Callable[[Term], list[Literal]]
    """Gives literals that hold of every value that the variables of a target's head are asked about."""
    universe: str
    """The relation of all the ground terms in the data and in the resulting rules."""
    prefix: str
    """What the names of new relations begin with."""


def safe_rules(rules: Sequence[Rule], targets: Iterable[Symbol], domains: Domains) -> list[Rule]:
    """Return safe rules that derive the same atoms as Prolog would prove.

    Args:
        rules: Clauses to be read from left to right. None of them may read a target.
        targets: The predicates that Prolog is asked about, for each atom within their ranges.
        domains: Those ranges, and the names for new relations.

    Returns:
        Rules, each with the position of the clause that it came from.

    Raises:
        RulesError: If no such rules can be found.
        LimitError: If they would be too many.
    """
    targets = set(targets)
    safe = list(_Binder(rules, targets, domains))
    if any((domains.universe, 1) in rule.relations() for rule in safe):
        negated = {atom.symbol for rule in safe for atom, positive in rule.body if not positive}
        read = {atom.symbol for rule in safe for atom, positive in rule.body if positive}
        for rule in safe:
            if rule.head.symbol not in targets and rule.head.symbol not in negated - read and _builds(rule):
                message = "cannot evaluate a helper that builds a compound term beside recursion that needs"
                raise RulesError(f"{message} all terms listed: bind its variables in its body", rule.position)
    return safe


def _builds(rule: Rule) -> bool:
    """Whether the head can hold a term that neither the data nor the rules do."""
    matched = {part for each in rule.body if each.binds for arg in each.atom.args for part in arg.walk()}
    return any(arg.args and arg.variables() and arg not in matched for arg in rule.head.args)


@dataclass
class _Branch:
    """One way through a clause, as far as it has been followed."""

    head: Term
    goals: list[Literal]
    """What is left to do, the next goal last."""
    bindings: Bindings
    body: list[Literal] = field(default_factory=list)
    """What has to hold for Prolog to get this far."""
    delayed: list[Term] = field(default_factory=list)
    """The `dif` goals that wait."""

    def copy(self) -> "_Branch":
        return _Branch(self.head, [*self.goals], self.bindings.copy(), [*self.body], [*self.delayed])

    def size(self) -> int:
        return len(self.goals) + len(self.body) + len(self.delayed) + len(self.bindings.terms)

    def error(self, message: str) -> RulesError:
        return RulesError(message, self.bindings.position)

    def check_not_delayed(self, free: Iterable[Term]) -> None:
        """Refuse to hand variables to another rule, which would not know that `dif` constrains them."""
        for variable in {each for atom in self.delayed for each in self.bindings.free(atom)} & set(free):
            message = "has no value yet, and is under dif, where it meets a negation or recursion"
            raise self.error(f"{_written(variable)} {message}")

    def finished(self) -> Rule:
        """Return the safe rule for this branch, with only the guards that it needs."""
        bindings = self.bindings
        if bindings.free(self.head):
            raise self.error("cannot evaluate this recursive helper: its answer leaves a variable unbound")
        body = [Literal(bindings.resolve(atom), positive) for atom, positive in self.body]
        head, guarded = bindings.resolve(self.head), set()
        for variable in Rule(head, tuple(body)).unsafe_variables():
            if variable not in guarded:
                body.append(Literal(bindings.resolve(bindings.guards[variable].atom)))
                guarded.update(body[-1].atom.variables())
        return Rule(head, tuple(body), bindings.position)


class _Binder:
    """Follows Prolog through each clause, and yields a safe rule for each branch that reaches its end."""

    def __init__(self, rules: Sequence[Rule], targets: set[Symbol], domains: Domains) -> None:
        self.rules, self.targets, self.domains = rules, targets, domains
        helpers = [rule for rule in rules if rule.head.symbol not in targets]
        sensitive = modes.sensitive(helpers)
        self.recursive = modes.recursive(helpers)
        self.clauses: dict[Symbol, list[Rule]] = defaultdict(list)
        """The clauses of each sensitive helper."""
        for rule in helpers:
            if rule.head.symbol in sensitive:
                self.clauses[rule.head.symbol].append(rule)
        self.pending: list[_Branch] = []
        self.versions: dict[tuple[Term, Term, int], str] = {}
        """The relation for each call of a recursive helper, by the call, its head and how many inputs it has."""
        self.compound_calls: Counter[Symbol] = Counter()
        self.fresh = count(1)
        self.budget = MAX_UNFOLDED + COPIES_OF_EACH * sum(len(rule.body) + 1 for rule in rules)

    def __iter__(self) -> Iterator[Rule]:
        for rule in self.rules:
            if rule.head.symbol in self.clauses:
                continue
            if not (rule.body or rule.head.variables()):
                yield rule
                continue
            ranges = self.domains.ranges(rule.head) if rule.head.symbol in self.targets else []
            guards = {variable: guard for guard in ranges for variable in guard.atom.variables()}
            self.pending.append(_Branch(rule.head, [*rule.body[::-1]], Bindings(rule.position, {}, guards)))
            while self.pending:
                if self.follow(branch := self.pending.pop()):
                    yield branch.finished()

    def follow(self, branch: _Branch) -> bool:
        """Run a branch's goals, and say whether it reaches its end."""
        while branch.goals or branch.delayed:
            if not branch.goals:  # a `dif` that still waits at the end holds unless its sides are identical
                branch.goals.append(Literal(Term(IDENTICAL[0], branch.delayed.pop().args), positive=False))
            if not self.step(branch, branch.goals.pop()):
                return False
        return True

    def step(self, branch: _Branch, goal: Literal) -> bool:
        """Run one goal, and say whether the branch goes on."""
        (atom, positive), bindings = goal, branch.bindings
        if positive == goal.is_comparison:  # a negation, or `\=`
            self.negate(branch, goal.negated())
        elif goal.is_comparison:
            return bindings.unify(*atom.args)
        elif atom.symbol == IDENTICAL:
            return bindings.identify(*atom.args)
        elif atom.symbol == DIF:
            branch.delayed.append(atom)
        elif atom.symbol == MUST_BE_BOUND:
            for variable in bindings.free(atom):
                raise branch.error(f"{_written(variable)} is unsafe: no positive literal gives it a value")
        elif atom.symbol not in self.clauses:
            self.match(branch, atom, atom.symbol in self.recursive)
        elif atom.symbol in self.recursive:
            self.match(branch, self.version(branch, atom), is_recursive=True)
        else:
            self.unfold(branch, atom)
            return False
        return True

    def match(self, branch: _Branch, atom: Term, is_recursive: bool) -> None:
        """Read a plain relation. A recursive one is no guard, since a negation may not depend on its caller."""
        branch.body.append(Literal(atom))
        for variable in branch.bindings.free(atom):
            branch.bindings.guards[variable] = self.any_term(variable) if is_recursive else Literal(atom)

    def any_term(self, variable: Term) -> Literal:
        return Literal(Term(self.domains.universe, [variable]))

    def negate(self, branch: _Branch, goal: Literal) -> None:
        """Require that a goal fails. Unless it is a ground test, a new relation says when it succeeds."""
        bindings = branch.bindings
        atom, free = bindings.resolve(goal.atom), bindings.free(goal.atom)
        if not free and atom.symbol in (DISTINCT, IDENTICAL):
            branch.body.append(Literal(Term(DISTINCT[0], atom.args)))
        elif not free and atom.symbol not in self.clauses and atom.symbol not in BUILT_IN:
            branch.body.append(Literal(atom, positive=False))
        else:
            if atom.symbol != IDENTICAL:
                branch.check_not_delayed(free)
            inputs = [each for each in atom.variables() if each not in free]
            guards = {each: Literal(bindings.resolve(bindings.guards[each].atom)) for each in inputs}
            head = Term(f"{self.domains.prefix}some.{next(self.fresh)}.{atom.name}", inputs)
            branch.body.append(Literal(head, positive=False))
            goals = [Literal(atom, goal.positive)]
            self.pending.append(_Branch(head, goals, Bindings(bindings.position, {}, guards)))

    def unfold(self, branch: _Branch, atom: Term) -> None:
        """Go on in one branch for each of a helper's clauses that matches a call."""
        clauses = self.clauses[atom.symbol]
        for clause in reversed(clauses):
            is_last = clause is clauses[0]
            self.budget -= 1 + len(clause.body) + (0 if is_last else branch.size())
            if self.budget < 0:
                message = f"unsafe helpers unfold past the limit of {MAX_UNFOLDED:,} literals"
                raise LimitError(message, clause.position)
            fork, renamed = branch if is_last else branch.copy(), self.renamed(clause)
            if fork.bindings.unify(atom, renamed.head):
                fork.goals += reversed(renamed.body)
                self.pending.append(fork)

    def version(self, branch: _Branch, call: Term) -> Term:
        """Return the atom for a call of a recursive helper: the values that it is given, then those that it
        returns.

        Each pattern of call gets a relation of its own, whose rules are queued when the pattern is first seen.
        """
        bindings = branch.bindings
        atom, free = bindings.resolve(call), bindings.free(call)
        branch.check_not_delayed(free)
        inputs = [each for each in atom.variables() if each not in free]
        ignored = set(filter(is_anonymous, call.variables()))
        if not (branch.goals or branch.delayed):
            ignored = set(free) - set(bindings.free(branch.head))
        arguments = [*inputs, *(each for each in free if each not in ignored)]
        numbered = {each: Term(f"?_~{-place}") for place, each in enumerate(atom.variables(), 1)}
        pattern, head = atom.substitute(numbered), Term(atom.name, arguments).substitute(numbered)
        key = pattern, head, len(inputs)
        if key not in self.versions:
            self.compound_calls[atom.symbol] += any(arg.args for arg in atom.args)
            if self.compound_calls[atom.symbol] > MAX_COMPOUND_CALLS:
                raise branch.error("cannot evaluate recursion that builds ever larger terms")
            self.versions[key] = f"{self.domains.prefix}call.{next(self.fresh)}.{atom.name}"
            guards = {each: self.any_term(each) for each in head.args[: len(inputs)]}
            position = self.clauses[atom.symbol][0].position
            start = _Branch(Term(self.versions[key], head.args), [], Bindings(position, {}, guards))
            self.unfold(start, pattern)
        return Term(self.versions[key], arguments)

    def renamed(self, rule: Rule) -> Rule:
        """A copy of a helper's clause that shares no variable with any other."""
        number = next(self.fresh)
        return rule.substitute({v: Term(f"{v}~{number}") for atom in rule.atoms() for v in atom.variables()})


def _written(variable: Term) -> str:
    """A variable's name in the program."""
    return "_" if is_anonymous(variable) else variable[1:].partition("~")[0]
