"""`iggp evaluate` and `iggp report`: run learners on a dataset, and present the results."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from iggp.cli.console import print_table, progress_bar
from iggp.cli.ilp.options import (
    NOISE_HELP,
    Dataset,
    Games,
    Learners,
    MoreLearners,
    Settings,
    Targets,
    Tasks,
    TellNoise,
)
from iggp.cli.options import Jobs, Scheduler
from iggp.runtime.errors import InputError


def evaluate(
    dataset: Dataset,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or a run to resume or add to.")],
    learners: Learners = None,
    more: MoreLearners = None,
    settings: Settings = None,
    games: Games = None,
    targets: Targets = None,
    tasks: Tasks = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="The time limit of a task.", show_default="10 for builtin, else 600"
        ),
    ] = None,
    per_sub_target: Annotated[
        bool, typer.Option("--per-sub-target", help="Give that time to each sub-target, as the paper did.")
    ] = False,
    memory: Annotated[
        int, typer.Option(metavar="MB", help="The limit for a learner and its children.")
    ] = 4096,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="How many seeds to run.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    redraw: Annotated[
        bool, typer.Option("--redraw", help="Generate new data for each seed, so that figures get intervals.")
    ] = False,
    examples: Annotated[
        list[str] | None, typer.Option(metavar="N,N,...", help="Sizes of training set, such as 10,100,all.")
    ] = None,
    noise: Annotated[
        list[float] | None, typer.Option(metavar="SHARE", help=f"{NOISE_HELP} May be repeated.")
    ] = None,
    tell_noise: TellNoise = False,
    split: Annotated[str, typer.Option(metavar="NAME", help="Score on test, validate or train.")] = "test",
    test_on: Annotated[
        Path | None,
        typer.Option(metavar="DATASET", help="Score on this dataset, which has the games at other sizes."),
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--pair", metavar="GAME=OTHER", help="With --test-on, where names do not tell the partner."
        ),
    ] = None,
    rounds: Annotated[
        int, typer.Option(min=1, help="Tries at a task. A wrong program gets a counterexample for the next.")
    ] = 1,
    compare: Annotated[bool, typer.Option(help="Compare each program with the true rules.")] = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Discard these learners' results.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run learners over tasks and seeds, under limits, and write DIR/results.csv."""
    from iggp.ilp.learners import registry
    from iggp.ilp.runs import evaluation
    from iggp.ilp.runs.plan import Plan
    from iggp.ilp.runs.protocols.rounds import Standing
    from iggp.report import sections, summary, totals
    from iggp.runtime.limits import Status

    chosen = registry.learners([*(learners or ()), *(more or ())], settings or ())
    plan = Plan(
        games=games or (),
        targets=targets or (),
        tasks=tasks or (),
        timeout=timeout,
        per_sub_target=per_sub_target,
        memory=memory,
        split=split,
        compare=compare,
        tell_noise=tell_noise,
        seeds=range(seed, seed + seeds),
        examples=[_size(size) for size in ",".join(examples or ["all"]).split(",")],
        noise=noise or [0.0],
        redraw=redraw,
        pairs=_pairs(pairs or []),
        rounds=rounds,
    )
    with progress_bar("evaluating") as bar:
        results = evaluation.evaluate(
            dataset,
            chosen,
            out,
            plan,
            test_on=test_on,
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=bar,
        )
    table = totals.annotated(results)
    with_sound = totals.has_degenerate(table)
    print_table(*summary.overview(table, totals.totals(table), with_sound=with_sound))
    print(summary.KEY)
    if with_sound:
        print(summary.SOUND)
    if test_on:
        partners = dict(zip(table["game"], table["test_game"], strict=True))
        print(f"Tested on {test_on}: {', '.join(f'{game} on {other}' for game, other in partners.items())}.")
    if redraw and table["seed"].nunique() > 1:
        print(summary.INTERVALS)
    for section in sections.sections(table):
        print(f"\n{section.title}:")
        print_table(*section.text)
        if section.name == "paired":
            print(section.explanation)
    for problem in summary.problems(table):
        print(f"warning: {problem}", file=sys.stderr)
    if unavailable := (
        (table["status"] == Status.UNAVAILABLE) | (table["standing"] == Standing.UNAVAILABLE)
    ).sum():
        print(
            f"warning: a server was unavailable for {unavailable} of the jobs: run this again",
            file=sys.stderr,
        )
    print(f"The results are in {out / 'results.csv'}")


def _pairs(texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        game, _, other = map(str.strip, text.partition("="))
        if not (game and other) or pairs.setdefault(game, other) != other:
            raise InputError(f"--pair takes GAME=OTHER, once for each game, not {text!r}")
    return pairs


def _size(text: str) -> int | None:
    if text.strip() != "all" and not text.strip().isdecimal():
        raise InputError(f"--examples takes whole numbers and 'all', not {text!r}")
    return None if text.strip() == "all" else int(text)


def report(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="The output of `iggp evaluate`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write.", show_default="DIR")
    ] = None,
) -> None:
    """Make one HTML page, and CSV and LaTeX tables, from a run's results."""
    from iggp.report import results

    for path in results.write_report(run, out):
        print(path)
