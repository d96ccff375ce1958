"""The built-in learner, which finds short first-order rules with constants, negation and invented helpers.

A *sub-target* is one flat predicate of a task, such as `legal_mark/3`. A *case* is one of its atoms in one training
example, and a clause's *cover* is the set of cases that it derives. A clause may have *exceptions*, which are
clauses too, and are printed as a negated helper.

`learning` is the entry point, `searching` shares out the time, `adapter` serves `evaluate`, and `printing` writes the
result as Prolog. Of the folders, `search` chooses sets of clauses, `features` finds clauses for a sample of cases,
`invention` defines helpers, and `logic` works out what a clause derives.
"""
