"""What all commands share: errors, files, run folders, parallel jobs, seeds and processes under limits.

A *run folder* is a folder that one command writes to, as `docs/reference/run-folders.md` describes for users. Its
*journal* lists the files that the command made, with their checksums. A *record* is a JSON file, such as `run.json`,
that says how they were made. A *job* is one argument for a pure function, which any process can run.
"""
