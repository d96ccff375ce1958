"""Tabular MDPs: built from games and emulators, solved, analysed as in BRIDGE, and learned.

An MDP has S *states* and A *actions*, and starts in state 0. A state and an action make a *pair*. A pair has
one *outcome*, a next state and a reward, or up to K of them if the MDP is stochastic. An episode lasts until an
outcome is `END`, or for the *horizon* of T steps. A *node* is a state at one step of an episode.

`table` defines the MDP, `npz` stores it, and `registry` names the opponents and the learners. The subpackages
make MDPs (`building`), solve them (`solving`), say how hard they are (`bridge`), learn them (`agents`), offer
them as environments (`envs`), and keep the results for many files (`runs`).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
