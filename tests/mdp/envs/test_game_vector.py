"""The environments that play a game's rules."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp

gymnasium = pytest.importorskip("gymnasium")
pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")

SOMETIMES_ASKED = """
(role random) (role p) (init start) (<= (legal random heads) (true start)) (<= (legal random tails) (true start))
(<= (legal random noop) (true ask)) (<= (legal p noop) (true start))
(<= (legal p (take 10)) (true ask)) (<= (legal p (take 20)) (true ask))
(<= (next ask) (does random heads)) (<= (next (paid 100)) (does random tails)) (<= (next (paid ?n)) (does p (take ?n)))
(<= terminal (true (paid ?n))) (<= (goal p ?n) (true (paid ?n)))
"""


def first_returns(env, choose):
    """The return of each game's first episode."""
    seen, _ = env.reset(seed=0)
    returns = np.full(env.num_envs, np.nan)
    while np.isnan(returns).any():
        assert seen in env.observation_space
        seen, rewards, terminated, truncated, info = env.step(choose(seen))
        ended = terminated | truncated
        assert not rewards[~ended].any()
        assert all(
            info["final_obs"][game] in env.single_observation_space for game in np.flatnonzero(ended)[:3]
        )
        returns = np.where(np.isnan(returns) & ended, rewards, returns)
    return returns


def at_random(seen, rng=np.random.default_rng(0)):  # noqa: B008
    return gdl.random_actions(seen["action_mask"], rng)


def test_returns_are_those_of_random_play_for_each_role():
    env = iggp.mdp.GameVectorEnv(iggp.game("tictactoe"), 8000, role=["cross", "nought"])
    exact = 100 * (737 / 1260 + 8 / 63 / 2)
    assert first_returns(env, at_random).reshape(-1, 2).mean(axis=0) == pytest.approx(
        [exact, 100 - exact], abs=2.5
    )


def test_passes_are_skipped_and_a_perfect_opponent_never_loses():
    env = iggp.mdp.GameVectorEnv(
        iggp.game("tictactoe"), 50, role="nought", opponent="minimax", observe="planes"
    )

    def choose(seen):
        assert (seen["action_mask"].sum(axis=1) > 1).all() and seen["observation"].shape == (50, 5, 3, 3)
        return at_random(seen)

    assert set(first_returns(env, choose)) == {0, 50}


def test_a_game_that_ends_before_any_choice_is_still_paid():
    env = iggp.mdp.GameVectorEnv(gdl.loads(SOMETIMES_ASKED), 1000)
    seen, paid = env.reset(seed=0)[0], []
    for _ in range(4):
        seen, rewards, terminated, _, _ = env.step(seen["action_mask"].argmax(axis=1))
        paid += rewards[terminated].tolist()
    assert len(paid) == 4000 and set(paid) == {10, 100} and 1850 < paid.count(100) < 2150


def test_self_play_gives_the_policy_the_other_roles_observations():
    game = iggp.game("tictactoe")
    env = iggp.mdp.GameVectorEnv(game, 6, opponent="self", render_mode="ansi")
    with pytest.raises(iggp.InputError, match="policy"):
        env.reset()

    def perfect(seen, player=iggp.player("minimax")):  # noqa: B008
        rows = zip(seen["observation"] > 0, seen["action_mask"] > 0, seen["role"].argmax(axis=1), strict=True)
        return np.array(
            [
                player.actions(game, facts[None], legal[None], game.roles[role])[0]
                for facts, legal, role in rows
            ]
        )

    env.policy = perfect
    assert first_returns(env, perfect).tolist() == [50] * 6
    assert "   1 2 3" in env.render()[0]


def test_the_same_seed_gives_the_same_games_and_wrappers_count_them():
    def episodes(seed):
        env = iggp.mdp.GameVectorEnv(iggp.game("pig"), 16, opponent="mcts:simulations=8", max_steps=9)
        env = gymnasium.wrappers.vector.DictInfoToList(env)
        seen, log = env.reset(seed=seed)[0], []
        for _ in range(8):
            seen, rewards, terminated, truncated, infos = env.step(seen["action_mask"].argmax(axis=1))
            assert ["final_obs" in info for info in infos] == (terminated | truncated).tolist()
            log.append((seen["observation"].tolist(), rewards.tolist()))
        return log

    assert episodes(1) == episodes(1) != episodes(2)


def test_bad_options_and_actions_are_refused():
    game = iggp.game("kuhn_poker")
    for options in {"opponent": "mcts"}, {"observe": "planes"}, {"role": "random"}, {"render_mode": "human"}:
        with pytest.raises(iggp.InputError):
            iggp.mdp.GameVectorEnv(game, 2, **options)
    env = iggp.mdp.GameVectorEnv(game, 2)
    with pytest.raises(gdl.PlayError, match="game 0: action"):
        env.step(env.reset()[0]["action_mask"].argmin(axis=1))


@settings(max_examples=6)
@given(st.integers(0, 2**16), st.sampled_from(["kuhn_poker", "bulls_and_cows:digits=3,guesses=2"]))
def test_histories_that_a_role_cannot_tell_apart_give_it_one_observation(seed, name):
    """The single environment's observations are grouped by history, and the vector's must be among them."""
    game, rng = iggp.game(name), np.random.default_rng(seed)
    env, groups, states = iggp.mdp.GameEnv(game), defaultdict(set), defaultdict(set)
    for episode in range(400):
        seen, histories = env.reset(seed=seed + episode)[0], dict.fromkeys(env.agents, ())
        while env.agents:
            before, actions = (
                env.game_state,
                {role: rng.choice(np.flatnonzero(seen[role]["action_mask"])) for role in seen},
            )
            seen, joint = (
                env.step(actions)[0],
                {role: env.moves[role][action] for role, action in actions.items()},
            )
            rolls = (joint | {game.chance: roll} for roll in game.legal(before)[game.chance])
            percepts = game.percepts(
                before, next(each for each in rolls if game.next(before, each) == env.game_state)
            )
            for role in seen:
                histories[role] += ((joint[role], percepts[role]),)
                groups[role, histories[role]].add(seen[role]["observation"].tobytes())
                states[role, histories[role]].add(env.game_state)
    assert set(map(len, groups.values())) == {1} and max(map(len, states.values())) > 1
    for role in env.possible_agents:
        known = {each for (owner, _), group in groups.items() for each in group if owner == role}
        many = iggp.mdp.GameVectorEnv(game, 8, role=role)
        seen = many.reset(seed=seed)[0]
        assert len(known) > 3 and many.features[role] == env.features[role]
        for _ in range(3):
            assert {row.tobytes() for row in seen["observation"]} <= known
            seen = many.step(at_random(seen, rng))[0]


@pytest.mark.parametrize("name", ["kuhn_poker", "pig"])
def test_pettingzoos_two_apis_come_back_to_a_saved_point(name):
    zoo = pytest.importorskip("pettingzoo.test")
    zoo.parallel_api_test(iggp.mdp.GameEnv(iggp.game(name)), num_cycles=30)
    env = iggp.mdp.GameEnv(iggp.game(name)).aec()
    zoo.api_test(env, num_cycles=30)

    def rest(most):
        log = []
        for agent in env.agent_iter(most):
            seen, reward, terminated, _, _ = env.last()
            log.append((agent, seen["observation"].tolist(), reward))
            env.step(None if terminated else seen["action_mask"].nonzero()[0][-1])
        return log

    env.reset(seed=0)
    rest(3)
    saved = env.get_state()
    log = rest(60)
    env.set_state(saved)
    assert rest(60) == log and len(log) > 3


def test_maskable_ppo_trains_in_self_play():
    contrib = pytest.importorskip("sb3_contrib")
    from stable_baselines3.common.vec_env import VecMonitor

    env = iggp.mdp.GameVecEnv(iggp.game("tictactoe"), 16, opponent="self")
    model = contrib.MaskablePPO("MultiInputPolicy", VecMonitor(env), n_steps=8, n_epochs=1, seed=0)
    env.play_against(model)
    model.learn(256)
    assert len(model.ep_info_buffer) > 30 and {each["r"] for each in model.ep_info_buffer} <= {0, 50, 100}
