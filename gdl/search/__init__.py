"""Finding reachable states in which a condition holds, or proving that there are none.

A *probe* is a condition on a state, or on a state and a joint move. A *gauge* is some probes as one circuit.
A *tree* holds states, each with the move that first reached it. A *strategy* grows a tree, and yields what is new
as *batches*. A *hunt* passes batches through a gauge, and keeps a *line* of play to each state that it wants.
All budgets are counted in states and moves, never in seconds, so a result depends on the seed alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
