import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from iggp.cli import app
from iggp.runtime.errors import InputError
from iggp.studies import preferences
from iggp.studies.game_setup import GameSetup
from iggp.studies.preferences import claims, statistics
from iggp.studies.preferences.experiments import PreferencesSize

TINY = PreferencesSize(2, (100, 3000), loop_trials=3, shaping_trials=1, shaping_pairs=3000, regret_trials=1)
CHOICE = """
(role p) (init start) (legal p left) (legal p right)
(<= (next (went ?m)) (does p ?m))
(<= terminal (true (went ?m)))
(<= (goal p 100) (true (went left)))
(<= (goal p {right}) (true (went right)))
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, preferences.run(out, TINY, workers=1)


def test_a_run_writes_its_tables_claims_and_figures(finished):
    out, results = finished
    assert {path.name.split("-")[0] for path in out.glob("*.png")} == {
        f"figure{n}" for n in (3, 4, 5, 6, 10, 11)
    }
    assert len(pd.read_csv(out / "returns.csv")) == 2 * 2 * 2 * 2 * 2
    assert len(pd.read_csv(out / "loops.csv")) == 3 * 12
    assert pd.read_csv(out / "claims.csv")["ours"].tolist() == [claim.ours for claim in results.claims]


@pytest.mark.parametrize(
    ("saved", "holds"), [([1] * 4, None), ([1] * 5, True), ([9, 1, 1, 1, -3], None), ([0] * 5, False)]
)
def test_a_claim_is_decided_only_by_enough_trials_that_agree(finished, saved, holds):
    shaping = pd.DataFrame({"area_g": 10, "area_true": np.add(10, saved)})
    judged = claims.judge(finished[1].tables | {"shaping": shaping})
    assert [claim.holds for claim in judged if claim.claim.startswith("Q-learning")] == [holds]


def test_a_resumed_run_gives_the_same_bytes_and_another_seed_is_refused(finished):
    out, _ = finished
    before = {path: path.read_bytes() for path in out.glob("*.*")}
    for path in sorted((out / "jobs").iterdir())[::2]:
        path.unlink()
    preferences.run(out, TINY, workers=2)
    assert {path: path.read_bytes() for path in out.glob("*.*")} == before
    with pytest.raises(InputError, match="seed was 0"):
        preferences.run(out, TINY, seed=1)


@pytest.mark.parametrize(
    ("greedy", "kept", "redrawn", "holds"), [(96, 83, 17, True), (90, 74, 26, None), (83, 63, 37, False)]
)
def test_the_claims_turn_where_an_interval_clears_its_threshold(finished, greedy, kept, redrawn, holds):
    good = {
        ("greedy", True): 100,
        ("greedy", False): greedy,
        ("as-reward", True): kept,
        ("as-reward", False): redrawn,
    }
    returns = pd.DataFrame(
        [(*key, trial, float(trial < count)) for key, count in good.items() for trial in range(100)],
        columns=["learner", "absorbing", "trial", "scaled_return"],
    ).assign(labels="noiseless", pairs=3000, ties=0)
    judged = claims.judge({"returns": returns, "maxima": finished[1].tables["maxima"]})
    assert [claim.holds for claim in judged[:3]] == [holds] * 3


def test_states_and_runs_are_not_counted_as_units(finished):
    _, results = finished
    assert len(results.tables["maxima"]) > 100 and results.tables["tests"]["differences"].max() == TINY.trials
    assert [claim.holds for claim in results.claims] == [None] * 8


def test_the_signed_rank_test_is_two_sided_and_drops_zeros():
    assert statistics.wilcoxon([1, 2, 3, 4, 5, 1e-12, math.nan], np.zeros(7)) == (5, 2 / 2**5)
    assert math.isnan(statistics.wilcoxon([1, 2], [1, 2]).p)


def test_a_loop_that_pays_should_help_only_in_class_3():
    runs = {"class": [1, 2, 3, 3, 1], "largest_loop": [2, 2, 2, -2, 2], "gain": [-1, 0.1, 1, 1, -0.09]}
    judged = statistics.judge_loops(pd.DataFrame(runs))
    assert judged["counted"].tolist() == [True, True, True, True, False]
    assert judged["conforms"].tolist() == [True, False, True, False, False]


def test_on_a_game_a_constant_in_g_moves_play_between_the_shortest_and_the_longest(tmp_path):
    results = preferences.run(tmp_path, TINY._replace(loop_trials=1), game="tictactoe", workers=1)
    shifts = results.tables["shifts"].set_index("shift")
    assert (
        3
        < shifts["shortest"][0]
        <= shifts["length"][-100]
        < shifts["length"][100]
        <= shifts["longest"][0]
        <= 5
    )
    assert results.tables["learners"].set_index("learner")["scaled_return"]["regret-components"] > 0.9
    assert (tmp_path / "shifts.png").exists()


@pytest.mark.parametrize("right", [0, 100])
def test_a_game_of_one_move_runs_even_if_the_move_does_not_matter(tmp_path, right):
    (tmp_path / "choice.gdl").write_text(CHOICE.format(right=right))
    results = preferences.run(
        tmp_path / "out", TINY._replace(loop_trials=5), game=tmp_path / "choice.gdl", workers=1
    )
    if right == 100:
        assert all(claim.holds is None and "undefined" in claim.ours for claim in results.claims)
    else:
        assert (results.tables["returns"]["scaled_return"] == 1).all()
        assert any("harms" in claim.claim and claim.holds is False for claim in results.claims)


def test_the_command_learns_from_a_file_of_a_games_pairs(tmp_path):
    world = preferences.World(GameSetup.of("nim").mdp(seed=0))
    segments = preferences.sample_segments(world, 5000, np.random.default_rng(0))
    path, labels = tmp_path / "pairs.csv", preferences.label(world, segments)
    preferences.write_pairs(path, world, segments, labels)
    path.write_text(path.read_text().upper())
    assert np.array_equal(preferences.read_pairs(path, world).segments, segments)
    options = ["--pairs", str(path), "--game", "nim", "--out", str(tmp_path / "out")]
    result = CliRunner().invoke(app, ["study", "preferences", *options])
    assert result.exit_code == 0 and "scaled return, greedy" in result.stdout
    assert pd.read_csv(tmp_path / "out" / "summary.csv", index_col=0)["value"]["scaled return, greedy"] > 0.9


@pytest.mark.parametrize(
    "options", [["--role", "cross"], ["--pairs", "pairs.csv", "--full"], ["--prior", "1"]]
)
def test_options_that_would_have_no_effect_are_refused(tmp_path, options):
    result = CliRunner().invoke(app, ["study", "preferences", "--out", str(tmp_path), *options])
    assert result.exit_code == 2 and options[0] in result.stderr
