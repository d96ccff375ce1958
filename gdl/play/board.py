"""The board that a game's facts form, if they form one, as text and as planes for a network.

Two neighbouring arguments of a kind of fact are its column and its row if each ranges over numerals, over letters
or over names such as `c1, c2`. A kind like `(heap a 3)`, which gives each column one value at the start, is a set
of counters and not a board.

Failing that, one argument may name the squares: as in chess, by `a1, b1, a2`, or along one row by `s1, s2`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.errors import PlayError
from gdl.language.terms import Term

_MAX_SIDE = 40
_LEAST_COVERED = 0.3  # of the squares, by the facts: draughts uses half of them
_EMPTY = {"blank", "empty"}
_SHORT = 2  # characters of a label that is never abbreviated
_NUMBERED = re.compile(r"(\D*?)(-?[0-9]{1,9})")
_SQUARE = re.compile(r"([a-zA-Z])([0-9]{1,2})")
_ONLY_ROW = Term("1")

_Grid: TypeAlias = dict[Term, tuple[Term, Term, Term]]
"""For each fact on a board, what it puts on its square, and that square's column and row."""


class Board:
    """A grid of squares, and where on it each of a game's facts lies. Get one from `Game.board`.

    Args:
        facts: All the game's facts, in the order of an observation.
        squares: Where those lie that are on the board.
        has_gaps: Whether a square on which no fact can lie is no part of the board.
    """

    def __init__(self, facts: Sequence[Term], squares: _Grid, *, has_gaps: bool) -> None:
        self._facts, self._squares = facts, {fact: squares[fact] for fact in facts if fact in squares}
        contents, columns, rows = zip(*self._squares.values(), strict=True)
        self.columns, self.rows = sorted(set(columns), key=_rank), sorted(set(rows), key=_rank)
        self._gaps = set(product(self.columns, self.rows) if has_gaps else ()) - set(
            zip(columns, rows, strict=True)
        )
        self._contents = list(dict.fromkeys(contents))
        self.layers = (*self._contents, *(fact for fact in facts if fact not in self._squares))
        """What each plane shows: first each thing that a square can hold, and then each fact that is off the board."""

    def __repr__(self) -> str:
        return (
            f"<Board of {len(self.columns)} columns and {len(self.rows)} rows, in {len(self.layers)} planes>"
        )

    def planes(self, observation: ArrayLike) -> NDArray[Any]:
        """Turn observations of shape (..., facts) into planes of shape (..., layers, rows, columns).

        A fact that is off the board fills its whole plane.

        Raises:
            PlayError: If the last axis is not that of the facts.
        """
        facts = np.asarray(observation)
        if facts.shape[-1:] != (len(self._facts),):
            raise PlayError(f"expected observations of {len(self._facts)} facts, not the shape {facts.shape}")
        padded = np.concatenate([facts, np.zeros((*facts.shape[:-1], 1), facts.dtype)], axis=-1)
        return padded.take(self._places, axis=-1)

    def draw(self, state: Iterable[Term]) -> str:
        """Return a state as a grid with its first row lowest, then a key to any short labels and the other facts."""
        held: dict[tuple[Term, Term], list[str]] = defaultdict(list)
        held |= {square: [" "] for square in self._gaps}
        key, others = {}, []
        for fact in state:
            if fact not in self._squares:
                others.append(fact)
                continue
            content, column, row = self._squares[fact]
            label, meaning = self._labels[content]
            if meaning.lower() not in _EMPTY:
                held[column, row].append(label)
                key[label] = meaning
        lines = [
            [row, *("+".join(held[each, row]) or "." for each in self.columns)] for row in self.rows[::-1]
        ]
        lines.append(["", *self.columns])
        width = max(len(cell) for line in lines for cell in line[1:])
        margin = max(map(len, self.rows))
        grid = [
            f"{name:>{margin}}  {' '.join(cell.rjust(width) for cell in cells)}".rstrip()
            for name, *cells in lines
        ]
        legend = ", ".join(
            f"{label}: {meaning}" for label, meaning in sorted(key.items()) if label != meaning
        )
        return "\n".join(filter(None, [*grid, legend, " ".join(others)]))

    @cached_property
    def _places(self) -> NDArray[np.intp]:
        """The index of the fact that each cell of the planes shows, or -1."""
        places = np.full((len(self.layers), len(self.rows), len(self.columns)), -1, np.intp)
        layer_of = {layer: index for index, layer in enumerate(self._contents)}
        off_board = iter(places[len(self._contents) :])
        for index, fact in enumerate(self._facts):
            if fact in self._squares:
                content, column, row = self._squares[fact]
                places[layer_of[content], self.rows.index(row), self.columns.index(column)] = index
            else:
                next(off_board)[:] = index
        return places

    @cached_property
    def _labels(self) -> dict[Term, tuple[str, str]]:
        """For each thing that a square can hold, the shortest label that tells it from the others, and its meaning."""
        plain = [" ".join(each.args) or each.name for each in self._contents]
        meanings = plain if len(set(plain)) == len(plain) else list(map(str, self._contents))
        for size in range(1, max(map(len, meanings)) + 1):
            labels = [
                each
                if len(each) <= _SHORT and " " not in each
                else "".join(w[:size] for w in each.strip("()").split())
                for each in meanings
            ]
            shown = [
                label for label, each in zip(labels, meanings, strict=True) if each.lower() not in _EMPTY
            ]
            if len(set(shown)) == len(shown):
                break
        return dict(zip(self._contents, zip(labels, meanings, strict=True), strict=True))


def find_board(facts: Sequence[Term], start: Collection[Term]) -> Board | None:
    """Return the largest board that a game's `facts` form, or None. `start` is the game's start state."""
    kinds = defaultdict(list)
    for fact in facts:
        kinds[fact.symbol].append(fact)
    for read in _by_column_and_row, _by_name:
        found = (read(own, [fact for fact in start if fact.symbol == kind]) for kind, own in kinds.items())
        if grids := [(grid, *_axes(grid)) for grid in found if grid]:
            _, columns, rows = max(grids, key=lambda each: (len(each[1]) * len(each[2]), len(each[0])))
            inside = [grid for grid, across, up in grids if across <= columns and up <= rows]
            placed = {fact: square for grid in inside for fact, square in grid.items()}
            return Board(facts, placed, has_gaps=read is _by_name)
    return None


def _by_column_and_row(facts: list[Term], start: list[Term]) -> _Grid:
    """Where the facts of one kind lie, if two of their arguments are axes. `start` has those that hold at first."""
    arity = len(facts[0].args)
    if arity == 2 and _has_one_of_each(facts, start):
        return {}  # counters
    for place in range(arity - 1):
        grid = {fact: (_without(fact, place, 2), fact.args[place], fact.args[place + 1]) for fact in facts}
        if _is_grid(grid):
            return grid
    return {}


def _by_name(facts: list[Term], start: list[Term]) -> _Grid:
    """The same, if an argument names squares."""
    for place in range(len(facts[0].args)):
        names = {fact: match for fact in facts if (match := _SQUARE.fullmatch(fact.args[place]))}
        if len(names) < len(facts):
            continue
        grid = {fact: (_without(fact, place, 1), Term(m[1]), Term(m[2])) for fact, m in names.items()}
        if _is_grid(grid):
            return grid
        row = {fact: (grid[fact][0], fact.args[place], _ONLY_ROW) for fact in facts}
        if place == 0 and _is_axis(_axes(row)[0]) and not _names_things(facts, start):
            return row
    return {}


def _names_things(facts: list[Term], start: list[Term]) -> bool:
    """Whether the first argument is a time, as in `(clock t1)`, or a thing that is somewhere, as in `(on d1 left)`."""
    if len(facts[0].args) == 1:
        return len(start) == 1
    return _has_one_of_each(facts, start) and not facts[0].args[1].isdecimal()


def _has_one_of_each(facts: list[Term], start: list[Term]) -> bool:
    """Whether each first argument is in exactly one of the facts that hold at the start."""
    return Counter(fact.args[0] for fact in start) == Counter({fact.args[0] for fact in facts})


def _without(fact: Term, place: int, count: int) -> Term:
    return Term(fact.name, fact.args[:place] + fact.args[place + count :])


def _axes(grid: _Grid) -> tuple[set[Term], set[Term]]:
    return {column for _, column, _ in grid.values()}, {row for _, _, row in grid.values()}


def _is_grid(grid: _Grid) -> bool:
    columns, rows = _axes(grid)
    covered = len({square[1:] for square in grid.values()}) / (len(columns) * len(rows))
    return _is_axis(columns) and _is_axis(rows) and covered >= _LEAST_COVERED


def _is_axis(values: set[Term]) -> bool:
    """Whether some constants have one stem, and numbers or letters that follow each other with few gaps."""
    stems, numbers = zip(*map(_rank, values), strict=True)
    return (
        1 < len(values) <= _MAX_SIDE
        and len(set(stems)) == 1
        and max(numbers) - min(numbers) < 2 * len(values)
    )


def _rank(value: Term) -> tuple[str, int]:
    """A constant's stem and its number. A single letter counts as a number."""
    if match := _NUMBERED.fullmatch(value):
        return match[1], int(match[2])
    return (" ", ord(value.lower()[0])) if len(value) == 1 else (value, 0)
