"""Triples for other tools, as JSON Lines or Parquet: a record for each example, streamed in little memory."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task, Triple
from iggp.runtime.errors import InputError, require, unknown

FORMATS = "jsonl", "parquet"

_GROUP_ATOMS = 2_000_000  # in one row group of a Parquet file

_Row = tuple[int, Indices, Indices, Indices]
"""An example's index, and its three parts as indices into `_vocabulary`."""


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
    """Write records with the keys `example`, `background`, `positives` and `negatives` to a binary file.

    `negatives` is the size of a seeded sample for each example, in place of them all.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    for example in examples or ():
        if not -len(task) <= example < len(task):
            raise InputError(f"there is no example {example}: the file has {len(task)}, counted from 0")
    chosen = range(len(task)) if examples is None else [example % len(task) for example in examples]
    fixed = np.arange(len(task.statics) if statics else 0)
    facts, atoms = len(task.statics), len(task.statics) + len(task.backgrounds.spellings)
    rows: Iterator[_Row] = (
        (
            example,
            np.concatenate((fixed, task.backgrounds.row(example) + facts)),
            task.positives.row(example) + atoms,
            task.positives.absent(example, negatives, seed) + atoms,
        )
        for example in chosen
    )
    (_write_jsonl if format == "jsonl" else _write_parquet)(_vocabulary(task), rows, file)


def _vocabulary(task: Task) -> list[str]:
    return [*task.statics, *task.backgrounds.spellings, *task.positives.spellings]


def _write_jsonl(vocabulary: list[str], rows: Iterator[_Row], file: BinaryIO) -> None:
    quoted = np.fromiter(
        map(json.JSONEncoder(ensure_ascii=False).encode, vocabulary), object, len(vocabulary)
    )
    for example, *parts in rows:
        lists = (", ".join(quoted[part].tolist()) for part in parts)
        fields = (f'"{key}": [{atoms}]' for key, atoms in zip(Triple._fields, lists, strict=True))
        file.write(f'{{"example": {example}, {", ".join(fields)}}}\n'.encode())


def _write_parquet(vocabulary: list[str], rows: Iterator[_Row], file: BinaryIO) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    words = arrow.array(vocabulary, arrow.string())
    schema = arrow.schema(
        [("example", arrow.int64()), *((key, arrow.list_(words.type)) for key in Triple._fields)]
    )

    def lists(part: Sequence[Indices]) -> Any:
        table = AtomTable.from_rows(vocabulary, part)
        return arrow.ListArray.from_arrays(table.offsets.astype(np.int32), words.take(table.indices))

    with parquet.ParquetWriter(file, schema) as writer:
        for group in _groups(rows):
            examples, *parts = zip(*group, strict=True)
            writer.write_table(arrow.table([list(examples), *map(lists, parts)], schema=schema))


def _groups(rows: Iterator[_Row]) -> Iterator[list[_Row]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += sum(map(len, row[1:]))
        if size >= _GROUP_ATOMS:
            yield group
            group, size = [], 0
    if group:
        yield group
