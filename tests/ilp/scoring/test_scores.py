import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
import iggp
from gdl.ground import grounding
from iggp.ilp.scoring import counting
from iggp.ilp.scoring.predictions import table_of
from tests.ilp import paper

ATOMS = ["next_on(1)", "next_on(2)", "next_on(3)", "next_turn(red)", "next_turn(Blue)", "next(done)"]


def counts(result):
    return result.tp, result.fn, result.tn, result.fp


@given(
    st.lists(st.sets(st.sampled_from([*ATOMS, "next_on(9)"])), min_size=3, max_size=3),
    st.sampled_from([1, 99]),
)
@pytest.mark.filterwarnings("ignore:.* atoms predicted are not")
def test_counts_are_those_of_listed_sets(board, predictions, batch):
    task = board[0]
    pairs = [
        (guess & set(ATOMS), set(triple.positives)) for guess, triple in zip(predictions, task, strict=True)
    ]
    parts = [[len(g & p), len(p - g), len(set(ATOMS) - g - p), len(g - p)] for g, p in pairs]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_BATCH", batch)
        result = iggp.score_predictions(predictions, task)
    assert counts(result) == tuple(map(sum, zip(*parts, strict=True)))
    assert bool(result.mistakes) != result.solved
    for mistake in result.mistakes:
        guess, positives = pairs[mistake.example - 1]
        assert (mistake.atom in guess) == mistake.predicted != (mistake.atom in positives)


def test_balanced_accuracy_uses_the_terms_that_are_defined():
    assert [iggp.Score(*c).balanced_accuracy for c in [(1, 1, 4, 0), (0, 0, 3, 1), (1, 3, 0, 0)]] == [
        0.75,
        0.75,
        0.25,
    ]


def test_a_wrong_prediction_names_the_rule_that_fired(board):
    program = iggp.parse_program(
        "next_on(X) :- true_on(X).\nnext_on(Y) :-\n  true_on(X), succ(X, Y).", "a.pl"
    )
    result = iggp.score(program, board[0], types=board[1])
    first = result.mistakes[0]
    assert (first.example, first.atom, first.position) == (2, "next_on(2)", "a.pl:2:1")
    assert first.rule == "next_on(Y) :- true_on(X), succ(X, Y)."
    assert "true_on(1)" in first.state
    assert counts(result.sub_targets["next_on/1"]) == (3, 2, 2, 2)
    assert counts(result.sub_targets["next_turn/1"]) == (0, 3, 3, 0)


def test_a_memorised_training_example_does_not_fire(board):
    with pytest.warns(gdl.GameWarning, match="2 clauses never fire"):
        result = iggp.score(iggp.parse_program("next_on(e1, 1). next_on(1, 1). next_on(t2, 3)."), board[0])
    assert counts(result) == (1, 8, 9, 0)


def test_every_form_of_predictions(board, tmp_path, cli):
    task, rows = board[0], [["next_on(1)"], [], ["next(done)", "next_turn(red)"]]
    iggp.write(task, tmp_path / "on.dat")
    iggp.write(replace(task, positives=table_of(rows)), tmp_path / "a.dat")
    (tmp_path / "b.jsonl").write_text(
        '["NEXT_ON( 1 )"]\n[]\n\n{"positives": ["next(done)", "next_turn(red)"]}\n'
    )
    (tmp_path / "c.pl").write_text("next_on(t1, 1).\nnext(t3, done).\nnext_turn(t3, red).\n")
    (tmp_path / "d.json").write_text(json.dumps(rows, indent=1))
    for name in ("a.dat", "b.jsonl", "c.pl", "d.json"):
        status, out, _ = cli("score", tmp_path / name, "--on", tmp_path / "on.dat", "--json")
        assert (status, [json.loads(out)[key] for key in ("tp", "fn", "tn", "fp")]) == (0, [2, 7, 8, 1])
    with pytest.raises(iggp.InputError, match="predictions for 2 examples, not 3"):
        iggp.score_predictions(rows[:2], task)


def test_a_call_to_the_host_is_refused(dataset, tmp_path, cli):
    (tmp_path / "a.pl").write_text(f"terminal :- shell('{tmp_path}/ran').")
    status, _, errors = cli("score", tmp_path / "a.pl", "--on", dataset.path("tictactoe", "terminal", "test"))
    assert status == 2
    assert "cannot evaluate shell/1" in errors


def test_each_game_s_own_rules_solve_its_tasks(dataset):
    for file in dataset.files:
        assert iggp.score(dataset.folder / f"games/{file.game}.gdl", dataset.path(*file)).solved, file


def test_the_paper_s_programs_score_as_in_the_reference(reference):
    games = "tictactoe", "gt_centipede", "fizzbuzz", "battle_of_numbers", "sokoban"
    expected = paper.expected_counts(reference)
    keys = [key for key in expected if key[0] in ("ilasp", "metagol", "aleph") and key[1] in games]
    assert len(keys) == 60
    assert [paper.score_task(reference, *key) for key in keys] == [expected[key] for key in keys]


def test_a_matrix_of_predictions(board):
    task = board[0]
    labels = task.to_numpy()[1]
    for matrix in labels, labels.astype(float), labels.tolist():
        assert counts(iggp.score_predictions(matrix, task)) == (9, 0, 9, 0)
    for matrix in labels[:, 1:], labels * 1.1:
        with pytest.raises(iggp.InputError, match=r"each of the 6 atoms|from 0 to 1"):
            iggp.score_predictions(matrix, task)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "predictions for 0 examples"), ('[\n[],\n["a" "b"]]', "3:6: not JSON"), ("// x", "a JSON list")],
)
def test_a_broken_json_file_is_not_taken_for_a_program(board, tmp_path, text, message):
    (tmp_path / "rows.json").write_text(text)
    with pytest.raises(iggp.InputError, match=message):
        iggp.score(tmp_path / "rows.json", board[0])


def test_a_misspelt_prediction_among_good_ones_gets_a_warning(board):
    with pytest.warns(gdl.GameWarning, match=r"1 of the 2 atoms .* the first is nxt_on\(1\)"):
        iggp.score_predictions([["next_on(1)"], ["nxt_on(1)"], []], board[0])


def test_a_constant_that_is_spelled_like_a_keyword(board):
    task = replace(board[0], static_spellings=["flag(TRUE)", "flag(Next)"])
    for text in "(<= (next (on ?x)) (true (on ?x)) (flag true))", "next(on(X)) :- true(on(X)), flag(next).":
        assert counts(iggp.score(iggp.parse_program(text), task)) == (3, 6, 9, 0)


@pytest.mark.parametrize("mistakes", [-1, "6", None])
def test_a_wrong_number_of_mistakes_is_refused(board, mistakes):
    with pytest.raises(iggp.InputError, match=r"mistakes (cannot|must) be"):
        iggp.score(iggp.parse_program("next_on(1)."), board[0], mistakes=mistakes)


def test_a_whole_game_that_is_too_large_to_ground_is_interpreted(dataset, monkeypatch):
    rules, test = dataset.source("tictactoe").text, dataset.path("tictactoe", "legal", "test")
    wrong = iggp.parse_program(f"{rules} (legal cross noop)", language="gdl")
    expected = counts(iggp.score(wrong, test))
    assert expected[3] > 0 == expected[1]
    monkeypatch.setattr(grounding, "LIMITS", grounding.LIMITS._replace(size=100))
    assert counts(iggp.score(wrong, test)) == expected
    with pytest.raises(gdl.LimitError):
        iggp.score(iggp.parse_program("legal_mark(P, X, Y) :- true_cell(X, Y, _), true_control(P)."), test)
