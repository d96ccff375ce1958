"""Reading recorded matches, and sorting them by game."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from iggp.catalogue.lookup import Source
from iggp.play.records.files import read_matches, with_terms
from iggp.play.records.record import MatchRecord
from iggp.runtime.errors import InputError

Match: TypeAlias = str | PathLike[str] | MatchRecord
"""A file of matches, or one match."""

_UNNAMED = "matches"
_LONGEST = 100  # characters of a name


def matches_by_game(
    matches: Match | Iterable[Match], sources: Sequence[Source]
) -> dict[str, list[MatchRecord]]:
    """Read some matches, and return those of each game, by its name.

    Args:
        matches: One file or record, or several.
        sources: The games whose rules were given. If there is one, it gets every match. If there is none,
            the matches name their games, and those that name none are of one game, called after their first file.

    Raises:
        InputError: If a file is not a record, if there is no match, or if several games and the matches do not pair up.
    """
    found, unnamed = defaultdict(list), ""
    games = [source.name for source in sources]
    spellings = {
        each.lower(): source.name for source in sources for each in (_safe(source.origin), source.name)
    }
    for each in [matches] if isinstance(matches, str | PathLike | MatchRecord) else matches:
        if not isinstance(each, str | PathLike | MatchRecord):
            raise InputError(f"matches must be paths or iggp.MatchRecords, not {each!r:.80}")
        for record in [with_terms(each)] if isinstance(each, MatchRecord) else read_matches(each):
            if not (record.game or unnamed):
                unnamed = _UNNAMED if isinstance(each, MatchRecord) else Path(each).stem
            name = games[0] if len(games) == 1 else _safe(record.game or unnamed)
            if games and name.lower() not in spellings:
                raise record.error(
                    f"it is a match of {name}, which is not among the games {', '.join(games)}"
                )
            found[spellings.setdefault(name.lower(), name)].append(record)
    if not found:
        raise InputError("give at least one match")
    if lacking := [game for game in games if game not in found]:
        raise InputError(f"none of the matches is of {', '.join(lacking)}")
    return found


def _safe(game: str) -> str:
    """A name for a game that is safe in a file name. A record may call its game by the path of its rules."""
    return re.sub(r"^-|[^\w-]", "_", re.sub(r".*[/\\]|\.[A-Za-z]+$", "", game))[:_LONGEST] or _UNNAMED
