import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from iggp.mdp import MDP, analyze, load, save
from iggp.mdp.runs import batch
from tests.mdp.examples import random_mdp, read_json

SUMMARY = """,mdp_name,origin,type,base_mdp_name,horizon,num_actions,num_states_consolidated,reward_min,
reward_exploration,reward_optimal,reward_optimal_probability,reward_factor,k_min,epw,min_state_action_occupancy,
min_sum_state_action_occupancy,effective_horizon,effective_horizon_simple,reward_ppo,reward_dqn,reward_gorp,
reward_gorp_k_1,sample_complexity_ppo,sample_complexity_dqn,sample_complexity_gorp,sample_complexity_gorp_k_1,
role,opponent,seed,start,all_policies_equal"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs `iggp mdp ...` in an empty folder, and gives its output, or its errors if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        serial = ["--jobs", "1"] * command.startswith(("analyze", "learn"))
        code, output, errors = cli("mdp", *command.split(), *serial)
        assert code == status, errors
        return errors if status else output

    return run


def test_build_analyze_learn_and_plot(run, tmp_path):
    assert "9 actions, horizon 5" in run("build tictactoe --opponent minimax --out a.npz")
    run("build tictactoe --opponent random --role nought --out b.npz")
    first, second = json.loads(run("analyze a.npz b.npz --sticky 0.25 --out r --json"))
    assert (first["reward_optimal"], first["reward_factor"]) == (50, 100)
    assert second["effective_horizon"] == analyze("b.npz").stochastic_effective_horizon
    assert second["effective_horizon_simple"] is None
    assert first["sticky"]["k_min"] < first["sticky"]["effective_horizon"] < np.inf
    run("learn a.npz b.npz --with gorp --with sqirl --budget 5000 --out r")
    run("learn a.npz --with sqirl --sticky 0.25 --budget 5000 --out r")

    assert (tmp_path / "r/summary.csv").read_text().splitlines()[0] == SUMMARY.replace("\n", "")
    summary, sticky = (pd.read_csv(f"r/summary{kind}.csv", index_col="mdp_name") for kind in ("", "_sticky"))
    measured = read_json(tmp_path / "r/a/gorp_1.json")["median_sample_complexity"]
    assert summary["sample_complexity_gorp_k_1"].tolist() == [measured, np.inf]
    assert summary["k_min"].tolist() == [read_json(tmp_path / f"r/{n}_analyzed.json")["min_k"] for n in "ab"]
    assert sticky["reward_sqirl"].isna().tolist() == [False, True]
    assert list(read_json(tmp_path / "r/a_gorp_bounds.json")["k_results"]) == ["1", "2", "3"]
    assert (tmp_path / run("plot r").strip()).read_bytes().startswith(b"\x89PNG")


def test_bridges_files_are_named_after_their_folders(run, reference):
    row = json.loads(run(f"analyze {reference}/bridge/repo_freeway/mdp.npz --horizon 10 --json"))
    assert (row["mdp_name"], row["num_states_consolidated"], row["k_min"], row["epw"]) == (
        "repo_freeway",
        198,
        1,
        6,
    )


def test_the_written_policy_explores_like_the_legal_counts(run):
    run("build tictactoe --out a.npz --policy a.npy")
    with np.load("a.npz") as arrays:
        np.savez("bare.npz", transitions=arrays["transitions"], rewards=arrays["rewards"])
    row = json.loads(run("analyze bare.npz --horizon 5 --policy a.npy --json"))
    assert row["reward_exploration"] == pytest.approx(analyze(load("a.npz")).reward_exploration)


def test_results_are_replaced_only_when_asked(run, tmp_path):
    run("build tictactoe --out a.npz")
    run("build tictactoe --out a.npz")
    assert "--overwrite" in run("build tictactoe --seed 1 --out a.npz", 2)
    run("learn a.npz --with gorp --budget 5000 --out r")
    run("analyze a.npz --out r")
    run("analyze a.npz --out r")
    before = (tmp_path / "r/summary.csv").read_text()
    assert "other settings" in run("learn a.npz --with gorp --budget 6000 --out r", 2)
    assert "another MDP" in run("analyze a.npz --horizon 2 --out r", 2)
    assert (tmp_path / "r/summary.csv").read_text() == before
    run("analyze a.npz --horizon 2 --out r --overwrite")
    assert pd.read_csv("r/summary.csv")["reward_gorp"].isna().all()
    assert not [*tmp_path.glob("r/a/*"), *tmp_path.glob("r/learning.csv")]


def test_a_name_stays_text(run, tmp_path):
    save(random_mdp(0), tmp_path / "=1+1.npz")
    run("analyze =1+1.npz --out r")
    assert pd.read_csv("r/summary.csv")["mdp_name"].tolist() == ["'=1+1"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("analyze bare.npz", "bare.npz: the MDP has no horizon: give one with --horizon"),
        ("analyze missing.npz", "No such file"),
        ("analyze a.npz other/a.npz", "a name of its own"),
        ("analyze a.npz --sticky 1", "below 1"),
        ("analyze a.npz --policy a.npz", "a.npz: not a .npy file"),
        ("analyze a.npz --out other", "not made by this command"),
        ("learn a.npz --with a2c --out r", "choose from gorp"),
        ("build --out b.npz", "either a GAME or --env"),
        ("build loop.gdl --out b.npz", "give --horizon"),
        ("build tictactoe --max-states 100 --out b.npz", "limit of 100"),
        ("plot other", "learning.csv is missing"),
    ],
)
def test_bad_input_names_its_cause(run, tmp_path, command, message):
    save(random_mdp(0), tmp_path / "a.npz")
    save(random_mdp(0), tmp_path / "other/a.npz")
    save(random_mdp(0).replace(horizon=None), tmp_path / "bare.npz")
    (tmp_path / "other/summary.csv").write_text("somebody's own")
    (tmp_path / "loop.gdl").write_text(
        "(role a) (init p) (legal a go) (<= (next p) (true p)) (<= terminal (not (true p))) (goal a 0)"
    )
    assert message in run(command, 2)


def test_a_learner_that_does_not_suit_a_file_is_refused_before_any_work(run, tmp_path):
    run("build tictactoe --out a.npz")
    run("build tictactoe --opponent random --out b.npz")
    assert "b.npz: ucb needs a deterministic" in run("learn a.npz b.npz --with ucb --out r", 2)
    assert "deterministic" in run("learn a.npz --with gorp --with ucb --sticky 0 --budget 5000 --out r", 2)
    assert not (tmp_path / "r").exists()


def test_the_seat_is_recorded_and_the_opponent_is_minimax(run):
    run("build tictactoe --role NOUGHT --seed 4 --out a.npz")
    run("analyze a.npz --out r")
    row = pd.read_csv("r/summary.csv").iloc[0]
    assert row[["role", "opponent", "seed", "reward_optimal"]].tolist() == ["nought", "minimax", 4, 50]


def test_a_task_with_nothing_to_learn_says_so(run):
    run("build river_crossing --horizon 2 --out short.npz")
    run("build river_crossing --out whole.npz")
    for command in "analyze", "learn --with ucb --runs 1":
        printed = run(f"{command} short.npz whole.npz --out r")
        assert "short: all policies are equally good" in printed and "whole: all" not in printed
    assert pd.read_csv("r/summary.csv")["all_policies_equal"].tolist() == [True, False]


def test_finished_work_is_not_done_again(run, monkeypatch):
    save(random_mdp(0), "a.npz")
    first = run("learn a.npz --with ucb --out r --json")
    learned, learn = [], batch.learn
    monkeypatch.setattr(batch, "learn", lambda *a, **k: learned.append(a[1]) or learn(*a, **k))
    assert run("learn a.npz --with ucb --out r --json") == first
    run("learn a.npz --with ucb --with gorp --out r")
    assert learned == ["gorp"]


def test_a_finished_analysis_is_not_done_again(run, monkeypatch):
    save(random_mdp(0), "a.npz")
    first = run("analyze a.npz --out r --json")
    monkeypatch.delattr("iggp.mdp.bridge.analysis.unroll")
    assert run("analyze a.npz --out r --json") == first


@pytest.mark.parametrize("name", ["notes.npz", "bridge.npz"])
@pytest.mark.parametrize("option", ["--out", "--out a.npz --policy"])
def test_build_never_replaces_a_file_of_someone_elses(run, tmp_path, name, option):
    (tmp_path / "notes.npz").write_text("my own")
    np.savez("bridge.npz", transitions=[[-1]], rewards=[[1.0]])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "choose another name" in run(f"build nim {option} {name} --overwrite", 2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_build_replaces_its_own_files_when_asked(run):
    run("build nim --out a.npz --policy a.npy")
    run("build tictactoe --out a.npz --policy a.npy --overwrite")
    assert np.load("a.npy").shape[::2] == (load("a.npz").horizon, 9)


@pytest.mark.parametrize("name", ["f.png", "f.svg", "f.pdf"])
def test_plot_replaces_only_its_own_figure(run, tmp_path, name):
    save(random_mdp(0), "a.npz")
    run("analyze a.npz --out r")
    run("learn a.npz --with ucb --out r")
    run(f"plot r --out {name}")
    run(f"plot r --out {name}")
    (tmp_path / name).write_text("my own")
    assert "choose another name" in run(f"plot r --out {name}", 2)
    assert (tmp_path / name).read_text() == "my own"


@pytest.mark.parametrize("kind", [str, Path])
def test_a_lone_path_or_learner_is_one_name(tmp_path, kind):
    save(MDP([[1, -1], [-1, -1]], [[0, 1], [2, -10]], horizon=2), tmp_path / "small.npz")
    (row,) = batch.MDPFiles(kind(tmp_path / "small.npz"), workers=1).learn("ucb")
    assert (row["mdp_name"], row["learner"], row["reward"]) == ("small", "ucb", 2)


def test_a_trained_policy_is_kept_and_explores_better_than_chance(run, tmp_path):
    run("build tictactoe --opponent first --out a.npz")
    run("learn a.npz --with ppo --budget 20000 --runs 1 --out r")
    document = read_json(tmp_path / "r/a/ppo_128.json")
    assert document["learning_curves"][0][-1] == [document["median_sample_complexity"], 100]
    for _ in range(2):
        assert "5 steps" in run("policy r/a/ppo_128_run0.npz a.npz --out p.npy")
    plain, guided = (json.loads(run(f"analyze a.npz --json {more}")) for more in ("", "--policy p.npy"))
    assert guided["reward_exploration"] > plain["reward_exploration"] + 1
    assert "holds something else" in run("policy r/a/ppo_128_run0.npz a.npz --epsilon 1 --out p.npy", 2)
    assert "epsilon cannot be" in run("policy r/a/ppo_128_run0.npz a.npz --epsilon 2 --out q.npy", 2)
    assert "a.npz: not a trained policy" in run("policy a.npz r/a/ppo_128_run0.npz --out q.npy", 2)
    assert "a.npz: unknown observation" in run("learn a.npz --with dqn --observe screen --out s", 2)
    assert "other settings" in run(
        "learn a.npz --with ppo --budget 20000 --runs 1 --observe state --out r", 2
    )
    assert not (tmp_path / "s").exists()


def test_the_runs_of_an_earlier_version_of_a_learner_are_kept_until_overwritten(tmp_path):
    save(random_mdp(0), tmp_path / "a.npz")

    def measure(**options):
        mdps = batch.MDPFiles(tmp_path / "a.npz", out=tmp_path / "r", workers=1, **options)
        return mdps.learn("dqn", batch.Effort(budget=8, runs=1))[0]["reward"]

    reward, path = measure(), tmp_path / "r/records/a.dqn.json"
    record = read_json(path)
    del record["settings"]["learner_version"]
    record["rows"]["learning.csv"]["reward"] = -99
    path.write_text(json.dumps(record))
    for journal in (tmp_path / "r").glob(".*"):  # the first release kept none
        journal.unlink()
    with pytest.warns(UserWarning, match="another version of that learner"):
        assert measure() == -99
    assert measure(overwrite=True) == measure() == reward
