"""Triples for other tools, as JSON Lines or Parquet: a record for each example, streamed in little memory."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from iggp.dataset.sets import AtomTable, Indices, check_sample
from iggp.dataset.task import Task, Triple
from iggp.runtime.errors import InputError, require, unknown
from iggp.runtime.options import checks_options

_GROUP_ATOMS = 2_000_000  # in one row group of a Parquet file

_TripleRow: TypeAlias = tuple[int, Indices, Indices, Indices]
"""An example's index, and its three parts as indices into the list of the task's statics, facts and atoms."""


@checks_options
def write_triples(
    task: Task,
    file: BinaryIO,
    format: str = "jsonl",
    *,
    examples: Sequence[int] | None = None,
    negatives: int | None = None,
    seed: int = 0,
    statics: bool = True,
) -> None:
    """Write a record for each example, with the keys `example`, `background`, `positives` and `negatives`.

    Args:
        task: The examples.
        file: A file that is open for writing bytes.
        format: `jsonl` or `parquet`.
        examples: The indices of the examples to write. By default, all.
        negatives: How many negatives to sample for each example. By default, all are listed.
        seed: The seed of those samples.
        statics: Whether every background repeats the statics.

    Raises:
        InputError: If an option is wrong, an example does not exist, or Parquet's extra is not installed.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    check_sample(negatives, seed)
    for example in examples or ():
        if not -len(task) <= example < len(task):
            raise InputError(f"there is no example {example}: the file has {len(task)}, counted from 0")
    chosen = range(len(task)) if examples is None else [example % len(task) for example in examples]
    fixed = np.arange(len(task.statics) if statics else 0)
    facts, atoms = len(task.statics), len(task.statics) + len(task.backgrounds.spellings)
    rows: Iterator[_TripleRow] = (
        (
            example,
            np.concatenate((fixed, task.backgrounds.row(example) + facts)),
            task.positives.row(example) + atoms,
            task.positives.absent(example, negatives, seed) + atoms,
        )
        for example in chosen
    )
    FORMATS[format]([*task.statics, *task.backgrounds.spellings, *task.positives.spellings], rows, file)


def _write_jsonl(vocabulary: list[str], rows: Iterator[_TripleRow], file: BinaryIO) -> None:
    quoted = np.fromiter(map(json.JSONEncoder(ensure_ascii=False).encode, vocabulary), object)
    for example, *parts in rows:
        lists = (", ".join(quoted[part].tolist()) for part in parts)
        fields = (f'"{key}": [{atoms}]' for key, atoms in zip(Triple._fields, lists, strict=True))
        file.write(f'{{"example": {example}, {", ".join(fields)}}}\n'.encode())


def _write_parquet(vocabulary: list[str], rows: Iterator[_TripleRow], file: BinaryIO) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    words = arrow.array(vocabulary, arrow.string())
    schema = arrow.schema({"example": arrow.int64()} | dict.fromkeys(Triple._fields, arrow.list_(words.type)))

    def lists(part: Sequence[Indices]) -> Any:
        table = AtomTable.from_rows(vocabulary, part)
        return arrow.ListArray.from_arrays(table.offsets.astype(np.int32), words.take(table.indices))

    with parquet.ParquetWriter(file, schema) as writer:
        for group in _groups(rows):
            examples, *parts = zip(*group, strict=True)
            writer.write_table(arrow.table([list(examples), *map(lists, parts)], schema=schema))


def _groups(rows: Iterator[_TripleRow]) -> Iterator[list[_TripleRow]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += sum(map(len, row[1:]))
        if size >= _GROUP_ATOMS:
            yield group
            group, size = [], 0
    if group:
        yield group


FORMATS = {"jsonl": _write_jsonl, "parquet": _write_parquet}
"""The writer of each format, by its name."""
