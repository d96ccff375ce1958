"""`iggp prompts`: write a dataset's tasks as prompts for language models."""

from pathlib import Path
from typing import Annotated

import typer

from iggp.cli.console import progress_bar
from iggp.cli.ilp.options import Dataset, Games, Targets, Tasks
from iggp.cli.options import Jobs, Seed


def prompts(
    dataset: Dataset,
    out: Annotated[Path, typer.Option(metavar="FILE.jsonl", help="Gets a line of JSON for each task.")],
    language: Annotated[
        str, typer.Option(metavar="NAME", help="Ask for answers in prolog, gdl or python.")
    ] = "prolog",
    tokens: Annotated[int, typer.Option(min=1, help="The most tokens in a question.")] = 8000,
    games: Games = None,
    targets: Targets = None,
    tasks: Tasks = None,
    seed: Seed = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    jobs: Jobs = None,
) -> None:
    """Write a dataset's tasks as prompts for language models, with what it takes to grade their replies."""
    from iggp.ilp.prompting import entries
    from iggp.ilp.runs.selection import Selection

    if out.exists() and not overwrite:
        raise typer.BadParameter(f"{out} exists: choose another file, or pass --overwrite")
    with progress_bar("Games") as progress:
        made = entries.prompts(
            dataset,
            tokens=tokens,
            language=language,
            seed=seed,
            selection=Selection(games or (), targets or (), tasks or ()),
            workers=jobs,
            progress=progress,
        )
    entries.write_entries(made, out)
    mutants, ruled_out = (sum(entry["metadata"][name] for entry in made) for name in ("mutants", "ruled_out"))
    print(
        f"{len(made):,} prompts are in {out}. Their examples rule out {ruled_out:,} of {mutants:,} mutants."
    )
