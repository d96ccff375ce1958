"""One regime under one seed: the unit of work, and the rows that it adds to the table of curves."""

from math import nan
from typing import NamedTuple

from numpy.random import Generator

from iggp.runtime import seeds
from iggp.runtime.arrays import Ints
from iggp.studies.batch.regimes import Regime
from iggp.studies.runs import Row

BEHAVIOUR, RANDOM = "behaviour", "random"
"""In the column `learner`: the agent that made the batch, and uniformly random play."""


class RegimeTrial(NamedTuple):
    """One batch of a regime, with the sizes of the study. `trial` numbers the repeats under `seed`."""

    regime: Regime
    seed: int
    trial: int
    steps: int
    updates: int
    evaluations: int
    width: int | None
    """Of every hidden layer. None leaves each network as its paper has it."""

    @property
    def batch_steps(self) -> int:
        """How many transitions the batch is to have."""
        return min(self.steps, self.regime.max_steps)

    @property
    def checkpoints(self) -> list[int]:
        """The numbers of updates after which a learner is evaluated."""
        parts = min(self.evaluations, self.updates)
        return [self.updates * part // parts for part in range(1, parts + 1)]

    def probes(self, steps: int, done: int, count: int) -> Ints:
        """Draw `count` of a batch's `steps` rows, whose values are measured once `done` updates have been made.

        The rows are the same for every learner.
        """
        return self.generator("probes").integers(self.regime.visible(steps, done, self.updates), size=count)

    def layers(self, *widths: int) -> tuple[int, ...]:
        """Return the widths of a network's hidden layers: the given ones, unless the study sets its own."""
        return tuple(self.width or width for width in widths)

    def generator(self, purpose: str) -> Generator:
        """Return this trial's random stream for a purpose."""
        return seeds.generator(self.seed, self.regime.name, self.trial, purpose)

    def seed_for(self, purpose: str) -> int:
        """Return this trial's seed for a purpose."""
        return seeds.seed_for(self.seed, self.regime.name, self.trial, purpose)

    def row(self, learner: str, updates: int, score: float, estimate: float = nan, truth: float = nan) -> Row:
        """Return a row of the table of curves.

        Args:
            learner: The learner's name.
            updates: How many updates it has made.
            score: Its return.
            estimate: Its mean estimated value of some of the batch's pairs.
            truth: Their mean true value.
        """
        names = {"regime": self.regime.name, "learner": learner, "trial": self.trial, "updates": updates}
        return names | {"return": score, "estimated_value": estimate, "true_value": truth}
