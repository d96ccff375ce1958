"""Independent random streams that all come from one seed, and are the same on every machine."""

import zlib

import numpy as np


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return a random stream that depends only on the seed and on what the stream is for.

    Args:
        seed: The run's seed, which is not negative.
        *purpose: Names and numbers that tell this stream from the run's others, such as `"tasks", trial`.

    Returns:
        A new generator. Drawing from it has no effect on the stream of any other purpose.
    """
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def seed_for(seed: int, *purpose: str | int) -> int:
    """Return a 32-bit seed from the stream of `generator(seed, *purpose)`, for code that takes no generator."""
    return int(generator(seed, *purpose).integers(2**32))
