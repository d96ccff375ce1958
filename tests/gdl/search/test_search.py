import random
import warnings
from collections import Counter
from itertools import product

import numpy as np
import pytest

import gdl
from gdl.engines.circuit.evaluate import pack
from gdl.language.rules import NEXT
from gdl.search.examples.candidates import Aim
from gdl.search.examples.finding import find_examples
from gdl.search.examples.mutant_monitor import MutantMonitor
from gdl.search.examples.pairs import PairValues
from gdl.search.exploring.exploration import Budget, Exploration
from gdl.search.guided.monitor import Monitor, Probe
from gdl.search.guided.proofs import refute
from gdl.search.guided.witnesses import WitnessSearch
from gdl.search.mutants import alterations, deletions
from tests.gdl.random_games import RandomGame

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")


def probe(*literals, on_move=False):
    atoms = map(gdl.term, literals)
    body = tuple(gdl.Literal(a.args[0], False) if a.name == "not" else gdl.Literal(a) for a in atoms)
    return Probe((body,), on_move)


def switches(count, extra=""):
    """Each move flips one of some switches, so there are 2**count states."""
    return gdl.loads(
        " ".join(f"(switch {number})" for number in range(count))
        + """(role r) (init (turn even)) (goal r 0) (<= terminal (true (turn never)))
        (<= (legal r (flip ?s)) (switch ?s))
        (<= (next (on ?s)) (does r (flip ?s)) (not (true (on ?s))))
        (<= (next (on ?s)) (true (on ?s)) (not (does r (flip ?s))))
        (<= (next (turn odd)) (true (turn even))) (<= (next (turn even)) (true (turn odd)))
        (<= dark (switch ?s) (not (true (on ?s))))"""
        + extra
    )


def replay(game, trace):
    """The end of a trace, by playing it on the interpreter."""
    plain = gdl.Game(game.rulebook, "interpreter")
    state = plain.starts[trace.start]
    for joint in trace.path(game):
        assert not plain.is_terminal(state)
        state = plain.next(state, joint)
    assert state == trace.end(game)[0]
    return state


def examples(game):
    """Every reachable state, and every step, by the one-state interface."""
    states, steps = list(dict.fromkeys(game.starts)), []
    seen = set(states)
    for state in states:
        for moves in () if game.is_terminal(state) else product(*game.legal(state).values()):
            steps.append((state, dict(zip(game.roles, moves, strict=True))))
            if (after := game.next(*steps[-1])) not in seen:
                seen.add(after)
                states.append(after)
    return states, steps


def search_for(game, probes, wanted=1, nearest=0, at_random=0):
    """A search that has looked through an exploration of this size."""
    explored = Exploration(game, Budget(nearest, at_random, 0), seed=0)
    search = WitnessSearch(
        explored, Monitor.of(game.reasoner.propnet(), game.rules, probes), wanted, np.random.default_rng(0)
    )
    search.inspect(explored)
    return search


def attempts_for(game, probes, seen):
    return refute(
        game, Monitor.of(game.reasoner.propnet(), game.rules, probes), range(len(probes)), seen
    ).values()


def test_breadth_first_finds_the_nearest_states_and_knows_when_it_has_seen_all():
    game = switches(6)
    search = search_for(
        game,
        [probe("(true (on 1))", "(true (on 4))"), probe("(not dark)", "(true (turn odd))")],
        5,
        nearest=1000,
    )
    assert search.explored.is_complete and len(search.explored.tree) == 64 and not search.traces(1)
    assert [len(trace.moves) for trace in search.traces(0)] == [2, 3, 3, 3, 3]
    assert len({replay(game, trace) for trace in search.traces(0)}) == 5


def test_a_search_that_runs_out_of_budget_is_not_complete():
    search = search_for(switches(12), [probe("(not dark)", "(true (turn odd))")], nearest=500)
    assert not search.explored.is_complete


def test_a_guided_beam_reaches_one_state_in_a_trillion():
    game = switches(40)
    search = search_for(game, [probe("(not dark)")], at_random=20_000)
    assert not search.traces(0)
    search.beam_to(0, 50_000)
    assert len(replay(game, search.traces(0)[0])) == 41


def test_a_heuristic_by_level_climbs_a_counter():
    steps = " ".join(f"(succ n{number} n{number + 1})" for number in range(30))
    game = switches(
        30,
        f"""{steps} (init (run n0)) (<= again (does r (flip 7)))
        (<= (next (run ?m)) (true (run ?n)) (succ ?n ?m) again) (<= (next (run n0)) (not again))""",
    )
    search = search_for(game, [probe("(true (run n30))")])
    search.beam_to(0, 5000, by_level=True)
    assert "(run n30)" in replay(game, search.traces(0)[0])


def test_a_probe_of_moves_gives_the_move():
    game = switches(5)
    search = search_for(game, [probe("(does r (flip 3))", "(true (on 3))", on_move=True)], 4, at_random=100)
    ends = [trace.end(game) for trace in search.traces(0)]
    assert len({state for state, _ in ends}) == 4
    assert all("(on 3)" in state and joint == {"r": "(flip 3)"} for state, joint in ends)


def test_only_what_is_proved_is_called_proved():
    game = switches(
        30,
        """(<= (goal r 1) (true (turn odd)) (true (turn even))) (<= (goal r 2) (true (on 99)))
        (<= (goal r 3) (not dark)) (<= (goal r 4) (not dark) (true (turn odd)))""",
    )  # the last is unreachable by parity, which no invariant of ours can say
    found = find_examples(game, 2, 10, lambda _: dict.fromkeys(Aim, 1), np.random.default_rng(0))
    numbers = {kind.sentence[0].head: n for n, kind in enumerate(found.kinds) if kind.sentence}
    rules = [numbers[f"(goal r {value})"] for value in (1, 2, 3, 4)]
    assert list(map(found.proofs.get, rules)) == [
        "an inductive invariant excludes it",
        "it has no ground instance",
        None,
        None,
    ]
    assert found.of_states[:, rules].any(axis=0).tolist() == [False, False, True, False]


def test_an_exploration_that_was_interrupted_starts_again(monkeypatch):
    explored = Exploration(switches(14), Budget(10**6, 0, 0), seed=0)
    next(iter(explored))

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(explored.tree, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        list(explored)
    assert sum(len(batch.fresh) for batch in explored) == 2**14 and explored.is_complete


@pytest.mark.parametrize("times", [1, 3])
def test_coverage_takes_just_the_rows_that_have_a_pair_still_short(times):
    draws = np.random.default_rng(times).random
    contexts, features = draws((600, 70)) < 0.05, draws((600, 64)) < 0.1
    seen, expected = Counter(), []
    for row in range(600):
        pairs = list(product(np.flatnonzero(contexts[row]), enumerate(features[row])))
        if any(seen[pair] < times for pair in pairs):
            seen.update(pairs)
            expected.append(row)
    reading = PairValues(pack(contexts), pack(features))
    assert reading.coverage(times).take(reading, np.arange(600)).tolist() == expected
    assert 100 < len(expected) < 600


def test_a_probe_that_holds_only_at_a_start_is_not_refuted():
    rules = "(role r) (legal r go) (legal r stay) (next b) (<= terminal (true c)) (goal r 0)"
    game = gdl.loads(rules, starts=["(init b)", "(init a)"])
    probes = [
        probe("(true a)"),
        probe("(true a)", "(does r go)", on_move=True),
        probe("(true a)", "(true b)"),
    ]
    attempts = attempts_for(game, probes, game.reasoner.propnet().pack(game.starts[:1]))
    assert [attempt.is_refuted for attempt in attempts] == [False, False, True]


def test_no_reachable_probe_of_a_random_game_is_refuted():
    refuted = 0
    for seed in range(25):
        game = gdl.loads(RandomGame(random.Random(seed)).text.replace("(goal ", "(score "))
        graph, atoms = game.graph(), [f"(true {fact})" for fact in game.reasoner.propnet().facts]
        pairs = list(product(range(len(atoms)), repeat=2))[::3]
        probes = [probe(atoms[a], f"(not {atoms[b]})") for a, b in pairs]
        probes += [probe(atoms[a], atoms[b]) for a, b in pairs]
        holds = graph.features()
        truth = [(holds[:, a] & (holds[:, b] == sign)).any() for sign in (False, True) for a, b in pairs]
        attempts = attempts_for(game, probes, graph.states.rows[:1])
        assert not any(
            reached and attempt.is_refuted for reached, attempt in zip(truth, attempts, strict=True)
        )
        refuted += sum(attempt.is_refuted for attempt in attempts)
    assert refuted > 100


RACE = """
(role a) (role b) (succ 0 1) (succ 1 2) (succ 2 3) (init (at a 0)) (init (at b 0))
(<= (legal ?p wait) (role ?p))
(<= (legal ?p run) (true (at ?p ?x)) (not (ahead ?p)))
(<= (ahead ?p) (true (at ?p ?x)) (true (at ?q ?y)) (distinct ?p ?q) (succ ?y ?x))
(<= (moves ?p) (does ?p run) (or (true (at ?p 0)) (not (does a wait)) (ahead a)))
(<= (next (at ?p ?y)) (moves ?p) (true (at ?p ?x)) (succ ?x ?y))
(<= (next (at ?p ?x)) (true (at ?p ?x)) (not (moves ?p)))
(<= (home ?p) (true (at ?p 3))) (<= terminal (or (home a) (home b)))
(<= (goal ?p 100) (home ?p) (ahead ?p)) (<= (goal ?p 0) (role ?p) (not (home ?p))) (<= (goal ?p 0) (role ?p) (ahead b))
"""


def test_the_mutant_monitor_agrees_with_running_each_mutant_as_a_game():
    game = gdl.loads(RACE)
    states, steps = examples(game)
    chosen = deletions(game.rulebook) + alterations(game.rulebook, 30, np.random.default_rng(0))
    monitor, propnet = MutantMonitor(game, [], chosen), game.reasoner.propnet()
    moves = [
        [each.index(joint[role]) for role, each in zip(game.roles, propnet.actions, strict=True)]
        for _, joint in steps
    ]
    of_states = monitor.table(propnet.pack(states))
    of_steps = monitor.table(propnet.pack(state for state, _ in steps), np.array(moves, np.int32))
    assert len(chosen) > 50 and of_states.sum() > 0 and of_steps.sum() > 0
    for number, (mutant, target) in enumerate(monitor.pairs, len(monitor.sentences)):
        with warnings.catch_warnings(action="ignore"):
            wrong = gdl.loads("\n".join(map(str, mutant.apply(game.rules))))
        cases = steps if target == NEXT else [(state, None) for state in states]
        differs = [wrong.derive(target[0], *case) != game.derive(target[0], *case) for case in cases]
        assert (of_steps if target == NEXT else of_states)[:, number].tolist() == differs, (
            str(mutant),
            target,
        )


def test_a_sentence_with_or_fires_as_one():
    game = gdl.loads(RACE)
    monitor, (states, _) = MutantMonitor(game, [], []), examples(game)
    table = monitor.table(game.reasoner.propnet().pack(states))
    columns = [n for n, sentence in enumerate(monitor.sentences) if sentence[0].head == "terminal"]
    assert table[:, columns].tolist() == [[game.is_terminal(state)] for state in states]


def test_alterations_are_of_every_kind():
    rules = gdl.Rulebook(
        """(role r) (init (at 1 2)) (init (at 2 1)) (legal r go) (goal r 0) (<= (next (at ?y ?x)) (true (at ?x ?y)))
        (<= terminal (true (at ?x 1)) (true (at 1 ?x)))"""
    )
    made = {str(mutant.added) for mutant in alterations(rules, 400, np.random.default_rng(0))}
    assert {
        "(<= terminal (true (at ?x 2)) (true (at 1 ?x)))",
        "(<= (next (at ?x ?y)) (true (at ?x ?y)))",
        "(<= (next (at ?x ?x)) (true (at ?x ?x)))",
        "(<= terminal (true (at ?x 1)) (true (at 1 ?another.one)))",
        "(<= (next (at ?y ?x)) (true (at ?x ?y)) (distinct ?x ?y))",
    } <= made
    assert any(rule.startswith("(<= (legal r go) (not (true") for rule in made)
