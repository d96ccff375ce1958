"""What every command that fills a folder shares. `docs/run-folders.md` describes it for users.

A *run folder* is a folder that one command writes to. Its *journal* lists the files that the command made,
with their checksums. A *record* is a JSON file, such as `run.json`, that says how they were made.
"""
