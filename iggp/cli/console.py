"""Progress on standard error, and tables on standard output."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from iggp.runtime.csv_files import printable

if TYPE_CHECKING:
    from iggp.runtime.jobs import Progress


@contextmanager
def progress_bar(label: str) -> Iterator["Progress"]:
    """Show a bar with this `label` on standard error, if that is a terminal, and yield the function that moves it."""
    from rich import console, progress

    columns = progress.TextColumn(label, markup=False), progress.BarColumn(), progress.MofNCompleteColumn()
    screen = console.Console(stderr=True)
    clock = progress.TimeElapsedColumn()
    with progress.Progress(
        *columns, clock, console=screen, redirect_stdout=False, disable=not screen.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a `header` and `rows` in aligned columns, which are never cut short."""
    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
