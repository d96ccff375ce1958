"""What the study claims. Its games are fixed, so the unit is a mutant that was drawn, or a trial over all games."""

from collections.abc import Iterator

import pandas as pd

from iggp.studies.evidence import Check, exact, judged, mean, share
from iggp.studies.learned_game.jobs import GIVEN, MUTANT, SAMPLERS
from iggp.studies.runs import Tables
from iggp.studies.study import Claim

_OPTIMAL = 1 - 1e-6
_MOST = 0.5
_SOURCE = "this study's own"


def judge(tables: Tables) -> Iterator[Claim]:
    """Yield the claim about the mutants, and then those about the models."""
    rules, models = tables["rules"], tables["models"]
    mutants = rules["scaled_return"][rules["model"] == MUTANT]
    yield judged(
        "Most deletions of one rule or literal make the plan worse.",
        _SOURCE,
        share("share of mutants that plan worse", mutants < _OPTIMAL).above(_MOST),
    )
    if GIVEN in set(models["model"]):
        optimal = exact("scaled return", models["scaled_return"].iloc[0]).at_least(_OPTIMAL)
        yield judged("The given programs plan optimally.", _SOURCE, optimal, note=models["failure"].iloc[0])
        return
    uniform, covering = SAMPLERS
    yield judged(
        "Rules learned from covering data plan better than those learned from random play.",
        _SOURCE,
        _beats(models, "model", covering, uniform),
    )
    fewest, most = models["episodes"].min(), models["episodes"].max()
    if most > fewest:
        yield judged(
            f"Rules learned from {most} episodes plan better than those learned from {fewest}.",
            _SOURCE,
            _beats(models, "episodes", most, fewest),
        )


def _beats(models: pd.DataFrame, column: str, better: str | int, worse: str | int) -> Check:
    """Check that the models with one value in a column have a higher mean scaled return than those with another."""
    means = models.pivot_table("scaled_return", "trial", column)
    return mean(f"scaled return, {better} less {worse}", means[better] - means[worse]).above(0)
