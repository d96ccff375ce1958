"""The learners that train a network: PPO, DQN and SQIRL, with BRIDGE's settings.

A network has an *output* for each move, and only those of the legal moves are ever read. Its *view* is what it is
shown of a state: the facts, the screen or the state's number. States that look alike share one *input*, which is
worked out once for a whole batch. The learners give a network the gradient of their loss by its outputs, so each is
written once for the perceptron and for the convolutional network.
"""
