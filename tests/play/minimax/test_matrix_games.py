import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pytest import approx

from iggp.play.minimax.matrix_games import solve_matrix_game
from tests.mdp.plain import matrix_value


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    arrays(
        np.float64,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.integers(0, 4),
        fill=st.nothing(),
    )
)
def test_a_matrix_game_has_the_value_of_its_linear_program(payoffs):
    strategy = np.empty(payoffs.shape[1])
    value = solve_matrix_game(payoffs, strategy)
    assert value == approx(matrix_value(payoffs), abs=1e-7)
    assert (strategy.min() >= 0, strategy.sum(), (payoffs @ strategy).max()) == (
        True,
        approx(1),
        approx(value),
    )


def test_large_degenerate_matrix_games():
    for seed, levels in itertools.product(range(4), (2, 100)):
        payoffs, strategy = 1.0 * np.random.default_rng(seed).integers(levels, size=(60, 70)), np.empty(70)
        solve_matrix_game(payoffs, strategy)
        assert (payoffs @ strategy).max() == approx(matrix_value(payoffs))
