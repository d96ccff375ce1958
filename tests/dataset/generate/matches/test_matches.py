"""Datasets from recorded matches, with their game's rules and without."""

import csv
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iggp
from iggp.dataset.layout import SPLITS

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")

WALK = {"roles": ["R"], "states": ["(at 1)", "(at 2)", "(AT 3)"], "moves": [["go"], ["go"]]}
load = cache(iggp.game)


def played(name, seed):
    """A random match, with all that a record can hold."""
    game = load(name)
    walk = list(game.reasoner.random_walk(game.initial, np.random.default_rng(seed), 100))
    states = [state for state, _ in walk]
    return iggp.MatchRecord(
        game=name,
        roles=game.roles,
        states=states,
        moves=[tuple(joint.values()) for _, joint in walk[:-1]],
        legal=[tuple(game.legal(state).values()) for state in states],
        percepts=[tuple(game.percepts(*turn).values()) for turn in walk[:-1] if game.has_percepts],
        goal_history=[[game.goals(state).get(role) for role in game.roles] for state in states],
        finished=True,
    )


def examples(dataset, game, target, splits=SPLITS):
    tasks = [dataset.read(game, target, split) for split in splits]
    return {
        frozenset(task.backgrounds[n]): set(task.positives[n]) for task in tasks for n in range(len(task))
    }


def written(folder, *matches):
    (path := folder / "walk.jsonl").write_text("\n".join(map(json.dumps, matches)))
    return path


@settings(max_examples=6)
@given(st.sampled_from(["kuhn_poker", "nim"]), st.sampled_from(["state", "example"]), st.integers(0, 1000))
def test_whole_records_label_as_the_rules_do(tmp_path_factory, name, split_by, seed):
    records = [played(name, seed + number) for number in range(8)]
    bare = [iggp.MatchRecord(moves=record.moves) for record in records]
    ruled, observed = (
        iggp.generate(game, tmp_path_factory.mktemp("d"), matches=matches, split_by=split_by, workers=1)
        for game, matches in ((name, bare), (None, records))
    )
    assert observed.tasks == ruled.tasks and ruled.has_rules(name) and not observed.has_rules(name)
    for _, target in ruled.tasks:
        assert examples(observed, name, target) == examples(ruled, name, target)
    assert len(examples(ruled, name, "legal")) == len({state for each in records for state in each.states})
    totals = iggp.audit(observed, workers=1).totals
    assert totals["untyped"] == totals["unlisted"] == 0
    assert split_by == "example" or totals["test_states_in_train"] == 0


@pytest.mark.parametrize(
    ("fields", "terminal", "targets"),
    [
        ({}, [set(), set()], ["next", "terminal"]),
        ({"finished": False}, [set(), set(), set()], ["next", "terminal"]),
        ({"finished": True, "goals": [100]}, [set(), set(), {"terminal()"}], ["goal", "next", "terminal"]),
    ],
)
def test_only_what_a_record_shows_is_labelled(tmp_path, fields, terminal, targets):
    dataset = iggp.generate([], tmp_path / "d", matches=written(tmp_path, WALK | fields), workers=1)
    assert dataset.tasks == [("walk", target) for target in targets]
    assert examples(dataset, "walk", "terminal") == {
        frozenset([f"true_at({n})"]): e for n, e in enumerate(terminal, 1)
    }
    assert examples(dataset, "walk", "next")[frozenset(["does(R, go)", "true_at(2)"])] == {"next_at(3)"}
    if "goal" in targets:
        assert examples(dataset, "walk", "goal", ["train"]) == {frozenset(["true_at(3)"]): {"goal(R, 100)"}}
    with pytest.raises(iggp.InputError, match="no rules for walk"):
        dataset.source("walk")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            WALK | {"states": ["(at 1)", "(at 2)", "(at 4)"]},
            "jsonl:1 in step 2 and .*jsonl:2 in step 2 .* 'next'",
        ),
        (WALK | {"states": ["(at 1)"], "moves": [], "finished": True}, "jsonl:2 at the start .* 'terminal'"),
        (WALK | {"legal": [["go"], ["stay"]]}, "in step 2, go is not among the legal moves"),
        (WALK | {"roles": ["s"]}, "its roles are not those of"),
        (WALK | {"states": []}, "does not list its states"),
    ],
)
def test_matches_that_cannot_be_of_one_game(tmp_path, other, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.generate([], tmp_path / "d", matches=written(tmp_path, WALK, other), workers=1)
    assert not (tmp_path / "d").exists()


def test_a_match_that_breaks_the_rules_names_its_step(tmp_path):
    record = played("nim", 0)
    wrong = replace(record, moves=[record.moves[0]] * len(record.moves), origin="mine")
    with pytest.raises(iggp.InputError, match=r"mine: in step 2, .* is not legal"):
        iggp.generate("nim", tmp_path, matches=[record, wrong], workers=1)


@pytest.mark.parametrize(
    "option", [{"episodes": 5}, {"max_steps": 3}, {"sampler": "uniform"}, {"matches": []}]
)
def test_options_that_do_not_go_with_matches(tmp_path, option):
    with pytest.raises(iggp.InputError, match=r"nothing is played|at least one match"):
        iggp.generate("nim", tmp_path, **{"matches": played("nim", 0)} | option)


def test_other_matches_are_not_taken_for_the_same(tmp_path):
    first = iggp.generate([], tmp_path, matches=played("nim", 0), workers=1).checksum()
    assert iggp.generate([], tmp_path, matches=played("nim", 0), workers=1).checksum() == first
    with pytest.raises(iggp.InputError, match="other rules, types or matches"):
        iggp.generate([], tmp_path, matches=played("nim", 1), workers=1)


def test_renaming_needs_no_rules(tmp_path):
    record = iggp.MatchRecord(game="walk", **WALK | {"states": [[fact] for fact in WALK["states"]]})
    dataset = iggp.generate([], tmp_path / "d", matches=record, rename=True, workers=1)
    new = {old: name for name, old in json.loads((tmp_path / "d.key.json").read_text())["walk"].items()}
    assert new.keys() == {"R", "at", "go"}
    assert {f"next_{new['at']}(3)"} in examples(dataset, "walk", "next").values()


def test_the_command_takes_several_files_and_pairs_them_with_games(tmp_path, cli):
    paths = [tmp_path / f"{number}.jsonl" for number in range(3)]
    for path, name in zip(paths, ("nim", "pig", "nim"), strict=True):
        iggp.write_matches([played(name, int(path.stem))], path)
    assert cli("generate", "nim", "pig", "--matches", *paths, "--out", tmp_path / "d", "--jobs", 1)[0] == 0
    records = iggp.Dataset(tmp_path / "d").manifest
    assert {game: record.settings["episodes"] for game, record in records.items()} == {"nim": 2, "pig": 1}
    status, _, errors = cli("generate", "nim", "hex", "--matches", *paths, "--out", tmp_path / "e")
    assert status == 2 and "it is a match of pig" in errors


def test_learners_run_on_a_dataset_with_no_rules(tmp_path):
    records = [replace(played("nim", seed), goal_history=(), goals=(), legal=()) for seed in range(20)]
    records[0] = replace(records[0], goals=played("nim", 0).goal_history[-1])
    dataset = iggp.generate([], tmp_path / "d", matches=records, workers=1)
    assert dataset.manifest["nim"].examples["goal"] == {"train": 1, "validate": 0, "test": 0}
    table = iggp.evaluate(dataset, "baselines", tmp_path / "run", workers=1)
    assert set(table["target"]) == {"goal", "next", "terminal"}
    iggp.export(dataset, "popper", tmp_path / "popper", workers=1)
    program = iggp.parse_program("next_control(P) :- does(P, noop).")
    assert iggp.score(program, dataset.path("nim", "next", "test")).tp > 0


def test_every_real_record_gives_a_dataset(reference, tmp_path):
    rows = list(csv.DictReader((reference / "matches/index.csv").read_text().splitlines()))
    dataset = iggp.generate(
        [], tmp_path, matches=[reference / "matches" / row["file"] for row in rows], workers=1
    )
    assert len(dataset.games) == len(rows)
    marks, expected = set(), {}
    for step, square in enumerate(["1, 1", "2, 2", "1, 2", "1, 3", "2, 1", "3, 1"]):
        mover, other = ("xo", "ox")[step % 2]
        moves = {f"does_play({mover}player, {square}, {mover})", f"does({other}player, noop)"}
        before = {f"true_control({mover}player)", *(f"true_{mark}" for mark in marks)}
        marks.add(f"mark({square}, {mover})")
        expected[frozenset(moves | before)] = {
            f"next_control({other}player)",
            *(f"next_{mark}" for mark in marks),
        }
    assert examples(dataset, "tictactoe", "next") == expected
