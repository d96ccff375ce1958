"""The sizes that built-in games take, with their limits, and the facts and constants that each size gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from iggp.runtime.errors import InputError


@dataclass(frozen=True)
class SizedPart:
    """The part of a game that depends on its size. Parts are joined with `+`."""

    facts: list[list[str]]
    """GDL facts, in groups that each start a line."""
    constants: dict[str, list[str]]
    """The constants of each type."""

    def __add__(self, other: "SizedPart") -> "SizedPart":
        return SizedPart(self.facts + other.facts, self.constants | other.constants)


class Dimension(NamedTuple):
    """One number of a size. It prints as its limits."""

    usual: int
    least: int
    most: int
    step: int = 1

    @property
    def allowed(self) -> range:
        """The values that it may take."""
        return range(self.least, self.most + 1, self.step)

    def __str__(self) -> str:
        return f"{self.least} to {self.most}" if self.step == 1 else " or ".join(map(str, self.allowed))


class Sizing:
    """A game's dimensions, and the function from their values to its sized part."""

    def __init__(self, build: Callable[..., SizedPart], **dimensions: Dimension) -> None:
        self.build = build
        self.dimensions = dimensions
        self.usual = {key: dimension.usual for key, dimension in dimensions.items()}
        """The usual value of each dimension."""

    def __str__(self) -> str:
        return ", ".join(f"{key}={each.usual} ({each})" for key, each in self.dimensions.items())


def _facts(*facts: str) -> SizedPart:
    return SizedPart([list(facts)], {})


def _numbered(prefix: str, first: int, last: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, last + 1)]


def _ordered(kind: str, names: Sequence[str]) -> SizedPart:
    """A type whose constants follow each other by `next_<kind>`."""
    return SizedPart([[f"(next_{kind} {a} {b})" for a, b in pairwise(names)]], {kind: list(names)})


def _axis(kind: str, names: Sequence[str]) -> SizedPart:
    """An ordered type, with a relation that lists it and one for each of its ends."""
    ends = _facts(f"(first_{kind} {names[0]})", f"(last_{kind} {names[-1]})")
    return _facts(*(f"({kind} {name})" for name in names)) + _ordered(kind, names) + ends


def _board(columns: int, rows: int) -> SizedPart:
    return _axis("column", ascii_lowercase[:columns]) + _axis("row", _numbered("", 1, rows))


def _square_board(side: int) -> SizedPart:
    return _board(side, side)


def _clock(moves: int) -> SizedPart:
    return _ordered("time", _numbered("t", 0, moves)) + _facts(f"(deadline t{moves})")


def _line_game(columns: int, rows: int, k: int) -> SizedPart:
    if k > max(columns, rows):
        raise InputError(f"no line of k={k} fits on {columns} columns by {rows} rows: give a smaller k")
    return _board(columns, rows) + _ordered("length", _numbered("len", 1, k)) + _facts(f"(winning len{k})")


def _hanoi(discs: int, spare: int) -> SizedPart:
    names = _numbered("d", 1, discs)
    start = _facts(*(f"(init (on {disc} left))" for disc in names))
    return start + _ordered("disc", names) + _clock(2**discs - 1 + spare)


def _nim(heaps: int, largest: int) -> SizedPart:
    if heaps > largest:
        raise InputError(f"{heaps} heaps of different sizes need largest={heaps} or more")
    names = list(ascii_lowercase[:heaps])
    start = [f"(init (heap {name} {stones}))" for stones, name in enumerate(names, largest - heaps + 1)]
    counts = _ordered("count", _numbered("", 0, largest)).facts
    return SizedPart([start, *counts], {"pile": names, "positive": _numbered("", 1, largest)})


def _deck(cards: int) -> SizedPart:
    names = _numbered("", 1, cards)
    return _facts(*(f"(card {name})" for name in names)) + _ordered("card", names)


def _lowest_bid(cards: int) -> SizedPart:
    return _deck(cards) + _ordered("count", _numbered("n", 0, cards))


def _bulls_and_cows(digits: int, guesses: int) -> SizedPart:
    names = _numbered("", 1, digits)
    return SizedPart([[f"(digit {name})" for name in names]], {"digit": names}) + _clock(guesses)


def _pig(target: int, turns: int) -> SizedPart:
    return _ordered("count", _numbered("n", 0, target)) + _facts(f"(target n{target})") + _clock(turns)


def _reversi(side: int) -> SizedPart:
    low, high = side // 2, side // 2 + 1
    left, right = ascii_lowercase[low - 1], ascii_lowercase[high - 1]
    light = _facts(f"(init (disc {left} {low} light))", f"(init (disc {right} {high} light))")
    dark = _facts(f"(init (disc {left} {high} dark))", f"(init (disc {right} {low} dark))")
    return light + dark + _square_board(side) + _ordered("count", _numbered("n", 1, side * side))


def _sliding_puzzle(columns: int, rows: int, distance: int) -> SizedPart:
    squares = [f"{column} {row}" for row in range(1, rows + 1) for column in ascii_lowercase[:columns]]
    tiles = [*_numbered("p", 1, len(squares) - 1), "gap"]
    solved = tuple(range(len(squares)))
    start = next(_scrambles(solved, columns, distance, set()), None)
    if start is None:
        raise InputError(f"distance={distance} is too far for {columns} columns by {rows} rows: give less")
    facts = [
        [f"(init (cell {square} {tiles[tile]}))" for square, tile in zip(squares, start, strict=True)],
        [f"(home {square} {tile})" for square, tile in zip(squares, tiles, strict=True)],
    ]
    return SizedPart(facts, {"tile": tiles}) + _board(columns, rows) + _clock(3 * distance)


def _scrambles(
    tiles: tuple[int, ...], columns: int, moves: int, seen: set[tuple[int, ...]]
) -> Iterator[tuple[int, ...]]:
    """The boards reached by slides that each take a tile further from home, so that no way back is shorter.

    Tile `i` is at home on square `i`, and the last tile is the gap.
    """

    def apart(a: int, b: int) -> int:
        return abs(a % columns - b % columns) + abs(a // columns - b // columns)

    if moves == 0:
        yield tiles
        return
    gap = tiles.index(len(tiles) - 1)
    for square, tile in enumerate(tiles):
        if apart(square, gap) == 1 and apart(gap, tile) > apart(square, tile):
            swapped = list(tiles)
            swapped[gap], swapped[square] = tile, tiles[gap]
            if (after := tuple(swapped)) not in seen:
                seen.add(after)
                yield from _scrambles(after, columns, moves - 1, seen)


SIZED = {
    "bulls_and_cows": Sizing(_bulls_and_cows, digits=Dimension(5, 2, 20), guesses=Dimension(3, 1, 12)),
    "chomp": Sizing(_board, columns=Dimension(5, 2, 12), rows=Dimension(4, 2, 12)),
    "connect_four": Sizing(
        _line_game, columns=Dimension(7, 2, 12), rows=Dimension(6, 2, 12), k=Dimension(4, 2, 8)
    ),
    "hanoi": Sizing(_hanoi, discs=Dimension(3, 2, 10), spare=Dimension(23, 0, 200)),
    "hex": Sizing(_square_board, side=Dimension(4, 2, 13)),
    "kuhn_poker": Sizing(_deck, cards=Dimension(3, 2, 30)),
    "lights_out": Sizing(_board, columns=Dimension(3, 2, 9), rows=Dimension(3, 2, 9)),
    "lowest_bid": Sizing(_lowest_bid, cards=Dimension(4, 2, 13)),
    "mnk": Sizing(_line_game, columns=Dimension(4, 2, 15), rows=Dimension(4, 2, 15), k=Dimension(4, 2, 8)),
    "nim": Sizing(_nim, heaps=Dimension(3, 1, 10), largest=Dimension(5, 1, 40)),
    "pig": Sizing(_pig, target=Dimension(12, 2, 100), turns=Dimension(4, 1, 100)),
    "queens": Sizing(_square_board, side=Dimension(8, 4, 16)),
    "reversi": Sizing(_reversi, side=Dimension(4, 4, 8, step=2)),
    "sliding_puzzle": Sizing(
        _sliding_puzzle, columns=Dimension(3, 2, 5), rows=Dimension(3, 2, 5), distance=Dimension(4, 1, 30)
    ),
}
"""Each built-in game that takes a size, by its name. A dimension gives its usual, least and greatest value."""
