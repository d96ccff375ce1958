"""Datasets from recorded matches.

`grouping` reads the records and says which game each is of. `dealing` makes their states and steps into examples.
Where there are no rules to label those, `observing` takes the labels from what the records show.
"""
