"""The report of an ILP run: one HTML page, and its tables as CSV and LaTeX."""

import re
from os import PathLike
from pathlib import Path

from iggp.ilp.runs.store import Store
from iggp.report import latex, page, summary
from iggp.report.sections import KINDS, sections
from iggp.report.totals import annotated, by_task, totals
from iggp.runtime.csv_files import csv_text
from iggp.runtime.errors import InputError
from iggp.runtime.folder import Layout, checksums_of, open_folder
from iggp.runtime.options import checks_options

_LATEX = (
    r"\\begin\{(tabular|longtable)\}\{lr+\}\n\\toprule\n(learner|task|target)[^&]* & .*\n"
    r"\\midrule(\\endhead)?\n(.* \\\\\n)*\\bottomrule\n\\end\{\1\}\n\Z"
)
_PAGE = r'<!doctype html>\s*<html lang="en">\s*<head>\s*<meta charset="utf-8">\s*<title>IGGP results</title>'
_TEX_TABLES = "summary", "targets", "targets_sound", "tasks", "paper", *KINDS
_SIGNATURES = {
    "report.html": _PAGE,
    "tables/summary.csv": "entry,target,which,tasks,",
    "tables/tasks.csv": "entry,game,target,degenerate,seeds,",
    "tables/verdicts.csv": "learner,programs,proved,no difference,",
    "tables/levels.csv": "entry,level,tasks,verified,",
    "tables/rounds.csv": "entry,round,tasks,verified,",
    "tables/paired.csv": "entry,other,measure,tasks,",
    "tables/sizes.csv": "entry,which,programs,literals,",
    "tables/probabilities.csv": "entry,tasks,auc_tasks,",
    "tables/usage.csv": "entry,prompt_tokens,",
    **{f"tables/{name}.tex": _LATEX for name in _TEX_TABLES},
}
"""How the files of a report that has no journal begin."""


@checks_options
def write_report(run: str | PathLike[str], out: str | PathLike[str] | None = None) -> list[Path]:
    """Write `report.html` and `tables/` for the jobs that a run has finished.

    Args:
        run: The output folder of `evaluate`, which may still be under way.
        out: Where to write. By default that is the run's folder.

    Returns:
        The paths of the files.

    Raises:
        InputError: If the run has no finished job, or a file in the report's place is not from an earlier report or
            was edited since. Nothing is written then.
    """
    store = Store(run)
    record, rows = store.record(), store.rows()
    if not rows:
        raise InputError(f"no job of {run} has finished yet")
    table = annotated(store.table(rows))
    total, tasks, further = totals(table), by_task(table), sections(table)
    header, overview = summary.overview(table, total)
    without_statuses = summary.TextTable(header[:-1], [row[:-1] for row in overview])
    table["program"] = list(map(store.program_text, table["folder"]))
    texts = {
        "report.html": page.render(record, table, total, tasks, further),
        "tables/summary.csv": csv_text(total.columns, total.itertuples(index=False)),
        "tables/tasks.csv": csv_text(tasks.columns, tasks.itertuples(index=False)),
        "tables/summary.tex": latex.table(without_statuses),
        "tables/targets.tex": latex.table(summary.by_target(total, "all")),
        "tables/targets_sound.tex": latex.table(summary.by_target(total, "sound")),
        "tables/tasks.tex": latex.table(summary.task_grid(tasks), environment="longtable"),
    }
    for name, _, _, numbers, text in further:
        texts[f"tables/{name}.csv"] = csv_text(numbers.columns, numbers.itertuples(index=False))
        texts[f"tables/{name}.tex"] = latex.table(text)
    if summary.is_comparable(record):
        texts["tables/paper.tex"] = latex.table(summary.beside_paper(total))
    with open_folder(_LAYOUT, out or run) as folder:
        folder.write(texts, remove=set(folder.names()) - texts.keys())
    return [Path(out or run, name) for name in texts]


def _recognise(folder: Path) -> dict[str, str]:
    """A report's page, and those of the tables beside it that still have the shape that it gave them."""
    patterns = {folder / name: pattern for name, pattern in _SIGNATURES.items() if (folder / name).is_file()}
    found = [path for path in patterns if re.match(patterns[path], path.read_text("utf-8-sig", "replace"))]
    return checksums_of(folder, found) if folder / "report.html" in found else {}


_LAYOUT = Layout("report", _recognise, lock=".iggp-report-lock")  # so that a run under way can be reported
