"""Batch RL and batch-constrained Q-learning (Fujimoto, Meger and Precup, arXiv 1812.02900).

A *behaviour* fills a *batch* of transitions in one of several *regimes*, and a learner must do with that batch
alone. *Extrapolation error* is what it gets wrong about its own policy's values, because the batch differs from
what that policy would meet. A *batch-constrained* learner keeps to the batch's pairs. The learners that need
torch are in `continuous` and `discrete`, and are imported only when `BCQ` or `DiscreteBCQ` is asked for.
"""

from typing import TYPE_CHECKING

from iggp.runtime.errors import require
from iggp.studies.batch.dataset import Recording as Recording
from iggp.studies.batch.dataset import from_dataset as from_dataset
from iggp.studies.batch.regimes import CONCURRENT as CONCURRENT
from iggp.studies.batch.regimes import FINAL_BUFFER as FINAL_BUFFER
from iggp.studies.batch.regimes import IMITATION as IMITATION
from iggp.studies.batch.regimes import IMPERFECT as IMPERFECT
from iggp.studies.batch.regimes import MIXED as MIXED
from iggp.studies.batch.study import DEFAULT as DEFAULT
from iggp.studies.batch.study import FULL as FULL
from iggp.studies.batch.study import run as run
from iggp.studies.batch.tabular import BCQL as BCQL
from iggp.studies.batch.tabular import QLearning as QLearning
from iggp.studies.batch.tabular import collect as collect
from iggp.studies.batch.theory import extrapolation_error as extrapolation_error
from iggp.studies.batch.transitions import Batch as Batch

if TYPE_CHECKING:
    from iggp.studies.batch.continuous import BCQ as BCQ
    from iggp.studies.batch.discrete import DiscreteBCQ as DiscreteBCQ
else:

    def __getattr__(name: str) -> type:
        if module := {"BCQ": "continuous", "DiscreteBCQ": "discrete"}.get(name):
            return getattr(require(f"{__name__}.{module}", "learn"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
