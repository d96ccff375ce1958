"""The mutants that given examples refute."""

import numpy as np
import pytest

import gdl
from gdl.search import mutant_table

# The state spells out the moves so far, and chance tosses a coin that changes nothing.
PATH = """(role r) (role random) (init (time 0)) (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5)
(legal r left) (legal r right) (legal random toss)
(<= (next (went ?t ?m)) (does r ?m) (true (time ?t))) (<= (next (went ?t ?m)) (true (went ?t ?m)))
(<= (next (time ?u)) (true (time ?t)) (succ ?t ?u)) (<= terminal (true (time 5))) (goal r 100)
(<= (again ?m) (does r ?m) (true (went ?t ?m)) (true (time ?u)) (succ ?t ?u))
(<= (sees r (again ?m)) (again ?m)) (<= (sees r late) (true (time 4)) (not (again left)))"""


@pytest.fixture(scope="module")
def game():
    return gdl.loads(PATH)


@pytest.mark.parametrize("target", ["sees", "terminal"])
def test_the_table_of_mutants_is_what_running_each_gives(game, target):
    sample, _ = gdl.play_episodes(game.reasoner, 4, None, np.random.default_rng(0))
    inputs = [*game.possible_atoms(gdl.DOES), *game.possible_atoms(gdl.TRUE)]
    rows = [
        {f"(true {fact})" for fact in sample.states[after if target == "terminal" else state]}
        | {f"(does {role} {move})" for role, move in zip(game.roles, moves, strict=True) if target == "sees"}
        for state, moves, after in sample.steps
    ]
    backgrounds = np.array([[atom in row for atom in inputs] for row in rows])

    def derived(rules):
        atoms, holds = gdl.Query(rules, inputs, [gdl.TARGETS[target]]).derive(backgrounds)
        return [{atom for atom, is_true in zip(atoms, row, strict=True) if is_true} for row in holds]

    mutants, table = mutant_table(game, target, backgrounds, inputs, alterations=20)
    true = derived(game.rules)
    assert table.any() and {each.relation[0] for each in mutants} <= {target, "again"}
    for mutant, column in zip(mutants, table.T.tolist(), strict=True):
        assert column == [a != b for a, b in zip(true, derived(mutant.apply(game.rules)), strict=True)], (
            mutant
        )
