"""A state of a game, as a plain immutable value."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, TypeAlias

from gdl.language.terms import Term, in_order

Joint: TypeAlias = Mapping[Term, str] | Mapping[str, str]
"""A joint move: a move for each role."""


class State(Set[Term]):
    """An immutable set of facts, which it yields in sorted order. Make one with `Game.state`."""

    __slots__ = ("__weakref__", "facts")

    facts: tuple[Term, ...]
    """The facts, sorted and with none twice."""

    def __init__(self, facts: tuple[Term, ...]) -> None:
        _set_facts(self, facts)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError("a state cannot be changed")

    __delattr__ = __setattr__

    @classmethod
    def of(cls, facts: Iterable[Term]) -> "State":
        """Return the state that holds these facts, which may come in any order and may repeat."""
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


_set_facts = vars(State)["facts"].__set__  # far quicker than `object.__setattr__`
