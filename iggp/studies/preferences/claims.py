"""The source's claims, judged by a run's tables.

The source states them in words and plots, so the thresholds are ours. The unit is a trial: a gridworld of its own,
or on a game its own pairs.
"""

import numpy as np
import pandas as pd

from iggp.studies.evidence import Estimate, judged, mean, share
from iggp.studies.preferences.world import NEAR_OPTIMAL
from iggp.studies.runs import Tables
from iggp.studies.study import Claim

WORKS, RECOVERS, FAILS = 0.9, 22 / 30, 8 / 30
"""Bounds on the share of trials that are near-optimal."""
PREDICTS = 0.95
"""The least share of boards on which the loop hypothesis must never be wrong."""

_AMPLE = 30_000  # claims about ample data are judged at the number of pairs nearest to this
_SHIFT = 10
_SIDES = {True: "with", False: "without"}


def judge(tables: Tables) -> list[Claim]:
    """Return a claim for each result that the tables hold."""
    returns, maxima = tables["returns"], tables["maxima"]
    noiseless = returns[returns["labels"] == "noiseless"]
    count = min(returns["pairs"].unique(), key=lambda pairs: abs(np.log(pairs / _AMPLE)))
    ample, note = noiseless[noiseless["pairs"] == count], f"on {count:,} noiseless pairs"
    claims = [
        _greedy_works(ample, note),
        _reward_fails(noiseless),
        _reward_recovers(ample, note),
        _greedy_is_no_worse(returns),
        _maxima_near_zero(maxima[(maxima["labels"] == "noiseless") & (maxima["pairs"] == count)], note),
    ]
    others = {"loops": _loops, "shifts": _shifts, "shaping": _shaping, "learners": _regret_learner}
    claims += [claim(tables[name]) for name, claim in others.items() if name in tables]
    if returns["scaled_return"].notna().any():
        return claims
    return [
        judged(claim.claim, claim.source, note="undefined: every policy does equally well")
        for claim in claims
    ]


def _greedy_works(ample: pd.DataFrame, note: str) -> Claim:
    return judged(
        "Greedy on g is near-optimal in at least 90% of trials, with or without absorbing transitions",
        "works either way",
        *(_near_optimal(name, ample, "greedy", side).at_least(WORKS) for side, name in _SIDES.items()),
        note=note,
    )


def _reward_fails(noiseless: pd.DataFrame) -> Claim:
    sizes = noiseless.groupby("pairs")
    return judged(
        "Without absorbing transitions, g as reward is near-optimal in at most 8 trials in 30",
        "fails however many pairs there are",
        *(
            _near_optimal(f"from {pairs} pairs", rows, "as-reward", False).at_most(FAILS)
            for pairs, rows in sizes
        ),
        note="the labels are noiseless",
    )


def _reward_recovers(ample: pd.DataFrame, note: str) -> Claim:
    scores = _clipped(ample[ample["learner"] == "as-reward"], "absorbing")
    return judged(
        "With absorbing transitions, g as reward does better, and is near-optimal in at least 22 trials in 30",
        "largely recovers",
        mean("gain in scaled return", scores[True] - scores[False]).above(0),
        _near_optimal("with", ample, "as-reward", True).at_least(RECOVERS),
        note=note,
    )


def _greedy_is_no_worse(returns: pd.DataFrame) -> Claim:
    scores = _clipped(returns[returns["absorbing"]], "learner")
    ties = returns.loc[returns["absorbing"] & (returns["labels"] == "noiseless"), "ties"].mean()
    return judged(
        "Even with absorbing transitions, greedy on g is on average at least as good as g as reward",
        "generally at least as good",
        mean("greedy's lead in scaled return", scores["greedy"] - scores["as-reward"]).at_least(0),
        note=f"over all sizes and labels ({ties:.0%} of noiseless labels are ties)",
    )


def _maxima_near_zero(maxima: pd.DataFrame, note: str) -> Claim:
    sizes = (
        maxima.assign(size=maxima["maximum"].abs()).groupby(["trial", "absorbing"])["size"].mean().unstack()
    )
    return judged(
        "Absorbing transitions pull each state's largest g towards 0",
        "maxima are nearer 0 with them",
        mean("fall in the mean distance from 0", sizes[False] - sizes[True]).above(0),
        note=f"it is {sizes[True].mean():.1f} with and {sizes[False].mean():.1f} without, {note}",
    )


def _loops(loops: pd.DataFrame) -> Claim:
    counted = loops[loops["counted"]]
    return judged(
        "On at least 95% of boards, the sign of g's best loop always says whether g as reward gains or loses",
        "a loop that pays biases it to go on for ever, and one that costs, to end",
        share("share of boards", counted.groupby("trial")["conforms"].all()).at_least(PREDICTS),
        note=f"{counted['conforms'].sum()} of {len(counted)} counted runs fit, out of {len(loops)}",
    )


def _shifts(shifts: pd.DataFrame) -> Claim:
    scores, lengths = _clipped(shifts, "shift"), shifts.groupby("shift")["length"].mean()
    return judged(
        f"Adding {_SHIFT} to g, or subtracting it, harms g as reward",
        "not studied: a game's counterpart of the loop hypothesis",
        *(mean(f"loss at {shift:+}", scores[0] - scores[shift]).above(0) for shift in (-_SHIFT, _SHIFT)),
        note="play lasts "
        + ", ".join(f"{lengths[shift]:.2f} moves at {shift:+}" for shift in (-_SHIFT, 0, _SHIFT)),
    )


def _shaping(shaping: pd.DataFrame) -> Claim:
    learned, true = shaping["area_g"], shaping["area_true"]
    return judged(
        "Q-learning is faster on g than on the true reward",
        "much faster: g is a strongly shaped reward",
        mean("fall in the area above the curve", true - learned).above(0),
        note=f"it is {learned.mean():.1f} against {true.mean():.1f}",
    )


def _regret_learner(learners: pd.DataFrame) -> Claim:
    scores = _clipped(learners, "learner").dropna()
    good = (scores >= NEAR_OPTIMAL).astype(int)
    counts = ", ".join(f"{learner} {count}" for learner, count in good.sum().items())
    return judged(
        "The regret learner, given the reward's components, is near-optimal more often than g as reward",
        "no figure: it is the learner that suits regret labels",
        mean("gain in that share", good["regret-components"] - good["as-reward"]).above(0),
        note=f"near-optimal trials from {learners['pairs'].iloc[0]:,} noiseless pairs: {counts}",
    )


def _near_optimal(name: str, returns: pd.DataFrame, learner: str, absorbing: bool) -> Estimate:
    scores = returns["scaled_return"][(returns["learner"] == learner) & (returns["absorbing"] == absorbing)]
    return share(f"share {name}", scores.dropna() >= NEAR_OPTIMAL)


def _clipped(returns: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the mean clipped scaled return, with a row for each trial and a column for each value of `by`."""
    return returns["scaled_return"].clip(-1, 1).groupby([returns["trial"], returns[by]]).mean().unstack()
