import pandas as pd
import pytest

import gdl
import iggp
from iggp.studies.game_setup import GameSetup
from iggp.studies.learned_game import claims, run
from iggp.studies.learned_game.planning import TrueGame
from iggp.studies.learned_game.study import LearnedGameSize

DOORS = """(role r) (init start) (door a 100) (door b 40) (door c 10)
(<= (legal r (open ?d)) (door ?d ?v) (true start))
(<= (next (took ?d)) (does r (open ?d)))
(<= terminal (true (took ?d)))
(<= (goal r ?v) (true (took ?d)) (door ?d ?v))
"""


@pytest.mark.parametrize(
    ("old", "new", "expected_return"),
    [
        ("", "", 100),
        ("(door c 10)", "(door c 20)", 100),  # a mistake that does not matter
        ("(door a 100)", "(door a 0)", 40),
        ("(door c 10)", "(door c 100)", 55),  # a tie
        ("(door a 100)", "(door a 0) (door z 100)", 50),  # an illegal move, so a random one
        ("(<= terminal (true (took ?d)))", "", 100),  # it ends all the same, for lack of a move
        ("(<= (goal r ?v) (true (took ?d)) (door ?d ?v))", "", 50),
        ("(init start)", "(init start) terminal (<= terminal (true start))", 50),
    ],
)
def test_what_a_plan_earns(old, new, expected_return):
    true_game = TrueGame(GameSetup(iggp.Source("doors", DOORS), None, "random"), seed=0)
    outcome = true_game.play(iggp.Source("model", DOORS.replace(old, new)))
    assert outcome.expected_return == pytest.approx(expected_return)
    assert outcome.scaled_return == pytest.approx((expected_return - 50) / 50)


@pytest.mark.parametrize("opponent", ["seeded", "minimax", "random"])
def test_the_true_rules_are_optimal_against_any_opponent(opponent):
    assert (
        TrueGame(GameSetup.of("tictactoe", "nought", opponent), 0)
        .play(iggp.source("tictactoe"))
        .scaled_return
        == 1
    )


def test_given_programs_are_assembled_into_a_game_that_loads(tmp_path):
    (tmp_path / "doors.gdl").write_text(DOORS)
    texts = {
        "goal": "goal(r, 100) :- true_took(b).",
        "legal": "legal_open(r, D) :- true(start).",
        "next": "next_took(D) :- does_open(r, D).",
        "terminal": "terminal :- true_took(D).",
    }
    for target, text in texts.items():
        (tmp_path / f"{target}.pl").write_text(text)
    programs = [tmp_path / f"{target}.pl" for target in texts]
    results = run(tmp_path / "out", game=tmp_path / "doors.gdl", programs=programs, workers=1)
    assert list(results.tables["tasks"]["verdict"]) == ["counterexample", "proved", "proved", "proved"]
    assert results.tables["models"]["scaled_return"].item() == pytest.approx(-0.2)
    assert [claim.holds for claim in results.claims][1:] == [False]
    assert len(gdl.load(tmp_path / "out/games/doors_given.gdl").graph()) == 4


def test_learning_and_resuming(tmp_path):
    size = LearnedGameSize((30,), trials=1, mutants=3, seconds=1)
    results = run(tmp_path, size, game="hanoi", workers=1)
    assert list(results.tables["models"]["model"]) == ["uniform", "covering"]
    assert results.tables["rules"]["scaled_return"][0] == 1 and (tmp_path / "returns.png").exists()
    before = (tmp_path / "models.csv").read_bytes()
    run(tmp_path, size, game="hanoi", workers=1)
    assert (tmp_path / "models.csv").read_bytes() == before
    assert list(pd.read_csv(tmp_path / "claims.csv")) == ["claim", "source", "ours", "holds"]


@pytest.mark.parametrize(
    ("trials", "uniform", "holds"), [(1, 1, None), (1, 0, None), (5, 1, False), (5, 0, True)]
)
def test_a_sampler_wins_only_over_enough_trials_and_never_by_a_tie(trials, uniform, holds):
    rows = [
        (game, sampler, 3, trial, score)
        for game in "abcdef"
        for sampler, score in [("uniform", uniform), ("covering", 1)]
        for trial in range(trials)
    ]
    models = pd.DataFrame(rows, columns=["game", "model", "episodes", "trial", "scaled_return"])
    rules = pd.DataFrame({"model": "mutant", "scaled_return": [1 - uniform] * 8})
    assert [claim.holds for claim in claims.judge({"rules": rules, "models": models})] == [
        bool(uniform),
        holds,
    ]


def test_a_game_with_nothing_to_plan_is_refused(tmp_path):
    with pytest.raises(iggp.InputError, match="random play is optimal"):
        run(
            tmp_path / "out",
            game=GameSetup(
                iggp.Source("d", DOORS.replace("40", "100").replace("10)", "100)")), None, "random"
            ),
        )
    assert not (tmp_path / "out").exists()


def test_the_first_role_that_decides_is_the_one_that_plans():
    game = iggp.Source("doors", f"(role random) (legal random wait) (goal random 0)\n{DOORS}")
    assert TrueGame(GameSetup(game, None, "random"), seed=0).play(game).scaled_return == 1
