"""Reinforcement learners, and the measurement of their sample complexity.

A *run* trains one learner from scratch, and its *cost* is the number of steps until its policy is optimal. A
*setting* is one choice of the learner's hyperparameters, and its *sample complexity* is the median cost of its
runs. `learning` makes the measurement, with the learners that `iggp.mdp.registry` names.
"""
