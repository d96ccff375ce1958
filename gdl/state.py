"""A state, and what the rules say of it before anybody moves."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

from gdl.language.rules import GOAL
from gdl.language.terms import Term, in_order

Joint: TypeAlias = Mapping[Term, str] | Mapping[str, str]
"""A move for each role."""


class View(NamedTuple):
    legal: dict[Term, tuple[Term, ...]]
    """Each role's moves, sorted."""
    terminal: bool
    others: tuple[Term, ...]
    """The `goal` atoms, and any `legal` atoms about something that is not a role, sorted."""

    def goal_atoms(self, role: Term) -> list[Term]:
        return [atom for atom in self.others if atom.symbol == GOAL and atom.args[0] == role]


class State(Set[Term]):
    """An immutable set of facts, which it yields in sorted order. Make one with `Game.state`."""

    __slots__ = ("code", "facts", "owner", "view")

    view: View

    def __init__(self, facts: tuple[Term, ...]) -> None:
        self.facts = facts
        self.owner: object = None
        """The engine that last evaluated this state. It left `view` here, and its own form of the facts in `code`."""
        self.code: Any = None

    @classmethod
    def of(cls, facts: Iterable[Term]) -> "State":
        return cls(in_order(set(facts)))

    @classmethod
    def _from_iterable(cls, facts: Iterable[Any]) -> frozenset[Any]:
        return frozenset(facts)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.facts)

    def __len__(self) -> int:
        return len(self.facts)

    def __contains__(self, fact: object) -> bool:
        return fact in self.facts

    def __eq__(self, other: object) -> bool:
        return self.facts == other.facts if isinstance(other, State) else super().__eq__(other)

    def __hash__(self) -> int:
        return hash(frozenset(self.facts))

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.facts,)

    def __str__(self) -> str:
        return " ".join(self.facts)

    def __repr__(self) -> str:
        return f"<State {self}>"
