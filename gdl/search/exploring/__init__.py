"""Reaching many states of a game with no particular aim."""
