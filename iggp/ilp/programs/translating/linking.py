"""Joining programs to a task: what each of their predicates refers to.

A name means the first of these that there is: a predicate of the game, a helper in the same file, a helper in
another file, a type. Anything else is an error.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from gdl import DISTINCT, DOES, TRUE, GameWarning, Literal, Rule, RulesError, Symbol, Term, needed
from iggp.dataset.atoms import KEYWORDS
from iggp.ilp.programs import names
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.reading.spellings import is_protected
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT, is_anonymous
from iggp.ilp.programs.translating import folding, ids, modes
from iggp.ilp.programs.translating.modes import BUILT_IN, DIF, MUST_BE_BOUND
from iggp.ilp.programs.vocabulary import Vocabulary, keyword

_PROLOG_INEQUALITIES = {WRITTEN_DISTINCT: DIF, "dif": DIF}


class Linked(NamedTuple):
    """Flat rules with no ids, to be read from left to right. Helpers have names that no game uses."""

    rules: list[Rule]
    particular: list[tuple[Term, Rule]]
    """The rules that are about one example, each with that example's id."""
    nested: bool
    """Whether they spell `true(cell(X))` for `true_cell(X)`, so that `true(F)` is about every fact."""
    cyclic: list[Symbol]
    """ASP helpers that may read their own negation. Even unused, they can leave a program with no answer set."""


def plain_rules(
    programs: Sequence[Program], vocabulary: Vocabulary, with_ids: bool = False
) -> list[ids.Separated]:
    """Each Prolog or ASP program's rules in the game's spelling, with no ids and no predicates from exports.

    Whether a program has ids is found out, unless it is known to be `with_ids`.
    """
    parts = [_respelled(program, vocabulary) for program in programs]
    having = [rules for rules in parts if with_ids or ids.have_ids(rules, vocabulary)]
    return [
        ids.without_ids(rules, vocabulary, [rule for other in having if other is not rules for rule in other])
        if rules in having
        else ids.Separated(rules, [])
        for rules in parts
    ]


def _respelled(program: Program, vocabulary: Vocabulary) -> list[Rule]:
    """The rules in the game's letter case, which must leave the program's own predicates apart."""
    spellings: dict[Symbol, str] = {}
    for name, arity in sorted(program.defined):
        symbol = vocabulary.respell(Term(name)).name, arity
        if program.language == "prolog" and is_protected(name, arity) and not vocabulary.is_given(symbol):
            position = next((rule.position for rule in program.rules if rule.head.symbol == symbol), None)
            raise RulesError(f"cannot define {name}/{arity}: it is built into Prolog", position)
        if spellings.setdefault(symbol, name) != name and not vocabulary.is_given(symbol):
            raise RulesError(f"{name} and {spellings[symbol]} both spell the game's {symbol[0]}: rename one")
    return [folding.fold(rewrite(r, vocabulary.respell), vocabulary, program.defined) for r in program.rules]


def rewrite(rule: Rule, change: Callable[[Term], Term]) -> Rule:
    """The rule with each of its atoms changed."""
    body = tuple(Literal(change(atom), positive) for atom, positive in rule.body)
    return Rule(change(rule.head), body, rule.position)


def helper_name(name: str, vocabulary: Vocabulary) -> str:
    """A name for a program's helper that neither a game nor a program for another target has."""
    return f"{vocabulary.target[0]}.{names.spell(name)}"


def link(programs: Sequence[Program], vocabulary: Vocabulary) -> Linked:
    """Return the rules that the target needs, from Prolog and ASP programs.

    Raises a `RulesError` for a predicate that has no meaning, or that the programs may not define.
    """
    parts = plain_rules(programs, vocabulary)
    nested = _is_nested([rule for part in parts for rule in part.general], vocabulary)
    defined = [_helpers(program, part, vocabulary) for program, part in zip(programs, parts, strict=True)]
    owners = Counter(symbol for symbols in defined for symbol in symbols)
    shared = {symbol: helper_name(symbol[0], vocabulary) for symbol in owners if owners[symbol] == 1}
    rules, asp, known = [], [], set(BUILT_IN)
    for number, (program, part, own) in enumerate(zip(programs, parts, defined, strict=True), 1):
        private = {s: f"{helper_name(s[0], vocabulary)}.{number}" for s in own if s not in shared}
        linker = _Linker(vocabulary, shared | private, program.language)
        linked = list(map(linker.rule, part.general))
        rules += linked
        asp += linked if program.language == "asp" else []
        rules += [Rule(linker.atom(fact)) for s in sorted(own) for fact in vocabulary.statics.get(s, ())]
        known |= {(name, arity) for (_, arity), name in linker.helpers.items()}
    particular = [pair for part in parts for pair in part.particular]
    cyclic = _cyclic([rule for rule in asp if not vocabulary.is_target(rule.head.symbol)])
    used = needed(rules, [*filter(vocabulary.is_target, vocabulary.varying), *cyclic])
    _check_heads([rule for part in parts for rule in part.general], bool(used or particular), vocabulary)
    for rule in used:
        for symbol in rule.relations():
            if symbol not in known:
                _check_given(symbol, rule, vocabulary)
    _check_particular(parts, vocabulary)
    return Linked(used, particular, nested, cyclic)


def _cyclic(helpers: Sequence[Rule]) -> list[Symbol]:
    """The helpers that recurse through a negation. All their atoms must be found, to see if any is a paradox."""
    recursive = modes.recursive(helpers)
    negating = [
        rule
        for rule in helpers
        if rule.head.symbol in recursive and any(a.symbol in recursive for a, holds in rule.body if not holds)
    ]
    sensitive = modes.sensitive(helpers) if negating else set()
    for rule in negating:
        if rule.head.symbol in sensitive:
            message = (
                "cannot evaluate recursion through negation unless atoms bind all of the head's variables"
            )
            raise RulesError(message, rule.position)
    return [rule.head.symbol for rule in negating]


def _is_nested(rules: Sequence[Rule], vocabulary: Vocabulary) -> bool:
    """Whether the rules write a fact or move as a term, either in its atom or in place of any flat name."""
    atoms = [atom for rule in rules for atom in (rule.head, *(each for each, _ in rule.body))]
    joined = [vocabulary.flat(a).symbol for a in atoms if a.symbol in KEYWORDS and a.args and a.args[-1].args]
    if any(symbol in vocabulary.varying or not vocabulary.types for symbol in joined):
        return True
    if any(atom.symbol in vocabulary.varying and atom.symbol not in KEYWORDS for atom in atoms):
        return False
    functors = {part.symbol for atom in atoms for arg in atom.args for part in arg.walk() if part.args}
    return any((f"{k}_{f}", n - 1 + m) in vocabulary.varying for k, n in KEYWORDS for f, m in functors)


def _check_particular(parts: Sequence[ids.Separated], vocabulary: Vocabulary) -> None:
    """Refuse a clause about one example of the task's file that a general rule would read."""
    read = {vocabulary.flat(a).symbol for part in parts for rule in part.general for a, _ in rule.body}
    for example, rule in (pair for part in parts for pair in part.particular):
        if vocabulary.flat(rule.head).symbol in read and example in vocabulary.examples:
            message = f"cannot evaluate rules that read a clause about the one example {example}"
            raise RulesError(message, rule.position)


def _helpers(program: Program, part: ids.Separated, vocabulary: Vocabulary) -> set[Symbol]:
    """The predicates that a program makes up or adds to."""
    heads = {rule.head.symbol for rule in part.general}
    empty = program.defined - {rule.head.symbol for rule in program.rules}
    symbols = heads | {symbol for symbol in empty if not vocabulary.is_given(symbol)}
    return {symbol for symbol in symbols if not vocabulary.is_target(symbol)}


class _Linker(NamedTuple):
    vocabulary: Vocabulary
    helpers: dict[Symbol, str]
    language: str

    def rule(self, rule: Rule) -> Rule:
        """The rule with its predicates resolved, and for ASP in an order in which Prolog would agree."""
        body = [Literal(self.atom(atom), positive) for atom, positive in rule.body]
        if self.language == "asp":
            body = _ordered(body, self.vocabulary)
        return Rule(self.atom(rule.head), tuple(body), rule.position)

    def atom(self, atom: Term) -> Term:
        if atom.symbol not in self.helpers:
            atom = self.vocabulary.flat(atom)
        if atom.symbol in self.helpers:
            return Term(self.helpers[atom.symbol], atom.args)
        inequalities = {WRITTEN_DISTINCT: DISTINCT} if self.language == "asp" else _PROLOG_INEQUALITIES
        if atom.name in inequalities and len(atom.args) == 2 and atom.symbol not in self.vocabulary.statics:
            return Term(inequalities[atom.name][0], atom.args)
        return atom


def _ordered(body: Collection[Literal], vocabulary: Vocabulary) -> list[Literal]:
    """An ASP body with all that binds before all that tests, which must then be bound."""
    binding = [each for each in body if each.positive != each.is_comparison]
    ordered = sorted(
        binding, key=lambda each: not (each.is_comparison or vocabulary.is_given(each.atom.symbol))
    )
    for test in (each for each in body if each.positive == each.is_comparison):
        named = [each for each in test.atom.variables() if test.is_comparison or not is_anonymous(each)]
        ordered += [*(Literal(Term(MUST_BE_BOUND[0], [each])) for each in named), test]
    return ordered


def _check_heads(rules: list[Rule], useful: bool, vocabulary: Vocabulary) -> None:
    """Catch rules that were surely meant to count, and would not."""
    read = {symbol for rule in rules for symbol in rule.relations()}
    heads = {vocabulary.flat(rule.head).symbol: rule for rule in reversed(rules)}
    wanted = ", ".join(f"{name}/{arity}" for name, arity in vocabulary.sub_targets)
    for (name, arity), rule in heads.items():
        if vocabulary.is_background((name, arity)):
            raise RulesError(f"{name}/{arity} comes from the examples, and cannot be defined", rule.position)
        if (name, arity) not in read and not vocabulary.is_given((name, arity)):
            message = f"{name}/{arity} is never used, and the task's predicates are {wanted}"
            if any(name == other for other, _ in vocabulary.sub_targets):
                raise RulesError(message, rule.position)
            if keyword(name) == vocabulary.target:
                warnings.warn(str(RulesError(message, rule.position)), GameWarning, stacklevel=1)
    if rules and not useful and not any(keyword(each[0]) or vocabulary.is_given(each) for each in heads):
        raise RulesError(f"the program defines none of the task's predicates: {wanted}", rules[0].position)


def _check_given(symbol: Symbol, rule: Rule, vocabulary: Vocabulary) -> None:
    name, arity = symbol
    is_static, is_shown = symbol in vocabulary.statics, keyword(name) in (TRUE, DOES, vocabulary.target)
    if symbol in vocabulary.varying and is_static and is_shown and symbol not in KEYWORDS:
        raise RulesError(f"{name}/{arity} is both a static relation and part of the examples", rule.position)
    if symbol in vocabulary.varying and not (is_static or is_shown):
        message = f"cannot evaluate {name}/{arity}: it is another task's, and the program must define it"
        raise RulesError(message, rule.position)
    if vocabulary.is_given(symbol) or (arity == 1 and folding.type_named(name, vocabulary)):
        return
    given = (*vocabulary.statics, *vocabulary.varying, *vocabulary.declared)
    arities = sorted({count for other, count in given if other == name})
    if not (vocabulary.types or arities) and keyword(name) in (TRUE, DOES):
        warnings.warn(f"no example has {name}/{arity}, so it is false", GameWarning, stacklevel=1)
        return
    raise undefined(symbol, rule, vocabulary, f"the game has {name}/{arities[0]}" if arities else "")


def undefined(symbol: Symbol, rule: Rule, vocabulary: Vocabulary, hint: str = "") -> RulesError:
    """The error for a predicate that has no meaning."""
    message = f"cannot evaluate {symbol[0]}/{symbol[1]}: neither the program nor the game defines it"
    hint = hint or ("" if vocabulary.types else "the game's types were not found")
    return RulesError(f"{message} ({hint})" if hint else message, rule.position)
