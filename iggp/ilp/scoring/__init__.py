"""Judging an answer: its score on a task's examples, and its comparison with the true rules."""
