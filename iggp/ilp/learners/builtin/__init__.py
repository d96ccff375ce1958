"""The built-in learner, which finds short first-order rules with constants, negation and invented helpers.

A *sub-target* is one flat predicate of a task, such as `legal_mark/3`. A *case* is one of its atoms in one training
example, and a clause's *cover* is the set of cases that it derives. A clause may have *exceptions*, which are
clauses too, and are printed as a negated helper. A *price* is a description length, in units of one plain literal.

`learning` is the entry point and shares out the time, `adapter` serves `evaluate`, and `printing` writes the result
as Prolog. Each folder builds on the one after it: `search` finds sets of clauses, `refinement` proposes how to
extend one clause, and `coverage` works out what a clause derives.
"""
