import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from iggp import InputError
from iggp.mdp import END, Recipe, analyze, from_emulator
from iggp.mdp.runs import outputs


def test_a_rebuilt_maze_has_its_published_row(reference):
    pytest.importorskip("procgen")
    row = pd.read_csv(reference / "bridge/summary_excerpt.csv", index_col=0).loc["maze_easy_l0_30_fs1"]
    mdp = Recipe(env=row.name).build()
    ours = outputs.describe(row.name, mdp) | outputs.of_analysis(analyze(mdp)).rows[outputs.SUMMARY]
    assert ours.pop("effective_horizon") == approx(1 + np.log(3) / np.log(9))  # 3 rollouts, where they have 2
    shared = row.index.intersection(list(ours))
    assert len(shared) == 13 and [ours[column] for column in shared] == approx(row[shared].tolist())


@pytest.mark.parametrize(
    ("game", "steps", "frames"), [("chaser", 6, 2), ("fruitbot", 6, 8), ("starpilot", 3, 16)]
)
def test_a_table_plays_as_the_game_does_with_no_state_restored(game, steps, frames):
    procgen, rng = pytest.importorskip("procgen"), np.random.default_rng(0)
    mdp = Recipe(env=f"{game}_easy_l0_{steps}_fs{frames}").build()
    for _ in range(20):
        env = procgen.ProcgenGym3Env(1, game, distribution_mode="easy", num_levels=1, rand_seed=0)
        state = 0
        for step, action in enumerate(rng.integers(mdp.num_actions, size=steps)):
            assert (env.observe()[1]["rgb"][0] == mdp.screens.images[mdp.screens.mapping[state]]).all()
            total, ended = 0, False
            for _ in range(frames):
                if not ended:
                    env.act(np.array([action]))
                    (reward,), _, (ended,) = env.observe()
                    total += reward
            assert mdp.rewards[state, action] == approx(total)
            state = mdp.transitions[state, action]
            assert (state == END) == (ended or step == steps - 1)
            if ended:
                break


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("coinrun", "is not GAME_MODE_lLEVEL"),
        ("mazes_easy_l0_5", "is not GAME_MODE_lLEVEL"),
        ("maze_extreme_l0_5", "choose from easy, hard, memory"),
        ("maze_easy_l9999999999_5", "the last is"),
        ("maze_easy_l0", "needs a horizon"),
        ("maze_easy_l0_5", "needs Procgen.*pip install"),
    ],
)
def test_a_wrong_name_or_a_missing_module_is_named(name, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "procgen", None)
    with pytest.raises(InputError, match=message):
        from_emulator(name)
