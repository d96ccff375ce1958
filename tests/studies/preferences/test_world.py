import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iggp.mdp import END, MDP, solve
from iggp.runtime.errors import InputError
from iggp.studies.preferences import Cell, Gridworld, Weights, World, delivery_world, label, sample_segments
from iggp.studies.preferences.gridworlds import loop_world
from iggp.studies.preferences.segments import Segments, longest_unpadded

rngs = st.integers(0, 2**32).map(np.random.default_rng)
COLUMN = Gridworld([[Cell.BLANK], [Cell.BLANK], [Cell.GOAL]], Weights(step=-1, goal=1.5))
UP, DOWN, LEFT, RIGHT = range(4)
REFERENCE = [f"delivery_{n}" for n in (100, 103, 105, 109, 112, 120)] + [f"loop_{n}" for n in (102, 111, 127)]


def linear_solve(world, policy, rewards):
    """A policy's Q by dense algebra, with a last state that absorbs."""
    size, targets = world.mdp.num_states, world.mdp.transitions
    chain = np.zeros((size + 1, size + 1))
    np.add.at(chain, (np.arange(size)[:, None], targets), policy)
    values = np.linalg.solve(np.eye(size + 1) - 0.999 * chain, np.append((policy * rewards).sum(axis=1), 0))
    return rewards + 0.999 * values[targets]


def test_the_three_cell_board_has_its_known_values():
    assert COLUMN.optimal.v == pytest.approx([0.4985, 1.5, 0])
    assert COLUMN.optimal_return == pytest.approx(0.99925)
    assert COLUMN.uniform_return == pytest.approx(-7.4292, abs=5e-5)


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_boards_give_the_reference_tables_and_values(reference, name):
    known = np.load(reference / "preferences" / f"{name}.npz")
    world = Gridworld(known["board"], Weights(*known["reward_weights"]))
    targets = known["transitions"]
    assert np.array_equal(world.mdp.transitions, np.where(known["terminal"][targets], END, targets))
    assert np.array_equal(world.mdp.rewards, known["rewards"])
    assert np.array_equal(world.starts, known["start_states"])
    for source, slack in ("exact", 1e-6), ("authors", 1.0 if name == "loop_127" else 1e-6):
        assert world.optimal.v == pytest.approx(known[f"{source}_V"], abs=slack)
        assert world.optimal.q == pytest.approx(known[f"{source}_Q"], abs=slack)
        assert world.optimal_return == pytest.approx(known[f"{source}_optimal_mean_return"], abs=slack)
    assert world.uniform_return == pytest.approx(known["exact_random_mean_return"], abs=1e-6)
    assert world.uniform_return == pytest.approx(known["authors_random_mean_return"], abs=0.15)


@given(rngs)
def test_with_advantage_as_reward_values_vanish_and_the_optimal_policy_stays(rng):
    world = delivery_world(rng)
    optimal = world.greedy(world.advantages)
    assert np.allclose(world.optimal.q, linear_solve(world, optimal, world.mdp.rewards), atol=1e-6, rtol=0)
    assert np.allclose(linear_solve(world, optimal, world.advantages), world.advantages, atol=1e-6, rtol=0)
    shaped = solve(world.mdp.replace(rewards=world.advantages), world.discount)
    assert np.allclose(shaped.v, 0, atol=1e-6) and np.allclose(shaped.q, world.advantages, atol=1e-6)
    assert np.array_equal(world.plan(world.advantages), optimal)


@given(rngs)
def test_subtracting_each_states_maximum_makes_planning_agree_with_greed(rng):
    world = delivery_world(rng)
    g = rng.integers(1, 6, world.shape).astype(float)
    repaired = g - g.max(axis=1, keepdims=True)
    assert np.array_equal(world.plan(repaired), world.greedy(g))
    assert not np.array_equal(world.plan(g), world.greedy(g))
    assert np.allclose(linear_solve(world, world.greedy(g), repaired), repaired)


@given(rngs)
def test_scaled_return_matches_linear_solves(rng):
    world = delivery_world(rng)
    policies = (
        rng.dirichlet(np.ones(4), world.shape[0]),
        np.full(world.shape, 0.25),
        world.greedy(world.advantages),
    )
    ours, uniform, best = (
        (p * linear_solve(world, p, world.mdp.rewards)).sum(axis=1)[world.starts].mean() for p in policies
    )
    assert world.scaled_return(policies[0]) == pytest.approx((ours - uniform) / (best - uniform), abs=1e-8)


def test_scaled_return_is_undefined_where_no_choice_matters():
    assert math.isnan(World(MDP([[END, END]], [[5, 5]])).scaled_return(np.array([[1.0, 0.0]])))


def test_copies_of_actions_are_never_chosen():
    world = World(MDP([[END, END, END]], [[0, 1, 0]], legal_counts=[2]))
    table = np.array([[0.0, 1.0, 9.0]])
    assert world.greedy(table).tolist() == world.plan(table).tolist() == [[0, 1, 0]]


def test_a_bump_pays_only_the_step_even_on_a_coin():
    world = Gridworld([[Cell.COIN, Cell.ROADBLOCK, Cell.SHEEP]], Weights(-1, sheep=-50, roadblock=-5))
    assert world.mdp.rewards.tolist() == [[-1, -1, -1, -6], [-1, -1, 0, -50], [0, 0, 0, 0]]


@given(rngs)
def test_a_delivery_board_has_one_goal_and_its_shares_of_items(rng):
    board = delivery_world(rng).board
    assert board.shape[0] in (3, 6, 10, 15) and board.shape[1] in (5, 6, 10)
    assert (board == Cell.GOAL).sum() == 1
    for item, tenths in (Cell.SHEEP, [0, 1, 3]), (Cell.ROADBLOCK, [0, 1, 5, 8]), (Cell.COIN, [0, 1, 2]):
        assert any(share * board.size // 10 - (board == item).sum() in (0, 1) for share in tenths)


@given(rngs, st.sampled_from([1, 2, 3]))
def test_looping_for_ever_is_optimal_only_in_class_3(rng, kind):
    world = loop_world(rng, kind)
    assert Cell.GOAL in world.board[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert (world.expected_length(world.greedy(world.advantages)) > 999) == (kind == 3)


def test_the_largest_loop_is_a_bump_or_a_step_and_its_reverse():
    g = np.full(COLUMN.shape, -5.0)
    g[1, DOWN] = g[2] = 99
    g[0, DOWN], g[1, UP] = 4, -1
    assert COLUMN.largest_loop(g) == 3
    g[1, LEFT] = 3.5
    assert COLUMN.largest_loop(g) == 3.5


@pytest.mark.parametrize("board", [[[2]], [0, 1], [[1, 3]]])
def test_a_bad_board_is_refused(board):
    with pytest.raises(InputError, match="board"):
        Gridworld(board, Weights())


@given(rngs, st.booleans())
def test_segments_follow_the_moves_and_are_padded_only_after_the_end(rng, absorbing):
    world = delivery_world(rng)
    states, actions = sample_segments(world, 200, rng, absorbing=absorbing)
    assert states.shape == (200, 2, 3) and np.isin(states[:, :, 0], world.starts).all()
    following = np.where(states == END, END, world.mdp.transitions[states, actions])
    assert np.array_equal(states[:, :, 1:], following[:, :, :-1])
    assert absorbing or (states != END).all()


def test_redrawing_keeps_segments_that_end_on_their_last_step_and_is_uniform():
    states, actions = sample_segments(COLUMN, 14_000, np.random.default_rng(0), length=2, absorbing=False)
    _, counts = np.unique(states[:, :, 0] * 16 + actions[:, :, 0] * 4 + actions[:, :, 1], return_counts=True)
    assert len(counts) == 2 * 16 - 4
    assert counts == pytest.approx(1000, rel=0.12)


def test_a_length_that_no_segment_reaches_is_refused():
    world = World(MDP([[1, END], [END, END]], [[0, 1], [2, -10]]))
    assert longest_unpadded(world, 3) == 2
    with pytest.raises(InputError, match="shorter length"):
        sample_segments(world, 1, np.random.default_rng(0), absorbing=False)


def test_regret_and_partial_return_can_disagree():
    """Row 0 sets a good step far from the goal against a bump; row 1, two good segments; row 2, two bumps."""
    states = np.array([[[0, END], [1, END]], [[0, 1], [1, END]], [[1, END], [0, END]]])
    actions = np.array([[[DOWN, 0], [LEFT, 0]], [[DOWN, DOWN], [DOWN, 0]], [[LEFT, 0], [LEFT, 0]]])
    segments = Segments(states, actions)
    assert label(COLUMN, segments).tolist() == [1, 0.5, 0]
    assert label(COLUMN, segments, model="partial-return").tolist() == [0.5, 0, 0.5]
    assert label(COLUMN, segments, model="regret-shortcut").tolist() == [1, 0.5, 0.5]
    with pytest.raises(InputError, match="partial-return"):
        label(COLUMN, segments, model="return")


def test_stochastic_labels_follow_the_logistic_function():
    segments = Segments(np.zeros((20_000, 2, 1), int), np.tile([[DOWN], [UP]], (20_000, 1, 1)))
    labels = label(COLUMN, segments, noise=np.random.default_rng(0))
    assert set(labels) == {0, 1}
    assert labels.mean() == pytest.approx(1 / (1 + math.exp(-1.0005)), abs=0.01)
