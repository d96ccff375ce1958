"""Clauses, and what they derive from the training examples, worked out for many examples at a time.

The *database* holds a game's states, moves and statics as numbered relations, with a bit for each fact in each
example. A *word* is 64 of those bits. A *helper* is a relation that the learner defines itself.
"""
