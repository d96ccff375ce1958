"""The record of a run, which says what it was made with, so that results of other conditions are never mixed in."""

import platform
from importlib import metadata
from typing import Any

from iggp.catalogue import published
from iggp.dataset.folder import Dataset
from iggp.dataset.formats.manifest import checksum
from iggp.dataset.layout import types_path
from iggp.ilp.learners.interface import Learner, NotInstalledError
from iggp.ilp.runs.plan import Plan, is_done
from iggp.ilp.runs.protocols.sides import Sides
from iggp.ilp.runs.store import Store
from iggp.runtime import files
from iggp.runtime.errors import InputError

_SHARED = {
    "dataset": "another dataset",
    "split": "another split",
    "test_on": "another choice of --test-on",
    "redraw": "another choice of --redraw",
}
"""The fields that all of a run's jobs have in common, each with the words for a change in it."""


def describe(sides: Sides, learners: list[Learner], plan: Plan) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the record of a run, and what is missing for each learner that cannot start."""
    described, missing = {}, {}
    for learner in learners:
        try:
            version = learner.version()
        except NotInstalledError as error:
            version, missing[learner.name] = None, error.message
        limits = {
            "timeout": plan.timeout_of(learner),
            "per_sub_target": plan.per_sub_target,
            "memory": plan.memory,
        }
        settings = learner.settings() | (limits if learner.is_limited else {})
        described[learner.name] = {"version": version, **settings}
    versions = {name: metadata.version(name) for name in ("iggp", "clingo", "numpy")}
    versions |= {"python": platform.python_version(), "platform": platform.platform()}
    record = {
        "dataset": _identify(sides.train),
        "split": plan.split,
        "test_on": sides.test and _identify(sides.test),
        "partners": dict(sides.partners),
        "redraw": plan.redraw,
        "versions": versions,
        "learners": described,
    }
    return record, missing


def _identify(data: Dataset) -> dict[str, Any]:
    """The dataset, without its path: a learner that looks at the record finds no way to the labels."""
    types = [data.folder / types_path(game) for game in data.games]
    hashes = published.manifest().hashes
    is_published = all(
        (known := hashes.get(file.path.as_posix()))
        and known == published.digest((data.folder / file.path).read_bytes())
        for file in data.files
    )
    return {
        "checksum": data.checksum(),
        "types": checksum([files.checksum(path) for path in types if path.is_file()]),
        "tasks": len(data.tasks),
        "published": bool(is_published),
    }


def reconcile(store: Store, record: dict[str, Any], overwrite: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the stored record joined with a new one, and the learners whose results must go as not comparable.

    Raises `InputError` if finished jobs would have to go, unless `overwrite` allows that.
    """
    earlier = store.record()
    ran = {row["learner"] for row in store.rows() if is_done(row)} if not overwrite else set()
    changes = [words for key, words in _SHARED.items() if earlier[key] != record[key]]
    for game, partner in earlier["partners"].items():
        if record["partners"].get(game, partner) != partner:
            changes.append(f"{game} tested on {partner}")
    if changes and ran:
        raise _conflict(store, changes[0])
    if changes:
        return record, list(earlier["learners"])
    for name in ran & record["learners"].keys():
        old, new = earlier["learners"].get(name, {}), record["learners"][name]
        for key in (key for key in old | new if old.get(key) != new.get(key)):
            raise _conflict(store, f"{name} with {key} {old.get(key)!r}, not {new.get(key)!r}")
    discard = [name for name in earlier["learners"] if name in record["learners"].keys() - ran]
    return record | {key: earlier[key] | record[key] for key in ("partners", "learners")}, discard


def _conflict(store: Store, what: str) -> InputError:
    return InputError(f"{store.folder} holds results for {what}: choose another folder, or --overwrite them")
