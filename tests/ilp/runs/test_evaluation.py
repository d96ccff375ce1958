import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest

import iggp
from iggp.ilp.learners.interface import Attempt
from iggp.runtime.limits import Status

TERMINAL = {"tasks": ["tictactoe_terminal"]}
SCORES = ["learner", "game", "target", "seed", "status", "tp", "fn", "tn", "fp"]

LEARNERS = """
class Anytime:
    def __init__(self, program):
        self.program = program

    def learn(self, problem):
        yield ""
        yield self.program
        raise RuntimeError(len(problem.train), problem.seed, problem.types.count("terminal"))

class Always:
    def learn(self, problem):
        pass

    def predict(self, test):
        return [test.atoms for _ in test]

class Matrix(Always):
    def predict(self, test):
        return ~test.to_numpy()[1]
"""


def one_job(dataset, folder, learner, **options):
    table = iggp.evaluate(
        dataset.folder, learner, folder / "run", iggp.Plan(**TERMINAL, **options), workers=1
    )
    assert len(table) == 1
    return table.iloc[0]


@pytest.mark.parametrize(
    ("command", "status", "answered", "note"),
    [
        ("echo 'terminal.'", "finished", True, ""),
        ("echo 'terminal.' > {out}; echo chatter", "finished", True, ""),
        ("echo 'terminal.'; echo oops >&2; exit 3", "crashed", True, "exit status 3: oops"),
        ("exit 3", "crashed", False, "exit status 3"),
        ("./no-such-learner {train}", "not_installed", False, "no-such-learner"),
        ("echo 'Usage: learn [options]'", "invalid_output", False, "read as Prolog"),
        ("head -c 3000 /dev/zero", "invalid_output", False, "UTF-8"),
        ("echo 'terminal :- won.'", "invalid_output", False, "won/0"),
        ("true {out}", "invalid_output", False, "wrote no answer"),
    ],
)
def test_statuses(dataset, tmp_path, command, status, answered, note):
    row = one_job(dataset, tmp_path, f"shell:{command}")
    assert (row.status, row.answered) == (status, answered)
    assert note in row.note
    if answered:
        assert row.tp > 0 == row.fn == row.tn
    elif status != "not_installed":
        assert (row.tp, row.fp, row.balanced_accuracy, row.verdict) == (0, 0, 0.5, "")
    assert f"[{status.replace('invalid_output', 'finished')}" in next(tmp_path.rglob("log.txt")).read_text()


def test_a_learner_that_hangs_keeps_its_best_program(dataset, tmp_path, survivors):
    command = (
        f"shell:sleep 300 & echo $! $$ > {tmp_path}/pids; printf 'terminal.\\nterminal :- tr'; sleep 300"
    )
    row = one_job(dataset, tmp_path, command, timeout=1.5)
    assert (row.status, row.fn) == ("timed_out", 0)
    assert next(tmp_path.rglob("program.pl")).read_text() == "terminal."
    assert survivors(tmp_path / "pids") == []


def test_a_learner_that_exceeds_its_memory(dataset, tmp_path):
    row = one_job(dataset, tmp_path, f"shell:{sys.executable} -S -c 'b\"x\" * 10**8'", memory=50)
    assert (row.status, row.tp, row.answered) == ("out_of_memory", 0, False)
    assert one_job(dataset, tmp_path / "small", "shell:true", memory=50).status == "finished"


@pytest.mark.parametrize("learner", ["popper:/no/such/place", "ilasp", "python:absent.py:Learner"])
def test_a_learner_that_cannot_start_has_no_score(dataset, tmp_path, learner, monkeypatch):
    monkeypatch.delenv("IGGP_ILASP", raising=False)
    row = one_job(dataset, tmp_path, learner)
    assert (row.status, pd.isna(row.tp), pd.isna(row.solved)) == ("not_installed", True, True)


def test_python_classes(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEARNERS)
    learners = ["true", "python:mine:Always", iggp.learner("python:mine.py:Anytime", program="terminal.")]
    table = iggp.evaluate(
        dataset.folder, learners, "run", iggp.Plan(**TERMINAL, seeds=[7], examples=[5]), workers=1
    )
    assert list(table.learner) == ["true", "Always", "Anytime"]
    assert list(table.status) == ["finished", "finished", "crashed"]
    assert len(table[["tp", "fn", "tn", "fp"]].drop_duplicates()) == 1
    assert "RuntimeError: (5, 7, 1)" in table.note[2]


def test_a_learner_sees_neither_labels_nor_rules(dataset, tmp_path):
    seen = tmp_path / "seen's files"
    one_job(dataset, tmp_path / "a b'c", f'shell:cp -r "$(dirname {{train}})" "{seen}"')
    assert {path.name for path in seen.iterdir()} == {
        "train.dat",
        "test.dat",
        "types.typ",
        "stdout",
        "stderr",
    }
    test, labelled = iggp.read(seen / "test.dat"), dataset.read("tictactoe", "terminal", "test")
    assert [triple.background for triple in test] == [triple.background for triple in labelled]
    assert not any(triple.positives for triple in test)
    assert str(dataset.folder) not in (tmp_path / "a b'c/run/run.json").read_text()


def test_a_run_is_added_to_but_never_mixed_with_another(dataset, tmp_path):
    script, run = tmp_path / "learn.sh", tmp_path / "run"
    script.write_text(f"echo >> {tmp_path}/calls")
    learner = f"mine=shell:sh {script}"
    one_job(dataset, tmp_path, learner)
    assert (
        len(
            iggp.evaluate(
                dataset.folder, [learner, "mean"], run, iggp.Plan(**TERMINAL, seeds=[0, 1]), workers=1
            )
        )
        == 4
    )
    assert (tmp_path / "calls").read_text() == "\n\n"
    record = json.loads((run / "run.json").read_text())
    assert (record["dataset"]["checksum"], record["learners"]["mine"]["timeout"]) == (dataset.checksum(), 600)

    with pytest.raises(iggp.InputError, match="mine with timeout 600, not 5"):
        one_job(dataset, tmp_path, learner, timeout=5)
    script.write_text("echo terminal.")
    with pytest.raises(iggp.InputError, match="mine with version"):
        one_job(dataset, tmp_path, learner)
    other = iggp.Dataset(shutil.copytree(dataset.folder, tmp_path / "other"))
    other.path("tictactoe", "terminal", "train").unlink()
    with pytest.raises(iggp.InputError, match="another dataset"):
        one_job(other, tmp_path, "true")
    assert one_job(other, tmp_path / "other", "true").status == "no_data"
    table = iggp.evaluate(dataset.folder, learner, run, iggp.Plan(**TERMINAL), overwrite=True)
    assert list(zip(table.learner, table.fn == 0, strict=True)) == [
        ("mine", True),
        ("mean", False),
        ("mean", False),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "poper"], "unknown learner 'poper'"),
        (["--learner", "mean", "mean"], "two learners"),
        (["--learner", "../x=mean"], "a learner's name"),
        (["--learner", "popper", "--set", "popper.depth=3"], "max_vars"),
        (["--learner", "mean", "--game", "chess"], "unknown game 'chess'"),
        (["--learner", "mean", "--timeout", "0"], "above 0"),
        (["--learner", "mean", "--examples", "ten"], "whole numbers"),
        ([], "at least one learner"),
    ],
)
def test_bad_options(dataset, tmp_path, cli, options, message):
    status, _, errors = cli("evaluate", dataset.folder, "--out", tmp_path / "run", *options)
    assert (status, (tmp_path / "run").exists()) == (2, False)
    assert message in errors


def stalling_run(dataset, folder, out, *options):
    """A command whose learner stalls on seed 1, with a child, for as long as the file `stall` is there."""
    stall = f"[ {{seed}} = 1 -a -e {folder}/stall ] && {{ sleep 300 & echo $! $$ > {folder}/pids; wait; }}"
    learner = f"shell:echo {{seed}} >> {folder}/calls; {stall}; [ {{seed}} = 2 ] || echo terminal."
    options = ["--task", "tictactoe_terminal", "--seeds", "3", "--out", str(folder / out), *options]
    return ["evaluate", str(dataset.folder), "--learner", learner, *options]


def scores(folder):
    return pd.read_csv(folder / "results.csv")[SCORES].to_dict("records")


def stalled(folder):
    return lambda: (folder / "pids").exists() and (folder / "pids").read_text().endswith("\n")


def test_a_killed_run_resumes(dataset, tmp_path, cli, eventually, survivors):
    (tmp_path / "stall").touch()
    command = stalling_run(dataset, tmp_path, "killed", "--jobs", "1")
    with subprocess.Popen([sys.executable, "-m", "iggp", *command]) as runner:
        try:
            assert eventually(stalled(tmp_path))
            assert "another run is writing" in cli(*command)[2]
        finally:
            runner.kill()
    assert eventually(lambda: not survivors(tmp_path / "pids"))
    (tmp_path / "stall").unlink()
    assert cli(*command)[0] == 0
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "1", "2"]
    assert cli(*stalling_run(dataset, tmp_path, "calm", "--jobs", "1"))[0] == 0
    assert scores(tmp_path / "killed") == scores(tmp_path / "calm")


def test_a_run_survives_a_killed_dask_worker(dataset, tmp_path, cli, eventually, survivors):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "stall").touch()
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        command = stalling_run(dataset, tmp_path, "killed", "--scheduler", cluster.scheduler_address)
        with subprocess.Popen([sys.executable, "-m", "iggp", *command]) as runner:
            try:
                assert eventually(stalled(tmp_path))
                (tmp_path / "stall").unlink()
                psutil.Process(cluster.workers[0].pid).kill()
                assert runner.wait(120) == 0
            finally:
                runner.kill()
    assert survivors(tmp_path / "pids") == []
    assert cli(*stalling_run(dataset, tmp_path, "calm", "--jobs", "1"))[0] == 0
    assert scores(tmp_path / "killed") == scores(tmp_path / "calm")


def test_a_class_in_the_home_folder_may_predict_a_matrix(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.py").write_text(LEARNERS)
    row = one_job(dataset, tmp_path, "python:~/mine.py:Matrix")
    assert (row.status, row.fn, row.tn) == ("finished", 0, 0)


def test_a_dat_answer_with_its_examples_in_another_order_is_refused(dataset, tmp_path):
    (tmp_path / "turn.py").write_text(
        "import sys\n"
        "head, *examples = open(sys.argv[1]).read().split('background:')\n"
        "print('background:'.join([head, *examples[-2::-1], examples[-1]]), end='')\n"
    )
    row = one_job(dataset, tmp_path, f"shell:{sys.executable} {tmp_path / 'turn.py'} {{test}}")
    assert row["status"] == "invalid_output" and "another background" in row["note"]


def test_a_plan_may_hold_numpy_s_numbers(dataset, tmp_path):
    row = one_job(dataset, tmp_path, "mean", seeds=np.arange(3, 4), examples=np.array([5]))
    assert (row.status, row.seed, row.examples) == ("finished", 3, 5)


@pytest.mark.parametrize("options", [{"seeds": 3}, {"timeout": "60"}, {"examples": [2.5]}, {"games": None}])
def test_a_plan_refuses_a_value_of_the_wrong_type(options):
    with pytest.raises(iggp.InputError, match=f"{next(iter(options))} cannot be"):
        iggp.Plan(**options)


@pytest.mark.parametrize("options", [{"jobs": 2}, {"workers": "2"}])
def test_a_wrong_option_is_refused_before_the_run_starts(dataset, tmp_path, options):
    with pytest.raises(iggp.InputError, match=next(iter(options))):
        iggp.evaluate(dataset, "mean", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("timeout", "ours", "others"), [(None, 10, 600), (7, 7, 7)])
def test_each_learner_gets_its_own_default_limit_and_the_run_records_it(
    cli, stairs, tmp_path, monkeypatch, timeout, ours, others
):
    given = []

    def attempt(self, assignment):
        given.append((assignment.problem.seconds, assignment.sub_target_seconds, assignment.task_seconds))
        return Attempt(Status.NO_PROGRAM)

    learners = ["builtin", "other=shell:true"]
    for learner in learners:
        monkeypatch.setattr(type(iggp.learner(learner)), "attempt", attempt)
    options = ["--target", "terminal", "--jobs", 1, *(["--timeout", timeout] if timeout else [])]
    assert cli("evaluate", stairs, "--learner", *learners, "--out", tmp_path, *options)[0] == 0
    assert given == [(ours,) * 3, (others,) * 3]
    recorded = json.loads((tmp_path / "run.json").read_text())["learners"]
    assert [each["timeout"] for each in recorded.values()] == [ours, others]


def test_the_terminal_explains_its_stars_and_shows_sound_totals_only_if_they_differ(
    cli, dataset, stairs, tmp_path
):
    options = ["--learner", "true", "mean", "--jobs", 1]
    printed = cli("evaluate", dataset.folder, *options, "--out", tmp_path / "a")[1]
    assert "A star marks" in printed and "sound" not in printed.lower()
    printed = cli("evaluate", stairs, *options, "--out", tmp_path / "b")[1]
    assert "sound: solved" in printed and "Sound totals leave out" in printed
