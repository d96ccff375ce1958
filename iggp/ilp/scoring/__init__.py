"""Judging an answer: its score on a task's examples, and its comparison with the true rules.

An *answer* is a program or a list of predictions. `answers` reads either from a file, `predictions` finds the atoms
that it says hold, and `scores` counts those against the labels. A task is *solved* if no atom is wrong.
`comparison` looks for a reachable state in which a program differs from the game's rules, and gives a *verdict*.
`assembly` makes a whole game from four programs.
"""
