"""`iggp score`: count the atoms that a program or predictions get right."""

import json
from pathlib import Path
from typing import Annotated

import typer

from iggp.cli.console import print_table
from iggp.cli.options import Json


def score(
    programs: Annotated[
        list[Path],
        typer.Argument(
            metavar="PROGRAM",
            help="Prolog, ASP, GDL or Python; or predictions as .dat, JSON lines, .csv or .npy.",
        ),
    ],
    on: Annotated[
        Path,
        typer.Option(metavar="TASK", help="The examples: a .dat file, or a folder with bk.pl and exs.pl."),
    ],
    types: Annotated[
        Path | None, typer.Option(metavar="FILE.typ", help="The game's types.", show_default="its dataset's")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="prolog, asp, gdl or python.", show_default="detected")
    ] = None,
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="Also compare with this game's true rules.")
    ] = None,
    mistakes: Annotated[int, typer.Option(min=0, help="How many wrong examples to show.")] = 6,
    as_json: Json = False,
) -> None:
    """Score a program or predictions on every atom of every example."""
    from iggp.ilp.scoring import scores
    from iggp.ilp.scoring.verdict import describe_mistake

    result = scores.score(programs, on, types=types, language=language, mistakes=mistakes, game=game)
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    solved = "yes, but refuted" if result.verdict and result.verdict.counterexample else "yes"
    rows = [*((name, counts, "yes") for name, counts in result.sub_targets.items()), ("all", result, solved)]
    measured = result.log_loss is not None
    print_table(
        [
            "sub-target",
            "tp",
            "fn",
            "tn",
            "fp",
            "balanced accuracy",
            "solved",
            *["AUC", "log loss"] * measured,
        ],
        (
            [name, c.tp, c.fn, c.tn, c.fp, _percent(c.balanced_accuracy), yes if c.solved else "no"]
            + ["" if each is None else f"{each:.4f}" for each in (c.auc, c.log_loss) if measured]
            for name, c, yes in rows
        ),
    )
    if result.literals is not None:
        true = "" if result.true_literals is None else f", and the true rules have {result.true_literals:,}"
        print(f"\nsize: {result.literals:,} literal{'s' * (result.literals != 1)}{true}")
    for mistake in result.mistakes:
        print(f"\nexample {mistake.example}: {describe_mistake(mistake.atom, predicted=mistake.predicted)}")
        if mistake.state:
            print(f"  state: {' '.join(mistake.state)}")
        if mistake.rule:
            print(f"  rule:  {mistake.rule}  ({mistake.position})")
    if result.verdict:
        print(f"\n{result.verdict.explanation()}")


def _percent(share: float) -> str:
    """A share in %. Only a perfect score is shown as 100."""
    return f"{min(share, 0.9999) if share < 1 else share:.2%}"
