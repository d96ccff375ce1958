"""`iggp prompts` and `iggp grade`: write a dataset's tasks as prompts for language models, and grade the replies."""

from pathlib import Path
from typing import Annotated

import typer

from iggp.cli.console import print_table, progress_bar
from iggp.cli.ilp.options import Dataset, Games, Targets, Tasks
from iggp.cli.options import Jobs, OverwriteFile, Seed, check_free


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
    overwrite: OverwriteFile = False,
    jobs: Jobs = None,
) -> None:
    """Write a dataset's tasks as prompts for language models, with what it takes to grade their replies."""
    from iggp.ilp.prompting import entries
    from iggp.ilp.runs.selection import Selection

    check_free(out, overwrite)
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


def grade(
    prompts: Annotated[Path, typer.Argument(metavar="PROMPTS", help="The file that `iggp prompts` wrote.")],
    replies: Annotated[
        Path, typer.Argument(metavar="REPLIES", help='JSON Lines such as {"id": "nim_next", "reply": "..."}.')
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Gets a row for each reply.")] = None,
    field: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The field that holds the reply. Dots lead into it, as in outputs.0.text.",
            show_default="reply, response or completion",
        ),
    ] = None,
    overwrite: OverwriteFile = False,
    jobs: Jobs = None,
) -> None:
    """Grade a file of replies to prompts, and print the totals by level and by target."""
    from iggp.ilp.prompting.reply_files import grade_replies
    from iggp.report import grades
    from iggp.runtime import files
    from iggp.runtime.csv_files import csv_text

    check_free(out, overwrite)
    with progress_bar("Games") as progress:
        table = grade_replies(prompts, replies, field=field, workers=jobs, progress=progress)
    if out:
        files.write(out, csv_text(table.columns, table.itertuples(index=False)))
    print_table(*grades.overview(table))
    print(grades.KEY)
    if out:
        print(f"The grades are in {out}")
