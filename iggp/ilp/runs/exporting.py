"""Writing a dataset in a system's own format: a folder for each split, game and sub-target."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec

from gdl import TARGETS
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import checksum
from iggp.dataset.layout import SPLITS, TaskFile
from iggp.dataset.typing.typ import format_types
from iggp.ilp.learners import registry
from iggp.ilp.learners.interface import Learner
from iggp.ilp.learners.systems.split import ExportedSplit
from iggp.ilp.learners.systems.system import System
from iggp.ilp.problem import Problem, Sampling
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.selection import Selection, types_of
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.folder import Layout, checksums_of, open_folder
from iggp.runtime.options import checked, checks_options
from iggp.runtime.records import Checksum, code_version, read_fields, record_text

FORMAT = 2

_RECORD = "export.json"


class _ExportRecord(msgspec.Struct):
    to: str
    dataset: Checksum
    seed: int
    examples: int | None
    noise: float


class _Export(NamedTuple):
    """All that decides an export's files."""

    dataset: Dataset
    system: System
    sampling: Sampling
    splits: Sequence[str]
    tell_noise: bool


@checks_options
def export(
    dataset: str | PathLike[str],
    to: str | Learner,
    out: str | PathLike[str],
    *,
    selection: Selection | None = None,
    sampling: Sampling | None = None,
    splits: Sequence[str] = SPLITS,
    tell_noise: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: jobs.Progress | None = None,
) -> list[Path]:
    """Write a dataset in the format of Popper, Aleph, Metagol or ILASP. Tasks that `out` holds already are skipped.

    Args:
        dataset: The dataset's folder.
        to: The system's name, or a system with settings from `iggp.learner`.
        out: The folder that gets `<split>/<game>/<sub-target>/`.
        selection: Which tasks to write. By default, all are.
        sampling: How the training examples are drawn. Its seed also draws the negatives of every split.
        splits: Which splits to write.
        tell_noise: Whether the system's settings may depend on the noise of `sampling`.
        overwrite: Whether to delete the files of an export with other settings. No other file is deleted.
        workers: How many processes to use. By default there is one for each core.
        progress: Called with the numbers of tasks that are done, and that there are.

    Returns:
        The folder of each split of each sub-target.

    Raises:
        InputError: If an option is wrong, or `out` holds anything but an export with these settings.
    """
    system, splits = registry.system(to), checked("splits", splits, list[str])
    for split in set(splits) - set(SPLITS):
        raise unknown("split", split, SPLITS)
    wanted = _Export(Dataset(dataset), system, sampling or Sampling(), splits, tell_noise)
    tasks = (selection or Selection()).of(wanted.dataset)
    record = {"to": type(system).__name__.lower(), **system.settings(), **asdict(wanted.sampling)}
    if wanted.sampling.noise and not tell_noise:
        record["noise_told"] = False
    record = json.loads(json.dumps(record | {"dataset": wanted.dataset.checksum()}))
    with open_folder(_LAYOUT, out, overwrite) as folder:
        is_other = (folder.path / _RECORD).exists() and _read_record(folder.path) != record
        if is_other and not overwrite:
            raise InputError(f"{out} holds an export with other settings: choose another, or --overwrite")
        names = {task: None if overwrite else folder.finished(_job(wanted, task)) for task in tasks}
        todo = [task for task in tasks if names[task] is None]
        done: Iterable[tuple[tuple[str, str], list[str]]]
        done = jobs.run(partial(_draft, wanted, folder.scratch), todo, workers=workers, progress=progress)
        if is_other:  # the earlier export goes only once all of this one is made, and known to fit
            done = list(done)
            folder.check(name for _, drafts in done for name in drafts)
        stale = [name for name in folder.names() if name != _RECORD] if is_other else []
        folder.write({_RECORD: record_text(FORMAT, record)}, remove=stale)
        for task, drafts in done:
            folder.write({name: folder.scratch / name for name in drafts}, job=_job(wanted, task))
            names[task] = drafts
    return list(dict.fromkeys(Path(out, name).parent for task in tasks for name in names[task] or ()))


def _job(wanted: _Export, task: tuple[str, str]) -> str:
    """A name for one task's export, which covers all that decides its files and is not in the record."""
    types = types_of(wanted.dataset, task[0])
    return checksum([task, sorted(set(wanted.splits)), types and format_types(types), code_version()])


def _read_record(folder: Path) -> dict[str, object]:
    return read_fields(folder / _RECORD, _ExportRecord, "the record of an `iggp export`", FORMAT)


def _recognise(folder: Path) -> dict[str, str]:
    """The record, and the system's files in each sub-target's folder that has them all."""
    system, found = registry.SYSTEMS.get(str(_read_record(folder)["to"])), [folder / _RECORD]
    names = system.file_names if system else ()
    for place in (place for split in SPLITS for place in folder.glob(f"{split}/*/*")):
        is_sub_target = any(target in place.name.lower() for target in TARGETS)
        if is_sub_target and all((place / name).is_file() for name in names):
            found += [place / name for name in names]
    return checksums_of(folder, found)


_LAYOUT = Layout("export", _recognise, record=_RECORD)


def _draft(wanted: _Export, scratch: Path, task: tuple[str, str]) -> list[str]:
    """Write one task's files under `scratch`, and list their paths there."""
    dataset, sampling, types = wanted.dataset, wanted.sampling, types_of(wanted.dataset, task[0])
    present = [split for split in SPLITS if TaskFile(*task, split) in dataset.files]
    basis = sampling.draw(dataset.read(*task, present[0]))  # the bias is from train, or else the next split
    noise = sampling.noise if wanted.tell_noise else 0.0
    first = ExportedSplit.of(Problem(basis, types, sampling.seed, noise=noise))
    names = []
    for split in filter(wanted.splits.__contains__, present):
        held_out = None if split == "train" else Vocabulary(dataset.read(*task, split), types)
        exported = ExportedSplit(first.problem, first.bias, held_out, split) if held_out else first
        for symbol in exported.vocabulary.sub_targets:
            for name, text in wanted.system.files(exported, symbol).items():
                names.append(f"{split}/{task[0]}/{exported.bias.name(symbol)}/{name}")
                files.write(scratch / names[-1], text)
    return names
