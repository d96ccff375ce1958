"""`iggp generate`, `iggp triples` and `iggp types`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import iggp
from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import GAME_HELP, Game, Jobs, OverwriteFile, Scheduler, Seed, check_free


def generate(
    games: Annotated[
        list[str] | None, Argument(metavar="GAME", help=f"{GAME_HELP} NAME=GAME gives it another name.")
    ] = None,
    suite: Annotated[
        str | None,
        Option(metavar="NAME", help="All the games of a suite: builtin, published, fresh or fresh:seed=N."),
    ] = None,
    matches: Annotated[
        list[Path] | None,
        Option(metavar="FILE...", help="Take the examples from recorded matches. Put any GAME before this."),
    ] = None,
    types: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .typ file. By default the game's own, or else inferred types."),
    ] = None,
    out: Annotated[Path, Option(metavar="DATASET", help="The folder to write to.")] = Path("dataset"),
    episodes: Annotated[int, Option(min=1, help="Playouts of each game.")] = 100,
    max_steps: Annotated[
        int | None, Option(min=1, help="The most moves in one playout.", show_default="play to the end")
    ] = None,
    seed: Seed = 0,
    sampler: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The default also searches for states that test every rule. uniform only plays.",
        ),
    ] = "covering",
    split_by: Annotated[
        Literal["state", "example"],
        Option(
            help="Keep each state in one split, or split each target's examples as the published dataset does."
        ),
    ] = "state",
    rename: Annotated[
        bool, Option("--rename", help="Give symbols meaningless names, with the key in DATASET.key.json.")
    ] = False,
    player: Annotated[
        str | None,
        Option(
            metavar="P",
            help="Who plays the episodes: minimax, mcts:simulations=N, or python:FILE.py:FUNCTION.",
            show_default="random play",
        ),
    ] = None,
    chance: Annotated[
        bool, Option(help="Whether a role named random moves at random, or by --player.")
    ] = True,
    hide_statics: Annotated[
        list[str] | None,
        Option(
            metavar="NAME...",
            help="Leave these static relations out, such as input. Put any GAME before this.",
        ),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace these games' files from another run.")
    ] = False,
    engine: Annotated[
        Literal["auto", "circuit", "interpreter"], Option(help="What plays the games.")
    ] = "auto",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Make a dataset of goal, legal, next, terminal and sees tasks from games' rules or recorded matches."""
    with progress_bar("Games") as progress:
        dataset = iggp.generate(
            [*(games or ()), *(iggp.suite(suite) if suite else ())],
            out,
            matches=matches,
            types=types,
            episodes=episodes,
            max_steps=max_steps,
            seed=seed,
            sampler=sampler,
            split_by=split_by,
            rename=rename,
            player=player,
            chance=chance,
            hide_statics=[name for names in hide_statics or () for name in names.split(",")],
            overwrite=overwrite,
            engine=engine,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    rows = [
        (game, record.engine, record.states, sum(record.examples.get("next", {}).values()))
        for game, record in dataset.manifest.items()
    ]
    print_table(("game", "engine", "states", "moves"), rows)
    unfired = [
        (game, rule["line"], f"unreachable: {rule['proof']}" if rule["proof"] else "not found", rule["rule"])
        for game, record in dataset.manifest.items()
        for rule in record.unfired or ()
    ]
    if unfired:
        print()
        print_table(("game", "line", "status", "rule that fires in no example"), unfired)
    print(f"The dataset is in {out}", file=sys.stderr)


def triples(
    file: Annotated[Path, Argument(metavar="FILE.dat", help="One split of one task.")],
    format: Annotated[
        Literal["jsonl", "parquet"] | None, Option(help="By default jsonl, or parquet if --out is so named.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    index: Annotated[
        list[int] | None, Option(help="Only this example, counted from 0. May be repeated.")
    ] = None,
    negatives: Annotated[
        int | None,
        Option(min=0, help="Sample this many negatives for each example. By default, list them all."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of that sample.")] = 0,
    statics: Annotated[bool, Option(help="Repeat the statics in every background.")] = True,
    overwrite: OverwriteFile = False,
) -> None:
    """Write a .dat file's examples as (background, positives, negatives)."""
    from iggp.runtime.files import atomic

    format = format or ("parquet" if out and out.suffix.lower() == ".parquet" else "jsonl")
    if out is None and format == "parquet" and sys.stdout.isatty():
        raise BadParameter("Parquet is binary: give --out FILE, or redirect the output")
    check_free(out, overwrite)
    task = iggp.read(file)
    with atomic(out) if out else nullcontext(sys.stdout.buffer) as stream:
        iggp.write_triples(
            task, stream, format, examples=index, negatives=negatives, seed=seed, statics=statics
        )


def types(game: Game) -> None:
    """Infer a game's types from its rules, and print them as a .typ file."""
    print(iggp.format_types(iggp.infer_types(iggp.source(game).rulebook())), end="")
