"""A match as files spell it. Its fields are those of our JSON Lines form, to which the other forms are converted."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

import gdl
from gdl import State, Term
from iggp.play.records.record import MatchRecord
from iggp.runtime.errors import InputError

FORMAT = 1

_PIECE = re.compile(r"\([^()]*\)|[()]|[^\s()]+")
_Text: TypeAlias = str | int
"""A term in KIF. A numeral may be written as a number."""
_Terms: TypeAlias = list[_Text] | str
"""Terms in a list, or one after another in one text."""
_Goals: TypeAlias = list[int | None] | dict[str, int | None]
Item = TypeVar("Item")
Converted = TypeVar("Converted")


class Transcript(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields of a `MatchRecord`. What is given for each role is a list in their order, or an object by role."""

    format: Annotated[int, msgspec.Meta(ge=1)] | None = None
    game: str = ""
    roles: list[_Text] = []
    players: list[str] | dict[str, str] = []
    finished: bool | None = None
    goals: _Goals = []
    moves: list[list[_Text] | dict[str, _Text]]
    states: list[_Terms] = []
    legal: list[list[_Terms] | dict[str, _Terms]] = []
    goal_history: list[_Goals] = []
    percepts: list[list[_Terms] | dict[str, _Terms]] = []

    def record(self, origin: str) -> MatchRecord:
        """Return the match, which messages call `origin`. Raises `InputError` if its fields do not fit together."""
        try:
            named = [list(row) for row in (*self.moves[:1], self.goals) if isinstance(row, dict)]
            roles = tuple(map(_term, self.roles)) or tuple(map(_term, named[0] if named else ()))

            def of_roles(
                row: list[Item] | dict[str, Item], convert: Callable[[Item], Converted], *lacking: Item
            ) -> tuple[Converted, ...]:
                return tuple(map(convert, _in_order(row, roles, lacking) if isinstance(row, dict) else row))

            fields: dict[str, Any] = {
                "moves": tuple(of_roles(row, _term) for row in self.moves),
                "states": tuple(State.of(_terms(state)) for state in self.states),
                "players": of_roles(self.players, str, ""),
                "goals": of_roles(self.goals, _same, None),
                "legal": tuple(of_roles(row, _terms, "") for row in self.legal),
                "goal_history": tuple(of_roles(row, _same, None) for row in self.goal_history),
                "percepts": tuple(of_roles(row, _terms, "") for row in self.percepts),
            }
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        return MatchRecord(roles=roles, finished=self.finished, game=self.game, origin=origin, **fields)


def _same(value: int | None) -> int | None:
    return value


def _in_order(row: dict[str, Item], roles: tuple[Term, ...], lacking: tuple[Item, ...]) -> Iterator[Item]:
    """The values of an object by role, in the roles' order. `lacking` holds the value of a role left out, if any."""
    values = {_term(role).lower(): value for role, value in row.items()}
    if not roles:
        raise InputError("some entries name their roles, so 'roles' must list them")
    for role in roles:
        if role.lower() not in values and not lacking:
            raise InputError(f"{role} has no move in {msgspec.json.encode(row).decode()}")
        yield values.pop(role.lower(), *lacking)
    if values:
        raise InputError(f"{min(values)} is not one of the roles {', '.join(roles)}")


@lru_cache(maxsize=1 << 16)
def _term(text: _Text) -> Term:
    try:
        term = gdl.term(str(text))
    except gdl.Error as error:
        raise InputError(
            f"{str(text)[:80]!r} is not a term in KIF, such as (mark 1 2): {error.message:.200}"
        ) from None
    if term.variables():
        raise InputError(f"{term} has a variable, which no fact or move can")
    return term


def _terms(texts: _Terms) -> tuple[Term, ...]:
    return tuple(map(_term, _split(texts) if isinstance(texts, str) else texts))


def _split(text: str) -> Iterator[str]:
    """The text of each top-level term. Most come again and again, so that each need be parsed only once."""
    start, depth = 0, 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] == "(") - (piece[0] == ")")
        if depth <= 0:
            yield text[start : piece.end()]
            start, depth = piece.end(), 0
    if depth:
        yield text[start:]
