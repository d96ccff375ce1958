"""Planning in learned rules: how good is the optimal policy of a learned game, when it plays the true one?

A *model* is four programs, assembled into a game. Its *plan* is the optimal policy of that game's MDP. A plan's
*scaled return* in the true game is 1 if it is optimal there, and 0 if it is no better than random play.
"""

from iggp.studies.learned_game.study import DEFAULT, FULL, run

__all__ = ["DEFAULT", "FULL", "run"]
