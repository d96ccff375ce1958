"""`iggp doctor`: find out which learners work."""

import sys
from typing import Annotated

import typer

from iggp.cli.console import print_table
from iggp.cli.ilp.options import Learners, MoreLearners, Settings


def doctor(
    learners: Learners = None,
    more: MoreLearners = None,
    settings: Settings = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit of each try.")] = 60,
) -> None:
    """Try learners on a tiny task, and say what is missing. Exits with 1 if one that you set up fails."""
    from iggp.ilp.learners import registry
    from iggp.ilp.runs import diagnosis

    named = [*(learners or ()), *(more or ())]
    chosen = registry.learners(named or registry.named(), settings or ())
    found = list(diagnosis.doctor(chosen, timeout=timeout))
    rows = ([each.learner, "ok" if each.works else each.status, each.detail] for each in found)
    print_table(["learner", "status", ""], rows)
    for each in found:
        if each.log and not each.works:
            print(f"\nThe log of {each.learner} ends:\n{each.log[-2000:]}", file=sys.stderr)
    if any(not each.works and (named or each.configured) for each in found):
        raise typer.Exit(1)
