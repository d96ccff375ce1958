"""Looking for a reachable state in which other rules for a target differ from the game's own.

The game is ground once and explored once. For each set of rules, only those are ground, and joined to its program.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from gdl.engines.circuit.propnet import Propnet
from gdl.game import Game
from gdl.ground.extension import Extension
from gdl.ground.grounding import ground
from gdl.language.rules import DOES, GOAL, MOVE_TARGETS, TARGETS, TERMINAL, TRUE, Literal, Rule
from gdl.language.terms import Symbol, Term
from gdl.search.checking import Checklist, FirstWrong
from gdl.search.exploring.exploration import Budget, Exploration
from gdl.search.exploring.tree import Trace
from gdl.search.guided.monitor import Monitor
from gdl.search.guided.witnesses import WitnessSearch

BUDGET = Budget(breadth_first=5_000_000, random_play=1_000_000, beam=300_000)

_NARROW, _WIDE = 60_000, 250_000  # moves of a beam
_RARE = 20  # explored states in which a rule fires
_MAX_SOLVED = 12  # probes that are worth the solver's time
_MAX_ENDINGS = 8  # ground rules of `terminal` that each get a probe
_MARKED = ";derived by"


class Comparison(NamedTuple):
    """What a comparison found."""

    difference: Trace | None
    """The way to a state, and for `next` a joint move, on which the two sides differ."""
    states: int
    """How many different states had been compared, apart from those of the beams."""
    is_complete: bool
    """Whether those were all the reachable states."""


class Comparer:
    """Compares any number of programs with one game's rules. No result depends on which were compared before.

    Args:
        game: The game.
        budget: How far to explore it.

    Raises:
        LimitError: If the game runs on the interpreter.
    """

    def __init__(self, game: Game, *, budget: Budget = BUDGET) -> None:
        self._propnet = game.reasoner.propnet()
        self._exploration = Exploration(game, budget, seed=0)
        self._lock = threading.Lock()
        self._checklist = lru_cache(len(TARGETS))(partial(Checklist, self._exploration))

    def compare(self, rules: Sequence[Rule], target: Symbol, counts: Callable[[Term], bool]) -> Comparison:
        """Compare some rules with the game's: on the explored states, and then on those of searches guided by them.

        Args:
            rules: Rules for the target over `true`, `does` and relations of their own.
            target: The relation to compare.
            counts: Says whether to count an atom that the rules can derive and the game cannot.

        Returns:
            The way to a difference, if one was found, and how many states were compared.

        Raises:
            LimitError: If the rules are too large to ground.
        """
        monitor, explored = _differences(self._propnet, rules, target, counts), self._exploration
        count = len(monitor) // 2
        wanted = np.repeat([1, _RARE], count)
        search = WitnessSearch(explored, monitor, wanted, np.random.default_rng(0), decisive=count)
        states = 0
        with self._lock:
            for batch in explored:
                states += len(batch.fresh) * (batch.tree is explored.tree)
                search.inspect([batch])
                if any(search.found[:count]):
                    break
        if not explored.is_complete:
            _search_further(search, count)
        difference = next((trace for probe in range(count) for trace in search.traces(probe)), None)
        return Comparison(difference, states, explored.is_complete and not difference)

    def check(self, first_wrong: FirstWrong, target: Symbol, most: int) -> Comparison:
        """Compare a function, which has no rules to guide a search, with the game's rules on explored examples.

        Args:
            first_wrong: Is given batches of examples with their labels, and finds the first that it gets wrong.
            target: The relation to compare.
            most: The most examples to give it.
        """
        with self._lock:
            checklist = self._checklist(target, most)
        difference, states = checklist.run(first_wrong)
        return Comparison(difference, states, checklist.is_complete and not difference)


def _search_further(search: WitnessSearch, count: int) -> None:
    """Play towards each difference, and hardest towards those of rules that have seldom or never fired."""
    firings = [len(witnesses) for witnesses in search.found[count:]]
    search.wanted[count:] = 0
    probes = sorted(search.unmet(range(count)), key=firings.__getitem__)
    rare = [probe for probe in probes if firings[probe] < _RARE]
    for by_level in True, False:
        search.beam_to_each(rare, _WIDE, beams=1.5, by_level=by_level)
        search.beam_to_each(probes[len(rare) :], _NARROW, beams=1.5, by_level=by_level)
    search.solve([probe for probe in search.unmet(rare) if not firings[probe]][:_MAX_SOLVED], _WIDE, beams=2)


def _differences(
    propnet: Propnet, rules: Sequence[Rule], target: Symbol, counts: Callable[[Term], bool]
) -> Monitor:
    """Probes that one of the rules derives an atom that the game does not, or the game one that they do not.

    After those come as many probes that the one side derives such an atom, whatever the other does.
    """
    marked: Symbol = _MARKED, 1 + target[1]
    free = [Term(f"?{place}") for place in range(marked[1])]
    rules = [
        Rule(Term(_MARKED, [Term(str(n)), *r.head.args]), r.body) if r.head.symbol == target else r
        for n, r in enumerate(rules)
    ]
    rules.append(Rule(Term(target[0], free[1:]), (Literal(Term(_MARKED, free)),)))
    on_move = target[0] in MOVE_TARGETS
    inputs = propnet.inputs if on_move else propnet.inputs[: len(propnet.facts)]
    theirs = ground(rules, list(map(Rule, inputs)), [TRUE, DOES, target, marked], is_game=True)
    joined = Extension(propnet.program)
    numbers = joined.include(theirs, [TRUE, DOES])
    true = propnet.program.arguments(target)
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
    return Monitor(propnet, joined.program, atoms, on_move)
