"""From the arguments of `generate` to a job for each game."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gdl import ROLE, Engine, Error, read_text
from iggp.catalogue import lookup
from iggp.catalogue.lookup import Source
from iggp.dataset.generate.drafting import GameJob
from iggp.dataset.generate.matches.grouping import Match, matches_by_game
from iggp.dataset.generate.sampling import MATCHES, Settings
from iggp.dataset.typing.inference import static_relations
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checked


def plan(
    games: str | Path | Source | Iterable[str | Path | Source] | None,
    matches: Match | Iterable[Match] | None,
    settings: Settings,
    engine: Engine,
) -> list[GameJob]:
    """Return a job for each game that was given, or else for each that the matches are of.

    Raises an `InputError` if there is none, if the games cannot share a dataset, or if a setting has no use.
    """
    sources = _sources([games] if isinstance(games, str | Path | Source) else list(games or ()))
    if matches is None:
        if not sources:
            raise InputError("name at least one game, or a suite, or give recorded matches")
        return [GameJob(source, settings, engine) for source in sources]
    for name in "episodes", "max_steps", "sampler", "player":
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(f"with recorded matches nothing is played, so {name} cannot be chosen")
    given = {source.name: source for source in sources}
    return [
        GameJob(
            given.get(name, Source(name, "")),
            replace(settings, episodes=len(records), sampler=MATCHES),
            engine,
            records,
            has_rules=name in given,
        )
        for name, records in matches_by_game(matches, sources).items()
    ]


def with_types(planned: list[GameJob], types: str | Path | None) -> list[GameJob]:
    """Return the jobs with the types in a file, if one is given. Raises `InputError` if they are several."""
    if types is None:
        return planned
    if len(planned) > 1:
        raise InputError("a types file serves one game: for several, put each NAME.typ beside its rules")
    return [
        job._replace(source=replace(job.source, types=read_text(types), types_origin=str(types)))
        for job in planned
    ]


def with_hidden(planned: list[GameJob], hide_statics: str | Iterable[str]) -> list[GameJob]:
    """Return the jobs, each set to hide those of the relations that its game has. Raises for one that no game has."""
    names = checked(
        "hide_statics", [hide_statics] if isinstance(hide_statics, str) else hide_statics, list[str]
    )
    if not (hidden := {name.lower() for name in names}):
        return planned
    statics = list(map(_static_names, planned))
    known = set[str]().union(*filter(None, statics))
    if hidden - known and None not in statics:
        raise unknown("static relation", min(hidden - known), sorted(known))
    return [
        job._replace(settings=replace(job.settings, hide_statics=sorted(hidden.intersection(own or ()))))
        for job, own in zip(planned, statics, strict=True)
    ]


def _static_names(job: GameJob) -> set[str] | None:
    """The names of a game's statics in lower case, or None if its rules have an error, which its job will report."""
    with suppress(Error):
        return {
            name.lower() for name, _ in (static_relations(job.source.rulebook()) if job.has_rules else [ROLE])
        }
    return None


def _sources(games: Sequence[str | Path | Source]) -> list[Source]:
    """Each game's text, once. Raises unless they can share a dataset."""
    sources: dict[str, Source] = {}
    for source in _named(games):
        name = source.name
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"a game's name may hold letters, digits, '_' and '-' only, unlike {name!r}")
        first = sources.setdefault(name.lower(), source)
        if lookup.dataset_files(first) != lookup.dataset_files(source):
            raise InputError(
                f"{first.origin} and {source.origin} would both be named {name} in one dataset: "
                "give one another name, as in NAME=FILE"
            )
    return list(sources.values())


def _named(games: Sequence[str | Path | Source]) -> Iterator[Source]:
    """Each game's text. Files of one name that hold different games are named after their folders."""
    sources = [game if isinstance(game, Source) else lookup.source(game) for game in games]
    texts = Counter(name for name, _ in {(source.name.lower(), source.text) for source in sources})
    for game, source in zip(games, sources, strict=True):
        is_file = not isinstance(game, Source) and Path(game) == Path(source.origin) and Path(game).is_file()
        if is_file and texts[source.name.lower()] > 1:
            source = replace(source, name=lookup.safe_name(Path(source.origin).resolve().parent.name))
        yield source
