"""The figure of the study of planning in learned rules."""

from pathlib import Path

import pandas as pd

from iggp.report import figures


def draw(models: pd.DataFrame, folder: Path) -> None:
    """For each game and sampler, the scaled return against the size of the dataset."""
    games = models.groupby("game", sort=False)
    figure, grid = figures.panels(games.ngroups, "Plans from learned rules, in the true game", 2, sharey=True)
    for axes, (game, of_game) in zip(grid, games, strict=True):
        for (sampler, rows), colour, marker in zip(
            of_game.groupby("model"), figures.COLOURS, "ox", strict=False
        ):
            figures.curve(axes, rows, "episodes", "scaled_return", label=sampler, color=colour, marker=marker)
        axes.set(title=str(game), xscale="log", xlabel="episodes of random play", ylabel="scaled return")
    figures.legend(figure)
    figures.save(figure, folder / "returns.png")
