import hashlib

import numpy as np
import pytest

import gdl
import iggp
from iggp.catalogue.fresh import making
from iggp.catalogue.fresh.composing.drafts import Draft
from iggp.catalogue.fresh.names import FreshName, read_name
from iggp.catalogue.fresh.structure import measured_level

# Papers cite these games by name. If a change moves a hash, undo the change, and never the hash.
SUITE = {
    1: "56302cd4d8f94bed8f613e0bdc32a09df7ce2b9c69a8c4ef09814e76ee585b08",
    2: "6071f529af3b97cee80aedb8c9c1913c352fc1f75b1fa08391298d5f4aa95964",
    3: "b5dc3267ba83873c494a079c033ee84ae3d34c15c7ca8c2b03d09e07147e8b76",
    4: "dc01f8e0d92fe2b9f646a29f1d4b3228fd28e0b0a910a6ae10869979dc8a9eb3",
    5: "68bed5f57bafb4dd8dfb89ca81b65315203b7ec24186129c94e06267752a5b20",
}
OTHERS = {
    "fresh:level=2,seed=0": "b886147d13979624fcb6d4122f8a6679e84dc85a96546c9bdd3cd9baa909671a",
    "fresh:level=4,seed=999999999999999999": "26f066448af6bbe2f1fd2b736aa32fe455d72618c09c7cdceae828017195bb6d",
}


def digest(names):
    sources = map(iggp.source, names)
    return hashlib.sha256("".join(source.text + source.types for source in sources).encode()).hexdigest()


@pytest.mark.parametrize("level", SUITE)
def test_the_suite_never_changes(level):
    assert digest(name for name in iggp.suite("fresh") if read_name(name).level == level) == SUITE[level]


@pytest.mark.parametrize("name", OTHERS)
def test_games_outside_the_suite_never_change(name):
    assert digest([name]) == OTHERS[name]


@pytest.mark.parametrize("level", SUITE)
def test_a_stored_plan_is_what_the_search_finds(level):
    name = FreshName(level, 17)
    assert making.find_plan(name) == making.suite_plans()[str(name)]


def test_the_suite_has_the_structure_of_its_levels():
    assert list(making.suite_plans()) == iggp.suite("fresh")
    for name in map(read_name, iggp.suite("fresh")):
        assert measured_level(making.make(name).rules) == name.level


def test_a_draft_that_the_search_passed_over_is_at_fault():
    name = next(name for name, plan in making.suite_plans().items() if plan)
    assert making.faults(Draft(read_name(name), {}))


@pytest.mark.parametrize("level", SUITE)
def test_a_game_is_sound_on_both_engines(level):
    source = iggp.source(f"fresh:level={level},seed=3")
    assert gdl.check(source.text, playouts=20).findings == ()
    circuit, interpreter = source.load("circuit"), source.load("interpreter")
    for state, moves in circuit.reasoner.random_walk(circuit.initial, np.random.default_rng(0), 100):
        sites = [fact.args[0] for fact in state if fact.name in ("stone", "heap")]
        assert len(sites) == len(set(sites))
        for target in gdl.COMMON_TARGETS:
            assert circuit.derive(target, state, moves) == interpreter.derive(target, state, moves)


def test_a_dataset_tests_every_rule_and_keeps_the_name(tmp_path):
    dataset = iggp.generate("fresh:seed=17,level=3", tmp_path, workers=1)
    assert list(dataset.games) == ["fresh_3_17"]
    totals = iggp.audit(tmp_path, workers=1).totals
    assert totals["tasks"] == 4
    assert [totals[fault] for fault in ("unfired", "degenerate", "untyped", "mislabelled")] == [0, 0, 0, 0]


@pytest.mark.parametrize("name", ["fresh:level=3,seed=17", "hanoi:discs=4"])
def test_the_command_prints_the_rules(cli, name):
    assert cli("games", name) == (0, iggp.source(name).text, "")


def test_the_command_refuses_a_wrong_name(cli):
    status, printed, errors = cli("games", "fresh:level=6,seed=1")
    assert (status, printed) == (2, "")
    assert "the level must be 1 to 5" in errors
