"""Exact play on a game's graph: one role against all the others, who act together to hold its goal value down."""
