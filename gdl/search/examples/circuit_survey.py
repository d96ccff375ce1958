"""The search for examples on the circuit: a wide exploration, and then beams towards what is still rare."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from math import gcd

import numpy as np

from gdl.game import Game
from gdl.language.rules import GOAL, NEXT, TERMINAL, Literal
from gdl.language.terms import Term
from gdl.search.examples.mutant_gauge import MutantGauge
from gdl.search.examples.pairs import Coverage, Pairs, Reading
from gdl.search.examples.pool import Pool
from gdl.search.examples.survey import Aim, Indices, Kind, Survey
from gdl.search.exploring.exploration import Budget, Exploration
from gdl.search.exploring.strategies import BATCH
from gdl.search.exploring.tree import Batch, machine_of
from gdl.search.guided.gauge import ABSENT, Probe
from gdl.search.guided.hunt import Hunt
from gdl.search.mutants import Mutant, alterations, deletions

_EXPLORATION = Budget(breadth_first=80_000, random_play=80_000, beam=50_000)
_FAR = 1_000_000  # states breadth first, as a last resort for a rule that has not fired
_NARROW, _MEDIUM, _WIDE = 30_000, 200_000, 1_000_000  # moves of a beam
_MAX_DELETIONS = 1200
_ALTERATIONS = 100
_WITNESSES = 3  # examples that are kept of each pair of a context and a feature
_LEADS = 200  # lines to rare states, along which other moves are tried


def survey_on_circuit(
    game: Game, pool: Pool, wanted: Mapping[Aim, int], random: np.random.Generator
) -> Survey:
    """Search for `wanted[aim]` states of each kind, unless the pool has them, and for pairwise coverage.

    What is found is added to the pool.

    Raises:
        LimitError: If the probes are too large to ground.
    """
    gauge, kinds = _kinds(game, random)
    main = range(len(kinds) - len(gauge.pairs))
    holds = gauge.table(pool.states.rows)
    steps, probes = np.nonzero(gauge.table(*pool.steps()))
    holds[pool.origins[steps], probes] = True
    quotas = np.array([wanted[kind.aim] for kind in kinds])
    exploration = Exploration(game, _EXPLORATION, int(random.random() * 2**53))
    hunt = Hunt(exploration, gauge, quotas * (holds.sum(axis=0) < quotas), random)
    explored = list(_shuffled(exploration))
    hunt.inspect(explored)
    reachable = len(exploration.tree) if exploration.is_complete else None
    refuted: list[int] = []
    if not reachable:
        values = (
            sum(kind.aim is Aim.GOAL_VALUE for kind in kinds) // 2
        )  # the last, of games that are not over
        refuted, reachable = _search_far(hunt, main[: len(main) - values], main[: len(gauge.sentences)])
    if not reachable:
        _search_near(hunt, main, range(main.stop, len(kinds)))
    proofs = dict.fromkeys(refuted, "an inductive invariant excludes it")
    for probe in main:
        if gauge.atoms[probe] == ABSENT:
            proofs[probe] = "it has no ground instance"
        elif reachable and hunt.wanted[probe] and not hunt.found[probe]:
            proofs[probe] = f"it holds in none of the {reachable:,} reachable states"
    pool.add_finds(find for finds in hunt.found for find in finds.values())

    of_states, of_steps = (Pairs(gauge, main, on_move, random) for on_move in (False, True))
    _add_witnesses(pool, of_states, of_steps, [*explored, *hunt.fruitful])
    readings = of_states.read(pool.states.rows, None), of_steps.read(*pool.steps())
    tables = gauge.table(pool.states.rows), gauge.table(*pool.steps())
    return Survey(kinds, *tables, pool.origins, pool.sample, proofs, readings, reachable)


def _kinds(game: Game, random: np.random.Generator) -> tuple[MutantGauge, list[Kind]]:
    """A gauge with a probe for each kind of example, of which the mutants come last."""
    over = Literal(Term(TERMINAL[0]))
    values = [Literal(atom) for atom in machine_of(game).others if atom.symbol == GOAL]
    endings = [Probe(((value, ending),)) for ending in (over, over.negated()) for value in values]
    probes = [Probe(((over.negated(),),), on_move=True), Probe(((over,),)), *endings]
    gauge = MutantGauge(game, probes, _mutants(game, random))
    return gauge, [
        *(Kind(Aim.RULE, sentence[0].head.name, sentence) for sentence in gauge.sentences),
        Kind(Aim.MOVE, NEXT[0]),
        Kind(Aim.ENDED, TERMINAL[0]),
        *[Kind(Aim.GOAL_VALUE, GOAL[0])] * len(endings),
        *(Kind(Aim.MUTANT, target[0]) for _, target in gauge.pairs),
    ]


def _mutants(game: Game, random: np.random.Generator) -> list[Mutant]:
    """Mutants in the order of their claim on the budget: deleted rules, deleted literals, and then the others."""
    deleted = deletions(game.rulebook)
    order = np.argsort(random.random(len(deleted)) + [bool(each.added) for each in deleted], kind="stable")
    return [
        *(deleted[place] for place in order[:_MAX_DELETIONS]),
        *alterations(game.rulebook, _ALTERATIONS, random),
    ]


def _shuffled(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same states and moves, mixed within each tree, so that the first finds are not all early or alike."""

    def mixed(size: int) -> Indices:
        stride = next(step for step in range(int(0.618 * size), size + 2) if gcd(step, size) == 1)
        return np.arange(size) * stride % max(size, 1)

    for tree, parts in groupby(batches, lambda batch: batch.tree):
        whole = Batch.join(list(parts))
        count = 1 + len(whole.moves) // BATCH
        for steps, states in zip(
            *(np.array_split(mixed(len(a)), count) for a in (whole.moves, whole.fresh)), strict=True
        ):
            yield Batch(tree, whole.sources[steps], whole.moves[steps], whole.targets, whole.fresh[states])


def _search_far(hunt: Hunt, probes: range, rules: range) -> tuple[list[int], int | None]:
    """Look hard for rules that rarely fire, and for rare endings.

    Returns the probes that are refuted, and how many states there are if the search came to see them all.
    """
    hunt.chase_each(hunt.wanting(probes, fewer_than=6), _NARROW, 5, patient=True)
    hunt.chase_each(hunt.wanting(probes, fewer_than=3), _NARROW, 2)
    refuted = hunt.solve(hunt.wanting(rules, fewer_than=1), _MEDIUM, 2)
    hunt.chase_each(hunt.wanting(rules, fewer_than=2), _MEDIUM, 2, patient=True)
    hunt.chase_each(hunt.wanting(rules, fewer_than=2), _MEDIUM, 1)
    hunt.chase_each(hunt.wanting(rules, fewer_than=1), _WIDE, 1, patient=True)
    if not hunt.wanting(rules, fewer_than=1):
        return refuted, None
    everything = Exploration(hunt.game, Budget(_FAR, 0, 0), 0)
    hunt.inspect(everything)
    return refuted, len(everything.tree) if everything.is_complete else None


def _search_near(hunt: Hunt, main: range, mutants: range) -> None:
    """Look briefly for each of many mutants, of which a good part are wrong nowhere."""
    rare = [probe for probe in main if len(hunt.found[probe]) > 0][:_LEADS]
    hunt.retrace([line for probe in rare for line in hunt.lines(probe, 2)])
    hunt.chase_each(hunt.wanting(mutants, fewer_than=2), _NARROW, 3)


def _add_witnesses(pool: Pool, of_states: Pairs, of_steps: Pairs, batches: Iterable[Batch]) -> None:
    """Add to the pool the states and steps that cover a pair which too few of its own do."""
    own = of_states.read(pool.states.rows, None), of_steps.read(*pool.steps())
    coverages = [Coverage(reading, _WITNESSES) for reading in own]

    def taken(on_move: bool, reading: Reading) -> Indices:
        return coverages[on_move].take(reading, np.arange(len(reading.contexts)))

    taken(False, own[0])
    taken(True, own[1])
    for tree, sources, moves, _, fresh in batches:
        states = tree.rows[fresh]
        pool.states.add(states[taken(False, of_states.read(states, None))])
        states = tree.rows[sources]
        steps = taken(True, of_steps.read(states, moves))
        pool.add_steps(states[steps], moves[steps])
