"""Learning curves: tasks verified, or accuracy, against the size of the training set or against rounds."""

import base64
import io
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gdl import TARGETS
from iggp.report import figures, totals

_LABELS = {"verified": "tasks verified %", "accuracy": "balanced accuracy %"}
_MARKERS = "os^Dv"
_RANGE = "Bands run from the lowest seed to the highest, on one dataset", ("_lowest_seed", "_highest_seed")
_INTERVAL = f"Bands are {totals.CONFIDENCE:.0%} intervals over new data", ("_interval_low", "_interval_high")


def learning_curves(table: pd.DataFrame, measure: str) -> Figure:
    """Return a figure of `measure`, which is "verified" or "accuracy", for an annotated `table` of results.

    It has a panel for all tasks and one for each target. A band is the interval if seeds drew their own data, and
    otherwise runs from the lowest seed to the highest. A learner that was never compared has no curve of
    "verified".
    """
    sizes = sorted(table["examples"].dropna().unique())
    labels = [*map(str, sizes), *["all"] * bool(table["examples"].isna().any())]
    table = table.assign(place=[len(sizes) if pd.isna(n) else sizes.index(n) for n in table["examples"]])
    targets = [target for target in TARGETS if target in set(table["target"])]
    scopes = ["all tasks", *targets] if len(targets) > 1 else targets
    title, ends = _INTERVAL if table["data_seed"].notna().any() else _RANGE
    figure, panels = figures.panels(len(scopes), title * (table["seed"].nunique() > 1), sharey=True)
    learners = table.groupby(["learner", "noise", "noise_told"], sort=False)
    for axes, scope in zip(panels, scopes, strict=True):
        for number, (_, jobs) in enumerate(learners):
            part = jobs[jobs["target"] == scope] if scope in targets else jobs
            if part.empty or (measure == "verified" and not jobs["compared"].any()):
                continue
            points = pd.DataFrame({place: totals.total(each) for place, each in part.groupby("place")}).T
            scale = 100 / points["tasks"] if measure == "verified" else 100
            mean, *band = (scale * points[measure + end] for end in ("", *ends))
            style = _style(number)
            name = totals.entry_name(*jobs[["learner", "noise", "noise_told"]].iloc[0])
            axes.plot(points.index, mean, label=f" {name}", **style)
            axes.fill_between(points.index, band[0], band[1], color=style["color"], alpha=0.15, linewidth=0)
        axes.set(title=scope, xlabel="training examples", ylabel=_LABELS[measure])
        axes.set_xticks(range(len(labels)), labels)
    figures.legend(figure, columns=6)
    return figure


def round_curves(numbers: pd.DataFrame) -> Figure:
    """Return a figure of tasks verified against rounds, from the `numbers` of that section.

    A curve ends at the last round that all of its entry's jobs have had.
    """
    figure, (axes,) = figures.panels(1, "")
    for number, (entry, rounds) in enumerate(numbers.groupby("entry", sort=False)):
        done = rounds[rounds["not_run"] == 0]
        axes.plot(done["round"], 100 * done["verified"] / done["tasks"], label=f" {entry}", **_style(number))
    axes.set(xlabel="round", ylabel=_LABELS["verified"], ylim=(-2, 102))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figures.legend(figure, columns=2)
    return figure


def _style(number: int) -> dict[str, Any]:
    """The colour and the marker of one of a figure's curves."""
    lap, place = divmod(number, len(figures.COLOURS))
    return {"color": figures.COLOURS[place], "marker": _MARKERS[lap % len(_MARKERS)], "markersize": 4}


def in_base64(figure: Figure) -> str:
    """Return a `figure` as SVG in base 64, which is the same every time."""
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "iggp"}):  # or the ids of its parts are random
        figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
