from dataclasses import replace

import numpy as np
import pytest

import gdl
import iggp
from iggp.dataset.typing.typ import parse_types
from iggp.ilp.oracle import Oracle
from iggp.ilp.scoring.predictions import table_of

LEGAL = "legal_mark(P, X, Y) :- true_control(P), true_cell(X, Y, blank).\n"
NOOP = "legal(P, noop) :- role(P), \\+ true_control(P).\n"
SWITCHES = " ".join(f"(switch {number})" for number in range(12))
SWITCHES += """(role r) (init ready) (<= (legal r (press ?s)) (switch ?s)) (<= (next (on ?s)) (does r (press ?s)))
(<= (next (on ?s)) (true (on ?s))) (<= dark (switch ?s) (not (true (on ?s)))) (<= terminal (not dark)) (goal r 0)"""


@pytest.fixture(scope="module")
def game():
    return iggp.game("tictactoe")


def by_rules(game, target, asked=None):
    """A predictor that asks the game about each example, one at a time."""

    def predict(batch):
        assert not len(batch.positives.indices)
        for example in range(len(batch)):
            atoms = list(map(iggp.unflatten, batch.backgrounds[example]))
            state = game.state(atom.args[0] for atom in atoms if atom.name == "true")
            moves = dict(atom.args for atom in atoms if atom.name == "does")
            if asked is not None:
                asked.append((state, *moves.values()))
            yield game.derive(target, state, moves)

    return predict


def test_a_game_may_be_a_name_a_source_or_a_game(game):
    for given in "tictactoe", iggp.source("tictactoe"), game:
        oracle = Oracle(given, "legal")
        assert oracle.counterexample(LEGAL + NOOP) is None
        assert oracle.counterexample([iggp.parse_program(LEGAL)]).atom == "legal(nought, noop)"


def test_labels_are_those_of_a_dataset(dataset):
    oracle, task = (
        Oracle(iggp.game("tictactoe", "interpreter"), "next"),
        dataset.read("tictactoe", "next", "test"),
    )
    for example in range(10):
        atoms = list(map(iggp.unflatten, task.backgrounds[example]))
        moves = dict(atom.args for atom in atoms if atom.name == "does")
        facts = [atom.args[0] for atom in atoms if atom.name == "true"]
        assert set(oracle.label(facts, moves)) == task.positives[example]


def test_a_counterexample_is_a_training_example(dataset, game):
    train = dataset.read("tictactoe", "next", "train")[:0]
    oracle, program = Oracle(game, "next", task=train), iggp.parse_program("next_control(nought).")
    wrong = oracle.counterexample(program)
    longer = wrong.added_to(train)
    assert (len(longer), longer.facts, longer.atoms) == (1, train.facts, train.atoms)
    assert set(longer.backgrounds[0]) == set(wrong.state) and len(longer[0].positives) == 10
    assert not iggp.score(program, longer).solved
    assert iggp.score(iggp.parse_program(iggp.source("tictactoe").text), longer).solved


def test_a_counterexample_takes_the_spelling_of_its_task_and_may_widen_it():
    wrong = Oracle(gdl.loads(SWITCHES), "next").counterexample("next(ready).")
    task = wrong.added_to(iggp.Task([], table_of([["true_Ready()"]]), table_of([["next_on(0)"]])))
    assert (task.facts, task.atoms) == (("true_Ready()", wrong.state[0]), ("next_on(0)",))
    assert len(task[1].background) == 2


def test_oracles_of_one_game_explore_it_once_in_any_order(monkeypatch):
    nim, rules = iggp.game("nim"), iggp.source("nim").text
    first = Oracle(nim, "goal")
    assert (
        first.compare(rules).outcome == Oracle("tictactoe", "legal").compare(LEGAL + NOOP).outcome == "proved"
    )
    monkeypatch.setattr(nim.reasoner.propnet(), "successors", None)
    assert Oracle(nim, "next").compare(rules).outcome == "proved"


@pytest.mark.parametrize("target", ["goal", "legal", "next", "terminal"])
def test_a_predictor_is_proved_only_on_every_example(target):
    nim, asked = iggp.game("nim"), []
    oracle, graph = Oracle(nim, target), nim.graph()
    total = len(graph.targets) if target == "next" else len(graph)
    verdict = oracle.compare_predictor(by_rules(nim, target, asked), examples=total)
    assert (verdict.outcome, verdict.states, len(set(asked))) == ("proved", len(graph), total)
    asked.clear()
    verdict = oracle.compare_predictor(by_rules(nim, target, asked), examples=total - 1)
    assert (verdict.outcome, len(asked)) == ("no difference", total - 1)
    assert verdict.states == len({state for state, *_ in asked})


def test_a_wrong_predictor_gets_a_counterexample_that_replays(game):
    def predict(batch):
        facts, _ = batch.to_numpy()
        late = facts[:, batch.facts.index("true_cell(2, 2, o)")]
        rows = by_rules(game, "next")(batch)
        return [[*row, "next_cell(2, 2, x)"] if flag else row for row, flag in zip(rows, late, strict=True)]

    verdict = Oracle(game, "next").compare_predictor(predict)
    wrong, state = verdict.counterexample, game.initial
    for joint in wrong.moves:
        state = game.next(state, joint)
    assert (wrong.atom, wrong.predicted, len(wrong.moves)) == ("next_cell(2, 2, x)", True, 2)
    assert "(cell 2 2 o)" in state and "next_cell(2, 2, o)" in wrong.positives
    assert "learned" not in verdict.explanation()


def test_an_atom_that_the_rules_never_derive_is_a_mistake_only_if_the_task_lists_it(game):
    def adding(atom):
        return lambda batch: [[*row, atom] for row in by_rules(game, "goal")(batch)]

    types = parse_types(iggp.source("tictactoe").types + "\n7 :: score.")
    oracle = Oracle(game, "goal", types=types)
    assert oracle.compare_predictor(adding("goal(cross, 7)")).counterexample.atom == "goal(cross, 7)"
    with pytest.warns(gdl.GameWarning, match="are ignored"):
        assert oracle.compare_predictor(adding("goal(cross, 8)"), examples=50).outcome == "no difference"


def test_a_small_sample_has_the_one_terminal_state():
    oracle = Oracle(gdl.loads(SWITCHES), "terminal")
    verdict = oracle.compare_predictor(lambda batch: np.full((len(batch), 1), 0.2), examples=20)
    assert len(verdict.counterexample.moves) == 12


def test_a_hidden_static_is_refused_until_the_program_defines_it(dataset, game):
    task = dataset.read("tictactoe", "legal", "train")
    shown = [atom for atom in task.statics if atom.name != "opponent"]
    oracle = Oracle(game, "legal", task=replace(task, static_spellings=shown, path=None))
    program = LEGAL + "legal(P, noop) :- true_control(Q), opponent(Q, P).\n"
    with pytest.raises(gdl.RulesError, match="opponent/2"):
        oracle.compare(program)
    assert oracle.compare(program + "opponent(cross, nought). opponent(nought, cross).").outcome == "proved"


def test_a_batch_has_the_tensors_of_the_task(dataset):
    task = dataset.read("awkward", "terminal", "train")

    def predict(batch):
        assert iggp.Tensors(batch).axes == iggp.Tensors(task).axes
        return [[]] * len(batch)

    with pytest.warns(gdl.GameWarning):
        assert (
            Oracle(dataset.source("awkward"), "terminal", task=task).compare_predictor(predict).counterexample
        )


def test_a_program_that_raises_an_error_in_a_reachable_state_is_not_proved(game):
    faulty = "legal(P, noop) :- role(P), true_cell(1, 1, M), true_cell(2, 2, o), M > 0, 1 > 2."
    with pytest.raises(gdl.RulesError, match="raises an error"):
        Oracle(game, "legal").compare(LEGAL + NOOP + faulty)


def test_a_game_in_another_syntax_shows_its_rules_in_kif():
    game = gdl.loads(
        "role(r).\ninit(off).\nlegal(r, go).\nnext(on) :- does(r, go).\nterminal :- true(on).\ngoal(r, 0)."
    )
    assert Oracle(game, "next").counterexample("").true_rules == ("(<= (next on) (does r go))",)


def test_bad_questions_are_refused(game, dataset):
    questions = {
        "unknown target": lambda: Oracle(game, "sees"),
        "expected a game": lambda: Oracle(3, "next"),
        "unknown option": lambda: Oracle(game, "next", tsak=None),
        "Task of next": lambda: Oracle(game, "next", task=dataset.read("tictactoe", "goal", "test")),
        "give the moves": lambda: Oracle(game, "next").label(game.initial),
        "expected a program": lambda: Oracle(game, "next").compare(None),
        "predictions for 1 examples": lambda: Oracle(game, "goal").compare_predictor(lambda batch: [[]]),
        "a row for each": lambda: Oracle(game, "goal").compare_predictor(lambda batch: None),
        "examples cannot be 0": lambda: Oracle(game, "goal").compare_predictor(list, examples=0),
    }
    for message, ask in questions.items():
        with pytest.raises(iggp.InputError, match=message):
            ask()


def test_a_python_program_is_scored_and_compared_like_any_other(dataset, game):
    pytest.importorskip("pydantic_monty")
    text = "def predict(facts):\n    return not any(fact[-1] == 'blank' for fact in facts)\n"
    python, prolog = (
        iggp.parse_program(text, "a.py"),
        iggp.parse_program("terminal :- \\+ true_cell(_, _, blank)."),
    )
    path = dataset.path("tictactoe", "terminal", "test")
    ours, theirs = (iggp.score(program, path, game=game) for program in (python, prolog))
    assert ours.summary() == theirs.summary() and (ours.literals, theirs.literals) == (None, 2)
    assert ours.verdict.counterexample.moves == theirs.verdict.counterexample.moves
    with pytest.raises(iggp.InputError, match="together"):
        Oracle(game, "terminal").compare([python, prolog])
