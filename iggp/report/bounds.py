"""Each bound on sample complexity, against what the learners really took."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iggp.report import figures
from iggp.runtime.errors import InputError
from iggp.runtime.options import checks_options

BOUNDS = {
    "effective_horizon": "Effective horizon: $T^2 A^H$",
    "epw": "Planning window: $T^2 A^W$",
    "covering_length": "Covering length: $T L$",
    "ucb": "UCB: $S A T$",
    "worst_case": r"Worst case: $T \lceil A^T / 2 \rceil$",
}
_FORMATS = ".png", ".svg", ".pdf"
_MARK = "iggp mdp plot: bounds on sample complexity"
"""The title in a figure's metadata, by which we know our own."""


@checks_options
def plot_bounds(folder: str | Path, *, out: str | Path | None = None) -> Path:
    """Draw a panel for each bound. An MDP in which all policies are equally good is left out.

    Args:
        folder: A folder of results that holds `bounds.csv` and `learning.csv`.
        out: The figure's file, ending in .png, .svg or .pdf. By default it is `bounds.png` in the folder.

    Returns:
        The figure's path.

    Raises:
        InputError: If there is nothing to draw, or a file that this function did not write is in the way.
    """
    folder, out = Path(folder), Path(out or Path(folder, "bounds.png"))
    if out.suffix not in _FORMATS:
        raise InputError(f"the figure's name must end in one of {', '.join(_FORMATS)}")
    if out.is_file() and _MARK.encode() not in out.read_bytes():
        raise InputError(f"{out} exists, and is not known as a plot of this command: choose another name")
    learning = _read(folder / "learning.csv", "learn", ["learner", "sticky", "sample_complexity"])
    bounds = _read(folder / "bounds.csv", "analyze", [f"log10_{bound}" for bound in BOUNDS])
    table = learning[learning["sticky"].isna()].merge(bounds, on="mdp_name")
    table["measured"] = np.log10(table["sample_complexity"])
    if not np.isfinite(table["measured"]).any():
        raise InputError(
            f"no MDP in {folder} with something to learn has been both analysed and learned within the budget"
        )
    figures.save(bounds_figure(table), out, metadata={"Title": _MARK})
    return out


def bounds_figure(table: pd.DataFrame) -> Figure:
    """Return the figure of a `table` with the columns `learner`, `log10_<bound>` and `measured`, also a logarithm."""
    figure, panels = figures.panels(
        len(BOUNDS), "Bounds on sample complexity against measured steps", sharey=True
    )
    for axes, (bound, title) in zip(panels, BOUNDS.items(), strict=True):
        _draw(axes, table, f"log10_{bound}")
        axes.set(title=title, xlabel="bound (steps)")
    for axes in panels[::3]:
        axes.set_ylabel("median steps to an optimal policy")
    figures.legend(figure, columns=7)
    return figure


def _read(path: Path, command: str, columns: list[str]) -> pd.DataFrame:
    if not path.exists():
        raise InputError(f"{path} is missing: run `iggp mdp {command}` with this folder as --out")
    types = {
        column: "str" if column in ("mdp_name", "learner") else "float" for column in ["mdp_name", *columns]
    }
    try:
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
        if "all_policies_equal" in table:
            table = table[table["all_policies_equal"].astype(str).str.lower() != "true"]
        return table[list(types)]
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def _draw(axes: Axes, table: pd.DataFrame, bound: str) -> None:
    """Runs that never succeeded are triangles along the top."""
    top = table["measured"].replace(np.inf, np.nan).max() + 0.4
    for colour, (learner, rows) in zip(figures.COLOURS, table.groupby("learner"), strict=False):
        learned, failed, top = rows[rows["measured"] < np.inf], rows[rows["measured"] == np.inf], top + 0.25
        axes.scatter(learned[bound], learned["measured"], 16, colour, alpha=0.75, label=str(learner))
        axes.scatter(failed[bound], [top] * len(failed), 20, "none", marker="^", edgecolors=colour)
    axes.scatter([], [], 20, "none", marker="^", edgecolors="0.3", label="not learned within the budget")
    axes.axline((0, 0), slope=1, color="0.5", linewidth=1, linestyle="--", label="bound = measured")
    axes.set_ylim(-0.3, top + 0.3)
    for axis in axes.xaxis, axes.yaxis:
        axis.get_major_locator().set_params(integer=True, nbins=6)  # type: ignore[call-arg]
        axis.set_major_formatter("$10^{{{x:.0f}}}$")
