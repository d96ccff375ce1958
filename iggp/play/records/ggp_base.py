"""The JSON in which ggp-base keeps a match."""

from typing import Any

import msgspec

from iggp.play.records.transcript import Transcript

_OWN_FIELDS = {"matchId", "isCompleted", "startClock", "goalValues"}


class _GgpBaseMatch(msgspec.Struct, rename="camel"):
    moves: list[list[str]]
    states: list[str] = []
    roles: list[str] = []
    game_name: str = ""
    player_names_from_host: list[str] = []
    is_completed: bool | None = None
    goal_values: list[int | None] = []
    goal_history: list[list[int | None]] = []
    legal_moves: list[list[list[str]]] = []


def is_ggp_base(value: Any) -> bool:
    """Return whether a JSON value has a field that ggp-base writes and our own form lacks."""
    return isinstance(value, dict) and not _OWN_FIELDS.isdisjoint(value)


def from_ggp_base(value: Any) -> Transcript:
    """Return the match in a JSON value. Raises `msgspec.ValidationError` if it has another shape."""
    match = msgspec.convert(value, _GgpBaseMatch, strict=False)
    legal = match.legal_moves
    if (
        legal[:1] == legal[1:2] or len(legal) == len(match.moves) + 2
    ):  # the first state's entry is written twice
        legal = legal[1:]
    fields = {
        "game": match.game_name,
        "roles": match.roles,
        "players": match.player_names_from_host,
        "finished": match.is_completed,
        "goals": match.goal_values,
        "moves": match.moves,
        "states": [state.strip().removeprefix("(").removesuffix(")") for state in match.states],
        "legal": legal,
        "goal_history": match.goal_history,
    }
    return msgspec.convert(fields, Transcript)
