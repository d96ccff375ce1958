"""The board that a game's facts form, if they form one, as text and as planes for a network.

Two neighbouring arguments of a kind of fact are its column and its row if each ranges over numerals, over letters
or over names such as `c1, c2`. A kind like `(heap a 3)`, which gives each column one value at the start, is a set
of counters and not a board.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.errors import PlayError
from gdl.language.terms import Symbol, Term

_MAX_SIDE = 40
_LEAST_COVERED = 0.3  # of the squares, by the facts: draughts uses half of them
_EMPTY = {"blank", "empty"}
_SHORT = 2  # characters of a label that is never abbreviated
_NUMBERED = re.compile(r"(\D*?)(-?[0-9]{1,9})")


class Board:
    """A grid of squares, and where on it each of a game's facts lies. Get one from `Game.board`.

    Args:
        facts: All the game's facts, in the order of an observation.
        axes: For each kind of fact on the board, the place of its column among its arguments. The row is the next.
    """

    def __init__(self, facts: Sequence[Term], axes: dict[Symbol, int]) -> None:
        self._facts, self._squares = facts, {}
        for fact in facts:
            if (place := axes.get(fact.symbol)) is not None:
                content = Term(fact.name, fact.args[:place] + fact.args[place + 2 :])
                self._squares[fact] = content, fact.args[place], fact.args[place + 1]
        contents, columns, rows = zip(*self._squares.values(), strict=True)
        self.columns, self.rows = sorted(set(columns), key=_rank), sorted(set(rows), key=_rank)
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
            f"{name:>{margin}}  {' '.join(cell.rjust(width) for cell in cells)}" for name, *cells in lines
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
    grids = {kind: grid for kind, own in kinds.items() if (grid := _grid(own, start))}
    if not grids:
        return None
    _, columns, rows = grids[
        max(grids, key=lambda kind: (len(grids[kind][1]) * len(grids[kind][2]), len(kinds[kind])))
    ]
    return Board(
        facts, {kind: grid[0] for kind, grid in grids.items() if grid[1] <= columns and grid[2] <= rows}
    )


def _grid(facts: list[Term], start: Collection[Term]) -> tuple[int, set[Term], set[Term]] | None:
    """The place of the column in some facts of one kind, their columns and their rows, if they lie on a grid."""
    symbol = facts[0].symbol
    for place in range(symbol[1] - 1):
        columns, rows = ({fact.args[axis] for fact in facts} for axis in (place, place + 1))
        covered = len({fact.args[place : place + 2] for fact in facts}) / (len(columns) * len(rows))
        is_counters = symbol[1] == 2 and Counter(f.args[0] for f in start if f.symbol == symbol) == Counter(
            columns
        )
        if _is_axis(columns) and _is_axis(rows) and covered >= _LEAST_COVERED and not is_counters:
            return place, columns, rows
    return None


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
