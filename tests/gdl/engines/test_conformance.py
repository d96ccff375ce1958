"""Public games against playouts recorded with an independent reasoner."""

import json
import warnings

import pytest

import gdl

PARTS = 8
TOO_LARGE_TO_GROUND = {"laikLee_hex", "sudoku"}
SLOW_TO_FALL_BACK = "sudoku"  # to the interpreter, in 8 seconds: laikLee_hex tests that sooner


def lowered(terms):
    return sorted(term.lower() for term in terms)


def replay(game, records):
    state = game.initial
    for record in map(json.loads, records):
        state = state if record["step"] else game.initial
        goals = game.derive("goal", state)
        assert {
            "state": lowered(state),
            "legal": {role.lower(): lowered(moves) for role, moves in game.legal(state).items()},
            "goals": {
                role.lower(): lowered(a.args[1] for a in goals if a.args[0] == role) for role in game.roles
            },
            "terminal": game.is_terminal(state),
        } == {key: record[key] for key in ("state", "legal", "goals", "terminal")}, game
        assert [role.lower() for role in game.roles] == list(record["legal"])
        if record["move"]:
            state = game.next(state, record["move"])


@pytest.mark.parametrize("part", range(PARTS))
def test_recorded_playouts(reference, part):
    paths = sorted(reference.glob("playouts/*/rules.kif"))
    assert len(paths) == 253
    for path in paths[part::PARTS]:
        with warnings.catch_warnings(action="ignore"):
            plain = gdl.load(path, engine="interpreter")
            game = plain if path.parent.name == SLOW_TO_FALL_BACK else gdl.load(path)
        records = path.with_name("playouts.jsonl").read_text().splitlines()
        replay(game, records)
        replay(plain, records[:3])
        assert game.engine == "circuit" or path.parent.name in TOO_LARGE_TO_GROUND


def test_unsafe_games_are_refused(reference):
    paths = list(reference.glob("playouts/unsafe/*.kif"))
    assert paths
    for path in paths:
        with pytest.raises(gdl.RulesError, match="unsafe"):
            gdl.load(path)
