from collections import Counter
from functools import cache

import numpy as np
import pytest

import iggp
from iggp import InputError
from iggp.mdp import END, build, load, solve

game_named = cache(iggp.game)


def tables(mdp):
    return mdp.transitions.tolist(), mdp.rewards.tolist(), mdp.labels.bits.tolist()


def fickle(game, state, role):
    legal = game.legal(state)[role]
    return legal[sum(map(ord, f"{state} {role}")) % len(legal)]


@pytest.mark.parametrize(("name", "seat"), [("tictactoe", 1), ("lowest_bid", 1), ("twenty_one", 2)])
def test_the_table_has_the_moves_of_a_function(name, seat):
    game, rng = game_named(name), np.random.default_rng(0)
    role, mdp = game.roles[seat], build(game, game.roles[seat], fickle)
    assert mdp.deterministic and mdp.source.opponent == "fickle"
    for _ in range(10):
        state, number = game.initial, 0
        while not game.is_terminal(state):
            joint = {each: fickle(game, state, each) for each in game.roles}
            if number != END and mdp.state(number) == tuple(state):
                action = rng.integers(mdp.num_actions)
                joint[role], reward = mdp.move(number, action), mdp.rewards[number, action]
                number = mdp.transitions[number, action]
            state = game.next(state, joint)
        assert (number, reward) == (END, game.goals(state)[role])


def test_a_player_is_asked_in_batches_and_only_where_play_can_go():
    batches = []

    class First(iggp.Player):
        def choose(self, game, states, role):
            batches.append(states)
            return [game.legal(state)[role][0] for state in states]

    game = game_named("tictactoe")
    mdp = build(game, opponent=First("mine"))
    assert tables(mdp) == tables(build(game, opponent="first"))
    cross, nought = game.roles
    reachable = {
        game.next(state, {cross: move, nought: game.legal(state)[nought][0]})
        for state in map(game.state, map(mdp.state, range(mdp.num_states)))
        for move in game.legal(state)[cross]
    }
    assert len(batches) == 4
    assert Counter(state for batch in batches for state in batch) == Counter(
        state for state in reachable if not game.is_terminal(state)
    )


def test_the_same_seed_gives_the_same_table(cli, tmp_path):
    game, spec = game_named("tictactoe"), "mcts:simulations=10"
    assert (
        cli("mdp", "build", "tictactoe", "--opponent", spec, "--seed", 1, "--out", tmp_path / "a.npz")[0] == 0
    )
    stored, player = load(tmp_path / "a.npz"), iggp.player(spec, seed=1)
    assert (stored.source.opponent, stored.source.seed) == (spec, 1)
    for _ in range(2):
        assert tables(build(game, opponent=player)) == tables(stored)
    assert tables(build(game, opponent=spec, seed=2)) != tables(stored)


def test_the_minimax_and_random_players_have_the_values_of_those_opponents():
    game = game_named("tictactoe")
    assert solve(build(game, opponent=iggp.player("minimax"))).v[0] == 50
    assert tables(build(game, opponent=iggp.player("random"))) == tables(build(game, opponent="random"))


def test_a_player_that_is_limited_by_time_is_refused():
    with pytest.raises(InputError, match="not repeatable"):
        build(game_named("tictactoe"), opponent="mcts:seconds=0.01")


def test_noisy_minimax_runs_from_minimax_to_random():
    game = game_named("tictactoe")
    mdps = [build(game, opponent=f"minimax:random={p}") for p in (0, 0.25, 1)]
    assert tables(mdps[0]) == tables(build(game)) and mdps[0].deterministic
    assert tables(mdps[2]) == tables(build(game, opponent="random"))
    assert len({(mdp.labels.facts, mdp.labels.moves) for mdp in mdps}) == 1
    assert np.sort(mdps[1].probabilities[0]) == pytest.approx(np.tile([1 / 32] * 7 + [25 / 32], (9, 1)))
    assert mdps[1].source.opponent == "minimax:random=0.25"
    assert 50 < solve(mdps[1]).v[0] < solve(mdps[2]).v[0]


@pytest.mark.parametrize("probability", ["1.5", "-0.1", "nan", "often", ""])
def test_noisy_minimax_needs_a_probability(probability):
    with pytest.raises(InputError, match="probability from 0 to 1"):
        build("nim", opponent=f"minimax:random={probability}")


def test_noisy_minimax_may_not_read_hidden_information():
    with pytest.raises(InputError, match="reads the whole state"):
        build("kuhn_poker", opponent="minimax:random=0.5")
