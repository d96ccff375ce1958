"""The ways in which a batch comes about."""

from typing import NamedTuple


class Regime(NamedTuple):
    """A way to make a batch: who acts, and how much it explores."""

    name: str
    learning: bool
    """Whether the batch is all that the behaviour saw while it learned. If not, it comes from an expert."""
    epsilon: float
    """The chance of a uniform action, where actions are discrete."""
    noise: float = 0.0
    """The standard deviation of the Gaussian noise on a continuous action, as a share of its bound."""
    uniform: float = 0.0
    """The chance of a uniform action, where actions are continuous."""
    clean: float = 0.0
    """The chance that a whole episode is played without exploring."""
    growing: bool = False
    """Whether the learners see the batch grow step by step, as the behaviour did."""
    max_steps: int = 1_000_000

    def visible(self, steps: int, done: int, updates: int) -> int:
        """Return how many of a batch's `steps` a learner may sample from, once it has `done` some of its `updates`."""
        return max(1, steps * done // updates) if self.growing else steps


FINAL_BUFFER = Regime("final-buffer", True, epsilon=0.5, noise=0.5)
"""The batch is everything that the behaviour saw while it learned, with much exploration."""
CONCURRENT = Regime("concurrent", True, epsilon=0.1, noise=0.1, growing=True)
"""The learners see the batch grow as the behaviour does, with little exploration."""
IMITATION = Regime("imitation", False, epsilon=0.0)
"""The batch is an expert's play."""
IMPERFECT = Regime("imperfect", False, epsilon=0.3, noise=0.3, uniform=0.3, max_steps=100_000)
"""The batch is an expert's play, with noise."""
MIXED = Regime("mixed", False, epsilon=0.2, clean=0.2)
"""As in the discrete BCQ paper, the batch is an expert's play, with noise in all but a fifth of the episodes."""
DATASET = Regime("dataset", False, epsilon=1.0)
"""A batch that comes ready made, from random play."""

REGIMES = FINAL_BUFFER, CONCURRENT, IMITATION, IMPERFECT
