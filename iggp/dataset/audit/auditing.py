"""What a dataset gets wrong or leaves untested, found by checking it against its games' rules and types.

result = iggp.audit("dataset")
result.totals["mislabelled"], [task.unfired for task in result.tasks]
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gdl import Error, GameWarning, Term
from iggp.dataset.atoms import unflatten
from iggp.dataset.audit.relabelling import Relabeller, Wrong
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import Unfired
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.runtime import jobs
from iggp.runtime.errors import unknown
from iggp.runtime.options import checks_options

_DEGENERACIES: dict[str, Callable[[AtomTable], bool]] = {
    "no positives": lambda labels: not len(labels.indices),
    "no negatives": lambda labels: len(labels.indices) == len(labels) * len(labels.spellings),
    "labels never vary": lambda labels: len(labels.indices) == len(labels) * len(labels.used),
}


class Overlap(NamedTuple):
    """How many examples of a split have the state of a training example, and how many its whole background."""

    states: int
    backgrounds: int


@dataclass
class TaskAudit:
    """What was found in one task. The checks that need the rules or the types say nothing if those are missing."""

    game: str
    target: str
    examples: dict[str, int] = field(default_factory=dict)
    """How many each split has."""
    degenerate: str = ""
    overlap: dict[str, Overlap] = field(default_factory=dict)
    mislabelled: int = 0
    first_mislabelled: Wrong | None = None
    rules: int = 0
    """How many sentences define the target."""
    unfired: list[Unfired] = field(default_factory=list)
    """Those that fire in no training example."""
    untyped: list[str] = field(default_factory=list)
    """Atoms of the backgrounds or of `atoms:` that the types do not allow."""
    unlisted: int = 0
    """How many atoms the types allow and `atoms:` lacks."""
    unchecked: list[str] = field(default_factory=list)
    """Why a check could not be made."""


@dataclass(frozen=True)
class Audit:
    """What an audit found, with an entry for each task."""

    tasks: list[TaskAudit]

    @property
    def totals(self) -> dict[str, int]:
        """The counts of examples, faults and overlaps, summed over all tasks."""
        tasks, tests = self.tasks, [task.overlap["test"] for task in self.tasks if "test" in task.overlap]
        return {
            "tasks": len(tasks),
            "examples": sum(sum(task.examples.values()) for task in tasks),
            "mislabelled": sum(task.mislabelled for task in tasks),
            "degenerate": sum(bool(task.degenerate) for task in tasks),
            "rules": sum(task.rules for task in tasks),
            "unfired": sum(len(task.unfired) for task in tasks),
            "unreachable": sum(bool(rule["proof"]) for task in tasks for rule in task.unfired),
            "test_examples": sum(task.examples.get("test", 0) for task in tasks),
            "test_states_in_train": sum(overlap.states for overlap in tests),
            "test_backgrounds_in_train": sum(overlap.backgrounds for overlap in tests),
            "untyped": sum(len(task.untyped) for task in tasks),
            "unlisted": sum(task.unlisted for task in tasks),
            "unchecked": sum(bool(task.unchecked) for task in tasks),
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the totals and each task's findings in values that JSON can hold."""
        overlaps = ({split: each._asdict() for split, each in task.overlap.items()} for task in self.tasks)
        tasks = [asdict(task) | {"overlap": each} for task, each in zip(self.tasks, overlaps, strict=True)]
        return {"totals": self.totals, "tasks": tasks}


@checks_options
def audit(
    dataset: str | PathLike[str],
    games: str | Sequence[str] = (),
    *,
    workers: int | None = None,
    progress: jobs.Progress | None = None,
) -> Audit:
    """Check a dataset's labels against its rules and its atoms against its types, and find what it leaves untested.

    Args:
        dataset: The dataset, or the path of its folder.
        games: The games to check. By default, all.
        workers: How many games to check at a time. By default, one for each core.
        progress: A function that is told how many games are done, and out of how many.

    Returns:
        The findings. A check that cannot be made, for lack of rules or types, is listed under `unchecked`.

    Raises:
        InputError: If the folder is no dataset, a game is not in it, or a task file is malformed.
    """
    data, games = Dataset(Path(dataset).absolute()), [games] if isinstance(games, str) else games
    for game in set(games).difference(data.games):
        raise unknown("game", game, data.games)
    chosen = [game for game in data.games if game in games or not games]
    done = dict(jobs.run(partial(_audit_game, data), chosen, workers=workers, progress=progress))
    return Audit([task for game in chosen for task in done[game]])


def degeneracy(train: Task, test: Task) -> str:
    """Return why a task says little about a learner, or an empty string if it is sound.

    A task is degenerate if its training or its test examples have no positives, have no negatives, or all have
    the same labels. A program that ignores the background then gets that split right.
    """
    for fault, is_found in _DEGENERACIES.items():
        splits = [split for split, task in (("train", train), ("test", test)) if is_found(task.positives)]
        if splits:
            return f"{fault} in {splits[0]}" if len(splits) == 1 else fault
    return ""


def _audit_game(data: Dataset, game: str) -> list[TaskAudit]:
    with warnings.catch_warnings(action="ignore", category=GameWarning):
        return [_audit_task(data, game, target) for name, target in data.tasks if name == game]


def _audit_task(data: Dataset, game: str, target: str) -> TaskAudit:
    present = [split for split in SPLITS if (game, target, split) in data.files]
    splits = {split: data.read(game, target, split) for split in present}
    found = TaskAudit(game, target, {split: len(task) for split, task in splits.items()})
    found.unchecked += [f"there is no {split} file" for split in SPLITS if split not in splits]
    if "train" in splits:
        found.overlap = _overlaps(splits)
        found.degenerate = degeneracy(splits["train"], splits["test"]) if "test" in splits else ""
    for check in _check_labels, _check_types:
        try:
            check(found, splits, data)
        except (Error, FileNotFoundError) as error:
            found.unchecked.append(str(error))
    return found


def _overlaps(splits: dict[str, Task]) -> dict[str, Overlap]:
    """For each split but train, how many examples repeat a state of train, and how many a whole background."""
    facts = sorted({fact for task in splits.values() for fact in task.backgrounds.spellings})
    of_state = np.array([fact.lower().startswith("true") for fact in facts], np.bool_)
    keys = {}
    for split, task in splits.items():
        holds = task.backgrounds.over(facts).dense()
        keys[split] = [list(map(bytes, np.packbits(part, axis=1))) for part in (holds & of_state, holds)]
    seen = list(map(set, keys.pop("train")))
    return {
        split: Overlap(*(sum(map(known.__contains__, rows)) for known, rows in zip(seen, both, strict=True)))
        for split, both in keys.items()
    }


def _check_labels(found: TaskAudit, splits: dict[str, Task], data: Dataset) -> None:
    source = data.source(found.game)
    relabeller = Relabeller(source.rulebook(), found.target, splits.values())
    record = data.manifest.get(found.game)
    searched = {(rule["line"], rule["rule"]): rule for rule in (record and record.unfired) or ()}
    found.rules = len(relabeller.sentences)
    for split, task in splits.items():
        result = relabeller.check(task, split)
        found.mislabelled += result.mislabelled
        found.first_mislabelled = found.first_mislabelled or result.first
        if split == "train":
            found.unfired = [searched.get((rule["line"], rule["rule"]), rule) for rule in result.unfired]


def _check_types(found: TaskAudit, splits: dict[str, Task], data: Dataset) -> None:
    """Note the atoms that the types do not allow, and how many that they allow are not listed. Case is ignored."""
    types = data.types(found.game).rename(str.lower)
    allowed = set(types.atoms(found.target))
    listed = {atom.lower(): atom for task in splits.values() for atom in task.positives.spellings}
    facts = {fact.lower(): fact for task in splits.values() for fact in task.backgrounds.spellings}
    odd = {unflatten(atom): listed[atom] for atom in listed.keys() - allowed}
    suspects = odd | {unflatten(fact): spelling for fact, spelling in facts.items()}
    found.untyped = sorted(spelling for atom, spelling in suspects.items() if not _is_typed(atom, types))
    found.unlisted = len(allowed - listed.keys()) - sum(_is_typed(atom, types) for atom in odd)


def _is_typed(atom: Term, types: Signature, wanted: str | None = None) -> bool:
    """Whether the types allow an atom, or a term where one of the `wanted` type stands."""
    declared = (types.functors if wanted else types.relations).get(atom.symbol)
    if not declared or (wanted and declared.result not in types.below(wanted)):
        return False
    return all(_is_typed(arg, types, kind) for arg, kind in zip(atom.args, declared.args, strict=True))
