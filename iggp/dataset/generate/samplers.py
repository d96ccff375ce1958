"""The table of samplers. A sampler chooses a game's examples and deals them into train, validate and test."""

from collections.abc import Callable

from iggp.dataset.generate.covering import cover
from iggp.dataset.generate.sampling import Dealt, sample_uniformly

SAMPLERS: dict[str, Callable[..., Dealt]] = {
    "uniform": sample_uniformly,
    "covering": cover,
}
"""Each sampler by its name. It is called with the game, the dataset's settings and the source of all choices.

If a player has played the episodes, they come as a fourth argument.
"""
