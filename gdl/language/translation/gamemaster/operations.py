"""Operations as rules for `next`.

An effect that adds a fact is a rule for `next`. One that deletes is a rule for `removes_NAME`, and a frame rule keeps
every fact that is not removed. One that is itself an action is a rule for `performs_NAME`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gdl.errors import LimitError, RulesError
from gdl.language.domains import Domains, slots
from gdl.language.normalise import MAX_ALTERNATIVES
from gdl.language.parser import Sentence
from gdl.language.rules import DISTINCT, INIT, NEXT, TRUE, Literal, Rule
from gdl.language.terms import Symbol, Term, unify
from gdl.language.translation.gamemaster.views import Views, head_of
from gdl.language.translation.helpers import CONNECTIVES, apart, variable, variables
from gdl.language.translation.reading.formulas import CONDITIONAL


def effects_of(sentence: Sentence) -> Iterator[tuple[tuple[Term, ...], Literal]]:
    """Yield each effect of an operation after its conditions. A deletion is a negative literal.

    Raises:
        RulesError: If an effect is not an atom or its negation.
    """
    pending = [(tuple[Term, ...](), sentence.term.args[1])]
    while pending:
        conditions, effect = pending.pop()
        atom = effect.args[0] if effect.symbol == ("not", 1) else effect
        if effect.name == "and":
            pending += [(conditions, part) for part in reversed(effect.args)]
        elif effect.name == CONDITIONAL:
            pending.append(((*conditions, effect.args[0]), effect.args[1]))
        elif atom.is_variable or atom.name in (*CONNECTIVES, CONDITIONAL):
            raise RulesError("an effect must be a fact, '~' and a fact, or an action", sentence.position)
        else:
            yield conditions, Literal(atom, positive=atom is effect)


class Operations:
    """Turns a game's operations into `rules`, which `finished` completes once it is known what values flow where.

    Args:
        sentences: The operations.
        views: What reads their conditions.
        when_played: Makes a rule hold only when the mover plays an action.
    """

    def __init__(
        self, sentences: Sequence[Sentence], views: Views, when_played: Callable[[Rule, Term], Rule]
    ) -> None:
        self.heads = dict.fromkeys(head.substitute(apart(head)) for head in map(head_of, sentences))
        self.general = [head for head in self.heads if head.variables()]
        actions = {head.symbol for head in self.heads}
        effects = [(sentence, *each) for sentence in sentences for each in effects_of(sentence)]
        self.performs: dict[Symbol, str] = {}
        self.removes: dict[Symbol, str] = {}
        self.rules: list[Rule] = []
        for sentence, _, (atom, positive) in effects:
            if not positive and atom.symbol not in self.removes:
                self.removes[atom.symbol] = views.names.fresh(f"removes_{atom.name}")
            if positive and atom.symbol in actions and atom.symbol not in self.performs:
                name = self.performs[atom.symbol] = views.names.fresh(f"performs_{atom.name}")
                args = variables("x", len(atom.args))
                self.rules.append(
                    when_played(Rule(Term(name, args), (), sentence.position), Term(atom.name, args))
                )
        for sentence, conditions, effect in effects:
            action = head_of(sentence)
            called = (
                [Term(self.performs[action.symbol], action.args)] if action.symbol in self.performs else []
            )
            for head in self._heads_for(effect):
                rules = views.define(head, called, conditions, sentence)
                self.rules += rules if called else [when_played(rule, action) for rule in rules]

    @property
    def relations(self) -> list[Symbol]:
        """The relations that the rules define."""
        helpers = (*self.performs.items(), *self.removes.items())
        return [NEXT, *((name, arity) for (_, arity), name in helpers)]

    def _heads_for(self, effect: Literal) -> list[Term]:
        atom = effect.atom
        if not effect.positive:
            return [Term(self.removes[atom.symbol], atom.args)]
        called = [Term(self.performs[atom.symbol], atom.args)] if atom.symbol in self.performs else []
        return [*called, Term(NEXT[0], [atom])]

    def finished(self, rules: Sequence[Rule], domains: Domains, warnings: list[RulesError]) -> list[Rule]:
        """Return a game's rules with their frame rules, and with no action stored that an operation matches."""
        found, removes = [], set(self.removes.values())
        for rule in rules:
            if rule.head.name in removes and rule.unsafe_variables():
                message = "a fact that this deletes has a variable with no value, so nothing is deleted"
                warnings.append(RulesError(message, rule.position))
            else:
                found += self._unmatched(rule, domains) if rule.head.symbol == NEXT else [rule]
        origins: dict[Symbol, Rule] = {}
        for rule in (rule for rule in found if rule.head.symbol in (NEXT, INIT)):
            fact = rule.head.args[0]
            for symbol in sorted(domains.get((True, *INIT, 0), ())) if fact.is_variable else [fact.symbol]:
                origins.setdefault(symbol, rule)
        for (name, arity), rule in origins.items():
            fact = Term(name, variables("x", arity))
            body = [Literal(Term(TRUE[0], [fact]))]
            if fact.symbol in self.removes:
                body.append(Literal(Term(self.removes[fact.symbol], fact.args), positive=False))
            found.append(Rule(Term(NEXT[0], [fact]), tuple(body), rule.position))
        return found

    def _unmatched(self, rule: Rule, domains: Domains) -> list[Rule]:
        """The cases of a rule for `next` in which its fact matches the head of no operation."""
        found, pending, splits = [], [rule], 0
        while pending:
            rule = pending.pop()
            fact = rule.head.args[0]
            if fact in self.heads:
                continue
            others = self.heads if fact.variables() else self.general
            heads = [head for head in others if head.symbol == fact.symbol and unify(head, fact) is not None]
            matches = [(head, *_match(head, fact)) for head in heads]
            if any(head.substitute(binding) == fact for head, binding, _ in matches):
                continue
            open_parts = [fact] if fact.is_variable else [name for _, _, names in matches for name in names]
            if not open_parts:
                tests = (Term(DISTINCT[0], [fact, head.substitute(binding)]) for head, binding, _ in matches)
                found.append(replace(rule, body=(*rule.body, *map(Literal, tests))))
                continue
            splits += 1
            if splits > MAX_ALTERNATIVES:
                raise LimitError("this effect matches operations in too many ways", rule.position)
            places = [place for each in rule.body if each.binds for place in slots(each.atom)]
            sources = [domains.get(slot, set()) for slot, term in places if term == open_parts[0]]
            if not sources:
                found.append(rule)  # which is unsafe, and is reported as that
            for name, arity in sorted(set.intersection(*sources), reverse=True) if sources else ():
                value = Term(name, [variable("x", f"{splits};{index}") for index in range(arity)])
                pending.append(rule.substitute({open_parts[0]: value}))
        return found


def _match(head: Term, fact: Term) -> tuple[dict[Term, Term], list[Term]]:
    """What each variable of a head first stands against, and the fact's variables that stand against other parts."""
    binding: dict[Term, Term] = {}
    open_parts, pairs = [], [(head, fact)]
    while pairs:
        general, part = pairs.pop()
        if general.is_variable:
            binding.setdefault(general, part)
        elif part.is_variable:
            open_parts.append(part)
        else:
            pairs += zip(general.args, part.args, strict=True)
    return binding, open_parts
