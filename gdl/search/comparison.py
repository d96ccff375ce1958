"""Looking for a reachable state in which other rules for a target differ from the game's own.

The game is ground once and explored once. For each set of rules, only those are ground, and joined to its program.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gdl.engines.circuit.machine import Machine
from gdl.game import Game
from gdl.ground.extension import Extension
from gdl.ground.grounding import ground
from gdl.language.rules import DOES, GOAL, NEXT, TERMINAL, TRUE, Literal, Rule
from gdl.language.terms import Symbol, Term
from gdl.search.exploring.exploration import Budget, Exploration
from gdl.search.exploring.tree import Line, machine_of
from gdl.search.guided.gauge import Gauge
from gdl.search.guided.hunt import Hunt

BUDGET = Budget(breadth_first=5_000_000, random_play=1_000_000, beam=300_000)

_NARROW, _WIDE = 60_000, 250_000  # moves of a beam
_RARE = 20  # explored states in which a rule fires
_MAX_SOLVED = 12  # probes that are worth the solver's time
_MAX_ENDINGS = 8  # ground rules of `terminal` that each get a probe
_MARKED = ";derived by"


class Comparison(NamedTuple):
    """What a comparison found."""

    difference: Line | None
    """The way to a state, and for `next` a joint move, on which the two sides differ."""
    states: int
    """How many different states had been compared, apart from those of the beams."""
    is_complete: bool
    """Whether those were all the reachable states."""


class Comparer:
    """Compares any number of programs with one game's rules. No result depends on which were compared before."""

    def __init__(self, game: Game, budget: Budget = BUDGET) -> None:
        self._machine = machine_of(game)
        self._exploration = Exploration(game, budget, seed=0)
        self._lock = threading.Lock()

    def compare(self, rules: Sequence[Rule], target: Symbol, counts: Callable[[Term], bool]) -> Comparison:
        """Compare some rules with the game's: on the explored states, and then on those of searches guided by them.

        Args:
            rules: Rules for the target over `true`, `does` and relations of their own.
            target: The relation to compare.
            counts: Says whether to count an atom that the rules can derive and the game cannot.

        Raises:
            LimitError: If the rules are too large to ground.
        """
        gauge, explored = _differences(self._machine, rules, target, counts), self._exploration
        count = len(gauge) // 2
        hunt = Hunt(explored, gauge, np.repeat([1, _RARE], count), np.random.default_rng(0), decisive=count)
        states, probes = 0, range(count)
        with self._lock:
            for batch in explored:
                states += len(batch.fresh) * (batch.tree is explored.tree)
                hunt.inspect([batch])
                if any(hunt.found[:count]):
                    break
        if not explored.is_complete:
            _search(hunt, count)
        difference = next((line for probe in probes for line in hunt.lines(probe)), None)
        return Comparison(difference, states, explored.is_complete and not difference)


def _search(hunt: Hunt, count: int) -> None:
    """Play towards each difference, and hardest towards those of rules that have seldom or never fired."""
    firings = [len(finds) for finds in hunt.found[count:]]
    hunt.wanted[count:] = 0
    probes = sorted(hunt.wanting(range(count)), key=firings.__getitem__)
    rare = [probe for probe in probes if firings[probe] < _RARE]
    for patient in True, False:
        hunt.chase_each(rare, _WIDE, beams=1.5, patient=patient)
        hunt.chase_each(probes[len(rare) :], _NARROW, beams=1.5, patient=patient)
    hunt.solve([probe for probe in hunt.wanting(rare) if not firings[probe]][:_MAX_SOLVED], _WIDE, beams=2)


def _differences(
    machine: Machine, rules: Sequence[Rule], target: Symbol, counts: Callable[[Term], bool]
) -> Gauge:
    """Probes that one of the rules derives an atom that the game does not, or the game one that they do not.

    After those come as many probes that the one side derives such an atom, whatever the other does.
    """
    marked: Symbol = _MARKED, 1 + target[1]
    free = [Term(f"?{place}") for place in range(marked[1])]
    rules = [
        *(
            Rule(Term(_MARKED, [Term(str(number)), *rule.head.args]), rule.body)
            if rule.head.symbol == target
            else rule
            for number, rule in enumerate(rules)
        ),
        Rule(Term(target[0], free[1:]), (Literal(Term(_MARKED, free)),)),
    ]
    inputs = machine.inputs if target == NEXT else machine.inputs[: len(machine.facts)]
    theirs = ground(rules, list(map(Rule, inputs)), [TRUE, DOES, target, marked], is_game=True)
    joined = Extension(machine.program)
    numbers = joined.include(theirs, [TRUE, DOES])
    true = machine.program.arguments(target)
    true = dict(zip(true, joined.literals(true.values()).tolist(), strict=True))
    derived = {args: numbers.item(atom) for args, atom in theirs.arguments(target).items()}
    foreign = {args for args in derived if args not in true and not counts(Term(target[0], args))}

    bodies: dict[object, list[tuple[int, int]]] = defaultdict(list)
    for (number, *rest), atom in theirs.arguments(marked).items():
        if (args := tuple(rest)) not in foreign:
            bodies[number].append((numbers.item(atom), -true.get(args, joined.never)))
    for args, atom in true.items():
        missing = -derived.get(args, joined.never)
        if target == TERMINAL:
            endings = joined.rules_of(np.array([atom], np.int32), _MAX_ENDINGS, np.random.default_rng(0))
            bodies |= {ending: [(ending, missing)] for ending in endings.tolist()}
        bodies[args if target == GOAL else args and args[-1].symbol].append((atom, missing))
    atoms = [joined.any_of(np.array(pairs)[:, :width]) for width in (2, 1) for pairs in bodies.values()]
    return Gauge(machine, joined.program, atoms, target == NEXT)
