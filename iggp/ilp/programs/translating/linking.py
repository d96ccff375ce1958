"""Joining programs to a task: what each of their predicates refers to.

A name means the first of these that there is: a predicate of the game, a helper in the same file, a helper in
another file, a type, a predicate of Prolog's library. Anything else is an error.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gdl import DISTINCT, DOES, TRUE, Literal, Rule, RulesError, Symbol, Term, needed
from iggp.dataset.atoms import KEYWORDS, flat_symbol, keyword_of
from iggp.ilp.programs import names
from iggp.ilp.programs.computing import library
from iggp.ilp.programs.program import Program, warn
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import DIF, MUST_BE_BOUND, is_anonymous, is_plain
from iggp.ilp.programs.reading.spellings import is_protected
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT
from iggp.ilp.programs.translating import folding, ids, modes
from iggp.ilp.programs.vocabulary import Vocabulary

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
    programs: Sequence[Program], vocabulary: Vocabulary, *, with_ids: bool = False
) -> list[ids.SeparatedRules]:
    """Return each program's rules in the game's spelling, with no ids and no predicates from exports.

    Args:
        programs: Prolog or ASP programs, which may share helpers.
        vocabulary: The task's predicates.
        with_ids: Whether the programs are known to have ids. Otherwise that is found out for each.

    Raises:
        RulesError: If a program redefines what it may not, or its ids have no meaning.
    """
    parts = [_respelled(program, vocabulary) for program in programs]
    having = [rules for rules in parts if with_ids or ids.have_ids(rules, vocabulary)]
    return [
        ids.without_ids(rules, vocabulary, [rule for other in having if other is not rules for rule in other])
        if rules in having
        else ids.SeparatedRules(rules, [])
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
    return [folding.fold(r.map_atoms(vocabulary.respell), vocabulary, program.defined) for r in program.rules]


def helper_name(name: str, vocabulary: Vocabulary) -> str:
    """Return a name for the helper `name` that no game has, nor a program for another target than `vocabulary`'s."""
    return f"{vocabulary.target[0]}.{names.spell(name)}"


def link(programs: Sequence[Program], vocabulary: Vocabulary) -> Linked:
    """Return the rules of the Prolog and ASP `programs` that the target of `vocabulary` needs.

    Raises a `RulesError` for a predicate that has no meaning, or that the programs may not define.
    """
    parts = plain_rules(programs, vocabulary)
    general = [rule for part in parts for rule in part.rules]
    defined = [_helpers(program, part, vocabulary) for program, part in zip(programs, parts, strict=True)]
    owners = Counter(symbol for symbols in defined for symbol in symbols)
    shared = {symbol: helper_name(symbol[0], vocabulary) for symbol in owners if owners[symbol] == 1}
    rules, asp, known = [], [], set()
    for number, (program, part, own) in enumerate(zip(programs, parts, defined, strict=True), 1):
        private = {s: f"{helper_name(s[0], vocabulary)}.{number}" for s in own if s not in shared}
        linker = _Linker(vocabulary, shared | private, program.language)
        linked = list(map(linker.rule, part.rules))
        rules += linked
        asp += linked if program.language == "asp" else []
        facts = [Rule(linker.atom(fact)) for s in sorted(own) for fact in vocabulary.statics.get(s, ())]
        stated = set(linked) if facts else set()  # a fact that the program repeats must not count twice
        rules += [fact for fact in facts if fact not in stated]
        known |= {(name, arity) for (_, arity), name in linker.helpers.items()}
    particular = [pair for part in parts for pair in part.particular]
    cyclic = _cyclic([rule for rule in asp if not vocabulary.is_target(rule.head.symbol)])
    used = needed(rules, [*filter(vocabulary.is_target, vocabulary.varying), *cyclic])
    _check_heads(general, bool(used or particular), vocabulary)
    for rule in used:
        for symbol in rule.relations():
            if symbol not in known and not symbol[0].startswith(";"):
                _check_given(symbol, rule, vocabulary)
    _check_particular(general, particular, vocabulary)
    return Linked(used, particular, _is_nested(general, vocabulary), cyclic)


def _cyclic(helpers: Sequence[Rule]) -> list[Symbol]:
    """The helpers that recurse through a negation. All their atoms must be found, to see if any is a paradox."""
    recursive = modes.recursive(helpers)
    looping = [rule for rule in helpers if rule.head.symbol in recursive]
    negating = [r for r in looping if any(a.symbol in recursive for a, holds in r.body if not holds)]
    for rule in looping:
        inner = (
            each
            for goal in formulas.gathered(rule.body)
            if not isinstance(goal, Literal)
            for each in goal.parts
        )
        if any(each.atom.symbol in recursive for part in inner for each in formulas.walk(part)):
            raise RulesError("cannot evaluate recursion through an aggregate or a condition", rule.position)
    if not all(map(is_plain, needed(helpers, [rule.head.symbol for rule in negating]))):
        message = "cannot evaluate recursion through negation beside arithmetic or aggregates"
        raise RulesError(message, negating[0].position)
    sensitive = modes.sensitive(helpers) if negating else set()
    for rule in negating:
        if rule.head.symbol in sensitive:
            message = "cannot evaluate recursion through negation"
            raise RulesError(f"{message} unless atoms bind all of the head's variables", rule.position)
    return [rule.head.symbol for rule in negating]


def _is_nested(rules: Sequence[Rule], vocabulary: Vocabulary) -> bool:
    """Whether the rules write a fact or move as a term, either in its atom or in place of any flat name."""
    atoms = [atom for rule in rules for atom in rule.atoms()]
    joined = [vocabulary.flat(a).symbol for a in atoms if a.symbol in KEYWORDS and a.args and a.args[-1].args]
    if any(symbol in vocabulary.varying or not vocabulary.types for symbol in joined):
        return True
    if any(atom.symbol in vocabulary.varying and atom.symbol not in KEYWORDS for atom in atoms):
        return False
    functors = {part.symbol for atom in atoms for arg in atom.args for part in arg.walk() if part.args}
    return any(flat_symbol(each, functor) in vocabulary.varying for each in KEYWORDS for functor in functors)


def _check_particular(
    general: list[Rule], particular: list[tuple[Term, Rule]], vocabulary: Vocabulary
) -> None:
    """Refuse a clause about one example of the task's file that a general rule would read."""
    read = {vocabulary.flat(atom).symbol for rule in general for atom, _ in rule.body}
    for example, rule in particular:
        if vocabulary.flat(rule.head).symbol in read and example in vocabulary.examples:
            message = f"cannot evaluate rules that read a clause about the one example {example}"
            raise RulesError(message, rule.position)


def _helpers(program: Program, part: ids.SeparatedRules, vocabulary: Vocabulary) -> set[Symbol]:
    """The predicates that a program makes up or adds to."""
    heads = {rule.head.symbol for rule in part.rules}
    empty = program.defined - {rule.head.symbol for rule in program.rules}
    symbols = heads | {symbol for symbol in empty if not vocabulary.is_given(symbol)}
    return {symbol for symbol in symbols if not vocabulary.is_target(symbol)}


class _Linker(NamedTuple):
    """Resolves the predicates of one program, given the new name of each helper that it can see."""

    vocabulary: Vocabulary
    helpers: dict[Symbol, str]
    language: str

    def rule(self, rule: Rule) -> Rule:
        """The rule with its predicates resolved, and for ASP in an order in which Prolog would agree."""
        rule = rule.map_atoms(self.atom)
        return _ordered(rule, self.vocabulary) if self.language == "asp" and is_plain(rule) else rule

    def atom(self, atom: Term) -> Term:
        if atom.name.startswith(";"):
            return atom
        if atom.symbol not in self.helpers:
            atom = self.vocabulary.flat(atom)
        if atom.symbol in self.helpers:
            return Term(self.helpers[atom.symbol], atom.args)
        inequalities = {WRITTEN_DISTINCT: DISTINCT} if self.language == "asp" else _PROLOG_INEQUALITIES
        if atom.name in inequalities and len(atom.args) == 2 and atom.symbol not in self.vocabulary.statics:
            return Term(inequalities[atom.name][0], atom.args)
        return Term(f";{atom.name.lower()}", atom.args) if self.is_from_library(atom) else atom

    def is_from_library(self, atom: Term) -> bool:
        if self.language != "prolog" or self.vocabulary.is_given(atom.symbol) or atom.symbol == DISTINCT:
            return False
        is_type = len(atom.args) == 1 and folding.type_named(atom.name, self.vocabulary)
        return not (is_type or keyword_of(atom.name)) and library.provides(atom.name.lower(), len(atom.args))


def _ordered(rule: Rule, vocabulary: Vocabulary) -> Rule:
    """An ASP rule with all that binds before all that tests, which must then be bound."""
    body = [each for each in rule.body if each.positive != each.is_comparison]
    body.sort(key=lambda each: not (each.is_comparison or vocabulary.is_given(each.atom.symbol)))
    for test in (each for each in rule.body if each.positive == each.is_comparison):
        named = [each for each in test.atom.variables() if test.is_comparison or not is_anonymous(each)]
        body += [*(Literal(Term(MUST_BE_BOUND[0], [each])) for each in named), test]
    return Rule(rule.head, tuple(body), rule.position)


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
            if keyword_of(name) == vocabulary.target:
                warn(str(RulesError(message, rule.position)))
    if rules and not useful and not any(keyword_of(each[0]) or vocabulary.is_given(each) for each in heads):
        raise RulesError(f"the program defines none of the task's predicates: {wanted}", rules[0].position)


def _check_given(symbol: Symbol, rule: Rule, vocabulary: Vocabulary) -> None:
    """Refuse a predicate that `rule` reads, unless the task gives it exactly one meaning."""
    name, arity = symbol
    is_static, is_shown = symbol in vocabulary.statics, keyword_of(name) in (TRUE, DOES, vocabulary.target)
    if symbol in vocabulary.varying and is_static and is_shown and symbol not in KEYWORDS:
        raise RulesError(f"{name}/{arity} is both a static relation and part of the examples", rule.position)
    if symbol in vocabulary.varying and not (is_static or is_shown):
        message = f"cannot evaluate {name}/{arity}: it is another task's, and the program must define it"
        raise RulesError(message, rule.position)
    if vocabulary.is_given(symbol) or (arity == 1 and folding.type_named(name, vocabulary)):
        return
    given = (*vocabulary.statics, *vocabulary.varying, *vocabulary.declared)
    arities = sorted({count for other, count in given if other == name})
    if not (vocabulary.types or arities) and keyword_of(name) in (TRUE, DOES):
        warn(f"no example has {name}/{arity}, so it is false")
        return
    raise undefined(symbol, rule, vocabulary, f"the game has {name}/{arities[0]}" if arities else "")


def undefined(symbol: Symbol, rule: Rule, vocabulary: Vocabulary, hint: str = "") -> RulesError:
    """Return the error for the predicate `symbol`, which `rule` reads and `vocabulary` lacks, with any `hint`."""
    message = f"cannot evaluate {symbol[0]}/{symbol[1]}: neither the program nor the game defines it"
    hint = hint or ("" if vocabulary.types else "the game's types were not found")
    return RulesError(f"{message} ({hint})" if hint else message, rule.position)
