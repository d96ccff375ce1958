"""Ordering examples so that the first few say the most: they rule out the mutants, and then show every atom."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import DOES, MOVE_TARGETS, NEXT, TRUE, Game, Term, search
from iggp.dataset.atoms import unflatten_any_case
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.runtime.seeds import generator, seed_for

ALTERATIONS = 600
"""How many altered rules are drawn for a game, beside all the deletions."""

MAX_CANDIDATES = 20_000
"""The most examples of a split that are looked at. The samplers have shuffled them."""

_UNMET, _MET = 1 << 44, 1 << 26  # the worth of ruling out a mutant for the first time, and of anything else


def inputs_of(task: Task, game: Game) -> list[Term]:
    """Return the facts of a task as atoms of its game."""
    return [unflatten_any_case(fact, game.rulebook.respell) for fact in task.facts]


def is_playable(task: Task, game: Game) -> NDArray[np.bool_]:
    """Return whether each example has only facts that play may reach, and the moves it needs, in shape (examples,).

    Raises a `LimitError` if the game runs on the interpreter.
    """
    inputs, given = inputs_of(task, game), task.backgrounds.dense()
    possible = {*game.possible_atoms(TRUE), *game.possible_atoms(DOES)}
    foreign = [place for place, atom in enumerate(inputs) if atom not in possible]
    holds: NDArray[np.bool_] = given[:, foreign].sum(1) == 0
    for role in game.roles if task.target in MOVE_TARGETS else ():
        moves = [place for place, atom in enumerate(inputs) if atom.symbol == DOES and atom.args[0] == role]
        holds &= given[:, moves].sum(1) == 1
    return holds


def mutant_table(task: Task, game: Game, seed: int) -> NDArray[np.bool_]:
    """Return which of the mutants that `seed` draws each example rules out, in the shape (examples, mutants).

    One that is not playable rules out none. Raises a `LimitError` if the game runs on the interpreter.
    """
    rows, options = (
        is_playable(task, game),
        {"alterations": ALTERATIONS, "seed": seed_for(seed, "prompt mutants")},
    )
    given = task.backgrounds.dense()[rows]
    _, found = search.mutant_table(game, task.target or "", given, inputs_of(task, game), **options)
    table = np.zeros((len(task), found.shape[1]), np.bool_)
    table[rows] = found
    return table


def distinct(task: Task) -> NDArray[np.bool_]:
    """Return whether each example is the first that has its background, of shape (examples,)."""
    firsts: dict[frozenset[int], int] = {}
    keys = (frozenset(task.backgrounds.row(place).tolist()) for place in range(len(task)))
    return np.array([firsts.setdefault(key, place) == place for place, key in enumerate(keys)], np.bool_)


def persisting(task: Task) -> AtomTable:
    """Return the atoms of each example that would hold if nothing changed. Only a task of `next` has any."""
    states = task.backgrounds
    names = [NEXT[0] + fact[len(TRUE[0]) :] if fact.startswith(TRUE[0]) else "" for fact in states.spellings]
    return AtomTable(names, states.offsets, states.indices).over(task.positives.spellings)


def most_telling(task: Task, mutants: NDArray[np.bool_] | None, seed: int) -> Iterator[int]:
    """Yield the place of each different example, always taking the one that adds the most for its size.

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
    met, is_left = np.zeros(shows.shape[1], np.int64), distinct(task)[order]
    is_mutant = np.arange(len(met)) < mutants.shape[1]
    while is_left.any():
        worth = np.where(is_mutant & (met == 0), _UNMET, _MET // (1 + met) ** 2)
        best = int(np.where(is_left, shows @ worth // sizes, -1).argmax())
        met[shows.indices[shows.indptr[best] : shows.indptr[best + 1]]] += 1
        is_left[best] = False
        yield int(order[best])
