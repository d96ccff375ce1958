"""The size of a program, and of the true rules, in literals.

Both are counted in one way. Each `or` is multiplied out, and each distinct rule that the target needs counts one
for its head and one for each literal of its body. The statics that the task gives are not counted, though a literal
that reads one is.
"""

from collections.abc import Iterable, Sequence

from gdl import Rule, Rulebook, Symbol, Term, needed
from iggp.dataset.atoms import KEYWORDS, spell_atom, unflatten
from iggp.ilp.programs import names
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.reading.formulas import goal_count
from iggp.ilp.programs.vocabulary import Vocabulary


def literals(programs: Sequence[Program], vocabulary: Vocabulary) -> int:
    """Return how many literals some programs have, together, for the task of `vocabulary`."""
    return _size((rule for program in programs for rule in program.rules), vocabulary)


def true_literals(rulebook: Rulebook, vocabulary: Vocabulary) -> int:
    """Return how many literals a game's rules have for the task of `vocabulary`. Any hidden statics count."""
    return _size(rulebook.rules, vocabulary)


def needed_literals(rules: Iterable[Rule], relations: Iterable[Symbol]) -> int:
    """Return how many literals there are in the distinct `rules` that some `relations` need."""
    return sum(1 + goal_count(rule) for rule in needed(list(dict.fromkeys(rules)), relations))


def _size(written: Iterable[Rule], vocabulary: Vocabulary) -> int:
    def respelled(atom: Term) -> Term:
        return vocabulary.respell(Term(names.restore(atom.name), atom.args))

    rules = [rule.map_atoms(respelled) for rule in written]
    heads = {rule.head.symbol for rule in rules}
    relations = (vocabulary.signature.relations.keys() or heads) - set(KEYWORDS)
    given = {unflatten(spell_atom(facts[0]), relations).symbol for facts in vocabulary.statics.values()}
    given |= vocabulary.statics.keys() - set(KEYWORDS)
    own = [rule for rule in rules if rule.head.symbol not in given]
    roots = [symbol for symbol in heads if _is_target(symbol, vocabulary)]
    return needed_literals(own, roots)


def _is_target(symbol: Symbol, vocabulary: Vocabulary) -> bool:
    """Whether a predicate is of the target, with or without an example's id."""
    name, arity = symbol
    return vocabulary.is_target(symbol) or vocabulary.is_target((name, arity - 1))
