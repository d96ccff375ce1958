"""Unsafe rules that other reasoners accept, rewritten as safe rules that mean the same to them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gdl.errors import RulesError
from gdl.language.dependencies import needed
from gdl.language.normalise import Parsed, normalise
from gdl.language.parser import Sentence
from gdl.language.rules import DISTINCT, GOAL, INIT, LEGAL, ROLE, SEES, TARGETS, Literal, Rule
from gdl.language.terms import Term
from gdl.language.translation.helpers import CONNECTIVES, Names, canonical, check_growth, negation, subject

_ABOUT_A_ROLE = (LEGAL, GOAL, SEES)
_DECLARATIONS = {"base", "input"}


class Idioms:
    """Rewrites the sentences of one game.

    Args:
        parsed: Each sentence with its rules.
        names: What gives helpers their names.
        warnings: Where to add a warning for each rewriting.
        binds_equals: Whether an equality gives a variable its value, as `=` does. KIF has no such thing.
    """

    def __init__(
        self, parsed: Sequence[Parsed], names: Names, warnings: list[RulesError], *, binds_equals: bool
    ) -> None:
        self.parsed, self.names, self.warnings, self.binds_equals = parsed, names, warnings, binds_equals
        rules = [rule for _, rules in parsed for rule in rules]
        played = {rule.head.name for rule in needed(rules, [ROLE, INIT, *TARGETS.values()])}
        self.has_roles = ROLE[0] in played
        self.unread = _DECLARATIONS - played
        self.helpers: dict[Term, str] = {}

    def rewritten(self) -> list[Parsed]:
        """Return the sentences, with each idiom rewritten. What is unsafe for another reason stays so."""
        found = []
        for sentence, rules in self.parsed:
            if not any(rule.unsafe_variables() for rule in rules):
                found.append((sentence, rules))
            elif rules[0].head.name in self.unread:
                found.append((sentence, self.safe_declarations(sentence, rules)))
            else:
                found += [(each, self.bound(each)) for each in self.scoped(sentence)]
        return found

    def safe_declarations(self, sentence: Sentence, rules: list[Rule]) -> list[Rule]:
        """Return those of a `base` or `input` sentence's rules that are safe."""
        rules = self.with_equals(rules)
        for name in [name for rule in rules for name in rule.unsafe_variables()][:1]:
            consequence = f"this '{rules[0].head.name}' is left out, which does not affect play"
            self.warn(sentence, name, f"is unsafe, so {consequence}")
        return [rule for rule in rules if not rule.unsafe_variables()]

    def bound(self, sentence: Sentence) -> list[Rule]:
        """Return a sentence's rules, in which a role that nothing binds is every role. A move has to be bound."""
        rules = self.with_equals(normalise(sentence))
        for index, rule in enumerate(rules):
            is_about_a_role = self.has_roles and rule.head.symbol in _ABOUT_A_ROLE
            if is_about_a_role and (role := rule.head.args[0]) in rule.unsafe_variables():
                if rule.head.symbol == LEGAL and role in rule.head.args[1].variables():
                    continue
                self.warn(sentence, role, "is bound by no literal, so it is read as every role")
                rules[index] = replace(rule, body=(Literal(Term(ROLE[0], [role])), *rule.body))
        return rules

    def with_equals(self, rules: list[Rule]) -> list[Rule]:
        """Return the rules, with equalities solved where a variable needs that."""
        solved = []
        for rule in rules:
            if self.binds_equals and rule.unsafe_variables():
                check_growth(rule)
                solved.append(rule.without_equalities())
            else:
                solved.append(rule)
        return [rule for rule in solved if rule]

    def scoped(self, sentence: Sentence) -> list[Sentence]:
        """Return a sentence in which no variable stands only inside one `not`, and then those of its helpers."""
        if sentence.term.name != "<=":
            return [sentence]
        head, *body = sentence.term.args
        uses = _uses(sentence.term)
        binders = [atom for part in body for atom in _conjuncts(part) if _binds(atom)]
        helpers: list[Term] = []

        def rewritten(formula: Term) -> Term:
            if formula.name.lower() not in CONNECTIVES:
                return formula
            parts = [rewritten(part) for part in formula.args]
            if formula.name.lower() != "not" or parts[0].name.lower() == DISTINCT[0]:
                return Term(formula.name, parts)
            inside = _uses(formula)
            shared = [name for name in parts[0].variables() if inside[name] < uses[name]]
            local = [name for name in parts[0].variables() if name not in shared]
            for name in [name for name in local if not name.startswith("?_") and ";" not in name][:1]:
                self.warn(sentence, name, "stands only inside this 'not', which is read as 'there is none'")
            if not local:
                return negation(parts[0])
            return negation(self.helper(replace(sentence, term=parts[0]), shared, binders, helpers))

        term = Term("<=", [head, *map(rewritten, body)])
        return [replace(sentence, term=each) for each in (term, *helpers)]

    def helper(self, formula: Sentence, shared: list[Term], binders: list[Term], new: list[Term]) -> Term:
        """Return an atom over the `shared` variables that holds where a formula does, and add its rule to `new`.

        Where the formula only tests one of those variables, the `binders` that hold it give it its values.
        """
        head = Term(";", shared)
        rules = normalise(replace(formula, term=Term("<=", [head, formula.term])))
        tested = {name for rule in rules for name in rule.unsafe_variables()}
        body = [*(atom for atom in binders if tested.intersection(atom.variables())), formula.term]
        key = canonical(Term("<=", [head, *body]))
        if key not in self.helpers:
            self.helpers[key] = self.names.fresh(f"any_{subject(formula.term)}")
            new.append(Term("<=", [Term(self.helpers[key], shared), *body]))
        return Term(self.helpers[key], shared)

    def warn(self, sentence: Sentence, name: Term, reading: str) -> None:
        """Add a warning about a variable."""
        self.warnings.append(RulesError(f"{sentence.spelling(name)} {reading}", sentence.locate(name)))


def _uses(term: Term) -> Counter[Term]:
    return Counter(part for part in term.walk() if part.is_variable)


def _conjuncts(formula: Term) -> Iterator[Term]:
    if formula.name.lower() != "and":
        yield formula
        return
    for part in formula.args:
        yield from _conjuncts(part)


def _binds(formula: Term) -> bool:
    return formula.name.lower() not in (*CONNECTIVES, DISTINCT[0]) and not formula.name.startswith(";")
