"""Reading a learner's answer from a file: a program, or predictions as a `.dat` file or as JSON."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from gdl import Position
from iggp.dataset.formats import dat
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.programs.program import Program, parse_program, read_text
from iggp.ilp.scoring.predictions import table_of
from iggp.runtime.errors import InputError


class _JsonRow(msgspec.Struct):
    """The predictions for one example. Any other fields, such as an export's background, are ignored."""

    positives: list[str]
    example: int | None = None


def read_answer(
    path: Path, task: Task, *, language: str | None = None, name: str | None = None
) -> Program | AtomTable:
    """Read what a learner wrote.

    Args:
        path: A program, a `.dat` file with its own positives, or JSON with the atoms of each example.
        task: The examples that the answer is for.
        language: The language of a program, if it is not to be detected.
        name: What errors call the file. By default that is its path.

    Returns:
        The program, or a table with a row of predicted atoms for each example.

    Raises:
        gdl.Error: If it is none of those, or a `.dat` file whose backgrounds are not those of `task`, in order.
    """
    text, name = read_text(path), name or str(path)
    if re.match(r"\s*atoms\s*:\s", text, re.IGNORECASE):
        answer = dat.read(path)
        _check_backgrounds(answer, task, name)
        return answer.positives
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*["\][{]|\{\s*")', text):
        return table_of(_in_order(list(_json_rows(text, name))), name)
    return parse_program(text, name, language=language)


def _check_backgrounds(answer: Task, task: Task, name: str) -> None:
    """Catch predictions for other examples. A file that leaves out all backgrounds is taken on trust."""
    if len(answer) == len(task) and len(answer.backgrounds.indices):
        for example in range(len(task)):
            if {*map(str.lower, answer.backgrounds[example])} != {*map(str.lower, task.backgrounds[example])}:
                raise InputError(f"{name}: example {example + 1} has another background than the task's")


def _in_order(rows: list[tuple[_JsonRow, Position]]) -> list[list[str]]:
    """Each example's atoms. If any row has an `example`, these must count the rows from 0, as exports do."""
    if all(row.example is None for row, _ in rows):
        return [row.positives for row, _ in rows]
    placed: dict[int, list[str]] = {}
    for row, position in rows:
        if row.example is None or not 0 <= row.example < len(rows):
            expected = f'"example" must be a number from 0 to {len(rows) - 1}, as there are {len(rows)} rows'
            found = "missing" if row.example is None else row.example
            raise InputError(f"{expected}, but it is {found}", position)
        if row.example in placed:
            raise InputError(f"example {row.example} has a second row", position)
        placed[row.example] = row.positives
    return [placed[example] for example in range(len(rows))]


def _json_rows(text: str, path: str) -> Iterable[tuple[_JsonRow, Position]]:
    """The atoms of each example, from a line for each or from one list of them all."""
    lines = text.split("\n")
    if re.match(r"\s*\[\s*[\[{]", text):
        try:
            lines = list(map(json.dumps, json.loads(text)))  # msgspec would not tell an error's line
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON: {error.msg}", Position(path, error.lineno, error.colno)) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a JSON list of predictions: {error}") from None
    decoder = msgspec.json.Decoder(list[str] | _JsonRow)
    for number, line in enumerate(lines, 1):
        position = Position(path, number, 1, line)
        try:
            if line.strip():
                row = decoder.decode(line)
                yield _JsonRow(row) if isinstance(row, list) else row, position
        except (msgspec.DecodeError, RecursionError) as error:
            message = 'expected a JSON list of atoms on each line, or an object with one as its "positives"'
            raise InputError(f"{message} ({error})", position) from None
