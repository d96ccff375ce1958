"""The search for examples on the circuit: a wide exploration, and then beams towards what is still rare."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from math import gcd

import numpy as np

from gdl.game import Game
from gdl.ground.program import ABSENT
from gdl.language.rules import GOAL, TERMINAL, Literal
from gdl.language.terms import Term
from gdl.search.examples.candidates import Aim, Candidates, ExampleKind, Indices, with_step_kinds
from gdl.search.examples.mutant_monitor import MutantMonitor
from gdl.search.examples.pairs import PairMonitor, PairValues
from gdl.search.examples.pool import Pool
from gdl.search.exploring.exploration import Budget, Exploration
from gdl.search.exploring.strategies import BATCH
from gdl.search.exploring.tree import Expansion
from gdl.search.guided.monitor import Probe
from gdl.search.guided.witnesses import WitnessSearch
from gdl.search.mutants import Mutant, alterations, deletions

_EXPLORATION = Budget(breadth_first=80_000, random_play=80_000, beam=50_000)
_FAR = 1_000_000  # states breadth first, as a last resort for a rule that has not fired
_NARROW, _MEDIUM, _WIDE = 30_000, 200_000, 1_000_000  # moves of a beam
_MAX_DELETIONS = 1200
_ALTERATIONS = 100
_WITNESSES = 3  # examples that are kept of each pair of a context and a feature
_LEADS = 200  # traces to rare states, along which other moves are tried


def find_by_search(
    game: Game, pool: Pool, wanted: Mapping[Aim, int], random: np.random.Generator
) -> Candidates:
    """Search for the kinds of example that a pool lacks, and for pairwise coverage, and return all the candidates.

    Args:
        game: The game, which must have a propnet.
        pool: The examples so far. What is found is added to it.
        wanted: How many states to have of each kind with each aim.
        random: The source of all choices.

    Raises:
        LimitError: If the probes are too large to ground.
    """
    monitor, kinds = _kinds(game, random)
    main = range(len(kinds) - len(monitor.pairs))
    holds = with_step_kinds(monitor.table(pool.states.rows), monitor.table(*pool.steps()), pool.origins)
    quotas = np.array([wanted[kind.aim] for kind in kinds])
    exploration = Exploration(game, _EXPLORATION, int(random.random() * 2**53))
    search = WitnessSearch(exploration, monitor, quotas * (holds.sum(axis=0) < quotas), random)
    explored = list(_shuffled(exploration))
    search.inspect(explored)
    reachable = len(exploration.tree) if exploration.is_complete else None
    refuted: list[int] = []
    if not reachable:
        values = sum(kind.aim is Aim.GOAL_VALUE for kind in kinds) // 2  # the last, of unfinished games
        refuted, reachable = _search_far(search, main[: len(main) - values], main[: len(monitor.sentences)])
    if not reachable:
        _search_near(search, main, range(main.stop, len(kinds)))
    proofs = dict.fromkeys(refuted, "an inductive invariant excludes it")
    for probe in main:
        if monitor.atoms[probe] == ABSENT:
            proofs[probe] = "it has no ground instance"
        elif reachable and search.wanted[probe] and not search.found[probe]:
            proofs[probe] = f"it holds in none of the {reachable:,} reachable states"
    pool.add_witnesses(witness for witnesses in search.found for witness in witnesses.values())

    of_states, of_steps = (PairMonitor(monitor, main, on_move, random) for on_move in (False, True))
    _cover_pairs(pool, of_states, of_steps, [*explored, *search.productive])
    pair_values = of_states.read(pool.states.rows, None), of_steps.read(*pool.steps())
    tables = monitor.table(pool.states.rows), monitor.table(*pool.steps())
    return Candidates(kinds, *tables, pool.origins, pool.sample, proofs, pair_values, reachable)


def _kinds(game: Game, random: np.random.Generator) -> tuple[MutantMonitor, list[ExampleKind]]:
    """A monitor with a probe for each kind of example, of which the mutants come last."""
    over = Literal(Term(TERMINAL[0]))
    values = [Literal(atom) for atom in game.reasoner.propnet().others if atom.symbol == GOAL]
    endings = [Probe(((value, ending),)) for ending in (over, over.negated()) for value in values]
    probes = [Probe(((over.negated(),),), on_move=True), Probe(((over,),)), *endings]
    monitor = MutantMonitor(game, probes, _mutants(game, random))
    mutated = [ExampleKind(Aim.MUTANT, target[0]) for _, target in monitor.pairs]
    return monitor, ExampleKind.main(monitor.sentences, len(endings)) + mutated


def _mutants(game: Game, random: np.random.Generator) -> list[Mutant]:
    """Mutants in the order of their claim on the budget: deleted rules, deleted literals, and then the others."""
    deleted = deletions(game.rulebook)
    order = np.argsort(random.random(len(deleted)) + [bool(each.added) for each in deleted], kind="stable")
    chosen = [deleted[place] for place in order[:_MAX_DELETIONS]]
    return chosen + alterations(game.rulebook, _ALTERATIONS, random)


def _shuffled(batches: Iterable[Expansion]) -> Iterator[Expansion]:
    """The same states and moves, mixed within each tree, so that the first finds are not all early or alike."""

    def mixed(size: int) -> Indices:
        stride = next(step for step in range(int(0.618 * size), size + 2) if gcd(step, size) == 1)
        return np.arange(size) * stride % max(size, 1)

    for _, parts in groupby(batches, lambda batch: batch.tree):
        tree, sources, moves, targets, fresh = Expansion.join(list(parts))
        count = 1 + len(moves) // BATCH
        parted = (np.array_split(mixed(len(each)), count) for each in (moves, fresh))
        for steps, states in zip(*parted, strict=True):
            yield Expansion(tree, sources[steps], moves[steps], targets, fresh[states])


def _search_far(search: WitnessSearch, probes: range, rules: range) -> tuple[list[int], int | None]:
    """Look hard for rules that rarely fire, and for rare endings.

    Returns the probes that are refuted, and how many states there are if the search came to see them all.
    """
    search.beam_to_each(search.unmet(probes, fewer_than=6), _NARROW, beams=5, by_level=True)
    search.beam_to_each(search.unmet(probes, fewer_than=3), _NARROW, beams=2)
    refuted = search.solve(search.unmet(rules, fewer_than=1), _MEDIUM, beams=2)
    search.beam_to_each(search.unmet(rules, fewer_than=2), _MEDIUM, beams=2, by_level=True)
    search.beam_to_each(search.unmet(rules, fewer_than=2), _MEDIUM, beams=1)
    search.beam_to_each(search.unmet(rules, fewer_than=1), _WIDE, beams=1, by_level=True)
    if not search.unmet(rules, fewer_than=1):
        return refuted, None
    everything = Exploration(search.game, Budget(breadth_first=_FAR, random_play=0, beam=0), seed=0)
    search.inspect(everything)
    return refuted, len(everything.tree) if everything.is_complete else None


def _search_near(search: WitnessSearch, main: range, mutants: range) -> None:
    """Look briefly for each of many mutants, of which a good part are wrong nowhere."""
    rare = [probe for probe in main if len(search.found[probe]) > 0][:_LEADS]
    search.retrace([trace for probe in rare for trace in search.traces(probe, 2)])
    search.beam_to_each(search.unmet(mutants, fewer_than=2), _NARROW, beams=3)


def _cover_pairs(
    pool: Pool, of_states: PairMonitor, of_steps: PairMonitor, batches: Iterable[Expansion]
) -> None:
    """Add to the pool the states and steps that cover a pair which too few of its own do."""
    own = of_states.read(pool.states.rows, None), of_steps.read(*pool.steps())
    coverages = [each.coverage(_WITNESSES) for each in own]

    def taken(on_move: bool, values: PairValues) -> Indices:
        return coverages[on_move].take(values, np.arange(len(values.contexts)))

    taken(False, own[0])
    taken(True, own[1])
    for tree, sources, moves, _, fresh in batches:
        states = tree.rows[fresh]
        pool.states.add(states[taken(False, of_states.read(states, None))])
        states = tree.rows[sources]
        steps = taken(True, of_steps.read(states, moves))
        pool.add_steps(states[steps], moves[steps])
