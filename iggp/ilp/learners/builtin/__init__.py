"""The built-in learner: short first-order rules with constants, negation and invented helpers.

The *world* holds the background as relations, with a bit for each fact in each training example. A *case* is
one atom of a sub-target in one example, and a clause's *cover* is the set of cases that it derives. A clause
grows by *steps*: a *test*, after any *openers* that bring in the variables that it needs. A clause may have
*exceptions*, which are clauses too, and are printed as a negated helper.

From the top: `learning` shares out the time, `strategy` divides a sub-target, `covering` picks sets of clauses,
`search` grows one clause, `steps` proposes how, and `scanning` and `matching` are the kernels.
"""
