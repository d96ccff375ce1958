"""The study's figures."""

from pathlib import Path

import numpy as np
import pandas as pd

from iggp.report.bounds import BOUNDS, bounds_figure
from iggp.report.figures import COLOURS, curve, legend, panels, save
from iggp.studies.horizon import measures
from iggp.studies.horizon.variants import BASE, DISTANCE, OPPONENT, RANDOM_MOVES
from iggp.studies.runs import Tables

_MOVED_BY_SHAPING = "effective_horizon", "epw"  # the other bounds do not read the rewards


def draw(tables: Tables, folder: Path) -> None:
    """Write `bounds.png`, `shaping.png` and `opponents.png` in the folder, but not one with nothing to show."""
    learners = measures.by_learner(tables)
    rows = pd.concat(learners.values())
    if np.isfinite((base := rows[rows["variant"] == BASE])["measured"]).any():
        save(bounds_figure(base), folder / "bounds.png")
    if (rows["variant"] == DISTANCE).any():
        _draw_shaping(learners, folder)
    opposed = rows[rows["variant"] == OPPONENT]
    complete = opposed[opposed.groupby(["learner", "game"])["steps"].transform("size") == len(RANDOM_MOVES)]
    if len(complete):
        _draw_opponents(measures.capped(complete), folder)


def _draw_shaping(learners: dict[str, pd.DataFrame], folder: Path) -> None:
    figure, grid = panels(len(_MOVED_BY_SHAPING), "What shaping by distance changes", sharey=True)
    for axes, bound in zip(grid, _MOVED_BY_SHAPING, strict=True):
        for colour, learner in zip(COLOURS, sorted(learners), strict=False):
            predicted, measured = measures.shaping_effects(learners[learner], DISTANCE)
            changes = predicted[:, measures.PREDICTORS.index(bound)]
            axes.scatter(changes, measured, 12, colour, alpha=0.6, label=learner)
        axes.axline((0, 0), slope=1, color="0.5", linewidth=1, linestyle="--", label="predicted = measured")
        axes.set(title=BOUNDS[bound], xlabel="change in log10 bound")
    grid[0].set_ylabel("change in log10 steps")
    legend(figure, columns=7)
    save(figure, folder / "shaping.png")


def _draw_opponents(rows: pd.DataFrame, folder: Path) -> None:
    """Draw means over the games that have something to learn against every opponent."""
    figure, (measured, predicted) = panels(2, "From a minimax opponent to a random one")
    for learner, own in rows.groupby("learner"):
        curve(measured, own, "random_moves", "measured", label=learner, marker="o")
    for bound, title in BOUNDS.items():
        curve(
            predicted,
            rows.drop_duplicates(measures.KEY),
            "random_moves",
            f"log10_{bound}",
            label=title,
            ls="--",
        )
    for axes, label in (measured, "log10 steps, up to the budget"), (predicted, "log10 bound"):
        axes.set(xlabel="chance that the opponent moves at random", ylabel=label)
    legend(figure, columns=5)
    save(figure, folder / "opponents.png")
