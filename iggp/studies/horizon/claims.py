"""What the study claims. A game is one unit.

GORP defines the effective horizon, SQIRL is its close kin, and SAT is UCB's own bound. So those learners are only
tabulated, and the claims are about learners that no bound was made for. SQIRL is judged against opponents who move at
random, since the stochastic horizon is meant to explain just that.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from iggp.runtime.arrays import Floats, Ints
from iggp.studies import evidence
from iggp.studies.evidence import MIN_UNITS, Estimate, judged
from iggp.studies.horizon import measures
from iggp.studies.horizon.measures import EARLIER_BOUNDS, PREDICTORS
from iggp.studies.horizon.variants import BASE, DISTANCE
from iggp.studies.runs import Tables
from iggp.studies.study import Claim

MOST = 0.5
STRONG_CORRELATION = 0.5
GOOD_AREA = 0.8
"""Under the ROC curve."""

NAMES = {"sqirl": "SQIRL", "q_learning": "Q-learning", "ppo": "PPO", "dqn": "DQN"}
_OWN = "this study's own"
_CLOSER = "it is closer to PPO and DQN than the earlier bounds are, on 155 deterministic MDPs"

Scores = Callable[[Ints], Floats]
"""Gives each predictor's score on the games with the given numbers."""


def judge(tables: Tables) -> Iterator[Claim]:
    """Yield the claims about greedy play, and then those about each learner."""
    yield from _greedy_claims(tables["mdps"])
    for learner, rows in measures.by_learner(tables).items():
        base = rows[rows["variant"] == BASE]
        if learner in NAMES and learner != "sqirl" and len(base):
            yield from _ranking_claims(NAMES[learner], base)
            yield from _deadline_claims(NAMES[learner], base)
            yield _shaping_claim(NAMES[learner], rows)
        if learner in NAMES and rows["random_moves"].notna().any():
            yield from _opponent_claims(NAMES[learner], rows)


def _greedy_claims(mdps: pd.DataFrame) -> Iterator[Claim]:
    """With only two possible returns, a deterministic MDP's k_min cannot but be 1, so those do not count."""
    base = mdps[mdps["variant"] == BASE]
    telling, against_random = base[base["distinct_returns"] > 2], mdps[mdps["random_moves"] == 1]
    yield judged(
        "Greedy play on the random policy's values is optimal in most games against a fixed opponent.",
        "it is in about two thirds of BRIDGE's MDPs",
        evidence.share("share with k_min = 1", telling["k_min"] == 1).above(MOST),
        note=f"{len(base) - len(telling)} games with only two returns are left out, since it cannot fail in them",
    )
    yield judged(
        "Greedy play on the random policy's values is optimal in most games against a random opponent.",
        _OWN,
        evidence.share("share with k_min = 1", against_random["k_min"] == 1).above(MOST),
    )


def _ranking_claims(learner: str, base: pd.DataFrame) -> Iterator[Claim]:
    scores, games = _correlations(measures.pairs(base)), len(base)
    yield judged(
        f"The effective horizon's bound ranks games as {learner}'s steps do.",
        _CLOSER,
        _estimate("rank correlation", scores, games).above(STRONG_CORRELATION),
    )
    yield judged(
        f"It ranks them for {learner} better than every earlier bound.",
        _CLOSER,
        _estimate("lead in rank correlation", scores, games, EARLIER_BOUNDS).above(0),
    )
    yield judged(
        f"It ranks them for {learner} better than the chance of playing optimally by luck does.",
        _OWN,
        _estimate("lead in rank correlation", scores, games, ["guessing"]).above(0),
    )


def _deadline_claims(learner: str, base: pd.DataFrame) -> Iterator[Claim]:
    predicted, missed = measures.pairs(base).predicted, measures.is_missed(base)
    is_enough = min(missed.sum(), (~missed).sum()) >= MIN_UNITS
    note = f"{(~missed).sum()} of {len(missed)} were learned in time" + ": too few of one kind" * (
        not is_enough
    )

    def scores(games: Ints) -> Floats:
        return measures.areas_under_roc(predicted[games], missed[games])

    claims = {
        f"The bound tells which games {learner} learns in time.": ("area under ROC", (), GOOD_AREA),
        f"It tells that for {learner} better than every earlier bound.": ("lead in area", EARLIER_BOUNDS, 0),
    }
    for claim, (name, rivals, threshold) in claims.items():
        checks = [_estimate(name, scores, len(missed), rivals).above(threshold)] if is_enough else []
        yield judged(claim, _CLOSER, *checks, note=note)


def _shaping_claim(learner: str, rows: pd.DataFrame) -> Claim:
    effects = measures.shaping_effects(rows, DISTANCE)
    return judged(
        f"The bound predicts in which games shaping by distance helps {learner} most.",
        "unlike the earlier bounds, it predicts the effect of shaping",
        _estimate("rank correlation of the changes", _correlations(effects), len(effects.measured)).above(0),
        note=str(evidence.mean("the mean change in log10 steps is", effects.measured)),
    )


def _opponent_claims(learner: str, rows: pd.DataFrame) -> Iterator[Claim]:
    correlations = measures.opponent_correlations(rows)
    yield judged(
        f"The stochastic effective horizon follows {learner}'s steps as the opponent goes from minimax to random.",
        _OWN,
        evidence.mean("mean rank correlation in a game", correlations[:, 0]).above(0),
    )
    lead = _estimate(
        "lead in that mean", lambda games: correlations[games].mean(axis=0), len(correlations), EARLIER_BOUNDS
    )
    yield judged(f"It follows them for {learner} better than every earlier bound.", _OWN, lead.above(0))


def _correlations(pairs: measures.Pairs) -> Scores:
    return lambda games: measures.rank_correlations(pairs.predicted[games], pairs.measured[games])


def _estimate(name: str, scores: Scores, games: int, rivals: Sequence[str] = ()) -> Estimate:
    """Estimate the effective horizon's score over some `games`, less that of the best of any `rivals`."""
    columns = [PREDICTORS.index(rival) for rival in rivals]

    def statistic(chosen: Ints) -> float:
        values = scores(chosen)
        return float(values[0] - (values[columns].max() if columns else 0))

    return evidence.bootstrap(name, statistic, np.arange(games))
