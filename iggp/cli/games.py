"""`iggp games` and `iggp fetch`: what there is to play, and getting the published suite."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

import iggp
from iggp.cli.console import print_table, progress_bar
from iggp.runtime.errors import InputError


def games(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help="A game whose rules to print.", show_default=False)
    ] = None,
) -> None:
    """List the games that have names, or print one game's rules."""
    if game is None:
        _list_games()
        return
    found = iggp.source(game)
    print(found.text.rstrip("\n"))
    if found.starts:
        print(f"{game} also has {len(found.starts)} start states, which are kept apart", file=sys.stderr)


def _list_games() -> None:
    from iggp.catalogue import builtin, published
    from iggp.catalogue.fresh.names import LEVELS, FreshName
    from iggp.catalogue.sizes import SIZED

    print_table(["game", "players", "about"], ([name, *builtin.describe(name)] for name in builtin.names()))
    print("\nA size follows the name, as in connect_four:columns=5,rows=4\n")
    print_table(["game", "usual size (and limits)"], SIZED.items())
    print(
        f"\nFresh games are named like {FreshName(3, 17)}, with a level from 1 to {LEVELS[-1]} and any seed."
    )
    names = list(published.manifest().games)
    fetched = sum(not published.lacking(name) for name in names)
    print(f"\nPublished games, named {published.PREFIX}<name> ({fetched} of {len(names)} fetched):\n")
    print(textwrap.fill(" ".join(names), 100))
    if fetched < len(names):
        print(f"\nTo get them, {published.HOW_TO_FETCH}.")


def fetch(
    copy: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="CLONE_OR_ARCHIVE", help="A copy of the suite to use instead of downloading it."
        ),
    ] = None,
) -> None:
    """Get the published IGGP suite into the cache, verified and repaired."""
    from iggp.catalogue import fetching, published

    with progress_bar("fetching") as progress:
        result = fetching.fetch(copy, progress=progress)
    for path in result.lacking:
        print(f"{copy or 'the download'} lacks {path}")
    total = len(published.manifest().hashes)
    print(
        f"{total - len(result.missing)} of {total} files are verified, in the dataset folder {result.folder}"
    )
    if result.changed:
        commit = published.manifest().commit
        raise InputError(
            "\n  ".join([f"these files differ from commit {commit}, and were left out:", *result.changed])
        )
    if result.missing and not copy:
        raise InputError("the download is incomplete: try again, or give a copy to `iggp fetch --from`")
