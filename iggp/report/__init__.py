"""Figures, HTML and LaTeX, made from tables of results.

`figures` has what every figure shares, and `bounds` draws the results of MDP analyses. The rest is the report of an
ILP run: `totals` and `significance` work out its numbers, `summary` and `sections` turn them into tables of text,
`page`, `curves` and `latex` show those, and `results` writes the files. An *entry* is a learner with one size and
noise of training set. A task is *sound* unless its labels make it *degenerate*, as when it has no positives.
"""
