"""An IGGP dataset as a batch of transitions for one role.

A `next` example gives a state, a move and the successor. The other three targets' files say whether the
successor is terminal, and then either what it pays or what is legal there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from gdl import SEES, Term
from iggp.dataset.atoms import unflatten
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.mdp import END, MDP
from iggp.mdp.table import PERCEPTS
from iggp.runtime.arrays import Bools
from iggp.runtime.errors import InputError, unknown
from iggp.studies.batch.transitions import Batch, TransitionRow
from iggp.studies.game_setup import GameSetup, state_numbers

Facts: TypeAlias = frozenset[Term]


class Recording(NamedTuple):
    """Where a batch is to be taken from in an IGGP dataset. The dataset must have the game's rules too.

    Attributes:
        folder: The dataset's folder.
        game: The name of one of its games.
        role: The role whose moves are the actions. By default it is the first that is not chance.
        splits: The splits whose examples are used.
    """

    folder: str | Path
    game: str
    role: str | None = None
    splits: Sequence[str] = ("train",)

    def setup(self) -> GameSetup:
        """Return the game with the dataset's rules and random opponents. Raises `InputError` if it is not there."""
        dataset = Dataset(self.folder)
        if self.game not in dataset.games:
            raise unknown("game", self.game, dataset.games)
        return GameSetup(dataset.source(self.game), self.role, "random")


class Dropped(NamedTuple):
    """How many `next` examples gave no transition, by cause."""

    other_split: int = 0
    """The successor's labels are in a split that was not asked for."""
    nowhere: int = 0
    """No split has the successor's labels."""
    no_move: int = 0
    """The role makes no move, as in the terminal states of the published `next` files."""

    def __str__(self) -> str:
        return (
            f"{sum(self):,} dropped: {self.other_split:,} whose successor is in another split, "
            f"{self.nowhere:,} whose successor is nowhere, {self.no_move:,} without a move"
        )


class DatasetBatch(NamedTuple):
    """A batch whose states index `states`, and whose actions index `moves`. `legal` has shape (states, moves)."""

    batch: Batch
    states: tuple[Facts, ...]
    moves: tuple[Term, ...]
    legal: Bools
    """For each state and move, whether the files say that it is legal or show it being played."""
    dropped: Dropped

    def __str__(self) -> str:
        return f"{len(self.batch.rewards):,} transitions kept; {self.dropped}"

    def features(self) -> tuple[tuple[Term, ...], Bools]:
        """Return the facts, and a table of which hold in each state, with shape (states, facts)."""
        facts = tuple(sorted(frozenset().union(*self.states), key=lambda fact: fact.key))
        return facts, np.array([[fact in state for fact in facts] for state in self.states], np.bool_)

    def on(self, mdp: MDP, rng: Generator) -> Batch:
        """Express the transitions as steps of the game's MDP, which has no states in which the role only passes.

        A step into such a state goes on by one of the transitions out of it, and is dropped if there is none.

        Args:
            mdp: The role's MDP.
            rng: Picks among the transitions out of a state in which the role passes.

        Returns:
            A batch over the MDP's states and actions.

        Raises:
            InputError: If the MDP is not over a game's whole states, or no transition is a step of it.
        """
        if mdp.labels is None:
            raise InputError("this MDP was not built from a game, so its states have no facts")
        if mdp.source.observes == PERCEPTS:
            raise InputError(
                "this MDP is over information states, but a dataset's examples hold whole states"
            )
        numbers = state_numbers(mdp.labels, *self.features()).tolist()
        places = {END: END} | {index: number for index, number in enumerate(numbers) if number >= 0}
        onward, steps, passing = defaultdict(list), [], self.legal.sum(axis=1) == 1
        for state, _, reward, target, _ in zip(*self.batch, strict=True):
            onward[state].append((reward, target))
        for state, move, reward, target, _ in zip(*self.batch, strict=True):
            passed = set()
            while target not in places and target not in passed and onward[target] and passing[target]:
                passed.add(target)
                reward, target = onward[target][rng.integers(len(onward[target]))]
            if state in places and target in places:
                place = places[state]
                legal = [mdp.move(place, action).lower() for action in range(mdp.legal_counts[place])]
                if (name := self.moves[move].lower()) in legal:
                    steps.append((place, legal.index(name), reward, places[target], target == END))
        if not steps:
            raise InputError("none of the dataset's transitions is a step of this game")
        return Batch.of(steps)


class _RoleExample(NamedTuple):
    state: Facts
    moves: list[Term]
    """The role's own."""
    positives: list[Term]


class _StateLabels:
    """What the `terminal`, `goal` and `legal` files of some splits say of each state, for one role."""

    def __init__(self, role: str) -> None:
        self.role = role
        self.terminal: dict[Facts, list[Term]] = {}
        self.goal: dict[Facts, list[Term]] = {}
        self.legal: dict[Facts, list[Term]] = {}

    def add(self, target: str, task: Task) -> None:
        """Record what a task of the named target says of each of its states."""
        known = getattr(self, target)
        for state, _, positives in _examples(task, self.role):
            known[state] = positives if target == "terminal" else _own(positives, self.role)

    def outcome(self, state: Facts) -> tuple[float, bool] | None:
        """Return the reward for entering a state and whether it is terminal, or None if a label is missing."""
        if state not in self.terminal:
            return None
        if not self.terminal[state]:
            return (0.0, False) if self.legal.get(state) else None
        match self.goal.get(state):
            case [value] if value.removeprefix("-").isdecimal():
                return float(value), True
        return None


def from_dataset(
    folder: str | Path, game: str, role: str | None = None, splits: Sequence[str] = ("train",)
) -> DatasetBatch:
    """Join a game's files in a dataset into one role's transitions.

    A reward is the role's goal value on entering a terminal state, and otherwise 0. The other roles' moves become
    part of the dynamics.

    Args:
        folder: The dataset.
        game: The game's name in it.
        role: The role. It may be left out if only one role moves.
        splits: The splits to read. Nothing of any other split enters the batch.

    Returns:
        The batch, with the states and moves that it indexes and the counts of dropped examples.

    Raises:
        InputError: If the game, the role or a split is unknown, the game has hidden information, or no example
            makes a transition.
    """
    dataset, splits = Dataset(folder), [splits] if isinstance(splits, str) else list(dict.fromkeys(splits))
    tasks = [dataset.read(game, "next", split) for split in splits]
    if any(dataset.path(game, SEES[0], split).exists() for split in SPLITS):
        raise InputError(
            f"{game} has hidden information, but a dataset's examples hold whole states, which no role may know"
        )
    role = _role(tasks, role)
    inside, anywhere = _labels(dataset, game, role, splits)
    steps: list[TransitionRow] = []
    dropped: Counter[str] = Counter()
    for task in tasks:
        for state, moves, positives in _examples(task, role):
            successor = frozenset(atom.args[0] for atom in positives)
            if not moves:
                dropped["no_move"] += 1
            elif outcome := inside.outcome(successor):
                steps.append((state, moves[0], outcome[0], successor, outcome[1]))
            else:
                dropped["other_split" if anywhere.outcome(successor) else "nowhere"] += 1
    if not steps:
        raise InputError(f"no `next` example of {game} in {folder} makes a transition; {Dropped(**dropped)}")
    return _numbered(steps, inside, Dropped(**dropped))


def _role(tasks: Sequence[Task], wanted: str | None) -> str:
    atoms = (unflatten(atom) for task in tasks for atom in task.backgrounds.used)
    roles = {atom.args[0].lower(): atom.args[0] for atom in atoms if atom.name == "does"}
    if not roles:
        raise InputError("the `next` files of these splits hold no moves")
    if wanted is None and len(roles) > 1:
        raise InputError(f"the game has several roles: name one of {', '.join(sorted(roles.values()))}")
    if wanted is not None and wanted.lower() not in roles:
        raise unknown("role", wanted, sorted(roles.values()))
    return roles[wanted.lower()] if wanted else roles.popitem()[1]


def _labels(
    dataset: Dataset, game: str, role: str, splits: Sequence[str]
) -> tuple[_StateLabels, _StateLabels]:
    """Return the labels of the chosen splits, and those of all the splits that there are."""
    inside, anywhere = _StateLabels(role), _StateLabels(role)
    for target in ("terminal", "goal", "legal"):
        for split in SPLITS:
            if split in splits:
                inside.add(target, dataset.read(game, target, split))
            elif dataset.path(game, target, split).exists():
                anywhere.add(target, dataset.read(game, target, split))
        getattr(anywhere, target).update(getattr(inside, target))
    return inside, anywhere


def _examples(task: Task, role: str) -> Iterator[_RoleExample]:
    for background, positives in zip(_rows(task.backgrounds), _rows(task.positives), strict=True):
        state = frozenset(atom.args[0] for atom in background if atom.name == "true")
        yield _RoleExample(state, _own([atom for atom in background if atom.name == "does"], role), positives)


def _rows(table: AtomTable) -> Iterator[list[Term]]:
    terms = {column: unflatten(table.spellings[column]) for column in np.unique(table.indices).tolist()}
    return ([terms[column] for column in table.row(example).tolist()] for example in range(len(table)))


def _own(atoms: list[Term], role: str) -> list[Term]:
    """Return the second argument of each atom whose first is the role."""
    return [atom.args[1] for atom in atoms if len(atom.args) == 2 and atom.args[0] == role]


def _numbered(steps: list[TransitionRow], labels: _StateLabels, dropped: Dropped) -> DatasetBatch:
    """Number the states and moves of the steps, and return them as a batch."""
    visited = [state for state, *_ in steps] + [successor for *_, successor, ended in steps if not ended]
    states = {state: number for number, state in enumerate(dict.fromkeys(visited))}
    pairs = [step[:2] for step in steps] + [(s, move) for s in states for move in labels.legal.get(s, ())]
    ordered = sorted({move for _, move in pairs}, key=lambda move: move.key)
    moves = {move: number for number, move in enumerate(ordered)}
    legal = np.zeros((len(states), len(moves)), np.bool_)
    legal[[states[state] for state, _ in pairs], [moves[move] for _, move in pairs]] = True
    batch = Batch.of(
        (states[state], moves[move], reward, END if ended else states[successor], ended)
        for state, move, reward, successor, ended in steps
    )
    return DatasetBatch(batch, tuple(states), tuple(moves), legal, dropped)
