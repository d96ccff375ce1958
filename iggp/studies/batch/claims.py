"""The claims of the BCQ paper, set against a run.

The unit is a seed, and a seed's *late* figures are its means over the last 30% of the updates. A *scaled* return
is 0 for random play and 1 for the behaviour.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from iggp.studies.batch.experiments.trials import BEHAVIOUR, RANDOM
from iggp.studies.batch.regimes import CONCURRENT, FINAL_BUFFER, IMITATION, IMPERFECT, REGIMES
from iggp.studies.evidence import Estimate, any_of, judged, mean, ratio
from iggp.studies.study import Claim

MATCHES, MUCH_WORSE, NEXT_TO_NOTHING = 0.9, 0.5, 0.25
"""Bounds on the scaled return."""
LEAST_LEAD = 0.1
"""Returns are not scaled by a lead over random play that is below this share of the run's largest lead."""
NEAR = 0.1
"""The largest error of an estimate that is near the truth, as a share of the true value. More is inflated."""
SETTLING = 3
"""Values are judged only after this many times a learner's `lag`. An error then keeps 5% of its first size."""

_EARLY = 0.7  # the share of the updates that the means leave out
_EXACT = 1e-6
_SAMPLED = 1.0  # of a goal value from 0 to 100
_PAPER = "Fujimoto et al., on MuJoCo: "
_NAMES = [regime.name for regime in REGIMES]
_FIRST_THREE = FINAL_BUFFER.name, CONCURRENT.name, IMITATION.name


class ComparedLearners(NamedTuple):
    """The learners that a set of claims compares: the off-policy baseline, the constrained one, and cloning."""

    setting: str
    """The name of the game or the environment."""
    baseline: str
    constrained: str
    cloning: str
    others: tuple[str, ...] = ()
    lag: float = 0
    """How many updates the learners' target networks take to pass a reward back over the task's horizon."""

    @property
    def learners(self) -> list[str]:
        """The names of all the learners, with the constrained one first."""
        return [self.constrained, self.baseline, self.cloning, *self.others]


class LateFigures:
    """Each seed's late figures, from a table of curves, and the estimates that come from them."""

    def __init__(self, curves: pd.DataFrame) -> None:
        late = curves[curves["updates"] > _EARLY * curves["updates"].max()]
        self.first_update = int(late["updates"].min())
        columns = ["return", "estimated_value", "true_value"]
        self.groups = late.groupby(["regime", "learner", "trial"], sort=False)[columns].mean()
        self._columns = self.groups.unstack(["regime", "learner"])
        means = self._columns["return"].mean().unstack("learner")
        self._least_lead = LEAST_LEAD * means.sub(means[RANDOM], axis=0).max(axis=None)

    def of(self, learner: str, regime: str, column: str = "return") -> "pd.Series[float]":
        """Return one column's late mean in each seed, for a learner in a regime."""
        values: pd.Series[float] = self._columns[column, regime, learner].astype(float)
        return values

    def scaled(self, learner: str, regime: str, by: str = BEHAVIOUR) -> Estimate:
        """Estimate a learner's lead over random play, as a share of the lead of the learner `by`.

        The estimate is undefined if that is next to none.
        """
        lead, unit = (self.of(name, regime) - self.of(RANDOM, regime) for name in (learner, by))
        name = f"{regime}: scaled return of {learner}" + ("" if by == BEHAVIOUR else f" against {by}")
        if unit.mean() < self._least_lead:
            return Estimate(f"{name}, as {by} is near random,", math.nan, units=len(unit))
        return ratio(name, lead, unit)

    def error(self, learner: str, regime: str, *, signed: bool) -> Estimate:
        """Estimate a learner's estimated less its true value, or the size of that, as a share of the true value."""
        estimate, truth = (self.of(learner, regime, f"{kind}_value") for kind in ("estimated", "true"))
        name, errors = ("excess", estimate - truth) if signed else ("error", (estimate - truth).abs())
        return ratio(f"{regime}: relative {name}", errors, truth.abs())


def not_run(subject: str) -> Claim:
    """Return an undecided claim in place of those about `subject`, which need torch."""
    return judged(subject, "Fujimoto et al.", note="not run: this needs torch, from the 'learn' extra")


def summarise(curves: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each regime and learner of the curves: the late return, its error, and the late values."""
    late = LateFigures(curves)
    groups = late.groups.groupby(["regime", "learner"], sort=False)
    means = groups.mean().assign(standard_error=groups["return"].sem(), seeds=groups.size())
    scaled = [late.scaled(learner, regime).value for regime, learner in means.index]
    summary: pd.DataFrame = means.assign(scaled_return=scaled).reset_index()
    return summary


def judge(curves: pd.DataFrame, compared: ComparedLearners) -> list[Claim]:
    """Return the claims about the compared learners' returns and values, from the curves of every regime."""
    late = LateFigures(curves)
    claims = [
        claim for part in (_baseline, _constrained, _cloning, _values) for claim in part(late, compared)
    ]
    return [claim._replace(claim=f"{compared.setting}: {claim.claim}") for claim in claims]


def judge_dataset(curves: pd.DataFrame, compared: ComparedLearners) -> list[Claim]:
    """Return the one claim that a dataset's curves can test, as the demonstrations of a random player."""
    late, regime = LateFigures(curves), curves["regime"].iloc[0]
    gain = mean("gain in return", late.of(compared.constrained, regime) - late.of(RANDOM, regime))
    claim = f"{compared.setting}: {compared.constrained} beats the random play that made the dataset"
    note = "the seeds share one batch, so this is a claim about that batch alone"
    return [judged(claim, _PAPER + "BCQ beats a noisy demonstrator", gain.above(0), note=note)]


def _baseline(late: LateFigures, compared: ComparedLearners) -> Iterator[Claim]:
    baseline, (final, *others) = compared.baseline, _FIRST_THREE
    yield judged(
        f"{baseline} does much worse than the behaviour in the first three regimes",
        _PAPER + "off-policy DDPG does, even when it shares the behaviour's data",
        *(late.scaled(baseline, regime).below(MUCH_WORSE) for regime in _FIRST_THREE),
    )
    gains = {regime: late.of(baseline, final) - late.of(baseline, regime) for regime in others}
    yield judged(
        f"{baseline} does best on the final buffer, and learns almost nothing from an expert",
        _PAPER + "so it is with off-policy DDPG",
        *(mean(f"return, {final} less {regime}", gain).above(0) for regime, gain in gains.items()),
        late.scaled(baseline, IMITATION.name).below(NEXT_TO_NOTHING),
    )


def _constrained(late: LateFigures, compared: ComparedLearners) -> Iterator[Claim]:
    constrained, *rivals = compared.learners
    yield judged(
        f"{constrained} matches or beats the behaviour in every regime",
        _PAPER + "BCQ does",
        *(late.scaled(constrained, regime).at_least(MATCHES) for regime in _NAMES),
    )
    yield judged(
        f"each rival of {constrained} falls short of the behaviour in some regime",
        _PAPER + "each baseline fails somewhere",
        *(any_of(*(late.scaled(rival, regime).below(MATCHES) for regime in _NAMES)) for rival in rivals),
    )


def _cloning(late: LateFigures, compared: ComparedLearners) -> Iterator[Claim]:
    cloning, constrained = compared.cloning, compared.constrained
    yield judged(
        f"{cloning} matches an expert",
        _PAPER + "cloning does well on expert data",
        late.scaled(cloning, IMITATION.name).at_least(MATCHES),
    )
    yield judged(
        f"{constrained} beats an imperfect demonstrator",
        _PAPER + "BCQ does",
        late.scaled(constrained, IMPERFECT.name).above(1),
    )
    yield judged(
        f"on imperfect demonstrations {cloning} falls well short of {constrained}",
        _PAPER + "cloning does poorly there",
        late.scaled(cloning, IMPERFECT.name, by=constrained).below(MATCHES),
    )


def _values(late: LateFigures, compared: ComparedLearners) -> Iterator[Claim]:
    """Yield the claims about values. They are undecided if the values have had too few updates to converge."""
    needed = SETTLING * compared.lag
    claims = [
        (
            f"the value estimates of {compared.baseline} are inflated in the first three regimes",
            "those of off-policy DDPG are inflated or diverge",
            [late.error(compared.baseline, regime, signed=True).above(NEAR) for regime in _FIRST_THREE],
        ),
        (
            f"the value estimates of {compared.constrained} stay near the truth",
            "those of BCQ are stable and near the truth",
            [late.error(compared.constrained, regime, signed=False).at_most(NEAR) for regime in _NAMES],
        ),
    ]
    for claim, source, checks in claims:
        if late.first_update >= needed:
            yield judged(claim, _PAPER + source, *checks)
            continue
        advice = (
            f"the values have not converged, which takes --updates {math.ceil(round(needed / _EARLY, 3))}"
        )
        yield judged(claim, _PAPER + source, *(check._replace(holds=None) for check in checks), note=advice)


def theorems(batches: pd.DataFrame, setting: str) -> Iterator[Claim]:
    """Yield a claim for each theorem, from the row of each batch of the game named `setting`.

    A theorem that needs determinism and coherence is judged only on the batches that have them.
    """

    def worst(rows: pd.DataFrame, column: str, measure: str) -> Estimate:
        return mean(f"{measure} in a seed's worst batch", rows.groupby("trial")[column].max())

    yield judged(
        f"{setting}: Q-learning on a batch finds the optimal values of the batch's own MDP",
        "Theorem 1: in the limit",
        worst(batches, "q_learning_gap", "mean gap").below(_SAMPLED),
    )
    apt = batches[batches["deterministic"] & batches["coherent"] & batches["holds_start"]]
    for claim, theorem, column, measure in [
        ("BCQL has no extrapolation error", 2, "bcql_error", "error"),
        ("BCQL finds the best batch-constrained policy", 4, "bcql_shortfall", "shortfall"),
    ]:
        about = f"{setting}: {claim}", f"Theorem {theorem}: in a deterministic MDP, with a coherent batch"
        if len(apt):
            yield judged(*about, worst(apt, column, measure).below(_EXACT))
        else:
            yield judged(*about, note=f"the theorem does not apply; {worst(batches, column, measure)}")
