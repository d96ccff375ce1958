"""Labelled pairs as CSV, with a row for each step.

    pair,segment,step,state,action,label
    1,first,1,hall,open door,1
    1,first,2,garden,dig,1
    1,second,1,hall,wait,1

The label is the probability that the pair's first segment is preferred. One row of the pair is enough for it.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import gdl
from gdl import Error, LimitError, Position
from iggp.mdp import END
from iggp.mdp.table import PERCEPTS
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.errors import InputError
from iggp.studies.preferences.segments import Pairs, Segments
from iggp.studies.preferences.world import World
from iggp.studies.study import write_csv

COLUMNS = "pair", "segment", "step", "state", "action", "label"
_SIDES = "first", "second"
_MAX_CELLS = 100_000_000  # steps in all, once each segment is padded to the length of the longest
_HEADER_WITHIN = 100  # lines from the top
_MISSING = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none"}  # as R, pandas and spreadsheets write it
_NAMES = "state", "action"  # the columns in which such a word is a name like any other
_FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")


class NamedStep(NamedTuple):
    """A state and an action, as a file spells them."""

    state: str
    action: str


class PairFile:
    """The pairs of the file at `path`. `steps` maps each different step to the first line that has it.

    Raises:
        InputError: If the file is not a well-formed file of pairs.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = str(path)
        self.steps: dict[NamedStep, int] = {}
        self._segments: dict[str, tuple[dict[str, NamedStep], dict[str, NamedStep]]] = {}
        self._labels: dict[str, float] = {}
        for line, cells in _steps(self.path):
            try:
                self._add(line, *cells)
            except InputError as error:
                raise InputError(error.message, Position(self.path, line)) from error
        self._check_whole()

    def pairs(self, places: Iterable[tuple[int, int]]) -> Pairs:
        """Return the pairs as arrays. `places` has the number of the state and of the action for each of `steps`.

        Raises `LimitError` if the padded segments would be too large.
        """
        numbers = {step: number for number, step in enumerate(self.steps)}
        segments = [segment.values() for pair in self._segments.values() for segment in pair]
        lengths = np.array([len(segment) for segment in segments])
        if len(lengths) * lengths.max() > _MAX_CELLS:
            raise LimitError(f"{self.path} has over {_MAX_CELLS:,} steps once padded to its longest segment")
        padded = np.full((len(lengths), lengths.max()), END)
        real = np.arange(lengths.max()) < lengths[:, None]
        padded[real] = [numbers[step] for steps in segments for step in steps]
        states, actions = np.transpose([*places, (END, 0)])[:, padded.reshape(len(self._segments), 2, -1)]
        return Pairs(Segments(states, actions), np.array([self._labels[pair] for pair in self._segments]))

    def pairs_in(self, world: World) -> Pairs:
        """Return the pairs as arrays of a world's states and actions. Raises `InputError` if it lacks a step."""
        _check_names(world)
        numbers = {_folded(world.state_terms(state)): state for state in world.live}
        parse = cache(lambda text: _folded(sentence.term for sentence in gdl.parse(text)))
        places = []
        for step, line in self.steps.items():
            try:
                state = numbers.get(parse(step.state))
                if state is None:
                    raise InputError(f"{step.state!r} is not a state in which the learner ever moves")
                names = world.action_names(state)
                actions = [_folded([name]) for name in names]
                if parse(step.action) not in actions:
                    choices = ", ".join(names)
                    raise InputError(f"{step.action!r} is not legal in its state: choose from {choices}")
            except Error as error:
                raise InputError(error.message, Position(self.path, line)) from error
            places.append((state, actions.index(parse(step.action))))
        return self.pairs(places)

    def _add(self, line: int, *cells: str) -> None:
        pair, side, number, state, action, label = cells
        if "" in cells[:-1]:
            raise InputError(f"the {COLUMNS[cells.index('')]} is missing")
        if side.lower() not in _SIDES:
            raise InputError(f"the segment is {side!r}, but must be first or second")
        segment = self._segments.setdefault(pair, ({}, {}))[_SIDES.index(side.lower())]
        if number in segment:
            raise InputError(f"pair {pair} already has a step {number} in its {side} segment")
        segment[number] = step = NamedStep(_FORMULA_GUARD.sub("", state), _FORMULA_GUARD.sub("", action))
        self.steps.setdefault(step, line)
        if label and self._labels.setdefault(pair, chance := _probability(label)) != chance:
            earlier = self._labels[pair]
            raise InputError(f"the label is {label}, but an earlier row gave pair {pair} {earlier:g}")

    def _check_whole(self) -> None:
        if not self._segments:
            raise InputError(f"{self.path} holds no pairs")
        for pair, segments in self._segments.items():
            if not all(segments):
                raise InputError(f"{self.path}: pair {pair} has no {_SIDES[bool(segments[0])]} segment")
            if pair not in self._labels:
                raise InputError(f"{self.path}: pair {pair} has no label")


def read_pairs(path: str | Path, world: World) -> Pairs:
    """Read labelled pairs of a world's segments.

    Args:
        path: A CSV file with a row for each step.
        world: The world whose states and actions the file names.

    Returns:
        The pairs, with each segment padded to the length of the longest.

    Raises:
        InputError: If the file is malformed, or names a step that the world lacks.
    """
    return PairFile(path).pairs_in(world)


def write_pairs(path: str | Path, world: World, segments: Segments, labels: Floats | None = None) -> None:
    """Write pairs of segments as a CSV file with a row for each step.

    Args:
        path: The file to write.
        world: The world that names the states and actions.
        segments: The segments of n pairs.
        labels: Their labels, with shape (n,). Without them the column is left empty, for someone to fill in.
    """
    pair, side, step = real = np.nonzero(segments.states != END)
    states, actions = name_steps(world, segments.states[real], segments.actions[real])
    chances = math.nan if labels is None else labels[pair]
    columns = pair + 1, np.take(_SIDES, side), step + 1, states, actions, chances
    write_csv(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))), Path(path))


def name_steps(world: World, states: Ints, actions: Ints) -> tuple[list[str], list[str]]:
    """Return the names that a world gives to N states, and to the action taken in each. Both have shape (N,)."""
    _check_names(world)
    state_names = {state: " ".join(world.state_terms(state)) for state in np.unique(states)}
    action_names = {state: world.action_names(state) for state in state_names}
    steps = zip(states, actions, strict=True)
    return [state_names[state] for state in states], [action_names[state][action] for state, action in steps]


def _check_names(world: World) -> None:
    """Raise `InputError` if two information states would have one name, since a name leaves out part of a history."""
    labels = world.mdp.labels
    if (
        labels
        and world.mdp.source.observes == PERCEPTS
        and len(np.unique(labels.bits, axis=0)) < len(labels.bits)
    ):
        raise InputError(
            "the game has hidden information, and different information states have the same observation, "
            "so a file of pairs cannot name them"
        )


def _steps(path: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row after the header, in the order of `COLUMNS`."""
    rows = _rows(path)
    header = [name.lower() for name in next(rows, (0, []))[1]]
    if any(header.count(name) != 1 for name in COLUMNS):
        found = ",".join(header)[:80]
        raise InputError(f"{path}: the header must name {','.join(COLUMNS)}, once each, but has {found!r}")
    places = [header.index(name) for name in COLUMNS]
    for line, row in rows:
        if any(row[len(header) :]):
            raise InputError("the row has more cells than the header", Position(path, line))
        cells = [row[place] if place < len(row) else "" for place in places]
        if not _MISSING.issuperset(map(str.lower, cells)):
            yield line, list(map(_value, COLUMNS, cells))


def _value(column: str, cell: str) -> str:
    """Return a cell's text, or the empty string if it only marks a missing value."""
    return "" if column not in _NAMES and cell.lower() in _MISSING else cell


def _rows(path: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, from the header on, with their line numbers."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
        skipped, delimiter = _find_header(lines)
        reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield skipped + reader.line_num, cells
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a CSV file in UTF-8: {error}") from error


def _find_header(lines: list[str]) -> tuple[int, str]:
    """Return how many lines, such as a title, come before the one that names the most columns, and its delimiter."""

    def named(place: int, delimiter: str) -> int:
        cells = {cell.strip().strip('"').strip().lower() for cell in lines[place].split(delimiter)}
        return len(cells.intersection(COLUMNS))

    choices = product(range(min(len(lines), _HEADER_WITHIN)), ",;\t")
    return max(choices, key=lambda choice: named(*choice), default=(0, ","))


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (chance := float(text.replace(",", "."))) <= 1:
            return chance
    wanted = "from 0 (second preferred) to 1 (first), or 0.5 for a tie"
    raise InputError(f"the label is {text!r}, but must be {wanted}")


def _folded(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(term.casefold() for term in terms)
