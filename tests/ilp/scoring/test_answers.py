import json
from dataclasses import replace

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
