from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import iggp
from iggp.catalogue.fresh.names import FreshName, level_of, read_name


@given(st.integers(1, 5), st.integers(0, 10**18 - 1))
def test_a_name_reads_back(level, seed):
    name = FreshName(level, seed)
    assert read_name(str(name)) == read_name(f"fresh: seed = {seed} , level={level}") == name
    assert level_of(name.in_dataset) == level


@pytest.mark.parametrize(
    "settings",
    [
        "",
        ":",
        ":level=3",
        ":level=3,seed=-1",
        ":level=3,seed=1.5",
        ":level=3,seed=\N{ARABIC-INDIC DIGIT ONE}",
        ":level=3,seed=1,seed=2",
        ":level=3,level=3",
        ":level=3,seed=1,size=2",
        ":level=3,seed=" + "9" * 5000,
    ],
    ids=lambda settings: settings[:30],
)
def test_a_malformed_name_is_shown_the_form(settings):
    with pytest.raises(iggp.InputError, match="named like fresh:level=3,seed=17"):
        iggp.source("fresh" + settings)


def test_other_games_have_no_level():
    assert [level_of(game) for game in ("fresh", "fresh_6_1", "fresh_1_2x", "refresh_1_2")] == [None] * 4


def test_suites_have_twenty_games_a_level_and_share_none():
    suites = [iggp.suite(name) for name in ("fresh", "fresh:seed=0", "fresh:seed=1")]
    for suite in suites:
        assert Counter(read_name(name).level for name in suite) == dict.fromkeys(range(1, 6), 20)
    assert len({name for suite in suites for name in suite}) == 300
    assert suites[2][0] == "fresh:level=1,seed=48611492310671327"


def test_a_suite_takes_only_a_seed():
    with pytest.raises(iggp.InputError, match="like fresh:seed=7"):
        iggp.suite("fresh:level=2")
