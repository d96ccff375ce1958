"""Predictions: which of a task's atoms hold in each example, by a program or as a plain list."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

import gdl
from gdl import Position, Rule, RulesError, Term
from iggp.dataset.atoms import flat_spellings, flatten, normalise, spell_atom, unflatten_any_case
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.ilp.programs.program import warn
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.probabilities import Probabilities
from iggp.runtime.errors import InputError

Matrix: TypeAlias = NDArray[np.bool_]


class Predictions(NamedTuple):
    """Which of a task's atoms hold in each example, worked out for a batch of examples at a time.

    Attributes:
        columns: The places among the task's atoms of those that can hold, with shape (columns,).
        rows: Takes the places of some examples, and says which atoms hold, with shape (examples, columns).
        probabilities: The probabilities that they were rounded from, if any, over the task's atoms.
    """

    columns: Indices
    rows: Callable[[Indices], Matrix]
    probabilities: Probabilities | None = None

    @classmethod
    def constant(cls, columns: Indices) -> Self:
        """Return predictions that the atoms at `columns` hold in every example."""
        return cls(columns, lambda examples: np.broadcast_to(True, (len(examples), len(columns))))

    @classmethod
    def listed(cls, table: AtomTable, vocabulary: Vocabulary) -> Self:
        """Return the predictions in `table`, which has a row for each example of `vocabulary`'s task.

        Atoms that the task does not list are dropped with a warning. Another number of rows raises `InputError`.
        """
        if len(table) != len(vocabulary.task):
            raise InputError(f"there are predictions for {len(table)} examples, not {len(vocabulary.task)}")
        used = np.unique((table.given if isinstance(table, Probabilities) else table).indices)
        columns = np.full(len(table.spellings), -1)
        columns[used] = [_column(table.spellings[each], vocabulary) for each in used.tolist()]
        if len(strays := used[columns[used] < 0]):
            message = f"{len(strays):,} of the {len(used):,} atoms predicted are not the task's"
            warn(f"{message}, and are ignored: the first is {table.spellings[strays[0]]}")
        kept, places = np.unique(np.append(columns, -1), return_inverse=True)
        moved = AtomTable([""] * len(kept), table.offsets, places[table.indices])
        atoms = vocabulary.task.positives.spellings
        probabilities = table.moved(columns, atoms) if isinstance(table, Probabilities) else None
        return cls(kept[1:], lambda examples: moved.take(examples).dense()[:, 1:], probabilities)

    def union(self, other: "Predictions") -> "Predictions":
        """Return predictions that an atom holds wherever it does in these or in `other`.

        Probabilities can be joined only to predictions of nothing, and otherwise raise `InputError`.
        """
        if not len(self.columns) and self.probabilities is None:
            return other
        if self.probabilities is not None or other.probabilities is not None:
            raise InputError("probabilities cannot be scored together with another answer")
        columns = np.union1d(self.columns, other.columns)

        def rows(examples: Indices) -> Matrix:
            matrix = np.zeros((len(examples), len(columns)), np.bool_)
            for part in (self, other):
                matrix[:, np.searchsorted(columns, part.columns)] |= part.rows(examples)
            return matrix

        return Predictions(columns, rows)


def derived(rules: Sequence[Rule], vocabulary: Vocabulary) -> Predictions:
    """Return what the GDL `rules` derive from the background of each example of `vocabulary`'s task."""
    if not rules:
        return Predictions.constant(np.empty(0, np.int64))
    query = gdl.Query(rules, vocabulary.inputs, [vocabulary.target])
    columns = np.array([column_of(atom, vocabulary.task) for atom in query.atoms], np.int64)
    listed, backgrounds = np.flatnonzero(columns >= 0), vocabulary.task.backgrounds
    return Predictions(columns[listed], lambda rows: query(backgrounds.take(rows).dense()).take(listed, 1))


def interpreted(rules: list[Rule], vocabulary: Vocabulary) -> Predictions:
    """Return what `derived` does, for rules that are too large to ground. It solves them for one example at a time."""
    query = gdl.InterpretedQuery(rules, list(vocabulary.inputs), [vocabulary.target], name="the program")
    atoms, holds = query.derive(vocabulary.task.backgrounds.dense())
    columns = np.array([column_of(atom, vocabulary.task) for atom in atoms], np.int64)
    return Predictions(columns[columns >= 0], holds[:, columns >= 0].__getitem__)


def column_of(atom: Term, task: Task) -> int:
    """Return the place of the GDL `atom` among the atoms of `task`, or -1 if it is not there."""
    columns = task.positives.column_of
    return next((columns[each] for each in flat_spellings(atom) if each in columns), -1)


def widened(spellings: Sequence[str], atoms: Sequence[Term]) -> tuple[list[str], Indices]:
    """Return flat `spellings` with any of the GDL `atoms` that they lack after them, and the place of each atom.

    An atom is found in any letter case. The places have the shape (atoms,).
    """
    extended, places = list(spellings), []
    columns = {atom.lower(): column for column, atom in enumerate(extended)}
    for atom in atoms:
        known = [columns[each] for each in map(str.lower, flat_spellings(atom)) if each in columns]
        places.append(known[0] if known else len(extended))
        extended += [] if known else [str(flatten(atom))]
    return extended, np.array(places, np.int64)


def _column(atom: str, vocabulary: Vocabulary) -> int:
    """The place of a flat atom in any letter case, or -1."""
    task = vocabulary.task
    column = task.positives.column_of.get(atom)
    return column_of(unflatten_any_case(atom, vocabulary.respell), task) if column is None else column


def stated(particular: Sequence[tuple[Term, Rule]], vocabulary: Vocabulary) -> Predictions:
    """Return what the `particular` facts, which have ids, say about the examples of `vocabulary`'s task.

    Those of other splits say nothing, and get a warning. One that is not a ground fact raises a `RulesError`.
    """
    rows: list[list[str]] = [[] for _ in vocabulary.examples]
    numbers = dict(zip(vocabulary.examples, rows, strict=True))
    for example, rule in particular:
        if example in numbers and (rule.body or rule.head.variables()):
            raise RulesError(f"only ground facts can be about the one example {example}", rule.position)
        if example in numbers and vocabulary.is_target(vocabulary.flat(rule.head).symbol):
            numbers[example].append(spell_atom(vocabulary.flat(rule.head)))
    if others := [example for example, _ in particular if example not in numbers]:
        message = f"{len(others):,} clauses never fire here: their ids, such as {others[0]}, are not"
        ids = list(numbers)
        warn(f"{message} among {' to '.join(ids[:1] + ids[-1:])}")
    return Predictions.listed(table_of(rows), vocabulary)


def table_of(rows: Iterable[Iterable[object]], path: str = "<predictions>") -> AtomTable:
    """Return a table of `rows`, which list each example's atoms as in `.dat` files or in KIF.

    Anything that is not an atom raises an `InputError`, which names `path` and the row.
    """
    written: dict[str, int] = {}
    spellings, numbered = [], []
    for line, row in enumerate(rows, 1):
        atoms = list(map(str, row))
        for atom in atoms:
            if atom not in written:
                written[atom] = len(written)
                spellings.append(spelling_of(atom, Position(path, line)))
        numbered.append(np.array([written[atom] for atom in atoms], np.int32))
    return AtomTable.from_rows(spellings, numbered)


def spelling_of(atom: str, position: Position) -> str:
    """Return the flat spelling of an `atom` that is flat, nested or KIF, or raise an `InputError` at `position`."""
    if not atom.lstrip().startswith("("):
        return normalise(atom if "(" in atom else f"{atom}()", position)
    try:
        return flatten(gdl.term(atom))
    except gdl.Error as error:
        raise InputError(f"{atom!r} is not an atom in KIF: {error.message}", position) from None
