"""`iggp check`: what is wrong with a game."""

from collections import Counter
from typing import Annotated

import typer

from iggp.cli.options import Game, Seed


def check(
    game: Game,
    playouts: Annotated[int, typer.Option(min=0, help="The most random playouts to make.")] = 1000,
    seed: Seed = 0,
    chance: Annotated[bool, typer.Option(help="Whether a role named 'random' needs no goal.")] = True,
) -> None:
    """List a game's errors and warnings, then the faults that random play reveals.

    The exit status is 2 with errors, 1 with faults, and otherwise 0.
    """
    import gdl
    import iggp

    source = iggp.source(game)
    report = gdl.check(
        source.text, source.origin, starts=source.starts, playouts=playouts, seed=seed, chance=chance
    )
    for finding in report.findings:
        print(finding)
    counts = Counter(finding.severity for finding in report.findings)
    summary = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items())
    played = f"{report.playouts:,} playouts on the {report.engine} engine" if report.engine else "not played"
    print(f"{source.origin}: {summary or 'nothing wrong'}; {played}")
    raise typer.Exit(2 if counts["error"] else 1 if counts["fault"] else 0)
