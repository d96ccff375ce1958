import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from iggp.studies import evidence
from iggp.studies.horizon import claims, measures
from iggp.studies.horizon.variants import BASE, DISTANCE, OPPONENT, RANDOM_MOVES


@given(st.integers(0, 10**6))
def test_the_measures_follow_their_definitions(seed):
    rng = np.random.default_rng(seed)
    predicted, measured = rng.integers(4, size=12).astype(float), rng.choice([1, 2, 3, np.inf], 12)
    missed = measured == np.inf
    assume(np.ptp(predicted) and 0 < missed.sum() < 12)
    table = np.column_stack([predicted, np.ones(12)])
    correlation = stats.spearmanr(predicted, measured).statistic
    assert measures.rank_correlations(table, measured) == pytest.approx([correlation, 0])
    area = np.mean([(a > b) + (a == b) / 2 for a in predicted[missed] for b in predicted[~missed]])
    assert measures.areas_under_roc(table, missed) == pytest.approx([area, 0.5])
    accuracy = max(np.mean((predicted >= least) == missed) for least in range(5))
    assert measures.best_accuracies(table, missed)[0] == accuracy


def invented(informed, games=24):
    """Tables in which one predictor is the measured steps, and the others are their opposite."""
    rng, mdps, learning = np.random.default_rng(0), [], []
    kinds = [(BASE, np.nan), (DISTANCE, np.nan), *((OPPONENT, level) for level in RANDOM_MOVES)]
    for game in range(games):
        for variant, level in kinds:
            key, digits = {"game": f"g{game}", "variant": variant, "random_moves": level}, rng.uniform(1, 5)
            predictors = dict.fromkeys(measures.COLUMNS, -digits) | {f"log10_{informed}": digits}
            k_min = 1 if informed == "effective_horizon" else 2
            mdps.append(key | predictors | {"k_min": k_min, "distinct_returns": 3})
            learning.append(key | {"learner": "q_learning", "budget": 10**5, "steps": 10**digits})
    return {"mdps": pd.DataFrame(mdps), "learning": pd.DataFrame(learning)}


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(evidence, "_RESAMPLES", 50)


def test_every_claim_can_hold_fail_or_lack_games(few_resamples):
    assert [claim.holds for claim in claims.judge(invented("effective_horizon"))] == [True] * 10
    assert [claim.holds for claim in claims.judge(invented("effective_horizon", games=4))] == [None] * 10
    rival = invented("epw")
    rival["mdps"]["log10_guessing"] = rival["mdps"]["log10_epw"]
    assert [claim.holds for claim in claims.judge(rival)] == [False] * 10


def test_games_in_which_greedy_play_cannot_fail_do_not_count(few_resamples):
    tables = invented("effective_horizon")
    tables["mdps"]["distinct_returns"] = 2
    assert next(claims.judge(tables)).holds is None


def test_an_unlearned_task_counts_as_its_budget_in_a_change():
    tables = invented("epw", games=3)
    steps = tables["learning"]
    steps.loc[steps["variant"] == BASE, "steps"] = [np.inf, np.inf, 10]
    steps.loc[steps["variant"] == DISTANCE, "steps"] = [100, np.inf, 100]
    effects = measures.shaping_effects(measures.by_learner(tables)["q_learning"], DISTANCE)
    assert effects.measured.tolist() == [-3, 1]
