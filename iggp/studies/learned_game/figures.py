"""The figure of the study of planning in learned rules."""

from pathlib import Path

from iggp.report.figures import COLOURS, curve, legend, panels, save
from iggp.studies.runs import Tables


def draw(tables: Tables, folder: Path) -> None:
    """Write `returns.png`: for each game and sampler, the scaled return against the size of the dataset."""
    if "episodes" not in tables["models"]:  # given programs were learned from no dataset
        return
    games = tables["models"].groupby("game", sort=False)
    figure, grid = panels(games.ngroups, "Plans from learned rules, in the true game", 2, sharey=True)
    for axes, (game, models) in zip(grid, games, strict=True):
        for (sampler, rows), colour, marker in zip(models.groupby("model"), COLOURS, "ox", strict=False):
            curve(axes, rows, "episodes", "scaled_return", label=sampler, color=colour, marker=marker)
        axes.set(title=str(game), xscale="log", xlabel="episodes of random play", ylabel="scaled return")
    legend(figure)
    save(figure, folder / "returns.png")
