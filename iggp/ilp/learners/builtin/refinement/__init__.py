"""The ways to extend a clause that look best on a sample of its cases.

A *refinement* is a *test*, which is a literal that rules out negatives, after any *openers*, which are literals
that bring in the variables that the test needs. A *scan* tries every affordable literal on a sample, and keeps the
best tests and openers in two *shortlists*.
"""
