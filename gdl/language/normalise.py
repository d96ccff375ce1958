"""A sentence as plain rules: `or`, `and` and `not` are multiplied out.

>>> from gdl.language.parser import parse
>>> [str(rule) for rule in normalise(parse("(<= p (not (and q r)))")[0])]
['(<= p (not q))', '(<= p (not r))']
"""

from collections.abc import Iterable
from itertools import chain, product
from math import prod
from typing import TypeAlias

from gdl.errors import LimitError, RulesError
from gdl.language.parser import Sentence
from gdl.language.rules import DISTINCT, KEYWORDS, Literal, Rule
from gdl.language.terms import Term

MAX_ALTERNATIVES = 1024
"""How many rules one sentence may multiply out to."""

MAX_RULES = 200_000
"""How many rules all the sentences together may multiply out to."""

Parsed: TypeAlias = tuple[Sentence, list[Rule]]

_CONNECTIVES = {"<=", "and", "or", "not"}


def normalise_all(sentences: Iterable[Sentence], errors: list[RulesError]) -> list[Parsed]:
    """Return each sentence with its rules, and add the error of each that has no meaning to `errors`.

    Raises:
        LimitError: If the rules are more than `MAX_RULES`.
    """
    parsed, total = [], 0
    for sentence in sentences:
        try:
            parsed.append((sentence, normalise(sentence)))
        except RulesError as error:
            errors.append(error)
            continue
        total += len(parsed[-1][1])
        check_total(total, sentence)
    return parsed


def check_total(rules: int, last: Sentence) -> None:
    """Raise a `LimitError` if the sentences up to one have more than `MAX_RULES` rules."""
    if rules > MAX_RULES:
        raise LimitError(f"the game passes the limit of {MAX_RULES:,} rules here", last.position)


def normalise(sentence: Sentence) -> list[Rule]:
    """Return the rules that together mean what a sentence means.

    Raises:
        RulesError: If the sentence is not a fact or a rule, or multiplies out to more than `MAX_ALTERNATIVES` rules.
    """
    term = sentence.term
    head, *body = term.args if term.name == "<=" and term.args else (term,)
    head = _atom(head, sentence)
    if head.name in ("true", "does"):
        message = f"'{head.name}' can only be read, in the body of a rule"
        raise RulesError(message, sentence.locate(head.name))
    alternatives = _all_of([_alternatives(part, True, sentence) for part in body], sentence)
    return [Rule(head, tuple(dict.fromkeys(literals)), sentence.position) for literals in alternatives]


def _alternatives(formula: Term, positive: bool, sentence: Sentence) -> list[tuple[Literal, ...]]:
    """The conjunctions, any one of which makes the formula true, or false if it is not `positive`."""
    name = formula.name.lower()
    arity = {"not": 1, DISTINCT[0]: DISTINCT[1]}.get(name, len(formula.args))
    if arity != len(formula.args):
        message = f"'{name}' takes {'one argument' if arity == 1 else 'two arguments'}: {formula}"
        raise RulesError(message, sentence.locate(name))
    if name == "not":
        return _alternatives(formula.args[0], not positive, sentence)
    if name not in ("and", "or"):
        return [(Literal(_atom(formula, sentence), positive),)]
    parts = [_alternatives(part, positive, sentence) for part in formula.args]
    if (name == "and") == positive:
        return _all_of(parts, sentence)
    _check_size(sum(map(len, parts)), sentence)
    return list(chain(*parts))


def _all_of(parts: list[list[tuple[Literal, ...]]], sentence: Sentence) -> list[tuple[Literal, ...]]:
    _check_size(prod(map(len, parts)), sentence)
    return [tuple(chain(*choice)) for choice in product(*parts)]


def _check_size(alternatives: int, sentence: Sentence) -> None:
    if alternatives > MAX_ALTERNATIVES:
        message = f"this rule's 'or's multiply out past the limit of {MAX_ALTERNATIVES:,} rules"
        raise RulesError(f"{message}: give some of them a relation of their own", sentence.position)


def _atom(term: Term, sentence: Sentence) -> Term:
    """The term as an atom, with a keyword in lower case."""
    name = term.name.lower()
    if term.is_variable:
        raise RulesError(
            f"expected a relation, not the variable {sentence.spelling(name)}", sentence.locate(name)
        )
    if name in _CONNECTIVES:
        raise RulesError(f"expected a relation, not '{name}': is a ')' misplaced?", sentence.locate(name))
    return Term(name, term.args) if name in KEYWORDS and name != term.name else term
