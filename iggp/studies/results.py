"""What a study ends with: tidy tables and claims, as objects and as CSV files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from iggp.runtime import files
from iggp.runtime.csv_files import csv_text
from iggp.studies.runs import Tables


class Claim(NamedTuple):
    """A statement, the result that its source gives, and the run's own."""

    claim: str
    source: str
    ours: str
    holds: bool | None
    """None if the run cannot tell."""

    @property
    def verdict(self) -> str:
        return "undecided" if self.holds is None else "yes" if self.holds else "no"


@dataclass(frozen=True)
class Results:
    """A study's tables by name, and its claims."""

    tables: Tables
    claims: Sequence[Claim]

    def save(self, folder: Path) -> None:
        """Write `<name>.csv` for each table, and `claims.csv`."""
        claims = pd.DataFrame([(*claim[:3], claim.verdict) for claim in self.claims], columns=Claim._fields)
        for name, table in (self.tables | {"claims": claims}).items():
            write_csv(table, folder / f"{name}.csv")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    files.write(path, csv_text(table.columns, table.itertuples(index=False), floats=".10g"))
