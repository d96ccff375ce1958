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
from iggp.ilp.learners.systems.sheet import Sheet
from iggp.ilp.learners.systems.system import System
from iggp.ilp.problem import Problem, Sampling
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.runs.selection import Selection, types_of
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.folder import Layout, RunFolder, checksums_of, open_folder
from iggp.runtime.records import Checksum, code_version, read_fields, record_text

FORMAT = 2

_RECORD = "export.json"
_FILES = {
    "popper": ["bk.pl", "exs.pl", "bias.pl"],
    "aleph": ["task.b", "task.f", "task.n", "learn.pl"],
    "metagol": ["learn.pl"],
    "ilasp": ["task.las"],
}
"""What a sub-target's folder holds, by which it is known in an export that has no journal."""


class _Record(msgspec.Struct):
    to: str
    dataset: Checksum
    seed: int
    examples: int | None
    noise: float


class _Export(NamedTuple):
    dataset: Dataset
    system: System
    sampling: Sampling
    splits: Sequence[str]
    tell_noise: bool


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
    """Write `out/<split>/<game>/<sub-target>/` for Popper, Aleph, Metagol or ILASP, and list those folders.

    `sampling` changes only the training examples, but its seed also draws the negatives of every split.
    The system's settings depend on the noise only with `tell_noise`.
    Tasks that `out` already holds are skipped. Raises `InputError` if it holds anything but an export, or one
    with other settings. With `overwrite`, the files of such an export are deleted, and no others.
    """
    system = system_for(to) if isinstance(to, str) else to
    if not isinstance(system, System):
        raise unknown("system", system.name, registry.SYSTEMS)
    for split in set(splits) - set(SPLITS):
        raise unknown("split", split, SPLITS)
    order = _Export(Dataset(dataset), system, sampling or Sampling(), splits, tell_noise)
    tasks = (selection or Selection()).of(order.dataset)
    record = {"to": type(system).__name__.lower(), **system.settings(), **asdict(order.sampling)}
    if order.sampling.noise and not tell_noise:
        record["noise_told"] = False
    record = json.loads(json.dumps(record | {"dataset": order.dataset.checksum()}))
    with open_folder(_LAYOUT, out, overwrite) as folder:
        is_other = (folder.path / _RECORD).exists() and _read_record(folder.path) != record
        if is_other and not overwrite:
            raise InputError(f"{out} holds an export with other settings: choose another, or --overwrite")
        names = {task: None if overwrite else folder.finished(_job(order, task)) for task in tasks}
        todo = [task for task in tasks if names[task] is None]
        done: Iterable[tuple[tuple[str, str], list[str]]]
        done = jobs.run(partial(_draft, order, folder.scratch), todo, workers=workers, progress=progress)
        if is_other:  # the earlier export goes only once all of this one is made, and known to fit
            done = list(done)
            folder.check(name for _, drafts in done for name in drafts)
        folder.write({_RECORD: record_text(FORMAT, record)}, remove=_exported(folder) if is_other else ())
        for task, drafts in done:
            folder.write({name: folder.scratch / name for name in drafts}, job=_job(order, task))
            names[task] = drafts
    return list(dict.fromkeys(Path(out, name).parent for task in tasks for name in names[task] or ()))


def system_for(name: str, settings: Iterable[str] = ()) -> Learner:
    """The system of that name, with settings written `NAME.KEY=VALUE`."""
    if name.lower() not in registry.SYSTEMS:
        raise unknown("system", name, registry.SYSTEMS)
    return registry.learners(name, settings)[0]


def _job(order: _Export, task: tuple[str, str]) -> str:
    """A name for one task's export, which covers all that decides its files and is not in the record."""
    types = types_of(order.dataset, task[0])
    return checksum([task, sorted(set(order.splits)), types and format_types(types), code_version()])


def _exported(folder: RunFolder) -> list[str]:
    return [name for name in folder.names() if name != _RECORD]


def _read_record(folder: Path) -> dict[str, object]:
    return read_fields(folder / _RECORD, _Record, "the record of an `iggp export`", FORMAT)


def _recognise(folder: Path) -> dict[str, str]:
    """The record, and the system's files in each sub-target's folder that has them all."""
    names, found = _FILES.get(str(_read_record(folder)["to"]), []), [folder / _RECORD]
    for place in (place for split in SPLITS for place in folder.glob(f"{split}/*/*")):
        if any(target in place.name.lower() for target in TARGETS) and all(
            (place / name).is_file() for name in names
        ):
            found += [place / name for name in names]
    return checksums_of(folder, found)


_LAYOUT = Layout("export", _recognise, record=_RECORD)


def _draft(order: _Export, scratch: Path, task: tuple[str, str]) -> list[str]:
    """Write one task's files under `scratch`, and list their paths there."""
    dataset, sampling, types = order.dataset, order.sampling, types_of(order.dataset, task[0])
    present = [split for split in SPLITS if TaskFile(*task, split) in dataset.files]
    basis = sampling.draw(dataset.read(*task, present[0]))  # the bias is from train, or else the next split
    first = Sheet.of(Problem(basis, types, sampling.seed, noise=sampling.noise if order.tell_noise else 0.0))
    names = []
    for split in filter(order.splits.__contains__, present):
        held_out = None if split == "train" else Vocabulary(dataset.read(*task, split), types)
        sheet = Sheet(first.problem, first.bias, held_out, split) if held_out else first
        for symbol in sheet.vocabulary.sub_targets:
            for name, text in order.system.files(sheet, symbol).items():
                names.append(f"{split}/{task[0]}/{sheet.bias.name(symbol)}/{name}")
                files.write(scratch / names[-1], text)
    return names
