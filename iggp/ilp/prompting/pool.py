"""The *pool* of a task: the examples of all its splits that an entry may show or hold out."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gdl import TARGETS, TRUE, Game, Query, needed
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.prompting.choosing import distinct, inputs_of, is_playable, mutant_table
from iggp.ilp.scoring.predictions import Matrix, column_of


class Pool(NamedTuple):
    """Different examples, each of which the rules agree with. Published data has others, which no answer could fit."""

    task: Task
    training: int
    """How many of them, at the start, are of the training split."""
    mutants: Matrix
    """Which mutants each rules out, of shape (examples, mutants)."""

    @classmethod
    def of(cls, splits: Sequence[Task], game: Game, seed: int) -> Self:
        """Return the pool of some `splits`, the first of which is for training, with the mutants that `seed` draws."""
        backgrounds = _stacked([each.backgrounds for each in splits])
        task = Task(splits[0].static_spellings, backgrounds, _stacked([each.positives for each in splits]))
        sound = np.flatnonzero(is_playable(task, game) & _agrees(task, game))
        kept = sound[distinct(task.take(sound))]
        task = task.take(kept)
        return cls(task, int((kept < len(splits[0])).sum()), mutant_table(task, game, seed))

    def unshown(self, shown: Sequence[int]) -> list[int]:
        """Return the examples whose states are not among the `shown`, or if there are none, those with other moves."""
        table = self.task.backgrounds
        states = table.over(fact for fact in table.spellings if fact.startswith(TRUE[0]))
        keys = [frozenset(states.row(place).tolist()) for place in range(len(states))]
        seen = {keys[place] for place in shown}
        others = sorted(set(range(len(keys))).difference(shown))
        return [place for place in others if keys[place] not in seen] or others

    def to_withhold(self, shown: Sequence[int]) -> int | None:
        """Return a `shown` example to take back if no other has a positive, since listing them would then be right.

        It is the one that alone rules out the fewest mutants. The only example with a positive is never taken back.
        """
        sizes = self.task.positives.sizes
        positive = [place for place in shown if sizes[place]]
        if len(positive) < 2 or np.count_nonzero(sizes) > len(positive):
            return None
        alone = self.mutants[list(shown)].sum(0) == 1
        return min(positive, key=lambda place: int((self.mutants[place] & alone).sum()))


def _stacked(tables: Sequence[AtomTable]) -> AtomTable:
    columns = list(dict.fromkeys(atom for table in tables for atom in table.spellings))
    moved = [table.over(columns) for table in tables]
    sizes, indices = np.concatenate([t.sizes for t in moved]), np.concatenate([t.indices for t in moved])
    return AtomTable.from_sizes(columns, sizes, indices)


def _agrees(task: Task, game: Game) -> Matrix:
    """Whether each example's positives are what the rules derive, of shape (examples,)."""
    target, respell = TARGETS[task.target or ""], Vocabulary(task).respell
    query = Query(needed(game.rules, [target]), inputs_of(task, game), [target])
    columns = [column_of(respell(atom), task) for atom in query.atoms]
    labels = task.positives.over(task.positives.spellings[each] if each >= 0 else "" for each in columns)
    is_same: Matrix = (labels.dense() == query(task.backgrounds.dense())).all(1)
    is_same &= labels.sizes == task.positives.sizes
    return is_same
