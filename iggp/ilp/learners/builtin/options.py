"""The options of a search, and what it assumes about games beyond short rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from iggp.runtime.errors import InputError, unknown
from iggp.runtime.options import checked

MAX_NOISE = 0.45
"""The largest share of wrong labels that can be stated. At a half, labels would say nothing."""


class Prior(StrEnum):
    """A family of helpers, or a way to search. Each can be switched off."""

    LINES = "lines"
    """So many places of a field in a row, or in a shape that a static relation lists."""
    ORDERS = "orders"
    """Axes that no static relation orders have the order in which lines tell most about the labels."""
    NEIGHBOURS = "neighbours"
    """Some, none or all of a place's neighbours are in a field."""
    ALL = "all"
    """A relation holds for every value of an argument, or of a place."""
    CLOSURES = "closures"
    """Rays, paths, connected groups and the order of an axis, which are recursive."""
    COUNTS = "counts"
    """How many places or neighbours are in a field, and how counts compare."""
    VIEWS = "views"
    """What is on a place may be replaced by what a static relation says of it, such as its owner."""
    REGIONS = "regions"
    """Lines and counts may be within a set of places that a static relation marks out."""
    POSITIONS = "positions"
    """If a few states that end or win the game have many facts in common, a rule may ask for them all."""
    REUSE = "reuse"
    """The clauses that have been found become helpers."""
    ANALOGIES = "analogies"
    """A good clause is also tried mirrored, transposed, and with one constant exchanged for another."""
    DIVISIONS = "divisions"
    """Positives are divided by whether they were true already, by an argument, or by the kind of move."""
    LISTS = "lists"
    """Where each role has one goal value, or each place one content, the rules may form a decision list."""
    STUCK = "stuck"
    """A state in which some role has no legal move is terminal, as GDL requires. It needs `legal` to be learned too."""


def priors_named(names: Sequence[str]) -> frozenset[Prior]:
    """Return the priors with some names. A text may have several, between commas. Raises `InputError`."""
    texts = [names] if isinstance(names, str) else checked("without", names, list[str])
    listed = [name.strip() for text in texts for name in text.split(",") if name.strip()]
    for name in listed:
        if name not in list(Prior):
            raise unknown("prior", name, [each.value for each in Prior])
    return frozenset(map(Prior, listed))


@dataclass(frozen=True)
class SearchOptions:
    """The options of `learn`. One that is out of range raises an `InputError`."""

    timeout: float
    task_timeout: float
    seed: int = 0
    noise: float = 0.0
    without: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (self.timeout > 0 and self.task_timeout > 0):
            raise InputError("a time limit must be above 0")
        if self.seed < 0:
            raise InputError(f"a seed cannot be below 0, as {self.seed} is")
        if not 0 <= self.noise <= MAX_NOISE:
            raise InputError(f"noise is a share from 0 to {MAX_NOISE}, not {self.noise}")
        priors_named(self.without)
