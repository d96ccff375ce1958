"""BRIDGE's test of the effective horizon, on games: which bound says how hard an MDP is to learn?

Each game has several *variants*: its base MDP against a fixed opponent, that MDP with shaped rewards, and MDPs against
opponents from minimax to random (`variants`). A *predictor* is a number of steps that is worked out from an MDP's
table. `learners` measures the steps that learning really takes, `jobs` does both for a game, and `measures` sets one
against the other. The variants of a game are not independent, so the unit of every claim is a game.
"""

from iggp.studies.horizon.study import DEFAULT, FULL, run

__all__ = ["DEFAULT", "FULL", "run"]
