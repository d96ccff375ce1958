"""The figures of the preference study, numbered as in its source."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from iggp.report.figures import COLOURS, curve, legend, panels, save

_LEARNERS = {"greedy": ("greedy on g", COLOURS[0]), "as-reward": ("g as reward", COLOURS[1])}
_ABSORBING = {True: "with absorbing", False: "without absorbing"}
_GREY = COLOURS[-1]
_GAIN_AXIS = 2.1  # a gain lies from -2 to 2


def draw(tables: dict[str, pd.DataFrame], folder: Path) -> None:
    """Write each figure that the tables have data for, in the folder."""
    for labels, shares, spread in [("noiseless", 3, 4), ("stochastic", 11, 10)]:
        save(near_optimal(tables["summary"], labels), folder / f"figure{shares}-near-optimal-{labels}.png")
        save(maxima(tables["maxima"], labels), folder / f"figure{spread}-maxima-{labels}.png")
    if "loops" in tables:
        save(loops(tables["loops"]), folder / "figure5-loops.png")
    if "shifts" in tables:
        save(shifts(tables["shifts"]), folder / "shifts.png")
    if "curves" in tables:
        save(shaping(tables["curves"], tables["shaping"]["greedy"].mean()), folder / "figure6-shaping.png")


def near_optimal(summary: pd.DataFrame, labels: str) -> Figure:
    """Plot the share of near-optimal trials and the mean scaled return against the number of pairs."""
    figure, (shares, means) = panels(2, f"Policies learned from {labels} labels")
    summary = summary[summary["labels"] == labels]
    for learner, (name, colour) in _LEARNERS.items():
        for absorbing, condition in _ABSORBING.items():
            rows = summary[(summary["learner"] == learner) & (summary["absorbing"] == absorbing)]
            line, label = "o-" if absorbing else "x--", f"{name}, {condition}"
            shares.plot(rows["pairs"], rows["near_optimal"] / rows["trials"], line, color=colour, label=label)
            means.plot(rows["pairs"], rows["mean_scaled_return"], line, color=colour)
    counts = summary["pairs"].unique()
    for axes in shares, means:
        axes.set(xscale="log", xlabel="pairs", xlim=(counts.min() / 1.3, counts.max() * 1.3))
        axes.set_xticks(counts, [f"{count:,}" for count in counts])
        axes.xaxis.set_minor_locator(NullLocator())
    shares.set(ylabel="near-optimal trials", ylim=(-0.04, 1.04))
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    means.set(ylabel="mean scaled return", ylim=(-1.08, 1.08))
    legend(figure, columns=2)
    return figure


def maxima(table: pd.DataFrame, labels: str) -> Figure:
    """Plot how each state's largest g is spread at each number of pairs, for one kind of `labels`."""
    figure, (axes,) = panels(1, f"Each state's largest g, from {labels} labels")
    table = table[table["labels"] == labels]
    counts = table["pairs"].unique()
    for absorbing, offset, colour in (True, -0.19, COLOURS[2]), (False, 0.19, COLOURS[3]):
        rows = table[table["absorbing"] == absorbing]
        axes.boxplot(
            [rows["maximum"][rows["pairs"] == count] for count in counts],
            positions=np.arange(len(counts)) + offset,
            widths=0.3,
            whis=(5, 95),
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": colour},
            medianprops={"color": "black"},
            label=_ABSORBING[absorbing],
        )
    axes.axhline(0, color=_GREY, linewidth=1, zorder=1)
    axes.set_xticks(range(len(counts)), [f"{count:,}" for count in counts])
    axes.set(xlabel="pairs", ylabel="largest g (whiskers: 5% to 95%)")
    legend(figure)
    return figure


def loops(table: pd.DataFrame) -> Figure:
    """Plot what planning with g gains over acting greedily, against the sum of g round its best loop."""
    figure, both = panels(2, "The loop hypothesis: runs should fall in the shaded quarters", sharey=True)
    reach = 1.5 * max(1, table["largest_loop"].abs().max())
    for axes, looping in zip(both, (False, True), strict=True):
        runs = table[(table["class"] == 3) == looping]
        _scatter(axes, runs[~runs["counted"]], "too small a gain to count", _GREY)
        _scatter(axes, runs[runs["conforms"]], "fits", COLOURS[0])
        _scatter(axes, runs[runs["counted"] & ~runs["conforms"]], "does not fit", COLOURS[1])
        for side in -1, 1:
            height = _GAIN_AXIS * (side if looping else -side)
            axes.fill_between([0, side * reach], height, alpha=0.08, color=COLOURS[0], lw=0)
        axes.set_title("looping is optimal (class 3)" if looping else "ending is optimal (classes 1 and 2)")
        axes.set(xscale="symlog", xlabel="sum of g round its best loop")
        axes.set(xlim=(-reach, reach), ylim=(-_GAIN_AXIS, _GAIN_AXIS))
    both[0].set_ylabel("scaled return: g as reward less greedy")
    legend(figure)
    return figure


def shifts(table: pd.DataFrame) -> Figure:
    """Plot the length and the return of play, when the reward is g plus a constant."""
    figure, (lengths, returns) = panels(2, "Planning with g plus a constant as the reward")
    table = table.assign(scaled_return=table["scaled_return"].clip(-1, 1))
    curve(lengths, table, "shift", "length", marker="o", color=COLOURS[1], label="g as reward")
    curve(returns, table, "shift", "scaled_return", marker="o", color=COLOURS[1])
    for bound in "shortest", "longest":
        lengths.axhline(table[bound].mean(), color=_GREY, linestyle=":", label="shortest and longest play")
    lengths.set(xscale="symlog", xlabel="constant", ylabel="mean number of moves")
    returns.set(xscale="symlog", xlabel="constant", ylabel="mean scaled return", ylim=(-1.08, 1.08))
    legend(figure)
    return figure


def shaping(curves: pd.DataFrame, greedy: float) -> Figure:
    """Plot the `curves` of Q-learning on each reward, beside `greedy`, the score of acting greedily on g."""
    figure, (axes,) = panels(1, "Q-learning on g and on the true reward")
    for reward, name, colour in [("g", "g as reward", COLOURS[1]), ("true", "true reward", COLOURS[2])]:
        curve(axes, curves[curves["reward"] == reward], "episode", "scaled_return", label=name, color=colour)
    axes.axhline(greedy, color=COLOURS[0], linestyle="--", label="greedy on g")
    axes.axhline(1, color="black", linestyle=":", label="optimal")
    axes.set(xlabel="episodes", ylabel="mean scaled return")
    legend(figure)
    return figure


def _scatter(axes: Axes, runs: pd.DataFrame, label: str, colour: str) -> None:
    axes.scatter(runs["largest_loop"], runs["gain"], s=14, alpha=0.6, linewidths=0, color=colour, label=label)
