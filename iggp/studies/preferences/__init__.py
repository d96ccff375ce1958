"""Learning optimal advantage from preferences, and mistaking it for reward (Knox et al., arXiv 2310.02456).

A *segment* is a few steps in a *world*, and a *pair* of them has a *label* that says which is preferred. Labels
come from *regret*, but the table *g* is fitted as if they came from the sum of rewards, and so comes to estimate
the optimal advantage. The *greedy* learner takes each state's best action by g. The *as-reward* learner plans
with g as its reward. The *regret* learner assumes the right model, and recovers a reward.
"""

from iggp.studies.preferences.gridworlds import Cell as Cell
from iggp.studies.preferences.gridworlds import Gridworld as Gridworld
from iggp.studies.preferences.gridworlds import Weights as Weights
from iggp.studies.preferences.gridworlds import delivery_world as delivery_world
from iggp.studies.preferences.learners.fitting import PRIOR as PRIOR
from iggp.studies.preferences.learners.fitting import fit as fit
from iggp.studies.preferences.learners.fitting import fit_with_prior as fit_with_prior
from iggp.studies.preferences.learners.from_file import learn_from as learn_from
from iggp.studies.preferences.learners.regret import fit_reward as fit_reward
from iggp.studies.preferences.pairfile import read_pairs as read_pairs
from iggp.studies.preferences.pairfile import write_pairs as write_pairs
from iggp.studies.preferences.segments import Pairs as Pairs
from iggp.studies.preferences.segments import Segments as Segments
from iggp.studies.preferences.segments import label as label
from iggp.studies.preferences.segments import sample_segments as sample_segments
from iggp.studies.preferences.study import DEFAULT as DEFAULT
from iggp.studies.preferences.study import FULL as FULL
from iggp.studies.preferences.study import run as run
from iggp.studies.preferences.world import World as World
