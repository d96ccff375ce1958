"""Making tabular MDPs from games and from emulators.

In a game, the *agent* is the role that the MDP is for, *chance* is the role named `random`, and the other roles
are its *opponents*. `joint_moves` splits each edge of the game's graph into their three parts. `opponents` and
`minimax` fix the opponents' strategy, `dynamics` works out where each of the agent's moves then leads, and
`games` makes the tables. `consolidation` merges equivalent states, and `recipes` joins it all for the command
line.
"""
