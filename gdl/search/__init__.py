"""Finding reachable states in which a condition holds, or proving that there are none.

There are two entry points. `find_examples` finds states and steps that test a game's rules, and a `Comparer` looks
for one on which other rules differ from them. `examples` also labels given
examples with their percepts and with the mutants that they refute.

A *probe* is a condition on a state, or on a state and a joint move. A *monitor* is some probes as one circuit. A
*witness* is a reachable state in which a probe holds, and its *trace* is the moves that lead to it. A *tree* holds
states, each with the move that first reached it. A *strategy* grows a tree, and yields what is new in batches, each
of which is an *expansion*. A *mutant* is the rules with one mistake.

All budgets are counted in states and moves, never in seconds, so a result depends on the seed alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
