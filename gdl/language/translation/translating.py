"""A game's text, in any syntax, to sentences and their plain rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdl.errors import Error, LimitError, RulesError
from gdl.language.clauses.grammars import ASP, INFIX, Grammar
from gdl.language.dependencies import needed
from gdl.language.normalise import Parsed, normalise_all
from gdl.language.parser import Reader, Sentence
from gdl.language.rules import DISTINCT, INIT, ROLE, TARGETS, Rule, sentences
from gdl.language.source import SourceText
from gdl.language.terms import MAX_DEPTH
from gdl.language.translation import turns
from gdl.language.translation.arithmetic import is_built_in
from gdl.language.translation.gamemaster.game import gamemaster_rules, is_gamemaster
from gdl.language.translation.helpers import Names, readable
from gdl.language.translation.idioms import Idioms
from gdl.language.translation.lowering.calls import Calls, in_gdl_order
from gdl.language.translation.lowering.tables import with_tables
from gdl.language.translation.reading.formulas import read_sentences
from gdl.language.translation.reading.syntaxes import grammar_of

_ROOTS = (ROLE, INIT, *TARGETS.values())
_PROLOG_ONLY = {
    *("findall", "setof", "bagof", "forall", "aggregate_all", "between", "succ", "plus", "member", "length"),
    *("append", "call", "once", "dif", "var", "nonvar", "ground", "atom", "number", "integer", "is"),
    *("assert", "asserta", "assertz", "retract", "retractall", "random", "random_between", "write"),
}
"""Predicates that Prolog has without their being defined."""


class Translation(NamedTuple):
    """What a text means."""

    parsed: list[Parsed]
    warnings: list[RulesError]
    syntax: str
    """"kif", "infix", "prolog", "asp" or "gamemaster"."""
    is_plain: bool
    """Whether the text is KIF that says just what its rules do."""


def translate(text: str, path: str, reader: Reader) -> Translation:
    """Return what a game's text means, and add its faults to the errors of `reader`.

    In KIF each faulty sentence is left out. In another syntax the first fault leaves no rules at all.

    Raises:
        LimitError: If the text or its translation passes a limit of size.
        RulesError: If it is not text at all.
    """
    source = SourceText(text, path)
    grammar = grammar_of(source.text)
    warnings: list[RulesError] = []
    if grammar is None:
        written = normalise_all(reader.read(text, path), reader.errors)
        names = Names(sentence.term for sentence, _ in written)
        parsed = Idioms(written, names, warnings, binds_equals=False).rewritten()
        return Translation(parsed, warnings, "kif", is_plain=not warnings and parsed == written)
    syntax = {INFIX.title: "infix", ASP.title: "asp"}.get(grammar.title, "prolog")
    try:
        read = read_sentences(source, grammar)
        names = Names(sentence.term for sentence in read)
        if grammar is INFIX and is_gamemaster(read):
            syntax, rules = "gamemaster", gamemaster_rules(read, names, warnings)
        else:
            rules = _gdl_rules(read, grammar, names, warnings)
    except RecursionError:  # equalities can nest terms deeper than any one that is written
        raise LimitError(f"the terms of {path} nest deeper than the limit of {MAX_DEPTH}") from None
    except RulesError as error:
        reader.errors.append(error)
        return Translation([], [], syntax, is_plain=False)
    origins = {sentence.position: sentence for sentence in read}
    groups = sentences(map(readable, rules))
    parsed = [(origins[group[0].position], list(group)) for group in groups if group[0].position]
    reader.learn_spellings(atom for group in groups for rule in group for atom in rule.atoms())
    return Translation(parsed, warnings, syntax, is_plain=False)


def _gdl_rules(
    read: Sequence[Sentence], grammar: Grammar, names: Names, warnings: list[RulesError]
) -> list[Rule]:
    """The rules of a game that has GDL's meaning in another syntax."""
    errors: list[RulesError] = []
    parsed = normalise_all(read, errors)
    if errors:
        raise errors[0]
    parsed = [(sentence, own) for sentence, own in parsed if own and own[0].head.symbol != DISTINCT]
    is_prolog = grammar not in (INFIX, ASP)
    if is_prolog and (error := min(_library_calls(parsed), key=Error.place, default=None)):
        raise error
    rules = [
        rule for _, own in Idioms(parsed, names, warnings, binds_equals=True).rewritten() for rule in own
    ]
    if grammar is not INFIX and turns.leaves_turns_to_control(rules):
        rules = turns.with_turns(rules, names, warnings)
    has_arithmetic = any(is_built_in(atom) for rule in rules for atom in rule.atoms())
    if has_arithmetic or (is_prolog and any(rule.unsafe_variables() for rule in needed(rules, _ROOTS))):
        return with_tables(Calls([in_gdl_order(rule) for rule in rules], _ROOTS, names), names, warnings)
    return rules


def _library_calls(parsed: Sequence[Parsed]) -> Iterator[RulesError]:
    """An error for each call of a predicate that only Prolog defines, which would otherwise never hold."""
    defined = {rule.head.name for _, rules in parsed for rule in rules}
    for sentence, rules in parsed:
        for name, arity in (relation for rule in rules for relation in rule.relations()):
            if arity and name in _PROLOG_ONLY and name not in defined:
                yield RulesError(f"Prolog's {name}/{arity} has no counterpart in GDL", sentence.locate(name))
