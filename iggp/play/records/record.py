"""What is known of one match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

from gdl import State, Term
from iggp.runtime.errors import InputError

Goals: TypeAlias = Sequence[int | None]
"""Each role's goal value, or None for a role that has none."""
TermsOfRoles: TypeAlias = Sequence[Sequence[Term]]
"""Some terms for each role."""
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class MatchRecord:
    """One match. Whatever is given for each role is in the order of `roles`, and what is not known is left empty.

    In a record of your own, a term may be given as its KIF text.

    Raises:
        InputError: If the lengths of the fields do not fit each other.
    """

    moves: Sequence[Sequence[Term]]
    """The joint move of each step."""
    roles: Sequence[Term] = ()
    """All the roles, chance among them. If they are left out, they are those of the rules, in their order."""
    states: Sequence[State] = ()
    """The start, and then the state after each step."""
    players: Sequence[str] = ()
    """The name of who played each role."""
    goals: Goals = ()
    """The goal values in the last state."""
    finished: bool | None = None
    """Whether the last state is terminal, or None if that is not known."""
    game: str = ""
    """The game's name."""
    legal: Sequence[TermsOfRoles] = ()
    """The legal moves in each state. The last state may lack them."""
    goal_history: Sequence[Goals] = ()
    """The goal values in each state."""
    percepts: Sequence[TermsOfRoles] = ()
    """What the roles see in each step."""
    origin: str = field(default="<match>", compare=False)
    """Where the record came from, for messages."""

    def __post_init__(self) -> None:
        steps = len(self.moves)
        lengths = {
            "states": (steps + 1,),
            "legal": (steps, steps + 1),
            "goal_history": (steps + 1,),
            "percepts": (steps,),
        }
        for name, allowed in lengths.items():
            if (found := len(getattr(self, name))) not in (0, *allowed):
                wanted = " or ".join(map(str, allowed))
                raise self.error(
                    f"it has {steps} joint moves, so '{name}' needs {wanted} entries, not {found}"
                )
        if len({role.lower() for role in self.roles}) < len(self.roles):
            raise self.error(f"a role stands twice in {', '.join(self.roles)}")
        if self.roles:
            self.check_width(len(self.roles))

    def check_width(self, roles: int) -> None:
        """Raise an `InputError` unless all that is given for each role is given for so many `roles`."""
        rows = {f"'{name}'": getattr(self, name) for name in ("players", "goals") if getattr(self, name)}
        for name, first in ("moves", 1), ("percepts", 1), ("legal", 0), ("goal_history", 0):
            for number, row in enumerate(getattr(self, name), first):
                if len(row) != roles:
                    rows[f"'{name}' of {'step' if first else 'state'} {number}"] = row
        for name, row in rows.items():
            if len(row) != roles:
                raise self.error(f"{name} needs an entry for each of {roles} roles, and has {len(row)}")

    def rewritten(self, change: Callable[[Term], Term], roles: Sequence[Term]) -> "MatchRecord":
        """Return the match with `change` applied to every term, and its `roles`, in any letter case, in a new order."""
        order = [[own.lower() for own in self.roles].index(role.lower()) for role in roles]

        def ordered(row: Sequence[Item]) -> list[Item]:
            return [row[place] for place in order if row]

        def of_roles(rows: Sequence[TermsOfRoles]) -> list[TermsOfRoles]:
            return [[tuple(map(change, terms)) for terms in ordered(row)] for row in rows]

        return replace(
            self,
            states=[State.of(map(change, state)) for state in self.states],
            moves=[tuple(map(change, ordered(joint))) for joint in self.moves],
            roles=tuple(map(change, roles)),
            players=ordered(self.players),
            goals=ordered(self.goals),
            legal=of_roles(self.legal),
            goal_history=list(map(ordered, self.goal_history)),
            percepts=of_roles(self.percepts),
        )

    def error(self, message: str) -> InputError:
        """Return an error that says this `message` of the record, and where the record came from."""
        return InputError(f"{self.origin}: {message}")
