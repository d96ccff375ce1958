import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import iggp
from iggp.ilp.scoring.predictions import table_of
from tests.ilp.random_prolog import Bench


@pytest.fixture(scope="module")
def bench():
    return Bench()


def test_predictions_go_to_the_example_that_they_name(bench, tmp_path):
    task, path = bench.everything[:3], tmp_path / "rows.jsonl"

    def scored(examples):
        rows = [{"positives": list(task[n].positives)} for n in (2, 0, 1)]
        rows = [row | ({} if n is None else {"example": n}) for row, n in zip(rows, examples, strict=True)]
        path.write_text("\n".join(map(json.dumps, rows)))
        return iggp.score(path, task).solved

    assert (scored([2, 0, 1]), scored([None] * 3)) == (True, False)
    for examples, message in ([3, 1, 2], "from 0 to 2"), ([2, 0, 0], "second row"), ([2, None, 1], "missing"):
        with pytest.raises(iggp.InputError, match=message):
            scored(examples)


def test_a_dat_file_of_predictions_must_be_in_the_task_s_order(bench, tmp_path):
    task = bench.everything.take([0, 5])
    iggp.write(task.take([1, 0]), tmp_path / "swapped.dat")
    with pytest.raises(iggp.InputError, match="example 1 has another background"):
        iggp.score(tmp_path / "swapped.dat", task)
    iggp.write(replace(task, backgrounds=table_of([[], []])), tmp_path / "bare.dat")
    assert iggp.score(tmp_path / "bare.dat", task).solved


def test_predictions_in_kif(bench):
    rows = [[" (NEXT (lit 1))", "(next (turn bo))"], ["(next (lit 2))", "next(turn(bo))"]]
    assert iggp.score_predictions(rows, bench.everything[:2]).solved
    with pytest.raises(iggp.InputError, match="not an atom in KIF"):
        iggp.score_predictions([["(next (lit 1)"], []], bench.everything[:2])


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: np.savetxt(path, table.to_numpy(), delimiter=","),
        lambda table, path: table.iloc[:, ::-1].to_csv(path),
        lambda table, path: table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n"),
        lambda table, path: pd.DataFrame(table.to_numpy()).to_csv(path),
        lambda table, path: (table > 0.5).to_csv(path, index=False, header=False),
    ],
)
def test_a_table_of_predictions_as_numpy_and_pandas_save_it(bench, tmp_path, save):
    task = bench.everything[:9]
    table = pd.DataFrame(task.to_numpy()[1] * 0.8 + 0.1, columns=task.atoms)
    save(table, tmp_path / "said.csv")
    assert iggp.score(tmp_path / "said.csv", task).solved
    assert iggp.score_predictions(table.iloc[:, ::-1], task).log_loss == pytest.approx(-np.log(0.9))


def test_a_flat_array_serves_a_task_with_one_atom(tmp_path):
    task = iggp.Task([], table_of([["true_a()"], []]), table_of([["terminal()"], []]))
    np.save(tmp_path / "said.npy", [0.7, 0.2])
    assert iggp.score(tmp_path / "said.npy", task).auc == 1


@pytest.mark.parametrize("cell", ["#DIV/0!", "0.1;0.9"])
def test_a_cell_that_is_no_number_is_not_taken_for_an_atom(tmp_path, cell):
    task = iggp.Task([], table_of([["true_a()"], []]), table_of([["terminal()"], []]))
    (tmp_path / "said.csv").write_text(f"terminal,\n0.7,\n{cell},\n,\n")
    with pytest.raises(iggp.InputError, match=f"said.csv:3:1: expected numbers between commas, not '{cell}'"):
        iggp.score(tmp_path / "said.csv", task)
    (tmp_path / "said.csv").write_text("Predictions\nterminal,x,y\n0.7,0,0\n")
    with pytest.raises(iggp.InputError, match="header has fewer columns"):
        iggp.score(tmp_path / "said.csv", task)
