"""Testing on another dataset, and seeds that draw new data."""

import json
import shutil
import warnings

import pandas as pd
import pytest

import iggp
from iggp.ilp.runs.protocols.pairing import partners

SMALL, LARGE, THIRD = "nim:heaps=2,largest=3", "nim:heaps=3,largest=4", "nim:heaps=2,largest=4"
GENERAL = "general=shell:echo 'left :- true_heap(_, N), next_count(_, N). terminal :- not left.'"
PARTICULAR = "particular=shell:echo 'terminal :- true_heap(a, 0), true_heap(b, 0).'"
COUNTS = ["tp", "fn", "tn", "fp"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Generates each dataset once."""
    folder, datasets = tmp_path_factory.mktemp("sizes"), {}

    def make(*games, **options):
        if (key := repr([games, options])) not in datasets:
            with warnings.catch_warnings(action="ignore"):  # of having few states
                out = folder / str(len(datasets))
                datasets[key] = iggp.generate(games, out, episodes=8, sampler="uniform", workers=1, **options)
        return datasets[key]

    return make


def evaluate(dataset, learners, out, test_on=None, targets="terminal", **options):
    plan = iggp.Plan(targets=targets, **options)
    return iggp.evaluate(dataset, learners, out, plan, test_on=test_on, workers=1)


def test_answers_are_judged_by_the_other_size_s_examples_and_rules(made, tmp_path, cli):
    small, large = made(SMALL), made(LARGE)
    assert list(evaluate(small, [GENERAL, PARTICULAR], tmp_path / "same").verdict) == ["proved", "proved"]
    spy = f"spy=shell:cp {{train}} {{validate}} {{test}} {tmp_path}"
    table = evaluate(small, [GENERAL, PARTICULAR, spy, "knn1"], tmp_path / "other", large)
    assert list(table.verdict[:2]) == ["proved", "counterexample"]
    assert table.states_compared[0] == len(iggp.game(LARGE).graph().terminal)
    assert set(table[COUNTS].sum(axis=1)) == {len(large.read("nim_3x4", "terminal", "test"))}
    assert set(table.test_game) == {"nim_3x4"}
    for split, dataset in ("train", small), ("validate", small), ("test", large):
        expected = dataset.read(dataset.games[0], "terminal", split)
        assert [each.background for each in iggp.read(tmp_path / f"{split}.dat")] == [
            each.background for each in expected
        ]
    cli("report", tmp_path / "other")
    assert "nim_2x3 on nim_3x4" in (tmp_path / "other/report.html").read_text()
    assert str(large.folder) not in (tmp_path / "other/run.json").read_text()
    for run, test_on in ("same", large), ("other", None), ("other", made(THIRD)):
        with pytest.raises(iggp.InputError, match="another choice of --test-on"):
            evaluate(small, "mean", tmp_path / run, test_on)


def test_games_are_paired_by_name_or_refused(made):
    def paired(train, test, **given):
        return partners(train.games, train, test, given)

    both = made(LARGE, THIRD)
    assert paired(made(SMALL), made(LARGE, "rock_paper_scissors")) == {"nim_2x3": "nim_3x4"}
    assert paired(both, made(SMALL)) == {"nim_2x4": "nim_2x3", "nim_3x4": "nim_2x3"}
    assert paired(both, both) == {"nim_2x4": "nim_2x4", "nim_3x4": "nim_3x4"}
    assert paired(made(LARGE), both, nim_3x4="nim_2x4") == {"nim_3x4": "nim_2x4"}
    for train, test, given, message in [
        (made(LARGE), both, {}, "could be tested on nim_2x4 or nim_3x4"),
        (made(LARGE, "rock_paper_scissors"), made(SMALL), {}, "no game to test rock_paper_scissors on"),
        (made(SMALL), made("rock_paper_scissors"), {}, "cannot be tested on"),
        (made(SMALL), both, {"nim_2x3": "nim"}, "unknown game"),
    ]:
        with pytest.raises(iggp.InputError, match=message):
            paired(train, test, **given)


def test_a_run_keeps_to_its_pairs(made, tmp_path, cli):
    options = ["--test-on", made(LARGE, THIRD).folder, "--learner", "mean", "--jobs", 1, "--out", tmp_path]
    assert cli("evaluate", made(SMALL).folder, "--pair", "nim_2x3=nim_2x4", *options)[0] == 0
    for pair, message in ("nim_2x3=nim_3x4", "nim_2x3 tested on nim_2x4"), ("nim_2x3", "GAME=OTHER"):
        status, _, errors = cli("evaluate", made(SMALL).folder, "--pair", pair, *options)
        assert status == 2 and message in errors


def test_renamed_sizes_share_their_names_only_with_one_seed(made, tmp_path):
    table = evaluate(made(SMALL, rename=True), "builtin", tmp_path / "run", made(LARGE, rename=True), "legal")
    assert table.answered[0] and table.tp[0] > 0
    with pytest.raises(iggp.InputError, match="the same --seed"):
        evaluate(made(SMALL, rename=True), "mean", tmp_path / "other", made(LARGE, rename=True, seed=1))


def test_each_seed_gets_the_data_that_generate_gives_it(made, tmp_path):
    options = {"targets": "next", "seeds": range(3), "redraw": True}
    table = evaluate(made(LARGE, seed=5), ["knn1", "mean"], tmp_path / "run", **options)
    assert list(table.data_seed) == [5, 6, 7] * 2
    for seed in 5, 6, 7:
        alone = evaluate(made(LARGE, seed=seed), ["knn1", "mean"], tmp_path / str(seed), targets="next")
        assert table[table.data_seed == seed][COUNTS].to_numpy().tolist() == alone[COUNTS].to_numpy().tolist()
    assert len(table[COUNTS].drop_duplicates()) == 6
    assert not (tmp_path / "run/running").exists()
    assert json.loads((tmp_path / "run/run.json").read_text())["redraw"]
    pd.testing.assert_frame_equal(evaluate(made(LARGE, seed=5), "mean", tmp_path / "run", **options), table)
    with pytest.raises(iggp.InputError, match="another choice of --redraw"):
        evaluate(made(LARGE, seed=5), "inertia", tmp_path / "run")


def test_both_sides_are_redrawn(made, tmp_path):
    table = evaluate(
        made(SMALL), "knn1", tmp_path / "run", made(LARGE, seed=5), "next", seeds=[1], redraw=True
    )
    alone = evaluate(made(SMALL, seed=1), "knn1", tmp_path / "alone", made(LARGE, seed=6), "next")
    pd.testing.assert_frame_equal(table[COUNTS], alone[COUNTS])


def test_a_dataset_with_no_rules_is_scored_but_neither_compared_nor_redrawn(made, tmp_path):
    bare = shutil.copytree(made(LARGE).folder, tmp_path / "bare", ignore=shutil.ignore_patterns("games"))
    (row,) = evaluate(bare, GENERAL, tmp_path / "run").itertuples()
    assert (row.solved, row.verified, row.verdict) == (True, False, "not compared")
    assert (row.literals, pd.isna(row.true_literals)) == (5, True)
    iggp.write_report(tmp_path / "run")
    with pytest.raises(iggp.InputError, match="rules"):
        evaluate(bare, "mean", tmp_path / "other", redraw=True)
    assert not (tmp_path / "other").exists()
