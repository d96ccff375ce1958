"""The options that choose tasks and learners."""

from pathlib import Path
from typing import Annotated

import typer

Dataset = Annotated[Path, typer.Argument(metavar="DATASET", help="A folder with data/ and types/.")]
Games = Annotated[
    list[str] | None,
    typer.Option("--game", metavar="NAME", help="Only this game. May be repeated, and hold *."),
]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="NAME", help="Only goal, legal, next, terminal or sees."),
]
Tasks = Annotated[
    list[str] | None, typer.Option("--task", metavar="NAME", help="Only this task, such as nim_next.")
]
Learners = Annotated[
    list[str] | None,
    typer.Option(
        "--learner",
        metavar="[NAME=]KIND[:PATH]...",
        help="builtin; true, inertia, mean, knn1, knn5, or baselines for all five; popper:PATH, aleph:PATH, "
        "metagol:PATH or ilasp:PATH; llm:MODEL; python:FILE.py:CLASS; or 'shell:COMMAND {train} {types}'.",
    ),
]
MoreLearners = Annotated[list[str] | None, typer.Argument(metavar="LEARNER", hidden=True)]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME.KEY=VALUE", help="A learner's setting, such as popper.max_vars=8."),
]
TellNoise = Annotated[
    bool, typer.Option("--tell-noise", help="Tell learners what share of the labels is wrong.")
]
NOISE_HELP = "Mislabel this share of the training positives, and as many negatives."
