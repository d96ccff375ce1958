"""Paired tests between the learners of a run.

The tasks of one game share its rules and its data, and so do the sizes of one game. They are no independent
evidence, so a *family* of sizes gives a test one number: the mean difference over its tasks. The test is
Wilcoxon's signed-rank test, and Holm's method corrects for all the tests of a run together.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from iggp.catalogue.builtin import family

COLUMNS = ["entry", "other", "measure", "tasks", "games", "difference", "wins", "losses", "p", "p_holm"]
_MEASURES = {"verified": "verified", "solved": "solved", "accuracy": "balanced_accuracy"}
_JOB = ["game", "target", "seed"]
_DIGITS = 12  # differences that agree this far are ties
_MAX_ENUMERATED = 13  # games whose signs are all tried. `wilcoxon` would too, but takes a second over it.


def paired_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Return a two-sided test of each measure, for each two entries that had the same training sets.

    Args:
        table: The annotated results of a run.

    Returns:
        A table with `COLUMNS`. `difference` is `entry` minus `other`, as a mean over the `tasks` on which both have a
        score with the same seed. `wins` and `losses` count games. `verified` is tested only if both were compared
        with the true rules, and nothing is tested on fewer than two games.
    """
    scored, rows = table[table["balanced_accuracy"].notna()], []
    for _, alike in scored.groupby(["noise", "examples"], sort=False, dropna=False):
        entries = [(str(entry), jobs.set_index(_JOB)) for entry, jobs in alike.groupby("entry", sort=False)]
        for (entry, ours), (other, theirs) in combinations(entries, 2):
            rows += [{"entry": entry, "other": other, **test} for test in _tests(ours, theirs)]
    tests = pd.DataFrame(rows, columns=COLUMNS)
    return tests.assign(p_holm=holm(tests["p"]))


def _tests(ours: pd.DataFrame, theirs: pd.DataFrame) -> Iterator[dict[str, object]]:
    """The test of each measure on two entries' jobs."""
    for measure, column in _MEASURES.items():
        if measure == "verified" and not (ours["compared"].any() and theirs["compared"].any()):
            continue
        jobs = (ours[column].astype(float) - theirs[column].astype(float)).dropna()
        tasks = jobs.groupby(level=["game", "target"]).mean()
        games = tasks.groupby([family(game) for game, _ in tasks.index]).mean().round(_DIGITS).to_numpy(float)
        if len(games) > 1:
            sizes = {"measure": measure, "tasks": len(tasks), "games": len(games), "difference": tasks.mean()}
            yield sizes | {"wins": (games > 0).sum(), "losses": (games < 0).sum(), "p": _p_value(games)}


def _p_value(differences: NDArray[np.floating]) -> float:
    """Return the p-value of the signed-rank test on `differences`, of shape (games,). Zeros do not count."""
    differences = differences[differences != 0]
    if len(differences) < 2:
        return 1.0
    from scipy import stats

    if len(differences) > _MAX_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    ranks = np.sign(differences) * stats.rankdata(abs(differences))
    return float(stats.permutation_test([ranks], np.sum, permutation_type="samples", vectorized=True).pvalue)


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Return p-values, of shape (tests,), adjusted by Holm's method for the chance of any false rejection.

    >>> holm([0.04, 0.01, 0.03]).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    p = np.asarray(p_values, np.float64)
    order, adjusted = np.argsort(p), np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted
