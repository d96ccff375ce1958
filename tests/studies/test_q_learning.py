import numpy as np
import pytest

from iggp.mdp import END
from iggp.studies.q_learning import QLearner, choose, update


@pytest.mark.parametrize(("explore", "actions"), [(False, [1, 1, 3]), (True, [0, 1, 3])])
def test_a_choice_is_among_the_allowed_actions_and_0_picks_the_first(explore, actions):
    q, allowed = np.array([[1.0, 2, 9, 2]]), np.array([[True, True, False, True]])
    assert [choose(q, allowed, 0, explore, uniform) for uniform in (0.0, 0.4, 0.99)] == actions


def test_a_decay_of_1_averages_the_targets_even_after_the_table_grows():
    learner = QLearner.of(np.ones((1, 1), bool), discount=0.5, decay=1)
    update(learner, 0, 0, 2.0, END)
    learner = learner.doubled()._replace(floor=-4.0)
    update(learner, 0, 0, 10.0, 1)
    assert learner.q.tolist() == [[(2 + 8) / 2], [0]]
