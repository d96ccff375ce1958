from collections import Counter

import numpy as np
import pytest

from iggp.ilp.learners.baselines import BASELINES
from iggp.ilp.problem import unlabelled


def by_definition(name, train, test, background):
    if name == "inertia" and test.target == "next":
        return {atom for atom in test.atoms if "true" + atom[4:] in background}
    if name in ("true", "inertia"):
        return set(test.atoms)
    nearest = sorted(train, key=lambda triple: len(set(triple.background) ^ background))
    voters = nearest[: int(name[3:])] if name != "mean" else train
    votes = Counter(atom for triple in voters for atom in triple.positives)
    return {atom for atom in votes if votes[atom] >= len(voters) / 2}


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize(("target", "size"), [("next", 40), ("legal", 40), ("next", 4)])
def test_a_baseline_follows_its_definition(dataset, name, target, size):
    train, test = dataset.read("tictactoe", target, "train")[:size], dataset.read("tictactoe", target, "test")
    columns, rows, *_ = BASELINES[name](train, unlabelled(test))
    found = [{test.atoms[column] for column in columns[row]} for row in rows(np.arange(len(test)))]
    assert found == [by_definition(name, list(train), test, set(triple.background)) for triple in test]
