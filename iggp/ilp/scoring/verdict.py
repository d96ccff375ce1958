"""What comparing a program with the true rules finds, and how that is put into words."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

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
    """Its background as a `.dat` file would have it: for `next`, with the move that is then made."""
    atom: str
    predicted: bool
    true_rules: tuple[str, ...]
    learned_rules: tuple[str, ...]
    """On the side that derives the atom, the rule that does. On the other, those whose heads match it."""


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
            "learned": wrong.learned_rules or ["no rule has such a head"],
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
