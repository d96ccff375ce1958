"""What the studies' torch learners share: networks, a replay buffer, saving, and the baselines of stable-baselines3.

Its modules need the `learn` extra. Continuous actions lie from -1 to 1 throughout.
"""
