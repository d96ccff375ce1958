"""The study's jobs: models from the true rules and their mutants, from the built-in learner, or from given programs."""

import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gdl import TARGETS, Error, GameWarning, Rule
from gdl.search import deletions
from iggp.catalogue.lookup import dataset_files
from iggp.dataset.generate.generation import generate
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin.learning import learn
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.assembly import assembled
from iggp.ilp.scoring.comparison import compare
from iggp.ilp.scoring.scores import score_answers
from iggp.studies.learned_game.planning import Arena
from iggp.studies.runs import Output, generator, seed_for
from iggp.studies.seat import Seat

TRUE_RULES, MUTANT, GIVEN = "true rules", "mutant", "given"


class Mutations(NamedTuple):
    seat: Seat
    seed: int
    most: int


class Lesson(NamedTuple):
    """Learning a game from one dataset."""

    seat: Seat
    seed: int
    sampler: str
    episodes: int
    trial: int
    seconds: float


class Submission(NamedTuple):
    seat: Seat
    seed: int
    programs: tuple[tuple[str, str], ...]
    """The name and the text of each file."""


class _Data(NamedTuple):
    train: dict[str, Task]
    test: dict[str, Vocabulary]


def mutate(job: Mutations) -> Output:
    """The true rules and some mutants of them, each put through the same assembly as a learned model."""
    arena, data = Arena(job.seat, job.seed), _data(job.seat, seed=job.seed)
    every = deletions(arena.game.rulebook)
    chosen = sorted(generator(job.seed, "mutants").random(len(every)).argsort(kind="stable")[: job.most])
    versions: list[tuple[str, str, Iterable[Rule]]] = [(TRUE_RULES, "", arena.game.rules)]
    versions += [(MUTANT, str(every[index]), every[index].apply(arena.game.rules)) for index in chosen]
    rows = []
    for model, change, rules in versions:
        program = parse_program("\n".join(map(str, rules)), model, "gdl")
        outcome, _ = _plan(arena, dict.fromkeys(TARGETS, (program,)), data, job.seat.source.name)
        rows.append({"game": job.seat.source.name, "model": model, "change": change, **outcome})
    return {"rules": rows}


def learn_game(job: Lesson) -> Output:
    seed = seed_for(job.seed, "dataset", job.trial)
    data = _data(job.seat, seed=seed, sampler=job.sampler, episodes=job.episodes)
    with warnings.catch_warnings(
        action="ignore", category=GameWarning
    ):  # the time limit is part of the study
        programs = {
            target: [learn(task, data.test[target].types, timeout=job.seconds, seed=seed)]
            if len(task)
            else []
            for target, task in data.train.items()
        }
    about = {
        "model": job.sampler,
        "episodes": job.episodes,
        "trial": job.trial,
        "states": len(data.train["goal"]),
    }
    return _judge(job.seat, job.seed, programs, data, about)


def submit(job: Submission) -> Output:
    programs = [parse_program(text, name) for name, text in job.programs]
    data = _data(job.seat, seed=job.seed)
    with warnings.catch_warnings(action="ignore", category=GameWarning):  # each is of one target, not of all
        return _judge(job.seat, job.seed, dict.fromkeys(TARGETS, programs), data, {"model": GIVEN})


def _data(seat: Seat, **settings: Any) -> _Data:
    name = seat.source.name
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=GameWarning),
    ):
        dataset = generate(seat.source, folder, workers=1, **settings)
        train, test = ({t: dataset.read(name, t, split) for t in TARGETS} for split in ("train", "test"))
        return _Data(train, {target: Vocabulary(task, dataset.types(name)) for target, task in test.items()})


def _judge(
    seat: Seat, seed: int, programs: Mapping[str, Sequence[Program]], data: _Data, about: dict[str, Any]
) -> Output:
    """How a model's programs do on the test split and against the true rules, and what its plan earns."""
    arena, row = Arena(seat, seed), {"game": seat.source.name, **about}
    name = "_".join(str(row[key]) for key in ("game", "model", "episodes", "trial") if key in row)
    tasks: list[dict[str, Any]] = [
        row
        | {
            "target": target,
            "solved": bool(len(test.task)) and score_answers(programs[target], test).solved,
            "verdict": str(compare(programs[target], test, arena.game).outcome),
        }
        for target, test in data.test.items()
    ]
    counts = {
        "solved": sum(t["solved"] for t in tasks),
        "proved": sum(t["verdict"] == "proved" for t in tasks),
    }
    outcome, texts = _plan(arena, programs, data, name)
    files = [{"path": path, "text": text} for path, text in texts.items()]
    return {"models": [row | counts | outcome], "tasks": tasks, "files": files}


def _plan(
    arena: Arena, programs: Mapping[str, Sequence[Program]], data: _Data, name: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """What a model's plan earns, and the files of the assembled game."""
    try:
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            model = assembled(
                {target: (programs[target], data.test[target]) for target in TARGETS}, arena.game, name
            )
    except Error as error:
        return arena.unplanned(error)._asdict(), {}
    return arena.play(model)._asdict(), dataset_files(model)
