"""Players against values that plain recursion gives."""

import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")


def tree_game(seed, roles):
    """A random game in which each role has a move or two, with distinct goal values. Two players share 100."""
    draw, players = random.Random(seed), [role for role in roles if role != "random"]
    rules, nodes = [f"(role {role})" for role in roles] + ["(init (at n))"], ["n"]
    for mover in [*players, *draw.sample(roles, len(roles))][:4]:
        children = []
        for node in nodes:
            rules += [f"(<= (legal {role} noop) (true (at {node})))" for role in roles if role != mover]
            for move in "abc"[: draw.randint(2, 3)]:
                rules.append(f"(<= (legal {mover} {move}) (true (at {node})))")
                rules.append(f"(<= (next (at {node}{move})) (true (at {node})) (does {mover} {move}))")
                children.append(node + move)
        nodes = children
    values = [draw.sample(range(101), len(nodes)) for _ in players]
    if len(players) == 2:
        values[1] = [100 - value for value in values[0]]
    for node, own in zip(nodes, zip(*values, strict=True), strict=True):
        rules.append(f"(<= terminal (true (at {node})))")
        rules += [
            f"(<= (goal {role} {value}) (true (at {node})))" for role, value in zip(players, own, strict=True)
        ]
    return gdl.loads("\n".join(rules))


def move_values(game, state):
    """The values of each move of the role whose turn it is, if every role seeks its own goal."""

    @cache
    def options(state):
        legal = game.legal(state)
        mover = max(legal, key=lambda role: legal[role] != ("noop",))
        others = {role: moves[0] for role, moves in legal.items()}
        return mover, {move: value(game.next(state, others | {mover: move})) for move in legal[mover]}

    def value(state):
        if game.is_terminal(state):
            return game.goals(state)
        mover, found = options(state)
        if mover != "random":
            return max(found.values(), key=lambda each: each[mover])
        return {
            role: sum(each[role] for each in found.values()) / len(found)
            for role in next(iter(found.values()))
        }

    mover, found = options(state)
    return mover, {move: values[mover] for move, values in found.items()}


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["p", "p q", "random p q", "p random", "p q r"]))
def test_tree_search_and_minimax_find_the_best_move_in_random_games(seed, roles):
    game = tree_game(seed, roles.split())
    mover, values = move_values(game, game.initial)
    for spec in ["mcts:simulations=20000"] + ["minimax"] * (roles != "p q r"):
        assert values[iggp.player(spec, seed=seed).move(game, game.initial, mover)] == pytest.approx(
            max(values.values())
        )


@pytest.mark.parametrize("spec", ["mcts:simulations=3000", "minimax"])
def test_many_states_at_once_each_get_their_best_move(spec):
    game = iggp.game("tictactoe")
    graph = game.graph()
    states = [graph.state(index) for index in range(10, len(graph), 37) if not graph.terminal[index]]
    states = [state for state in states if "(control cross)" in state]
    for state, move in zip(states, iggp.player(spec).moves(game, states, "Cross"), strict=True):
        values = move_values(game, state)[1]
        assert values[move] == max(values.values())


def matrix_game(payoffs):
    rules = ["(role p) (role q) (<= terminal (true (paid ?a ?b))) (<= (goal p ?a) (true (paid ?a ?b)))"]
    rules.append("(<= (goal q ?b) (true (paid ?a ?b)))")
    for i, row in enumerate(payoffs):
        for j, paid in enumerate(row):
            rules.append(
                f"(legal p {i}) (legal q {j}) (<= (next (paid {paid} {100 - paid})) (does p {i}) (does q {j}))"
            )
    return gdl.loads("\n".join(rules))


def test_moves_that_are_made_at_once_are_mixed_as_they_should_be():
    game = matrix_game([[75, 0], [0, 25], [0, 0]])
    exact, searched = (
        Counter(iggp.player(spec).moves(game, [game.initial] * 300, "p")) for spec in ("minimax", "mcts")
    )
    assert 50 < exact["0"] < 100 and exact["0"] + exact["1"] == 300
    assert min(searched["0"], searched["1"]) > 30 > searched["2"]
    game = matrix_game([[40, 30], [80, 60]])
    assert iggp.player("mcts").moves(game, [game.initial] * 20, "p") == ["1"] * 20


def test_minimax_ends_a_won_game_that_could_go_round_for_ever():
    steps = " ".join(f"(way {a} {b}) (way {b} {a})" for a, b in zip("abcde", "bcdef", strict=True))
    rules = f"""(role p) (init (at a)) {steps} (<= (legal p ?b) (true (at ?a)) (way ?a ?b))
    (<= (next (at ?b)) (does p ?b)) (<= terminal (true (at f))) (goal p 100)"""
    assert {len(record.moves) for record in iggp.match(gdl.loads(rules), ["minimax"], games=5).records} == {5}


def test_the_same_seed_gives_the_same_moves_and_time_limits_a_search():
    game = iggp.game("connect_four")
    first, second, third = (
        iggp.player("MCTS: simulations = 50", seed=seed).moves(game, [game.initial] * 30, "red")
        for seed in (1, 1, 2)
    )
    assert first == second != third
    timed = iggp.player("mcts:seconds=0.01")
    assert (
        timed.move(game, game.initial, "red") in game.legal(game.initial)["red"] and not timed.is_repeatable
    )


@pytest.mark.parametrize("spec", ["mcts", "minimax"])
def test_no_player_reads_a_hidden_state(spec):
    game = iggp.game("kuhn_poker")
    for use in (
        lambda: iggp.player(spec).move(game, game.initial, "first"),
        lambda: iggp.match(game, [spec] * 2),
    ):
        with pytest.raises(iggp.InputError, match="hidden information"):
            use()


@pytest.mark.parametrize(
    "spec",
    [
        "best",
        "mcts:simulations=0",
        "mcts:depth=3",
        "mcts:seconds=soon",
        "mcts:seconds=nan",
        "random:seed=1",
        "python:x",
    ],
)
def test_a_wrong_player_is_refused(spec):
    with pytest.raises(iggp.InputError):
        iggp.player(spec)


def test_a_function_plays_and_its_illegal_move_is_named(tmp_path):
    game = iggp.game("tictactoe")
    (tmp_path / "mine.py").write_text(
        "def last(game, state, role):\n    return game.legal(state)[role][-1].upper()"
    )
    assert (
        iggp.player(f"python:{tmp_path / 'mine.py'}:last").move(game, game.initial, "cross") == "(mark 3 3)"
    )
    with pytest.raises(gdl.PlayError, match="chose noop, which is not legal for cross"):
        iggp.player(lambda *_: "noop").move(game, game.initial, "cross")
    with pytest.raises(gdl.LimitError, match="interpreter"):
        iggp.player("mcts").move(iggp.game("tictactoe", "interpreter"), game.initial, "cross")
