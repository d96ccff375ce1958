"""Games in other dialects, against playouts that other reasoners recorded."""

import csv
import json
import warnings

import gdl

TOO_LARGE_TO_GROUND = {"gamemaster-queens", "gamemaster-badqueens"}


def lowered(terms):
    return sorted(term.lower() for term in terms)


def index(reference):
    """Each game's row, with the path of its rules."""
    with (reference / "dialects/index.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [row | {"path": next((reference / "dialects" / row["game"]).glob("rules.*"))} for row in rows]


def replay(path, engine):
    """Assert that a game gives every recorded state, on an engine."""
    with warnings.catch_warnings(action="ignore"):
        game = gdl.load(path, engine)
    records = list(map(json.loads, path.with_name("playouts.jsonl").read_text().splitlines()))
    roles = {role.lower(): role for role in game.roles}
    for record in records:
        if record["step"] == 0:
            state = game.initial
        goals = game.derive("goal", state)
        found = {
            "state": lowered(state),
            "legal": {name: lowered(game.legal(state)[role]) for name, role in roles.items()},
            "goals": {name: lowered(a.args[1] for a in goals if a.args[0] == r) for name, r in roles.items()},
            "terminal": game.is_terminal(state),
        }
        expected, moves = {key: record[key] for key in found}, record["move"]
        if "rewards" in record:  # Gamemaster records only the role in control, and gives each role one value
            expected["legal"] = dict.fromkeys(roles, ["noop"]) | record["legal"]  # noqa: RUF024
            expected["goals"] = {name: [value] for name, value in record["rewards"].items()}
            moves = moves and dict.fromkeys(roles, "noop") | moves
        if record.get("sees") is not None:
            found["sees"] = {
                role.lower(): lowered(seen) for role, seen in game.percepts(state, moves).items()
            }
            expected["sees"] = record["sees"]
        assert found == expected, (path.parent.name, record["playout"], record["step"])
        if moves:
            state = game.next(state, moves)


def test_every_recorded_game_replays_exactly(reference):
    rows = [row for row in index(reference) if row["status"] == "recorded"]
    assert len(rows) == 70
    for row in rows:
        replay(row["path"], "interpreter" if row["game"] in TOO_LARGE_TO_GROUND else "circuit")


def test_every_other_file_gives_rules_or_an_error_in_its_own_text(reference):
    for row in (row for row in index(reference) if row["status"] != "recorded"):
        text = gdl.read_text(row["path"])
        rulebook = gdl.Rulebook(text, strict=False)
        assert row["status"] == "invalid" or not rulebook.errors, row["game"]
        assert rulebook.errors or gdl.Rulebook(rulebook.kif).rules == rulebook.rules
        for error in rulebook.errors + rulebook.warnings:
            assert error.position.text in ("", text.split("\n")[error.line - 1])
