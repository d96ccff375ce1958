"""The built-in learner as users meet it. What it learns is judged on examples that it has not seen."""

import hashlib
import math
import re
import time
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
from iggp.ilp.learners.builtin import adapter, searching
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
    assert len(program.rules) <= 16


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
        "terminal :- \\+ exception.\n\nexception :- true_box(A), \\+ true_spot(A).\n"
    )


def test_it_follows_a_chain_of_successors():
    facts, atoms = ([f"{name}_at({n})" for n in range(30)] for name in ("true", "next"))
    statics = [f"after({n}, {n + 1})" for n in range(29)]
    program = solves(*splits(facts, atoms, lambda s, n: f"true_at({int(n) - 5})" in s, statics, 0.05))
    assert len(program.rules) == 1


def test_awkward_names_are_printed_so_that_they_read_back():
    things = ["Red", "it's", "x-1", "f(a, b)", "07", "exception"]
    facts = [f"true_Has({thing})" for thing in things]
    solves(*splits(facts, ["terminal()"], lambda s: not s.isdisjoint(facts[:5]), density=0.1))


def test_the_same_seed_gives_the_same_program(crosses):
    texts = {iggp.learn(crosses.path("tictactoe", "next", "train"), seed=3, timeout=100).text for _ in "ab"}
    assert len(texts) == 1


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
@pytest.mark.parametrize("stated", [0, 0.1])
def test_wrong_labels_stay_out_of_the_rules_whether_or_not_their_rate_is_stated(crosses, stated):
    train = Sampling(noise=0.1).draw(crosses.read("tictactoe", "legal", "train"))
    assert len(solves(train, crosses.read("tictactoe", "legal", "test"), noise=stated, timeout=1).rules) == 2


def test_a_search_with_no_limit_ends_without_learning_random_labels_by_heart():
    rng, facts = np.random.default_rng(0), [f"true_on({name})" for name in "abcdefghijkl"]
    train, _ = splits(facts, ["terminal()"], lambda state: facts[0] in state or rng.random() < 0.2)
    with pytest.warns(gdl.GameWarning, match="stopped improving") as caught:
        program = iggp.learn(train, timeout=math.inf)
    assert program.text == "terminal :- true_on(a).\n"
    assert f"with {iggp.score(program, train).fn} training errors" in str(caught[0].message)


@pytest.mark.parametrize("limits", [{"timeout": 30}, {"task_timeout": 30, "timeout": math.inf}])
def test_it_stops_at_the_limit(monkeypatch, limits):
    rng, facts = np.random.default_rng(0), [f"true_on({n})" for n in range(20)]
    train, _ = splits(facts, ["terminal()"], lambda _: rng.random() < 0.2)
    searching.load_kernels()
    clock = count()
    monkeypatch.setattr(time, "process_time", lambda: next(clock))
    with pytest.warns(gdl.GameWarning, match="timed out"):
        iggp.learn(train, **limits)
    assert next(clock) < 90


def test_it_learns_paths_by_recursion():
    wires = [
        (n, n + step) for n in range(20) for step in (1, 5) if n + step < 20 and (step == 5 or n % 5 < 4)
    ]

    def is_linked(state):
        graph = [(a, b) for a, b in wires if {f"true_lit(n{a})", f"true_lit(n{b})"} <= state]
        return 19 in gdl.reachable({a: [b for start, b in graph if start == a] for a, _ in graph}, [0])

    facts, statics = [f"true_lit(n{n})" for n in range(20)], [f"wire(n{a}, n{b})" for a, b in wires]
    assert ":- table" in solves(*splits(facts, ["terminal()"], is_linked, statics, 0.75), timeout=60).text


def test_it_compares_counts_unless_that_prior_is_switched_off():
    facts = [f"true_owns({place}, {player})" for place, player in product("abcdefghi", ["me", "you"])]

    def has_more(state, player, _):
        return 2 * sum(fact.endswith(f"{player})") for fact in state) > len(state)

    train, test = splits(facts, ["goal(me, 100)", "goal(you, 100)"], has_more)
    assert "more_" in solves(train, test, timeout=60).text
    with pytest.warns(gdl.GameWarning, match="training errors"):
        assert "count" not in iggp.learn(train, timeout=0.5, without=["counts"]).text


def test_it_counts_within_a_region_that_a_static_relation_marks_out():
    facts = [f"true_lit(n{n})" for n in range(24)]
    statics = [*(f"wire(n{n}, n{n + 1})" for n in range(23)), *(f"porch(n{n})" for n in range(0, 24, 2))]
    train, test = splits(facts, ["terminal()"], lambda state: len(state & {*facts[::2]}) > 5, statics, 0.45)
    assert "lit_in_porch" in solves(train, test, timeout=60).text


def test_each_role_gets_one_goal_value_even_in_states_unlike_the_examples():
    facts = [f"true_on({name})" for name in "abcdefgh"]

    def value(state):
        a, b, c, d, e, f, g, h = (each in state for each in facts)
        return "100" if (a and b) or (c and d) else "0" if (e and f) or (g and h) else "50"

    atoms = [f"goal(me, {each})" for each in (0, 50, 100)]
    train, test = splits(facts, atoms, lambda state, _, goal: value(state) == str(goal), density=0.5)
    assert re.search(
        r"^goal\(\w+, \d+\) :- \\\+ scores_\d+\(\w+\), \\\+ scores_\d+\(\w+\)\.$",
        solves(train, test).text,
        re.M,
    )


@pytest.mark.parametrize("without", [[], ["positions"]])
def test_a_rare_position_is_not_mistaken_for_the_few_facts_that_tell_it_from_the_examples(without):
    facts, rng = [f"true_{name}()" for name in "abcdefghijklmnop"], np.random.default_rng(0)
    wins = [[*range(8), *(8 + np.flatnonzero(rng.random(8) < 0.5))] for _ in range(12)]
    others = [np.flatnonzero(rng.random(16) < 0.3) for _ in range(400)]
    near_misses = [[each for each in range(8) if each != gone] for gone in range(8)]
    train, test = (
        Task(
            (),
            AtomTable.from_rows(facts, [*wins, *rest]),
            AtomTable.from_rows(["terminal()"], [[0]] * 12 + [[]] * len(rest)),
        )
        for rest in (others, near_misses)
    )
    assert iggp.score(iggp.learn(train, without=without), test).solved == (not without)


def test_a_constant_is_not_hidden_behind_a_static_relation():
    statics = [f"gt({high}, {low})" for high in range(40) for low in range(high)]
    facts = [f"true_left({n})" for n in range(40)]
    program = solves(*splits(facts, ["terminal()"], lambda state: facts[0] in state, statics))
    assert program.text == "terminal :- true_left(0).\n"


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_a_coordinate_is_never_joined_with_what_is_on_a_square():
    squares, rng = list(product(range(1, 4), repeat=2)), np.random.default_rng(0)
    boards = rng.integers(1, 6, (300, len(squares)))
    facts = [f"true_cell({x}, {y}, {value})" for x, y in squares for value in range(1, 6)]
    states = AtomTable.from_rows(facts, [np.arange(len(squares)) * 5 + board - 1 for board in boards])
    labels = [[n for n, (x, _) in enumerate(squares) if board[n] == x] for board in boards]
    task = Task((), states, AtomTable.from_rows([f"legal_mark(me, {x}, {y})" for x, y in squares], labels))
    assert solves(task, task, timeout=60).text.splitlines() == [
        f"legal_mark(me, {n}, A) :- true_cell({n}, A, {n})." for n in range(1, 4)
    ]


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
    assert (adapter.VERSION, learned) == ("iggp learner 3", "5738c53a3475")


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
        ({"without": ["luck"]}, "unknown prior"),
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
