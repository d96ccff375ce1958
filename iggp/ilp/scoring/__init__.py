"""Judging an answer: its score on a task's examples, and its comparison with the true rules.

An *answer* is a program or a list of predictions, which may be `probabilities`. `answers` reads either from a file
and `rows` from Python. `predictions` finds the atoms that it says hold, with `sandbox` for a program in Python, and
`counting` counts those against the labels. `scores` joins these steps, for a task or for a folder in the layout of
`popper`. A task is *solved* if no atom is wrong. A program's `size` is its number of literals.

`comparison` looks for a reachable state in which a program, or one of `predictors`, differs from the game's rules,
and gives a *verdict*. `assembly` makes a whole game from a program for each target.
"""
