"""From sampled states and moves to tasks: the statics, the backgrounds, and the positives."""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gdl import MOVE_TARGETS, NEXT, SEES, Game, GameWarning, IndexedLists, Sample, Step, Term
from gdl.search import percepts_in
from iggp.dataset.atoms import Atom, flatten
from iggp.dataset.generate.matches.observing import Observations
from iggp.dataset.sets import AtomTable, Indices
from iggp.dataset.task import Task
from iggp.dataset.typing.inference import static_relations
from iggp.dataset.typing.signature import Signature

Item = TypeVar("Item", bound=Hashable)


def statics(game: Game, hidden: Collection[str] = ()) -> tuple[Atom, ...]:
    """Return the flat atoms that a game's files hold under `statics:`, less those of the `hidden` relations."""
    listed = static_relations(game.rulebook)
    return _shown([atom for atom in game.statics if atom.symbol in listed], hidden)


def label(
    game: Game, types: Signature, sample: Sample, hidden: Collection[str] = ()
) -> Iterator[tuple[str, Task]]:
    """Yield each target with a task of all its examples, in the sample's order.

    Args:
        game: The game whose rules give the labels.
        types: Its types, which give the atoms to label. A `GameWarning` tells of any derived atom that they lack.
        sample: The states and steps.
        hidden: The static relations to leave out, in lower case.
    """
    tasks = _Tasks(sample, game.roles, statics(game, hidden), types)
    derived = game.reasoner.derive_all(sample.states)
    if game.has_percepts:
        derived[SEES[0]] = percepts_in(game, sample)
    for target in game.rulebook.targets:
        yield target, tasks.of(target, derived.__getitem__)


def label_observed(
    observed: Observations, types: Signature, hidden: Collection[str]
) -> Iterator[tuple[str, Task]]:
    """Yield what `label` does, for the targets that some matches show and with the labels that they show."""
    tasks = _Tasks(observed.sample, observed.roles, _shown(observed.statics, hidden), types)
    for target in observed.labelled:
        yield target, tasks.of(target, observed.positives)


def _shown(atoms: Iterable[Term], hidden: Collection[str]) -> tuple[Atom, ...]:
    return tuple(dict.fromkeys(flatten(atom) for atom in atoms if atom.name.lower() not in hidden))


class _Tasks:
    """Makes the tasks of one sample, which share their statics and their backgrounds."""

    def __init__(
        self, sample: Sample, roles: Sequence[Term], fixed: Sequence[Atom], types: Signature
    ) -> None:
        self._steps, self._fixed, self._types = sample.steps, fixed, types
        self._facts = _table([state.facts for state in sample.states], lambda fact: Term("true", [fact]))
        self._facts_and_moves = _with_moves(self._facts, roles, sample.steps)

    def of(self, target: str, derived: Callable[[str], IndexedLists[Term]]) -> Task:
        """A target's task. `derived` gives its atoms, unless it is `next`, whose atoms the sample already has."""
        positives = _successors(self._facts, self._steps) if target == NEXT[0] else _flat(*derived(target))
        backgrounds = self._facts_and_moves if target in MOVE_TARGETS else self._facts
        return Task(self._fixed, backgrounds, _over_all_atoms(positives, self._types, target))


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
