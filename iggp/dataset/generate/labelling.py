"""From sampled states and moves to tasks: the statics, the backgrounds, and the positives that the rules derive."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from gdl import TARGETS, GameWarning, Rows, Sample, Step, Term, derive_all
from iggp.dataset.atoms import Atom, flatten
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.inference import static_relations
from iggp.dataset.typing.signature import Signature

if TYPE_CHECKING:
    from gdl import Game

Item = TypeVar("Item", bound=Hashable)


def statics(game: "Game") -> tuple[Atom, ...]:
    """What a game's files hold under `statics:`."""
    listed = static_relations(game.rulebook)
    return tuple(dict.fromkeys(flatten(atom) for atom in game.statics if atom.symbol in listed))


def label(game: "Game", types: Signature, sample: Sample) -> Iterator[tuple[str, Task]]:
    """Each target with a task of all its examples, in the sample's order."""
    fixed = statics(game)
    facts = _table([state.facts for state in sample.states], lambda fact: Term("true", [fact]))
    derived = derive_all(game, sample.states)
    for target in TARGETS:
        if target == "next":
            backgrounds, positives = (
                _with_moves(facts, game.roles, sample.steps),
                _successors(facts, sample.steps),
            )
        else:
            backgrounds, positives = facts, _flat(*derived[target])
        yield target, Task(fixed, backgrounds, _over_all_atoms(positives, types, target))


def _with_moves(facts: AtomTable, roles: Sequence[Term], steps: Sequence[Step]) -> AtomTable:
    """Each step's `does` atoms, and then the `true` atoms of its state."""
    places = sorted(range(len(roles)), key=roles.__getitem__)
    moves = _table([[(roles[i], step.moves[i]) for i in places] for step in steps], partial(Term, "does"))
    states = facts.take(np.array([step.state for step in steps], np.int64))
    starts = np.repeat(states.offsets[:-1], len(roles))
    indices = np.insert(states.indices + len(moves.spellings), starts, moves.indices)
    return AtomTable([*moves.spellings, *facts.spellings], moves.offsets + states.offsets, indices)


def _successors(facts: AtomTable, steps: Sequence[Step]) -> AtomTable:
    """Each step's `next` atoms, which are the `true` atoms of the state that it leads to."""
    states = facts.take(np.array([step.successor for step in steps], np.int64))
    return AtomTable(
        [f"next{atom.removeprefix('true')}" for atom in facts.spellings], states.offsets, states.indices
    )


def _table(rows: Sequence[Sequence[Item]], atom: Callable[[Item], Term]) -> AtomTable:
    """Rows of items as a table, in which each distinct item is made into a flat atom once."""
    items, sizes, indices = Rows.of(rows)
    return _flat(list(map(atom, items)), sizes, indices)


def _flat(atoms: Sequence[Term], sizes: Indices, indices: NDArray[np.int32]) -> AtomTable:
    return AtomTable.from_sizes(list(map(flatten, atoms)), sizes, indices)


def _over_all_atoms(positives: AtomTable, types: Signature, target: str) -> AtomTable:
    """The positives over all the atoms that the types allow, and after those any that they do not."""
    atoms = types.atoms(target)
    derived = set(compress(positives.spellings, np.bincount(positives.indices)))
    if uncovered := sorted(derived.difference(atoms)):
        warnings.warn(
            f"the types do not cover {len(uncovered):,} of the atoms derived for {target}, such as "
            f"{min(uncovered, key=len)}, so they are added to 'atoms:'",
            GameWarning,
            stacklevel=2,
        )
    return positives.over(atoms + uncovered)
