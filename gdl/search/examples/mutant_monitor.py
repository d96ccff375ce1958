"""Probes for where each sentence of a target fires, and for where each mutant changes a target."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.errors import LimitError
from gdl.game import Game
from gdl.ground.grounding import Extras
from gdl.ground.program import ABSENT
from gdl.jit import Ints
from gdl.language.dependencies import dependents
from gdl.language.rules import DISTINCT, MOVE_TARGETS, TARGETS, Literal, Rule, sentences
from gdl.language.terms import Symbol, Term
from gdl.search.guided.monitor import Hits, Monitor, Probe, ground_probes, probe_rules, switch
from gdl.search.mutants import Mutant, learned_part

BUDGET = 100_000
"""About how many ground literals the mutants of a game may have together."""

_TARGETS = list(TARGETS.values())
_CHECKS = 2048  # rows of a small batch in which mutants of helpers are run in full
_MAX_COPIED = 150_000  # ground literals of a game whose mutants of helpers are run in full
_Flags = NDArray[np.bool_]
_ONE, _OTHER = Term("?one"), Term("?other")


class MutantMonitor(Monitor):
    """A probe for each of `sentences`, then the given ones, and then one for each of `pairs`.

    The circuit tells where a mutant changes its own relation. For a helper that need not change the target, so
    a second circuit, with a switch for each such mutant, then runs it in full. In a search it does so for some
    of the rows only, so finding nothing proves nothing. A mutant that does not fit in the budget is absent.
    """

    def __init__(self, game: Game, probes: Sequence[Probe], mutants: Sequence[Mutant]) -> None:
        propnet, marks = game.reasoner.propnet(), _Marks(learned_part(game.rulebook))
        self.sentences = [group for group in sentences(game.rules) if group[0].head.symbol in _TARGETS]
        """The rules of each sentence that defines a target."""
        readers = {relation: dependents(game.rules, [relation]) for relation in {m.relation for m in mutants}}
        readers |= {target: {target} for target in _TARGETS}
        numbered = [(n, t) for n, each in enumerate(mutants) for t in _TARGETS if t in readers[each.relation]]
        self.pairs = [(mutants[number], target) for number, target in numbered]
        """Each mutant with each target that it may change."""

        probes = [*map(marks.firing, self.sentences), *probes]
        rules = [rule for rule in game.rules if rule not in marks.numbers] + marks.rules()
        groups = [marks.change(mutant, number) for number, mutant in enumerate(mutants, len(probes))]
        program, atoms = ground_probes(propnet, rules, probes, extras=Extras(groups, BUDGET))
        atoms = atoms[[*range(len(probes)), *(len(probes) + number for number, _ in numbered)]]
        on_move = [probe.on_move for probe in probes] + [name in MOVE_TARGETS for _, (name, _) in self.pairs]
        super().__init__(propnet, program, atoms, on_move)

        self._targets = np.array([-1] * len(probes) + [_TARGETS.index(t) for _, t in self.pairs], np.int32)
        self._switches = np.full(len(self), ABSENT, np.int32)
        self._whole: Monitor | None = None
        switches: dict[Mutant, int] = {}
        for probe, (mutant, _) in enumerate(self.pairs, len(probes)):
            if mutant.relation not in _TARGETS and atoms[probe] != ABSENT:
                self._switches[probe] = switches.setdefault(mutant, len(switches))
        with suppress(LimitError):  # then a change in the helper has to do
            if switches and len(propnet.program.bodies.literals) <= _MAX_COPIED:
                self._whole = Monitor.of(propnet, *_switched(game.rules, list(switches)), len(switches))

    def hits(self, states: Packed, moves: Ints | None, most: Ints, switches: Ints | None = None) -> Hits:
        """Return what `Monitor.hits` does, less the rows in which a helper's mutant leaves its target unchanged."""
        doubtful = (self._switches != ABSENT) & (most > 0)
        if not (self._whole and doubtful.any()):
            return super().hits(states, moves, most)
        checks = max(_CHECKS, len(states)) // doubtful.sum()
        rows, probes = super().hits(states, moves, np.where(doubtful, np.maximum(most, checks), most))
        kept = ~doubtful[probes]
        kept[~kept] = self._reach_target(states, moves, rows[~kept], probes[~kept])
        return rows[kept], probes[kept]

    def table(self, states: Packed, moves: Ints | None = None) -> _Flags:
        """Return what `Monitor.table` does, with each helper's mutant true only where it changes its target."""
        holds = super().table(states, moves)
        if self._whole:
            rows, probes = (each.astype(np.int32) for each in np.nonzero(holds & (self._switches != ABSENT)))
            holds[rows, probes] = self._reach_target(states, moves, rows, probes)
        return holds

    def _reach_target(self, states: Packed, moves: Ints | None, rows: Ints, probes: Ints) -> _Flags:
        """For each pair of a row and the probe of a helper's mutant, whether the mutant changes its target there."""
        assert self._whole
        most = np.full(len(_TARGETS), len(rows), np.int32)
        made = None if moves is None else moves[rows]
        at, targets = self._whole.hits(states[rows], made, most, self._switches[probes])
        reached = np.zeros(len(rows), np.bool_)
        reached[at[targets == self._targets[probes[at]]]] = True
        return reached


class _Marks:
    """Some rules in a form in which each atom is marked with the rules, and the sentences, that derive it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.numbers = {rule: Term(str(number)) for number, rule in enumerate(rules)}
        self._sentences = {rule: self.numbers[group[0]] for group in sentences(rules) for rule in group}

    def rules(self) -> list[Rule]:
        """Rules that derive the same atoms by way of their marks, and that say where an atom has two marks."""
        rules = [Rule(_mark("rule", rule.head, number), rule.body) for rule, number in self.numbers.items()]
        for rule, number in self.numbers.items():
            atom = _any_atom(rule.head.symbol)
            body = (Literal(_mark("rule", atom, number)),)
            rules.append(Rule(_mark("sentence", atom, self._sentences[rule]), body))
        for atom in map(_any_atom, dict.fromkeys(rule.head.symbol for rule in self.numbers)):
            rules.append(Rule(atom, (Literal(_mark("rule", atom, _ONE)),)))
            for level in "rule", "sentence":
                both = _mark(level, atom, _ONE), _mark(level, atom, _OTHER), Term(DISTINCT[0], [_ONE, _OTHER])
                rules.append(Rule(_mark(f"second {level}", atom), tuple(map(Literal, both))))
        return rules

    def firing(self, sentence: Sequence[Rule]) -> Probe:
        """The probe that a sentence of a target derives an atom."""
        relation = sentence[0].head.symbol
        marks = (_mark("rule", _any_atom(relation), self.numbers[rule]) for rule in sentence)
        return Probe(tuple((Literal(mark),) for mark in marks), relation[0] in MOVE_TARGETS)

    def change(self, mutant: Mutant, number: int) -> list[Rule]:
        """The rules of the probe that a mutant's relation gains an atom, or loses one that has no second mark."""
        old, new, atom = mutant.removed[0], mutant.added, _any_atom(mutant.relation)
        level, marks = ("rule", self.numbers) if len(mutant.removed) == 1 else ("sentence", self._sentences)
        second = Literal(_mark(f"second {level}", atom))
        alone = Literal(_mark(level, atom, marks[old])), second.negated()
        if not new:
            return probe_rules(number, Probe((alone,)))
        if mutant.only_adds:
            return probe_rules(number, Probe(((*new.body, Literal(new.head, positive=False)),)))
        derived = Literal(_mark(f"mutant {number}", atom))
        bodies = (derived, Literal(atom, positive=False)), (*alone, derived.negated())
        return [Rule(_mark(f"mutant {number}", new.head), new.body), *probe_rules(number, Probe(bodies))]


def _any_atom(relation: Symbol) -> Term:
    return Term(relation[0], [Term(f"?x{place}") for place in range(relation[1])])


def _mark(kind: str, atom: Term, *more: Term) -> Term:
    return Term(f";{kind} {atom.name}/{len(atom.args)}", [*more, *atom.args])


def _switched(rules: Sequence[Rule], chosen: Sequence[Mutant]) -> tuple[list[Rule], list[Probe]]:
    """The rules beside a copy in which switch `i` makes the i-th mutant, and for each target a probe of the two."""
    changed = dependents(rules, {mutant.relation for mutant in chosen})

    def copied(atom: Term) -> Term:
        return _mark("copy", atom) if atom.symbol in changed else atom

    def copy(rule: Rule, condition: Literal) -> Rule:
        new = rule.map_atoms(copied)
        return Rule(new.head, (*new.body, condition))

    removers: dict[Rule, list[Term]] = defaultdict(list)
    for number, mutant in enumerate(chosen):
        for rule in () if mutant.only_adds else mutant.removed:
            removers[rule].append(switch(number))
    copies = [copy(mutant.added, Literal(switch(n))) for n, mutant in enumerate(chosen) if mutant.added]
    for number, rule in enumerate(rule for rule in rules if rule.head.symbol in changed):
        removed = Term(f";removed {number}")
        copies.append(copy(rule, Literal(removed, positive=False)))
        copies += [Rule(removed, (Literal(each),)) for each in removers[rule]]
    probes = []
    for target in _TARGETS:
        true = Literal(_any_atom(target))
        mutated = Literal(copied(true.atom))
        differences = (true, mutated.negated()), (mutated, true.negated())
        probes.append(Probe(differences if target in changed else (), target[0] in MOVE_TARGETS))
    return [*rules, *copies], probes
