"""The source's claims, judged by a run's tables.

The source states them in words and plots, so the thresholds are ours, and each claim names its own.
"""

import numpy as np
import pandas as pd

from iggp.studies.preferences.statistics import Wilcoxon, summarise, wilcoxon
from iggp.studies.preferences.world import NOISE
from iggp.studies.runs import Tables
from iggp.studies.study import Claim

_AMPLE = 30_000  # claims about ample data are judged at the number of pairs nearest to this
_LEVEL = 0.05


def judge(tables: Tables) -> list[Claim]:
    """Return a claim for each result that the tables hold."""
    summary, tests = tables["summary"], tables["tests"]
    ample = min(summary["pairs"], key=lambda pairs: abs(np.log(pairs / _AMPLE)))
    noiseless = summary[summary["labels"] == "noiseless"]
    ample_tests = tests[(tests["labels"] == "noiseless") & (tests["pairs"] == ample)].set_index("measure")
    claims = [
        _greedy_works(noiseless[noiseless["pairs"] == ample]),
        _reward_fails(noiseless),
        _reward_recovers(noiseless[noiseless["pairs"] == ample], ample_tests),
        _greedy_is_no_worse(tables["returns"]),
        _maxima_near_zero(ample_tests),
    ]
    others = {"loops": _loops, "shifts": _shifts, "shaping": _shaping, "learners": _regret_learner}
    claims += [claim(tables[name]) for name, claim in others.items() if name in tables]
    if summary["trials"].any():
        return claims
    return [claim._replace(ours="undefined: every policy does equally well", holds=None) for claim in claims]


def _greedy_works(ample: pd.DataFrame) -> Claim:
    kept, redrawn = (_rows(ample, "greedy", absorbing).iloc[0] for absorbing in (True, False))
    return Claim(
        "Greedy on g is near-optimal in at least 90% of trials, with or without absorbing transitions",
        "works either way",
        f"{_count(kept)} with, {_count(redrawn)} without, on {kept['pairs']:,} noiseless pairs",
        all(row["near_optimal"] >= 0.9 * row["trials"] for row in (kept, redrawn)),
    )


def _reward_fails(noiseless: pd.DataFrame) -> Claim:
    rows = _rows(noiseless, "as-reward", absorbing=False)
    best = rows.iloc[rows["near_optimal"].argmax()]
    return Claim(
        "Without absorbing transitions, g as reward is near-optimal in at most 8 trials in 30",
        "fails however many pairs there are",
        f"{_count(best)} at best, on {best['pairs']:,} noiseless pairs",
        30 * best["near_optimal"] <= 8 * best["trials"],
    )


def _reward_recovers(ample: pd.DataFrame, tests: pd.DataFrame) -> Claim:
    kept, redrawn = (_rows(ample, "as-reward", absorbing).iloc[0] for absorbing in (True, False))
    test = _test(tests, "as-reward")
    better = kept["mean_scaled_return"] > redrawn["mean_scaled_return"] + NOISE
    return Claim(
        "With absorbing transitions, g as reward does better, and is near-optimal in at least 22 trials in 30",
        "largely recovers",
        f"{_count(kept)} with, {_count(redrawn)} without, on {kept['pairs']:,} noiseless pairs; {test}",
        _significant(test) if better and 30 * kept["near_optimal"] >= 22 * kept["trials"] else False,
    )


def _greedy_is_no_worse(returns: pd.DataFrame) -> Claim:
    means = summarise(returns[returns["absorbing"]], ["learner"]).set_index("learner")["mean_scaled_return"]
    ties = returns.loc[returns["absorbing"] & (returns["labels"] == "noiseless"), "ties"].mean()
    return Claim(
        "Even with absorbing transitions, greedy on g is on average at least as good as g as reward",
        "generally at least as good",
        f"mean scaled return {means['greedy']:.2f} against {means['as-reward']:.2f}, over all sizes and labels"
        f" ({ties:.0%} of noiseless labels are ties)",
        means["greedy"] >= means["as-reward"] - NOISE,
    )


def _maxima_near_zero(tests: pd.DataFrame) -> Claim:
    kept, redrawn = (tests[side]["maximum"] for side in ("mean_with", "mean_without"))
    test = _test(tests, "maximum")
    return Claim(
        "Absorbing transitions pull each state's largest g towards 0",
        "maxima are nearer 0 with them",
        f"mean {kept:.1f} with, {redrawn:.1f} without; {test}",
        _significant(test) if abs(kept) < abs(redrawn) else False,
    )


def _loops(loops: pd.DataFrame) -> Claim:
    conforming, counted = loops["conforms"].sum(), loops["counted"].sum()
    return Claim(
        "The sign of g's best loop says whether g as reward gains or loses, in at least 95% of counted runs",
        "a loop that pays biases it to go on for ever, and one that costs, to end",
        f"{conforming} of {counted} counted runs, out of {len(loops)}",
        conforming >= 0.95 * counted if counted else None,
    )


def _shifts(shifts: pd.DataFrame) -> Claim:
    source = "not studied: a game's counterpart of the loop hypothesis"
    if np.allclose(shifts["shortest"], shifts["longest"]):
        scores = shifts.groupby("trial")["scaled_return"]
        change = (scores.max() - scores.min()).max()
        claim = "As play cannot change the game's length, adding a constant to g does no harm"
        return Claim(claim, source, f"the scaled return changes by at most {change:.2f}", change < 0.01)
    lengths = shifts.groupby("shift")["length"].mean()
    return Claim(
        "Adding a constant to g biases g as reward towards long games, and subtracting one, towards short ones",
        source,
        ", ".join(f"{length:.2f} moves at {shift:+}" for shift, length in lengths.iloc[[0, -1]].items()),
        lengths.iloc[-1] > lengths.iloc[0] + NOISE,
    )


def _shaping(shaping: pd.DataFrame) -> Claim:
    learned, true = shaping["area_g"], shaping["area_true"]
    test = wilcoxon(learned.to_numpy(), true.to_numpy())
    return Claim(
        "Q-learning is faster on g than on the true reward",
        "much faster: g is a strongly shaped reward",
        f"mean area above the curve {learned.mean():.1f} against {true.mean():.1f}; {test}",
        _significant(test) if learned.mean() < true.mean() else False,
    )


def _regret_learner(learners: pd.DataFrame) -> Claim:
    rows = summarise(learners, ["learner", "pairs"])
    counts = dict(zip(rows["learner"], rows["near_optimal"], strict=True))
    return Claim(
        "The regret learner, given the reward's components, is near-optimal at least as often as g as reward",
        "no figure: it is the learner that suits regret labels",
        ", ".join(f"{row['learner']} {_count(row)}" for _, row in rows.iterrows())
        + f", on {rows['pairs'].iloc[0]:,} noiseless pairs",
        counts["regret-components"] >= counts["as-reward"] if any(counts.values()) else None,
    )


def _rows(summary: pd.DataFrame, learner: str, absorbing: bool) -> pd.DataFrame:
    return summary[(summary["learner"] == learner) & (summary["absorbing"] == absorbing)]


def _test(tests: pd.DataFrame, measure: str) -> Wilcoxon:
    return Wilcoxon(tests["differences"][measure], tests["p"][measure])


def _significant(test: Wilcoxon) -> bool | None:
    """Return whether a test is significant, or None if it has too few differences ever to be so."""
    return test.p < _LEVEL if 2 * 0.5**test.differences < _LEVEL else None


def _count(row: pd.Series) -> str:
    return f"{row['near_optimal']} of {row['trials']}"
