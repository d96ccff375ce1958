"""What `evaluate` records of a job: its standing against the true rules, its noise, and its words."""

import json
import math
import subprocess
import sys
import warnings

import pandas as pd
import pytest

import iggp
from iggp.catalogue.lookup import Source
from iggp.ilp.runs.store import Store

LEARNERS = [
    "right=shell:echo 'terminal :- true_step(4).'",
    "lucky=shell:echo '(<= terminal (true (step 4))) (<= terminal (true (step 0)))'",
    "wrong=shell:echo 'terminal :- not true_step(4).'",
    "sorry=shell:echo 'Sorry, I cannot.'",
    "knn1",
]
TELLER = """
class Teller:
    def __init__(self, log):
        self.log = log

    def learn(self, problem):
        self.columns = problem.train.facts, problem.train.atoms
        with open(self.log, "a") as log:
            print(problem.noise, file=log)

    def predict(self, test):
        assert (test.facts, test.atoms) == self.columns
        return test.to_numpy()[1]
"""
NETWORK = """
import numpy as np

class Network:
    def __init__(self, as_matrix):
        self.as_matrix = as_matrix

    def learn(self, problem):
        assert problem.validate is None or problem.validate.facts == problem.train.facts

    def predict(self, test):
        chances = [0.1, 0.8, 0.6]
        return np.array(chances)[:, None] if self.as_matrix else [{"terminal": each} for each in chances]
"""
LIKE_WINDOWS = """
import os, signal, sys
import filelock, psutil  # these choose their own code by the platform

sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
del os.killpg, os.WNOHANG, signal.SIGKILL
from iggp.cli import main

main()
"""


def evaluate(dataset, learners, out, **options):
    return iggp.evaluate(dataset, learners, out, iggp.Plan(targets=["terminal"], **options), workers=1)


def test_verified_needs_a_comparison_that_finds_nothing(stairs, tmp_path, cli):
    options = ["--target", "terminal", "--jobs", "1", "--out", tmp_path]
    status, out, _ = cli("evaluate", stairs, "--learner", *LEARNERS, *options)
    table = pd.read_csv(tmp_path / "results.csv", keep_default_na=False)
    assert table[["solved", "verified", "verdict"]].to_numpy().tolist() == [
        [True, True, "proved"],
        [True, False, "counterexample"],
        [False, False, "counterexample"],
        [False, False, ""],
        [True, False, ""],
    ]
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert lines[0].startswith("learner verified solved")
    assert lines[2].startswith("lucky 0 of 1 1 of 1 (1 refuted) 100.0")
    assert lines[4].startswith("sorry 0 of 1 0 of 1 50.0")
    assert lines[5].startswith("knn1 not compared 1 of 1 100.0")


def test_score_marks_a_refuted_program(stairs, tmp_path, cli):
    (tmp_path / "lucky.pl").write_text("terminal :- true_step(4). terminal :- true_step(0).")
    test, game = stairs / "data/test/stairs_terminal_test.dat", stairs / "games/stairs.gdl"
    assert "yes, but refuted" in cli("score", tmp_path / "lucky.pl", "--on", test, "--game", game)[1]


def test_a_run_without_comparison_gets_its_verdicts_when_resumed(stairs, tmp_path):
    learners = [*LEARNERS, f"shell:echo >> {tmp_path}/calls; echo 'terminal :- won.'"]
    before = evaluate(stairs, learners, tmp_path / "run", compare=False)
    assert not before.verified.any()
    kept = {path: path.read_bytes() for path in (tmp_path / "run/jobs").rglob("[lp]*.*")}
    after = evaluate(stairs, learners, tmp_path / "run")
    assert list(after.verdict) == ["proved", "counterexample", "counterexample", "", "", ""]
    assert list(after.cpu_seconds) == list(before.cpu_seconds)
    assert (tmp_path / "calls").read_text() == "\n"
    assert kept and all(path.read_bytes() == content for path, content in kept.items())


def test_a_job_stored_with_no_score_is_scored_when_resumed(stairs, tmp_path):
    evaluate(stairs, LEARNERS[3], tmp_path)
    (row,) = Store(tmp_path).rows()
    old = ["learner", "game", "target", "seed", "examples", "noise", "status", "cpu_seconds", "note"]
    (path,) = tmp_path.rglob("result.json")
    path.write_text(json.dumps({key: row[key] for key in old}))
    (tmp_path / ".iggp-evaluate.jsonl").unlink()
    (row,) = evaluate(stairs, LEARNERS[3], tmp_path).itertuples()
    assert (row.tp, row.fn, row.tn, row.fp, row.answered) == (0, 1, 2, 0, False)


def test_each_game_is_loaded_once(dataset, tmp_path, monkeypatch):
    loaded, load = [], Source.load
    monkeypatch.setattr(
        Source, "load", lambda source, engine: loaded.append(source.name) or load(source, engine)
    )
    plan = iggp.Plan(targets=["goal", "terminal"])
    table = iggp.evaluate(dataset, ["one=shell:true", "two=shell:true"], tmp_path, plan, workers=1)
    assert set(table.verdict) == {"counterexample"}
    assert 0 < len(loaded) == len(set(loaded))


def test_learners_are_told_the_noise_only_on_request(dataset, tmp_path):
    log = tmp_path / "told"
    (tmp_path / "teller.py").write_text(TELLER)
    learners = [
        f"shell:echo {{noise}} >> {log}",
        iggp.learner(f"python:{tmp_path}/teller.py:Teller", log=str(log)),
    ]
    options = {"games": ["tictactoe"], "noise": [0.25], "examples": [2], "compare": False}
    evaluate(dataset, learners, tmp_path / "run", **options)
    table = evaluate(dataset, learners, tmp_path / "run", tell_noise=True, **options)
    assert list(map(float, log.read_text().split())) == [0, 0, 0.25, 0.25]
    assert (
        table[["status", "noise_told"]].to_numpy().tolist() == [["finished", False], ["finished", True]] * 2
    )
    iggp.write_report(tmp_path / "run")
    entries = pd.read_csv(tmp_path / "run/tables/tasks.csv").entry
    assert list(entries[:2]) == ["shell, 2 examples, noise 0.25", "shell, 2 examples, noise 0.25 (told)"]


def test_control_characters_become_text(stairs, tmp_path, cli):
    learner = r"shell:printf 'bad\000by\033[2Jte\177' >&2; exit 1"
    _, out, errors = cli("evaluate", stairs, "--learner", learner, "--target", "terminal", "--out", tmp_path)
    cli("report", tmp_path)
    texts = [path.read_text() for path in tmp_path.rglob("[!.]*") if path.is_file()]
    assert not set("\0\33\177") & set("".join([out, errors, *texts]))
    assert pd.read_csv(tmp_path / "results.csv").note[0] == r"exit status 1: bad\x00by\x1b[2Jte\x7f"


def test_without_posix_only_evaluate_refuses(stairs, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-c", LIKE_WINDOWS, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("export", stairs, "--to", "aleph", "--out", tmp_path / "export", "--jobs", 1).returncode == 0
    working, absent = run("doctor", "--learner", "mean", "shell:true").stdout.splitlines()[1:]
    assert working.split()[:2] == ["mean", "ok"]
    assert "needs Linux or macOS" in absent
    refused = run("evaluate", stairs, "--learner", "mean", "--out", tmp_path / "run")
    assert (refused.returncode, (tmp_path / "run").exists()) == (2, False)
    assert "needs Linux or macOS" in refused.stderr


def test_a_program_s_size_stands_beside_that_of_the_true_rules(stairs, tmp_path):
    table = evaluate(stairs, LEARNERS, tmp_path)
    assert table[["literals", "true_literals"]].fillna(0).to_numpy().tolist() == [
        *[[2, 2], [4, 2], [2, 2]],
        *[[0, 0], [0, 0]],
    ]
    iggp.write_report(tmp_path)
    assert "lucky,all,1,4.0,2.0,2.0" in (tmp_path / "tables/sizes.csv").read_text()
    assert "4 literals, and 2 in the true rules" in (tmp_path / "report.html").read_text()


def test_a_validation_set_is_no_way_round_the_limits_of_a_job(dataset, tmp_path):
    def handed(name, **options):
        learner = f"shell:cp {{validate}} {tmp_path / name}.dat"
        evaluate(dataset, learner, tmp_path / name, games="tictactoe", compare=False, **options)
        return iggp.read(tmp_path / f"{name}.dat") if (tmp_path / f"{name}.dat").stat().st_size else None

    train, validate = (dataset.read("tictactoe", "terminal", split) for split in ("train", "validate"))
    assert list(map(set, handed("whole").positives)) == list(map(set, validate.positives))
    assert len(handed("few", examples=[20])) == math.ceil(20 * len(validate) / len(train))
    noisy = handed("noisy", noise=[1]).to_numpy()[1]
    assert noisy.any() and not (noisy & validate.to_numpy()[1]).any()
    assert handed("tuning", split="validate") is None


@pytest.mark.parametrize("as_matrix", [True, False])
def test_probabilities_reach_the_results_and_the_report(stairs, tmp_path, as_matrix):
    (tmp_path / "net.py").write_text(NETWORK)
    learner = iggp.learner(f"python:{tmp_path}/net.py:Network", as_matrix=as_matrix)
    row = next(evaluate(stairs, [learner, "mean"], tmp_path / "run").itertuples())
    assert (row.status, row.tp, row.fp, row.tn, row.auc) == ("finished", 1, 1, 1, 0.5)
    assert row.log_loss == pytest.approx(-math.log(0.9 * 0.2 * 0.6) / 3)
    iggp.write_report(tmp_path / "run")
    assert r"Network & 1 & 0.5000 & 0.7419 \\" in (tmp_path / "run/tables/probabilities.tex").read_text()


def test_a_counterexample_is_drawn_as_its_board(dataset, tmp_path):
    learner = "shell:echo 'terminal :- true_cell(_, _, cross).'"
    evaluate(dataset, learner, tmp_path, games="tictactoe")
    iggp.write_report(tmp_path)
    (row,), game = Store(tmp_path).rows(), iggp.game("tictactoe")
    state = game.initial
    for moves in row["counterexample"]["moves"]:
        state = game.next(state, moves)
    assert state != game.initial
    assert f'<pre class="board">{game.draw(state)}</pre>' in (tmp_path / "report.html").read_text()


def test_sees_is_a_task_like_any_other(tmp_path):
    with warnings.catch_warnings(action="ignore"):  # of having so few states
        data = iggp.generate("kuhn_poker", tmp_path / "data", workers=1)
    learners = ["baselines", "builtin"]
    table = iggp.evaluate(data, learners, tmp_path / "run", iggp.Plan(targets="sees", timeout=5), workers=1)
    assert set(table.target) == {"sees"} and table.answered.all()
    assert table.verdict.iloc[-1] in ("proved", "counterexample")
    iggp.write_report(tmp_path / "run")
    assert "sees: builtin" in (tmp_path / "run/tables/targets.tex").read_text()
