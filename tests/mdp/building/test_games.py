import itertools
from collections import Counter
from functools import cache

import numpy as np
import pytest
from pytest import approx

import gdl
import iggp
from iggp import InputError
from iggp.mdp import END, StickyAnalysis, View, analyze, build, consolidate, load, save, solve
from iggp.mdp.registry import OPPONENTS
from tests.mdp.examples import outcomes

game_named = cache(iggp.game)

COUNTER = """
(role a) (init (n 0)) (up 0 1) (up 1 2) (worth 0 10) (worth 1 40) (worth 2 30)
(legal a go) (<= (next (n ?y)) (does a go) (true (n ?x)) (up ?x ?y))
(<= (goal a ?v) (true (n ?x)) (worth ?x ?v)) (<= terminal (true (n 2)))
"""


def endings(game, role, state, move, decisions):
    """By the rules alone: the chance of each state in which the role next decides, or the game ends."""
    joints = list(itertools.product(*(game.legal(state) | {role: [move]}).values()))
    found = Counter()
    for joint in joints:
        after = game.next(state, dict(zip(game.roles, joint, strict=True)))
        if game.is_terminal(after) or after in decisions or len(game.legal(after)[role]) > 1:
            found[after] += 1 / len(joints)
            continue
        (only,) = game.legal(after)[role]
        found.update({s: p / len(joints) for s, p in endings(game, role, after, only, decisions).items()})
    return found


@pytest.mark.parametrize("opponent", OPPONENTS)
@pytest.mark.parametrize(
    ("name", "seat"), [("tictactoe", 0), ("tictactoe", 1), ("lowest_bid", 1), ("twenty_one", 2), ("hanoi", 0)]
)
def test_random_walks_agree_with_the_rules(name, seat, opponent, tmp_path):
    game, rng = game_named(name), np.random.default_rng(0)
    role = game.roles[seat]
    save(build(game, role, opponent), tmp_path / "game.npz")
    mdp, state = load(tmp_path / "game.npz"), 0
    numbers = {game.state(mdp.state(s)): s for s in range(mdp.num_states)}
    for _ in range(40):
        facts, action = game.state(mdp.state(state)), rng.integers(mdp.num_actions)
        legal = game.legal(facts)[role]
        assert (mdp.legal_counts[state], mdp.move(state, action)) == (len(legal), legal[action % len(legal)])
        by_rules, by_table = Counter(), Counter()
        for after, chance in endings(game, role, facts, mdp.move(state, action), numbers).items():
            by_rules[
                (END, game.goals(after)[role]) if game.is_terminal(after) else (numbers.get(after), 0)
            ] += chance
        for successor, reward, chance in outcomes(mdp, state, action):
            by_table[successor, reward] += chance
        assert by_table == approx(by_rules) if opponent == "random" else by_table.keys() <= by_rules.keys()
        state = max(0, int(mdp.sample(state, action, rng)[0]))


def test_known_counts():
    graph = game_named("tictactoe").graph()
    assert (len(graph), graph.terminal.sum()) == (5478, 958)
    assert len(iggp.game("connect_four:columns=4,rows=4").graph()) == 161_029


def test_known_values_of_tictactoe():
    game = game_named("tictactoe")
    first, second = (build(game, role, "minimax") for role in game.roles)
    assert [(m.num_actions, m.horizon, solve(m).v[0]) for m in (first, second)] == [(9, 5, 50), (8, 4, 50)]
    analysis = analyze(build(game, opponent="random"))
    assert analysis.reward_optimal == approx(100 * 191 / 192 + 50 / 192)
    assert analysis.reward_exploration == approx(100 * 737 / 1260 + 50 * 8 / 63)


def test_the_first_opponent_plays_its_first_move():
    game = game_named("tictactoe")
    mdp, (cross, nought) = build(game, opponent="first"), game.roles
    state = game.next(game.initial, {cross: mdp.move(0, 4), nought: game.legal(game.initial)[nought][0]})
    state = game.next(state, {role: moves[0] for role, moves in game.legal(state).items()})
    assert mdp.state(mdp.transitions[0, 4]) == tuple(state)


def test_a_seeded_opponent_depends_on_the_seed_and_not_on_the_engine():
    tables = []
    for engine, seed in ("circuit", 1), ("interpreter", 1), ("circuit", 2):
        mdp = build(iggp.game("twenty_one", engine), opponent="seeded", seed=seed)
        tables.append(
            [mdp.transitions.tolist(), mdp.rewards.tolist(), list(map(mdp.state, range(mdp.num_states)))]
        )
    assert tables[0] == tables[1] != tables[2]


def test_shaping_and_other_goals():
    view = View(gdl.loads(COUNTER).graph())
    assert view.mdp().rewards.tolist() == [[0], [30]]
    assert view.mdp(shaped=True).rewards.tolist() == [[30], [-10]]
    assert view.mdp(goals=100 - view.goals).rewards.tolist() == [[0], [70]]


def test_each_start_has_its_own_mdp():
    game = gdl.loads(COUNTER.replace("(init (n 0))", ""), starts=["(init (n 0))", "(init (n 1))"])
    assert [build(game, start=start).horizon for start in (0, 1)] == [2, 1]


def test_a_cycle_of_passes_is_not_folded():
    game = gdl.loads("""
        (role a) (role b) (init on) (legal a wait) (legal b again) (legal b stop)
        (<= (next on) (does b again)) (<= terminal (not (true on))) (goal a 70) (goal b 0)
    """)
    tables = [build(game, "a", opponent) for opponent in ("first", "minimax", "random")]
    assert [(mdp.horizon, solve(mdp, 0.5).v[0]) for mdp in tables] == [
        (None, 0),
        (None, 0),
        (None, approx(140 / 3)),
    ]


def test_replies_that_lead_to_the_same_state_add_up():
    game = gdl.loads("""
        (role a) (role b) (init (n 0)) (up 0 1) (up 1 2) (up 2 3) (legal a wait) (legal b left) (legal b right)
        (<= (next (n ?y)) (true (n ?x)) (up ?x ?y)) (<= terminal (true (n 3))) (goal a 70) (goal b 0)
    """)
    mdp = build(game, "a", "random")
    assert (mdp.deterministic, mdp.transitions.tolist(), mdp.rewards.tolist()) == (True, [[END]], [[70]])


def test_merging_by_rewards_keeps_the_analyses():
    mdp = build(game_named("tictactoe"))
    merged = consolidate(mdp, observations=False)
    assert merged.num_states < mdp.num_states == consolidate(mdp).num_states
    for kind in analyze, StickyAnalysis:
        before, after = ((a.reward_exploration, a.k_min, a.epw) for a in (kind(mdp), kind(merged)))
        assert before == after


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(worth 2 30)", "", r"no goal value for a in the state \(n 2\)"),
        ("(worth 2 30)", "(worth 2 30) (worth 2 31)", r"several goal values for a in the state \(n 2\)"),
        ("(legal a go)", "(<= (legal a go) (true (n 0)))", r"no legal move.* in the state \(n 1\)"),
        ("(init (n 0))", "(init (n 2))", "over in its start state"),
    ],
)
def test_a_faulty_game_is_refused_with_the_state(old, new, message):
    with pytest.raises(gdl.PlayError, match=message):
        build(gdl.loads(COUNTER.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "engine"), [("tictactoe", "circuit"), ("nim", "circuit"), ("rock_paper_scissors", "interpreter")]
)
def test_a_table_has_the_numbers_of_the_environments(name, engine):
    pytest.importorskip("pettingzoo")
    game, rng = iggp.game(name, engine), np.random.default_rng(0)
    role = game.roles[0]
    mdp = build(game, role, "first")
    table, zoo = iggp.mdp.TableEnv(mdp, actions="moves"), iggp.mdp.GameEnv(game)
    vector = iggp.mdp.GameVectorEnv(game, 1, opponent=lambda game, state, role: game.legal(state)[role][0])
    assert (mdp.labels.facts, mdp.labels.moves) == (game.vector(1).facts, game.vector(1).moves[role])
    assert (mdp.labels.facts, mdp.labels.moves) == (zoo.facts, zoo.moves[role])
    (seen, _), (same, _), ended = table.reset(seed=0), vector.reset(seed=0), False
    while not ended:
        for other in (
            {key: rows[0] for key, rows in same.items()},
            zoo.set_state(game.state(mdp.state(table.get_state()[0])))[role],
        ):
            assert all(np.array_equal(seen[key], other[key]) for key in seen)
        action = rng.choice(np.flatnonzero(seen["action_mask"]))
        (seen, reward, ended, *_), (same, rewards, *_) = table.step(action), vector.step([action])
        if ended or seen["action_mask"].sum() > 1:
            assert reward == rewards[0]
        else:  # the environment makes a forced move by itself
            break


def test_terms_that_cannot_be_listed_are_numbered_as_they_occur():
    game = gdl.loads(
        "(role a) (init (n 0)) (legal a go) (<= (next (n (s ?x))) (true (n ?x)))"
        "(<= terminal (true (n (s (s 0))))) (goal a 1)",
        engine="interpreter",
    )
    assert build(game).state(1) == ("(n (s 0))",)


def test_the_role_named_random_can_be_a_player(cli, tmp_path):
    (tmp_path / "game.gdl").write_text("""
        (role a) (role random) (init on) (legal a wait) (legal random give) (legal random keep) (goal random 0)
        (<= (next rich) (does random give)) (<= terminal (not (true on)))
        (<= (goal a 100) (true rich)) (<= (goal a 0) (not (true rich)))
    """)
    for options, value in ([], 50), (["--no-chance"], 0):
        assert (
            cli("mdp", "build", tmp_path / "game.gdl", "--out", tmp_path / "a.npz", "--overwrite", *options)[
                0
            ]
            == 0
        )
        assert solve(load(tmp_path / "a.npz")).v[0] == value


def test_a_bad_option_lists_the_good_ones():
    with pytest.raises(InputError, match="choose from cross, nought"):
        build(game_named("tictactoe"), "white")
    with pytest.raises(InputError, match="choose from seeded, first, minimax, random"):
        build(game_named("tictactoe"), opponent="best")
