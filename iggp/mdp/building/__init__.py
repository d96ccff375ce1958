"""Making tabular MDPs from games and from emulators.

In a game, the *agent* is the role that the MDP is for, *chance* is the role named `random`, and the other roles
are its *opponents*. `opponents` fixes their strategy, `dynamics` works out where each of the agent's moves then
leads, and `games` makes the tables. With hidden information, `worlds` lists all that can happen, `beliefs` what the
agent can believe of it, and `information` the steps between its information states. `consolidation` merges
equivalent states, and `recipes` joins it all for the command line.
"""
