"""A dataset's files: `.dat` tasks, the manifest, and triples for other tools.

A `.dat` file is a series of *sections*. Each has a heading, one atom a line, and `---`. The *manifest* has a
*record* for each game, which says how it was made.
"""
