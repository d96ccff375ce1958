from collections import Counter

import numpy as np
import pytest

import gdl
import iggp
from iggp.dataset import task as task_module
from iggp.dataset.sets import AtomTable


@pytest.fixture
def task(dat_file):
    return iggp.read(dat_file)


def test_triples(task):
    background, positives, negatives = task[0]
    assert background == {"succ(1, 2)", "succ(2, 3)", "does(r, go)", "true_at(1)"}
    assert positives == {"next_at(2)"}
    assert list(negatives) == ["next_at(1)", "next_at(3)", "next(done)"]
    assert "next_at(1)" in negatives
    assert "next_at(2)" not in negatives
    assert "next_at(9)" not in negatives
    assert positives | negatives == set(task.atoms)
    assert {positives: 1}[frozenset(["next_at(2)"])] == 1
    assert task.target == "next"


def test_indices_and_slices(task):
    assert [len(triple.negatives) for triple in task] == [3, 4, 2]
    assert task[-1] == task[2] != task[0]
    assert list(task[::-2]) == [task[2], task[0]]
    assert len(task[3:]) == 0
    with pytest.raises(IndexError, match="no example 3"):
        task[3]


def test_arrays(task):
    backgrounds, positives = task.to_numpy()
    assert task.facts == ("does(r, go)", "true_at(1)", "true_at(2)")
    assert backgrounds.tolist() == [[1, 1, 0], [0, 0, 0], [1, 0, 1]]
    assert positives.tolist() == [[0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 1]]
    assert (task.positives.sparse().toarray() == positives).all()
    assert (task.negatives().dense() == ~positives).all()
    assert task.backgrounds.over(["true_at(2)", "new()"]).dense().tolist() == [[0, 0], [0, 0], [1, 0]]


def test_data_frame(task):
    frame = task.to_pandas()
    last = frame[frame.example == 2]
    assert list(last.part) == ["background"] * 2 + ["positives"] * 2 + ["negatives"] * 2
    assert list(last.atom) == [
        "does(r, go)",
        "true_at(2)",
        "next(done)",
        "next_at(3)",
        "next_at(1)",
        "next_at(2)",
    ]
    assert list(last.predicate)[:3] == ["does", "true_at", "next"]
    assert len(task.to_pandas(negatives=1)) == 4 + 3 + 3


def test_samples_of_negatives_are_seeded_and_uniform(task):
    negatives = task[0].negatives
    assert negatives.sample(2, seed=5) == task.negatives(2, seed=5)[0]
    assert negatives.sample(99) == negatives
    drawn = Counter(atom for seed in range(600) for atom in negatives.sample(2, seed))
    assert set(drawn) == negatives
    assert all(350 < times < 450 for times in drawn.values())


def test_too_many_negatives_are_refused(task, monkeypatch):
    monkeypatch.setattr(task_module, "MAX_LISTED", 8)
    with pytest.raises(gdl.LimitError, match="9 negatives"):
        task.negatives()
    assert task.negatives(2).sizes.tolist() == [2, 2, 2]


def test_an_example_s_sample_is_its_own_however_it_is_asked_for():
    atoms = [f"next_at({number})" for number in range(30)]
    labels = AtomTable.from_rows(atoms, [np.arange(size % 31)[::-1] for size in range(310)])
    task, seed = iggp.Task([], labels, labels), 2**70
    table = task.negatives(5, seed)
    assert [list(table[example]) for example in range(310)] == [list(n.sample(5, seed)) for _, _, n in task]
    assert task[-2].negatives.sample(1, seed) == task[:309].negatives(1, seed)[308]
    assert (table.dense().sum(1) == np.minimum(5, 30 - labels.sizes)).all()
    assert not (table.dense() & labels.dense()).any()
    assert len({table[example] for example in range(0, 310, 31)}) == 10
