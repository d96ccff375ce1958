"""Making a dataset from games' rules.

A *sampler* chooses a game's states and moves, and deals them into the splits. *Labelling* turns them into tasks. A
game's files are *drafts* until all are written, and `output` then moves them into place. A *gap* is a sentence on
what the examples cannot show. `generation` plans a job for each game, and `drafting` runs these steps for one. With
`matches`, recorded play takes the place of a sampler.
"""
