"""The predicates that exports add for learners with no constants, negation or inequality, and their meaning.

| Predicate | Means |
|---|---|
| `iggp_is_x(A)` | `A = x` |
| `iggp_not_p(...)` | `\\+ p(...)`, for arguments of the declared types |
| `iggp_distinct_t(A, B)` | `A \\= B`, for two terms of the type `t` |
| `iggp_type_t(A)` | `A` is of the type `t` |
| `iggp_state(E)` | `E` is an example's id |
"""

import re
from collections.abc import Collection, Iterable
from itertools import chain

from gdl import DISTINCT, Literal, Rule, Symbol, Term
from iggp.ilp.programs import names
from iggp.ilp.programs.vocabulary import Vocabulary

STATE = "iggp_state"
_ADDED = re.compile(r"iggp_(is|not|distinct|type)_(.+)")


def added(kind: str, name: str) -> str:
    """Return the name of the added predicate of a `kind` for `name`, as in `added("not", "true_control")`."""
    return f"iggp_{kind}_{names.spell(name)}"


def type_named(name: str, vocabulary: Vocabulary) -> str | None:
    """Return the type of `vocabulary` that the unary predicate `name` tests for, or None."""
    return next((each for each in vocabulary.signature.types if name in (each, added("type", each))), None)


def fold(rule: Rule, vocabulary: Vocabulary, defined: Collection[Symbol]) -> Rule:
    """Return `rule` with each added predicate replaced by what it means in `vocabulary`.

    Those of types stay, and so do any that the program has `defined` itself.
    """
    if not any(atom.name.startswith("iggp_") for atom, _ in rule.body):
        return rule
    parts = ([each] if each.atom.symbol in defined else _meaning(each, vocabulary) for each in rule.body)
    return Rule(rule.head, tuple(chain(*parts)), rule.position)


def without_needless_types(rule: Rule, vocabulary: Vocabulary) -> Rule:
    """Return a folded `rule` as one would write it: with its tests last, and no types that `vocabulary` implies."""
    atoms = [rule.head, *(each.atom for each in rule.body if each.binds)]
    typed = {pair for a in atoms for pair in zip(a.args, vocabulary.declared.get(a.symbol, ()), strict=False)}
    body = []
    for literal in rule.body:
        atom = literal.atom
        name = type_named(atom.name, vocabulary) if atom.name.startswith(added("type", "")) else None
        if name is None or not literal.positive:
            body.append(literal)
        elif (atom.args[0], name) not in typed and atom.args[0] not in vocabulary.type_terms(name):
            plain = not vocabulary.is_given((name, 1)) and (name, 0) not in vocabulary.varying
            body.append(Literal(Term(name, atom.args)) if plain else literal)
    return Rule(rule.head, tuple(sorted(dict.fromkeys(body), key=lambda each: not each.binds)), rule.position)


def _meaning(literal: Literal, vocabulary: Vocabulary) -> list[Literal]:
    atom = literal.atom
    if literal.positive and atom.symbol == (STATE, 1):
        return []
    match = _ADDED.fullmatch(atom.name)
    if not match or not literal.positive or vocabulary.is_given(atom.symbol):
        return [literal]
    kind, name, args = match[1], names.unspell(match[2]), atom.args
    if kind == "is" and len(args) == 1:
        return [Literal(Term(DISTINCT[0], [args[0], Term(name)]), positive=False)]
    if kind == "distinct" and len(args) == 2:
        return [*_guards(args, (name, name)), Literal(Term(DISTINCT[0], args))]
    if kind == "not":
        ids = vocabulary.is_background((name, len(args) - 1))
        if (types := vocabulary.declared.get((name, len(args) - ids))) is not None:
            return [*_guards(args[ids:], types), Literal(Term(name, args), positive=False)]
    return [literal]


def _guards(args: Iterable[Term], types: Iterable[str]) -> list[Literal]:
    return [Literal(Term(added("type", name), [arg])) for arg, name in zip(args, types, strict=True)]
