"""From sampled states and moves to tasks: the statics, the backgrounds, and the positives that the rules derive."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gdl import MOVE_TARGETS, NEXT, Game, GameWarning, IndexedLists, Sample, Step, Term
from iggp.dataset.atoms import Atom, flatten
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.inference import static_relations
from iggp.dataset.typing.signature import Signature

Item = TypeVar("Item", bound=Hashable)


def statics(game: Game) -> tuple[Atom, ...]:
    """Return the flat atoms that a game's files hold under `statics:`."""
    listed = static_relations(game.rulebook)
    return tuple(dict.fromkeys(flatten(atom) for atom in game.statics if atom.symbol in listed))


def label(game: Game, types: Signature, sample: Sample) -> Iterator[tuple[str, Task]]:
    """Yield each target with a task of all its examples, in the sample's order.

    Args:
        game: The game whose rules give the labels.
        types: Its types, which give the atoms to label. A `GameWarning` tells of any derived atom that they lack.
        sample: The states and steps.
    """
    fixed = statics(game)
    facts = _table([state.facts for state in sample.states], lambda fact: Term("true", [fact]))
    derived = game.reasoner.derive_all(sample.states)
    for target in game.rulebook.targets:
        backgrounds = _with_moves(facts, game.roles, sample.steps) if target in MOVE_TARGETS else facts
        if target == NEXT[0]:  # the sample already has its atoms, as the successors' facts
            positives = _successors(facts, sample.steps)
        else:
            positives = _flat(*(derived.get(target) or _on_moves(game, target, sample)))
        yield target, Task(fixed, backgrounds, _over_all_atoms(positives, types, target))


def _on_moves(game: Game, target: str, sample: Sample) -> IndexedLists[Term]:
    """Return the atoms of a target that depends on the move, in each step of a sample."""
    steps = (
        (sample.states[state], dict(zip(game.roles, moves, strict=True))) for state, moves, _ in sample.steps
    )
    return IndexedLists.of([game.derive(target, state, joint) for state, joint in steps])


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
    spellings = [f"next{atom.removeprefix('true')}" for atom in facts.spellings]
    return AtomTable(spellings, states.offsets, states.indices)


def _table(rows: Sequence[Sequence[Item]], atom: Callable[[Item], Term]) -> AtomTable:
    """Rows of items as a table, in which each distinct item is made into a flat atom once."""
    items, sizes, indices = IndexedLists.of(rows)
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
