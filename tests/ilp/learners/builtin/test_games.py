"""Learning the tasks of a game together: as one playable game, and under `evaluate`."""

import shutil

import pytest
from typer.testing import CliRunner

import gdl
import iggp
from iggp.cli import app
from iggp.ilp.learners.builtin import searching
from iggp.ilp.learners.builtin.options import SearchOptions
from iggp.ilp.programs.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return iggp.generate(
        ["hex:side=3", "queens:side=5"], tmp_path_factory.mktemp("games") / "data", workers=1
    )


def name_of(data, start):
    return next(name for name in data.games if name.startswith(start))


@pytest.mark.parametrize("start", ["hex", "queens"])
def test_the_command_writes_a_game_that_plays_as_the_true_one(data, tmp_path, start):
    name, out = name_of(data, start), tmp_path / "learned.gdl"
    result = CliRunner().invoke(
        app, ["learn", str(data.folder), "--game", name, "--out", str(out), "--timeout", "60"]
    )
    assert (result.exit_code, result.stdout) == (0, "")
    text, true_game = out.read_text(), data.source(name).load()
    assert not gdl.check(text, playouts=100).findings, text
    for target in gdl.COMMON_TARGETS:
        assert (
            iggp.Oracle(true_game, target).compare(iggp.parse_program(text, language="gdl")).outcome
            == "proved"
        ), text
    rules = gdl.Rulebook(text).rules
    assert len(set(rules)) == len(rules) <= 2 * len(true_game.rules), text
    assert not any("." in rule.head.name for rule in rules)


def test_a_helper_of_two_programs_is_assembled_once_and_namesakes_stay_apart(data):
    name = name_of(data, "hex")
    shared = "taken(C, R) :- true_stone(C, R, _).\n"
    texts = {
        "legal": "legal_place(P, C, R) :- free(P), \\+ taken(C, R).\nfree(P) :- true_control(P).\n",
        "next": "next_stone(C, R, P) :- does_place(P, C, R).\n",
        "terminal": "terminal :- taken(a, 1), \\+ free(b).\nfree(C) :- column(C), \\+ taken(C, 1).\n",
        "goal": "goal(P, 50) :- role(P).\n",
    }
    programs = {
        target: iggp.parse_program(text + shared, language="prolog") for target, text in texts.items()
    }
    heads = [rule.head.name for rule in iggp.assemble(programs, data, name).rulebook().rules]
    assert [heads.count(each) for each in ("taken", "free", "free_2", "column", "role")] == [1, 1, 1, 3, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "choose one, as in --game"),
        (["--game", "hax"], "unknown game"),
        (["--game", "hax", "--without", "luck"], "unknown prior"),
        (["--types", "a.typ"], "a dataset has its own"),
    ],
)
def test_bad_arguments_are_refused(data, arguments, message):
    result = CliRunner().invoke(app, ["learn", str(data.folder), *arguments])
    assert result.exit_code and message in f"{result.output} {result.exception}"


def test_the_command_replaces_a_file_only_if_told_to(data, tmp_path):
    (out := tmp_path / "mine.pl").write_text("mine")
    line = ["learn", str(data.path(name_of(data, "hex"), "legal", "train")), "--out", str(out)]
    assert CliRunner().invoke(app, line).exit_code and out.read_text() == "mine"
    assert not CliRunner().invoke(app, [*line, "--overwrite"]).exit_code and "legal_place" in out.read_text()


def test_a_game_is_learned_from_training_files_alone(data, tmp_path):
    name, copy = name_of(data, "queens"), shutil.copytree(data.folder, tmp_path / "copy")
    for split in "validate", "test":
        shutil.rmtree(copy / "data" / split)
    assert iggp.learn_game(copy, name, timeout=60).text == iggp.learn_game(data, name, timeout=60).text


def test_sharing_is_a_recorded_setting_and_one_search_serves_a_game(data, tmp_path, monkeypatch):
    searched, search = [], searching.search
    monkeypatch.setattr(
        searching, "search", lambda tasks, options: searched.append(len(tasks)) or search(tasks, options)
    )
    plan = iggp.Plan(games=[name_of(data, "hex")], targets=["legal", "terminal"], timeout=60)
    table = iggp.evaluate(
        data, [iggp.learner("together=builtin", share=True), "builtin"], tmp_path, plan, workers=1
    )
    assert table.groupby("learner").shared.all().to_dict() == {"together": True, "builtin": False}
    assert table.verified.all() and sorted(searched) == [1, 1, 4]
    with pytest.raises(iggp.InputError, match="share None, not True"):
        iggp.evaluate(data, iggp.learner("builtin", share=True), tmp_path, plan, workers=1)


@pytest.mark.parametrize("settings", [{"share": "yes"}, {"without": "luck"}, {"without": 3}, {"depth": 3}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(iggp.InputError, match=f"{next(iter(settings))}|luck"):
        iggp.learner("builtin", **settings)


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_a_game_with_percepts_is_learned_with_them(tmp_path):
    data = iggp.generate("kuhn_poker", tmp_path, workers=1)
    assert "sees" in iggp.learn_game(data, "kuhn_poker", task_timeout=0.5).rulebook().targets


def test_a_learned_game_ends_when_a_role_is_stuck_though_no_example_shows_that(tmp_path):
    data = iggp.generate("tictactoe", tmp_path, workers=1)
    tasks = {each: data.read("tictactoe", each, "train") for each in ("legal", "terminal")}
    has_room = [
        any("blank" in fact for fact in state if "true_cell" in fact) for state, _, _ in tasks["terminal"]
    ]
    tasks["terminal"] = tasks["terminal"].take([n for n, each in enumerate(has_room) if each])
    oracle, outcomes = iggp.Oracle("tictactoe", "terminal"), []
    for without in [], ["stuck"]:
        options = SearchOptions(60, 60, without=without)
        results = searching.search({name: Vocabulary(task) for name, task in tasks.items()}, options)
        outcomes.append(oracle.compare(results["terminal"].program).outcome)
    assert outcomes == ["proved", "counterexample"]
