"""The claims of the BCQ paper, set against a run.

A *scaled* return is 0 for random play and 1 for the behaviour. All figures are means over the seeds and over
the last 30% of the updates.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from iggp.studies.batch.experiments.trials import BEHAVIOUR, RANDOM
from iggp.studies.batch.regimes import CONCURRENT, FINAL_BUFFER, IMITATION, IMPERFECT, REGIMES
from iggp.studies.study import Claim

MATCHES, MUCH_WORSE, NEXT_TO_NOTHING = 0.9, 0.5, 0.25
"""Bounds on the scaled return."""
NEAR, INFLATED = 0.25, 0.5
"""Bounds on an estimate's excess over the true value, as a share of the best learner's lead over random play
in true value."""

_EARLY = 0.7  # the share of the updates that the means leave out
_EXACT = 1e-6
_SAMPLED = 1.0  # of a goal value from 0 to 100
_PAPER = "Fujimoto et al., on MuJoCo: "
_NAMES = [regime.name for regime in REGIMES]


class ComparedLearners(NamedTuple):
    """The learners that a set of claims compares: the off-policy baseline, the constrained one, and cloning."""

    setting: str
    """The name of the game or the environment."""
    baseline: str
    constrained: str
    cloning: str
    others: tuple[str, ...] = ()

    @property
    def learners(self) -> list[str]:
        """The names of all the learners, with the constrained one first."""
        return [self.constrained, self.baseline, self.cloning, *self.others]


def not_run(subject: str) -> Claim:
    """Return an undecided claim in place of those about `subject`, which need torch."""
    return Claim(subject, "Fujimoto et al.", "not run: this needs torch, from the 'learn' extra", None)


def summarise(curves: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each regime and learner of the curves: the late return, its error, and the late values."""
    late = curves[curves["updates"] > _EARLY * curves["updates"].max()]
    columns = ["return", "estimated_value", "true_value"]
    trials = late.groupby(["regime", "learner", "trial"], sort=False)[columns].mean()
    groups = trials.groupby(["regime", "learner"], sort=False)
    means = groups.mean().assign(standard_error=groups["return"].sem(), seeds=groups.size())
    summary: pd.DataFrame = means.reset_index()
    chance, behaviour = (
        summary["regime"].map(summary[summary["learner"] == name].set_index("regime")["return"])
        for name in (RANDOM, BEHAVIOUR)
    )
    gain = behaviour - chance
    return summary.assign(scaled_return=(summary["return"] - chance) / gain.where(gain > _EXACT))


def judge(summary: pd.DataFrame, compared: ComparedLearners) -> list[Claim]:
    """Return the claims about the compared learners' returns and values in a summary.

    Those about returns are undecided if a behaviour is no better than random play.
    """
    table = summary[summary["regime"].isin(_NAMES)].set_index(["learner", "regime"])
    scaled = table["scaled_return"].unstack("learner").loc[_NAMES]
    decided = bool(scaled[BEHAVIOUR].notna().all())
    about_returns = [
        *_baseline(scaled, compared),
        *_constrained(scaled, compared),
        *_cloning(scaled, compared),
    ]
    claims = [claim if decided else claim._replace(holds=None) for claim in about_returns]
    claims += _values(table, compared)
    return [claim._replace(claim=f"{compared.setting}: {claim.claim}") for claim in claims]


def judge_dataset(summary: pd.DataFrame, compared: ComparedLearners) -> list[Claim]:
    """Return the one claim that a dataset's summary can test, as the demonstrations of a random player."""
    returns = summary.set_index("learner")["return"]
    claim = f"{compared.setting}: {compared.constrained} beats the random play that made the dataset"
    ours = "return " + ", ".join(f"{name} {returns[name]:.1f}" for name in [*compared.learners, RANDOM])
    holds = bool(returns[compared.constrained] > returns[RANDOM] + _EXACT)
    return [Claim(claim, _PAPER + "BCQ beats a noisy demonstrator", ours, holds)]


def _listed(scores: "pd.Series[float]", names: Sequence[str] = _NAMES) -> str:
    parts = (f"{name} {scores[name]:z.2f}".replace(" nan", " undefined") for name in names)
    return "scaled return " + ", ".join(parts)


def _baseline(scaled: pd.DataFrame, compared: ComparedLearners) -> Iterator[Claim]:
    scores, three = scaled[compared.baseline], [FINAL_BUFFER.name, CONCURRENT.name, IMITATION.name]
    yield Claim(
        f"{compared.baseline} does much worse than the behaviour in the first three regimes",
        _PAPER + "off-policy DDPG does, even when it shares the behaviour's data",
        _listed(scores, three),
        bool((scores[three] < MUCH_WORSE).all()),
    )
    yield Claim(
        f"{compared.baseline} does best on the final buffer, and learns almost nothing from an expert",
        _PAPER + "so it is with off-policy DDPG",
        _listed(scores, three),
        bool(scores[three[0]] >= scores[three].max() - _EXACT and scores[IMITATION.name] < NEXT_TO_NOTHING),
    )


def _constrained(scaled: pd.DataFrame, compared: ComparedLearners) -> Iterator[Claim]:
    worst = scaled.min()
    matches, rivals = bool(worst[compared.constrained] >= MATCHES), compared.learners[1:]
    yield Claim(
        f"{compared.constrained} matches or beats the behaviour in every regime",
        _PAPER + "BCQ does",
        _listed(scaled[compared.constrained]),
        matches,
    )
    yield Claim(
        f"each rival of {compared.constrained} falls short of the behaviour in some regime",
        _PAPER + "each baseline fails somewhere",
        "worst " + _listed(worst, rivals),
        bool((worst[rivals] < MATCHES).all()),
    )


def _cloning(scaled: pd.DataFrame, compared: ComparedLearners) -> Iterator[Claim]:
    expert, noisy = scaled.T[IMITATION.name], scaled.T[IMPERFECT.name]
    yield Claim(
        f"{compared.cloning} matches an expert",
        _PAPER + "cloning does well on expert data",
        _listed(expert, [compared.cloning]),
        bool(expert[compared.cloning] >= MATCHES),
    )
    yield Claim(
        f"{compared.constrained} beats an imperfect demonstrator",
        _PAPER + "BCQ does",
        _listed(noisy, [compared.constrained]),
        bool(noisy[compared.constrained] > 1 + _EXACT),
    )
    yield Claim(
        f"on imperfect demonstrations {compared.cloning} falls well short of {compared.constrained}",
        _PAPER + "cloning does poorly there",
        _listed(noisy, [compared.cloning, compared.constrained]),
        bool(noisy[compared.cloning] < MATCHES * noisy[compared.constrained]),
    )


def _values(table: pd.DataFrame, compared: ComparedLearners) -> Iterator[Claim]:
    truths = table["true_value"].unstack("learner").loc[_NAMES]
    lead = truths[compared.learners].max(axis=1) - truths[RANDOM]
    decided = bool((lead > _EXACT).all())

    def excess(learner: str) -> tuple["pd.Series[float]", str]:
        values = pd.DataFrame(table.xs(learner), _NAMES, ["estimated_value", "true_value"])
        share = (values["estimated_value"] - values["true_value"]) / lead.clip(lower=_EXACT)
        pairs = (f"{name} {estimate:.4g} / {truth:.4g}" for name, estimate, truth in values.itertuples())
        return share, "estimated / true value " + ", ".join(pairs)

    share, text = excess(compared.baseline)
    yield Claim(
        f"the value estimates of {compared.baseline} are inflated in the first three regimes",
        _PAPER + "those of off-policy DDPG are inflated or diverge",
        text,
        bool((share.drop(IMPERFECT.name) > INFLATED).all()) if decided else None,
    )
    share, text = excess(compared.constrained)
    yield Claim(
        f"the value estimates of {compared.constrained} stay near the truth",
        _PAPER + "those of BCQ are stable and near the truth",
        text,
        bool((share.abs() <= NEAR).all()) if decided else None,
    )


def theorems(checks: pd.DataFrame, setting: str) -> Iterator[Claim]:
    """Yield a claim for each theorem, from the `checks` of each batch of the game named `setting`.

    A theorem that needs determinism and coherence is judged only on the batches that have them.
    """
    gap = checks["q_learning_gap"].max()
    yield Claim(
        f"{setting}: Q-learning on a batch finds the optimal values of the batch's own MDP",
        "Theorem 1: in the limit",
        f"a mean gap of at most {gap:.2g} in any batch",
        bool(gap < _SAMPLED),
    )
    apt = checks[checks["deterministic"] & checks["coherent"] & checks["holds_start"]]
    for claim, theorem, column, measure in [
        ("BCQL has no extrapolation error", 2, "bcql_error", "an error"),
        ("BCQL finds the best batch-constrained policy", 4, "bcql_shortfall", "a shortfall"),
    ]:
        counted = apt if len(apt) else checks
        worst = counted[column].max()
        ours = f"{measure} of at most {worst:.2g} in any batch"
        ours += "" if len(apt) else "; the theorem does not apply"
        source = f"Theorem {theorem}: in a deterministic MDP, with a coherent batch"
        yield Claim(f"{setting}: {claim}", source, ours, bool(worst < _EXACT) if len(apt) else None)
