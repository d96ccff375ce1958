"""Analysing and learning many MDP files, and keeping the results."""
