"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from iggp.runtime.errors import InputError

GAME_HELP = "A file of rules, a built-in game, published/NAME or fresh:level=L,seed=S."
Game = Annotated[str, Argument(metavar="GAME", help=GAME_HELP)]
Jobs = Annotated[
    int | None, Option("--jobs", min=1, help="Processes to use.", show_default="one for each core")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]
Seed = Annotated[int, Option("--seed", min=0, help="The same seed gives the same results.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace the --out file if it exists.")]


def check_free(out: Path | None, overwrite: bool) -> None:
    """Raise an `InputError` if something is at `out`, unless it is a file and `overwrite` is given."""
    if out and out.exists() and not (overwrite and out.is_file()):
        raise InputError(f"{out} exists: choose another file" + ", or pass --overwrite" * out.is_file())


class ListsCommand(TyperCommand):
    """A command in which an option whose metavar ends in `...` takes all the values up to the next option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the arguments as if each of those values had its option before it."""
        lists = {name for each in self.params if (each.metavar or "").endswith("...") for name in each.opts}
        spelled: list[str] = []
        option = ""
        for arg in args:
            if arg.startswith("-"):
                option = arg.partition("=")[0]
            elif option in lists and spelled[-1] != option:
                spelled.append(option)
            spelled.append(arg)
        return super().parse_args(ctx, spelled)
