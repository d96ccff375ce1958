"""A dataset as a batch, against the game that it came from."""

import numpy as np
import pytest

import iggp
from iggp import mdp
from iggp.studies import batch
from iggp.studies.batch import from_dataset

SPLITS = "train", "validate", "test"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("batch") / "dataset"
    iggp.generate(["tictactoe"], path, episodes=150, sampler="uniform", workers=1)
    return path


@pytest.fixture(scope="module")
def game():
    return iggp.game("tictactoe")


def states_of(task):
    return {frozenset(atom for atom in background if atom.startswith("true")) for background, _, _ in task}


@pytest.mark.parametrize("role", ["cross", "NOUGHT"])
def test_every_transition_is_a_step_of_the_game(folder, game, role):
    loaded = from_dataset(folder, "tictactoe", role, SPLITS)
    assert sum(loaded.dropped) == 0 and loaded.batch.coherent
    role, other = game.roles if role == "cross" else game.roles[::-1]
    for state, action, reward, target, ended in zip(*loaded.batch, strict=True):
        before, move = game.state(loaded.states[state]), loaded.moves[action]
        legal = game.legal(before)
        assert {loaded.moves[index] for index in np.flatnonzero(loaded.legal[state])} == set(legal[role])
        after = [game.next(before, {role: move, other: reply}) for reply in legal[other]]
        if ended:
            assert reward in [game.goals(end)[role] for end in after if game.is_terminal(end)]
        else:
            assert reward == 0 and game.state(loaded.states[target]) in after
            assert not game.is_terminal(game.state(loaded.states[target]))


def test_successors_in_another_split_are_dropped_and_counted(folder):
    dataset, loaded = iggp.Dataset(folder), from_dataset(folder, "tictactoe", "cross")
    known, steps = (
        states_of(dataset.read("tictactoe", "terminal", "train")),
        dataset.read("tictactoe", "next", "train"),
    )
    kept = sum(frozenset("true" + atom[4:] for atom in positives) in known for _, positives, _ in steps)
    assert 0 < kept < len(steps)
    assert (len(loaded.batch.rewards), loaded.dropped) == (kept, (len(steps) - kept, 0, 0))
    assert f"{len(steps) - kept:,} whose successor is in another split" in str(loaded)
    facts, features = loaded.features()
    assert {facts[column] for column in np.flatnonzero(features[3])} == loaded.states[3]


def test_successors_that_no_file_has_are_counted_apart(folder, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "train").symlink_to(folder / "data" / "train")
    whole, alone = from_dataset(folder, "tictactoe", "cross"), from_dataset(tmp_path, "tictactoe", "cross")
    assert alone.dropped == (0, whole.dropped.other_split, 0)


@pytest.mark.parametrize("role", ["cross", "nought"])
def test_folded_steps_are_outcomes_of_the_mdp(folder, game, role):
    table = mdp.build(game, role, "random")
    steps = from_dataset(folder, "tictactoe", role, SPLITS).on(table, np.random.default_rng(0))
    states, rewards, chances = (part[steps.states, steps.actions] for part in table.outcomes)
    fits = (states == steps.next_states[:, None]) & (rewards == steps.rewards[:, None]) & (chances > 0)
    assert len(fits) > 300 and fits.any(axis=1).all() and steps.coherent and 0 in steps.states


def test_published_examples_without_a_move_are_no_transitions(reference):
    loaded = from_dataset(reference / "published", "gt_attrition", "white", SPLITS)
    tasks = [iggp.Dataset(reference / "published").read("gt_attrition", "next", split) for split in SPLITS]
    moved = [
        any(atom.startswith("does") for atom in example.background) for task in tasks for example in task
    ]
    assert (len(loaded.batch.rewards), loaded.dropped) == (sum(moved), (0, 0, moved.count(False)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tictactoe"], "several roles: name one of cross, nought"),
        (["tictactoe", "umpire"], "unknown role"),
        (["chess", "cross"], "unknown game"),
        (["tictactoe", "cross", ["dev"]], "unknown split"),
    ],
)
def test_bad_choices_are_named(folder, arguments, message):
    with pytest.raises(iggp.InputError, match=message):
        from_dataset(folder, *arguments)


def test_the_study_learns_from_a_recording(folder, tmp_path):
    recording = batch.Recording(folder, "tictactoe", splits=SPLITS)
    results = batch.run(
        tmp_path, batch.DEFAULT._replace(seeds=1, updates=100, evaluations=2), game=recording, workers=1
    )
    assert "transitions kept; 0 dropped" in results.claims[0].ours
    returns = results.tables["game_summary"].set_index("learner")["return"]
    assert returns["bcql"] > returns["random"] == pytest.approx(64.84, abs=0.01)


@pytest.mark.filterwarnings("ignore:coin. play reached only")
def test_a_recording_is_read_for_the_first_role_that_decides(tmp_path):
    rules = tmp_path / "coin.gdl"
    rules.write_text(
        "(role random) (role r) (init start) (legal random wait) (legal r left) (legal r right)\n"
        "(<= (next (took ?m)) (does r ?m)) (<= terminal (true (took ?m))) (goal random 0)\n"
        "(<= (goal r 100) (true (took left))) (<= (goal r 0) (not (true (took left))))\n"
    )
    iggp.generate([rules], tmp_path / "data", episodes=30, sampler="uniform", workers=1)
    recording = batch.Recording(tmp_path / "data", "coin", splits=SPLITS)
    loaded, _ = batch.study._load(recording, recording.setup().mdp(0), 0)
    assert set(loaded.rewards) == {0, 100}
