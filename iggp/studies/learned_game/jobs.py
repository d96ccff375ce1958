"""The study's jobs: models from the true rules and their mutants, from the built-in learner, or from given programs."""

import math
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from gdl import COMMON_TARGETS, Error, GameWarning, Rule
from gdl.search import deletions
from iggp.catalogue.lookup import dataset_files
from iggp.dataset.generate.generation import generate
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin.options import SearchOptions
from iggp.ilp.learners.builtin.searching import search
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import assembled
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.scores import score_answers
from iggp.runtime.seeds import generator, seed_for
from iggp.studies.game_setup import GameSetup
from iggp.studies.learned_game.planning import TrueGame
from iggp.studies.runs import JobRows

TRUE_RULES, MUTANT, GIVEN = "true rules", "mutant", "given"
SAMPLERS = "uniform", "covering"

_without_game_warnings = partial(warnings.catch_warnings, action="ignore", category=GameWarning)


class MutationJob(NamedTuple):
    """The job of scoring a game's true rules, and at most `most` mutants of them."""

    setup: GameSetup
    seed: int
    most: int


class LearningJob(NamedTuple):
    """The job of learning a game from one dataset, with `seconds` of CPU time for each sub-target."""

    setup: GameSetup
    seed: int
    sampler: str
    episodes: int
    trial: int
    seconds: float


class _GameTasks(NamedTuple):
    train: dict[str, Task]
    test: dict[str, Vocabulary]


def mutate(job: MutationJob) -> JobRows:
    """Return the rows of the true rules and of some mutants, each assembled in the same way as a learned model."""
    true_game, data = TrueGame(job.setup, job.seed), _data(job.setup, seed=job.seed)
    every = deletions(true_game.game.rulebook)
    chosen = sorted(generator(job.seed, "mutants").random(len(every)).argsort(kind="stable")[: job.most])
    versions: list[tuple[str, str, Iterable[Rule]]] = [(TRUE_RULES, "", true_game.game.rules)]
    versions += [(MUTANT, str(every[index]), every[index].apply(true_game.game.rules)) for index in chosen]
    rows = []
    for model, change, rules in versions:
        program = parse_program("\n".join(map(str, rules)), model, "gdl")
        outcome, _ = _plan(true_game, dict.fromkeys(COMMON_TARGETS, (program,)), data, job.setup.source.name)
        rows.append({"game": job.setup.source.name, "model": model, "change": change, **outcome})
    return {"rules": rows}


def learn_game(job: LearningJob) -> JobRows:
    """Generate a dataset, learn the four targets from it together, and return the rows of the model that they make."""
    seed = seed_for(job.seed, "dataset", job.trial)
    data = _data(job.setup, seed=seed, sampler=job.sampler, episodes=job.episodes)
    tasks = {
        target: Vocabulary(task, data.test[target].types) for target, task in data.train.items() if len(task)
    }
    with _without_game_warnings():
        results = search(tasks, SearchOptions(job.seconds, math.inf, seed)) if tasks else {}
    programs = {target: [results[target].program] if target in results else [] for target in data.train}
    states = len(data.train["goal"])
    about = {"model": job.sampler, "episodes": job.episodes, "trial": job.trial, "states": states}
    return _judge(job.setup, job.seed, programs, data, about)


def judge_given(setup: GameSetup, seed: int, texts: Sequence[tuple[str, str]]) -> JobRows:
    """Return the rows of the model that some given programs make. `texts` has each file's name and text."""
    programs, data = [parse_program(text, name) for name, text in texts], _data(setup, seed=seed)
    with _without_game_warnings():  # each is of one target, not of all
        return _judge(setup, seed, dict.fromkeys(COMMON_TARGETS, programs), data, {"model": GIVEN})


def _data(setup: GameSetup, **settings: Any) -> _GameTasks:
    """Generate a dataset of the game with these settings, and return its training and test tasks by target."""
    name = setup.source.name
    with tempfile.TemporaryDirectory() as folder, _without_game_warnings():
        dataset = generate(setup.source, folder, workers=1, **settings)
        train, test = (
            {t: dataset.read(name, t, split) for t in COMMON_TARGETS} for split in ("train", "test")
        )
        return _GameTasks(train, {t: Vocabulary(task, dataset.types(name)) for t, task in test.items()})


def _judge(
    setup: GameSetup,
    seed: int,
    programs: Mapping[str, Sequence[Program]],
    data: _GameTasks,
    about: dict[str, Any],
) -> JobRows:
    """Score a model's programs on the test split and against the true rules, and score its plan.

    Returns rows that begin with the cells of `about`, and the files of the assembled game.
    """
    true_game, row = TrueGame(setup, seed), {"game": setup.source.name, **about}
    name = "_".join(str(row[key]) for key in ("game", "model", "episodes", "trial") if key in row)
    tasks: list[dict[str, Any]] = []
    for target, test in data.test.items():
        solved = bool(len(test.task)) and score_answers(programs[target], test).solved
        verdict = str(compare(programs[target], test, true_game.game).outcome)
        tasks.append(row | {"target": target, "solved": solved, "verdict": verdict})
    row["solved"] = sum(task["solved"] for task in tasks)
    row["proved"] = sum(task["verdict"] == "proved" for task in tasks)
    outcome, texts = _plan(true_game, programs, data, name)
    files = [{"path": path, "text": text} for path, text in texts.items()]
    return {"models": [row | outcome], "tasks": tasks, "files": files}


def _plan(
    true_game: TrueGame, programs: Mapping[str, Sequence[Program]], data: _GameTasks, name: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """Assemble programs into a game called `name`, and return the cells of its plan's score and its files."""
    answers = {target: (programs[target], data.test[target]) for target in COMMON_TARGETS}
    try:
        with _without_game_warnings():
            model = assembled(answers, true_game.game, name)
    except Error as error:
        return true_game.unplanned(error)._asdict(), {}
    return true_game.play(model)._asdict(), dataset_files(model)
