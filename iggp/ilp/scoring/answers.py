"""Reading a learner's answer from a file: a program, or predictions as a `.dat` file, as JSON, as CSV or as `.npy`."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import msgspec
import numpy as np

from gdl import Position
from iggp.dataset.formats import dat
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.programs.program import Program, parse_program, read_text
from iggp.ilp.scoring.rows import read_rows
from iggp.runtime.errors import InputError

_Row: TypeAlias = list[str | bool | int | float] | dict[str, float]


class _JsonRow(msgspec.Struct):
    """The predictions for one example. Any other fields, such as an export's background, are ignored."""

    positives: list[str] | None = None
    probabilities: dict[str, float] | list[float] | None = None
    example: int | None = None


def read_answer(
    path: Path, task: Task, *, language: str | None = None, name: str | None = None
) -> Program | AtomTable:
    """Read what a learner wrote.

    Args:
        path: A program, a `.dat` file with its own positives, JSON with a row for each example, or an array of
            shape (examples, atoms) as NumPy's `.npy` or as a `.csv` file, whose header may name the atoms.
        task: The examples that the answer is for.
        language: The language of a program, if it is not to be detected.
        name: What errors call the file. By default that is its path.

    Returns:
        The program, or a table with a row of predicted atoms for each example.

    Raises:
        gdl.Error: If it is none of those, or a `.dat` file whose backgrounds are not those of `task`, in order.
    """
    name = name or str(path)
    if path.is_file() and _is_array(path):
        return _array_rows(path, task, name)
    text = read_text(path)
    if path.suffix.lower() == ".csv":
        return _csv_rows(text, task, name)
    if re.match(r"\s*atoms\s*:\s", text, re.IGNORECASE):
        answer = dat.read(path)
        _check_backgrounds(answer, task, name)
        return answer.positives
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*["\][{0-9]|\{\s*")', text):
        return read_rows(_in_order(list(_json_rows(text, name))), task, name)
    return parse_program(text, name, language=language)


def _is_array(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def _array_rows(path: Path, task: Task, name: str) -> AtomTable:
    """The rows of a `.npy` file. It is mapped, so that its shape is checked before any of it is read."""
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None
    shape = len(task), len(task.positives.spellings)
    array = array[:, None] if array.ndim == shape[1] == 1 else array
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers in the shape {shape}, not {array.dtype} in {array.shape}")
    return read_rows(array, task, name)


def _csv_rows(text: str, task: Task, name: str) -> AtomTable:
    """The rows of a table as NumPy or pandas writes it. A column with no name, such as an index, is left out."""
    import pandas as pd

    has_header = not re.match(r"\s*([-+.\d]|(true|false)\s*(,|$))", text, re.IGNORECASE | re.MULTILINE)
    try:
        table = pd.read_csv(io.StringIO(text), header=0 if has_header else None)
    except ValueError as error:
        raise InputError(f"{name} is not a table of numbers between commas: {error}") from None
    if not isinstance(table.index, pd.RangeIndex):
        raise InputError("the header has fewer columns than the rows", Position(name, 1))
    table = table.drop(columns=table.filter(regex="^Unnamed: ").columns).dropna(how="all")
    for row, column in np.argwhere(table.apply(pd.to_numeric, errors="coerce").isna().to_numpy())[
        :1
    ].tolist():
        message = f"expected numbers between commas, not {str(table.iat[row, column])!r}"
        raise InputError(message, Position(name, table.index[row] + 1 + has_header))
    has_atoms = not all(str(column).isdecimal() for column in table.columns)
    return read_rows(table if has_atoms else table.to_numpy(), task, name)


def _check_backgrounds(answer: Task, task: Task, name: str) -> None:
    """Catch predictions for other examples. A file that leaves out all backgrounds is taken on trust."""
    if len(answer) == len(task) and len(answer.backgrounds.indices):
        for example in range(len(task)):
            if {*map(str.lower, answer.backgrounds[example])} != {*map(str.lower, task.backgrounds[example])}:
                raise InputError(f"{name}: example {example + 1} has another background than the task's")


def _in_order(rows: list[tuple[int | None, _Row, Position]]) -> list[_Row]:
    """Each example's row. If any row has an `example`, these must count the rows from 0, as exports do."""
    if all(example is None for example, _, _ in rows):
        return [row for _, row, _ in rows]
    placed: dict[int, _Row] = {}
    for example, row, position in rows:
        if example is None or not 0 <= example < len(rows):
            expected = f'"example" must be a number from 0 to {len(rows) - 1}, as there are {len(rows)} rows'
            found = "missing" if example is None else example
            raise InputError(f"{expected}, but it is {found}", position)
        if example in placed:
            raise InputError(f"example {example} has a second row", position)
        placed[example] = row
    return [placed[example] for example in range(len(rows))]


def _json_rows(text: str, path: str) -> Iterable[tuple[int | None, _Row, Position]]:
    """The number, if any, and the row of each example, from a line for each or from one list of them all."""
    lines = text.split("\n")
    if re.match(r"\s*\[\s*[\[{]", text):
        try:
            lines = list(map(json.dumps, json.loads(text)))  # msgspec would not tell an error's line
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON: {error.msg}", Position(path, error.lineno, error.colno)) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a JSON list of predictions: {error}") from None
    decoder = msgspec.json.Decoder(list[str | bool | int | float] | _JsonRow)
    for number, line in enumerate(lines, 1):
        position = Position(path, number, 1, line)
        try:
            if line.strip():
                yield *_numbered(decoder.decode(line)), position
        except (msgspec.DecodeError, RecursionError) as error:
            message = (
                'expected a JSON list of atoms on each line, or an object with "positives" or "probabilities"'
            )
            raise InputError(f"{message} ({error})", position) from None


def _numbered(row: list[str | bool | int | float] | _JsonRow) -> tuple[int | None, _Row]:
    """Probabilities come before positives, which may be those of the export that they were added to."""
    if isinstance(row, list):
        return None, row
    given = row.positives if row.probabilities is None else row.probabilities
    if given is None:
        raise msgspec.ValidationError("it has neither")
    return row.example, given if isinstance(given, dict) else list(given)
