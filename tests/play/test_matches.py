import io
import json

import pytest
from scipy.stats import binomtest

import gdl
import iggp

FIRST_WINS = (
    "(role p) (role q) (role r) (init s) (<= (legal ?r go) (role ?r)) (next d) (<= terminal (true d))"
)


def test_players_take_each_side_in_turn():
    game = gdl.loads(FIRST_WINS + "(goal p 100) (goal q 30) (goal r 0)")
    result = iggp.match(game, ["random", "mcts", "minimax"], games=7)
    assert [record.players[0] for record in result.records[:4]] == ["random", "mcts", "minimax", "random"]
    assert [each[1:4] for each in result.standings] == [(3, 0, 4), (2, 0, 5), (2, 0, 5)]
    assert result.standings[0].mean_goal == pytest.approx((3 * 100 + 2 * 30) / 7)
    assert result.standings[0][-2:] == pytest.approx(tuple(binomtest(3, 7).proportion_ci(method="wilson")))


def test_players_can_keep_their_roles():
    game = gdl.loads(FIRST_WINS + "(goal p 30) (goal q 100) (goal r 0)")
    result = iggp.match(game, ["random", "mcts", "minimax"], games=4, swap_roles=False)
    assert {tuple(record.players) for record in result.records} == {("random", "mcts", "minimax")}
    assert [(each.wins, each.mean_goal) for each in result.standings] == [(0, 30), (4, 100), (0, 0)]


def test_a_game_that_is_stopped_is_a_draw():
    result = iggp.match("tictactoe", ["random", "random"], games=4, max_steps=2)
    assert result.unfinished == 4 and [each.draws for each in result.standings] == [4, 4]


def test_a_function_gets_only_its_information_state():
    asked = []

    def spy(game, known, role):
        asked.append((role, known))
        return known.legal[0]

    result = iggp.match("kuhn_poker", [spy, "random"], games=20)
    own = {
        (
            role,
            tuple(
                (joint[place], seen[place])
                for joint, seen in zip(record.moves[:n], record.percepts, strict=False)
            ),
        )
        for record in result.records
        for place, role in enumerate(record.roles)
        for n in range(len(record.moves))
    }
    assert len(asked) >= 20 and all((role, known.history) in own for role, known in asked)


def test_the_command_reports_and_records_games_that_replay(cli, tmp_path):
    words = (
        "match",
        "tictactoe",
        "--player",
        "minimax",
        "random",
        "--games",
        30,
        "--record",
        tmp_path / "games.jsonl",
    )
    status, out, _ = cli(*words, "--json")
    best, other = json.loads(out)["players"]
    assert (status, best["losses"], other["wins"]) == (0, 0, 0) and best["low"] > 0.6
    records = iggp.read_matches(tmp_path / "games.jsonl")
    assert sum(record.goals[record.players.index("minimax")] for record in records) / 3000 == pytest.approx(
        best["points"]
    )
    assert iggp.generate("tictactoe", tmp_path / "data", matches=[tmp_path / "games.jsonl"], workers=1).tasks
    assert cli(*words)[0] == 2 and iggp.read_matches(tmp_path / "games.jsonl") == records
    assert "that is 2, not 1" in cli("match", "tictactoe", "--player", "random")[2]


def test_a_person_plays_at_the_terminal(cli, monkeypatch, tmp_path):
    (tmp_path / "dull.py").write_text("def last(game, state, role):\n    return game.legal(state)[role][-1]")
    monkeypatch.setattr("sys.stdin", io.StringIO("(MARK 1 1)\n1 1\nmark 1, 2\n1 3\n"))
    status, out, _ = cli("play", "tictactoe", "--opponent", f"python:{tmp_path / 'dull.py'}:last")
    assert status == 0 and out.count("not a legal move") == 1
    assert out.endswith(
        "3  x . o\n2  x . o\n1  x . .\n   1 2 3\n(control nought)\n\nThe game is over: cross 100, nought 0.\n"
    )


def test_a_person_is_not_shown_a_hidden_state(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    status, out, _ = cli("play", "kuhn_poker", "--seed", 1)
    assert status == 0 and "and see" in out and "You left" in out
    assert "holds second" not in out and "deal" not in out
