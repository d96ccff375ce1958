"""Ordering examples so that the first few say the most: they rule out the mutants, and then show every atom."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import NEXT, TRUE, Game, search
from iggp.dataset.atoms import unflatten_any_case
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.runtime.seeds import generator, seed_for

ALTERATIONS = 600
"""How many altered rules are drawn for a game, beside all the deletions."""

MAX_CANDIDATES = 20_000
"""The most examples of a split that are looked at. The samplers have shuffled them."""

_UNMET, _MET = 1 << 44, 1 << 26  # the worth of ruling out a mutant for the first time, and of anything else


def mutant_table(task: Task, game: Game, seed: int) -> NDArray[np.bool_]:
    """Return which of the mutants that `seed` draws each example rules out, in the shape (examples, mutants).

    Raises a `LimitError` if the game runs on the interpreter, and a `PlayError` if the examples are of another game.
    """
    inputs = [unflatten_any_case(fact, game.rulebook.respell) for fact in task.facts]
    options = {"alterations": ALTERATIONS, "seed": seed_for(seed, "prompt mutants")}
    return search.mutant_table(game, task.target or "", task.backgrounds.dense(), inputs, **options)[1]


def persisting(task: Task) -> AtomTable:
    """Return the atoms of each example that would hold if nothing changed. Only a task of `next` has any."""
    states = task.backgrounds
    names = [NEXT[0] + fact[len(TRUE[0]) :] if fact.startswith(TRUE[0]) else "" for fact in states.spellings]
    return AtomTable(names, states.offsets, states.indices).over(task.positives.spellings)


def most_telling(task: Task, mutants: NDArray[np.bool_] | None, seed: int) -> Iterator[int]:
    """Yield the place of each example, always taking the one that adds the most for its size.

    A mutant that still stands outweighs all else. After that, what counts is ruling a mutant out again, and showing
    that an atom holds (for `next`, that it changes) or that none does. Each counts less, the oftener it was done.

    Args:
        task: The examples.
        mutants: Which mutants each example rules out, of shape (examples, mutants), or None without the rules.
        seed: What breaks ties.
    """
    from scipy import sparse

    changes = abs(task.positives.sparse().astype(np.int64) - persisting(task).sparse().astype(np.int64))
    counts: Indices = np.diff(changes.indptr)
    mutants = np.zeros((len(task), 0), np.bool_) if mutants is None else mutants
    flags = sparse.csr_array(np.column_stack([mutants, counts == 0]), dtype=np.int64)
    order = np.argsort(generator(seed, "ties").random(len(task)), kind="stable")
    parts: list[Any] = [flags, changes[:, np.unique(changes.indices)]]
    shows = sparse.hstack(parts, format="csr")[order]
    sizes = (1 + task.backgrounds.sizes + counts)[order]
    met, is_left = np.zeros(shows.shape[1], np.int64), np.ones(len(task), np.bool_)
    is_mutant = np.arange(len(met)) < mutants.shape[1]
    for _ in range(len(task)):
        worth = np.where(is_mutant & (met == 0), _UNMET, _MET // (1 + met) ** 2)
        best = int(np.where(is_left, shows @ worth // sizes, -1).argmax())
        met[shows.indices[shows.indptr[best] : shows.indptr[best + 1]]] += 1
        is_left[best] = False
        yield int(order[best])
