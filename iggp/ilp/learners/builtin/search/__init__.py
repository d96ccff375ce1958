"""The search for the shortest set of clauses that explains one sub-target.

A *candidate* is a clause with the cases that it covers, and is *exact* if none of them is negative. A *theory* is a
set of candidates. A *guard* is a clause that holds of all the positives that are wanted, and a *lead* any clause that
is worth refining. `strategy` runs rounds, `explaining` finds clauses, `simplifying` shortens them, and `selecting`
picks theories. At the end, `layering` may turn a theory into a decision list, and `playability` adds what GDL requires.
"""
