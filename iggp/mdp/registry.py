"""The opponents and the learners, by name. To add one, write its function and give it a row here.

A row names its function as `module:function`, so that the command line can list the choices without importing
NumPy, Numba or PyTorch.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from iggp.runtime.errors import unknown

Row = TypeVar("Row")

DEFAULT_BUDGET = 5_000_000  # steps in one run of a learner
DEFAULT_OPPONENT = "minimax"
DEFAULT_BLIND_OPPONENT = "random"  # in a game with hidden information
OPPONENTS = {
    "seeded": "iggp.mdp.building.opponents:seeded",
    "first": "iggp.mdp.building.opponents:first",
    "minimax": "iggp.mdp.building.opponents:minimax",
    "random": "iggp.mdp.building.opponents:uniform",
}
"""Each function takes an `opponents.Opposition`, and returns the probability of each reply in each state."""
BLIND_OPPONENTS = "first", "random"
"""Those that may play with hidden information. Each draws evenly from moves that it picks by its legal ones alone."""


class Algorithm(NamedTuple):
    """A reinforcement learner, and what it needs."""

    measure: str
    """A function that takes a `learning.LearningTask`, and returns the `Runs` of each setting that it tries."""
    runs: int = 25
    """The default number of runs of each setting."""
    takes_policy: bool = False
    """Whether it can explore with a given policy."""
    needs_determinism: bool = False
    has_network: bool = False
    version: int = 1
    """Is raised when a change alters its figures. Stored results of another version are kept, with a warning."""


LEARNERS = {
    "gorp": Algorithm("iggp.mdp.agents.gorp:measure", takes_policy=True),
    "sqirl": Algorithm("iggp.mdp.agents.sqirl:measure", takes_policy=True),
    "ucb": Algorithm("iggp.mdp.agents.ucb:measure", needs_determinism=True),
    "ppo": Algorithm("iggp.mdp.agents.deep.ppo:measure", runs=5, has_network=True, version=2),
    "dqn": Algorithm("iggp.mdp.agents.deep.dqn:measure", runs=5, has_network=True, version=2),
    "neural-sqirl": Algorithm(
        "iggp.mdp.agents.deep.sqirl:measure", runs=5, takes_policy=True, has_network=True
    ),
}


def look_up(kind: str, name: str, table: Mapping[str, Row]) -> Row:
    """Return the row of `table` with this `name`, or raise an `InputError` that lists the names of this `kind`."""
    if not isinstance(name, str) or name not in table:
        raise unknown(kind, name, table)
    return table[name]
