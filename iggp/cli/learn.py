"""`iggp learn`: rules for one task, or a whole game, from the built-in learner."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import iggp
from iggp.cli.options import OverwriteFile, Seed, check_free
from iggp.runtime import files
from iggp.runtime.errors import InputError


def learn(
    data: Annotated[
        Path, typer.Argument(metavar="FILE.dat|DATASET", help="A task's training examples, or a dataset.")
    ],
    game: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The dataset's game to learn.", show_default="its only one"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rules here, and print nothing.")
    ] = None,
    overwrite: OverwriteFile = False,
    types: Annotated[
        Path | None,
        typer.Option(metavar="FILE.typ", help="The types of a task.", show_default="its dataset's"),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="The most CPU time for each sub-target.")
    ] = 10,
    task_timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="The most CPU time for each task.", show_default="no limit"),
    ] = math.inf,
    seed: Seed = 0,
    noise: Annotated[
        float,
        typer.Option(metavar="SHARE", help="The share of the positives that are known to be mislabelled."),
    ] = 0.0,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="PRIOR", help="Switch off a prior, such as lines. May be repeated."),
    ] = None,
) -> None:
    """Learn a task's rules as Prolog, or all of a game's as GDL. A warning says if they do not fit the examples."""
    check_free(out, overwrite)
    options: dict[str, Any] = {"timeout": timeout, "task_timeout": task_timeout, "seed": seed, "noise": noise}
    options["without"] = without or []
    if data.is_dir():
        if types:
            raise InputError("--types is for one task's file: a dataset has its own")
        text = _game_text(data, game, options)
    elif game:
        raise InputError(f"--game needs a dataset's folder, which {data} is not")
    else:
        text = iggp.learn(data, types, **options).text
    if out:
        files.write(out, text)
    else:
        print(text, end="")


def _game_text(dataset: Path, game: str | None, options: dict[str, Any]) -> str:
    games = iggp.Dataset(dataset).games
    if not game and len(games) > 1:
        raise InputError(f"{dataset} has {len(games)} games: choose one, as in --game {games[0]}")
    source = iggp.learn_game(dataset, game or games[0], **options)
    if source.starts:
        print(f"warning: the game has {len(source.starts)} start states, and gets the first", file=sys.stderr)
    return "".join(source.starts[:1]) + source.text
