"""No study shows a role what a game hides from it."""

import numpy as np
import pytest

import iggp
from iggp import InputError
from iggp.studies.batch.dataset import from_dataset
from iggp.studies.game_setup import GameSetup
from iggp.studies.learned_game.planning import TrueGame
from iggp.studies.preferences.pairfile import name_steps
from iggp.studies.preferences.world import World


def test_a_study_plays_on_information_states():
    assert GameSetup.of("kuhn_poker").mdp(0).source.observes == "percepts"


def test_work_on_whole_states_is_refused(tmp_path):
    with pytest.raises(InputError, match="hidden information"):
        TrueGame(GameSetup.of("kuhn_poker"), 0)
    iggp.generate("kuhn_poker", tmp_path, sampler="uniform", episodes=12, workers=1)
    with pytest.raises(InputError, match="hidden information"):
        from_dataset(tmp_path, "kuhn_poker", "first")


def test_a_file_of_pairs_needs_a_name_for_each_information_state():
    start = np.zeros(1, np.int64)
    assert name_steps(World(GameSetup.of("kuhn_poker").mdp(0)), start, start) == (["empty"], ["noop"])
    with pytest.raises(InputError, match="same observation"):
        name_steps(World(GameSetup.of("bulls_and_cows:digits=3,guesses=4").mdp(0)), start, start)
