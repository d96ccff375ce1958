"""`iggp audit`: what a dataset gets wrong, and what it leaves untested."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import iggp
from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import Jobs, Json

if TYPE_CHECKING:
    from iggp.dataset.audit.auditing import TaskAudit

_TOTALS = {
    "mislabelled examples": "{mislabelled:,} of {examples:,}",
    "degenerate tasks": "{degenerate:,} of {tasks:,}",
    "rules that never fire in train": "{unfired:,} of {rules:,}",
    "  of those, proved unreachable": "{unreachable:,}",
    "test examples whose state is in train": "{test_states_in_train:,} of {test_examples:,}",
    "  with the same moves, if any": "{test_backgrounds_in_train:,}",
    "atoms outside the types": "{untyped:,}",
    "atoms of the types that are not listed": "{unlisted:,}",
    "tasks not checked in full": "{unchecked:,}",
}


def audit(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="A folder with data/, games/ and types/.")
    ],
    games: Annotated[
        list[str] | None, typer.Option("--game", help="Only this game. May be repeated.")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Check a dataset's labels against the rules, and find degenerate tasks, unfired rules and overlap."""
    with progress_bar("Games") as progress:
        result = iggp.audit(dataset, games or (), workers=jobs, progress=progress)
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    for task in result.tasks:
        if findings := list(_findings(task)):
            print(f"{task.game} {task.target}", *findings, sep="\n  ", end="\n\n")
    print_table(["In all", ""], ([name, text.format(**result.totals)] for name, text in _TOTALS.items()))


def _findings(task: "TaskAudit") -> Iterator[str]:
    if wrong := task.first_mislabelled:
        fault = "is derived, but is no positive"
        if wrong.label:
            fault = "is a positive that the rules do not derive"
        yield f"{task.mislabelled:,} mislabelled: in {wrong.split} example {wrong.example}, {wrong.atom} {fault}"
    if task.degenerate:
        yield f"degenerate: {task.degenerate}"
    for rule in task.unfired:
        known = "" if rule["status"] == "not searched" else f" ({rule['status']})"
        yield f"never fires in train{known}: line {rule['line']}: {rule['rule']}"
    for split, overlap in task.overlap.items():
        if overlap.states:
            yield f"{overlap.states:,} of {task.examples[split]:,} {split} examples have a state of train"
    if task.untyped:
        yield f"{len(task.untyped):,} atoms are outside the types, such as {task.untyped[0]}"
    if task.unlisted:
        yield f"{task.unlisted:,} atoms of the types are not in 'atoms:'"
    yield from (f"not checked: {reason}" for reason in task.unchecked)
