"""The options that several commands share."""

from typing import Annotated

from typer import Option

Jobs = Annotated[
    int | None, Option("--jobs", min=1, help="Processes to use.", show_default="one for each core")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same results.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
