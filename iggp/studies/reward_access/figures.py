"""The figures of the reward-access study: learning curves by approach, and where the grid's agents go."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from iggp.report.figures import COLOURS, curve, legend, panels, save
from iggp.studies.runs import Tables

_STYLES: dict[str, dict[str, Any]] = {
    "multi-task": {"color": COLOURS[0]},
    "multi-task-augmented": {"color": COLOURS[1], "linestyle": "--"},
    "oracle": {"color": COLOURS[6], "linestyle": ":", "zorder": 3},
    "one-query": {"color": COLOURS[2]},
    "two-queries": {"color": COLOURS[3], "linewidth": 3},
    "automatic-query": {"color": COLOURS[4]},
    "single-task": {"color": COLOURS[5]},
    "single-task-augmented": {"color": "#7F3C8D", "linestyle": "--"},
    "random": {"color": COLOURS[7]},
}
"""Approaches whose curves can coincide differ in their lines, so that each still shows."""


def draw(tables: Tables, folder: Path) -> None:
    """Write the figures of each family that the tables hold, in the folder."""
    for name, function in {"grid": _grid, "slider": _slider, "cheetah": _cheetah, "game": _game}.items():
        if name in tables:
            function(tables, folder)


def _curves(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    for approach, rows in table.groupby("approach", sort=False):
        curve(axes, rows, x, y, label=approach, **_STYLES[str(approach)])
    axes.set(xlabel=x, ylabel=y)


def _grid(tables: Tables, folder: Path) -> None:
    figure, (returns, goals) = panels(2, "Wrap-around grid")
    _curves(returns, tables["grid"], "episode", "return")
    _curves(goals, tables["grid_goals"], "block", "goals")
    goals.set(xlabel="block of 100 steps")
    legend(figure, 5)
    save(figure, folder / "grid.png")
    _visits(tables["grid_visits"], folder)


def _visits(visits: pd.DataFrame, folder: Path) -> None:
    means = visits.groupby(["approach", "row", "column", "cell"], sort=False)["visits"].mean().reset_index()
    approaches, most = means.groupby("approach", sort=False), means["visits"].max()
    figure, grid = panels(len(approaches), "Mean visits to each cell: blue (B), orange (O) and the goal (G)")
    for axes, (approach, rows) in zip(grid, approaches, strict=True):
        axes.imshow(rows.pivot_table("visits", "row", "column"), cmap="Greys", vmin=0, vmax=most)
        for _, row, column, cell, count in rows.itertuples(index=False):
            ink = "white" if count > most / 2 else "black"
            axes.text(column, row, f"{cell}\n{count:.0f}", ha="center", va="center", color=ink)
        axes.set(title=approach, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    save(figure, folder / "grid_visits.png")


def _slider(tables: Tables, folder: Path) -> None:
    figure, (axes,) = panels(1, "Slider: greedy episodes")
    _curves(axes, tables["slider"], "episode", "return")
    axes.set_yscale("symlog", linthresh=30)
    axes.set_ylim(top=0)
    legend(figure, 3)
    save(figure, folder / "slider.png")


def _cheetah(tables: Tables, folder: Path) -> None:
    table = tables["cheetah"]
    tens = table.assign(episode=-(-table["episode"] // 10) * 10)
    figure, (greedy, every) = panels(2, "HalfCheetah direction", sharey=True)
    _curves(greedy, table[table["greedy"]], "episode", "return")
    means = tens.groupby(["approach", "trial", "episode"], sort=False).mean().reset_index()
    _curves(every, means, "episode", "return")
    greedy.set(title="every tenth episode, without noise")
    every.set(title="mean of each ten episodes")
    legend(figure)
    save(figure, folder / "cheetah.png")


def _game(tables: Tables, folder: Path) -> None:
    ceilings = tables["game_ceilings"].iloc[0]
    figure, (axes,) = panels(1, f"{ceilings['game']}: exact return of the greedy policy")
    _curves(axes, tables["game"], "episode", "return")
    axes.axhline(ceilings["with_access"], color="0.6", linewidth=4, zorder=1, label="ceiling with access")
    axes.axhline(ceilings["without_access"], color="0.8", linewidth=4, zorder=1, label="ceiling without")
    legend(figure, 3)
    save(figure, folder / "game.png")
