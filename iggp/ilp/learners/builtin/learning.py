"""Learning one task, or all the tasks of a game together.

program = iggp.learn("data/train/nim_next_train.dat", timeout=10)
iggp.score(program, "data/test/nim_next_test.dat").solved
print(iggp.learn_game("dataset", "nim").text)
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike

from gdl import GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.learners.builtin.options import SearchOptions
from iggp.ilp.learners.builtin.searching import search
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import assembled
from iggp.ilp.scoring.scores import vocabulary_of
from iggp.runtime.options import checks_options

_WARNING_DEPTH = 4  # from `_programs` up to the user's own code


@checks_options
def learn(
    task: Task | str | PathLike[str],
    types: Signature | str | PathLike[str] | None = None,
    *,
    timeout: float = 10.0,
    task_timeout: float = math.inf,
    seed: int = 0,
    noise: float = 0.0,
    without: Sequence[str] = (),
) -> Program:
    """Search for a short program that explains a task's examples.

    A `GameWarning` gives the training errors if the program does not fit the examples.

    Args:
        task: The training examples, or the path of their `.dat` file.
        types: The game's types, or the path of their file. By default they are those of the task's dataset.
        timeout: The most CPU seconds for each sub-target.
        task_timeout: The most CPU seconds for all sub-targets together.
        seed: The seed of the search.
        noise: The share of the positives that are known to be mislabelled, from 0 to 0.45. It need not be given,
            but it ends the search sooner.
        without: The names of priors to switch off, such as `lines`.

    Returns:
        The best program that was found, in Prolog.

    Raises:
        InputError: If an option is wrong, or the task has no examples or no atoms.
        LimitError: If the task has too many constants, or an atom has too many arguments.
    """
    options = SearchOptions(timeout, task_timeout, seed, noise, without)
    vocabulary = vocabulary_of(task, types)
    (program,) = _programs({vocabulary.target[0]: vocabulary}, options).values()
    return program


@checks_options
def learn_game(
    dataset: str | PathLike[str],
    game: str,
    *,
    timeout: float = 10.0,
    task_timeout: float = math.inf,
    seed: int = 0,
    noise: float = 0.0,
    without: Sequence[str] = (),
) -> Source:
    """Learn all the tasks of a game together, from their training examples, and return the game that they make.

    Its `text` is its GDL. The dataset's rules give only its roles, its start, and the static relations that the
    examples have. A `GameWarning` names each task whose rules do not fit its examples.

    Args:
        dataset: The dataset's folder.
        game: The name of a game in it.
        timeout: The most CPU seconds for each sub-target.
        task_timeout: The most CPU seconds for each task.
        seed: The seed of the search.
        noise: As for `learn`.
        without: As for `learn`.

    Raises:
        InputError: If an option is wrong, a task has no examples, or the dataset has no rules for the game.
        LimitError: If the game is past the learner's limits, or runs on the interpreter.
    """
    options, data = SearchOptions(timeout, task_timeout, seed, noise, without), Dataset(dataset)
    data.path(game, "next", "train")  # which refuses an unknown game by name
    true_game = data.source(game).load("circuit")
    tasks = {each: vocabulary_of(data.path(game, each, "train"), None) for each in true_game.rulebook.targets}
    programs = _programs(tasks, options)
    return assembled({each: ([programs[each]], tasks[each]) for each in tasks}, true_game, f"{game}_learned")


def _programs(tasks: Mapping[str, Vocabulary], options: SearchOptions) -> dict[str, Program]:
    results = search(tasks, options)
    for target, result in results.items():
        if shortfall := result.shortfall(tasks[target]):
            warnings.warn(
                f"{target}: " * (len(tasks) > 1) + shortfall, GameWarning, stacklevel=_WARNING_DEPTH
            )
    return {target: result.program for target, result in results.items()}
