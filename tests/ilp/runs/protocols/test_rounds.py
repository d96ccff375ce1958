import json
import shutil
from dataclasses import dataclass, field

import pandas as pd
import pytest

import iggp
from iggp.ilp.learners.interface import Attempt, Learner, Usage
from iggp.runtime.limits import Status

RIGHT = "terminal :- true_step(4)."
LUCKY = f"{RIGHT} terminal :- true_step(0)."  # no test example shows its fault
WRONG = f"{RIGHT} terminal :- true_step(2)."  # a test example does


@dataclass(frozen=True)
class Scripted(Learner):
    """Gives one of its replies in each round: a program, a status, or both."""

    replies: list = field(compare=False)
    seen: list = field(default_factory=list, compare=False)

    def version(self):
        return "1"

    def attempt(self, assignment):
        self.seen.append(assignment)
        reply = self.replies[len(assignment.feedback)]
        if isinstance(reply, Status):
            return Attempt(reply, note="no luck", log="a failure")
        status, text = reply if isinstance(reply, tuple) else (Status.FINISHED, reply)
        return Attempt(status, iggp.parse_program(text), 0.25, transcript=[text], usage=Usage(100, 7, 30.0))


class Talking(Scripted):
    reads_feedback = reads_rules = True
    is_limited = False


def evaluate(dataset, learners, out, **options):
    return iggp.evaluate(dataset, learners, out, iggp.Plan(targets="terminal", **options), workers=1)


def labelled(task):
    return [(*task.backgrounds[row], bool(task.positives[row])) for row in range(len(task))]


def test_each_counterexample_becomes_the_last_training_example(stairs, tmp_path):
    learner = Scripted("mine", [f"{RIGHT} terminal :- true_step(3).", "terminal :- true_step(9).", RIGHT])
    (row,) = evaluate(stairs, learner, tmp_path, rounds=5).itertuples()
    first, second, third = (labelled(each.problem.train) for each in learner.seen)
    assert second == [*first, ("true_step(3)", False)]
    assert third == [*first[:3], ("true_step(3)", False), ("true_step(4)", True)]
    assert (row.rounds, row.verified_round, row.standing) == (3, 3, "verified")
    assert all(each.source is None for each in learner.seen)
    assert [each.counterexample.true_rules for each in learner.seen[-1].feedback] == [(), ()]


def test_a_counterexample_corrects_a_noisy_label(stairs, tmp_path):
    learner = Scripted("mine", ["terminal :- true_step(9).", RIGHT])
    evaluate(stairs, learner, tmp_path, rounds=2, noise=[1])
    before, after = (labelled(each.problem.train) for each in learner.seen)
    assert ("true_step(4)", False) in before
    assert [example for example in after if "true_step(4)" in example] == [("true_step(4)", True)]


def test_a_test_example_that_is_handed_over_changes_no_one_shot_figure(stairs, tmp_path):
    learner = Scripted("mine", [WRONG, RIGHT])
    once = evaluate(stairs, learner, tmp_path / "once")
    twice = evaluate(stairs, learner, tmp_path / "twice", rounds=2)
    assert learner.seen[-1].feedback[0].counterexample.state == ("true_step(2)",)
    of_rounds = ["rounds", "verified_round", "standing"]
    pd.testing.assert_frame_equal(once.drop(columns=of_rounds), twice.drop(columns=of_rounds))
    assert twice[["solved", "verified", "verified_round"]].to_numpy().tolist() == [[False, False, 2]]
    later = json.loads(next(tmp_path.rglob("*round2/result.json")).read_text())
    assert not later.keys() & {"solved", "balanced_accuracy", "tp", "sub_targets"}
    assert list(pd.read_csv(tmp_path / "twice/rounds.csv").verified) == [False, True]
    for run in "once", "twice":
        iggp.write_report(tmp_path / run)
    for name in "summary.csv", "tasks.csv", "verdicts.csv", "sizes.csv":
        assert (tmp_path / "once/tables" / name).read_text() == (tmp_path / "twice/tables" / name).read_text()
    assert list(pd.read_csv(tmp_path / "twice/tables/rounds.csv").verified) == [0, 1]
    assert "round 2 gave a verified program" in (tmp_path / "twice/report.html").read_text()
    assert not [*(tmp_path / "once").rglob("rounds.*")]


@pytest.mark.parametrize(
    ("kind", "first", "standing", "rounds"),
    [
        (Scripted, RIGHT, "verified", 1),
        (Scripted, Status.CRASHED, "no program", 1),
        (Scripted, (Status.TIMED_OUT, WRONG), "out of time", 1),
        (Scripted, (Status.TIMED_OUT, f"{RIGHT} terminal :- true_step(3)."), "still wrong", 2),
        (Talking, (Status.TIMED_OUT, WRONG), "still wrong", 2),
        (Talking, Status.NO_PROGRAM, "still wrong", 2),
        (Talking, "terminal :- won.", "still wrong", 2),
    ],
)
def test_who_gets_another_round(stairs, tmp_path, kind, first, standing, rounds):
    learner = kind("mine", [first, LUCKY, RIGHT])
    (row,) = evaluate(stairs, learner, tmp_path, rounds=2).itertuples()
    assert (row.standing, row.rounds, len(learner.seen)) == (standing, rounds, rounds)


def test_rounds_are_added_to_a_run_and_none_is_done_twice(stairs, tmp_path):
    learner = Talking("mine", [LUCKY, Status.UNAVAILABLE, WRONG, RIGHT])
    evaluate(stairs, [learner, "mean"], tmp_path, compare=False)
    table = evaluate(stairs, [learner, "mean"], tmp_path, rounds=3)
    assert table[["rounds", "standing"]].to_numpy().tolist() == [[1, "unavailable"], [1, "no program"]]
    learner.replies[1] = "terminal :- won."
    assert evaluate(stairs, learner, tmp_path, rounds=3).standing[0] == "still wrong"
    assert evaluate(stairs, learner, tmp_path, rounds=9).verified_round[0] == 4
    assert [len(each.feedback) for each in learner.seen] == [0, 1, 1, 2, 3]
    lucky, invalid, _ = learner.seen[-1].feedback
    assert (lucky.answer, lucky.transcript, lucky.counterexample.positives) == (LUCKY, [LUCKY], ())
    assert invalid.counterexample is None and "won/0" in invalid.note
    assert learner.seen[0].source.name == "stairs"
    iggp.evaluate(
        stairs, [learner, "mean"], tmp_path, iggp.Plan(targets="terminal"), overwrite=True, workers=1
    )
    assert not [*tmp_path.rglob("*round*")]


def test_a_round_that_is_done_again_discards_those_after_it(stairs, tmp_path):
    learner = Scripted("mine", [LUCKY, WRONG, RIGHT])
    evaluate(stairs, learner, tmp_path, rounds=3)
    next(tmp_path.rglob("seed0/result.json")).unlink()
    learner.replies[:] = [WRONG, RIGHT]
    assert evaluate(stairs, learner, tmp_path, rounds=3).verified_round[0] == 2
    assert list(pd.read_csv(tmp_path / "rounds.csv")["round"]) == [1, 2]


def test_an_outage_is_no_answer_and_is_tried_again(stairs, tmp_path):
    learner = Talking("model", [Status.UNAVAILABLE])
    (row,) = evaluate(stairs, learner, tmp_path).itertuples()
    assert (row.status, pd.isna(row.solved), pd.isna(row.balanced_accuracy)) == ("unavailable", True, True)
    iggp.write_report(tmp_path)
    learner.replies[0] = RIGHT
    for _ in range(2):
        (row,) = evaluate(stairs, learner, tmp_path).itertuples()
    assert len(learner.seen) == 2
    assert (row.verified, row.cpu_seconds, row.wait_seconds, row.prompt_tokens) == (True, 0.25, 30, 100)
    (job,) = tmp_path.glob("jobs/model/*/*")
    assert {path.name for path in job.iterdir()} == {"result.json", "program.pl", "transcript.json"}
    assert json.loads((job / "transcript.json").read_text()) == [RIGHT]


def test_the_built_in_learner_gains_from_counterexamples(dataset, tmp_path, cli):
    options = ["--task", "tictactoe_legal", "--examples", 1, "--rounds", 12, "--jobs", 1, "--out", tmp_path]
    status, out, _ = cli("evaluate", dataset.folder, "--learner", "builtin", *options)
    (row,) = pd.read_csv(tmp_path / "results.csv").itertuples()
    assert (status, row.solved, row.standing) == (0, False, "verified")
    assert "Verified with counterexamples" in out


def test_rounds_that_could_have_no_counterexample_are_refused(stairs, tmp_path):
    with pytest.raises(iggp.InputError, match="--no-compare"):
        iggp.Plan(rounds=2, compare=False)
    with pytest.raises(iggp.InputError, match="cannot go with --test-on"):
        iggp.evaluate(stairs, "mean", tmp_path / "run", iggp.Plan(rounds=2), test_on=stairs)
    bare = shutil.copytree(stairs, tmp_path / "bare", ignore=shutil.ignore_patterns("games"))
    with pytest.raises(iggp.InputError, match="needs the true rules"):
        evaluate(bare, "mean", tmp_path / "run", rounds=2)
    assert not (tmp_path / "run").exists()
