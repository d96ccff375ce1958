"""Reading and writing `.dat` files.

A file has the sections `atoms:` and `statics:`, then `background:` and `positives:` for each example. A section
is its heading, one atom a line, and `---`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gdl import TARGETS
from iggp.dataset.atoms import Atom
from iggp.dataset.formats.lines import LineKind, Lines, split_lines
from iggp.dataset.formats.splits import shared_facts
from iggp.dataset.sets import AtomTable, Indices, places_in
from iggp.dataset.task import Task
from iggp.runtime import files

_HEAD = bytes([LineKind.ATOMS, LineKind.END, LineKind.STATICS, LineKind.END])
_EXAMPLE = bytes([LineKind.BACKGROUND, LineKind.END, LineKind.POSITIVES, LineKind.END])
_BATCH = 512  # examples that are put into words at a time


def read(path: str | PathLike[str]) -> Task:
    """Read a `.dat` file.

    The task's `facts` are those of all its splits, so that `to_numpy` gives each split the same columns. The other
    splits are the files whose names differ only in `train`, `validate` or `test`, in the same folder or in a
    dataset's layout. Their positives play no part.

    Args:
        path: The file.

    Returns:
        Its examples, as a task.

    Raises:
        InputError: If the file is truncated or malformed. The error gives the line.
    """
    task = _read_alone(Path(path))
    own = task.backgrounds.spellings
    facts = shared_facts(Path(path), own, lambda other: _read_alone(other).backgrounds.spellings)
    return replace(task, backgrounds=task.backgrounds.over(facts))


def _read_alone(path: Path) -> Task:
    """One file, over the facts of its own backgrounds."""
    lines = split_lines(path.read_bytes(), str(path))
    atom_lines = np.flatnonzero(lines.kinds == LineKind.ATOM.value)
    sizes = _section_sizes(lines, atom_lines)
    listed, statics, rest = np.split(lines.codes.take(atom_lines), np.cumsum(sizes[:2]))
    is_positive = np.repeat(np.arange(len(sizes) - 2) % 2 == 1, sizes[2:])
    atoms, held, positive = _distinct(listed), rest[~is_positive], rest[is_positive]
    _check_target(lines, atom_lines[: sizes[0]])
    facts = np.flatnonzero(np.bincount(held))
    column_of = places_in(atoms, len(lines.texts))
    if (unlisted := column_of.take(positive) < 0).any():
        line = atom_lines[len(listed) + len(statics) :][is_positive][unlisted][0]
        raise lines.error("this positive is not listed under 'atoms:'", line)
    return Task(
        static_spellings=lines.texts[_distinct(statics)].tolist(),
        backgrounds=_table(lines.texts[facts], sizes[2::2], places_in(facts, len(lines.texts)).take(held)),
        positives=_table(lines.texts[atoms], sizes[3::2], column_of.take(positive)),
        path=path,
        listing=column_of[listed] if len(listed) > len(atoms) else None,
    )


def write(task: Task, path: str | PathLike[str]) -> None:
    """Write a task as a `.dat` file in the standard form. The file appears whole or not at all.

    Args:
        task: The examples.
        path: The file, which is replaced if it exists.

    Raises:
        InputError: If the path is that of a folder or a device.
    """
    with files.atomic(Path(path)) as file:
        file.writelines(text.encode() for text in _texts(task))


def _section_sizes(lines: Lines, atom_lines: Indices) -> Indices:
    """How many atoms each section holds, in the shape (sections,). Raises unless they are in order and complete.

    A mark is a heading or a `---`. Headings are the even marks, and no atom may stand just before one.
    """
    others = np.flatnonzero(lines.kinds != LineKind.ATOM.value)
    is_mark = lines.kinds[others] != LineKind.BLANK.value
    marks = others[is_mark]
    atoms_before = np.concatenate(([0], marks - np.flatnonzero(is_mark), [len(atom_lines)]))
    expected = np.frombuffer(_HEAD + _EXAMPLE * (len(marks) // len(_EXAMPLE)), np.int8)
    gaps, misplaced = np.diff(atoms_before), np.flatnonzero(lines.kinds[marks] != expected[: len(marks)])
    faults = [(atom_lines[atoms_before[2 * gap]], 2 * gap) for gap in np.flatnonzero(gaps[::2])[:1]]
    faults += [(marks[mark], mark) for mark in misplaced[:1]]
    if faults:
        line, mark = min(faults)
        raise lines.error(f"expected '{LineKind(expected[mark])}'", line)
    if len(marks) % len(_EXAMPLE) or not len(marks):
        last, due = np.flatnonzero(lines.kinds != LineKind.BLANK).max(initial=0), expected[len(marks)]
        raise lines.error(f"the file is truncated: expected '{LineKind(due)}' after this line", last)
    return gaps[1::2]


def _check_target(lines: Lines, listed: Indices) -> None:
    """Refuse a target in capitals, which no program or baseline would match."""
    for line in listed[:1]:
        name = Atom(lines.texts[lines.codes[line]]).name.partition("_")[0]
        if name not in TARGETS and name.lower() in TARGETS:
            message = f"GDL's relations are in lower case here: write {name.lower()}, not {name}"
            raise lines.error(message, line)


def _distinct(codes: Indices) -> Indices:
    """Each code once, in order of first appearance."""
    if (codes[1:] > codes[:-1]).all():
        return codes
    return codes[np.sort(np.unique(codes, return_index=True)[1])]


def _table(spellings: NDArray[np.object_], sizes: Indices, indices: Indices) -> AtomTable:
    """The sections as a table, in which an atom that a section repeats counts once."""
    table = AtomTable.from_sizes(spellings.tolist(), sizes, indices)
    cell_type = np.min_scalar_type(-len(sizes) * len(spellings) - 1)
    cells = np.repeat((np.arange(len(sizes)) * len(spellings)).astype(cell_type), sizes) + indices
    ordered = np.sort(cells)
    if (ordered[1:] != ordered[:-1]).all():
        return table
    kept = np.sort(np.unique(cells, return_index=True)[1])
    return AtomTable(table.spellings, np.searchsorted(kept, table.offsets), indices[kept])


def _texts(task: Task) -> Iterator[str]:
    atoms, end = task.positives.spellings, _section("", ())
    yield _section(LineKind.ATOMS, atoms if task.listing is None else [atoms[at] for at in task.listing])
    yield _section(LineKind.STATICS, task.static_spellings)
    backgrounds = _openings(LineKind.BACKGROUND, task.backgrounds)
    for background, positives in zip(backgrounds, _openings(LineKind.POSITIVES, task.positives), strict=True):
        yield f"{background}{end}{positives}{end}"


def _section(heading: LineKind | str, atoms: Iterable[str]) -> str:
    return "\n\t".join([str(heading), *atoms]) + f"\n\n{LineKind.END}\n\n"


def _openings(heading: LineKind, table: AtomTable) -> Iterator[str]:
    """Each row's section, without its end."""
    words = np.fromiter(chain(table.spellings, [str(heading)]), object, len(table.spellings) + 1)
    for first in range(0, len(table), _BATCH):
        offsets = table.offsets[first : first + _BATCH + 1]
        starts = offsets - offsets[0]
        lines = words[np.insert(table.indices[offsets[0] : offsets[-1]], starts[:-1], -1)].tolist()
        bounds = (starts + np.arange(len(starts))).tolist()
        yield from ("\n\t".join(lines[start:end]) for start, end in pairwise(bounds))
