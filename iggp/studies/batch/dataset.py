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

from gdl import Term
from iggp.dataset.atoms import unflatten
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import SPLITS
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.mdp.arrays import Bools
from iggp.mdp.table import END, MDP
from iggp.runtime.errors import InputError, unknown
from iggp.studies.batch.transitions import Batch, Step

State: TypeAlias = frozenset[Term]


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
    """A batch whose states index `states`, and whose actions index `moves`."""

    batch: Batch
    states: tuple[State, ...]
    moves: tuple[Term, ...]
    legal: Bools
    """For each state and move, whether the files say that it is legal or show it being played."""
    dropped: Dropped

    def __str__(self) -> str:
        return f"{len(self.batch.rewards):,} transitions kept; {self.dropped}"

    def features(self) -> tuple[tuple[Term, ...], Bools]:
        """The facts, and a table of which hold in each state."""
        facts = tuple(sorted(frozenset().union(*self.states), key=lambda fact: fact.key))
        return facts, np.array([[fact in state for fact in facts] for state in self.states], np.bool_)

    def on(self, mdp: MDP, rng: Generator) -> Batch:
        """The transitions as steps of the game's MDP, which has no states in which the role only passes.

        A step into such a state goes on by one of the transitions out of it, and is dropped if there is none.
        """
        states, onward, steps = _places(self.states, mdp), defaultdict(list), []
        for step in zip(*self.batch, strict=True):
            onward[step[0]].append(step)
        for state, move, reward, target, _ in zip(*self.batch, strict=True):
            passed = set()
            while (
                target not in states
                and target not in passed
                and onward[target]
                and self.legal[target].sum() == 1
            ):
                passed.add(target)
                _, _, reward, target, _ = onward[target][rng.integers(len(onward[target]))]
            if state in states and target in states:
                own = [
                    mdp.move(states[state], slot).lower() for slot in range(mdp.legal_counts[states[state]])
                ]
                if (name := self.moves[move].lower()) in own:
                    steps.append((states[state], own.index(name), reward, states[target], target == END))
        if not steps:
            raise InputError("none of the dataset's transitions is a step of this game")
        return Batch.of(steps)


def _places(states: Sequence[State], mdp: MDP) -> dict[int, int]:
    """For those of the states that are the MDP's, their numbers there. `END` stays itself."""
    if mdp.labels is None:
        raise InputError("this MDP was not built from a game, so its states have no facts")
    columns = {fact.lower(): column for column, fact in enumerate(mdp.labels.facts)}
    numbers = {bits.tobytes(): number for number, bits in enumerate(mdp.labels.bits)}
    places = {END: END}
    for index, state in enumerate(states):
        row = np.zeros(len(columns) + 1, np.bool_)  # the last entry is for any fact that the MDP lacks
        row[[columns.get(fact.lower(), -1) for fact in state]] = True
        if not row[-1] and (key := np.packbits(row[:-1]).tobytes()) in numbers:
            places[index] = numbers[key]
    return places


class _Example(NamedTuple):
    state: State
    moves: list[Term]
    """The role's own."""
    positives: list[Term]


class _Labels:
    """What the `terminal`, `goal` and `legal` files of some splits say of each state, for one role."""

    def __init__(self, role: str) -> None:
        self.role = role
        self.terminal: dict[State, list[Term]] = {}
        self.goal: dict[State, list[Term]] = {}
        self.legal: dict[State, list[Term]] = {}

    def add(self, target: str, task: Task) -> None:
        known = getattr(self, target)
        for state, _, positives in _examples(task, self.role):
            known[state] = positives if target == "terminal" else _own(positives, self.role)

    def outcome(self, state: State) -> tuple[float, bool] | None:
        """The reward for entering a state and whether it is terminal, if all that a learner needs is known."""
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
    """Join a game's files. A reward is the role's goal value on entering a terminal state, and otherwise 0.

    The other roles' moves become part of the dynamics. Nothing of any other split enters the batch.
    """
    dataset, splits = Dataset(folder), [splits] if isinstance(splits, str) else list(dict.fromkeys(splits))
    tasks = [dataset.read(game, "next", split) for split in splits]
    role = _role(tasks, role)
    inside, anywhere = _labels(dataset, game, role, splits)
    steps: list[Step] = []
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


def _labels(dataset: Dataset, game: str, role: str, splits: Sequence[str]) -> tuple[_Labels, _Labels]:
    """The labels of the chosen splits, and those of all that there are."""
    inside, anywhere = _Labels(role), _Labels(role)
    for target in ("terminal", "goal", "legal"):
        for split in SPLITS:
            if split in splits:
                inside.add(target, dataset.read(game, target, split))
            elif dataset.path(game, target, split).exists():
                anywhere.add(target, dataset.read(game, target, split))
        getattr(anywhere, target).update(getattr(inside, target))
    return inside, anywhere


def _examples(task: Task, role: str) -> Iterator[_Example]:
    for background, positives in zip(_rows(task.backgrounds), _rows(task.positives), strict=True):
        state = frozenset(atom.args[0] for atom in background if atom.name == "true")
        yield _Example(state, _own([atom for atom in background if atom.name == "does"], role), positives)


def _rows(table: AtomTable) -> Iterator[list[Term]]:
    terms = {column: unflatten(table.spellings[column]) for column in np.unique(table.indices).tolist()}
    return ([terms[column] for column in table.row(example).tolist()] for example in range(len(table)))


def _own(atoms: list[Term], role: str) -> list[Term]:
    """The second argument of each atom whose first is the role."""
    return [atom.args[1] for atom in atoms if len(atom.args) == 2 and atom.args[0] == role]


def _numbered(steps: list[Step], labels: _Labels, dropped: Dropped) -> DatasetBatch:
    visited = [step[0] for step in steps] + [step[3] for step in steps if not step[4]]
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
