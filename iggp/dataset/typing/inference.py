"""Types for a game that has none, from what can flow into each argument.

A type is a set of constants and functors. The arguments under the targets keep tight sets, since `atoms:` is their
product. Those of static relations take the sets of the arguments that variables link them to. Where two sets
overlap, what they share is a subtype of both.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, count

import gdl
from gdl import DOES, GOAL, LEGAL, SEES, TARGETS, TRUE, GameWarning, Rule, Rulebook, Symbol, Term
from iggp.dataset.typing.signature import BOOL, MAX_ATOMS, Declaration, Signature
from iggp.dataset.typing.values import Argument, Typing, Values, argument_values, arguments

BASE: Symbol = ("base", 1)
INPUT: Symbol = ("input", 2)

_KEYWORDS = TRUE, gdl.NEXT, LEGAL, DOES, GOAL, gdl.TERMINAL, SEES
_AGENT, _ACTION = arguments(LEGAL)
_NAMED = {
    _AGENT: "agent",
    arguments(TRUE)[0]: "prop",
    _ACTION: "action",
    arguments(DOES)[-1]: "any_action",
    arguments(GOAL)[-1]: "score",
    arguments(SEES)[-1]: "percept",
}
_SLACK = 4  # a set may grow by one value in this many, or by one


def static_relations(rulebook: Rulebook) -> set[Symbol]:
    """Return the relations of a rulebook whose atoms `statics:` lists."""
    return rulebook.static - {BASE, gdl.INIT, *TARGETS.values()}


def infer_types(rulebook: Rulebook) -> Signature:
    """Infer a game's types from its rules, without playing it.

    A `GameWarning` says if some kinds of move are too many to list, and are left out of the type of `legal`.

    Args:
        rulebook: The game's rules, such as `game.rulebook`.

    Returns:
        Types that cover all that play can produce, but for the deeper terms of a recursive functor.
    """
    relations = [*_keywords(rulebook.rules), *sorted(static_relations(rulebook))]
    reads_base = any(BASE in rule.relations() for rule in rulebook.rules)
    rules = [rule for rule in rulebook.rules if reads_base or rule.head.symbol != BASE] + rulebook.choices
    tight = argument_values(rules, relations)
    return _fitted(relations, tight, _linked_groups(rules, tight), rulebook.name)


def types_of_atoms(atoms: Sequence[Term], game: str) -> Signature:
    """Return types for a game that has no rules, from the ground `atoms` of `role` and the keywords that were seen.

    No variable links one argument to another, so any two that hold nearly the same constants share a type.
    """
    facts = list(map(Rule, atoms))
    relations = [*_keywords(facts), gdl.ROLE]
    tight = argument_values(facts, relations)
    return _fitted(relations, tight, [list(tight)], game)


def _keywords(rules: Iterable[Rule]) -> list[Symbol]:
    has_percepts = any(rule.head.symbol == SEES for rule in rules)
    return [relation for relation in _KEYWORDS if has_percepts or relation != SEES]


def _fitted(relations: list[Symbol], tight: Typing, groups: list[list[Argument]], game: str) -> Signature:
    """The widest of the types that these sets of values suggest under which the targets' atoms can be listed."""
    for typing in _widen(tight, groups), tight:
        signature = _signature(relations, _fit_statics(typing, groups), tight)
        if all(signature.count(target) <= MAX_ATOMS for target in TARGETS):
            return signature
    listed = tight | {_ACTION: _listable_moves(signature, tight, game)}
    return _signature(relations, _fit_statics(listed, groups), tight)


def _listable_moves(signature: Signature, typing: Typing, game: str) -> Values:
    """The moves of `legal` without the largest functors, if that fits the limit and leaves some others.

    In draughts, a triple jump's eight coordinates multiply out to millions of moves, nearly all of them absurd.
    """
    sizes = {move: signature.instances(signature.functors[move]) for move in typing[_ACTION]}
    moves = sorted(sizes, key=lambda move: (sizes[move], move))
    totals = accumulate(len(typing[_AGENT]) * sizes[move] for move in moves)
    kept = frozenset(move for move, total in zip(moves, totals, strict=True) if total <= MAX_ATOMS)
    if len(kept) == len(moves) or not any(arity for _, arity in kept):
        return typing[_ACTION]
    left_out = ", ".join(f"{name}/{arity}" for name, arity in moves[len(kept) :])
    warnings.warn(
        f"{game} has too many moves of the form {left_out} to list, so the type of 'legal' leaves them out, "
        "and a dataset lists only those that are legal in some example",
        GameWarning,
        stacklevel=3,
    )
    return kept


def _is_static(slot: Argument) -> bool:
    return slot.of_relation and slot.owner not in _KEYWORDS


def _linked_groups(rules: Iterable[Rule], typing: Typing) -> list[list[Argument]]:
    """The typed arguments, in groups between which no variable ever carries a value."""
    pairs = list(zip(arguments(INPUT), arguments(LEGAL), strict=True))
    for rule in rules:
        first: dict[str, Argument] = {}
        for atom in [rule.head, *(literal.atom for literal in rule.body if not literal.is_comparison)]:
            found = [(Argument(*slot), term) for slot, term in gdl.slots(atom) if term.is_variable]
            pairs += [(slot, first.setdefault(variable, slot)) for slot, variable in found]
    links = defaultdict(set)
    for one, other in pairs:
        links[one].add(other)
        links[other].add(one)
    groups, leaders = defaultdict(list), dict[Argument, Argument]()
    for slot in typing:
        if slot not in leaders:
            leaders |= dict.fromkeys(gdl.reachable(links, [slot]), slot)
        groups[leaders[slot]].append(slot)
    return list(groups.values())


def _by_size(sets: Iterable[Values]) -> list[Values]:
    return sorted(set(sets), key=lambda values: (len(values), sorted(values)))


def _widen(typing: Typing, groups: list[list[Argument]]) -> Typing:
    """Let each functor's argument share the type of a linked one that has only a few more constants.

    A pawn that never leaves the last row still moves between rows. Sets that the game itself names stay as they are.
    """
    named = {typing[slot] for slot in typing if slot in _NAMED or (slot.of_relation and slot.arity == 1)}
    widened = dict(typing)
    for group in groups:
        sets = [typing[slot] for slot in group if not _is_static(slot) or slot.arity == 1]
        kept: list[Values] = []
        chosen = {}
        for values in reversed(_by_size([*sets, frozenset().union(*sets)])):
            wider = [other for other in kept if values not in named and _is_slightly_wider(other, values)]
            chosen[values] = wider[-1] if wider else values
            kept += [] if wider else [values]
        widened |= {slot: chosen[typing[slot]] for slot in group if not slot.of_relation}
    return widened


def _is_slightly_wider(wider: Values, values: Values) -> bool:
    extra = wider - values
    return values < wider and len(extra) <= max(1, len(values) // _SLACK) and not any(n for _, n in extra)


def _fit_statics(typing: Typing, groups: list[list[Argument]]) -> Typing:
    """Give each static relation's argument the smallest linked type that holds it, or else their union."""
    fitted = dict(typing)
    for group in groups:
        choices = _by_size(typing[slot] for slot in group if not _is_static(slot))
        choices.append(frozenset().union(*(typing[slot] for slot in group)))
        for slot in filter(_is_static, group):
            if slot.owner != gdl.ROLE:
                fitted[slot] = next(values for values in choices if typing[slot] <= values)
    return fitted


def _signature(relations: list[Symbol], typing: Typing, tight: Typing) -> Signature:
    """Declare each symbol in the smallest set that holds it, and make each set a subtype of those just above."""
    homes: dict[Symbol, Values] = {}
    for values in set(typing.values()):
        shared = {home: home & values for home in {homes.get(symbol, values) for symbol in values}}
        homes |= {symbol: shared[homes.get(symbol, values)] for symbol in values}
    names = _names(typing, tight, homes.values())

    def declare(symbol: Symbol, result: str) -> Declaration:
        args = tuple(names[typing[slot]] for slot in arguments(symbol, of_relation=result == BOOL))
        return Declaration(symbol[0], args, result)

    functors = sorted(homes, key=lambda symbol: (symbol[1] > 0, names[homes[symbol]], *natural_order(symbol)))
    declarations = [declare(relation, BOOL) for relation in relations if relation in _KEYWORDS]
    declarations += [declare(functor, names[homes[functor]]) for functor in functors]
    declarations += [declare(relation, BOOL) for relation in relations if relation not in _KEYWORDS]
    subtypes = []
    for values in filter(None, _by_size(names)):
        above = [other for other in names if values < other]
        subtypes += [(names[values], names[each]) for each in above if not any(low < each for low in above)]
    return Signature(tuple(declarations), tuple(subtypes))


def natural_order(symbol: Symbol) -> tuple[int, float, str]:
    """Return a key that puts numerals in their numerical order, and other names in the alphabet's."""
    name, arity = symbol
    return arity, len(name) if name.isdecimal() else math.inf, name


def _naming_rank(slot: Argument) -> tuple[bool, bool]:
    """One-place relations give the best names, then one-place functors, other functors and other relations."""
    return (True, slot.of_relation) if slot.arity > 1 else (False, not slot.of_relation)


def _names(typing: Typing, tight: Typing, overlaps: Iterable[Values]) -> dict[Values, str]:
    """Name each set after a keyword, a one-place relation or functor, or else the first argument that has it.

    Arguments that had the set before any was widened come first, so that 1 to 8 is `index` and not `even`.
    """
    names: dict[Values, str] = {}
    taken = {BOOL}

    def give(values: Values, stem: str) -> None:
        if values not in names:
            options = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            names[values] = next(name for name in options if name.lower() not in taken)
            taken.add(names[values].lower())

    for slot, name in _NAMED.items():
        if slot in typing:
            give(typing[slot], name)
    for slot in sorted(typing, key=lambda slot: (typing[slot] != tight[slot], *_naming_rank(slot))):
        give(typing[slot], slot.name if slot.arity == 1 else f"{slot.name}_arg{slot.place + 1}")
    used = _by_size(names)
    for values in _by_size(overlaps):
        give(values, f"{names[next(other for other in used if values <= other)]}_part")
    return names
