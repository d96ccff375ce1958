"""The totals of an ILP run as tables of text, which the terminal, the HTML page and LaTeX all show."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from gdl import TARGETS
from iggp.ilp.scoring.verdict import NOT_COMPARED
from iggp.report.totals import CONFIDENCE, rows_of
from iggp.runtime.limits import Status

FIGURES = ["verified", "solved", "accuracy %"]
"""The headings of what `figures_of` gives."""

KEY = (
    "Solved: no test atom is wrong. Verified: solved, and a comparison with the true rules found no "
    "counterexample. Refuted: solved, but it found one."
)

SOUND = (
    "Sound totals leave out the degenerate tasks: those that, in training or in test, have no positives, no "
    "negatives, or the same labels in every example."
)

INTERVALS = (
    f"Each seed drew its own data. CI: the {CONFIDENCE:.0%} interval of the mean over seeds, by Student's t. It covers "
    "the data and the learner's own choices, for these games."
)

PAPER = {
    "true": (48, 4, 49.0, 8),
    "inertia": (56, 4, 57.1, 8),
    "mean": (64, 15, 66.0, 30),
    "knn1": (80, 16, 81.0, 32),
    "knn5": (80, 19, 81.8, 40),
    "aleph": (66, 18, 58.4, 30),
    "aspal": (55, 10, None, None),
    "metagol": (69, 34, 69.7, 67),
    "ilasp": (86, 40, 85.9, 73),
}
"""Cropper, Evans and Law (2020): accuracy and solved, both in %. Then the same rescored: in %, and of 200."""


class TextTable(NamedTuple):
    """A table whose cells are ready to show. The first cell of a row is its name."""

    header: list[str]
    rows: list[list[str]]


def percent(share: float, digits: int = 1) -> str:
    """Return a share in %, or a dash for NaN. Only a perfect score is shown as 100."""
    if pd.isna(share):
        return "-"
    return f"{100 if share == 1 else min(100 * share, 100 - 0.1**digits):.{digits}f}"


def figures_of(total: Any) -> list[str]:
    """Return the tasks verified, the tasks solved and the accuracy in a row of `totals`."""
    left_out = some(total.unavailable_jobs, "unavailable, and left out")
    if pd.isna(total.accuracy):
        accuracy = f"undefined ({total.unstarted_jobs} could not start)" if total.unstarted_jobs else "-"
        return ["-", "-", remarked(accuracy, left_out)]
    is_uncompared = total.answered_jobs and not total.compared_jobs
    verified = remarked(
        f"{count_text(total.verified)} of {total.tasks}", _seeds(total, "verified", count_text)
    )
    solved = remarked(
        f"{count_text(total.solved)} of {total.tasks}",
        some(total.refuted, "refuted"),
        "" if is_uncompared else some(total.uncompared, NOT_COMPARED),
        _seeds(total, "solved", count_text),
    )
    unscored = some(total.unscored_jobs, "with no data")
    accuracy = remarked(percent(total.accuracy), _seeds(total, "accuracy", percent), unscored, left_out)
    return [NOT_COMPARED if is_uncompared else verified, solved, accuracy]


def figure_of_task(task: Any) -> str:
    """Return the accuracy in a row of `by_task`, and what the true rules say of the seeds that solved it."""
    counts = {"verified": task.verified_seeds, "refuted": task.refuted_seeds}
    counts[NOT_COMPARED] = task.uncompared_seeds
    standings = [name if count == task.seeds else some(count, name) for name, count in counts.items()]
    return remarked(percent(task.accuracy), *standings, _seeds(task, "accuracy", percent))


def count_text(tasks: float) -> str:
    """Return a mean number of tasks, which is never rounded to a whole number that it is not."""
    tasks = round(tasks, 9)
    digits = next(digits for digits in range(1, 10) if bool(round(tasks, digits) % 1) == bool(tasks % 1))
    return f"{round(tasks, digits):.10g}"


def some(count: float, what: str) -> str:
    """Return a `count` with the words for `what` it counts, or nothing if it is 0."""
    return f"{count_text(count)} {what}" if count else ""


def _seeds(row: Any, figure: str, text: Callable[[float], str]) -> str:
    """The interval of a figure if it has one, or else its range over seeds if they differ."""
    low, high = (getattr(row, f"{figure}_interval_{end}", math.nan) for end in ("low", "high"))
    if math.isclose(low, high):
        return "seeds agree"
    if not math.isnan(low):
        if figure != "accuracy":  # tasks, rounded outwards to tenths
            low, high = math.floor(round(10 * low, 6)) / 10, math.ceil(round(10 * high, 6)) / 10
        return f"CI {text(low)} to {text(high)}"
    lowest, highest = getattr(row, f"{figure}_lowest_seed"), getattr(row, f"{figure}_highest_seed")
    do_differ = lowest < highest and text(lowest) != text(highest)
    return f"seeds {text(lowest)} to {text(highest)}" if do_differ else ""


def remarked(figure: str, *remarks: str) -> str:
    """Return a `figure`, with those of the `remarks` that are not empty in brackets."""
    return f"{figure} ({'; '.join(filter(None, remarks))})" if any(remarks) else figure


def overview(table: pd.DataFrame, totals: pd.DataFrame, *, with_sound: bool = True) -> TextTable:
    """Return the main table, with a row for each entry, from an annotated `table` of results and its `totals`.

    `with_sound` says whether to give the figures again for the sound tasks alone.
    """
    overall, rows = totals[totals["target"] == "all"], []
    for entry, jobs in table.groupby("entry", sort=False):
        every, sound = rows_of(overall[overall["entry"] == entry])
        statuses = jobs["status"].value_counts().items()
        ended = ", ".join(f"{count} {str(status).replace('_', ' ')}" for status, count in statuses)
        figures = figures_of(every) + figures_of(sound) * with_sound
        rows.append([str(entry), *figures, f"{every.cpu_seconds:.1f}", ended])
    names = FIGURES + [f"sound: {name}" for name in FIGURES] * with_sound
    return TextTable(["learner", *names, "CPU s", "jobs"], rows)


def by_target(totals: pd.DataFrame, which: str) -> TextTable:
    """Return a table of each target's entries in `totals`. `which` tasks count is "all" or "sound"."""
    chosen = rows_of(totals[totals["which"] == which])
    rows = [[f"{name}: {t.entry}", *figures_of(t)] for name in TARGETS for t in chosen if t.target == name]
    return TextTable(["target and learner", *FIGURES], rows)


def task_grid(tasks: pd.DataFrame) -> TextTable:
    """Return a table of tasks by entries, from the `tasks` of `by_task`. A dagger marks a degenerate task."""
    entries, cells = list(tasks["entry"].unique()), dict[str, dict[str, str]]()
    for task in rows_of(tasks.sort_values(["game", "target"], kind="stable")):
        name = f"{task.game} {task.target}{' †' * bool(task.degenerate)}"
        cells.setdefault(name, {})[task.entry] = figure_of_task(task)
    rows = [[name, *(row.get(entry, "-") for entry in entries)] for name, row in cells.items()]
    return TextTable(["task", *entries], rows)


def is_comparable(record: dict[str, Any]) -> bool:
    """Return whether the run of `record` was scored on the same examples as the paper's learners."""
    return bool(record["dataset"]["published"]) and record["split"] == "test" and not record["test_on"]


def beside_paper(totals: pd.DataFrame) -> TextTable:
    """Return a table of the paper's figures, beside the `totals` of the learners of the same names."""
    ours = {t.entry: figures_of(t) for t in rows_of(totals.query("target == 'all' and which == 'all'"))}
    rows = []
    for name, (accuracy, share, rescored, solved) in PAPER.items():
        again = ["-", "-"] if rescored is None else [f"{rescored:.1f}", f"{solved} of 200"]
        rows.append([name, str(accuracy), str(share), *again, *ours.get(name, ["-"] * len(FIGURES))])
    header = ["paper: accuracy %", "paper: solved %", "rescored: accuracy %", "rescored: solved"]
    return TextTable(["learner", *header, *(f"this run: {name}" for name in FIGURES)], rows)


def problems(results: pd.DataFrame) -> list[str]:
    """Return a line for each way in which each learner in `results` failed or was warned, with the first such job."""
    missing = results["status"] == Status.NO_DATA
    lines = list(results.loc[missing, "note"].unique())
    noted = results[(results["note"] != "") & ~missing]
    for (learner, status), jobs in noted.groupby(["learner", "status"], sort=False):
        first, more = jobs.iloc[0], f" and {len(jobs) - 1} more" if len(jobs) > 1 else ""
        ending = str(status).replace("_", " ")
        how = "" if status == Status.FINISHED or ending in first["note"] else f"{ending}: "
        lines.append(f"{learner} on {first['game']} {first['target']}{more}: {how}{first['note']}")
    return lines
