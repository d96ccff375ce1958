"""Predictions: which of a task's atoms hold in each example, by a program or as a plain list."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import gdl
from gdl import GameWarning, Position, Rule, RulesError, Term
from iggp.dataset.atoms import flatten, normalise, unflatten
from iggp.dataset.formats import dat
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.ilp.programs.program import Program, parse_program, read_text
from iggp.ilp.programs.translating.translation import spelled
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.errors import InputError

Matrix: TypeAlias = NDArray[np.bool_]


class Predictions(NamedTuple):
    """`rows(examples)` says which of the task's atoms at `columns` hold. No other atom ever does."""

    columns: Indices
    rows: Callable[[Indices], Matrix]

    @classmethod
    def constant(cls, columns: Indices) -> Self:
        """The same atoms in every example."""
        return cls(columns, lambda examples: np.broadcast_to(True, (len(examples), len(columns))))

    @classmethod
    def listed(cls, table: AtomTable, vocabulary: Vocabulary) -> Self:
        """The atoms of a table with a row for each example. Those that the task does not list are dropped."""
        if len(table) != len(vocabulary.task):
            raise InputError(f"there are predictions for {len(table)} examples, not {len(vocabulary.task)}")
        used = np.unique(table.indices)
        columns = np.full(len(table.spellings), -1)
        columns[used] = [_column(table.spellings[each], vocabulary) for each in used.tolist()]
        if len(strays := used[columns[used] < 0]):
            message = (
                f"{len(strays):,} of the {len(used):,} atoms predicted are not the task's, and are ignored"
            )
            warnings.warn(f"{message}: the first is {table.spellings[strays[0]]}", GameWarning, stacklevel=1)
        kept, places = np.unique(np.append(columns, -1), return_inverse=True)
        moved = AtomTable([""] * len(kept), table.offsets, places[table.indices])
        return cls(kept[1:], lambda examples: moved.take(examples).dense()[:, 1:])

    def union(self, other: "Predictions") -> "Predictions":
        columns = np.union1d(self.columns, other.columns)

        def rows(examples: Indices) -> Matrix:
            matrix = np.zeros((len(examples), len(columns)), np.bool_)
            for part in (self, other):
                matrix[:, np.searchsorted(columns, part.columns)] |= part.rows(examples)
            return matrix

        return Predictions(columns, rows)


def derived(rules: Sequence[Rule], vocabulary: Vocabulary) -> Predictions:
    """What some GDL rules derive from each example's background."""
    if not rules:
        return Predictions.constant(np.empty(0, np.int64))
    query = gdl.Query(rules, vocabulary.inputs, [vocabulary.target])
    columns = np.array([column_of(atom, vocabulary.task) for atom in query.atoms], np.int64)
    listed, backgrounds = np.flatnonzero(columns >= 0), vocabulary.task.backgrounds
    return Predictions(columns[listed], lambda rows: query(backgrounds.take(rows).dense()).take(listed, 1))


def column_of(atom: Term, task: Task) -> int:
    """Where an unflattened atom is among a task's atoms, or -1."""
    columns = task.positives.column_of
    if (column := columns.get(flatten(atom))) is not None or not atom.args or atom.args[-1].args:
        return -1 if column is None else column
    return columns.get(spelled(Term(f"{atom.name}_{atom.args[-1]}", atom.args[:-1])), -1)  # `next_p()`


def _column(atom: str, vocabulary: Vocabulary) -> int:
    column = vocabulary.task.positives.column_of.get(atom)
    return (
        column_of(vocabulary.respell(unflatten(atom.lower())), vocabulary.task) if column is None else column
    )


def stated(particular: Sequence[tuple[Term, Rule]], vocabulary: Vocabulary) -> Predictions:
    """What facts with ids say about this file's examples. Those of other splits say nothing about them."""
    rows: list[list[str]] = [[] for _ in vocabulary.examples]
    numbers = dict(zip(vocabulary.examples, rows, strict=True))
    for example, rule in particular:
        if example in numbers and (rule.body or rule.head.variables()):
            raise RulesError(f"only ground facts can be about the one example {example}", rule.position)
        if example in numbers and vocabulary.is_target(vocabulary.flat(rule.head).symbol):
            numbers[example].append(spelled(vocabulary.flat(rule.head)))
    if others := [example for example, _ in particular if example not in numbers]:
        message = f"{len(others):,} clauses never fire here: their ids, such as {others[0]}, are not"
        ids = list(numbers)
        warnings.warn(f"{message} among {' to '.join(ids[:1] + ids[-1:])}", GameWarning, stacklevel=1)
    return Predictions.listed(table_of(rows), vocabulary)


def table_of(rows: Iterable[Iterable[object]], path: str = "<predictions>") -> AtomTable:
    """A table from each example's atoms, spelled as in `.dat` files or in KIF."""
    written: dict[str, int] = {}
    spellings, numbered = [], []
    for line, row in enumerate(rows, 1):
        atoms = list(map(str, row))
        for atom in atoms:
            if atom not in written:
                written[atom] = len(written)
                spellings.append(_spelling(atom, Position(path, line)))
        numbered.append(np.array([written[atom] for atom in atoms], np.int32))
    return AtomTable.from_rows(spellings, numbered)


def _spelling(atom: str, position: Position) -> str:
    if not atom.lstrip().startswith("("):
        return normalise(atom if "(" in atom else f"{atom}()", position)
    try:
        return flatten(gdl.term(atom))
    except gdl.Error as error:
        raise InputError(f"{atom!r} is not an atom in KIF: {error.message}", position) from None


def read_answer(
    path: Path, language: str | None = None, name: str | None = None, task: Task | None = None
) -> Program | AtomTable:
    """Read what a learner wrote: a program, a `.dat` file with its own positives, or JSON lines of atoms.

    Errors call the file `name`. Raises a `gdl.Error` if it is none of these, or if it is a `.dat` file whose
    backgrounds are not those of `task`, in order.
    """
    text, name = read_text(path), name or str(path)
    if re.match(r"\s*atoms\s*:\s", text, re.IGNORECASE):
        answer = dat.read(path)
        if task is not None:
            _check_backgrounds(answer, task, name)
        return answer.positives
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*["\][{]|\{\s*")', text):
        return table_of(_in_order(list(_json_rows(text, name))), name)
    return parse_program(text, name, language)


def _check_backgrounds(answer: Task, task: Task, name: str) -> None:
    """Catch predictions for other examples. A file that leaves out all backgrounds is taken on trust."""
    if len(answer) == len(task) and len(answer.backgrounds.indices):
        for example in range(len(task)):
            if {*map(str.lower, answer.backgrounds[example])} != {*map(str.lower, task.backgrounds[example])}:
                raise InputError(f"{name}: example {example + 1} has another background than the task's")


class _Row(NamedTuple):
    atoms: list[str]
    example: object
    """The row's `example`, or None."""
    position: Position


def _in_order(rows: list[_Row]) -> list[list[str]]:
    """Each example's atoms. If any row has an `example`, these must count the rows from 0, as exports do."""
    if all(row.example is None for row in rows):
        return [row.atoms for row in rows]
    placed: dict[int, list[str]] = {}
    for atoms, example, position in rows:
        if type(example) is not int or not 0 <= example < len(rows):
            expected = f'"example" must be a number from 0 to {len(rows) - 1}, as there are {len(rows)} rows'
            raise InputError(
                f"{expected}, but it is {'missing' if example is None else repr(example)}", position
            )
        if example in placed:
            raise InputError(f"example {example} has a second row", position)
        placed[example] = atoms
    return [placed[example] for example in range(len(rows))]


def _json_rows(text: str, path: str) -> Iterable[_Row]:
    """The atoms of each example, from a line for each or from one list of them all."""
    lines = text.split("\n")
    if re.match(r"\s*\[\s*[\[{]", text):
        try:
            lines = list(map(json.dumps, json.loads(text)))
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON: {error.msg}", Position(path, error.lineno, error.colno)) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a JSON list of predictions: {error}") from None
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            row = line
        fields = row if isinstance(row, dict) else {"positives": row}
        row = fields.get("positives")
        if isinstance(row, list) and all(isinstance(atom, str) for atom in row):
            yield _Row(row, fields.get("example"), Position(path, number, 1, line))
        elif line.strip():
            message = 'expected a JSON list of atoms on each line, or an object with one as its "positives"'
            raise InputError(message, Position(path, number, 1, line))
