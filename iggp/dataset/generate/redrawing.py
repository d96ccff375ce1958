"""Drawing a dataset's examples again with another seed, and all else the same."""

from pathlib import Path
from typing import Any

from iggp.dataset.folder import Dataset
from iggp.dataset.generate.generation import generate
from iggp.dataset.generate.playing import is_our_player
from iggp.dataset.generate.sampling import MATCHES
from iggp.runtime.errors import InputError


def check_redrawable(dataset: Dataset, game: str) -> None:
    """Raise an `InputError` that says why, unless `redraw` can make this game of a dataset again."""
    fault = f"cannot draw new examples of {game}"
    if game not in dataset.manifest:
        raise InputError(f"{fault}: {dataset.folder} has no manifest that says how they were made")
    if dataset.manifest[game].settings.get("sampler") == MATCHES:
        raise InputError(f"{fault}: in {dataset.folder} they come from recorded matches")
    if not is_our_player(player := str(dataset.manifest[game].settings.get("player", "random"))):
        raise InputError(f"{fault}: {player} played them, and code that a manifest names is never run")
    dataset.source(game)


def redraw(dataset: Dataset, game: str, seed: int, out: Path) -> Dataset:
    """Generate one game of a dataset again, in this process, from its stored rules, types and settings.

    A game that was renamed keeps the names that it has, and gets no key.

    Args:
        dataset: The dataset.
        game: One of its games.
        seed: The seed to use in place of the one that it was made with.
        out: The folder of the new dataset.

    Raises:
        InputError: As `check_redrawable` and `generate` do.
    """
    check_redrawable(dataset, game)
    record = dataset.manifest[game]
    options: dict[str, Any] = record.settings | {"seed": seed, "rename": False, "engine": record.engine}
    return generate(dataset.source(game), out, workers=1, **options)
