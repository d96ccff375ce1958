"""A ground program in arrays, and the order in which its atoms depend on each other."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gdl.ground.asp.text import Decoder
from gdl.jit import Ints, kernel
from gdl.language.terms import Symbol, Term

ALWAYS = 0
"""The atom that stands for a fact. clingo numbers the others from 1."""

_SHOWN = re.compile(r"^4 \d+ (\S+) (?:0|1 (\d+))\s", re.MULTILINE)


class Bodies(NamedTuple):
    """The rules of atom `a` are `literals[starts[a] : starts[a + 1]]`, with a 0 after each body.

    A negative literal is the negation of an atom.
    """

    starts: Ints
    literals: Ints


class Components(NamedTuple):
    """Groups of mutually dependent atoms, each after all that it depends on."""

    starts: Ints
    atoms: Ints


class GroundProgram:
    """What clingo grounds, less the choice rules: their heads are the inputs."""

    def __init__(self, aspif: bytes) -> None:
        end = match.start() if (match := re.search(rb"\n[40]\s", aspif)) else len(aspif)
        numbers = np.fromstring(aspif[aspif.index(b"\n") : end], np.int32, sep=" ")
        decoder = Decoder()
        self._shown: dict[Symbol, dict[tuple[Term, ...], int]] = defaultdict(dict)
        for text, number in _SHOWN.findall(aspif[end:].decode()):
            name, args = decoder.parts(text)
            self._shown[name, len(args)][args] = int(number or ALWAYS)
        shown = [max(atoms.values()) for atoms in self._shown.values()]
        self.bodies = Bodies(
            *_by_head(numbers, 1 + max(*shown, numbers.max(initial=0), -numbers.min(initial=0)))
        )

    def arguments(self, relation: Symbol) -> dict[tuple[Term, ...], int]:
        """The number of each atom of a shown relation that can hold, by its arguments."""
        return self._shown[relation]

    def atoms(self, *relations: Symbol) -> dict[Term, int]:
        """The number of each atom of some shown relations that can hold."""
        return {Term(r[0], args): number for r in relations for args, number in self._shown[r].items()}


@kernel
def _by_head(numbers: Ints, atoms: int) -> tuple[Ints, Ints]:
    """Group aspif rules, each `1 is_choice 1 head 0 size literal...`, by their heads."""
    starts = np.zeros(atoms + 2, np.int32)
    at = 0
    while at < len(numbers):
        if not numbers[at + 1]:
            starts[numbers[at + 3] + 2] += numbers[at + 5] + 1
        at += 6 + numbers[at + 5]
    for atom in range(atoms):
        starts[atom + 2] += starts[atom + 1]
    literals = np.zeros(starts[-1], np.int32)
    at = 0
    while at < len(numbers):
        head, size = numbers[at + 3], numbers[at + 5]
        if not numbers[at + 1]:
            for index in range(size):
                literals[starts[head + 1] + index] = numbers[at + 6 + index]
            starts[head + 1] += size + 1
        at += 6 + size
    return starts[:-1], literals


def components(bodies: Bodies, roots: Ints) -> Components:
    """The strongly connected components that the roots depend on, in depth-first order."""
    return Components(*_tarjan(*bodies, roots))


@kernel
def _tarjan(starts: Ints, literals: Ints, roots: Ints) -> tuple[Ints, Ints]:
    count = len(starts) - 1
    done = count + 1  # an index above all others, for atoms whose component is complete
    index, lowest = np.zeros(count, np.int32), np.zeros(count, np.int32)
    cursor = starts.copy()
    path, pending = np.zeros(count, np.int32), np.zeros(count, np.int32)
    order, bounds = np.zeros(count, np.int32), np.zeros(count + 1, np.int32)
    index[ALWAYS] = lowest[ALWAYS] = done
    visited = waiting = placed = found = 0
    for root in roots:
        path[0], depth = root, 0 if index[root] else 1
        while depth:
            atom = path[depth - 1]
            if not index[atom]:
                visited += 1
                index[atom] = lowest[atom] = visited
                pending[waiting] = atom
                waiting += 1
            if cursor[atom] < starts[atom + 1]:
                other = abs(literals[cursor[atom]])
                if index[other]:
                    lowest[atom] = min(lowest[atom], lowest[other])
                    cursor[atom] += 1
                else:
                    path[depth] = other
                    depth += 1
                continue
            depth -= 1
            if lowest[atom] == index[atom]:
                while lowest[atom] != done:
                    waiting -= 1
                    order[placed] = pending[waiting]
                    lowest[order[placed]] = done
                    placed += 1
                found += 1
                bounds[found] = placed
    return bounds[: found + 1], order[:placed]


def negative_cycle(bodies: Bodies, roots: Ints) -> Ints:
    """The atoms of a component in which one depends on the negation of another. Empty if there is none."""
    starts, atoms = components(bodies, roots)
    component = np.full(len(bodies.starts) - 1, -1)
    component[atoms] = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    negations = np.flatnonzero(bodies.literals < 0)
    heads = component[np.searchsorted(bodies.starts, negations, side="right") - 1]
    cyclic = heads[(heads >= 0) & (heads == component[-bodies.literals[negations]])]
    return atoms[starts[cyclic[0]] : starts[cyclic[0] + 1]] if len(cyclic) else atoms[:0]
