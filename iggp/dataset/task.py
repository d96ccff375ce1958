"""One split of one task: a sequence of triples, with views of it as arrays and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from gdl import TARGETS, LimitError
from iggp.dataset.atoms import Atom
from iggp.dataset.layout import TaskFile
from iggp.dataset.sets import AtomSet, AtomTable, Indices, Negatives, check_sample

if TYPE_CHECKING:
    import pandas as pd

MAX_LISTED = 200_000_000
"""The most atoms that are listed in memory at once, over all examples."""


class Triple(NamedTuple):
    """One example. Its background is the statics together with the state and, for `next` and `sees`, the moves."""

    background: AtomSet
    positives: AtomSet
    negatives: Negatives


@dataclass(frozen=True, eq=False, repr=False)
class Task(Sequence[Triple]):
    """The examples of one `.dat` file. An index gives a triple, and a slice a smaller task."""

    static_spellings: Sequence[str]
    """`statics` in plain strings."""
    backgrounds: AtomTable
    """What varies between the backgrounds, over the columns `facts`."""
    positives: AtomTable
    """The positives, over the columns `atoms`."""
    path: Path | None = None
    listing: Indices | None = None
    """The columns as `atoms:` lists them, if it repeats any."""

    @cached_property
    def statics(self) -> tuple[Atom, ...]:
        """The atoms that hold in every example."""
        return tuple(map(Atom, self.static_spellings))

    @property
    def atoms(self) -> tuple[Atom, ...]:
        """Every ground atom of the target, once, in the file's order."""
        return self.positives.columns

    @property
    def facts(self) -> tuple[Atom, ...]:
        """The `true` and `does` atoms that backgrounds are made of. The splits of a task have the same ones."""
        return self.backgrounds.columns

    @property
    def target(self) -> str | None:
        """`goal`, `legal`, `next`, `terminal` or `sees`, as the atoms or else the file's name tell."""
        for atom in self.positives.spellings[:1]:
            if (name := Atom(atom).name.partition("_")[0].lower()) in TARGETS:
                return name
        named = TaskFile.parse(self.path) if self.path else None
        return named.target if named else None

    @cached_property
    def _statics(self) -> dict[Atom, None]:
        return dict.fromkeys(self.statics)

    @cached_property
    def _varying(self) -> AtomTable:
        """The backgrounds, less any statics that they repeat."""
        facts = [fact for fact in self.backgrounds.spellings if fact not in self._statics]
        return self.backgrounds.over(facts) if len(facts) < len(self.facts) else self.backgrounds

    def __len__(self) -> int:
        return len(self.positives)

    def __repr__(self) -> str:
        name = f" {self.path.name}" if self.path else ""
        return f"<Task{name}: {len(self):,} examples, {len(self.positives.spellings):,} atoms>"

    @overload
    def __getitem__(self, index: int) -> Triple: ...
    @overload
    def __getitem__(self, index: slice) -> "Task": ...
    def __getitem__(self, index: int | slice) -> "Triple | Task":
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no example {index}: the task has {len(self)}, counted from 0")
        return self._triple(index)

    def __iter__(self) -> Iterator[Triple]:
        return map(self._triple, range(len(self)))

    def _triple(self, example: int) -> Triple:
        background = AtomSet(self._varying, example, self._statics)
        return Triple(background, AtomSet(self.positives, example), Negatives(self.positives, example))

    def take(self, examples: Sequence[int] | Indices) -> "Task":
        """Return a task of the examples with these indices, in that order. Raises `IndexError` for one that it
        lacks.
        """
        chosen = np.arange(len(self))[np.asarray(examples)] if len(examples) else np.empty(0, np.int64)
        return replace(self, backgrounds=self.backgrounds.take(chosen), positives=self.positives.take(chosen))

    def negatives(self, count: int | None = None, seed: int = 0) -> AtomTable:
        """Return the negatives as a table over the columns `atoms`.

        Args:
            count: How many to sample for each example. By default, all are listed.
            seed: The seed of the samples.

        Raises:
            InputError: If the count or the seed is not a whole number of at least 0.
            LimitError: If there would be more than `MAX_LISTED`.
        """
        check_sample(count, seed)
        sizes = len(self.positives.spellings) - self.positives.sizes
        if (total := np.minimum(sizes, sizes if count is None else count).sum()) > MAX_LISTED:
            raise LimitError(f"{total:,} negatives are over the {MAX_LISTED:,} that can be listed: sample")
        if count is None or count >= sizes.max(initial=0):
            lacking = ~self.positives.dense()
            columns = np.broadcast_to(np.arange(lacking.shape[1], dtype=np.int32), lacking.shape)
            return AtomTable.from_sizes(self.positives.spellings, sizes, columns[lacking])
        return self.positives.sampled(count, seed)

    def to_numpy(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return the backgrounds and the labels as Boolean matrices, with the same columns in every split.

        Their shapes are (examples, `facts`) and (examples, `atoms`). A negative's label is false.
        """
        return self.backgrounds.dense(), self.positives.dense()

    def to_pandas(self, negatives: int | None = None, seed: int = 0) -> "pd.DataFrame":
        """Return a data frame with a row for each atom of each example, statics aside.

        Its columns are `example`, `part`, `predicate` and `atom`. `negatives` and `seed` choose a sample of the
        negatives, and raise errors, as the arguments of `Task.negatives` do.
        """
        import pandas as pd

        tables = self.backgrounds, self.positives, self.negatives(negatives, seed)
        atoms = pd.Categorical([*self.backgrounds.spellings, *self.positives.spellings])
        predicates = pd.Categorical([atom.name for atom in self.facts + self.atoms])
        examples = np.concatenate([table.rows for table in tables])
        order = np.argsort(examples, kind="stable")
        parts = np.repeat(np.arange(3, dtype=np.int8), [len(table.indices) for table in tables])[order]
        columns = np.concatenate([table.indices for table in tables])[order] + (parts > 0) * len(self.facts)
        return pd.DataFrame(
            {
                "example": examples[order],
                "part": pd.Categorical.from_codes(parts, pd.Index(Triple._fields)),
                "predicate": predicates[columns],
                "atom": atoms[columns],
            }
        )
