"""The built-in learner as users meet it. What it learns is judged on examples that it has not seen."""

import hashlib
import math
import re
from itertools import count, product

import numpy as np
import pytest
from typer.testing import CliRunner

import gdl
import iggp
from iggp.cli import app
from iggp.dataset.atoms import Atom
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin import adapter, learning
from iggp.ilp.problem import Sampling

TARGETS = ["goal", "legal", "next", "terminal"]


@pytest.fixture(scope="module")
def crosses(tmp_path_factory):
    return iggp.generate("tictactoe", tmp_path_factory.mktemp("learner") / "plain", workers=1)


def splits(facts, atoms, holds, statics=(), density=0.3):
    """A training and a test task of random states, labelled by `holds(state, *arguments)`."""
    rng = np.random.default_rng(0)
    rows = [np.flatnonzero(rng.random(len(facts)) < density) for _ in range(600)]
    states = [{facts[column] for column in row} for row in rows]
    labels = [[n for n, atom in enumerate(atoms) if holds(state, *Atom(atom).args)] for state in states]
    task = Task(
        tuple(map(Atom, statics)), AtomTable.from_rows(facts, rows), AtomTable.from_rows(atoms, labels)
    )
    return task[:400], task[400:]


def solves(train, test, **options):
    program = iggp.learn(train, **options)
    assert iggp.score(program, test).solved, program.text
    return program


@pytest.mark.parametrize("target", TARGETS)
def test_it_learns_a_game_in_few_rules_that_are_right_in_every_state(crosses, target):
    program = iggp.learn(crosses.path("tictactoe", target, "train"))
    score = iggp.score(program, crosses.path("tictactoe", target, "test"), game=iggp.game("tictactoe"))
    assert (score.solved, score.verdict.outcome) == (True, "proved"), program.text
    assert len(program.rules) <= 14


def test_names_do_not_matter(tmp_path):
    renamed = iggp.generate("tictactoe", tmp_path / "renamed", rename=True, workers=1)
    for target in TARGETS:
        solves(renamed.path("tictactoe", target, "train"), renamed.path("tictactoe", target, "test"))


def test_it_invents_a_helper_for_a_negated_conjunction():
    facts = [f"true_{name}({n})" for name, n in product(["box", "spot"], range(6))]
    all_placed = splits(
        facts,
        ["terminal()"],
        lambda s: all(f"true_spot({n})" in s for n in range(6) if f"true_box({n})" in s),
    )
    assert solves(*all_placed).text == (
        "terminal :- \\+ exception_1.\n\nexception_1 :- true_box(A), \\+ true_spot(A).\n"
    )


def test_it_follows_a_chain_of_successors():
    facts, atoms = ([f"{name}_at({n})" for n in range(30)] for name in ("true", "next"))
    statics = [f"after({n}, {n + 1})" for n in range(29)]
    program = solves(*splits(facts, atoms, lambda s, n: f"true_at({int(n) - 5})" in s, statics, 0.05))
    assert len(program.rules) == 2


def test_awkward_names_are_printed_so_that_they_read_back():
    things = ["Red", "it's", "x-1", "f(a, b)", "07", "exception_1"]
    facts = [f"true_Has({thing})" for thing in things]
    solves(*splits(facts, ["terminal()"], lambda s: not s.isdisjoint(facts[:5]), density=0.1))


def test_the_same_seed_gives_the_same_program(crosses):
    texts = {iggp.learn(crosses.path("tictactoe", "next", "train"), seed=3, timeout=100).text for _ in "ab"}
    assert len(texts) == 1


def test_the_noise_setting_keeps_wrong_labels_out_of_the_rules(crosses):
    train = Sampling(noise=0.1).draw(crosses.read("tictactoe", "legal", "train"))
    test = crosses.read("tictactoe", "legal", "test")
    assert len(solves(train, test, noise=0.1, timeout=2).rules) == 2
    with pytest.warns(gdl.GameWarning, match="training errors"):
        assert not iggp.score(iggp.learn(train, timeout=0.3), test).solved


@pytest.mark.parametrize(
    ("limits", "finds_the_rule"),
    [({"timeout": 1}, False), ({"timeout": 30}, True), ({"task_timeout": 30, "timeout": math.inf}, True)],
)
def test_it_stops_at_the_limit_with_what_it_has_found(monkeypatch, limits, finds_the_rule):
    """One short rule explains most of the positives, and nothing explains the others."""
    rng, facts = np.random.default_rng(0), [f"true_on({n})" for n in range(20)]
    train, _ = splits(facts, ["terminal()"], lambda state: facts[0] in state or rng.random() < 0.2)
    learning.load_kernels()
    clock = count()
    monkeypatch.setattr(learning.time, "process_time", lambda: next(clock))
    with pytest.warns(gdl.GameWarning, match="timed out") as caught:
        program = iggp.learn(train, **limits)
    assert next(clock) < 60
    score = iggp.score(program, train)
    assert (score.balanced_accuracy > 0.75) == finds_the_rule, program.text
    assert f"with {score.fn + score.fp} training errors" in str(caught[0].message)


def test_evaluate_records_the_time_limit_with_the_training_errors(crosses, tmp_path):
    plan = iggp.Plan(targets=["terminal"], timeout=1e-9, compare=False)
    (row,) = iggp.evaluate(crosses.folder, "builtin", tmp_path, plan, workers=1).itertuples()
    positives = crosses.read("tictactoe", "terminal", "train").to_numpy()[1].sum()
    assert (row.status, row.tp, row.fp) == ("timed_out", 0, 0)
    assert f"with {positives} training errors" in row.note


def test_labels_that_contradict_each_other_are_reported():
    states, labels = (
        AtomTable.from_rows(["true_on(1)"], [[0]] * 3),
        AtomTable.from_rows(["terminal()"], [[0], [], []]),
    )
    with pytest.warns(gdl.GameWarning, match="stopped improving with 1 training error:"):
        iggp.learn(Task((), states, labels), timeout=math.inf)


def test_the_version_changes_with_what_is_learned(tmp_path):
    """If this fails, stored runs are no longer this learner's: give it a new `VERSION`, and record both here."""
    data = iggp.generate("tictactoe", tmp_path, episodes=20, sampler="uniform", max_steps=100, workers=1)
    texts = [
        iggp.learn(data.path("tictactoe", target, "train"), timeout=math.inf).text
        for target in ("legal", "next")
    ]
    learned = hashlib.sha256("".join(texts).encode()).hexdigest()[:12]
    assert (adapter.VERSION, learned) == ("iggp learner 608ce738f5ec", "d4ff7e52cc85")


@pytest.mark.parametrize("always", [False, True])
def test_a_target_that_never_varies_is_learned(always):
    program = solves(*splits(["true_on(1)"], ["terminal()"], lambda _: always))
    assert program.text == "terminal.\n" * always


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timeout": 0}, "above 0"),
        ({"timeout": math.nan}, "above 0"),
        ({"noise": 0.5}, "from 0 to 0.45"),
        ({"seed": -1}, "below 0"),
        ({"seed": 1.5}, "seed must be int"),
        ({"seconds": 1}, "unknown option 'seconds'"),
    ],
)
def test_bad_options_are_refused(crosses, options, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.learn(crosses.path("tictactoe", "legal", "train"), **options)


def test_a_task_with_no_examples_is_refused(crosses):
    with pytest.raises(iggp.InputError, match="no examples"):
        iggp.learn(crosses.read("tictactoe", "legal", "train")[:0])


def test_the_command_prints_a_program_that_can_be_scored(crosses, tmp_path):
    result = CliRunner().invoke(app, ["learn", str(crosses.path("tictactoe", "legal", "train"))])
    assert re.search(r"^legal_mark\(A, B, C\) :- ", result.stdout, re.MULTILINE)
    (tmp_path / "legal.pl").write_text(result.stdout)
    assert iggp.score(tmp_path / "legal.pl", crosses.path("tictactoe", "legal", "test")).solved


def test_evaluate_knows_it_as_builtin(crosses, tmp_path):
    plan = iggp.Plan(targets=["legal", "terminal"], timeout=20, compare=False)
    table = iggp.evaluate(crosses.folder, "builtin", tmp_path, plan, workers=1)
    assert table[["status", "solved"]].to_numpy().tolist() == [["finished", True]] * 2


@pytest.mark.parametrize(
    ("atoms", "message"),
    [
        ([f"goal(me, {n})" for n in range(5000)], "5,000 constants"),
        ([f"next_row({', '.join('a' * 29)})"], "28 arguments"),
    ],
)
def test_a_task_past_the_limits_is_refused(atoms, message):
    task = Task((), AtomTable.from_rows(["true_on()"], [[0]]), AtomTable.from_rows(atoms, [[0]]))
    with pytest.raises(gdl.LimitError, match=message):
        iggp.learn(task)


def test_a_relation_too_long_to_index_is_left_out_with_a_warning():
    wide = f"row({', '.join('a' * 13)})"
    with pytest.warns(gdl.GameWarning, match="row/13 is too large"):
        solves(*splits(["true_on(1)"], ["terminal()"], bool, [wide, "flag()"]))
