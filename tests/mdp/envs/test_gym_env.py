import numpy as np
import pytest
from pytest import approx

import gdl
import iggp
from iggp import mdp as mdps
from iggp.mdp import END, MDP, StickyAnalysis, build
from tests.mdp.examples import random_mdp

checker = pytest.importorskip("gymnasium.utils.env_checker")
zoo = pytest.importorskip("pettingzoo.test")


@pytest.fixture(scope="module")
def tictactoe():
    return build(iggp.game("tictactoe"), opponent="random")


def test_gymnasium_accepts_the_tables(tictactoe):
    screens = mdps.table.Screens(np.zeros((1, 4, 4, 3), np.uint8), np.zeros(7, int))
    for env in (
        mdps.TableEnv(tictactoe),
        mdps.TableEnv(random_mdp(1), sticky=0.25, actions="moves"),
        mdps.TableEnv(random_mdp(2).replace(screens=screens), observe="screen"),
    ):
        checker.check_env(env, skip_render_check=True)


def test_moves_mean_the_same_everywhere_and_must_be_legal(tictactoe):
    env = mdps.TableEnv(tictactoe, actions="moves")
    env.reset(seed=0)
    observation, reward, ended, cut, info = env.step(4)
    assert (observation["action_mask"].sum(), observation["action_mask"][4], reward, ended, cut) == (
        7,
        0,
        0,
        False,
        False,
    )
    assert tuple(np.compress(observation["observation"], tictactoe.labels.facts)) == tictactoe.state(
        info["state"]
    )
    for action in 4, 0, 10, -1, 0.5:
        with pytest.raises(gdl.PlayError, match="action"):
            env.step(action)


def test_a_saved_state_comes_back_with_its_clock():
    env = mdps.TableEnv(MDP([[1, END], [0, END]], [[1, 0], [2, 0]], horizon=2))
    env.reset()
    env.step(0)
    saved = env.get_state()
    assert env.step(1)[1:4] == (0, True, False)
    with pytest.raises(gdl.PlayError, match="call reset"):
        env.step(0)
    env.set_state(*saved)
    assert env.step(0)[1:4] == (2, False, True)


@pytest.mark.parametrize("name", ["hanoi", "lowest_bid"])
def test_sticky_episodes_average_what_the_analysis_says(name):
    mdp = build(iggp.game(name), opponent="random")
    env, rng = mdps.TableVectorEnv(mdp, 20_000, sticky=0.6, actions="moves"), np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    total, playing = 0, np.ones(20_000, bool)
    while playing.any():
        masks = observation["action_mask"]
        observation, rewards, ended, cut, _ = env.step(((1 + rng.random(masks.shape)) * masks).argmax(axis=1))
        total, playing = total + rewards[playing].sum(), playing & ~ended & ~cut
    assert env.observation_space.contains(observation)
    assert total / 20_000 == approx(StickyAnalysis(mdp, 0.6).reward_exploration, abs=1)


def test_the_vector_form_agrees_with_gymnasiums_own():
    from gymnasium.vector import SyncVectorEnv

    mdp = random_mdp(4, copies=True)
    ours, theirs = mdps.TableVectorEnv(mdp, 3), SyncVectorEnv([lambda: mdps.TableEnv(mdp)] * 3)
    np.testing.assert_equal(ours.reset()[0], theirs.reset()[0])
    for actions in np.random.default_rng(0).integers(3, size=(40, 3)):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
@pytest.mark.parametrize(("name", "engine"), [("tictactoe", "circuit"), ("lowest_bid", "interpreter")])
def test_pettingzoo_accepts_the_games(name, engine):
    game = iggp.game(name, engine)
    zoo.parallel_api_test(mdps.GameEnv(game), num_cycles=30)
    zoo.api_test(mdps.GameEnv(game).aec(), num_cycles=30)


def test_a_game_pays_its_goals_at_the_end():
    game = iggp.game("tictactoe")
    env, paid = mdps.GameEnv(game), []
    observations, _ = env.reset()
    while env.agents:
        firsts = {role: seen["action_mask"].argmax() for role, seen in observations.items()}
        observations, rewards, *_ = env.step(firsts)
        paid.append(rewards)
    assert paid == [{"cross": 0, "nought": 0}] * 6 + [{"cross": 100, "nought": 0}]
    env.reset()
    with pytest.raises(gdl.PlayError, match="is not legal for"):
        env.step(dict.fromkeys(env.agents, 1))


def test_a_reset_mask_has_gymnasiums_meaning():
    from gymnasium.vector import SyncVectorEnv

    mdp, rng = random_mdp(4), np.random.default_rng(0)
    ours, theirs = mdps.TableVectorEnv(mdp, 3), SyncVectorEnv([lambda: mdps.TableEnv(mdp)] * 3)
    ours.reset(), theirs.reset()
    for turn, actions in enumerate(rng.integers(3, size=(60, 3))):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])
        mask = np.arange(3) == turn % 3
        np.testing.assert_equal(*(env.reset(options={"reset_mask": mask})[0] for env in (ours, theirs)))
    with pytest.raises(iggp.InputError, match="3 Booleans"):
        ours.reset(options={"reset_mask": np.array([0, 1, 2])})


def test_gymnasium_can_pass_a_render_mode(tictactoe):
    import gymnasium

    spec = gymnasium.envs.registration.EnvSpec(
        "Table-v0", mdps.TableEnv, vector_entry_point=mdps.TableVectorEnv
    )
    one = gymnasium.make(spec, mdp=tictactoe, render_mode="ansi")
    many = gymnasium.make_vec(spec, 2, mdp=tictactoe, render_mode="ansi")
    one.reset(), many.reset()
    assert "(control cross)" in one.render() and many.render() == (one.render(),) * 2
    with pytest.raises(iggp.InputError, match="choose from ansi"):
        mdps.TableEnv(tictactoe, render_mode="rgb_array")
