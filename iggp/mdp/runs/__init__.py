"""Analysing and learning many MDP files, and keeping the results.

A piece of *work* is one analysis, or one learner's measurement, of one MDP. `batch` plans and runs it,
`outputs` puts what it found in BRIDGE's terms, and `results` keeps a *record* of each piece in the folder.
"""
