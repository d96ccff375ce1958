import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit

from iggp.mdp import END, MDP, evaluate
from iggp.runtime.errors import InputError
from iggp.studies.preferences import (
    Gridworld,
    Pairs,
    Segments,
    Weights,
    World,
    delivery_world,
    fit,
    fit_reward,
    label,
    sample_segments,
)
from iggp.studies.preferences.learners.fitting import Loss
from iggp.studies.preferences.learners.regret import RegretModel, candidate_policies, successor_features
from iggp.studies.preferences.learners.shaping import area_above, learning_curve

rngs = st.integers(0, 2**32).map(np.random.default_rng)
SMALL = Gridworld([[0, 5, 0, 4], [0, 3, 0, 0], [5, 0, 0, 1]], Weights(goal=10, sheep=-10, roadblock=-2))


def draw(world, count, rng, absorbing=True):
    segments = sample_segments(world, count, rng, absorbing=absorbing)
    return Pairs(segments, label(world, segments))


def dense_features(pairs, shape):
    features = np.zeros((len(pairs.labels), *shape))
    for (pair, side, step), state in np.ndenumerate(pairs.segments.states):
        if state != END:
            features[pair, state, pairs.segments.actions[pair, side, step]] += 1 - 2 * side
    return features.reshape(len(features), -1)


@given(rngs, st.sampled_from([0.1, 5, 1000]))
def test_the_loss_and_its_gradient_are_those_of_dense_logistic_regression(rng, scale):
    pairs, g = draw(SMALL, 60, rng), rng.normal(0, scale, SMALL.shape).ravel()
    features, loss = dense_features(pairs, SMALL.shape), Loss(pairs, SMALL.shape)
    leads = features @ g
    assert loss(g[loss.used]) == pytest.approx(np.mean(np.logaddexp(0, leads) - pairs.labels * leads))
    gradient = np.zeros_like(g)
    gradient[loss.used] = loss.gradient(g[loss.used])
    assert gradient == pytest.approx((expit(leads) - pairs.labels) @ features / 60, abs=1e-13)


@pytest.mark.parametrize("absorbing", [True, False])
def test_only_padding_makes_the_loss_feel_a_constant(absorbing):
    rng = np.random.default_rng(0)
    loss = Loss(draw(SMALL, 500, rng, absorbing), SMALL.shape)
    g = rng.normal(size=len(loss.used))
    assert (loss(g + 7) == pytest.approx(loss(g), abs=1e-12)) != absorbing


def test_adding_each_pair_in_reverse_changes_nothing():
    pairs = draw(SMALL, 300, np.random.default_rng(0))
    doubled = Pairs(
        Segments(*(np.concatenate([part, part[:, ::-1]]) for part in pairs.segments)),
        np.concatenate([pairs.labels, 1 - pairs.labels]),
    )
    start = np.random.default_rng(1).normal(size=SMALL.shape)
    assert fit(doubled, SMALL.shape, start, steps=50) == pytest.approx(
        fit(pairs, SMALL.shape, start, steps=50), abs=1e-5
    )


@pytest.mark.parametrize(("number", "slack"), [(100, 1e-3), (105, 0.25)])
def test_the_fit_follows_the_authors_training_run(reference, number, slack):
    board, known = (
        np.load(reference / "preferences" / name)
        for name in (f"delivery_{number}.npz", f"training_{number}_3000.npz")
    )
    world = Gridworld(board["board"], Weights(*board["reward_weights"]))
    steps, counts = np.full((3000, 2, 3), END), known["counts"]
    for place in np.ndindex(3000, 2):
        taken = np.repeat(np.arange(counts.shape[2]), counts[place])
        steps[place][: len(taken)] = taken
    pairs = Pairs(Segments(steps // 4, steps % 4), known["labels"])
    g = fit(pairs, world.shape, known["initial_g"].reshape(world.shape))
    assert g.ravel() == pytest.approx(known["authors_g"], abs=slack)
    scores = world.scaled_return(world.greedy(g)), world.scaled_return(world.plan(g))
    assert scores == pytest.approx(known["authors_scaled_returns"], abs=0.02)


def test_without_absorbing_transitions_only_the_greedy_learner_works():
    rng = np.random.default_rng(0)
    kept, redrawn = (
        fit(draw(SMALL, 10_000, rng, absorbing), SMALL.shape, rng) for absorbing in (True, False)
    )
    good = SMALL.greedy(kept), SMALL.plan(kept), SMALL.greedy(redrawn)
    assert min(map(SMALL.scaled_return, good)) > 0.99
    assert SMALL.scaled_return(SMALL.plan(redrawn)) < -1


@pytest.mark.parametrize(
    ("states", "labels", "message"),
    [
        ([[[0], [12]]], [1], "out of the range"),
        ([[[0], [1]]], [2], "from 0 to 1"),
        ([[0, 1]], [1], "pairs by 2 by steps"),
        ([[[0], [1]]], [1, 0], "labels has shape"),
    ],
)
def test_bad_arrays_are_refused(states, labels, message):
    with pytest.raises(InputError, match=message):
        fit(Pairs(Segments(states, np.zeros_like(states)), labels), SMALL.shape, np.random.default_rng(0))


def test_successor_features_give_each_candidates_values():
    candidates = candidate_policies(SMALL, np.random.default_rng(0))
    assert len(np.unique(candidates, axis=0)) == len(candidates) > 10
    features = SMALL.components
    for actions in candidates:
        values = evaluate(SMALL.mdp, np.eye(4)[actions], SMALL.discount).v
        assert successor_features(SMALL, features, actions) @ np.array(SMALL.weights) == pytest.approx(values)
        assert (values < SMALL.optimal.v - 1e-9).any()


def test_the_regret_models_loss_is_the_segments_regret_and_its_gradient_is_exact():
    rng = np.random.default_rng(0)
    pairs, features = draw(SMALL, 300, rng), SMALL.components
    candidates = np.vstack([candidate_policies(SMALL, rng), SMALL.advantages.argmax(axis=1)])
    model = RegretModel(SMALL, features, candidates, Loss(pairs, SMALL.shape))
    (states, actions), values = pairs.segments, np.append(SMALL.optimal.v, 0)
    ends = np.where(states == END, END, SMALL.mdp.transitions[states, actions])[:, :, -1]
    leads = (pairs.segments.total(SMALL.mdp.rewards) + values[ends] - values[states[:, :, 0]]) @ [1, -1]
    expected = np.mean(np.logaddexp(0, leads) - pairs.labels * leads)
    assert model.loss_and_gradient(np.array(SMALL.weights, float))[0] == pytest.approx(expected, abs=1e-4)
    weights = np.array(SMALL.weights) * [
        1e-3,
        1e-3,
        1e-3,
        5e-4,
        1e-3,
        0,
    ]  # small, so that the maximum is soft
    slope = approx_fprime(weights, lambda point: model.loss_and_gradient(point)[0], 1e-9)
    assert model.loss_and_gradient(weights)[1] == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize("features", ["components", "one-hot"])
def test_the_regret_learner_needs_no_absorbing_transitions(features):
    rng = np.random.default_rng(0)
    reward = fit_reward(SMALL, draw(SMALL, 3000, rng, absorbing=False), rng, features=features)
    assert SMALL.scaled_return(SMALL.plan(reward)) > 0.9


def test_q_learning_is_faster_on_g_than_on_the_true_reward():
    rng = np.random.default_rng(0)
    world = delivery_world(rng)
    true, shaped = (
        learning_curve(world, rng, rewards=g) for g in (None, fit(draw(world, 30_000, rng), world.shape, rng))
    )
    assert len(true) == 81 and true[0] == shaped[0] == 0
    assert shaped[-1] > 0.99 and 3 * area_above(shaped) < area_above(true)
    assert area_above(np.array([0, 1, 1, -1])) == 3 - (0.5 + 1 + 0)


def test_q_learning_meets_each_outcome_of_a_random_move():
    """The first action's first outcome is the best of all, but its mean is the worst."""
    ends = np.full((1, 2, 2), END)
    world = World(MDP(ends, [[[5, -100], [1, 1]]], [[[0.5, 0.5], [1, 0]]]))
    assert learning_curve(world, np.random.default_rng(0), episodes=200)[-1] == 1
