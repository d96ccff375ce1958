import json
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

import gdl
import iggp
from gdl.search.mutants import alterations, deletions
from iggp.dataset.generate.quotas import Examples, Quota, deal_by_quota
from iggp.dataset.layout import SPLITS

LOCK = (
    " ".join(f"(succ {n} {n + 1}) (digit {n}) (code {n} {n * 7 % 10})" for n in range(10))
    + """
(role r) (init (at 0)) (init (time 0)) (succ 10 11) (succ 11 12)
(<= (legal r (press ?d)) (digit ?d))
(<= right (does r (press ?d)) (true (at ?n)) (code ?n ?d))
(<= (next (at ?m)) right (true (at ?n)) (succ ?n ?m))
(<= (next (at 0)) (not right))
(<= (next (time ?m)) (true (time ?n)) (succ ?n ?m))
(<= terminal (true (time 12)))
(<= terminal (true (at 10)))
(<= (goal r 100) (true (at 10)) (true (time 10)))
(<= (goal r 50) (true (at 10)) (not (true (time 10))))
(<= (goal r 0) (not (true (at 10))))
(<= (goal r 7) (true (at 5)) (true (time 2)))
(<= (goal r 8) (true open))
"""
)


def states_of(task):
    return [
        frozenset(atom for atom in row if atom.startswith("true"))
        for row in map(task.backgrounds.__getitem__, range(len(task)))
    ]


def positives(dataset, game, target, split):
    return [atom for triple in dataset.read(game, target, split) for atom in triple.positives]


@pytest.fixture(scope="module")
def lock(tmp_path_factory):
    with warnings.catch_warnings(action="ignore"):
        return iggp.generate(
            iggp.Source("lock", LOCK), tmp_path_factory.mktemp("lock"), sampler="covering", workers=1
        )


@pytest.fixture(scope="module")
def tictactoe(tmp_path_factory):
    return iggp.generate(
        "tictactoe", tmp_path_factory.mktemp("ttt"), sampler="covering", episodes=20, workers=1
    )


def test_a_rule_that_fires_in_one_state_goes_to_train_and_one_in_two_also_to_test(lock):
    found = {split: positives(lock, "lock", "goal", split) for split in SPLITS}
    assert [found[split].count("goal(r, 100)") for split in SPLITS] == [1, 0, 0]
    assert [found[split].count("goal(r, 50)") for split in SPLITS] == [1, 0, 1]


def test_each_rule_left_says_why(lock):
    left = {
        rule["rule"][:14]: (rule["line"], rule["status"], rule["proof"])
        for rule in lock.manifest["lock"].unfired
    }
    assert left == {
        "(<= (goal r 7)": (13, "unreachable", "it holds in none of the 88 reachable states"),
        "(<= (goal r 8)": (14, "unreachable", "it has no ground instance"),
    }
    totals = iggp.audit(lock.folder, workers=1).totals
    assert (totals["unfired"], totals["unreachable"], totals["mislabelled"], totals["degenerate"]) == (
        2,
        2,
        0,
        1,
    )


def test_every_state_is_reachable_and_in_one_split(tictactoe):
    game = iggp.game("tictactoe")
    graph, seen = game.graph(), set()
    for split in SPLITS:
        states = set(states_of(tictactoe.read("tictactoe", "goal", split)))
        assert (
            states.isdisjoint(seen) and set(states_of(tictactoe.read("tictactoe", "next", split))) <= states
        )
        seen |= states
        for triple in tictactoe.read("tictactoe", "next", split):
            atoms = [iggp.unflatten(atom) for atom in triple.background if atom.startswith(("true", "does"))]
            state = game.state([atom.args[0] for atom in atoms if atom.name == "true"])
            after = game.next(state, dict(atom.args for atom in atoms if atom.name == "does"))
            assert {iggp.unflatten(atom).args[0] for atom in triple.positives} == set(after)
    for state in seen:
        graph.index(game.state([iggp.unflatten(atom).args[0] for atom in state]))


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_the_test_split_catches_every_mutant_that_differs(tictactoe):
    game, caught = iggp.game("tictactoe"), 0
    tasks = [tictactoe.read("tictactoe", target, "test") for target in ("goal", "terminal")]
    for mutant in deletions(game.rulebook) + alterations(game.rulebook, 40, np.random.default_rng(9)):
        if mutant.relation[0] not in ("next", "legal"):
            program = iggp.parse_program("\n".join(map(str, mutant.apply(game.rules))), language="gdl")
            scores = [iggp.score(program, task, game=game, mistakes=0) for task in tasks]
            assert [score.solved for score in scores] == [s.verdict.outcome == "proved" for s in scores], str(
                mutant
            )
            caught += not all(score.solved for score in scores)
    assert caught > 20


def test_the_size_is_about_the_usual_one(tictactoe, tmp_path):
    usual = iggp.generate("tictactoe", tmp_path, episodes=20, sampler="uniform", workers=1).manifest[
        "tictactoe"
    ]
    record = tictactoe.manifest["tictactoe"]
    assert 0.9 * usual.states <= record.states <= 2.5 * usual.states
    assert record.examples["goal"]["train"] > record.states / 2


def test_splitting_by_example_covers_every_rule_too(tmp_path):
    iggp.generate("tictactoe", tmp_path, sampler="covering", split_by="example", episodes=2, workers=1)
    totals = iggp.audit(tmp_path, workers=1).totals
    assert (
        totals["unfired"]
        == totals["mislabelled"]
        == totals["degenerate"]
        == totals["test_backgrounds_in_train"]
        == 0
    )


def test_the_bytes_do_not_depend_on_the_hash_seed(tictactoe, tmp_path):
    command = ["generate", "tictactoe", "--sampler", "covering", "--episodes", "20", "--out", tmp_path]
    subprocess.run(
        [sys.executable, "-m", "iggp", *command], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True
    )
    assert json.loads((tmp_path / "manifest.json").read_text())["games"]["tictactoe"]["unfired"] == []
    assert iggp.Dataset(tmp_path).checksum() == tictactoe.checksum()


def made(tmp_path, rules, **settings):
    """A default dataset of a game named `g`, and the warnings that making it gave."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        dataset = iggp.generate(iggp.Source("g", rules), tmp_path, workers=1, **settings)
    gaps = [str(each.message).removeprefix("g: ") for each in caught]
    assert set(dataset.manifest["g"].gaps) <= set(gaps)
    return dataset, gaps


def march(length, ending=True):
    """A game that counts to `length`, and remembers the last move."""
    return (
        " ".join(f"(after {n} {n + 1})" for n in range(length))
        + f"""(role r) (init (count 0)) (legal r left) (legal r right) (<= (next (foot ?f)) (does r ?f))
        (<= (next (count ?m)) (true (count ?n)) (after ?n ?m)) (<= (goal r 100) (true (foot left)))
        (<= (goal r 0) (not (true (foot left)))) (<= terminal (true (count {length if ending else "never"})))"""
    )


def test_an_unknown_sampler_is_refused(tmp_path):
    with pytest.raises(iggp.InputError, match="uniform, covering"):
        iggp.generate("nim", tmp_path, sampler="cover")


def test_a_win_that_random_play_never_finds_is_in_train_and_in_test(tmp_path):
    rules = " ".join(f"(after {n} {n + 1}) (lamp {n})" for n in range(24)) + (
        """(role r) (init (time 0)) (after 24 25) (after 25 26) (<= (legal r (press ?l)) (lamp ?l))
        (<= (next (lit ?l)) (does r (press ?l)) (not (true (lit ?l))))
        (<= (next (lit ?l)) (true (lit ?l)) (not (does r (press ?l))))
        (<= (next (time ?m)) (true (time ?n)) (after ?n ?m)) (<= dark (lamp ?l) (not (true (lit ?l))))
        (<= terminal (true (time 26))) (<= terminal (not dark)) (<= (goal r 100) (not dark)) (<= (goal r 0) dark)"""
    )
    dataset, _ = made(tmp_path / "default", rules)
    assert all("goal(r, 100)" in positives(dataset, "g", "goal", split) for split in ("train", "test"))
    _, gaps = made(tmp_path / "uniform", rules, sampler="uniform")
    assert any(gap.startswith("goal is degenerate (labels never vary)") for gap in gaps)


@pytest.mark.parametrize("sampler", ["covering", "uniform"])
def test_episodes_reach_their_end_and_stay_small(tmp_path, sampler):
    dataset, gaps = made(tmp_path, march(1500), episodes=3, sampler=sampler)
    assert any(positives(dataset, "g", "terminal", split) for split in SPLITS)
    assert not any("episodes" in gap for gap in gaps)
    assert 100 < sum(dataset.manifest["g"].examples["next"].values()) < 500


@pytest.mark.parametrize("sampler", ["covering", "uniform"])
@pytest.mark.parametrize(
    ("rules", "settings", "reason"),
    [
        (march(30), {"max_steps": 20}, "within 20 moves"),
        (march(3, ending=False), {}, "and were given up"),
        (
            march(9).replace("(legal r left) (legal r right)", "(<= (legal r left) (true (count 0)))"),
            {},
            "because a role had no legal move",
        ),
    ],
)
def test_episodes_that_do_not_end_are_counted(tmp_path, sampler, rules, settings, reason):
    _, gaps = made(tmp_path, rules, episodes=7, sampler=sampler, **settings)
    assert f"7 of 7 episodes did not reach a terminal state {reason}" in gaps


def test_every_split_has_examples_where_random_play_reaches_few_states(tmp_path):
    doors = " ".join(f"(door {n})" for n in range(300))
    dataset, _ = made(
        tmp_path,
        f"""{doors} (role r) (init (room 0)) (after 0 1) (after 1 2) (after 2 3) (after 3 4)
        (<= (legal r (open ?d)) (door ?d)) (<= (next (room ?m)) (true (room ?n)) (after ?n ?m) (does r (open 77)))
        (<= (next lost) (not (does r (open 77)))) (<= terminal (true lost)) (<= terminal (true (room 4)))
        (<= (goal r 100) (true (room 4))) (<= (goal r 0) (not (true (room 4))))""",
        episodes=5,
    )
    assert all(all(sizes.values()) for sizes in dataset.manifest["g"].examples.values())


def test_the_moves_of_a_game_of_one_move_are_split(tmp_path):
    numbers = " ".join(f"(number {n})" for n in range(12))
    dataset, _ = made(
        tmp_path,
        f"""{numbers} (role r) (init fresh) (<= (legal r (say ?n)) (true fresh) (number ?n))
        (<= (next (said ?n)) (does r (say ?n))) (<= terminal (true (said ?n))) (goal r 0)""",
    )
    said = [positives(dataset, "g", "next", split) for split in SPLITS]
    assert all(said) and len({atom for part in said for atom in part}) == sum(map(len, said)) == 12


def test_terminal_has_a_test_positive_or_else_generate_says_so(tmp_path):
    assert positives(iggp.generate("nim", tmp_path / "nim", workers=1), "nim", "terminal", "test")
    _, gaps = made(tmp_path / "one", march(9).replace("(legal r right)", ""))
    assert any(gap.startswith("terminal is degenerate (no positives in test)") for gap in gaps)


def test_a_coincidence_of_random_play_is_broken_in_train_and_test(tmp_path):
    """No rule of `terminal` reads the streak, and uniform play never has a long one when the game ends."""
    rules = march(24) + (
        """(init (streak 0)) (<= (next (streak 0)) (does r right))
        (<= (next (streak ?m)) (does r left) (true (streak ?n)) (after ?n ?m))"""
    )
    program = "terminal :- true_count(24), true_streak(S), \\+ long(S)." + "".join(
        f"\nlong({n})." for n in range(15, 25)
    )
    for sampler, is_fooled in ("uniform", True), ("covering", False):
        dataset, _ = made(tmp_path / sampler, rules, sampler=sampler)
        for split in "train", "test":
            task = dataset.read("g", "terminal", split)
            assert iggp.score(iggp.parse_program(program), task).solved == is_fooled


def test_an_interpreted_game_gets_what_play_finds_and_says_so(tmp_path):
    dataset, gaps = made(tmp_path, march(4), engine="interpreter", episodes=4)
    assert any("the best that play found" in gap for gap in gaps)
    assert all(positives(dataset, "g", "terminal", split) for split in ("train", "test"))
    totals = iggp.audit(tmp_path, workers=1).totals
    assert totals["unfired"] == totals["mislabelled"] == 0


def test_a_static_and_a_fact_with_one_flat_name_are_refused(tmp_path):
    with pytest.raises(gdl.Error, match="true_count"):
        made(tmp_path, march(3) + "(true_count 1) (<= (goal r 5) (true_count 1) (true (count 2)))")


def test_the_papers_protocol_keeps_its_bytes(tmp_path):
    dataset = iggp.generate(["nim", "tictactoe"], tmp_path, sampler="uniform", max_steps=100, workers=1)
    assert dataset.checksum() == "72e3046ae3fcc8dd3cdf22e02baf20018a56095dd4238d179f6dacf6b7f82ec6"


def test_a_quota_spares_the_example_that_another_split_needs():
    holds = np.zeros((32, 2), bool)
    holds[[30, 31], 0] = holds[30, 1] = True
    quotas = [Quota((1, 0, 0), turns=(0, 5, 6)), Quota((1, 1, 1), turns=(3, 6, 2))]
    for seed in range(10):
        dealt = deal_by_quota(Examples(holds, 30), quotas, 0, np.random.default_rng(seed))
        assert 31 in dealt["train"] and 30 in dealt["test"]
        assert [len(each) for each in dealt.values()] == [20, 5, 5]
        assert len(set(np.concatenate(list(dealt.values())))) == 30


def test_a_game_of_two_states_has_one_in_test(tmp_path):
    rules = "(role r) (init a) (legal r go) (next b) (<= terminal (true b)) (<= (goal r 100) (true b))"
    dataset, gaps = made(tmp_path, rules)
    assert dataset.manifest["g"].examples["terminal"] == {"train": 1, "validate": 0, "test": 1}
    assert any(gap.startswith("the game has only 2 states") for gap in gaps)
