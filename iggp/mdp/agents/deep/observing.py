"""What a network is shown of an MDP's states."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from iggp.mdp.agents.deep.network import Design, Network
from iggp.mdp.agents.deep.perceptron import Perceptron
from iggp.mdp.table import MDP
from iggp.runtime import arrays

MakeNetwork: TypeAlias = Callable[[Design, np.random.Generator], Network]


def networks_for(mdp: MDP) -> MakeNetwork:
    """Return a function that makes untrained networks for `mdp`."""
    states = np.arange(mdp.num_states)
    if not (mdp.labels and mdp.labels.facts):
        return partial(Perceptron, sparse.csr_array(sparse.eye_array(len(states), dtype=np.bool_)), states)
    blocks = []
    for block in arrays.blocks((len(states), len(mdp.labels.facts) + mdp.num_moves)):
        legal = np.zeros((len(states[block]), mdp.num_moves), np.bool_)
        np.put_along_axis(legal, mdp.move_ids[block], True, axis=1)
        blocks.append(sparse.csr_array(np.hstack([mdp.labels.features(states[block]), legal])))
    return partial(Perceptron, sparse.vstack(blocks, format="csr"), states)
