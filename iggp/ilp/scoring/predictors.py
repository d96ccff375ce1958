"""Asking a *predictor* about a game's states. It is a function, such as a network, whose rules cannot be read."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from gdl import Game, Term
from iggp.dataset.atoms import unflatten
from iggp.dataset.sets import AtomTable, places_in
from iggp.dataset.task import Task
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import possible_inputs
from iggp.ilp.scoring.predictions import Matrix, Predictions, widened
from iggp.ilp.scoring.rows import read_rows

Predictor: TypeAlias = Callable[[Task], AtomTable | Iterable[Any]]
"""A function from a task with no labels to a table of predictions for it, or to a row for each example."""

PREDICTED_EXAMPLES = 100_000
"""The most examples that a predictor is asked about, by default."""


class Asker:
    """Puts a game's states and moves to predictors in the words of a task.

    A batch has the task's facts and atoms, in its order. It has further facts if play can reach some that the task
    lacks. A true atom that the task lacks can be predicted by name. Its path is the task's, which leads to the types.

    Args:
        game: The game, which must have a circuit.
        vocabulary: The names of the task.
    """

    def __init__(self, game: Game, vocabulary: Vocabulary) -> None:
        self._game, task, target = game, vocabulary.task, vocabulary.target
        inputs = list(map(vocabulary.respell, possible_inputs(game, target)))
        self._task, self._possible = task, game.possible_atoms(target)
        self._facts, self._fact_columns = widened(task.backgrounds.spellings, inputs)
        self._atoms, self._atom_columns = widened(
            task.positives.spellings, list(map(vocabulary.respell, self._possible))
        )
        self._vocabulary = vocabulary

    def first_wrong(self, predict: Predictor, inputs: Matrix, truth: Matrix) -> tuple[int | None, list[Term]]:
        """Return the first row that a predictor gets wrong and the atoms that it predicts there, or None and none.

        Args:
            predict: The predictor.
            inputs: Which of the game's possible `true` and `does` atoms hold, with shape (rows, inputs).
            truth: Which of its possible atoms of the target hold, with shape (rows, atoms).

        Raises:
            InputError: If the predictions do not fit the batch.
        """
        backgrounds = AtomTable.from_sizes(
            self._facts, inputs.sum(1), self._fact_columns[inputs.nonzero()[1]]
        )

        def batch(atoms: Sequence[str]) -> Task:
            labels = AtomTable(atoms, np.zeros(len(inputs) + 1, np.int64), np.empty(0, np.int32))
            return Task(self._task.static_spellings, backgrounds, labels, self._task.path)

        answer = predict(asked := batch(self._task.positives.spellings))
        table = answer if isinstance(answer, AtomTable) else read_rows(answer, asked)
        predictions = Predictions.listed(table, Vocabulary(batch(self._atoms), self._vocabulary.types))
        held = predictions.rows(np.arange(len(inputs)))
        places = places_in(self._atom_columns, len(self._atoms))[predictions.columns]
        possible = np.zeros_like(truth)
        possible[:, places[places >= 0]] = held[:, places >= 0]
        wrong = (possible != truth).any(1) | held[:, places < 0].any(1)
        if not wrong.any():
            return None, []
        row = int(wrong.argmax())
        others = [unflatten(self._atoms[column]) for column in predictions.columns[held[row] & (places < 0)]]
        predicted = [self._possible[place] for place in np.flatnonzero(possible[row])]
        return row, [*predicted, *(Term(a.name, map(self._game.rulebook.respell, a.args)) for a in others)]
