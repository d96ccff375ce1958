import dataclasses

import pytest

import gdl
import iggp
from iggp.catalogue import lookup
from tests.catalogue.conftest import RULES, TYPES


def content(source):
    return dataclasses.replace(source, origin="", types_origin="")


@pytest.mark.parametrize("types", ["games/lamp.typ", "types/lamp.typ"])
def test_a_file_finds_its_types(write, monkeypatch, types):
    monkeypatch.chdir(write({"games/lamp.kif": RULES, types: TYPES}) / "games")
    source = iggp.source("lamp.kif")
    assert (source.name, source.text, source.types, source.origin) == ("lamp", RULES, TYPES, "lamp.kif")
    assert source.load("interpreter").roles == ("r",)


def test_a_file_name_is_made_safe(write):
    source = iggp.source(write({"-my game's v1.2.gdl": RULES}) / "-my game's v1.2.gdl")
    assert (source.name, source.types) == ("_my_game_s_v1_2", None)


def test_a_built_in_name_comes_before_a_file(write, monkeypatch):
    monkeypatch.chdir(write({"nim": RULES}))
    assert iggp.source("./nim").text == RULES != iggp.source("nim").text


def test_an_error_in_the_rules_names_the_file(write):
    with pytest.raises(gdl.RulesError, match=r"lamp\.gdl:7:"):
        iggp.game(write({"lamp.gdl": RULES + ")"}) / "lamp.gdl")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("noughts", "is not a file or a built-in game.*tictactoe"),
        ("checkers", "did you mean published/checkers"),
        ("published/chess", "unknown published game 'chess'.*checkers"),
        ("published/checkers", "not fetched.*iggp fetch --from"),
        (".", "is a folder"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.source(name)


def test_suites():
    assert {"tictactoe", "nim"} < set(iggp.suite("builtin"))
    assert "published/sokoban" in iggp.suite("published")
    with pytest.raises(iggp.InputError, match="choose from builtin, published"):
        iggp.suite("all")


def test_a_damaged_game_is_known_under_any_name(suite_files, write):
    copy = b"\xef\xbb\xbf" + suite_files["games/switch.pl"].replace(b"\n", b"\r\n")
    with pytest.raises(gdl.RulesError, match=r"mine\.gdl:3:1: .*iggp fetch --from.*published/switch"):
        iggp.source(write({"mine.gdl": copy}) / "mine.gdl")


def test_a_clone_gives_repaired_rules_and_all_start_states(suite_files, write):
    clone = write(suite_files | {"games/maze.txt": "another version"})
    switch = lookup.dataset_source(clone, "switch").load("interpreter")
    assert switch.legal(switch.initial) == {"r": ("push",)}
    maze = lookup.dataset_source(clone, "maze").load("interpreter")
    assert [list(start) for start in maze.starts] == [["off"], ["on"]]


@pytest.mark.parametrize("name", ["published/maze", "published/switch", "hanoi:discs=2"])
def test_a_dataset_gives_its_games_back(suite_files, write, name):
    iggp.fetch(write(suite_files))
    source = iggp.source(name)
    folder = write(lookup.dataset_files(source), "dataset")
    assert content(lookup.dataset_source(folder, source.name)) == content(source)
    assert content(iggp.source(folder / "games" / f"{source.name}.gdl")) == content(source)


def test_a_dataset_without_the_game(tmp_path):
    with pytest.raises(iggp.InputError, match="has no rules for lamp"):
        lookup.dataset_source(tmp_path, "lamp")


@pytest.mark.parametrize("starts", ['["(init on)"', '{"a": "b"}', "[1]"])
def test_malformed_start_states(write, starts):
    with pytest.raises(iggp.InputError, match=r"lamp\.starts\.json"):
        iggp.source(write({"lamp.gdl": RULES, "lamp.starts.json": starts}) / "lamp.gdl")


def test_the_games_command(command):
    status, output, _ = command("games")
    assert status == 0
    assert ["twenty_one", "3"] in [line.split()[:2] for line in output.splitlines()]
    assert "columns=7 (2 to 12)" in output
    assert "(0 of 50 fetched)" in output
