import numpy as np
import pytest
from scipy.stats import chisquare

import gdl
import iggp
from tests.gdl.games import BASE, PENNIES, pick_one


@pytest.mark.parametrize("moves", [2, 3, 7, 8, 9, 65, 100])
def test_every_legal_move_is_as_likely(moves):
    runs = gdl.loads(pick_one(moves)).playouts(100_000, seed=moves)
    assert chisquare(np.bincount(runs.goals[:, 0].astype(int), minlength=moves)).pvalue > 1e-3
    assert abs(np.corrcoef(runs.goals[:-512, 0], runs.goals[512:, 0])[0, 1]) < 0.02


def test_roles_choose_independently(engine):
    count = 100_000 if engine == "circuit" else 150
    runs = gdl.loads(PENNIES, engine=engine).playouts(count)
    assert (runs.lengths == 2).all() and runs.finished.all() and (runs.goals.sum(axis=1) == 100).all()
    assert runs.goals[:, 0].mean() == pytest.approx(100 / 3, abs=200 / count**0.5)


def test_tictactoe_has_its_known_odds():
    runs = iggp.game("tictactoe").playouts(1_000_000)
    shares = [np.mean(runs.goals[:, 0] == value) for value in (100, 0, 50)]
    assert shares == pytest.approx([737 / 1260, 363 / 1260, 160 / 1260], abs=0.002)
    assert np.mean(runs.lengths == 5) == pytest.approx(1440 / (9 * 8 * 7 * 6 * 5), abs=0.002)


def test_a_seed_fixes_the_playouts():
    game = iggp.game("tictactoe")
    first, again, other = (game.playouts(2000, seed=seed).lengths for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("max_steps", [0, 1, 6, 7])
def test_max_steps_cuts_each_playout_short(max_steps):
    runs = iggp.game("tictactoe").playouts(20_000, max_steps=max_steps)
    assert runs.lengths.max() == max_steps
    assert (runs.lengths[~runs.finished] == max_steps).all()
    ended = {0: 0, 1: 0, 6: 1440 / 15120 + 5328 / 60480, 7: 1440 / 15120 + 5328 / 60480 + 47952 / 181440}
    assert runs.finished.mean() == pytest.approx(ended[max_steps], abs=0.015)


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_a_stuck_role_ends_a_playout_and_odd_goals_are_nan(engine):
    rules = """(role a) (role b) (role c) (init s) (legal a go) (legal c go) (<= (legal b go) (true s))
        (goal a -5) (goal c 1) (goal c 2)"""
    runs = gdl.loads(rules, engine=engine).playouts(3)
    assert runs.lengths.tolist() == [1, 1, 1] and not runs.finished.any()
    np.testing.assert_equal(runs.goals, [[-5, np.nan, np.nan]] * 3)


def test_nothing_to_play_and_bad_requests(engine):
    game = gdl.loads(BASE + "(role q) (legal q go) (goal q 40000)", engine=engine)
    assert game.playouts(0).goals.shape == (0, 2)
    with pytest.raises(gdl.PlayError, match="negative"):
        game.playouts(-1)
    with pytest.raises(gdl.PlayError, match="the seed must be a whole number"):
        game.playouts(1, seed="one")
    with pytest.raises(gdl.PlayError, match="whole number within"):
        game.playouts(1)
