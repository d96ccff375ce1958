"""Reading and writing records, and replaying them."""

import csv
import json
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
import iggp
from iggp.play.records import files
from iggp.play.records.files import read_matches, write_matches
from iggp.play.records.record import MatchRecord
from iggp.play.records.replay import replay

GGP_BASE = {
    "matchId": "walk.1",
    "gameName": "walk",
    "roles": ["robot"],
    "states": ["( ( at 1 ) ( lit ) )", "( ( at ( far 2 ) ) lit )"],
    "moves": [["( go 1 )"]],
    "goalValues": [100],
    "isCompleted": True,
}
DRESDEN = """<gametrace><game>walk</game><steps>
<step><state><fluent>(at 1)</fluent><fluent>lit</fluent></state><moves><move role="robot">(go 1)</move></moves></step>
<step><state><fluent>lit</fluent><fluent>(at (far 2))</fluent></state><terminal/>
<goal_values><goal_value role="robot">100</goal_value></goal_values></step></steps></gametrace>"""
COMPETITION = """<!DOCTYPE match SYSTEM "no-such-file.dtd"><match><game>walk</game><role>robot</role><herstory>
<state><fact><relation>at</relation><argument>1</argument></fact><fact><relation>lit</relation></fact></state>
<state><fact><relation>at</relation><argument>(far 2)</argument></fact><fact><relation>lit</relation></fact></state>
</herstory><history><move><action>(go 1)</action></move></history><rewards><reward>100</reward></rewards></match>"""
BY_HAND = """{"game": "walk", "states": ["lit (at 1)", ["(at (far 2))", "lit"]], "moves": [{"robot": "(go 1)"}],
 "goals": {"Robot": "100"}, "finished": true}"""


@cache
def poker():
    return iggp.game("kuhn_poker")


def played(seed):
    game = poker()
    walk = list(game.reasoner.random_walk(game.initial, np.random.default_rng(seed), 10))
    states = tuple(state for state, _ in walk)
    goals = tuple(tuple(game.goals(state).get(role) for role in game.roles) for state in states)
    return MatchRecord(
        roles=game.roles,
        players=("Zoë", 'a "b"\n', ""),
        states=states,
        moves=tuple(tuple(joint.values()) for _, joint in walk[:-1]),
        legal=tuple(tuple(game.legal(state).values()) for state in states),
        percepts=tuple(tuple(game.percepts(*turn).values()) for turn in walk[:-1]),
        goal_history=goals,
        goals=goals[-1],
        finished=True,
    )


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "match").write_bytes(text.encode(encoding))
        return read_matches(tmp_path / "match")

    return read


@pytest.mark.parametrize(
    "text", [json.dumps(GGP_BASE), json.dumps([GGP_BASE], indent=1), DRESDEN, COMPETITION, BY_HAND]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_match(read, text, encoding):
    [record] = read("\n" + text.replace("\n", "\r\n\r\n"), encoding)
    assert (record.game, record.roles, record.moves) == ("walk", ("robot",), (("(go 1)",),))
    assert [set(state) for state in record.states] == [{"(at 1)", "lit"}, {"(at (far 2))", "lit"}]
    assert (record.goals, record.finished) == ((100,), True)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=3))
def test_written_matches_read_back_and_replay(tmp_path_factory, seeds):
    records, path = list(map(played, seeds)), tmp_path_factory.getbasetemp() / "matches.jsonl"
    write_matches(records, path)
    assert read_matches(path) == records
    assert read_matches(path)[-1].origin == f"{path}:{len(seeds)}"
    bare = [MatchRecord(moves=record.moves) for record in records]
    for again in replay(poker(), records), replay(poker(), bare):
        assert [tuple(each.states) for each in again] == [each.states for each in records]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no match"),
        ("(role robot)", "not XML, nor JSON"),
        ("[" * 100_000, "not XML, nor JSON"),
        ('{"moves": []}\n\n{"moves": [], "goal": [1]}', "match:3 .* unknown field `goal`"),
        ('{"format": 2, "turns": []}', "has format 2"),
        ('{"moves": [["mark(1, 2)"]]}', "not a term in KIF"),
        ('{"moves": [["(mark ?x)"]]}', "has a variable"),
        ('{"moves": [], "states": ["(at 1"]}', "never closed"),
        ('{"moves": [["a"]], "states": ["p"]}', "'states' needs 2 entries, not 1"),
        (
            '{"roles": ["r", "s"], "moves": [["a", "b"], ["a"]]}',
            "'moves' of step 2 needs an entry for each of 2",
        ),
        ('{"moves": [{"r": "a", "s": "b"}, {"r": "a"}]}', "s has no move"),
        ('{"roles": ["r"], "moves": [{"r": "a", "t": "b"}]}', "t is not one of the roles"),
        ('{"roles": ["r", "R"], "moves": []}', "stands twice"),
        ("<html/>", "not <html>"),
        (DRESDEN[:-5], "not well-formed"),
        (DRESDEN.replace(">100<", ">many<"), "Expected `int"),
        ('<!DOCTYPE match [<!ENTITY a "aa">]><match>&a;</match>', "entity 'a'"),
        ('<!DOCTYPE match [<!ENTITY a SYSTEM "other.txt">]><match>&a;</match>', "entity 'a'"),
        (COMPETITION.replace("walk", "&name;"), "entity 'name'"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(read, text, message):
    with pytest.raises(iggp.InputError, match=message):
        read(text)


def test_a_field_that_is_null_is_not_known(read):
    nulls = dict.fromkeys(["game", "roles", "players", "goals", "states", "legal", "finished"])
    assert read(json.dumps({"moves": [["a"]], **nulls})) == read('{"moves": [["a"]]}')
    assert read(json.dumps(GGP_BASE | {"gameName": None, "playerNamesFromHost": None}))[0].goals == (100,)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(gdl.LimitError, match="limit of 100 bytes"):
        read(DRESDEN)


@given(st.sampled_from([json.dumps(GGP_BASE), DRESDEN, COMPETITION, BY_HAND]), st.data())
def test_a_damaged_file_is_read_or_gets_our_error(tmp_path_factory, text, data):
    start, path = data.draw(st.integers(0, len(text))), tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(text[:start] + data.draw(st.text('()<>/"[]{},?1a \0', max_size=3)) + text[start + 2 :])
    try:
        assert read_matches(path)
    except iggp.InputError as error:
        assert str(path) in str(error)


def test_a_disagreement_names_its_step():
    record, other = played(0), gdl.term("other")
    last = len(record.moves)

    def changed(field, place, value):
        rows = list(getattr(record, field))
        rows[place] = value
        return replace(record, **{field: rows})

    faults = {
        "at the start, the state differs: only the rules give .control random.": changed(
            "states", 0, gdl.State(())
        ),
        "after step 2, .* only the record has other": changed(
            "states", 2, gdl.State.of([*record.states[2], other])
        ),
        "in step 2, other is not legal for first": changed("moves", 1, [other] * 3),
        "in step 1, the percepts of first differ": changed("percepts", 0, [()] * 3),
        "after step 1, the legal moves of first differ": changed("legal", 1, [()] * 3),
        "after step 1, first has the goal value 7 in the record, and 50": changed("goal_history", 1, [7] * 3),
        f"after step {last}, second has the goal value 7": changed("goals", 1, 7),
        f"after step {last}, the match is unfinished": replace(record, finished=False),
        "after step 1, the match is finished": MatchRecord(moves=record.moves[:1], finished=True),
        f"in step {last + 1}, the record goes on": MatchRecord(moves=[*record.moves, record.moves[-1]]),
        "its roles are other": MatchRecord(moves=[], roles=[other]),
        "for each of 3 roles": MatchRecord(moves=[[other]]),
    }
    for message, wrong in faults.items():
        with pytest.raises(iggp.InputError, match=message):
            replay(poker(), [wrong])


def test_roles_may_come_in_any_order_and_letter_case(read):
    [record] = replay(
        poker(), read('{"moves": [{"RANDOM": "(DEAL 1 2)", "Second": "noop", "first": "NOOP"}]}')
    )
    assert record.moves == [("noop", "noop", "(deal 1 2)")] and record.finished is False


def test_real_records_replay_on_their_rules(reference):
    for row in csv.DictReader((reference / "matches/index.csv").read_text().splitlines()):
        [record] = read_matches(reference / "matches" / row["file"])
        assert len(record.moves) == int(row["moves"]) and record.finished
        if row["rules"]:
            folder = reference if row["rules"].startswith("repaired") else reference / "matches"
            with warnings.catch_warnings(action="ignore"):
                replay(gdl.load(folder / row["rules"]), [record])
