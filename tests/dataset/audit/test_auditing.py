import json
import shutil

import pytest
from typer.testing import CliRunner

import gdl
import iggp
from iggp.cli import app
from iggp.dataset.audit import relabelling
from iggp.dataset.audit.auditing import degeneracy
from iggp.dataset.sets import AtomTable

RULES = """(role r) (init (at 1)) (succ 1 2) (succ 2 3)
(legal r go) (legal r stay)
(<= (next (at ?y)) (does r go) (true (at ?x)) (succ ?x ?y))
(<= (next (at ?x)) (does r stay) (true (at ?x)))
(<= terminal (or (true (at 3)) (true (at 4))))
(goal r 0)
"""
TYPES = "true, next :: prop -> bool. does :: agent -> action -> bool. terminal :: bool. at :: n -> prop.\n"
TYPES += "r :: agent. go, stay :: action. 1, 2, 3 :: n.\n"
NEXT = "next_at(1) next_at(2) next_at(3)"
FILES = {
    ("next", "train"): [NEXT, "does(r,go) true_at(1)", "next_at(2)", "does(r,go) true_at(2)", "next_at(3)"],
    ("next", "test"): [NEXT, "does(r,go) true_at(1)", "next_at(2)", "does(r,stay) true_at(2)", "next_at(1)"],
    ("terminal", "train"): ["terminal()", "true_at(1)", "", "true_at(9)", ""],
    ("terminal", "test"): ["terminal()", "true_at(3)", "terminal()"],
}


@pytest.fixture
def folder(tmp_path):
    texts = {"games/walk.gdl": RULES, "types/walk.typ": TYPES}
    for (target, split), (atoms, *examples) in FILES.items():
        names = ["atoms", "statics", *["background", "positives"] * len(examples)]
        sections = zip(names, [atoms, "role(r)", *examples], strict=False)
        texts[f"data/{split}/walk_{target}_{split}.dat"] = "".join(
            f"{name}:\n" + "".join(f"\t{atom}\n" for atom in body.split()) + "\n---\n\n"
            for name, body in sections
        )
    for path, text in texts.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    return tmp_path


def test_each_planted_fault_is_found(folder):
    following, terminal = iggp.audit(folder, workers=1).tasks
    assert (following.mislabelled, terminal.mislabelled) == (1, 0)
    assert following.first_mislabelled == relabelling.Wrong("test", 2, "next_at(1)", label=True)
    assert [[rule["line"] for rule in task.unfired] for task in (following, terminal)] == [[4], [5]]
    assert (following.rules, terminal.rules) == (2, 1)
    assert (following.degenerate, terminal.degenerate) == ("", "no positives in train")
    assert (following.overlap, terminal.overlap) == ({"test": (2, 1)}, {"test": (0, 0)})
    assert (following.untyped, terminal.untyped) == ([], ["true_at(9)"])
    assert following.unchecked == ["there is no validate file"]


def test_a_game_too_large_to_ground_is_interpreted(folder, monkeypatch):
    def refuse(*_):
        raise gdl.LimitError("too large")

    expected = iggp.audit(folder, workers=1)
    monkeypatch.setattr(relabelling, "Query", refuse)
    assert iggp.audit(folder, workers=1) == expected


def test_missing_rules_and_types_are_reported_and_not_taken_for_a_clean_result(folder):
    shutil.rmtree(folder / "games")
    shutil.rmtree(folder / "types")
    result = iggp.audit(folder, workers=1)
    assert result.totals["unchecked"] == 2 and result.totals["degenerate"] == 1
    assert "has no rules" in result.tasks[0].unchecked[1] and "walk.typ" in result.tasks[0].unchecked[2]


def test_the_command(folder):
    text = CliRunner().invoke(app, ["audit", str(folder)]).stdout
    assert "in test example 2, next_at(1) is a positive" in text and "line 4: (<= (next (at ?x))" in text
    report = json.loads(CliRunner().invoke(app, ["audit", str(folder), "--json"]).stdout)
    assert report["totals"]["unfired"] == 2 and report["tasks"][0]["overlap"]["test"]["states"] == 2
    with pytest.raises(iggp.InputError, match="choose from walk"):
        iggp.audit(folder, ["run"])


def test_published_faults(reference):
    tasks = iggp.audit(reference / "published", ["pilgrimage", "gt_attrition", "alquerque"], workers=1).tasks
    assert {(task.game, task.target): task.mislabelled for task in tasks if task.mislabelled} == {
        ("pilgrimage", "legal"): 60
    }
    rows = [line.split(",") for line in (reference / "repaired/rule_coverage.csv").read_text().splitlines()]
    expected = {(row[0], row[1]): row[2:4] for row in rows}
    assert all([str(t.rules), str(len(t.unfired))] == expected[t.game, t.target] for t in tasks)


@pytest.mark.parametrize(
    ("train", "test", "fault"),
    [
        ([[0, 2], [2, 0]], [[0, 2], [0, 2]], "labels never vary"),
        ([[0], [0]], [[0], [1]], "labels never vary in train"),
        ([[0], [0, 1]], [[1], [1]], "labels never vary in test"),
        ([[0], []], [[0], [1]], ""),
        ([[0], [1]], [[0, 1, 2]], "no negatives in test"),
        ([[0], [1]], [], "no positives in test"),
    ],
)
def test_a_task_whose_labels_never_vary_is_degenerate(train, test, fault):
    def task(labels):
        states = AtomTable.from_rows(["true_at(1)", "true_at(2)"], [[0], [1]][: len(labels)])
        return iggp.Task((), states, AtomTable.from_rows(["goal(r, 0)", "goal(r, 9)", "goal(s, 0)"], labels))

    assert degeneracy(task(train), task(test)) == fault
