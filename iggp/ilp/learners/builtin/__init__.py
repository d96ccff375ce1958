"""The built-in learner, which finds short first-order rules for one task, or for all the tasks of a game together.

A *sub-target* is one flat predicate of a task, such as `legal_mark/3`. A *case* is one of its atoms in one training
example, and a clause's *cover* is the set of cases that it derives. A clause may have *exceptions*, which are
clauses too, and are printed as a negated helper. A *length* is a description length, in bits.

`learning` has the public functions, and `adapter` serves `evaluate`. Both call `searching`, which has `printing` write
the result as Prolog. Each folder builds on those after it:

- `search` finds sets of clauses, in rounds;
- `invention` defines helpers;
- `features` proposes clauses for a sample of cases;
- `logic` works out what a clause derives, and how long it is.
"""
