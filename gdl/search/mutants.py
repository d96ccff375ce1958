"""Mutants: a game's rules with one mistake of a kind that learners make.

Static helper relations are left alone, since a learner is given their atoms.

>>> import gdl
>>> rules = gdl.Rulebook("(role r) (init a) (legal r go) (<= terminal (true a) (true b))", strict=False)
>>> for mutant in deletions(rules):
...     print(mutant)
without (legal r go)
without (<= terminal (true a) (true b))
(<= terminal (true b)) for (<= terminal (true a) (true b))
(<= terminal (true a)) for (<= terminal (true a) (true b))
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple, TypeVar

import numpy as np

from gdl.language.dependencies import needed
from gdl.language.domains import Slot, domains, slots
from gdl.language.rulebook import Rulebook
from gdl.language.rules import DISTINCT, TARGETS, TRUE, Literal, Rule, sentences
from gdl.language.terms import Symbol, Term

Item = TypeVar("Item")

_FRESH = Term("?another.one")
_TRIES = 3  # for each alteration that is asked for


class Mutant(NamedTuple):
    """A change of the rules."""

    removed: tuple[Rule, ...]
    """One rule, or all those of a sentence with `or`."""
    added: Rule | None = None
    """The rule that takes its place, if it is not deleted outright."""

    def __str__(self) -> str:
        old = " ".join(map(str, self.removed))
        return f"{self.added} for {old}" if self.added else f"without {old}"

    @property
    def relation(self) -> Symbol:
        """The relation whose rules are changed."""
        return self.removed[0].head.symbol

    @property
    def only_adds(self) -> bool:
        """Whether the new rule is the old one less some literals, so that it derives all that the old one did."""
        old, new = self.removed[0], self.added
        return new is not None and new.head == old.head and set(new.body) <= set(old.body)

    def apply(self, rules: Iterable[Rule]) -> list[Rule]:
        """Return some rules with this change made."""
        return [rule for rule in rules if rule not in self.removed] + ([self.added] if self.added else [])


def learned_part(rulebook: Rulebook) -> list[Rule]:
    """Return the rules of a rulebook that a learner has to find: those of the targets and of helpers that are not
    static.
    """
    given = rulebook.static.difference(TARGETS.values())
    return [rule for rule in needed(rulebook.rules, TARGETS.values()) if rule.head.symbol not in given]


def deletions(rulebook: Rulebook) -> list[Mutant]:
    """Return a rulebook's mutants that lack a sentence, a side of an `or`, or a literal that no variable needs."""
    rules = learned_part(rulebook)
    whole = dict.fromkeys([*sentences(rules), *((rule,) for rule in rules)])
    shortened = {
        Rule(rule.head, rule.body[:place] + rule.body[place + 1 :], rule.position): rule
        for rule in rules
        for place in range(len(rule.body))
    }
    safe = (Mutant((old,), new) for new, old in shortened.items() if not new.unsafe_variables())
    return [*map(Mutant, whole), *safe]


def alterations(rulebook: Rulebook, count: int, random: np.random.Generator) -> list[Mutant]:
    """Return up to `count` different mutants of a rulebook, drawn from `random`, of five kinds in turn.

    The kinds are a changed constant, two swapped variables, two merged variables, a variable that is split in two,
    and an extra literal. Each keeps to the values that its argument can have, as a learner with types would.
    """
    rules, editor = learned_part(rulebook), Editor(rulebook, random)
    kinds = editor.change_constant, editor.swap_variables, editor.merge_variables, editor.split_variable
    return editor.mutants(rules, [*kinds, editor.add_literal], count)


class Editor:
    """Makes random changes to single rules of a rulebook. Each returns the new rule, or None if it does not suit."""

    def __init__(self, rulebook: Rulebook, random: np.random.Generator) -> None:
        self._random = random
        self._domains = {slot: sorted(symbols) for slot, symbols in domains(rulebook.rules).items()}
        facts = self._domains.get((True, *TRUE, 0), [])
        read = {relation for rule in learned_part(rulebook) for relation in rule.relations()}
        self._conditions = [(True, each) for each in sorted(read & rulebook.static)]
        self._conditions += [(False, fact) for fact in facts]

    def mutants(
        self, rules: Sequence[Rule], kinds: Sequence[Callable[[Rule], Rule | None]], count: int
    ) -> list[Mutant]:
        """Return up to `count` different mutants of some rules whose variables are safe. The `kinds` of change take
        turns.
        """
        known = set(rules)

        def drawn() -> Iterator[Mutant]:
            for change in islice(cycle(kinds), _TRIES * count if rules else 0):
                old = self.pick(rules)
                if (new := change(old)) and new not in known and not new.unsafe_variables():
                    known.add(new)
                    yield Mutant((old,), new)

        return list(islice(drawn(), count))

    def pick(self, items: Sequence[Item]) -> Item:
        """Return one of some items at random. There must be at least one."""
        return items[int(self._random.random() * len(items))]

    def constants(self, slot: Slot) -> list[Term]:
        """Return the constants that can stand in a slot."""
        return [Term(name) for name, arity in self._domains.get(slot, ()) if not arity]

    def change_constant(self, rule: Rule) -> Rule | None:
        """Put another constant in the place of one."""
        places = [each for each in occurrences(rule) if not each.term.is_variable]
        if not places:
            return None
        place = self.pick(places)
        return place.replace(rule, self.pick(self.constants(place.slot) or [place.term]))

    def swap_variables(self, rule: Rule) -> Rule | None:
        """Let two variables change places in one literal."""
        if not (pairs := self._alike(rule)):
            return None
        first, second = self.pick(pairs)
        at, atom = self.pick([each for each in enumerate(rule.atoms()) if first in each[1].variables()])
        return _with_atom(rule, at, atom.substitute({first: second, second: first}))

    def merge_variables(self, rule: Rule) -> Rule | None:
        """Use one variable for two."""
        pairs = self._alike(rule)
        return rule.substitute(dict([self.pick(pairs)])) if pairs else None

    def split_variable(self, rule: Rule) -> Rule | None:
        """Put a new variable in one place of an old one."""
        places = [each for each in occurrences(rule) if each.term.is_variable]
        shared = [each for each in places if each.literal and sum(o.term == each.term for o in places) > 1]
        return self.pick(shared).replace(rule, _FRESH) if shared else None

    def add_literal(self, rule: Rule) -> Rule | None:
        """Also ask for a fact or a static atom, or for its absence, or for two variables to differ."""
        if (pairs := self._alike(rule)) and self._random.random() < 1 / (1 + len(self._conditions)):
            extra = Literal(Term(DISTINCT[0], self.pick(pairs)))
        elif self._conditions:
            is_relation, (name, arity) = self.pick(self._conditions)
            args = [self._argument(rule, (is_relation, name, arity, index)) for index in range(arity)]
            atom = Term(name, args) if is_relation else Term(TRUE[0], [Term(name, args)])
            extra = Literal(atom, self.pick([True, False]))
        else:
            return None
        return Rule(rule.head, (*rule.body, extra), rule.position)

    def _argument(self, rule: Rule, slot: Slot) -> Term:
        """A variable of the rule that suits a slot, or a constant that does."""
        symbols = set(self._domains.get(slot, ()))
        variables = [name for name, values in self._values(rule).items() if values & symbols]
        kinds = [each for each in (variables, self.constants(slot)) if each]
        return self.pick(self.pick(kinds or [[_FRESH]]))

    def _values(self, rule: Rule) -> dict[Term, set[Symbol]]:
        """What each variable can be where it first gets its value."""
        places = [place for literal in rule.body if literal.binds for place in slots(literal.atom)]
        return {term: set(self._domains.get(slot, ())) for slot, term in places[::-1] if term.is_variable}

    def _alike(self, rule: Rule) -> list[tuple[Term, Term]]:
        """The pairs of different variables that can have the same value."""
        values = self._values(rule)
        return [(a, b) for a in values for b in values if a != b and values[a] & values[b]]


class Occurrence(NamedTuple):
    """One place of a constant or a variable in a rule."""

    term: Term
    slot: Slot
    literal: int
    """Its literal, counted from 1, or 0 for the head."""
    leaf: int
    """How many constants and variables come before it there."""

    def replace(self, rule: Rule, new: Term) -> Rule:
        """Return the rule with the term `new` in this place."""
        atom = rule.atoms()[self.literal]
        leaves = [term for _, term in slots(atom) if not term.args]
        leaves[self.leaf] = new

        def rebuilt(term: Term) -> Term:
            return Term(term.name, map(rebuilt, term.args)) if term.args else leaves.pop(0)

        return _with_atom(rule, self.literal, rebuilt(atom))


def _with_atom(rule: Rule, place: int, new: Term) -> Rule:
    """The rule with a new atom in one place of `rule.atoms()`."""
    atoms = (new if at == place else atom for at, atom in enumerate(rule.atoms()))
    return rule.map_atoms(lambda _: next(atoms))


def occurrences(rule: Rule) -> list[Occurrence]:
    """Return each place of a constant or a variable in a rule."""
    return [
        Occurrence(term, slot, number, index)
        for number, atom in enumerate(rule.atoms())
        for index, (slot, term) in enumerate(place for place in slots(atom) if not place[1].args)
    ]
