"""What a network is shown of an MDP's states, and which kind of network that takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from iggp.mdp.agents.deep.network import Design, Network
from iggp.mdp.agents.deep.perceptron import Perceptron
from iggp.mdp.table import MDP
from iggp.runtime import arrays
from iggp.runtime.arrays import Bools, Bytes
from iggp.runtime.errors import require, unknown

MakeNetwork: TypeAlias = Callable[[Design, np.random.Generator], Network]

_SMALLEST_PICTURE = 36  # the side that the three convolutions need
_GRID_CODES = 11, 6, 4  # how many objects, colours, and states or directions a cell of MiniGrid can have


def choose_view(mdp: MDP, wanted: str | None) -> str:
    """Return the `wanted` view of `mdp`, or by default the first that it has of "facts", "screen" and "state".

    Raises `InputError` if the MDP has no such view, or that needs torch and it is not installed.
    """
    views = ["facts"] if mdp.labels and mdp.labels.facts else []
    images = mdp.screens.images if mdp.screens and mdp.screens.images.shape[3] == len(_GRID_CODES) else None
    if images is not None and (_are_pictures(images) or (images < _GRID_CODES).all()):
        views.append("screen")
    views.append("state")
    if (view := wanted or views[0]) not in views:
        raise unknown("observation for this MDP", view, views)
    if view == "screen" and images is not None and _are_pictures(images):
        require("torch", "learn")
    return view


@contextmanager
def networks_for(mdp: MDP, view: str) -> Iterator[MakeNetwork]:
    """Yield a function that makes untrained networks for a `view` that `mdp` has. Use them inside the block."""
    states, labels, screens = np.arange(mdp.num_states), mdp.labels, mdp.screens
    if view == "screen" and screens and _are_pictures(screens.images):
        from iggp.mdp.agents.deep.convolutional import Convolutional, one_thread, shrunk

        with one_thread():
            yield partial(Convolutional, shrunk(screens.images), screens.mapping)
    elif view == "screen" and screens:
        grids = _stacked(lambda block: _cell_codes(screens.images[block]), len(screens.images))
        yield partial(Perceptron, grids, screens.mapping)
    elif view == "facts" and labels:

        def facts_and_legal_moves(block: slice) -> Bools:
            legal = np.zeros((len(states[block]), mdp.num_moves), np.bool_)
            np.put_along_axis(legal, mdp.move_ids[block], True, axis=1)
            return np.hstack([labels.features(states[block]), legal])

        yield partial(Perceptron, _stacked(facts_and_legal_moves, len(states)), states)
    else:
        yield partial(Perceptron, sparse.csr_array(sparse.eye_array(len(states), dtype=np.bool_)), states)


def _are_pictures(images: Bytes) -> bool:
    return bool(min(images.shape[1:3]) >= _SMALLEST_PICTURE)


def _cell_codes(grids: Bytes) -> Bools:
    """For each grid, whether each of its cells has each code other than 0."""
    planes = [grids[..., [channel]] == np.arange(1, count) for channel, count in enumerate(_GRID_CODES)]
    return np.concatenate(planes, axis=-1).reshape(len(grids), -1)


def _stacked(features: Callable[[slice], Bools], count: int) -> sparse.csr_array:
    """The `features` of `count` inputs, of which only a block at a time is dense."""
    blocks = arrays.blocks((count, features(slice(1)).size))
    return sparse.vstack([sparse.csr_array(features(block)) for block in blocks], format="csr")
