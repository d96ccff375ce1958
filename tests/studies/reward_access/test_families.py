"""The families of tasks, what each approach is shown, and the learners."""

from functools import cache
from itertools import product

import numpy as np
import pytest

import iggp
from iggp import mdp
from iggp.mdp import View
from iggp.runtime.adam import Adam
from iggp.studies.reward_access import Episodes, Transition, dqn
from iggp.studies.reward_access.families.cheetah import Cheetah
from iggp.studies.reward_access.families.goals import Goals
from iggp.studies.reward_access.families.grid import Grid
from iggp.studies.reward_access.families.slider import Motion, Slider
from iggp.studies.reward_access.lifetime import Lifetime, TabularAgent

RNG = np.random.default_rng(0)
END = mdp.END
FORK = mdp.MDP([[END, 1], [END, END]], [[50, 0], [0, 100]])
"""Draw at once, or go on to choose between a loss and a win."""


def agent(epsilon):
    return TabularAgent(2, RNG, epsilon=epsilon, discount=1, rate=0.5)


def best_return(family, task, steps):
    @cache
    def value(state, left):
        options = []
        for action in range(family.actions):
            following = family.move(state, action, RNG)
            following = following._replace(x=0) if isinstance(following, Motion) else following
            later = 0 if family.ends(task, following) or left == 1 else value(following, left - 1)
            options.append(family.reward(task, Transition(state, action, following)) + later)
        return max(options)

    return value(family.start(RNG), steps)


@pytest.fixture
def cheetah(tmp_path, monkeypatch):
    pytest.importorskip("mujoco")
    monkeypatch.chdir(tmp_path)
    return Cheetah()


def test_the_optimal_returns_are_the_sources():
    assert [best_return(Grid(), task, 20) for task in Grid.tasks] == [7, 9]
    assert np.mean([best_return(Slider(), task, 25) for task in Slider.tasks]) == pytest.approx(
        -30.76, abs=0.005
    )


def test_the_grid_wraps_round():
    assert [Grid().move(0, action, RNG) for action in range(4)] == [1, 3, 12, 4]


def test_one_query_confuses_mirrored_targets_and_two_do_not():
    one, two = Episodes(Slider(), "one-query"), Episodes(Slider(), "two-queries")
    for first, second in product(Slider.tasks, repeat=2):
        assert (one.features(first) == one.features(second)) == (second in (first, 2 - first))
        assert (two.features(first) == two.features(second)) == (second == first)


def test_a_slider_that_runs_away_is_cut_off_and_not_ended():
    episodes = Episodes(Slider(), "oracle")
    while episodes.reset()[2] > -5:
        pass
    steps = [episodes.step(1) for _ in range(25)]
    assert [step[2:] for step in steps] == [(False, False)] * 24 + [(False, True)]
    assert steps[-1][0][:2] == pytest.approx((0.02 * 25 * 26, 50))


def test_every_approach_meets_the_same_tasks_however_it_plays():
    def tasks(approach, epsilon):
        lifetime = Lifetime(Episodes(Goals(FORK), approach), lambda _: agent(epsilon), seed=5)
        return [lifetime.play().task for _ in range(50)]

    assert tasks("oracle", 0) == tasks("multi-task", 1) and len(set(tasks("oracle", 0))) == 6


def test_an_unknown_approach_lists_the_good_ones():
    with pytest.raises(iggp.InputError, match=r"choose from .*two-queries"):
        Episodes(Slider(), "three-queries")


def test_the_cheetahs_reward_is_its_signed_speed_less_a_cost(cheetah, tmp_path):
    episodes = Episodes(cheetah, "one-query")
    observation, before = episodes.reset(0), episodes.state.x
    assert len(observation) == 18 and observation[-1] == episodes.task
    reward = episodes.step(np.full(6, 0.5))[1]
    assert reward == pytest.approx(episodes.task * (episodes.state.x - before) / 0.05 - 0.075)
    assert not list(tmp_path.iterdir())


def test_the_automatic_query_keeps_the_first_real_move_of_the_run(cheetah):
    episodes = Episodes(cheetah, "automatic-query")
    assert episodes.reset(0)[-1] == 0
    while not episodes.probes:
        episodes.step(np.full(6, 0.3))
    (probe,), seen = episodes.probes, {}
    for _ in range(10):
        episodes.reset()
        seen[episodes.task] = episodes.step(np.ones(6))[0][-1]
    assert episodes.probes[0] is probe and abs(probe.next_state.x - probe.state.x) > 1e-3
    assert seen[1] != seen[-1] and max(map(abs, seen.values())) == 1


def test_the_ceilings_of_a_small_game():
    assert Goals(FORK).ceilings() == pytest.approx((100, 50, 50))
    assert Goals(FORK, [(0, 60, 100), (100, 60, 0)]).ceilings() == pytest.approx((100, 60, 55))


def test_access_is_worthless_when_one_policy_is_best_for_every_task():
    ceilings = Goals(FORK, [(0, 50, 100), (20, 10, 30)]).ceilings()
    assert ceilings.with_access == ceilings.without_access == 65


def test_a_task_pays_as_the_game_with_edited_goal_rules_would():
    view = View(iggp.game("tictactoe").graph(), opponent="random")
    edited = np.select([view.goals == 0, view.goals == 50], [70, 5], 20)
    assert np.array_equal(
        Goals(view.mdp()).paying((70, 5, 20)).expected_rewards, view.mdp(edited).expected_rewards
    )


def test_the_automatic_query_ends_with_just_enough_probes_to_tell_the_tasks_apart():
    episodes = Episodes(Goals(FORK), "automatic-query")
    lifetime = Lifetime(episodes, lambda _: agent(0.5), seed=0)
    for _ in range(2000):
        lifetime.play()
    assert len(episodes.probes) == 2 and len({episodes.features(task) for task in range(6)}) == 6
    assert episodes.family.greedy_return(lifetime.agent, episodes) == pytest.approx(100)


@pytest.mark.parametrize("task", [(0, 100), (0, 50, 101), (0, 50, float("nan"))])
def test_a_task_needs_a_goal_value_for_each_of_the_games(task):
    with pytest.raises(iggp.InputError, match="from 0 to 100 for each of 0, 50, 100"):
        Goals(FORK, [task])


def test_many_goal_values_give_24_different_permutations():
    family = Goals(mdp.MDP([[END] * 6], [[0, 10, 20, 30, 40, 50]]))
    assert len(set(family.assignments)) == 24
    assert all(sorted(task) == list(family.values) for task in family.assignments)


def test_the_small_dqn_steps_as_torch_does():
    torch = pytest.importorskip("torch")
    weights, target = RNG.normal(0, 0.3, (2, 4 * dqn.HIDDEN + 2 * (dqn.HIDDEN + 1)))
    buffer = np.column_stack(
        [RNG.integers(2, size=8), RNG.normal(size=8), np.arange(8) % 2, RNG.normal(size=(8, 6))]
    )
    theirs, steps = torch.tensor(weights, requires_grad=True), torch.tensor(buffer)

    def q(vector, rows):
        first, second = vector[:200].view(4, 50), vector[200:].view(51, 2)
        return (rows @ first[:3] + first[3]).relu() @ second[:50] + second[50]

    optimiser, ours = torch.optim.Adam([theirs], 0.01), Adam(weights, 0.01)
    wanted = steps[:, 1] + 0.9 * (1 - steps[:, 2]) * q(torch.tensor(target), steps[:, 6:]).amax(dim=1)
    for _ in range(5):
        optimiser.zero_grad()
        (q(theirs, steps[:, 3:6])[range(8), steps[:, 0].long()] - wanted).square().mean().backward()
        optimiser.step()
        slopes = dqn.gradient(weights, target, buffer, np.arange(8))
        assert slopes == pytest.approx(theirs.grad.numpy())
        ours.step(slopes)
    assert weights == pytest.approx(theirs.detach().numpy())


@pytest.mark.parametrize(
    ("name", "family"), [("TorusGrid", Grid), ("Slider", Slider), ("CheetahDirection", Cheetah)]
)
def test_every_approach_is_a_valid_gymnasium_environment(name, family):
    gymnasium = pytest.importorskip("gymnasium")
    if family is Cheetah:
        pytest.importorskip("mujoco")
    from gymnasium.utils.env_checker import check_env

    for approach in family.approaches:
        env = gymnasium.make(f"iggp.studies.reward_access.envs:iggp/{name}-v0", approach=approach).unwrapped
        check_env(env)
        env.reset(seed=1)
        _, reward, *_, info = env.step(env.action_space.sample())
        assert env.query(info["transition"]) == reward
        env.reset()
        with pytest.raises(iggp.InputError, match="not an action"):
            env.step(9)


def test_an_environment_takes_gymnasiums_render_mode():
    gymnasium, name = pytest.importorskip("gymnasium"), "iggp.studies.reward_access.envs:iggp/TorusGrid-v0"
    assert gymnasium.make(name, render_mode=None).render_mode is None
    with pytest.raises(iggp.InputError, match="draws nothing"):
        gymnasium.make(name, render_mode="human")
