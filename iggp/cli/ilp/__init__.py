"""The commands that lead from a dataset to a table of results for ILP learners."""
