"""Pairing each training game with the game of another dataset that it is tested on."""

from collections.abc import Iterable, Mapping

from iggp.catalogue.builtin import family
from iggp.dataset.atoms import KEYWORDS, by_symbol
from iggp.dataset.folder import Dataset
from iggp.runtime.errors import InputError, unknown

_LEAST_SHARED = 0.5  # of a game's predicates, for another to pass for the same game at another size
_COMMON = {"role", *(name for name, _ in KEYWORDS)}


def partners(games: Iterable[str], train: Dataset, test: Dataset, given: Mapping[str, str]) -> dict[str, str]:
    """Return the partner in `test` of each of these `games` of `train`.

    A partner is the one that is `given`; or else the same game, at whatever size; or else, if each dataset has only
    one game, that one. Where both datasets have the same several sizes, each is paired with itself.

    Raises:
        InputError: If a name is unknown, a game has no partner or several, or the two use other names for things.
    """
    for game, partner in given.items():
        for name, dataset in (game, train), (partner, test):
            if name not in dataset.games:
                raise unknown(f"game of {dataset.folder}", name, dataset.games)
    found = {game: given.get(game) or _partner(game, train, test) for game in games}
    for game, partner in found.items():
        _check_names(train, game, test, partner)
    return found


def _partner(game: str, train: Dataset, test: Dataset) -> str:
    sizes = [other for other in test.games if family(other) == family(game)]
    if game in sizes and set(sizes) <= set(train.games):
        return game
    if len(sizes) == 1 or len(train.games) == len(test.games) == 1:
        return (sizes or test.games)[0]
    if sizes:
        choices = " or ".join(sizes)
        raise InputError(f"{game} could be tested on {choices}: say which, as in --pair {game}={sizes[-1]}")
    advice = f"leave it out by naming the others with --game, or give its partner with --pair {game}=NAME"
    raise InputError(f"{test.folder} has no game to test {game} on: {advice}")


def _check_names(train: Dataset, game: str, test: Dataset, partner: str) -> None:
    """Refuse a pair on which every program would fail for its names alone."""
    ours, theirs = _predicates(train, game), _predicates(test, partner)
    if len(ours & theirs) < _LEAST_SHARED * min(len(ours), len(theirs)):
        raise InputError(
            f"{game} cannot be tested on {partner} of {test.folder}, which lacks {len(ours - theirs)} of its "
            f"{len(ours)} predicates, such as {min(ours - theirs)}. If they are one game, generate both with "
            "--rename and the same --seed, or both without --rename"
        )


def _predicates(dataset: Dataset, game: str) -> set[str]:
    """The game's own names for the flat predicates of its statics and its states."""
    files = (file for file in dataset.files if file.game == game)
    task = dataset.read(*min(files, key=lambda file: (file.target != "terminal", file.split != "test")))
    return {name.lower() for name, _ in by_symbol([*task.statics, *task.facts])} - _COMMON
