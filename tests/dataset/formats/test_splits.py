import shutil

import numpy as np
import pytest

import iggp
from iggp.dataset.layout import SPLITS

LEARNER = """
import numpy as np

class Rote:
    def learn(self, problem):
        self.facts = problem.train.facts

    def predict(self, test):
        assert test.facts == self.facts
        return np.zeros_like(test.to_numpy()[1])
"""


@pytest.fixture
def dataset(counter, tmp_path):
    return iggp.generate(counter, tmp_path / "out", episodes=20, sampler="uniform", max_steps=100)


def held(task):
    return [set(np.array(task.facts)[row]) for row in task.to_numpy()[0]]


def test_every_split_has_the_same_columns_and_loses_no_fact(dataset):
    for game, target in dataset.tasks:
        tasks = [iggp.read(dataset.path(game, target, split)) for split in SPLITS]
        tasks += [dataset.read(game, target, split) for split in reversed(SPLITS)]
        assert len({(task.facts, task.atoms) for task in tasks}) == 1
        assert len({tuple(task.to_pandas().atom.cat.categories) for task in tasks}) == 1
        for task in tasks:
            sections = task.path.read_text().split("background:")[1:]
            written = [{line.strip() for line in each.split("---")[0].splitlines()} for each in sections]
            assert held(task) == [lines - {""} for lines in written]


@pytest.mark.parametrize("name", ["{}.dat", "race-{}.dat", "{0}/{0}.dat", "train/race_next_{}.dat"])
def test_splits_outside_a_dataset(dataset, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for split in SPLITS:
        (tmp_path / name.format(split)).parent.mkdir(exist_ok=True)
        shutil.copy(dataset.path("counter", "next", split), name.format(split))
    for split in SPLITS:
        facts = dataset.read("counter", "next", "train").facts
        assert iggp.read(name.format(split)).facts == facts


def test_columns_follow_the_backgrounds_of_the_other_splits_and_not_their_labels(dat_file, dat_text):
    before, test = iggp.read(dat_file).facts, dat_file.with_name("walk_next_test.dat")
    test.write_text(dat_text.replace("positives:\n\tnext_at(2)", "positives:\n\tnext_at(1)"))
    assert iggp.read(dat_file).facts == before
    test.write_text(dat_text.replace("true_at(2)", "true_at(0, 0)"))
    assert iggp.read(dat_file).facts == ("does(r, go)", "true_at(0, 0)", "true_at(1)", "true_at(2)")


def test_a_lone_file_has_columns_that_do_not_depend_on_the_order_of_its_examples(dataset, tmp_path):
    task = dataset.read("counter", "next", "train")
    iggp.write(task, tmp_path / "forwards.dat")
    iggp.write(task[::-1], tmp_path / "backwards.dat")
    assert iggp.read(tmp_path / "forwards.dat").facts == iggp.read(tmp_path / "backwards.dat").facts


def test_a_damaged_split_does_not_stop_another_from_being_read(dat_file, dat_text):
    dat_file.with_name("walk_next_test.dat").write_text(dat_text[:40])
    assert len(iggp.read(dat_file)) == 3


def test_a_learner_is_trained_and_tested_on_the_same_columns(dataset, tmp_path):
    (tmp_path / "rote.py").write_text(LEARNER)
    learner = f"python:{tmp_path / 'rote.py'}:Rote"
    table = iggp.evaluate(dataset, learner, tmp_path / "results", workers=1)
    assert list(table.status) == ["finished"] * 4
