"""What comparing a program with the true rules finds, and how that is put into words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from iggp.dataset.atoms import unflatten
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.scoring.predictions import widened

NOT_COMPARED = "not compared"
"""What a run records in place of an outcome, if the game's rules are missing or too large."""


def describe_mistake(atom: str, *, predicted: bool) -> str:
    """Return the words for being wrong about `atom`, which was `predicted` or else missed."""
    return f"{atom} is predicted, but is false" if predicted else f"{atom} is true, but is not predicted"


class Outcome(StrEnum):
    """How a comparison ended. Only `PROVED` means that the two agree on every reachable state."""

    PROVED = "proved"
    NO_DIFFERENCE = "no difference"
    COUNTEREXAMPLE = "counterexample"


@dataclass(frozen=True)
class Counterexample:
    """A reachable state in which the program is wrong about an atom."""

    start: int
    """The index of the start state."""
    moves: tuple[dict[str, str], ...]
    """The joint moves from there to the state, in KIF."""
    state: tuple[str, ...]
    """Its background as a `.dat` file would have it: for `next` and `sees`, with the move that is then made."""
    atom: str
    predicted: bool
    true_rules: tuple[str, ...]
    learned_rules: tuple[str, ...] | None
    """On the side that derives the atom, the rule that does. On the other, those whose heads match it.

    A predictor that is no program has None.
    """
    positives: tuple[str, ...] = ()
    """All the atoms of the target that are true there."""

    def added_to(self, task: Task) -> Task:
        """Return `task` with this state and its positives as a last example.

        A fact or an atom that the task lacks gets a column after the others.
        """
        backgrounds, positives = (
            _with_row(task.backgrounds, self.state),
            _with_row(task.positives, self.positives),
        )
        listing = task.listing if len(positives.spellings) == len(task.positives.spellings) else None
        return replace(task, backgrounds=backgrounds, positives=positives, listing=listing)


def _with_row(table: AtomTable, atoms: Sequence[str]) -> AtomTable:
    """The table with a last row of some flat atoms, each spelled as the table spells it, if it does."""
    spellings, row = widened(table.spellings, list(map(unflatten, atoms)))
    return AtomTable.from_sizes(spellings, np.append(table.sizes, len(row)), np.append(table.indices, row))


@dataclass(frozen=True)
class Verdict:
    """The result of comparing a program with the true rules. It prints as one line."""

    outcome: Outcome
    states: int
    """How many different states had been compared."""
    counterexample: Counterexample | None = None

    def __str__(self) -> str:
        if wrong := self.counterexample:
            count, claim = len(wrong.moves), describe_mistake(wrong.atom, predicted=wrong.predicted)
            return f"counterexample: after {count} move{'s' * (count != 1)}, {claim}"
        if self.outcome == Outcome.PROVED:
            return f"proved: no difference in any of the {self.states:,} reachable states"
        return f"no difference found in {self.states:,} states"

    def explanation(self) -> str:
        """Return the verdict as text, with the moves, the state and the rules of a counterexample."""
        if not (wrong := self.counterexample):
            return str(self)
        moves = ["  ".join(f"{role}: {move}" for role, move in joint.items()) for joint in wrong.moves]
        parts = {
            "start": [f"start state {wrong.start}, counted from 0"] * bool(wrong.start),
            "moves": [f"{number}. {joint}" for number, joint in enumerate(moves, 1)],
            "state": [" ".join(wrong.state)],
            "true": wrong.true_rules or ["no rule has such a head"],
            "learned": ()
            if wrong.learned_rules is None
            else wrong.learned_rules or ["no rule has such a head"],
        }
        lines = (
            f"  {'' if number else f'{name}:':9}{line}"
            for name, texts in parts.items()
            for number, line in enumerate(texts)
        )
        return "\n".join([str(self), *lines])

    def to_dict(self) -> dict[str, Any]:
        """Return the fields `verdict`, `states_compared` and `counterexample`, ready for JSON."""
        wrong = self.counterexample and asdict(self.counterexample)
        return {"verdict": str(self.outcome), "states_compared": self.states, "counterexample": wrong}
