"""The search for the shortest set of clauses that explains one sub-target.

A *candidate* is a clause with its cover, and a *theory* is a set of candidates. A *guard* is a clause that holds of
all the positives, and of fewer negatives than the empty clause does. `strategy` runs rounds, `covering` picks
theories, `growing` finds one clause, and `simplifying` and `analogies` vary a clause that was found.
"""
