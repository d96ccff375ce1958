"""The totals of a file of graded replies."""

import pandas as pd

from gdl import TARGETS
from iggp.report.summary import TextTable, percent

KEY = (
    "Verified: right on all of a prompt's examples, with no counterexample from the true rules. Each prompt counts "
    "once, with its mean over its replies."
)


def overview(grades: pd.DataFrame) -> TextTable:
    """Return the totals of a table from `grade_replies`: for each level, for each target, and for all."""
    prompts = grades.groupby(["id", "level", "target"], dropna=False, as_index=False).agg(
        replies=("sample", "count"), verified=("verified", "mean"), reward=("reward", "mean")
    )
    parts = {f"level {level}": part for level, part in prompts.groupby("level")}
    parts |= {target: prompts[prompts["target"] == target] for target in TARGETS} | {"all": prompts}
    rows = [
        [
            name,
            str(len(part)),
            str(part["replies"].sum()),
            percent(part["verified"].mean()),
            f"{part['reward'].mean():.3f}",
        ]
        for name, part in parts.items()
        if len(part)
    ]
    return TextTable(["tasks", "prompts", "replies", "verified %", "mean reward"], rows)
