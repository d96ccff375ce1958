"""The tables that only some runs have, such as those of levels and rounds.

Each is a *section*, which the terminal, the page and `tables/` all show.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from iggp.ilp.runs.protocols.rounds import Standing
from iggp.ilp.runs.table import USAGE
from iggp.ilp.scoring.verdict import NOT_COMPARED, Outcome
from iggp.report import significance
from iggp.report.summary import FIGURES, TextTable, count_text, figures_of, remarked, some
from iggp.report.totals import TASK, rows_of, total

_MAX_ROUNDS_SHOWN = 10
_SIGNIFICANT = 0.05

_Tables = tuple[pd.DataFrame, TextTable]
"""A section's numbers, and the same ready to show."""


class Section(NamedTuple):
    """One table with its words. `name` is that of its files."""

    name: str
    title: str
    explanation: str
    numbers: pd.DataFrame
    text: TextTable


def sections(table: pd.DataFrame) -> list[Section]:
    """Return the sections for which an annotated `table` of results has anything to show."""
    made = (Section(name, title, words, *make(table)) for name, (title, words, make) in KINDS.items())
    return [section for section in made if section.text.rows]


def _entries(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(str(entry), jobs) for entry, jobs in table.groupby("entry", sort=False)]


def _figure(value: Any, form: str) -> str:
    return "-" if pd.isna(value) else format(value, form)


def _verdicts(table: pd.DataFrame) -> _Tables:
    outcomes, rows = [*map(str, Outcome), NOT_COMPARED], []
    for entry, jobs in _entries(table[table["verdict"] != ""]):
        counts = [(jobs["verdict"] == outcome).sum() for outcome in outcomes]
        rows.append(list(map(str, [entry, len(jobs), *counts, jobs["refuted"].sum()])))
    header = ["learner", "programs", *outcomes, "solved, yet wrong"]
    return pd.DataFrame(rows, columns=header), TextTable(header, rows)


def _levels(table: pd.DataFrame) -> _Tables:
    levels, numbers, rows = sorted(table["level"].dropna().unique()), [], []
    for entry, jobs in _entries(table[table["level"].notna()]):
        own = [{"entry": entry, "level": level, **total(part)} for level, part in jobs.groupby("level")]
        figures = {row.level: figures_of(row) for row in rows_of(pd.DataFrame(own))}
        for place, name in enumerate(FIGURES):
            if name != "verified" or jobs["compared"].any():
                cells = (figures[level][place] if level in figures else "-" for level in levels)
                rows.append([f"{entry}: {name}", *cells])
        numbers += own
    return pd.DataFrame(numbers), TextTable(["learner", *(f"level {level}" for level in levels)], rows)


def _rounds(table: pd.DataFrame) -> _Tables:
    with_rounds = table.loc[~table["standing"].isin(["", Standing.NO_PROGRAM]), "entry"]
    table = table[table["entry"].isin(with_rounds) & table["balanced_accuracy"].notna()]
    last = int(table["rounds"].fillna(1).max()) if len(table) else 0
    shown = sorted({1, last, *range(0, last, -(-last // _MAX_ROUNDS_SHOWN) or 1)} - {0})
    numbers, rows = [], []
    for entry, jobs in _entries(table):
        own = [{"entry": entry, "round": number, **_by_round(jobs, number)} for number in range(1, last + 1)]
        cells = [
            remarked(f"{count_text(row.verified)} of {row.tasks}", some(row.not_run, "not run"))
            for row in rows_of(pd.DataFrame(own))
            if row.round in shown
        ]
        standings = (some((jobs["standing"] == standing).sum(), standing) for standing in Standing)
        rows.append([entry, *cells, ", ".join(filter(None, standings))])
        numbers += own
    return pd.DataFrame(numbers), TextTable(
        ["learner", *(f"round {n}" for n in shown), "jobs at the end"], rows
    )


def _by_round(jobs: pd.DataFrame, number: int) -> dict[str, float]:
    """How many of an entry's tasks are verified by a round, and how many have yet to have that round."""
    is_open = jobs["standing"].isin(["", Standing.STILL_WRONG, Standing.UNAVAILABLE]) & ~jobs["verified"]
    verified = jobs["verified"] | (jobs["verified_round"].fillna(number + 1) <= number)
    not_run = is_open & (jobs["rounds"].fillna(1) < number)
    tasks = jobs[TASK].assign(verified=verified, not_run=not_run).groupby(TASK).mean()
    return {"tasks": len(tasks), "verified": tasks["verified"].sum(), "not_run": tasks["not_run"].sum()}


def _paired(table: pd.DataFrame) -> _Tables:
    tests, rows = significance.paired_tests(table), []
    for (entry, other), own in tests.groupby(["entry", "other"], sort=False):
        cells = {
            test.measure: f"{100 * test.difference:+.1f}{'*' * (test.p_holm < _SIGNIFICANT)} (p {test.p_holm:.2g})"
            for test in rows_of(own)
        }
        figures = (cells.get(measure, "-") for measure in ("verified", "solved", "accuracy"))
        rows.append([f"{entry} minus {other}", str(own["games"].max()), *figures])
    return tests, TextTable(["learners", "games", "verified %", "solved %", "accuracy %"], rows)


def _sizes(table: pd.DataFrame) -> _Tables:
    numbers, rows = [], []
    for entry, jobs in _entries(table[table["literals"].notna()]):
        cells = [entry]
        for which, part in ("all", jobs), ("verified", jobs[jobs["verified"]]):
            ours, true = part["literals"].astype(float), part["true_literals"].astype(float)
            sizes = pd.DataFrame(
                {"literals": ours, "true_literals": true, "ratio": ours / true.where(true > 0)}
            )
            medians = sizes.median()
            numbers.append({"entry": entry, "which": which, "programs": len(part), **medians})
            cells += [str(len(part)), *map(_figure, medians, ("g", "g", ".2f"))]
        rows.append(cells)
    names = ["programs", "literals", "true literals", "ratio"]
    return pd.DataFrame(numbers), TextTable(
        ["learner", *names, *(f"verified: {name}" for name in names)], rows
    )


def _probabilities(table: pd.DataFrame) -> _Tables:
    numbers, rows = [], []
    for entry, jobs in _entries(table[table["log_loss"].notna()]):
        tasks = jobs.groupby(TASK)[["auc", "log_loss"]].mean()
        numbers.append(
            {"entry": entry, "tasks": len(tasks), "auc_tasks": tasks["auc"].count(), **tasks.mean()}
        )
        auc = remarked(_figure(tasks["auc"].mean(), ".4f"), some(tasks["auc"].isna().sum(), "undefined"))
        rows.append([entry, str(len(tasks)), auc, _figure(tasks["log_loss"].mean(), ".4g")])
    return pd.DataFrame(numbers), TextTable(["learner", "tasks", "AUC", "log loss"], rows)


def _usage(table: pd.DataFrame) -> _Tables:
    sums = table[table["wait_seconds"].notna()].groupby("entry", sort=False)[USAGE].sum(min_count=1)
    rows = [[entry, *map(_figure, usage, (",", ",", ",.1f"))] for entry, *usage in sums.itertuples()]
    return sums.reset_index(), TextTable(["learner", "prompt tokens", "completion tokens", "waiting s"], rows)


KINDS: dict[str, tuple[str, str, Callable[[pd.DataFrame], _Tables]]] = {
    "verdicts": (
        "Against the true rules",
        "A program is proved if it agrees with the true rules on every reachable state. No difference means that "
        "those are too many, and that a search among them found none. Each counterexample is shown below its program.",
        _verdicts,
    ),
    "levels": ("By level", "Fresh games have levels, from 1 for the simplest rules to 5.", _levels),
    "rounds": (
        "Verified with counterexamples",
        "After a round, a wrong program earns one counterexample as a further training example. A task counts from "
        "the round in which it is verified. Every other figure in this report is of round 1 alone. A job is out of "
        "time, and stops, if it timed out with errors on the examples that it had.",
        _rounds,
    ),
    "paired": (
        "Paired tests",
        "Each figure is a mean difference over tasks. Its p-value is from Wilcoxon's signed-rank test over games, "
        "since the tasks of one game are not independent, with Holm's correction for all the tests in this table. A "
        f"star marks p below {_SIGNIFICANT}, which takes at least six games.",
        _paired,
    ),
    "sizes": (
        "Size of programs",
        "Each figure is a median over programs. The ratio is a program's literals over those of its task's true rules.",
        _sizes,
    ),
    "probabilities": (
        "Probabilities",
        "Each figure is a mean over the tasks that were answered with probabilities. AUC is undefined on a task with "
        "no positives or no negatives.",
        _probabilities,
    ),
    "usage": ("Tokens", "What round 1 took of a server. rounds.csv has any later rounds.", _usage),
}
"""The title and the explanation of each section, and the function that makes its tables from annotated results."""
