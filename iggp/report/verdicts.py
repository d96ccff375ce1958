"""How the programs of an ILP run compare with the true rules."""

import pandas as pd

from iggp.ilp.scoring.verdict import NOT_COMPARED, Outcome

_OUTCOMES = [*map(str, Outcome), NOT_COMPARED]


def tally(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a table that counts each entry's programs by verdict, from annotated results."""
    rows = []
    for entry, jobs in table[table["verdict"] != ""].groupby("entry", sort=False):
        counts = [
            len(jobs),
            *((jobs["verdict"] == outcome).sum() for outcome in _OUTCOMES),
            jobs["refuted"].sum(),
        ]
        rows.append([str(entry), *map(str, counts)])
    return ["learner", "programs", *_OUTCOMES, "solved, yet wrong"], rows
