"""Making a dataset from games' rules.

A *sampler* chooses a game's states and moves, and deals them into the splits. *Labelling* turns them into tasks. A
game's files are *drafts* until all are written, and `output` then moves them into place. A *gap* is a sentence on
what the examples cannot show. `generation` is the entry point, `planning` makes a job for each game, and `drafting`
runs these steps for one. With `playing` the episodes are a player's, and with `matches` records replace the sampler.
"""
