"""A dataset's files: `.dat` tasks, the manifest, and triples for other tools."""
