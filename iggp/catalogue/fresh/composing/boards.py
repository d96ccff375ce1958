"""Boards of several shapes and any number of sites, with their terrain."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from math import ceil
from string import ascii_lowercase
from typing import NamedTuple, TypeAlias

from iggp.catalogue.fresh.draws import Stream

Cell: TypeAlias = tuple[int, int]
"""A column and a row, counted from 0 in the south-west."""

_SQUARE = {"east": (1, 0), "north": (0, 1)}
_HEXAGONAL = {"east": (1, 0), "northeast": (0, 1), "northwest": (-1, 1)}
_REVERSE = {"east": "west", "north": "south", "northeast": "southwest", "northwest": "southeast"}
_TERRAIN = "forest", "marsh", "desert", "meadow", "valley", "jungle", "tundra", "quarry", "orchard", "lagoon"
_REGIONS = 3
_SITES_FOR_THREE_ROWS = 8
_SITES_FOR_FOUR_ROWS = 15


def _rectangle(sites: int, rows: int = 0) -> list[Cell]:
    rows = rows or 2 + (sites >= _SITES_FOR_THREE_ROWS) + (sites >= _SITES_FOR_FOUR_ROWS)
    return [(column, row) for row in range(rows) for column in range(ceil(sites / rows))]


def _triangle(sites: int) -> list[Cell]:
    side = next(side for side in range(sites) if side * (side + 1) // 2 >= sites)
    return [(column, row) for row in range(side) for column in range(side - row)]


class Shape(NamedTuple):
    """A kind of board."""

    words: str
    cells: Callable[[int], list[Cell]]
    """Lists at least so many cells, row by row."""
    steps: Mapping[str, Cell]
    """The step in each direction. Each also has its reverse."""
    wraps: bool = False
    """Whether east of the last column comes the first."""


SHAPES = {
    "grid": Shape("a square grid", _rectangle, _SQUARE),
    "hexagons": Shape("a field of hexagons", _rectangle, _HEXAGONAL),
    "triangle": Shape("a triangle of hexagons", _triangle, _HEXAGONAL),
    "ladder": Shape("a ladder", lambda sites: _rectangle(sites, rows=2), _SQUARE),
    "ring": Shape("a ring, whose ends join", lambda sites: _rectangle(sites, rows=1), {"east": (1, 0)}, True),
}


class Board:
    """A board of one of `SHAPES`. Cells at its rim are left out until it has the given number of sites."""

    def __init__(self, shape: str, sites: int, stream: Stream) -> None:
        self.shape = SHAPES[shape]
        cells = self.shape.cells(sites)
        while len(cells) > sites:
            rim = min(len(self._neighbours(cell, cells)) for cell in cells)
            cells.remove(stream.pick([cell for cell in cells if len(self._neighbours(cell, cells)) == rim]))
        self._names = {
            (column, row): f"s{column + 1}" if self.shape.wraps else f"{ascii_lowercase[column]}{row + 1}"
            for column, row in cells
        }
        self.sites = list(self._names.values())
        self.directions = [*self.shape.steps, *map(_REVERSE.__getitem__, self.shape.steps)]
        self.regions = {
            name: sorted(stream.shuffled(self.sites)[: sites // 3 + stream.below(2)])
            for name in stream.shuffled(_TERRAIN)[:_REGIONS]
        }
        """The sites of each kind of terrain. They may overlap."""

    def picture(self) -> str:
        """Return the sites' names as they lie, with north at the top."""
        slant = 2 * (self.shape.steps is _HEXAGONAL)
        rows: dict[int, str] = {}
        for (column, row), name in self._names.items():
            rows[row] = rows.get(row, "").ljust(4 + 4 * column + slant * row) + name
        return "\n".join(reversed(rows.values()))

    def words(self) -> dict[str, str]:
        """Return the facts that mechanics ask for, by the word that stands for them."""
        sites, cells = self.sites, list(self._names)
        south, north = cells[0][1], cells[-1][1]
        ends = f"(first_site {sites[0]}) (last_site {sites[-1]})"
        return {
            "sites": facts("site", sites),
            "order": f"{facts('next_site', map(' '.join, pairwise(sites)))} {ends}",
            "links": facts("link", self._links()),
            "reversals": facts("reverse", (f"{way} {_REVERSE[way]}" for way in self.shape.steps)),
            "facing": facts(
                "facing", (f"{a} {b}" for a, b in zip(sites, sites[::-1], strict=True) if a != b)
            ),
            "terrain": " ".join(facts(name, region) for name, region in self.regions.items()),
            "sides": " ".join(
                facts(side, (name for cell, name in self._names.items() if cell[1] == row))
                for side, row in (("south_side", south), ("north_side", north))
            ),
        }

    def _links(self) -> Iterable[str]:
        for way, (across, up) in self.shape.steps.items():
            for (column, row), name in self._names.items():
                beyond = (column + across) % len(self.sites) if self.shape.wraps else column + across
                if (beyond, row + up) in self._names:
                    yield f"{way} {name} {self._names[beyond, row + up]}"

    def _neighbours(self, cell: Cell, cells: list[Cell]) -> list[Cell]:
        steps = [(sign * across, sign * up) for across, up in self.shape.steps.values() for sign in (1, -1)]
        return [other for other in cells if (other[0] - cell[0], other[1] - cell[1]) in steps]


def facts(relation: str, arguments: Iterable[str]) -> str:
    """Return a fact of a relation for each text of arguments."""
    return " ".join(f"({relation} {each})" for each in arguments)
