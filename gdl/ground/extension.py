"""Further atoms for a ground program, added without grounding it again."""

import copy
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gdl.ground.program import ALWAYS, Bodies, GroundProgram
from gdl.jit import Ints
from gdl.language.terms import Symbol


class Extension:
    """A ground program that grows. Its atoms keep their numbers, and new ones come after them."""

    def __init__(self, program: GroundProgram) -> None:
        self._program = program
        self._sizes, self._literals = [np.diff(program.bodies.starts)], [program.bodies.literals]
        self._count = len(self._sizes[0])
        self.always = self.any_of(np.zeros((1, 0), np.int32))
        """An atom that is a fact. Unlike `ALWAYS`, it can stand in a body."""
        self.never = self.any_of(np.zeros((0, 0), np.int32))

    @property
    def program(self) -> GroundProgram:
        """The program with all that has been added. It shows the atoms that the first one did."""
        extended = copy.copy(self._program)
        starts = np.cumsum(np.concatenate([[0], *self._sizes]), dtype=np.int32)
        extended.bodies = Bodies(starts, np.concatenate(self._literals, dtype=np.int32))
        return extended

    def literals(self, atoms: Iterable[int | None]) -> Ints:
        """Return atoms in the form in which they can stand in a body, of shape (atoms,). None is one that cannot
        hold.
        """
        special = {None: self.never, ALWAYS: self.always}
        return np.array([special.get(atom, atom) for atom in atoms], np.int32)

    def any_of(self, bodies: ArrayLike) -> int:
        """Return a new atom that has a rule for each row of `bodies`, of shape (rules, literals)."""
        literals = np.pad(np.asarray(bodies, np.int32), [(0, 0), (0, 1)]).ravel()
        return int(self._add(np.array([len(literals)]), literals)[0])

    def rules_of(self, atoms: Ints, most: int, random: np.random.Generator) -> Ints:
        """Return a new atom for each rule of some atoms, which holds when that rule's body does.

        Args:
            atoms: Atoms of the first program, of shape (atoms,).
            most: The most rules to take.
            random: What chooses among the rules, if they are more.
        """
        starts, literals = self._program.bodies
        stops = np.flatnonzero(literals == 0) + 1
        chosen = np.flatnonzero(np.isin(np.searchsorted(starts, stops - 1, side="right") - 1, atoms))
        if len(chosen) > most:
            chosen = np.sort(chosen[np.argsort(random.random(len(chosen)), kind="stable")[:most]])
        sizes = np.diff(stops, prepend=0)[chosen]
        places = np.arange(sizes.sum()) + np.repeat(stops[chosen] - np.cumsum(sizes), sizes)
        return self._add(sizes, literals[places])

    def include(self, other: GroundProgram, shared: Iterable[Symbol]) -> Ints:
        """Add another program, whose inputs of the `shared` relations are ours, and return its atoms' new numbers."""
        starts, literals = other.bodies
        numbers = np.arange(self._count, self._count + len(starts) - 1, dtype=np.int32)
        for relation in shared:
            theirs, ours = other.arguments(relation), self._program.arguments(relation)
            numbers[list(theirs.values())] = self.literals(map(ours.get, theirs))
        self._add(np.diff(starts), np.sign(literals) * numbers[np.abs(literals)])
        numbers[ALWAYS] = self.always
        return numbers

    def _add(self, sizes: ArrayLike, literals: Ints) -> Ints:
        """Add atoms, each of which has the next `sizes[i]` of the literals."""
        self._sizes.append(np.asarray(sizes, np.int32))
        self._literals.append(literals)
        first, self._count = self._count, self._count + len(self._sizes[-1])
        return np.arange(first, self._count, dtype=np.int32)
