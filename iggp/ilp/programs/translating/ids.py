"""Taking example ids out of a program, so that it speaks of one example at a time.

A Prolog learner sees all examples at once, so its atoms of states, moves and targets have an id first:
`next_on(E, X) :- true_on(E, X)` means `next_on(X) :- true_on(X)`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gdl import Literal, Rule, RulesError, Symbol, Term, reachable
from iggp.dataset.atoms import keyword_of
from iggp.ilp.programs.names import EXAMPLE_ID
from iggp.ilp.programs.vocabulary import Vocabulary

_THIS = Term("iggp_example")  # what an id becomes where a rule uses it as a value


class SeparatedRules(NamedTuple):
    """A program's rules with no ids, separated by which examples they are about."""

    rules: list[Rule]
    """The rules that are about every example."""
    particular: list[tuple[Term, Rule]]
    """The rules that are about one example, each with that example's id."""


def have_ids(rules: Sequence[Rule], vocabulary: Vocabulary) -> bool:
    """Return whether `rules` give an id to the atoms of the states, moves and targets of `vocabulary`.

    Raises a `RulesError` if only some of those atoms have one.
    """
    first: dict[bool, tuple[Rule, Term]] = {}
    for rule in rules:
        for atom in _varying(rule, vocabulary):
            name, arity = atom.symbol
            plain, with_id = ((name, count) in vocabulary.varying for count in (arity, arity - 1))
            if plain != with_id:
                first.setdefault(with_id, (rule, atom))
    if len(first) == 2:
        (rule, odd), (_, other) = first[True], first[False]
        raise RulesError(
            f"{odd.name}/{len(odd.args)} has one argument more than in the data, as for an example's id, "
            f"but {other.name}/{len(other.args)} has none",
            rule.position,
        )
    return True in first


def without_ids(rules: Sequence[Rule], vocabulary: Vocabulary, others: Sequence[Rule]) -> SeparatedRules:
    """Take the ids out of a program that has them.

    Args:
        rules: The program's rules.
        vocabulary: The task's predicates.
        others: The rules of other programs with ids, which may define its helpers.

    Returns:
        The rules about every example, and those about one.

    Raises:
        RulesError: If a rule reads another example than its own, or compares an id with a constant.
    """
    own = {rule.head.symbol for rule in rules}
    places = _id_places([*rules, *(rule for rule in others if rule.head.symbol not in own)], vocabulary)
    places |= {} if others else _ignored_ids(rules, places)
    renamed = _renamed([*rules, *others], places, vocabulary)
    separated = SeparatedRules([], [])
    for rule in rules:
        atoms = rule.atoms()
        found = [places.get(rule.head.symbol, set())]
        found += [set() if a.symbol in vocabulary.statics else places.get(a.symbol, set()) for a in atoms[1:]]
        ids = {atom.args[place] for atom, at in zip(atoms, found, strict=True) for place in at}
        if len(ids) > 1 or (ids and not found[0]):
            raise RulesError("this rule reads other examples than its own: give it one id", rule.position)
        head, *body = (_without(atom, at, renamed) for atom, at in zip(atoms, found, strict=True))
        bare = Rule(head, tuple(map(Literal, body, (each.positive for each in rule.body))), rule.position)
        if ids and not min(ids).is_variable:
            separated.particular.append((min(ids), bare))
        else:
            separated.rules.append(bare.substitute(dict.fromkeys(ids, _THIS)))
    _check_anonymous(separated.rules, vocabulary)
    return separated


def _check_anonymous(rules: Sequence[Rule], vocabulary: Vocabulary) -> None:
    """Refuse rules that could tell one example from another by its id, as `E = t1` does."""
    terms = {part: r for r in rules for atom in r.atoms() for arg in atom.args for part in arg.walk()}
    for term, rule in terms.items() if _THIS in terms else ():
        if EXAMPLE_ID.fullmatch(term) and term not in vocabulary.spellings:
            raise RulesError(f"cannot evaluate rules that compare an example's id with {term}", rule.position)


def _renamed(
    rules: Sequence[Rule], places: Mapping[Symbol, set[int]], vocabulary: Vocabulary
) -> dict[Symbol, str]:
    """New names for the helpers that would be taken for other predicates once they had lost their ids."""
    symbols = dict.fromkeys(atom.symbol for rule in rules for atom in rule.atoms())
    shorter = {symbol: (symbol[0], symbol[1] - len(places.get(symbol, ()))) for symbol in symbols}
    uses, taken = Counter(shorter.values()), {name for name, _ in symbols}
    renamed = {}
    for old, new in shorter.items():
        is_helper = old != new and (new not in vocabulary.varying or new in vocabulary.statics)
        if is_helper and (uses[new] > 1 or (vocabulary.is_given(new) and not keyword_of(new[0]))):
            name = f"{old[0]}_{old[1]}"
            while name in taken or name.lower() in vocabulary.spellings:
                name += "x"
            renamed[old] = name
    return renamed


def _id_places(rules: Sequence[Rule], vocabulary: Vocabulary) -> dict[Symbol, set[int]]:
    """Which arguments of each predicate are ids. A helper's are those that it passes on as ids."""
    helpers = {rule.head.symbol for rule in rules}
    roots = {
        atom.symbol
        for rule in rules
        for atom in _varying(rule, vocabulary)
        if (atom.name, len(atom.args) - 1) in vocabulary.varying
        or (atom.args and not vocabulary.types and atom.symbol not in helpers)
    }
    passed_to, places = defaultdict(list), defaultdict(set)
    for rule in (rule for rule in rules if rule.head.symbol not in roots):
        for atom in (atom for atom, _ in rule.body if atom.symbol not in vocabulary.statics):
            for place, arg in enumerate(atom.args):
                if arg in rule.head.args:
                    passed_to[atom.symbol, place].append((rule.head.symbol, rule.head.args.index(arg)))
    for symbol, place in reachable(passed_to, [(symbol, 0) for symbol in roots]):
        places[symbol].add(place)
    return dict(places)


def _ignored_ids(rules: Sequence[Rule], places: dict[Symbol, set[int]]) -> dict[Symbol, set[int]]:
    """The helpers that are always handed an id first, and never look at it."""
    evidence = defaultdict(list)
    for rule in rules:
        ids = {rule.head.args[place] for place in places.get(rule.head.symbol, ())}
        for atom, _ in rule.body:
            evidence[atom.symbol].append(bool(ids.intersection(atom.args[:1])))
        if rule.head.args and rule.head.symbol not in places:
            first, terms = rule.head.args[0], [term for atom in rule.atoms() for term in atom.walk()]
            evidence[rule.head.symbol].append(first.is_variable and terms.count(first) == 1)
    heads = {rule.head.symbol for rule in rules if rule.head.args} - places.keys()
    return {symbol: {0} for symbol in heads if all(evidence[symbol])}


def _varying(rule: Rule, vocabulary: Vocabulary) -> Iterator[Term]:
    """A rule's atoms that are named like those of states, moves and targets."""
    read = (atom for atom, _ in rule.body if atom.symbol not in vocabulary.statics)
    return (atom for atom in (rule.head, *read) if keyword_of(atom.name))


def _without(atom: Term, places: set[int], renamed: Mapping[Symbol, str]) -> Term:
    kept = [arg for place, arg in enumerate(atom.args) if place not in places]
    return Term(renamed.get(atom.symbol, atom.name), kept) if places else atom
