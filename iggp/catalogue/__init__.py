"""The games that have names: the built-in ones, the published suite, and fresh ones.

A *source* is a game as text, with its types. A *suite* is a named list of games. A built-in game may take a *size*,
which gives a value to each of its *dimensions*. `lookup` finds the source for a name, `builtin` and `sizes` make
the built-in games, `published` and `fetching` know and download the published ones, and `fresh` generates its own.
"""
