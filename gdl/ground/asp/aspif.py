"""Writing a ground program in clingo's intermediate format (aspif), which the solver reads without grounding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class Aspif:
    """A ground program. An atom is a number from 1, and a literal is an atom or minus one."""

    def __init__(self) -> None:
        self._atoms = 0
        self._lines = ["asp 1 0 0 incremental"]

    def __str__(self) -> str:
        return "\n".join([*self._lines, "0\n"])

    def atom(self) -> int:
        """Return a new atom, which is false until it has a rule."""
        self._atoms += 1
        return self._atoms

    def rule(self, head: int, *body: int) -> None:
        """Derive an atom from some literals."""
        self._lines.append(f"1 0 1 {head} 0 {_listed(body)}")

    def choice(self, heads: Sequence[int], *body: int) -> None:
        """Let each of some atoms hold or not, if some literals do."""
        self._lines.append(f"1 1 {_listed(heads)} 0 {_listed(body)}")

    def forbid(self, *body: int) -> None:
        """Rule out that some literals all hold."""
        self._lines.append(f"1 0 0 0 {_listed(body)}")

    def at_least(self, bound: int, literals: Sequence[int]) -> int:
        """Return a new atom that holds if at least `bound` of some literals do."""
        weighted = "".join([f" {literal} 1" for literal in literals])
        self._lines.append(f"1 0 1 {self.atom()} 1 {bound} {len(literals)}{weighted}")
        return self._atoms

    def copy(self, starts: NDArray[np.int32], literals: NDArray[np.int32], heads: NDArray[np.int32]) -> int:
        """Copy the rules of some `heads` from a program in arrays, and return what is added to each of its atoms.

        The rules of atom `a` are `literals[starts[a] : starts[a + 1]]`, with a 0 after each body.
        """
        offset = self._atoms + 1
        self._atoms += len(starts) - 1
        shifted, bounds = (literals + np.sign(literals) * offset).tolist(), starts.tolist()
        for head in heads.tolist():
            first = bounds[head]
            while first < bounds[head + 1]:
                end = shifted.index(0, first)
                self.rule(head + offset, *shifted[first:end])
                first = end + 1
        return offset


def _listed(numbers: Sequence[int]) -> str:
    return " ".join(map(str, [len(numbers), *numbers]))
