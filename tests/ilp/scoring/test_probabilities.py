import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import iggp
from iggp.dataset.formats import dat

CHANCES = arrays(np.float64, (3, 6), elements=st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1))


def by_definition(chances, labels):
    """The AUC over every pair of a positive and a negative, and the log loss over every atom."""
    pairs = [(p > n) + (p == n) / 2 for p in chances[labels] for n in chances[~labels]]
    right = np.where(labels, chances, 1 - chances).ravel()
    losses = [-math.log(min(max(each, 2**-52), 1 - 2**-52)) for each in right]
    return sum(pairs) / len(pairs), sum(losses) / len(losses)


@given(chances=CHANCES)
def test_the_measures_are_those_of_their_definitions(board, chances):
    task, labels = board[0], board[0].to_numpy()[1]
    named = [{atom: p for atom, p in zip(task.atoms, row, strict=True) if p} for row in chances]
    on = [atom.name == "next_on" for atom in task.atoms]
    for rows in chances, chances.tolist(), named:
        score = iggp.score_predictions(rows, task)
        assert (score.auc, score.log_loss) == pytest.approx(by_definition(chances, labels))
        part = score.sub_targets["next_on/1"]
        assert (part.auc, part.log_loss) == pytest.approx(by_definition(chances[:, on], labels[:, on]))
        assert (score.tp, score.fp) == ((chances[labels] > 0.5).sum(), (chances[~labels] > 0.5).sum())


def test_the_measures_are_those_of_scipy(dataset):
    task = dataset.read("tictactoe", "next", "test")
    labels = task.to_numpy()[1]
    chances = np.random.default_rng(0).normal(0.3 + 0.3 * labels, 0.3).clip(0.01, 0.99).round(2)
    score = iggp.score_predictions(chances, task)
    wins = stats.mannwhitneyu(chances[labels], chances[~labels]).statistic
    assert score.auc == pytest.approx(wins / labels.sum() / (~labels).sum())
    assert score.log_loss == pytest.approx(-stats.bernoulli.logpmf(labels, chances).mean())


def test_truth_values_have_no_measures_and_one_label_no_auc(board):
    task, labels = board[0], board[0].to_numpy()[1]
    assert "auc" not in iggp.score_predictions(labels.astype(int).tolist(), task).to_dict()
    done = iggp.score_predictions(np.full((1, 6), 0.5), task[:1]).sub_targets["next/1"]
    assert (done.auc, done.log_loss) == (None, pytest.approx(math.log(2)))


def test_each_form_of_file_gives_the_same_score(board, tmp_path, cli):
    task, chances = board[0], np.random.default_rng(1).random((3, 6))
    dat.write(task, tmp_path / "task.dat")
    kif = [dict(zip(map(iggp.unflatten, task.atoms), row, strict=True)) for row in chances]
    objects = [{"example": at, "positives": [], "probabilities": kif[at]} for at in (2, 0, 1)]
    (tmp_path / "objects").write_text("\n".join(map(json.dumps, objects)))
    (tmp_path / "lines").write_text("\n".join(map(json.dumps, chances.tolist())))
    (tmp_path / "whole").write_text(json.dumps(chances.tolist(), indent=1))
    np.save(tmp_path / "array.npy", chances)
    expected = iggp.score_predictions(chances, task)
    for name in "objects", "lines", "whole", "array.npy":
        assert iggp.score(tmp_path / name, task).summary() == expected.summary()
    _, out, _ = cli("score", tmp_path / "lines", "--on", tmp_path / "task.dat")
    assert f"{expected.auc:.4f}" in out and f"{expected.log_loss:.4f}" in out


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"next_on(1)": 1.5}, r"next_on\(1\) is given 1.5"),
        ({"next_on(1)": "high"}, "not a number"),
        ([math.nan] * 6, "not a number"),
        ([0.5] * 5, "each of the 6 atoms, not 5"),
        ({"next_on(1)": 0.2, "(next (on 1))": 0.3}, "two probabilities"),
    ],
)
def test_what_is_no_probability_is_refused(board, row, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.score_predictions([row] * 3, board[0])


def test_bad_files_are_refused(board, tmp_path):
    task, path = board[0], tmp_path / "p.npy"
    np.save(path, np.full((3, 6), 0.1))
    for answers in [path, path], [iggp.parse_program("next(done)."), path]:
        with pytest.raises(iggp.InputError, match="together"):
            iggp.score(answers, task)
    with pytest.raises(iggp.InputError, match="shape"):
        iggp.score(path, task[:2])
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(iggp.InputError, match="not an array"):
        iggp.score(path, task)
