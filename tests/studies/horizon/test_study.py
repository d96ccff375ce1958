import numpy as np
import pandas as pd
import pytest

from iggp import InputError
from iggp.mdp import END, MDP, Effort, learn
from iggp.studies import horizon
from iggp.studies.horizon import jobs, learners

SMALL = horizon.DEFAULT._replace(fresh_games=0, runs=3, budget=5000, short_budget=2000, max_states=2000)


def needle(length):
    """Only taking action 1 at every step pays."""
    transitions = [[END, step + 1] for step in range(length - 1)] + [[END, END]]
    return MDP(transitions, [[0, 0]] * (length - 1) + [[0, 1]], horizon=length)


@pytest.mark.parametrize("learner", learners.TABULAR)
def test_steps_grow_with_a_needle_until_the_budget_is_spent(learner):
    steps = [learners.steps_to_learn(needle(n), learner, 1, Effort(budget=10**5, runs=9)) for n in (2, 7)]
    assert steps[0] < steps[1] < np.inf
    assert learners.steps_to_learn(needle(20), learner, 1, Effort(budget=30, runs=9)) == np.inf


def test_the_ladder_is_near_the_exact_search():
    effort = Effort(budget=10**5, runs=25, max_k=3)
    exact = learn(needle(6), "gorp", effort).best.sample_complexity
    assert exact / 2 <= learners.steps_to_learn(needle(6), "gorp", 1, effort) <= 2 * exact


@pytest.mark.parametrize("learner", [*learners.CLOSED_LOOP, "ppo"])
def test_a_learner_stops_at_the_target(learner):
    effort = Effort(budget=2000, runs=3)
    assert learners.steps_to_learn(needle(20), learner, 0, effort) < np.inf
    assert learners.steps_to_learn(needle(20), learner, 1, effort) == np.inf


def test_a_run_and_its_resumption(tmp_path, monkeypatch):
    size = SMALL._replace(neural_games=1, neural_opponent_games=1)
    games = ["nim", "river_crossing", "pig:target=3", "kuhn_poker", "hex"]
    tables, claims = horizon.run(tmp_path, size, games=games, workers=1)
    mdps, learning, skipped = (tables[name] for name in ("mdps", "learning", "skipped"))
    assert set(mdps["game"]) == {"nim", "river_crossing"}
    assert mdps.dropna(subset="random_moves")["game"].tolist() == ["nim"] * 5
    assert skipped["game"].tolist() == games[2:]
    assert all(
        word in why for word, why in zip(["chance", "hidden", "limit"], skipped["reason"], strict=True)
    )
    assert set(learning["learner"]) == {*learners.TABULAR, *learners.NEURAL}
    assert learning.query("game == 'river_crossing' and learner == 'gorp'")["steps"].iloc[0] == np.inf
    assert {claim.holds for claim in claims} == {None}
    assert {path.stem for path in tmp_path.glob("*.png")} == {"bounds", "shaping", "opponents"}

    monkeypatch.setattr(jobs, "analyse_and_learn", lambda job: pytest.fail("a job was done twice"))
    jobs.analyse_and_learn.__name__ = "analyse_and_learn"
    monkeypatch.setattr(horizon.study.figures, "draw", lambda tables, folder: None)
    again = horizon.run(tmp_path, size, games=games, workers=1)
    pd.testing.assert_frame_equal(again.tables["learning"], learning)


def test_the_command_studies_one_game(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(horizon.study.figures, "draw", lambda tables, folder: None)
    options = "--game", "nim", "--opponent-games", "0", "--fresh-games", "1", "--jobs", "1"
    code, output, _ = cli("study", "horizon", "--out", str(tmp_path), *options)
    assert code == 0 and "[undecided]" in output
    first, second = pd.read_csv(tmp_path / "mdps.csv")["game"].unique()
    assert first == "nim" and second.startswith("fresh:level=1,")
    assert cli("study", "horizon", "--out", str(tmp_path), "--game", "nim", "--opponent", "first")[0] == 2


@pytest.mark.parametrize(
    ("games", "message"),
    [([], "none is given"), (["kuhn_poker"], "hidden"), (["nim", "nim"], "counts once"), ("nim", "a list")],
)
def test_wrong_games_leave_no_folder(tmp_path, games, message):
    with pytest.raises(InputError, match=message):
        horizon.run(tmp_path / "out", SMALL, games=games)
    assert not (tmp_path / "out").exists()
