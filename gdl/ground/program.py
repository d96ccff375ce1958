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

ABSENT = -1
"""What stands in place of an atom that cannot hold, and so is not in the program."""

_SHOWN = re.compile(r"^4 \d+ (\S+) (?:0|1 (\d+))\s", re.MULTILINE)


class Bodies(NamedTuple):
    """A program's rules. Those of atom `a` are `literals[starts[a] : starts[a + 1]]`, with a 0 after each body.

    `starts` has the shape (atoms + 1,). A negative literal is the negation of an atom.
    """

    starts: Ints
    literals: Ints


class Components(NamedTuple):
    """Groups of mutually dependent atoms, each after all that it depends on.

    Group `i` is `atoms[starts[i] : starts[i + 1]]`, so `starts` has the shape (groups + 1,).
    """

    starts: Ints
    atoms: Ints


class GroundProgram:
    """The rules in clingo's output `aspif`, less the choice rules, whose heads are the inputs."""

    def __init__(self, aspif: bytes) -> None:
        end = match.start() if (match := re.search(rb"\n[40]\s", aspif)) else len(aspif)
        numbers = np.fromstring(aspif[aspif.index(b"\n") : end], np.int32, sep=" ")
        decoder = Decoder()
        self._shown: dict[Symbol, dict[tuple[Term, ...], int]] = defaultdict(dict)
        for text, number in _SHOWN.findall(aspif[end:].decode()):
            name, args = decoder.parts(text)
            self._shown[name, len(args)][args] = int(number or ALWAYS)
        shown = [max(atoms.values()) for atoms in self._shown.values()]
        count = 1 + max(*shown, numbers.max(initial=0), -numbers.min(initial=0))
        self.bodies = Bodies(*_by_head(numbers, count))

    def arguments(self, relation: Symbol) -> dict[tuple[Term, ...], int]:
        """Return the number of each atom of a shown relation that can hold, by its arguments."""
        return self._shown[relation]

    def atoms(self, *relations: Symbol) -> dict[Term, int]:
        """Return the number of each atom of some shown relations that can hold."""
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
    """Return the strongly connected components of a program that some root atoms depend on, in depth-first order."""
    return Components(*_tarjan(*bodies, roots))


@kernel
def _tarjan(starts: Ints, literals: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """Run Tarjan's algorithm from some roots, with no recursion, and return the two arrays of `Components`.

    `path` is the stack of the depth-first search, and `cursor` the next literal to follow from each atom. `index` is
    the order of first visits, from 1, and `lowest` the least index that an atom is known to reach. An atom waits in
    `pending` until the search leaves one that reaches nothing earlier: it and all above it then make a component.
    """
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


def negative_cycles(bodies: Bodies, roots: Ints) -> list[Ints]:
    """Return the atoms of each component under the roots in which one atom depends on the negation of another."""
    starts, atoms = components(bodies, roots)
    component = np.full(len(bodies.starts) - 1, -1)
    component[atoms] = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    negations = np.flatnonzero(bodies.literals < 0)
    heads = component[np.searchsorted(bodies.starts, negations, side="right") - 1]
    cyclic = heads[(heads >= 0) & (heads == component[-bodies.literals[negations]])]
    return [atoms[starts[each] : starts[each + 1]] for each in dict.fromkeys(cyclic.tolist())]
