"""`iggp learn`: rules for one task, from the built-in learner."""

from pathlib import Path
from typing import Annotated

import typer

import iggp
from iggp.cli.options import Seed


def learn(
    task: Annotated[Path, typer.Argument(metavar="FILE.dat", help="The training examples.")],
    types: Annotated[
        Path | None, typer.Option(metavar="FILE.typ", help="The game's types.", show_default="its dataset's")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The most CPU time for each sub-target.")
    ] = 10,
    seed: Seed = 0,
    noise: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the positives that are mislabelled.")
    ] = 0.0,
) -> None:
    """Learn a task's rules, and print them as Prolog. A warning says if time ran out, or if they do not fit."""
    print(iggp.learn(task, types, timeout=timeout, seed=seed, noise=noise), end="")
