"""The learners that train a network: PPO and DQN, with BRIDGE's settings.

A network has an *output* for each move, and only those of the legal moves are ever read. States that look alike
to it share one *input*, which it works out once for a whole batch. The learners give it the gradient of their loss
by its outputs, so each is written once for every kind of network.
"""
