"""Games in other dialects, and their playouts as other reasoners recorded them."""

import csv
import json
import warnings

import gdl


def lowered(terms):
    return sorted(term.lower() for term in terms)


def index(reference):
    """Each game's row, with the path of its rules."""
    with (reference / "dialects/index.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [row | {"path": next((reference / "dialects" / row["game"]).glob("rules.*"))} for row in rows]


def replay(path, engine="auto"):
    """Assert that a game gives every recorded state, and return the game and how many states there were."""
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
    return game, len(records)
