"""How well each predictor agrees with a learner's steps.

Steps are taken as logarithms to base 10. A task that was not learned has infinite steps, so it ranks last.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from iggp.catalogue.fresh.names import is_fresh
from iggp.runtime.arrays import Bools, Floats
from iggp.studies.horizon.learners import NEURAL
from iggp.studies.horizon.variants import BASE, OPPONENT, SHAPINGS
from iggp.studies.runs import Tables

EARLIER_BOUNDS = "worst_case", "covering_length", "epw", "ucb"
PREDICTORS = "effective_horizon", *EARLIER_BOUNDS, "k_min", "guessing"
"""The P predictors. The last two are controls: T^2 A^k_min, and T over the chance that exploring plays optimally."""
COLUMNS = [f"log10_{predictor}" for predictor in PREDICTORS]
KEY = ["game", "variant", "random_moves"]

TABULAR_DEADLINE = 1000
"""The steps within which a tabular learner counts as learning a task. A network has all of its budget."""
FEWEST_OPPONENTS = 3
"""A game gives a correlation only if it has something to learn against this many opponents."""

_DIGITS = 9  # predictors that agree to this many places are tied


class Pairs(NamedTuple):
    """What was predicted and what was measured, for each of N games."""

    predicted: Floats
    """The shape is (N, P)."""
    measured: Floats
    """The shape is (N,)."""


def by_learner(tables: Tables) -> dict[str, pd.DataFrame]:
    """Return each learner's rows, with their MDPs' columns and with the logarithm of the steps as `measured`."""
    rows = tables["learning"].merge(tables["mdps"], on=KEY)
    rows["measured"], rows[COLUMNS] = np.log10(rows["steps"]), rows[COLUMNS].round(_DIGITS)
    return {str(learner): own for learner, own in rows.groupby("learner", sort=False)}


def pairs(rows: pd.DataFrame) -> Pairs:
    """Return the predictors and the steps in some of a learner's `rows`."""
    return Pairs(rows[COLUMNS].to_numpy(float), rows["measured"].to_numpy(float))


def is_missed(rows: pd.DataFrame) -> Bools:
    """Return whether each of a learner's `rows` is of a task that it did not learn in time, with shape (N,)."""
    return np.asarray(rows["steps"] > rows["budget"].where(rows["learner"].isin(NEURAL), TABULAR_DEADLINE))


def shaping_effects(rows: pd.DataFrame, kind: str) -> Pairs:
    """Return the changes that a `kind` of shaping makes, from a learner's `rows`.

    A task that was not learned counts as its budget, and a game that was learned in neither form is left out.
    """
    shaped = rows[rows["variant"] == kind].set_index("game")
    base = rows[rows["variant"] == BASE].set_index("game").loc[shaped.index]
    learned = np.minimum(base["steps"], shaped["steps"]) < np.inf
    before, after = (capped(table[learned]) for table in (base, shaped))
    changes = (after[COLUMNS] - before[COLUMNS]).fillna(0).round(_DIGITS)
    return Pairs(changes.to_numpy(float), (after["measured"] - before["measured"]).to_numpy(float))


def capped(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a learner's `rows` with the budget as the `measured` steps of each task that was not learned."""
    return rows.assign(measured=np.log10(np.minimum(rows["steps"], rows["budget"])))


def opponent_correlations(rows: pd.DataFrame) -> Floats:
    """Return the rank correlations over each game's opponents in a learner's `rows`, with shape (N, P).

    A game is left out if it has too few opponents, or the learner took the same steps against all.
    """
    games = [own for _, own in rows[rows["variant"] == OPPONENT].groupby("game", sort=False)]
    telling = [own for own in games if len(own) >= FEWEST_OPPONENTS and own["measured"].nunique() > 1]
    return np.reshape([rank_correlations(*pairs(own)) for own in telling], (-1, len(PREDICTORS)))


def rank_correlations(predicted: Floats, measured: Floats) -> Floats:
    """Return Spearman's correlation of each column of `predicted`, of shape (N, P), with `measured`, of shape (N,).

    A column that never varies predicts nothing, and gets 0. If `measured` never varies, all get NaN.
    """
    ranks = rankdata(np.column_stack([measured, predicted]), axis=0) - (len(measured) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=0)
    if lengths[0] == 0:
        return np.full(predicted.shape[1], np.nan)
    return np.asarray(ranks[:, 0] @ ranks[:, 1:] / lengths[0] / np.where(lengths[1:] > 0, lengths[1:], 1))


def areas_under_roc(predicted: Floats, missed: Bools) -> Floats:
    """Return for each column of `predicted` the chance that a `missed` task has a higher value than a learned one.

    Ties count as half. The result is NaN unless there are tasks of both kinds.
    """
    misses, learned = int(missed.sum()), int((~missed).sum())
    if not (misses and learned):
        return np.full(predicted.shape[1], np.nan)
    return np.asarray((rankdata(predicted, axis=0)[missed].mean(axis=0) - (misses + 1) / 2) / learned)


def best_accuracies(predicted: Floats, missed: Bools) -> Floats:
    """Return for each column of `predicted` the most tasks, as a share, that one threshold tells as `missed` or not."""
    thresholds = np.vstack([predicted, np.full(predicted.shape[1], -np.inf)])
    return np.asarray(
        np.max([((predicted > row) == missed[:, None]).mean(axis=0) for row in thresholds], axis=0)
    )


def summary(tables: Tables) -> pd.DataFrame:
    """Return a row for each learner, group of games and measure, with their number and a column for each predictor.

    The groups are all the games, the fresh ones and the others, since pooling unlike games can make a correlation.
    """
    rows = []
    for learner, own in by_learner(tables).items():
        fresh = own["game"].map(is_fresh)
        groups = {"all": own} | ({"fresh": own[fresh], "others": own[~fresh]} if fresh.nunique() > 1 else {})
        for group, part in groups.items():
            rows += [[learner, group, measure, games, *values] for measure, games, values in _measures(part)]
    return pd.DataFrame(rows, columns=["learner", "group", "measure", "games", *PREDICTORS])


def _measures(rows: pd.DataFrame) -> Iterator[tuple[str, int, Floats]]:
    base = rows[rows["variant"] == BASE]
    if len(base):
        (predicted, measured), missed = pairs(base), is_missed(base)
        yield "rank correlation", len(base), rank_correlations(predicted, measured)
        yield "area under ROC", len(base), areas_under_roc(predicted, missed)
        yield "best accuracy", len(base), best_accuracies(predicted, missed)
        if (learned := measured < np.inf).any():
            errors = np.abs(predicted[learned] - measured[learned, None])
            yield "median log10 error", len(errors), np.median(errors, axis=0)
    for kind in SHAPINGS:
        predicted, measured = shaping_effects(rows, kind)
        if len(measured):
            yield f"{kind}: rank correlation", len(measured), rank_correlations(predicted, measured)
            yield (
                f"{kind}: mean log10 error",
                len(measured),
                np.abs(predicted - measured[:, None]).mean(axis=0),
            )
    for name, kept in ("opponents", rows), ("stochastic opponents", rows[rows["random_moves"] > 0]):
        if len(correlations := opponent_correlations(kept)):
            yield f"{name}: mean rank correlation", len(correlations), correlations.mean(axis=0)
