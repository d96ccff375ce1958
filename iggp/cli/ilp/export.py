"""`iggp export`: write a dataset in an ILP system's own format."""

from pathlib import Path
from typing import Annotated

import typer

from iggp.cli.console import progress_bar
from iggp.cli.ilp.options import NOISE_HELP, Dataset, Games, Settings, Targets, Tasks, TellNoise
from iggp.cli.options import Jobs, Seed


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
    noise: Annotated[float, typer.Option(metavar="SHARE", help=NOISE_HELP)] = 0.0,
    tell_noise: TellNoise = False,
    negatives: Annotated[
        int | None, typer.Option(min=0, help="The most negatives of a sub-target.", show_default="10000")
    ] = None,
    seed: Seed = 0,
    settings: Settings = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an export with other settings.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Write a dataset in an ILP system's own format."""
    from iggp.dataset.layout import SPLITS
    from iggp.ilp.learners import registry
    from iggp.ilp.problem import Sampling
    from iggp.ilp.runs import exporting
    from iggp.ilp.runs.selection import Selection

    limit = [] if negatives is None else [f"{to.lower()}.negatives={negatives}"]
    with progress_bar("exporting") as progress:
        folders = exporting.export(
            dataset,
            registry.system(to, [*(settings or ()), *limit]),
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
