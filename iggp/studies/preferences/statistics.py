"""Summaries of the study's tables, and its paired tests."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from iggp.studies.preferences.world import NEAR_OPTIMAL, NOISE

COUNTED_GAIN = 0.1
"""The least gain or loss from planning with g at which a run counts towards the loop hypothesis."""


class Wilcoxon(NamedTuple):
    """A two-sided signed-rank test. If nothing differs there is no test, and `p` is NaN."""

    differences: int
    p: float


def wilcoxon(first: ArrayLike, second: ArrayLike) -> Wilcoxon:
    """Test two arrays of paired values with shape (N,), leaving out the pairs that are equal or undefined."""
    differences = np.subtract(first, second)
    differences = np.round(differences[np.abs(differences) > NOISE], 9)
    p = float(stats.wilcoxon(differences).pvalue) if len(differences) else math.nan
    return Wilcoxon(len(differences), p)


def summarise(returns: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Summarise the scaled returns of each group of rows that agree in the columns `by`.

    The result counts the defined returns and the near-optimal ones, and gives their clipped mean.
    """
    scores = returns["scaled_return"]
    groups = returns.assign(good=scores >= NEAR_OPTIMAL, clipped=scores.clip(-1, 1)).groupby(by, sort=False)
    columns = {"trials": groups["clipped"].count(), "near_optimal": groups["good"].sum()}
    return pd.DataFrame(columns | {"mean_scaled_return": groups["clipped"].mean()}).reset_index()


def absorbing_tests(returns: pd.DataFrame, maxima: pd.DataFrame) -> pd.DataFrame:
    """Return a table of tests of absorbing transitions against none, which are paired by trial.

    They are on the clipped `returns`, and on the mean of g's `maxima` over a trial's states.
    """
    returns = returns.assign(measure=returns["learner"], value=returns["scaled_return"].clip(-1, 1))
    maxima = maxima.groupby(["labels", "pairs", "absorbing", "trial"])["maximum"].mean().reset_index()
    measures = pd.concat([returns, maxima.assign(measure="maximum", value=maxima["maximum"])])
    keys, rows = ["measure", "labels", "pairs"], []
    for key, group in measures.groupby(keys):
        kept, redrawn = (group["value"][group["absorbing"] == side].to_numpy() for side in (True, False))
        rows.append((*key, kept.mean(), redrawn.mean(), *wilcoxon(kept, redrawn)))
    return pd.DataFrame(rows, columns=[*keys, "mean_with", "mean_without", *Wilcoxon._fields])


def judge_loops(loops: pd.DataFrame) -> pd.DataFrame:
    """Return the table of loops with two more columns: whether a run is `counted`, and whether it `conforms`.

    A run conforms if a loop that pays under g helps exactly when looping is optimal.
    """
    counted = loops["gain"].abs() >= COUNTED_GAIN
    agreement = loops["largest_loop"] * loops["gain"] * np.where(loops["class"] == 3, 1, -1)
    return loops.assign(counted=counted, conforms=counted & (agreement > 0))
