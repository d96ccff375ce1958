"""Learning benchmarks from a game's rules.

A *task* is a game and one *target*: `goal`, `legal`, `next` or `terminal`. Its examples are *triples* of
background, positive and negative atoms, kept in a train, a validate and a test file. A *dataset* is a folder
of tasks, with the rules and types that they were made from.

The names below the package, such as `iggp.generate`, `iggp.learn` and `iggp.score`, are imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
