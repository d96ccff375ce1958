"""Meta-RL with access to the reward function (Hossain and Silver).

A *family* of *tasks* shares its states, actions and dynamics, and each episode draws a new task. An *approach*
says whether the learner is kept between episodes, and what it is shown of the task's reward: nothing, all of
it, the hidden parameter, or the answers to a few *queries*. The Gymnasium environments are in `envs`.
"""

from iggp.studies.reward_access.families.family import Episodes, Family, Transition
from iggp.studies.reward_access.study import DEFAULT, FULL, RewardAccessSize, run

__all__ = ["DEFAULT", "FULL", "Episodes", "Family", "RewardAccessSize", "Transition", "run"]
