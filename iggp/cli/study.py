"""`iggp study`: repeat a published experiment, on its own environments or on any game."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import Jobs as Jobs
from iggp.cli.options import Scheduler as Scheduler
from iggp.cli.options import Seed

if TYPE_CHECKING:
    from iggp.studies.results import Results
    from iggp.studies.seat import Seat

app = typer.Typer(
    help="Repeat a study. Each writes tables, figures and claims.csv, and resumes if it is run again.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="A new folder, or that of a run to resume.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Delete an earlier study's own files in DIR, and start again.")
]
Full = Annotated[bool, typer.Option("--full", help="Run at the size of the study's source.")]
Game = Annotated[
    str | None,
    typer.Option(
        "--game", metavar="GAME", help="Study this game: a path, a built-in name or published/NAME."
    ),
]
Role = Annotated[str | None, typer.Option(help="The role that learns in GAME.", show_default="the first")]
Opponent = Annotated[
    str | None, typer.Option(help="How the others play, as in `iggp mdp build`.", show_default="random")
]


def print_claims(results: "Results", out: Path) -> None:
    """Print each claim with its verdict, and say where the files are."""
    for claim in results.claims:
        print(f"[{claim.verdict}] {claim.claim}\n    source: {claim.source}\n    ours:   {claim.ours}")
    print(f"The tables and figures are in {out}")


@app.command()
def preferences(
    out: Out,
    seed: Seed = 0,
    full: Full = False,
    game: Game = None,
    role: Role = None,
    opponent: Opponent = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="What labels the pairs: regret, regret-shortcut or partial-return.", show_default="regret"
        ),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Learn from your own labelled pairs instead.")
    ] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn advantage from preferences, and mistake it for reward."""
    from iggp.studies import preferences as study

    if pairs and (full or model):
        raise typer.BadParameter("--full and --model do not apply to --pairs, which come with their labels")
    seat = _seat(game, role, opponent)
    if pairs:
        summary = study.learn_from(pairs, out, seed=seed, game=seat, overwrite=overwrite).tables["summary"]
        values = summary["value"].round(3).map("{:.9g}".format).replace("nan", "undefined")
        print_table(["measure", "value"], zip(summary["measure"], values, strict=True))
        print(f"The learned table is {out / 'table.csv'}")
        return
    with progress_bar("trials") as progress:
        results = study.run(
            out,
            study.FULL if full else None,
            seed=seed,
            game=seat,
            model=model or "regret",
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_claims(results, out)


def _count(help: str, least: int = 1) -> Any:
    """An option that overrides one number of a study's size."""
    return typer.Option(min=least, metavar="N", help=help, show_default=False)


def _given(**options: int | None) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _seat(game: str | None, role: str | None, opponent: str | None) -> "Seat | None":
    from iggp.studies.seat import Seat

    if not game and (role or opponent):
        raise typer.BadParameter("--role and --opponent need --game")
    return Seat.of(game, role, opponent) if game else None


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a list of numbers, such as 100,50,0") from None


@app.command()
def reward_access(
    out: Out,
    seed: Seed = 0,
    full: Full = False,
    game: Game = None,
    role: Role = None,
    opponent: Opponent = None,
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N,N,...",
            help="What one task of GAME pays for each goal value, lowest first. Give it once for each task.",
            show_default="the permutations",
        ),
    ] = None,
    seeds: Annotated[
        int | None, _count("Seeds for each approach, on the grid and slider or on GAME.")
    ] = None,
    game_episodes: Annotated[int | None, _count("Episodes of GAME for each seed.")] = None,
    cheetah_episodes: Annotated[int | None, _count("Also run HalfCheetah, at 1,000 steps each.", 0)] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Meet a new reward function in each episode, and read or query it."""
    from iggp.studies import reward_access as study

    if cheetah_episodes if game else game_episodes:
        raise typer.BadParameter("--game-episodes goes with --game, and --cheetah-episodes without it")
    changes = _given(
        seeds=seeds, game_seeds=seeds, game_episodes=game_episodes, cheetah_episodes=cheetah_episodes
    )
    seat, tasks = _seat(game, role, opponent), [_numbers(text) for text in task or ()]
    with progress_bar("trials") as progress:
        results = study.run(
            out,
            (study.FULL if full else study.DEFAULT)._replace(**changes),
            seed=seed,
            game=seat,
            tasks=tasks,
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_claims(results, out)


@app.command()
def batch(
    out: Out,
    seed: Seed = 0,
    full: Full = False,
    game: Game = None,
    role: Role = None,
    opponent: Opponent = None,
    env: Annotated[str | None, typer.Option(metavar="ID", help="Study this Gymnasium environment.")] = None,
    dataset: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take GAME, and its batch, from this IGGP dataset.")
    ] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A split of the dataset. It may be repeated.", show_default="train"
        ),
    ] = None,
    seeds: Annotated[int | None, _count("Seeds for each regime.")] = None,
    steps: Annotated[int | None, _count("Transitions in each batch.")] = None,
    updates: Annotated[int | None, _count("Updates of each learner.")] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn from a fixed batch, with and without keeping to it. By default, on tictactoe and Pendulum-v1."""
    from iggp.studies import batch as study

    if dataset and (opponent or not game):
        raise typer.BadParameter("--dataset needs --game, and has random opponents")
    if split and not dataset:
        raise typer.BadParameter("--split needs --dataset")
    recording = study.Recording(dataset, game, role, split or ["train"]) if dataset and game else None
    chosen = recording or _seat(game, role, opponent)
    with progress_bar("batches") as progress:
        results = study.run(
            out,
            (study.FULL if full else study.DEFAULT)._replace(
                **_given(seeds=seeds, steps=steps, updates=updates)
            ),
            seed=seed,
            game=chosen,
            env=env,
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_claims(results, out)


@app.command()
def learned_game(
    out: Out,
    seed: Seed = 0,
    full: Full = False,
    game: Game = None,
    role: Role = None,
    opponent: Opponent = None,
    programs: Annotated[
        list[Path] | None,
        typer.Option(
            "--program", metavar="FILE", help="Plan in your own programs for GAME. May be repeated."
        ),
    ] = None,
    trials: Annotated[int | None, _count("Datasets of each size and sampler.")] = None,
    mutants: Annotated[int | None, _count("The most mutants of one game's rules.", 0)] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Assemble learned programs into a game, plan in it, and play that plan in the true game."""
    from iggp.studies import learned_game as study

    with progress_bar("models") as progress:
        results = study.run(
            out,
            (study.FULL if full else study.DEFAULT)._replace(**_given(trials=trials, mutants=mutants)),
            seed=seed,
            game=_seat(game, role, opponent),
            programs=programs or (),
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_claims(results, out)
