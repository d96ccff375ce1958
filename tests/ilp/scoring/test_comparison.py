import json

import pytest
from typer.testing import CliRunner

import gdl
import iggp
from iggp.cli import app
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring import comparison

LEGAL = """legal_mark(P, X, Y) :- true_control(P), true_cell(X, Y, blank).
legal(P, noop) :- role(P), \\+ true_control(P).
"""
LIGHTS = " ".join(f"(light {number})" for number in range(30))
LIGHTS += """(role r) (init ready) (<= (legal r (flip ?s)) (light ?s)) (goal r 0)
(<= (next (on ?s)) (does r (flip ?s)) (not (true (on ?s)))) (<= (next (on ?s)) (true (on ?s)) (not (does r (flip ?s))))
(<= dark (light ?s) (not (true (on ?s)))) (<= terminal (not dark))"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    games = ["tictactoe", iggp.Source("lights", LIGHTS)]
    return iggp.generate(games, tmp_path_factory.mktemp("data"), episodes=10, workers=1)


def verdict_of(text, data, target, game="tictactoe"):
    task = data.read(game, target, "test")
    return iggp.score(iggp.parse_program(text), task, game=data.source(game).load()).verdict


def played(wrong, game):
    state = game.starts[wrong.start]
    for joint in wrong.moves:
        state = game.next(state, joint)
    assert {iggp.flatten(gdl.Term("true", [fact])) for fact in state} == {
        a for a in wrong.state if "true" in a
    }
    return state


@pytest.mark.parametrize("target", ["goal", "legal", "next", "terminal"])
def test_the_true_rules_are_proved(data, target):
    verdict = verdict_of(iggp.source("tictactoe").text, data, target)
    assert (verdict.outcome, verdict.states) == ("proved", 5478)


def test_atoms_outside_the_types_are_no_predictions(data):
    assert verdict_of(LEGAL + "legal_mark(P, 7, 7) :- role(P).", data, "legal").outcome == "proved"


def test_a_wrong_prediction_comes_with_the_shortest_play_and_both_rules(data):
    extra = "legal_mark(P, 1, 1) :- role(P), true_cell(1, 1, x), true_cell(2, 2, x), true_cell(3, 3, o)."
    wrong = verdict_of(LEGAL + extra, data, "legal").counterexample
    game = iggp.game("tictactoe", "interpreter")
    assert len(wrong.moves) == 3 and wrong.predicted and wrong.learned_rules == (extra,)
    assert iggp.unflatten(wrong.atom) not in game.derive("legal", played(wrong, game))
    assert [rule.split()[3] for rule in wrong.true_rules] == ["(mark"]


def test_a_missed_atom_of_next_comes_with_its_move(data):
    wrong = verdict_of("next_cell(X, Y, M) :- true_cell(X, Y, M), M \\= blank.", data, "next").counterexample
    game = iggp.game("tictactoe", "interpreter")
    joint = dict(iggp.unflatten(atom).args for atom in wrong.state if atom.startswith("does"))
    assert not wrong.predicted and len(wrong.true_rules) == 1
    assert iggp.unflatten(wrong.atom).args[0] in game.next(played(wrong, game), joint)


def test_a_game_too_large_to_enumerate(data):
    game = data.source("lights").load()
    vocabulary = Vocabulary(data.read("lights", "terminal", "test"), data.types("lights"))
    right = comparison.compare([iggp.parse_program(LIGHTS)], vocabulary, game)
    assert right.outcome == "no difference" and right.states >= 50_000
    never = iggp.parse_program("terminal :- true(ready), \\+ true(ready).")
    wrong = comparison.compare([never], vocabulary, game).counterexample
    assert game.is_terminal(played(wrong, game))
    assert comparison.compare([never], vocabulary, data.source("lights").load()).counterexample == wrong


def test_a_game_is_explored_once_for_all_its_programs(data, monkeypatch):
    game, rules = data.source("tictactoe").load(), iggp.parse_program(iggp.source("tictactoe").text)
    assert iggp.score(rules, data.read("tictactoe", "goal", "test"), game=game).verdict.outcome == "proved"
    monkeypatch.setattr(game.reasoner.propnet(), "successors", None)
    assert iggp.score(rules, data.read("tictactoe", "next", "test"), game=game).verdict.states == 5478


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_a_file_with_no_types_still_means_the_same_in_states_that_it_lacks(tmp_path):
    rules = (
        "(role r) (init (at 1)) (legal r go) (<= (next (won 1)) (true (at 1))) (<= terminal (true (won ?x)))"
    )
    sections = {"atoms": "terminal()", "statics": "role(r)", "background": "true_at(1)", "positives": ""}
    (tmp_path / "t.dat").write_text(
        "".join(f"{name}:\n\t{atom}\n\n---\n\n" for name, atom in sections.items())
    )
    score = iggp.score(
        iggp.parse_program("terminal :- true_won(X)."), tmp_path / "t.dat", game=gdl.loads(rules)
    )
    assert score.verdict.outcome == "proved"


def test_what_cannot_be_compared_is_refused(data):
    path = data.path("tictactoe", "legal", "test")
    with pytest.raises(iggp.InputError, match="another game"):
        iggp.score(iggp.parse_program(LEGAL), path, game="nim")
    with pytest.raises(iggp.InputError, match="only programs"):
        iggp.score(path, path, game="tictactoe")


def test_assembled_programs_play_as_the_game(data):
    game, rules = iggp.game("tictactoe"), iggp.parse_program(iggp.source("tictactoe").text)
    programs = {"goal": rules, "legal": iggp.parse_program(LEGAL), "next": [rules], "terminal": rules}
    source = iggp.assemble(programs, data.folder, "tictactoe")
    ours, theirs = gdl.loads(source.text).graph(), game.graph()
    assert (ours.targets.tolist(), ours.goals.tolist()) == (theirs.targets.tolist(), theirs.goals.tolist())


def test_score_evaluate_and_report_carry_the_verdict(data, tmp_path):
    (tmp_path / "p.pl").write_text(LEGAL.splitlines()[0])
    command = ["score", str(tmp_path / "p.pl"), "--on", str(data.path("tictactoe", "legal", "test"))]
    command += ["--game", "tictactoe"]
    assert (
        "legal(nought, noop) is true, but is not predicted"
        in CliRunner().invoke(app, command).stdout.split("counterexample")[1]
    )
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["verdict"] == "counterexample"

    (tmp_path / "q.pl").write_text(LEGAL)
    learners = [*(f"{name}=shell:cat {tmp_path / name}.pl" for name in "pq"), "true"]
    table = iggp.evaluate(
        data.folder, learners, tmp_path / "run", iggp.Plan(tasks=["tictactoe_legal"]), workers=1
    )
    assert list(table["verdict"]) == ["counterexample", "proved", ""]
    CliRunner().invoke(app, ["report", str(tmp_path / "run")])
    assert "proved: no difference in any of the 5,478" in (tmp_path / "run/report.html").read_text()
    assert (tmp_path / "run/tables/verdicts.csv").read_text().split()[-1] == "q,1,1,0,0,0,0"
