"""`iggp score`, `export`, `evaluate`, `doctor` and `report`: from a dataset to a table of results."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iggp.cli.console import print_table, progress_bar
from iggp.cli.study import Jobs, Scheduler
from iggp.runtime.errors import InputError

if TYPE_CHECKING:
    from iggp.ilp.scoring.scores import Mistake

Dataset = Annotated[Path, typer.Argument(metavar="DATASET", help="A folder with data/ and types/.")]
Games = Annotated[
    list[str] | None,
    typer.Option("--game", metavar="NAME", help="Only this game. May be repeated, and hold *."),
]
Targets = Annotated[
    list[str] | None, typer.Option("--target", metavar="NAME", help="Only goal, legal, next or terminal.")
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
        "metagol:PATH or ilasp:PATH; python:FILE.py:CLASS; or 'shell:COMMAND {train} {types}'.",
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
_NOISE = "Mislabel this share of the training positives, and as many negatives."


def score(
    programs: Annotated[
        list[Path],
        typer.Argument(
            metavar="PROGRAM...", help="Prolog, ASP or GDL; or predictions as .dat or JSON lines."
        ),
    ],
    on: Annotated[Path, typer.Option(metavar="FILE.dat", help="The examples to score on.")],
    types: Annotated[
        Path | None, typer.Option(metavar="FILE.typ", help="The game's types.", show_default="its dataset's")
    ] = None,
    language: Annotated[str | None, typer.Option(help="prolog, asp or gdl.", show_default="detected")] = None,
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="Also compare with this game's true rules.")
    ] = None,
    mistakes: Annotated[int, typer.Option(min=0, help="How many wrong examples to show.")] = 6,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a program or predictions on every atom of every example."""
    from iggp.ilp.scoring import scores

    result = scores.score(programs, on, types=types, language=language, mistakes=mistakes, game=game)
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    solved = "yes, but refuted" if result.verdict and result.verdict.counterexample else "yes"
    rows = [*((name, counts, "yes") for name, counts in result.sub_targets.items()), ("all", result, solved)]
    print_table(
        ["sub-target", "tp", "fn", "tn", "fp", "balanced accuracy", "solved"],
        (
            [name, c.tp, c.fn, c.tn, c.fp, _percent(c.balanced_accuracy), yes if c.solved else "no"]
            for name, c, yes in rows
        ),
    )
    for mistake in result.mistakes:
        _print_mistake(mistake)
    if result.verdict:
        print(f"\n{result.verdict.explanation()}")


def _percent(share: float) -> str:
    return f"{min(share, 0.9999) if share < 1 else share:.2%}"


def _print_mistake(mistake: "Mistake") -> None:
    verdict = "is predicted, but is false" if mistake.predicted else "is true, but is not predicted"
    print(f"\nexample {mistake.example}: {mistake.atom} {verdict}\n  state: {' '.join(mistake.state)}")
    if mistake.rule:
        print(f"  rule:  {mistake.rule}  ({mistake.position})")


def export(
    dataset: Dataset,
    to: Annotated[str, typer.Option(metavar="SYSTEM", help="popper, aleph, metagol or ilasp.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets <split>/<game>/<sub-target>/.")],
    games: Games = None,
    targets: Targets = None,
    tasks: Tasks = None,
    splits: Annotated[
        list[str] | None, typer.Option("--split", metavar="NAME", help="Only train, validate or test.")
    ] = None,
    examples: Annotated[int | None, typer.Option(min=1, help="Keep this many training examples.")] = None,
    noise: Annotated[float, typer.Option(metavar="SHARE", help=_NOISE)] = 0.0,
    tell_noise: TellNoise = False,
    negatives: Annotated[
        int | None, typer.Option(min=0, help="The most negatives of a sub-target.", show_default="10000")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    settings: Settings = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an export with other settings.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Write a dataset in an ILP system's own format."""
    from iggp.dataset.layout import SPLITS
    from iggp.ilp.problem import Sampling
    from iggp.ilp.runs import exporting
    from iggp.ilp.runs.selection import Selection

    limit = [] if negatives is None else [f"{to.lower()}.negatives={negatives}"]
    with progress_bar("exporting") as progress:
        folders = exporting.export(
            dataset,
            exporting.system_for(to, [*(settings or ()), *limit]),
            out,
            selection=Selection(games or (), targets or (), tasks or ()),
            sampling=Sampling(seed, examples, noise),
            splits=splits or SPLITS,
            tell_noise=tell_noise,
            overwrite=overwrite,
            workers=jobs,
            progress=progress,
        )
    print(f"{len(folders)} folders, one for each split of each sub-target, are in {out}")


def evaluate(
    dataset: Dataset,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or a run to resume or add to.")],
    learners: Learners = None,
    more: MoreLearners = None,
    settings: Settings = None,
    games: Games = None,
    targets: Targets = None,
    tasks: Tasks = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The time limit of a task.")] = 600,
    per_sub_target: Annotated[
        bool, typer.Option("--per-sub-target", help="Give that time to each sub-target, as the paper did.")
    ] = False,
    memory: Annotated[
        int, typer.Option(metavar="MB", help="The limit for a learner and its children.")
    ] = 4096,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="How many seeds to run.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    examples: Annotated[
        list[str] | None, typer.Option(metavar="N,N,...", help="Sizes of training set, such as 10,100,all.")
    ] = None,
    noise: Annotated[
        list[float] | None, typer.Option(metavar="SHARE", help=f"{_NOISE} May be repeated.")
    ] = None,
    tell_noise: TellNoise = False,
    split: Annotated[str, typer.Option(metavar="NAME", help="Score on test, validate or train.")] = "test",
    compare: Annotated[bool, typer.Option(help="Compare each program with the true rules.")] = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Discard these learners' results.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Run learners over tasks and seeds, under limits, and write DIR/results.csv."""
    from iggp.ilp.learners import registry
    from iggp.ilp.runs import evaluation
    from iggp.report import summary, verdicts

    chosen = registry.learners([*(learners or ()), *(more or ())], settings or ())
    plan = evaluation.Plan(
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
    )
    with progress_bar("evaluating") as progress:
        table = evaluation.evaluate(
            dataset,
            chosen,
            out,
            plan,
            overwrite=overwrite,
            workers=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_table(*summary.overview(table))
    print(summary.KEY)
    if (tally := verdicts.tally(summary.annotated(table)))[1]:
        print("\nAgainst the true rules:")
        print_table(*tally)
    for problem in summary.problems(table):
        print(f"warning: {problem}", file=sys.stderr)
    print(f"The results are in {out / 'results.csv'}")


def _size(text: str) -> int | None:
    if text.strip() != "all" and not text.strip().isdecimal():
        raise InputError(f"--examples takes whole numbers and 'all', not {text!r}")
    return None if text.strip() == "all" else int(text)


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
    found = list(diagnosis.doctor(registry.learners(named or registry.named(), settings or ()), timeout))
    print_table(
        ["learner", "status", ""], ([d.learner, "ok" if d.works else d.status, d.detail] for d in found)
    )
    for each in found:
        if each.log and not each.works:
            print(f"\nThe log of {each.learner} ends:\n{each.log[-2000:]}", file=sys.stderr)
    if any(not each.works and (named or each.configured) for each in found):
        raise typer.Exit(1)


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
