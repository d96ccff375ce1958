"""Finding clauses for a sample of cases, as conjunctions of features.

An *opener* is a literal that brings in new variables, such as a successor or the move that was made. It is
*determinate* if it has at most one match in each case. A *feature* is a test of the variables, together with the
openers that it needs. A *frame* is a table with a row for each case, or for each match of an opener that is not
determinate, and it has a bit for each feature in each row.
"""
