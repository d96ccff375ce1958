"""`iggp study batch` from end to end, and the judging of its claims."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from iggp import InputError
from iggp.cli import app
from iggp.studies import batch
from iggp.studies.batch import claims, study
from iggp.studies.game_setup import GameSetup

SMALL = study.BatchStudySize(seeds=5, steps=1500, updates=200, evaluations=2, width=8)
COMPARED = claims.ComparedLearners("toy", "ddpg", "bcq", "cloning")
REGIMES = "final-buffer", "concurrent", "imitation", "imperfect"


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setattr(study, "_has_networks", lambda: False)


def curves(seeds=5, noise=0.1, ddpg_value=500, bcq_value=-10.5, **changes):
    """The paper's own story, after some changes to returns by regime, or to an estimate."""
    returns = {
        "random": [-100] * 4,
        "behaviour": [-20] * 4,
        "ddpg": [-70, -80, -99, -90],
        "bcq": [-20, -20, -21, -10],
        "cloning": [-60, -60, -20, -40],
    }
    estimates, truths = {"ddpg": ddpg_value, "bcq": bcq_value}, {"ddpg": -40, "bcq": -10, "random": -50}
    rng = np.random.default_rng(0)
    rows = [
        (regime, learner, trial, 10, rng.normal(score, noise), estimates.get(learner), truths.get(learner))
        for learner, scores in (returns | changes).items()
        for regime, score in zip(REGIMES, scores, strict=True)
        for trial in range(seeds)
    ]
    columns = ["regime", "learner", "trial", "updates", "return", "estimated_value", "true_value"]
    return pd.DataFrame(rows, columns=columns)


def verdicts(compared=COMPARED, **changes):
    return [claim.holds for claim in claims.judge(curves(**changes), compared)]


@pytest.mark.parametrize(
    ("changes", "failing"),
    [
        ({}, []),
        ({"ddpg": [-30, -80, -99, -90]}, [0]),
        ({"ddpg": [-80, -70, -99, -90]}, [1]),
        ({"bcq": [-40, -20, -21, -10]}, [2]),
        ({"cloning": [-20, -20, -20, -25]}, [3]),
        ({"cloning": [-60, -60, -50, -40]}, [4]),
        ({"bcq": [-20, -20, -21, -22]}, [5]),
        ({"cloning": [-60, -60, -20, -12]}, [6]),
        ({"ddpg_value": -37}, [7]),
        ({"bcq_value": -6}, [8]),
        ({"bcq_value": -14}, [8]),
    ],
)
def test_each_claim_fails_on_its_own_evidence(changes, failing):
    assert verdicts(**changes) == [index not in failing for index in range(9)]


def test_few_or_noisy_seeds_decide_nothing():
    assert verdicts(seeds=4) == [None] * 9
    assert verdicts(noise=15)[2] is None


def test_values_are_not_judged_before_they_can_have_converged():
    assert verdicts(COMPARED._replace(lag=3))[7:] == [True] * 2
    assert verdicts(COMPARED._replace(lag=4))[7:] == [None] * 2


def test_no_return_is_scaled_by_a_behaviour_that_is_near_random():
    change = {"behaviour": [-20, -20, -99, -20], "noise": 0.001}
    summary = claims.summarise(curves(**change))
    assert summary["scaled_return"].isna().equals(summary["regime"] == "imitation")
    assert verdicts(**change)[:7] == [None, None, None, True, None, True, True]


def test_the_theorems_hold_on_a_puzzle_and_optimism_fails(tmp_path, no_torch):
    results = batch.run(tmp_path, SMALL, game="hanoi", workers=1)
    assert [claim.holds for claim in results.claims[:3]] == [True] * 3
    imitation = results.tables["game_summary"].query("regime == 'imitation'").set_index("learner")
    assert imitation.loc["bcql", "return"] == pytest.approx(imitation.loc["behaviour", "return"])
    assert imitation.loc["q-learning-100", "return"] < imitation.loc["behaviour", "return"] / 2
    assert "'learn' extra" in results.claims[-1].ours


def test_without_torch_the_default_run_does_the_tables_and_names_the_extra(tmp_path, no_torch):
    result = CliRunner().invoke(
        app,
        [
            "study",
            "batch",
            "--out",
            str(tmp_path),
            "--seeds",
            "1",
            "--steps",
            "500",
            "--updates",
            "20",
            "--jobs",
            "1",
        ],
    )
    assert result.exit_code == 0, result.output
    table = pd.read_csv(tmp_path / "claims.csv")
    assert set(table["holds"]) == {"undecided"} and "does not apply" in table["ours"][1]
    assert table.iloc[-1].claim.startswith("Pendulum-v1") and "'learn' extra" in table.iloc[-1].ours
    assert (tmp_path / "game_tabular_values.png").stat().st_size > 10_000


@pytest.mark.parametrize("env", ["Pendulum-v1", "CartPole-v1"])
def test_an_environments_run_is_repeatable_and_resumes(tmp_path, monkeypatch, env):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr("iggp.studies.batch.experiments.environments._HORIZON", 20)
    size = study.BatchStudySize(steps=30, updates=4, evaluations=1, width=8, max_env_seeds=1)
    results = batch.run(tmp_path, size, env=env, workers=1)
    table = results.tables["environment"]
    assert set(table["trial"]) == {0} and "--updates 85715" in results.claims[-1].ours
    assert table["return"].notna().all() and table.query("learner == 'bcq'")["true_value"].notna().all()
    before, (lost, kept, *_) = (tmp_path / "environment.csv").read_bytes(), sorted(tmp_path.glob("jobs/*"))
    lost.unlink()
    written = kept.stat().st_mtime_ns
    monkeypatch.setattr(study.figures, "draw", lambda *_, **__: None)  # the first run has drawn them
    batch.run(tmp_path, size, env=env, workers=1)
    assert (tmp_path / "environment.csv").read_bytes() == before and kept.stat().st_mtime_ns == written


def test_bad_settings_leave_no_folder(tmp_path):
    with pytest.raises(InputError, match="at least 1"):
        batch.run(tmp_path / "run", SMALL._replace(updates=0))
    with pytest.raises(InputError, match="unknown role"):
        batch.run(tmp_path / "run", SMALL, game=GameSetup.of("nim", "umpire"))
    assert not (tmp_path / "run").exists()


def test_a_game_that_can_go_on_for_ever_is_discounted(tmp_path, no_torch):
    (tmp_path / "wait.gdl").write_text(
        "(role me) (init here) (legal me wait) (legal me go) (<= (next here) (does me wait) (true here))"
        "(<= (next near) (does me go) (true here)) (<= (next there) (does me go) (true near))"
        "(<= (next here) (does me wait) (true near)) (<= terminal (true there)) (goal me 100)"
    )
    results = batch.run(tmp_path / "run", SMALL, game=tmp_path / "wait.gdl", workers=1)
    assert [claim.holds for claim in results.claims[:3]] == [True] * 3
    assert list(results.tables["game_summary"].query("learner == 'bcql'")["return"]) == pytest.approx(
        [99] * 5
    )
