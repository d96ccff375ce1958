"""`iggp study reward-access` from end to end."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from iggp import InputError
from iggp.cli import app
from iggp.studies import reward_access
from iggp.studies.reward_access import RewardAccessSize, claims, trials


def test_the_grid_shows_its_claims_over_25_seeds(tmp_path):
    results = reward_access.run(tmp_path, RewardAccessSize(slider_episodes=0), workers=1)
    assert [claim.holds for claim in results.claims] == [True, True, None]
    curves = results.tables["grid"].pivot_table("return", ["trial", "episode"], "approach")
    assert curves["single-task"].equals(curves["single-task-augmented"])
    assert "'mujoco' extras" in results.claims[-1].ours
    visits = results.tables["grid_visits"]
    assert set(visits.groupby(["approach", "trial"])["visits"].sum()) == {3000}
    assert visits.query("cell == 'G'")["visits"].sum() == results.tables["grid_goals"]["goals"].sum()
    assert {path.name for path in tmp_path.glob("*.png")} == {"grid.png", "grid_visits.png"}


def test_on_the_slider_two_queries_far_outdo_one(tmp_path):
    results = reward_access.run(tmp_path, RewardAccessSize(seeds=3, grid_episodes=0), workers=1)
    late = results.tables["slider"].query("episode > 400").groupby(["approach", "trial"])["return"].mean()
    late = late.groupby("approach").median()
    assert late["single-task"] < -3000 < late["one-query"] < -400 < late["two-queries"]
    assert sorted(set(results.tables["slider"]["episode"])) == list(range(10, 601, 10))


def test_a_cheetah_trial_is_repeatable(monkeypatch):
    pytest.importorskip("mujoco")
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(trials.Cheetah, "limit", 100)
    first, again, other = (
        trials.cheetah(trials.ApproachTrial("oracle", seed, 0, 10))["cheetah"] for seed in (0, 0, 1)
    )
    assert first == again != other and [row["greedy"] for row in first] == [False] * 9 + [True]


@pytest.mark.parametrize(
    ("seeds", "gain", "holds"), [(1, 1000, None), (5, 1000, True), (5, 10, None), (5, -1000, False)]
)
def test_the_cheetah_is_judged_on_seeds_however_many_episodes_they_have(seeds, gain, holds):
    rows = [
        {"approach": approach, "trial": trial, "episode": episode, "return": extra + noise * (-1) ** trial}
        for approach, extra, noise in [("multi-task", 0, 0), ("oracle", 1000, 50), ("one-query", gain, 300)]
        for trial in range(seeds)
        for episode in range(1, 31)
    ]
    assert claims.judge({"cheetah": pd.DataFrame(rows)})[0].holds is holds


@pytest.mark.parametrize(
    ("ceiling", "two", "verdicts"),
    [
        (90, 79, [True, True, True]),
        (90, 60, [True, True, False]),
        (90, 80, [True, True, None]),
        (50, 79, [False, None, None]),
    ],
)
def test_a_games_claims_are_undecided_where_they_could_not_fail(ceiling, two, verdicts):
    scores = dict.fromkeys(["multi-task-augmented", "oracle", "automatic-query"], 80) | {
        "multi-task": 50,
        "two-queries": two,
    }
    rows = [(name, trial, 1, score + trial / 10) for name, score in scores.items() for trial in range(5)]
    tables = {
        "game": pd.DataFrame(rows, columns=["approach", "trial", "episode", "return"]),
        "game_ceilings": pd.DataFrame([{"game": "toy", "with_access": ceiling, "without_access": 50}]),
    }
    assert [claim.holds for claim in claims.judge(tables)] == verdicts


def test_on_a_game_no_agent_passes_its_ceiling(tmp_path):
    options = [
        "--game",
        "nim",
        "--task",
        "0,100",
        "--task",
        "100,0",
        "--seeds",
        "2",
        "--game-episodes",
        "3000",
    ]
    result = CliRunner().invoke(
        app, ["study", "reward-access", "--out", str(tmp_path), "--jobs", "1", *options]
    )
    assert result.exit_code == 0, result.output
    ceilings = pd.read_csv(tmp_path / "game_ceilings.csv").iloc[0]
    best = pd.read_csv(tmp_path / "game.csv").groupby("approach")["return"].max()
    assert best["multi-task"] == pytest.approx(50) == ceilings["without_access"]
    assert best.drop("multi-task").between(55, ceilings["with_access"] + 1e-6).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": RewardAccessSize(cheetah_episodes=5)}, "20 episodes"),
        ({"size": RewardAccessSize(seeds=0)}, "one seed"),
        ({"size": RewardAccessSize(seeds="2")}, "seeds cannot be '2'"),
        ({"size": 3}, "must be a RewardAccessSize"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"jobs": 2}, "unknown option 'jobs'"),
        ({"workers": "all"}, "workers must be int"),
        ({"tasks": [(0, 100)]}, "name the game"),
        ({"game": "tictactoe", "tasks": [(0, 100)]}, "each of 0, 50, 100"),
    ],
)
def test_bad_settings_leave_no_folder(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        reward_access.run(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
