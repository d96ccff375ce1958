"""The table of samplers. A sampler chooses a game's examples and deals them into train, validate and test."""

from collections.abc import Callable

import numpy as np

from gdl import Game
from iggp.dataset.generate.covering import cover
from iggp.dataset.generate.sampling import Dealt, Settings, sample_uniformly

SAMPLERS: dict[str, Callable[[Game, Settings, np.random.Generator], Dealt]] = {
    "uniform": sample_uniformly,
    "covering": cover,
}
"""Each sampler by its name. It is called with the game, the dataset's settings and the source of all choices."""
