"""The rules of several programs as those of one game: each helper once, and under a name that a person can read."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain, count

from gdl import DISTINCT, DOES, KEYWORDS, TRUE, Rule, Symbol, Term, needed, reachable

_BUILT_IN = TRUE, DOES, DISTINCT
_MADE_UP = ".."  # is in the name of each relation that the translation of a program adds
_ITSELF = "?"  # stands for a relation's own name where two are compared


class Merger:
    """Rules of one game. Relations with the same rules become one, and other namesakes are kept apart.

    Args:
        known: The facts of relations that have their names already, such as the game's statics.
        sets: Names to wish for relations of one argument, by the terms that they hold of.
    """

    def __init__(self, known: Mapping[Symbol, Iterable[Term]], sets: Mapping[frozenset[Term], str]) -> None:
        self.rules: list[Rule] = []
        """Those of the targets and the helpers, without those of the known relations."""
        self._known = {symbol: _meaning(map(Rule, facts), symbol) for symbol, facts in known.items()}
        self._names = {meaning: symbol[0] for symbol, meaning in reversed(self._known.items())}
        self._sets = sets
        self._taken = {name.lower() for name in (*KEYWORDS, *(name for name, _ in known))}

    def add(self, rules: Iterable[Rule], target: Symbol) -> None:
        """Add the rules of a `target`, with those that they need. Nothing else among `rules` is a target."""
        definitions: dict[Symbol, list[Rule]] = defaultdict(list)
        for rule in needed(list(rules), [target]):
            definitions[rule.head.symbol].append(rule)
        reads = {
            head: [each for rule in own for each in rule.relations()] for head, own in definitions.items()
        }
        names, start = {symbol: symbol[0] for symbol in (*_BUILT_IN, target)}, len(self.rules)

        def renamed(atom: Term) -> Term:
            if atom.symbol not in names:
                define(atom.symbol)
            return Term(names[atom.symbol], atom.args)

        def define(symbol: Symbol) -> None:
            own = definitions[symbol]
            if self._known.get(symbol) == _meaning(own, symbol):
                names[symbol] = symbol[0]
                return
            wish = self._wish(symbol, own)
            name = names[symbol] = self._free(wish)
            others = {each for rule in own for each in rule.relations()} - {symbol}
            is_in_cycle = symbol in reachable(reads, others)
            own = [_tidied(rule.map_atoms(renamed)) for rule in own]
            names[symbol] = (
                name if is_in_cycle else self._names.setdefault(_meaning(own, (name, symbol[1])), name)
            )
            if names[symbol] == name:
                self.rules += dict.fromkeys(own)
            else:
                self._taken.remove(name.lower())

        own = [_tidied(rule.map_atoms(renamed)) for rule in definitions[target]]
        self.rules[start:start] = dict.fromkeys(own)

    def _wish(self, symbol: Symbol, rules: list[Rule]) -> str:
        """A relation's name as its program had it. The translation adds parts to that, between full stops."""
        if _MADE_UP in symbol[0] and symbol[1] == 1 and not any(rule.body for rule in rules):
            return self._sets.get(frozenset(rule.head.args[0] for rule in rules), "one_of")
        name = next((part for part in symbol[0].split(".")[::-1] if part[:1].isalpha()), "helper")
        keyword, _, rest = name.partition("_")
        is_projection = _MADE_UP in symbol[0] and any(
            each.endswith(f".{name}") for rule in rules for each, _ in rule.relations()
        )
        return f"some_{rest or name}" if keyword in KEYWORDS else f"some_{name}" if is_projection else name

    def _free(self, wish: str) -> str:
        plain = re.sub(r"[\s();?]+", "_", wish)
        name = next(
            each
            for each in chain([plain], (f"{plain}_{n}" for n in count(2)))
            if each.lower() not in self._taken
        )
        self._taken.add(name.lower())
        return name


def _meaning(rules: Iterable[Rule], symbol: Symbol) -> Hashable:
    """What the rules of two relations have in common if they differ only in that relation's name."""

    def unnamed(atom: Term) -> tuple[str, tuple[Term, ...]]:
        return _ITSELF if atom.symbol == symbol else atom.name, atom.args

    return symbol[1], frozenset(
        (rule.head.args, *((unnamed(atom), sign) for atom, sign in rule.body)) for rule in rules
    )


def _tidied(rule: Rule) -> Rule:
    """A rule with its tests last and no repeated literal, whose variables are called `?a`, `?b` and so on."""
    rule = Rule(rule.head, tuple(sorted(dict.fromkeys(rule.body), key=lambda literal: not literal.binds)))
    variables = dict.fromkeys(each for atom in rule.atoms() for each in atom.variables())
    letters = {each: Term(f"?{chr(ord('a') + at % 26)}{at // 26 or ''}") for at, each in enumerate(variables)}
    return rule.substitute(letters)
