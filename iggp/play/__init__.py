"""Players of a game, and matches between them.

A *player* chooses the moves of a role. *Chance* is the role named `random`, which nobody plays.
"""
