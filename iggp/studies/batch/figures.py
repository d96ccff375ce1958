"""The figures of the batch RL study: returns, and estimated against true values, in each regime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from iggp.report.figures import COLOURS, curve, legend, panels, save
from iggp.studies.batch.claims import ComparedLearners
from iggp.studies.runs import Tables

_REFERENCES = {
    "behaviour": {"color": "black", "linestyle": "--"},
    "random": {"color": "0.6", "linestyle": ":"},
}
_MAX_SPREAD = 10  # an estimate beyond this many times the true values calls for a logarithmic axis


def draw(comparisons: Mapping[str, ComparedLearners], tables: Tables, folder: Path) -> None:
    """Write `<name>_returns.png` and `<name>_values.png` in the folder, for each named comparison."""
    for name, compared in comparisons.items():
        table, _, kind = name.partition("_")
        title = f"{compared.setting}, {kind} learners" if kind else compared.setting
        colours = dict(zip(compared.learners, COLOURS, strict=False))
        _returns(tables[table], colours, title, folder / f"{name}_returns.png")
        _values(tables[table].dropna(subset="estimated_value"), colours, title, folder / f"{name}_values.png")


def _returns(curves: pd.DataFrame, colours: dict[str, str], title: str, path: Path) -> None:
    regimes = curves.groupby("regime", sort=False)
    figure, grid = panels(len(regimes), f"{title}: return", _columns(len(regimes)), sharey=True)
    styles: dict[str, dict[str, Any]] = {learner: {"color": colour} for learner, colour in colours.items()}
    styles[next(iter(colours))]["linewidth"] = 4  # so that it shows under any curve that equals it
    styles |= _REFERENCES
    for axes, (regime, rows) in zip(grid, regimes, strict=True):
        for learner, style in styles.items():
            curve(axes, rows[rows["learner"] == learner], "updates", "return", label=learner, **style)
        axes.set(title=regime, xlabel="updates", ylabel="return")
        axes.locator_params(axis="x", nbins=5)
    legend(figure, 3 * len(grid))
    save(figure, path)


def _values(curves: pd.DataFrame, colours: dict[str, str], title: str, path: Path) -> None:
    curves = curves[curves["learner"].isin(colours)]
    regimes = curves.groupby("regime", sort=False)
    figure, grid = panels(len(regimes), f"{title}: value of the batch's pairs", _columns(len(regimes)))
    for axes, (regime, rows) in zip(grid, regimes, strict=True):
        for learner, own in rows.groupby("learner", sort=False):
            colour = colours[str(learner)]
            curve(axes, own, "updates", "estimated_value", label=f"{learner}, estimated", color=colour)
            curve(axes, own, "updates", "true_value", label=f"{learner}, true", color=colour, linestyle=":")
        scale = max(1.0, rows["true_value"].abs().max())
        if rows["estimated_value"].abs().max() > _MAX_SPREAD * scale:
            axes.set_yscale("symlog", linthresh=scale)
        axes.set(title=regime, xlabel="updates", ylabel="mean value")
        axes.locator_params(axis="x", nbins=5)
    legend(figure, min(curves["learner"].nunique(), 2 * len(grid)))
    save(figure, path)


def _columns(count: int) -> int:
    return 2 if count == 4 else 3
