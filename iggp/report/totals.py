"""The numbers that sum up an ILP run. An *entry* is a learner with one size and noise of training set.

A solved job is *verified* if the comparison with the true rules found no counterexample, *refuted* if it found
one, and otherwise *uncompared*. Each task counts once, with its mean over seeds. Their spread is given as the lowest
and the highest seed. Only where each seed drew its own data is that a measure of a figure's error, and there a figure
also has an interval.
"""

import math
from typing import Any

import pandas as pd

from gdl import TARGETS
from iggp.ilp.scoring.verdict import Outcome
from iggp.runtime.limits import Status

TASK = ["game", "target"]
CONFIDENCE = 0.95


def annotated(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table of results with each job's `entry`, and whether it is `compared`, `refuted` or `uncompared`.

    `degenerate` becomes the same in all of a task's rows.
    """
    choices = table[["learner", "noise", "noise_told", "examples"]].itertuples(index=False)
    solved, compared = table["solved"].fillna(False).astype(bool), table["verdict"].isin(list(Outcome))
    return table.assign(
        entry=[entry_name(*choice) for choice in choices],
        degenerate=table.groupby(TASK)["degenerate"].transform("max"),
        solved=solved,
        compared=compared,
        refuted=solved & (table["verdict"] == Outcome.COUNTEREXAMPLE),
        uncompared=solved & ~compared,
    )


def has_degenerate(table: pd.DataFrame) -> bool:
    """Return whether any task of an annotated `table` is degenerate, so that its sound totals differ."""
    return bool((table["degenerate"] != "").any())


def rows_of(table: pd.DataFrame) -> list[Any]:
    """Return the rows of `table` as named tuples."""
    return list(table.itertuples())


def entry_name(learner: str, noise: float, noise_told: bool, examples: Any = None) -> str:
    """Return the name of the entry with these fields of a job, such as `knn1, 100 examples, noise 0.1 (told)`."""
    size = "" if pd.isna(examples) else f", {examples} examples"
    return learner + size + (f", noise {noise:g}" if noise else "") + (" (told)" if noise_told else "")


def totals(table: pd.DataFrame) -> pd.DataFrame:
    """Return a `total` for each entry of an annotated table: all targets and each, all tasks and the sound ones."""
    rows = []
    for entry, jobs in table.groupby("entry", sort=False):
        for target in ("all", *TARGETS):
            of_target = jobs if target == "all" else jobs[jobs["target"] == target]
            for tasks, part in (("all", of_target), ("sound", of_target[of_target["degenerate"] == ""])):
                if len(of_target):
                    rows.append({"entry": entry, "target": target, "which": tasks, **total(part)})
    return pd.DataFrame(rows)


def total(jobs: pd.DataFrame) -> dict[str, float]:
    """Return the counts of tasks and the mean accuracy of one entry's annotated jobs.

    The figures are NaN if a job could not start, or if none has a score. A task with no data is not solved, and
    is left out of the accuracy. A job whose server was unavailable is left out of everything. The lowest and the
    highest are among the seeds that ran on every task.
    """
    is_unavailable = jobs["status"] == Status.UNAVAILABLE
    jobs = jobs[~is_unavailable]
    standings = ["verified", "refuted", "uncompared", "solved"]
    tasks = jobs.groupby(TASK)[[*standings, "balanced_accuracy"]].mean()
    seeds = jobs[jobs.groupby("seed")["seed"].transform("size") == len(tasks)].groupby("seed")
    figures = {name: tasks[name].sum() for name in standings}
    figures["accuracy"] = tasks["balanced_accuracy"].mean()
    by_seed = {"verified": seeds["verified"].sum(), "solved": seeds["solved"].sum()}
    for name, values in (by_seed | {"accuracy": seeds["balanced_accuracy"].mean()}).items():
        figures |= {f"{name}_lowest_seed": values.min(), f"{name}_highest_seed": values.max()}
        is_sample = len(values) == jobs["seed"].nunique() and jobs["data_seed"].notna().all()
        bounds = _interval(values if is_sample else values.iloc[:0], 1 if name == "accuracy" else len(tasks))
        figures[f"{name}_interval_low"], figures[f"{name}_interval_high"] = bounds
    unstarted = int((jobs["status"] == Status.NOT_INSTALLED).sum())
    if unstarted or pd.isna(figures["accuracy"]):
        figures = dict.fromkeys(figures, math.nan)
    return {
        "tasks": len(tasks),
        **figures,
        "seeds": jobs["seed"].nunique(),
        "jobs": len(jobs),
        "answered_jobs": int(jobs["answered"].sum()),
        "compared_jobs": int(jobs["compared"].sum()),
        "unscored_jobs": int(jobs["balanced_accuracy"].isna().sum()),
        "unstarted_jobs": unstarted,
        "unavailable_jobs": int(is_unavailable.sum()),
        "cpu_seconds": jobs["cpu_seconds"].sum(),
    }


def _interval(values: "pd.Series[Any]", most: float) -> tuple[float, float]:
    """Student's interval for the mean of independent values that lie between 0 and `most`. One value has none."""
    if values.count() < 2:
        return math.nan, math.nan
    from scipy.special import stdtrit

    margin = stdtrit(values.count() - 1, (1 + CONFIDENCE) / 2) * values.std() / math.sqrt(values.count())
    return max(0, values.mean() - margin), min(most, values.mean() + margin)


def by_task(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each entry and task of an annotated table. Its accuracy is NaN if a seed has no score."""
    tasks = table.groupby(["entry", *TASK, "degenerate"], sort=False).agg(
        seeds=("seed", "size"),
        verified_seeds=("verified", "sum"),
        refuted_seeds=("refuted", "sum"),
        uncompared_seeds=("uncompared", "sum"),
        solved_seeds=("solved", "sum"),
        scored_seeds=("balanced_accuracy", "count"),
        accuracy=("balanced_accuracy", "mean"),
        accuracy_lowest_seed=("balanced_accuracy", "min"),
        accuracy_highest_seed=("balanced_accuracy", "max"),
        statuses=("status", lambda statuses: " ".join(dict.fromkeys(statuses))),
    )
    unscored = tasks["scored_seeds"] < tasks["seeds"]
    tasks.loc[unscored, ["accuracy", "accuracy_lowest_seed", "accuracy_highest_seed"]] = math.nan
    return tasks.reset_index()
