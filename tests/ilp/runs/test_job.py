"""What `evaluate` records of a job: its standing against the true rules, its noise, and its words."""

import json
import subprocess
import sys
import warnings

import pandas as pd
import pytest

import iggp
from iggp.catalogue.lookup import Source
from iggp.ilp.runs.store import Store
from iggp.ilp.scoring.predictions import table_of

STAIRS = """
(role p) (init (step 0)) (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4)
(legal p up) (<= (next (step ?y)) (true (step ?x)) (succ ?x ?y))
(<= terminal (true (step 4))) (<= (goal p 100) (true (step 4))) (<= (goal p 0) (not (true (step 4))))
"""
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
LIKE_WINDOWS = """
import os, signal, sys
import filelock, psutil  # these choose their own code by the platform

sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "grp", "termios"]))
del os.killpg, os.WNOHANG, signal.SIGKILL
from iggp.cli import main

main()
"""


@pytest.fixture(scope="module")
def stairs(tmp_path_factory):
    """A dataset whose `terminal` test file lacks the first step, and so lets a wrong program pass."""
    folder = tmp_path_factory.mktemp("stairs")
    (folder / "stairs.gdl").write_text(STAIRS)
    with warnings.catch_warnings(action="ignore"):  # of having so few states
        data = iggp.generate(
            folder / "stairs.gdl", folder / "data", episodes=3, sampler="uniform", max_steps=100
        )
    (data.folder / "manifest.json").unlink()
    paths = [file.path for file in data.files if file.target == "terminal"]
    full = max((iggp.read(data.folder / path) for path in paths), key=len)
    rows = {"true_step(0)": [], "true_step(1)": [], "true_step(2)": [], "true_step(4)": ["terminal()"]}
    for split, steps in (("train", list(rows)), ("test", list(rows)[1:])):
        task = iggp.Task(
            full.statics,
            table_of([step] for step in steps),
            table_of(rows[step] for step in steps).over(["terminal()"]),
        )
        iggp.write(task, data.path("stairs", "terminal", split))
    return data.folder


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
