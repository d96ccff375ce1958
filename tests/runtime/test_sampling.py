import numpy as np
import pytest

from iggp.mdp import END, MDP
from iggp.runtime.sampling import draw, draw_rows


@pytest.mark.parametrize(("uniform", "index"), [(0.0, 1), (0.24, 1), (0.25, 3), (0.99, 3), (1.01, 3)])
def test_an_index_without_weight_is_never_drawn(uniform, index):
    assert draw(np.array([0, 0.25, 0, 0.75, 0]), uniform) == index


def test_rows_are_drawn_in_proportion_to_their_weights():
    drawn = draw_rows(np.tile([2.0, 0.0, 6.0], (100, 1)), (np.arange(100) + 0.5) / 100)
    assert np.bincount(drawn).tolist() == [25, 0, 75]


@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_a_sample_has_the_shape_of_its_pairs(shape):
    mdp, pairs = MDP([[[0, END]]], [[[1, 2]]], [[[0, 1]]]), np.zeros(shape, int)
    states, rewards = mdp.sample(pairs, pairs, np.random.default_rng(0))
    assert states.shape == shape and (states == END).all() and (rewards == 2).all()
