"""The record of a study, the one runner for it, and the tables and claims that a run ends with."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from iggp.runtime import files
from iggp.runtime.csv_files import csv_text
from iggp.runtime.errors import InputError
from iggp.runtime.options import NonNegative, checked
from iggp.studies.runs import Row, StudyRun, Tables, open_run


class Claim(NamedTuple):
    """A statement that a study tests, with its verdict.

    Attributes:
        claim: The statement.
        source: What the study's source found.
        ours: What this run found, with its intervals and thresholds.
        holds: Whether the statement holds, or None if the run cannot tell.
    """

    claim: str
    source: str
    ours: str
    holds: bool | None

    @property
    def verdict(self) -> str:
        """Whether the claim holds, as `claims.csv` says it: yes, no or undecided."""
        return "undecided" if self.holds is None else "yes" if self.holds else "no"


class StudyResults(NamedTuple):
    """What a study's `run` returns.

    Attributes:
        tables: A pandas table for each of the study's CSV files, by the file's name without `.csv`.
        claims: The claims, as in `claims.csv`.
    """

    tables: Tables
    claims: Sequence[Claim]

    def save(self, folder: Path) -> None:
        """Write `<name>.csv` for each table, and `claims.csv`, in the folder."""
        rows = [(claim.claim, claim.source, claim.ours, claim.verdict) for claim in self.claims]
        for name, table in (self.tables | {"claims": pd.DataFrame(rows, columns=Claim._fields)}).items():
            write_csv(table, folder / f"{name}.csv")


class Study(NamedTuple):
    """An experiment that is ready to run: its settings, and how it gets its tables, claims and figures."""

    name: str
    settings: Row
    """All that decides the results. A run is resumed only with the same settings."""
    gather: Callable[[StudyRun], Tables]
    """Does the jobs, through `StudyRun.gather`, and returns the tables."""
    judge: Callable[[Tables], Iterable[Claim]] = lambda tables: ()
    draw: Callable[[Tables, Path], None] = lambda tables, folder: None

    def run(self, out: str | Path, **options: Any) -> StudyResults:
        """Run or resume the study, and write its tables, claims and figures.

        Args:
            out: A folder that is new or empty, or that holds a run with the same settings.
            **options: The fields of `RunOptions`.

        Returns:
            The tables and the claims.

        Raises:
            InputError: If an option is wrong, or the folder cannot be used.
        """
        with open_run(self.name, out, self.settings, **options) as run:
            tables = self.gather(run)
            results = StudyResults(tables, list(self.judge(tables)))
            results.save(run.drafts)
            self.draw(tables, run.drafts)
        return results


def check_size(size: Any, kind: type[Any], seed: int) -> None:
    """Raise `InputError` unless `size` is a `kind` with fields of the right types, and `seed` can be a seed."""
    if not isinstance(size, kind):
        raise InputError(f"the size is {size!r}, but must be a {kind.__name__}, such as the study's DEFAULT")
    for name, expected in kind.__annotations__.items():
        checked(name, getattr(size, name), expected)
    checked("seed", seed, NonNegative)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table to `path` atomically, with ten significant digits and without its index."""
    files.write(path, csv_text(table.columns, table.itertuples(index=False), floats=".10g"))
