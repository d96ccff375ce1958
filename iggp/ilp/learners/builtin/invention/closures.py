"""Recursive helpers: what can be reached by a first move and any number of further ones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.invention.reaching import Edges, reach
from iggp.ilp.learners.builtin.logic.bits import ALL, Bits
from iggp.ilp.learners.builtin.logic.clauses import SELF, Args, BodyLiteral, clause_of, fresh
from iggp.ilp.learners.builtin.logic.database import MAX_HELPER_WORDS, Origin
from iggp.ilp.learners.builtin.logic.tables import Table, distinct_rows, table_of

MAX_PAIRS = 30_000
"""The most facts of a closure."""

_NODES_A_PAIR = 3  # about so many in the index

Move: TypeAlias = Callable[[Args, Args, Args], Sequence[BodyLiteral]]
"""Gives the literals of a move, from its parameters, where it starts and where it ends."""


class Closure(NamedTuple):
    """A relation of some `parameters` and two places of `width` arguments each."""

    parameters: int
    width: int
    first: Move
    further: Move
    """A move that goes on from where the earlier ones ended, with the same parameters."""
    stays_first: bool = False
    """Whether the first move ends where it starts."""


def add_closure(library: Library, name: str, closure: Closure, origin: Origin = Origin.INVENTED) -> int:
    """Add a closure as a helper and return its number, or raise `UselessError`."""
    shared, start, middle, end = fresh(closure.parameters), *(fresh(closure.width) for _ in range(3))
    reached = start if closure.stays_first else end
    first = clause_of((*shared, *start, *reached), closure.first(shared, start, reached))
    further = closure.further(shared, middle, end)
    recursive = clause_of((*shared, *start, *end), [BodyLiteral(SELF, (*shared, *start, *middle)), *further])
    arity = closure.parameters + 2 * closure.width
    moves = (library.derived(arity, [each]) for each in (first, clause_of((*shared, *middle, *end), further)))
    return library.add(name, _closed(closure, library.database.examples, *moves), [first, recursive], origin)


def _closed(closure: Closure, examples: Bits, first: Table, further: Table) -> Table:
    """The facts of a closure, from those of its moves. A node is a place with values for the parameters."""
    split, is_static = closure.parameters + closure.width, first.bits is None and further.bits is None
    always = np.array([ALL]) if is_static else examples
    facts = np.vstack([first.facts, further.facts])
    ends = np.hstack([facts[:, : closure.parameters], facts[:, split:]])
    nodes, numbers = distinct_rows(np.vstack([facts[:, :split], ends]))
    sources, targets = (np.split(each, [len(first.facts)]) for each in np.split(numbers, 2))
    starting, going_on = (
        Edges(
            np.searchsorted(starts, np.arange(len(nodes) + 1)),
            stops,
            np.tile(always, (len(stops), 1)) if table.bits is None else table.bits,
        )
        for table, starts, stops in zip((first, further), sources, targets, strict=True)
    )
    limit = min(MAX_PAIRS, MAX_HELPER_WORDS // len(always) // _NODES_A_PAIR)
    pairs, bits = reach(starting, going_on, limit)
    if len(pairs) == limit:
        raise UselessError
    return table_of(
        np.hstack([nodes[pairs[:, 0]], nodes[pairs[:, 1], closure.parameters :]]), None if is_static else bits
    )
