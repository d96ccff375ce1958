"""What all figures share: their size, colours and files. Nothing here touches pyplot or its global state.

figure, (axes,) = panels(1, "Return while learning")
curve(axes, table, "episode", "return", label="oracle", color=COLOURS[0])
legend(figure)
save(figure, folder / "returns.png")
"""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iggp.runtime import files

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"
"""Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow."""


def panels(count: int, title: str, columns: int = 3, *, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Make a figure with a grid of panels in the project's style.

    Args:
        count: How many panels it has.
        title: The title above them all.
        columns: The most panels in a row.
        sharey: Whether the panels share their vertical axis.

    Returns:
        The figure, and its panels in reading order.
    """
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(2.6 + 3.8 * columns, 1.2 + 3.2 * rows), layout="constrained")
    figure.suptitle(title, parse_math=False)
    grid = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for spare in grid[count:]:
        spare.remove()
    for axes in grid[:count]:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
        axes.grid(color="0.92")
    return figure, grid[:count]


def curve(axes: Axes, table: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """Draw on `axes` the mean of column `y` of `table` at each value of column `x`, in a band of one standard
    error.

    The `style` is passed on to `Axes.plot`.
    """
    groups = table.groupby(x)[y]
    mean, error = groups.mean(), groups.sem().fillna(0)
    (line,) = axes.plot(mean.index, mean, **style)
    axes.fill_between(mean.index, mean - error, mean + error, color=line.get_color(), alpha=0.15, linewidth=0)


def legend(figure: Figure, columns: int = 4) -> None:
    """Put one legend, of so many `columns`, under all the panels of `figure`. It has each label once."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns, frameon=False)


def save(figure: Figure, path: Path, *, metadata: dict[str, str] | None = None) -> None:
    """Write `figure` to `path` atomically, in the format of the path's suffix, with any `metadata`."""
    with files.atomic(path) as file:
        figure.savefig(file, format=path.suffix.removeprefix("."), dpi=150, metadata=metadata)
