"""The HTML page of an ILP run, from the template `page.html`. It needs no other file, no network and no script."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from iggp.ilp.scoring.verdict import NOT_COMPARED
from iggp.report import summary
from iggp.report.sections import Section
from iggp.report.totals import has_degenerate, rows_of
from iggp.runtime.csv_files import printable
from iggp.runtime.limits import Status

_MAX_PROGRAM = 20_000  # characters shown
_MARKS = {
    Status.NO_PROGRAM: "n",
    Status.TIMED_OUT: "t",
    Status.OUT_OF_MEMORY: "m",
    Status.CRASHED: "c",
    Status.INVALID_OUTPUT: "i",
    Status.UNAVAILABLE: "u",
}
_ALIKE = ["game", "target", "entry", "program", "status", "verdict", "balanced_accuracy", "verified_round"]
"""What jobs must have in common to share a listing."""
_DIGITS = 20
_BLUE, _RED = 208, 12  # hues


class _Listing(NamedTuple):
    """A learned program. The seeds of an entry that gave the same program share one."""

    anchor: str
    entry: str
    heading: str
    refuted: bool
    text: str
    explanation: str
    board: str
    """The state of its counterexample, as the game draws it."""


class _Cell(NamedTuple):
    """One entry on one task in a heat map. It has a `look`, which is a class of the style sheet, or a `colour`."""

    text: str
    look: str
    colour: str
    marks: str
    title: str
    anchor: str | None


_Programs = dict[tuple[str, str], list[_Listing]]
"""The listings of each game and target."""
_HeatMap = dict[tuple[str, str], dict[str, _Cell]]
"""Cells by game and why its task is degenerate, and then by entry."""


def render(
    record: dict[str, Any],
    table: pd.DataFrame,
    totals: pd.DataFrame,
    tasks: pd.DataFrame,
    sections: list[Section],
) -> str:
    """Return the page of a run.

    Args:
        record: What its `run.json` holds.
        table: Its annotated results, with the text of each job's `program`.
        totals: The `totals` of that table.
        tasks: Its rows from `by_task`.
        sections: Its `sections`.
    """
    largest = _largest(table)
    programs = _programs(largest)
    mapped = tasks[tasks["entry"].isin(largest["entry"])]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        record=record,
        task_count=len(tasks[["game", "target"]].drop_duplicates()),
        seed_count=table["seed"].nunique(),
        key=summary.KEY,
        intervals=summary.INTERVALS,
        overview=summary.overview(table, totals, with_sound=has_degenerate(table)),
        has_degenerate=has_degenerate(table),
        sound=summary.SOUND,
        problems=summary.problems(table),
        paper=summary.beside_paper(totals) if summary.is_comparable(record) else None,
        sections=sections,
        images={each.name: _round_curves(each.numbers) for each in sections if each.name == "rounds"},
        targets={which: summary.by_target(totals, which) for which in ("all", "sound")},
        curves=_curves(table) if table["examples"].nunique(dropna=False) > 1 else {},
        entries=list(mapped["entry"].unique()),
        maps=_heat_maps(mapped, programs),
        programs=programs,
    )
    return printable(page) + "\n"


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    """Each learner's jobs with its largest training sets."""
    size = table["examples"].astype("float64").fillna(float("inf"))
    largest = size.groupby([table["learner"], table["noise"], table["noise_told"]]).transform("max")
    return table[size == largest]


def _by_number(names: "pd.Series[str]") -> "pd.Series[str]":
    """Keys that sort `fresh_1_2` before `fresh_1_10`."""
    return names.map(lambda name: re.sub("[0-9]+", lambda digits: digits[0].zfill(_DIGITS), name))


def _curves(table: pd.DataFrame) -> dict[str, str]:
    """The image of each measure's learning curves."""
    from iggp.report.curves import in_base64, learning_curves

    measures = ["verified", "accuracy"] if table["compared"].any() else ["accuracy"]
    return {measure: in_base64(learning_curves(table, measure)) for measure in measures}


def _round_curves(numbers: pd.DataFrame) -> str:
    """The image of tasks verified against rounds."""
    from iggp.report.curves import in_base64, round_curves

    return in_base64(round_curves(numbers))


def _heat_maps(tasks: pd.DataFrame, programs: _Programs) -> dict[str, _HeatMap]:
    """The heat map of each target."""
    maps: dict[str, _HeatMap] = {}
    for task in rows_of(tasks.sort_values(["target", "game"], key=_by_number)):
        row = maps.setdefault(task.target, {}).setdefault((task.game, task.degenerate), {})
        row[task.entry] = _cell(task, programs.get((task.game, task.target), []))
    return maps


def _cell(task: Any, listings: list[_Listing]) -> _Cell:
    """The cell of a row of `by_task`. One refuted seed decides its look, and it links to that seed's program."""
    text, look, colour = summary.percent(task.accuracy, digits=0), "", ""
    if task.refuted_seeds:
        text, look = "✗", "refuted"
    elif task.verified_seeds == task.seeds:
        text, look = "✓", "verified"
    elif task.solved_seeds == task.seeds:
        look = "uncompared"
    elif pd.isna(task.accuracy):
        look = "unscored"
    else:
        hue, lightness = _BLUE if task.accuracy >= 0.5 else _RED, 99 - 68 * abs(task.accuracy - 0.5)
        colour = f"hsl({hue} 70% {lightness:.0f}%)"
    marks = "".join(_MARKS.get(status, "") for status in task.statuses.split())
    title = f"{task.entry} on {task.game} {task.target}: {summary.figure_of_task(task)}, {task.statuses}"
    own = sorted((each for each in listings if each.entry == task.entry), key=lambda each: not each.refuted)
    return _Cell(text, look, colour, marks, title, own[0].anchor if own else None)


def _programs(table: pd.DataFrame) -> _Programs:
    """The programs of each task. An empty one is listed only if it was compared with the true rules."""
    listed = table[(table["program"] != "") | table["compared"]]
    listed = listed.sort_values(["game", "target"], kind="stable", key=_by_number)
    programs: _Programs = {}
    alike = listed.groupby(_ALIKE, sort=False, dropna=False)
    for number, (_, jobs) in enumerate(alike):
        job, seeds = jobs.iloc[0], ", ".join(map(str, jobs["seed"]))
        remarks = _standing(job), job["status"].replace("_", " "), _size(job), _later(job)
        outcome = "; ".join(filter(None, remarks))
        listing = _Listing(
            anchor=f"program-{number}",
            entry=job["entry"],
            heading=f"{job['entry']} on {job['game']} {job['target']}, seed {seeds}: {outcome}",
            refuted=job["refuted"],
            text=_shortened(job["program"]) or "(the empty program)",
            explanation=_shortened(job["explanation"]),
            board=_shortened(job["board"]),
        )
        programs.setdefault((job["game"], job["target"]), []).append(listing)
    return programs


def _standing(job: "pd.Series[Any]") -> str:
    if not job["answered"]:
        return "no valid answer"
    if job["verified"]:
        return "verified"
    if job["refuted"]:
        return "refuted by a counterexample, though no test atom is wrong"
    return f"solved, {NOT_COMPARED}" if job["solved"] else f"{summary.percent(job['balanced_accuracy'])}%"


def _size(job: "pd.Series[Any]") -> str:
    if pd.isna(job["literals"]):
        return ""
    true = "" if pd.isna(job["true_literals"]) else f", and {job['true_literals']} in the true rules"
    return f"{job['literals']} literal{'s' * int(job['literals'] != 1)}{true}"


def _later(job: "pd.Series[Any]") -> str:
    is_later = pd.notna(job["verified_round"]) and not job["verified"]
    return f"round {job['verified_round']} gave a verified program" if is_later else ""


def _shortened(text: str) -> str:
    return text[:_MAX_PROGRAM] + "\n[...]" * (len(text) > _MAX_PROGRAM)
