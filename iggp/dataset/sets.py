"""Sets of atoms: one for each example as a sparse table, and set-like views of its rows.

>>> table = AtomTable.from_rows(["p()", "q()"], [[1], [0, 1]])
>>> table[0], table.dense().tolist()
({q()}, [[False, True], [True, True]])
"""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, filterfalse, repeat
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from iggp.dataset.atoms import Atom
from iggp.runtime.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Indices: TypeAlias = NDArray[np.integer[Any]]


def check_sample(count: int | None, seed: int) -> None:
    """Raise an `InputError` unless a sample of negatives can have this `count` and this `seed`."""
    for each in count or 0, seed:
        if not (isinstance(each, (int, np.integer)) and each >= 0):
            raise InputError("the number of negatives and the seed must be whole, and cannot be below 0")


def places_in(chosen: Sequence[int] | Indices, total: int) -> NDArray[np.int32]:
    """Return the place in `chosen` of each index below `total`, or -1 if it is not there, in the shape (total,)."""
    places = np.full(total, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


class AtomSet(Set[Atom]):
    """An immutable set that iterates in the file's order. Its operators give frozensets.

    It is a view of a row of a table, after any `shared` atoms that the row lacks. Nothing is copied until it is used.
    """

    __slots__ = "_example", "_looked_up", "_shared", "_table"

    def __init__(self, table: "AtomTable", example: int, shared: Collection[Atom] = ()) -> None:
        self._table, self._example, self._shared = table, example, shared
        self._looked_up: frozenset[Atom] | None = None

    @property
    def _held(self) -> frozenset[Atom]:
        if self._looked_up is None:
            self._looked_up = frozenset(self._table.held(self._example))
        return self._looked_up

    def __contains__(self, atom: object) -> bool:
        return atom in self._held or atom in self._shared

    def __iter__(self) -> Iterator[Atom]:
        return chain(self._shared, self._table.held(self._example))

    def __len__(self) -> int:
        return len(self._shared) + len(self._table.row(self._example))

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"{{{', '.join(self)}}}"

    @classmethod
    def _from_iterable(cls, atoms: Iterable[Any]) -> frozenset[Any]:
        return frozenset(atoms)


class AtomTable:
    """A set of atoms for each example, as compressed sparse rows.

    Example `i` holds the columns `indices[offsets[i]:offsets[i + 1]]`, each once, in the file's order.
    `spellings` names the columns in plain strings, and `columns` in atoms.
    """

    def __init__(self, spellings: Sequence[str], offsets: Indices, indices: Indices) -> None:
        self.spellings = spellings
        self.offsets: NDArray[np.int64] = offsets.astype(np.int64, copy=False)
        self.indices: NDArray[np.int32] = indices.astype(np.int32, copy=False)

    @classmethod
    def from_sizes(cls, spellings: Sequence[str], sizes: Indices, indices: Indices) -> Self:
        """Return a table over the atoms `spellings`, whose rows take `sizes` entries of `indices` in turn.

        `sizes` has the shape (examples,), and `indices` (entries,).
        """
        return cls(spellings, np.concatenate(([0], np.cumsum(sizes))), indices)

    @classmethod
    def from_rows(cls, spellings: Sequence[str], rows: Sequence[Sequence[int] | Indices]) -> Self:
        """Return a table over the atoms `spellings`, given the columns that each example holds."""
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls.from_sizes(spellings, sizes, np.concatenate([np.empty(0, np.int32), *rows]))

    @cached_property
    def columns(self) -> tuple[Atom, ...]:
        """The atom of each column."""
        return tuple(map(Atom, self.spellings))

    @cached_property
    def _column_array(self) -> NDArray[np.object_]:
        return np.fromiter(self.columns, object, len(self.spellings))

    @cached_property
    def column_of(self) -> dict[str, int]:
        """The column of each atom."""
        return {atom: column for column, atom in enumerate(self.spellings)}

    @property
    def sizes(self) -> NDArray[np.int64]:
        """How many atoms each example holds, in the shape (examples,)."""
        return np.diff(self.offsets)

    @property
    def rows(self) -> NDArray[np.int64]:
        """The example that each entry of `indices` belongs to, in the shape (entries,)."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def used(self) -> list[Atom]:
        """The columns that at least one example holds, in order."""
        return [Atom(self.spellings[column]) for column in np.flatnonzero(np.bincount(self.indices)).tolist()]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, example: int) -> AtomSet:
        return AtomSet(self, range(len(self))[example])

    def held(self, example: int) -> list[Atom]:
        """Return one example's atoms, in the file's order."""
        atoms: list[Atom] = self._column_array.take(self.row(example)).tolist()
        return atoms

    def row(self, example: int) -> NDArray[np.int32]:
        """Return the columns that one example holds, as a flat array. Raises `IndexError` if there is no such
        example.
        """
        example = range(len(self.offsets) - 1)[example]
        return self.indices[self.offsets[example] : self.offsets[example + 1]]

    def take(self, examples: Indices) -> "AtomTable":
        """Return a table of the rows whose indices are in the flat array `examples`, over the same columns."""
        sizes = self.sizes[examples]
        shifts = self.offsets[:-1][examples] - (np.cumsum(sizes) - sizes)
        entries = np.arange(sizes.sum()) + np.repeat(shifts, sizes)
        return AtomTable.from_sizes(self.spellings, sizes, self.indices[entries])

    def over(self, columns: Iterable[str]) -> "AtomTable":
        """Return the same examples over other `columns`, such as another split's. Atoms not among them are dropped."""
        wanted = list(columns)
        own = np.fromiter(map(self.column_of.get, wanted, repeat(-1)), np.int64)
        indices = places_in(own, len(self.spellings) + 1).take(self.indices)  # the last takes new columns
        if indices.min(initial=0) >= 0:
            return AtomTable(wanted, self.offsets, indices)
        kept = np.flatnonzero(indices >= 0)
        return AtomTable(wanted, np.searchsorted(kept, self.offsets), indices[kept])

    def dense(self) -> NDArray[np.bool_]:
        """Return the table as a Boolean matrix of shape (examples, columns)."""
        matrix = np.zeros((len(self), len(self.spellings)), np.bool_)
        matrix[self.rows, self.indices] = True
        return matrix

    def sparse(self) -> "csr_array[np.bool_]":
        """Return the table as a SciPy CSR array of shape (examples, columns)."""
        from scipy.sparse import csr_array

        parts = np.ones(len(self.indices), np.bool_), self.indices, self.offsets
        matrix = csr_array(parts, shape=(len(self), len(self.spellings)), copy=True)
        matrix.sort_indices()
        return matrix

    def absent(self, example: int, count: int | None = None, seed: int = 0) -> Indices:
        """Return the columns that an example lacks, in order, as a flat array.

        Args:
            example: The example's index.
            count: The most to return, as a uniform sample. By default, all.
            seed: What the sample depends on, beside the example's index.

        Raises:
            InputError: If the count or the seed is not a whole number of at least 0.
        """
        check_sample(count, seed)
        held = self.row(example)
        if count is None or count >= len(self.spellings) - len(held):
            lacking = np.ones(len(self.spellings), np.bool_)
            lacking[held] = False
            return lacking.nonzero()[0].astype(np.int32)
        return self._drawn(example % len(self), 1, count, seed)

    def sampled(self, count: int, seed: int) -> "AtomTable":
        """Return a table with `absent(example, count, seed)` for every example."""
        width, cells = len(self.spellings), self._drawn(0, len(self), count, seed)
        return AtomTable.from_sizes(self.spellings, np.minimum(width - self.sizes, count), cells % width)

    def _drawn(self, first: int, rows: int, count: int, seed: int) -> Indices:
        """What `draw_absent` gives for some rows, in order."""
        from iggp.dataset import negatives  # which loads Numba

        offsets, key = self.offsets[first : first + rows + 1], negatives.key_of(seed)
        cells = negatives.draw_absent(offsets, self.indices, len(self.spellings), int(first), int(count), key)
        cells.sort()
        return cells


class Negatives(AtomSet):
    """The atoms that are not among one example's positives, which are the row of its table. They are never stored."""

    __slots__ = ()

    def __contains__(self, atom: object) -> bool:
        return atom in self._table.column_of and atom not in self._held

    def __iter__(self) -> Iterator[Atom]:
        return filterfalse(self._held.__contains__, self._table.columns)

    def __len__(self) -> int:
        return len(self._table.spellings) - super().__len__()

    def __repr__(self) -> str:
        return f"<{len(self):,} negatives>"

    def sample(self, count: int, seed: int = 0) -> AtomSet:
        """Return a uniform sample of `count` of them, or all if there are no more.

        The same `seed` gives the same sample. Raises `InputError` if either number is below 0.
        """
        atoms = [
            Atom(self._table.spellings[column])
            for column in self._table.absent(self._example, count, seed).tolist()
        ]
        return AtomSet(_NOTHING, 0, dict.fromkeys(atoms))


_NOTHING = AtomTable.from_rows([], [[]])
