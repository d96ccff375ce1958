"""Helpers that the learner defines for itself, since no short search would reach what they say.

A *field* is a property of places, such as holding a player's piece or being empty. A *step* is a static relation
that leads from a place to its neighbours, perhaps in a named direction. `material` finds a game's fields and steps, and
`templates` fills in the general `patterns` with them. `abstracting` makes helpers of the clauses that have been found,
and `positions` of the facts that a few states share.
"""
