"""The players, by name. To add one, write a subclass of `Player` and give it a row here."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

from iggp.play.players import FunctionPlayer, Player, RandomPlayer
from iggp.play.searching import MinimaxPlayer, TreeSearchPlayer
from iggp.runtime import plugins
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import NonNegative, checked, checks_options

PLAYERS: dict[str, Callable[..., Player]] = {
    "random": RandomPlayer,
    "minimax": MinimaxPlayer,
    "mcts": TreeSearchPlayer,
}
"""Each takes the player's name, a seed, and its settings as keywords."""

PlayerSpec: TypeAlias = str | Player | Callable[..., str]


@checks_options
def player(spec: PlayerSpec, *, seed: int = 0) -> Player:
    """Return a player.

    Args:
        spec: `random`, `minimax` or `mcts`, perhaps with settings, as in `mcts:seconds=0.05` or
            `mcts:simulations=500,exploration=1`. Or a function of a game, a state and a role that returns a move.
            Or a `Player`, which is returned as it is. `python:FILE.py:NAME` and `python:MODULE:NAME` name either of
            the last two.
        seed: What decides its random choices.

    Returns:
        The player.

    Raises:
        InputError: If there is no such player, or a setting is wrong.
    """
    checked("seed", seed, NonNegative)
    if isinstance(spec, Player):
        return spec
    if callable(spec):
        return FunctionPlayer(spec, getattr(spec, "__name__", type(spec).__name__))
    if not isinstance(spec, str):
        raise InputError(
            f"a player is a name, a function or a Player, not a {type(spec).__name__}: "
            "to play a trained model, pass it to as_player of its environment"
        )
    kind, _, rest = spec.partition(":")
    kind = kind.strip().lower()
    if kind == "python":
        found = _load(rest)
        return found if isinstance(found, Player) else FunctionPlayer(found, spec)
    if kind not in PLAYERS:
        raise unknown("player", spec, [*PLAYERS, "python:FILE.py:NAME"])
    settings = dict(map(_setting, rest.split(","))) if rest.strip() else {}
    try:
        inspect.signature(PLAYERS[kind]).bind(spec, seed, **settings)
    except TypeError:
        raise InputError(f"the player {kind} does not take {', '.join(settings)}") from None
    return PLAYERS[kind](spec, seed, **settings)


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().lower(), int(value) if value.strip().isdecimal() else float(value)
    except ValueError:
        raise InputError(
            f"a player's setting is a name and a number, such as seconds=0.05, not {text!r}"
        ) from None


def _load(name: str) -> Any:
    """The function or the `Player` that `FILE.py:NAME` or `MODULE:NAME` names."""
    try:
        found = plugins.load(name)
    except (ImportError, AttributeError, OSError, ValueError) as error:
        raise InputError(f"cannot find the player python:{name}: {error}") from None
    if not (callable(found) or isinstance(found, Player)):
        raise InputError(f"the player python:{name} is not a function or a Player")
    return found
