"""BRIDGE's analyses of an MDP, and its bounds on sample complexity."""
