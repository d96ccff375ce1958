"""A dataset's tasks as entries: each a question, and the metadata to grade a reply with."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec

from gdl import Error, Game, GameWarning
from iggp.catalogue.lookup import Source
from iggp.dataset.folder import Dataset
from iggp.dataset.layout import SPLITS, TaskFile
from iggp.dataset.task import Task
from iggp.ilp.prompting.choosing import MAX_CANDIDATES, most_telling
from iggp.ilp.prompting.key import AnswerKey
from iggp.ilp.prompting.notation import LANGUAGES
from iggp.ilp.prompting.pool import Pool
from iggp.ilp.prompting.question import Question, Style, ask, estimate_tokens
from iggp.ilp.runs.selection import Selection, types_of
from iggp.runtime import files, jobs
from iggp.runtime.errors import InputError
from iggp.runtime.options import NonNegative, checked, checks_options
from iggp.runtime.seeds import generator

FORMAT = 1

MAX_HELD_OUT = 500
"""The most held-out examples in an entry."""

_UNSHOWN_ONE_IN = 6  # however large the budget, so many of a task's examples stay out of the question


class Metadata(msgspec.Struct):
    """What an entry says beside its question. The fields are plain values, so that they make a table's columns."""

    format: int
    game: str
    target: str
    language: Annotated[str, msgspec.Meta(pattern=rf"\A({'|'.join(LANGUAGES)})\Z")]
    seed: int
    tokens: int
    """The length of the question, as it was counted for the budget."""
    examples: int
    held_out: int
    mutants: int
    """How many of the mutants that were drawn some example of the dataset rules out."""
    ruled_out: int
    """How many of those the question's examples rule out."""
    key: str

    @staticmethod
    def of(entry: Mapping[str, Any]) -> "Metadata":
        """Return the metadata of an entry. Raises `InputError` if it is not one, or has a newer format."""
        try:
            if (found := entry["metadata"]["format"]) > FORMAT:
                raise InputError(
                    f"the entry has format {found}, and this iggp reads up to {FORMAT}: upgrade it"
                )
            return msgspec.convert(entry["metadata"], Metadata)
        except (LookupError, TypeError, msgspec.ValidationError) as error:
            raise InputError(f"expected an entry of iggp.prompts, with its metadata ({error!r})") from None


@checks_options
def prompts(
    dataset: str | PathLike[str],
    *,
    tokens: int = Style.tokens,
    language: str = Style.language,
    seed: int = 0,
    selection: Selection | None = None,
    count_tokens: Callable[[str], int] = estimate_tokens,
    workers: int | None = 1,
    progress: jobs.Progress | None = None,
) -> list[dict[str, Any]]:
    """Make a prompt for each of a dataset's tasks.

    Args:
        dataset: The dataset's folder.
        tokens: The most tokens in a question.
        language: The language to ask for: "prolog", "gdl" or "python".
        seed: What decides the examples and their order.
        selection: Which tasks. By default, all.
        count_tokens: Counts the tokens of a text. The default is an estimate that errs high.
        workers: How many processes to use, or None for one for each core.
        progress: Is told how many games are done, and out of how many.

    Returns:
        An entry for each task, ready for JSON: an `id`, a `question`, and the `metadata` that `grade` needs. Show a
            model only the question, since the metadata holds the rules. A task is left out, with a `GameWarning`, if
            no example fits or no answer could be verified.

    Raises:
        InputError: If an option is wrong, the folder is not a dataset, or every task is left out.
    """
    style, seed = Style(language=language, tokens=tokens), checked("seed", seed, NonNegative)
    data, selection = Dataset(dataset), selection or Selection()
    if not (isinstance(selection, Selection) and callable(count_tokens)):
        raise InputError("selection must be an iggp.Selection, and count_tokens a function")
    tasks = selection.of(data)
    games = [[task for task in tasks if task[0] == game] for game in dict(tasks)]
    work = partial(_entries, data, style, seed, count_tokens)
    made: dict[tuple[str, str], dict[str, Any] | str] = {}
    for group, results in jobs.run(work, games, workers=workers, progress=progress):
        made.update(zip(group, results, strict=True))
    entries = [entry for task in tasks if isinstance(entry := made[task], dict)]
    reasons = [
        f"{'_'.join(task)} has no prompt: {why}" for task in tasks if isinstance(why := made[task], str)
    ]
    if not entries:
        raise InputError(reasons[0])
    for reason in reasons:
        warnings.warn(reason, GameWarning, stacklevel=3)
    return entries


def write_entries(entries: Iterable[Mapping[str, Any]], path: str | PathLike[str]) -> None:
    """Write `entries` to `path` as JSON Lines. The file appears whole or not at all."""
    files.write(Path(path), "".join(f"{json.dumps(entry)}\n" for entry in entries))


def _entries(
    data: Dataset, style: Style, seed: int, count: Callable[[str], int], tasks: Sequence[tuple[str, str]]
) -> list[dict[str, Any] | str]:
    """For each of one game's tasks, its entry or else why it has none. A damaged task file is an error."""
    name = tasks[0][0]
    try:
        source = data.source(name)
        with warnings.catch_warnings(action="ignore", category=GameWarning):
            game = source.load("circuit")
    except Error as error:
        return [f"no answer could be verified, since {error.message}"] * len(tasks)
    made: list[dict[str, Any] | str] = []
    for _, target in tasks:
        present = [split for split in SPLITS if TaskFile(name, target, split) in data.files]
        splits = {split: data.read(name, target, split)[:MAX_CANDIDATES] for split in present}
        try:
            made.append(_entry(data, source, game, splits, style, seed, count))
        except Error as error:
            made.append(error.message)
    return made


def _entry(
    data: Dataset,
    source: Source,
    game: Game,
    splits: Mapping[str, Task],
    style: Style,
    seed: int,
    count: Callable[[str], int],
) -> dict[str, Any]:
    if not ((train := splits.get("train")) and train.atoms):
        raise InputError("it has no training examples, or no atoms")
    pool = Pool.of(list(splits.values()), game, seed)
    text, shown = _question(pool, style, seed, count)
    mutants, unshown = pool.mutants, pool.unshown(shown)
    telling = islice(most_telling(pool.task.take(unshown), mutants[unshown], seed), MAX_HELD_OUT)
    draws = generator(seed, "held out").random(len(pool.task))  # an answer in Python could tell their order
    held_out = sorted((unshown[place] for place in telling), key=draws.item)
    key = AnswerKey.of(source, types_of(data, source.name), pool.task.take(shown + held_out), len(shown))
    metadata = Metadata(
        format=FORMAT,
        game=source.name,
        target=train.target or "",
        language=style.language,
        seed=seed,
        tokens=int(count(text)),
        examples=len(shown),
        held_out=len(held_out),
        mutants=int(mutants.any(0).sum()),
        ruled_out=int(mutants[shown].any(0).sum()),
        key=key.packed(),
    )
    name = f"{metadata.game}_{metadata.target}"
    return {"id": name, "question": text, "metadata": msgspec.structs.asdict(metadata)}


def _question(pool: Pool, style: Style, seed: int, count: Callable[[str], int]) -> Question:
    train, most = pool.task[: pool.training], len(pool.task) * (_UNSHOWN_ONE_IN - 1) // _UNSHOWN_ONE_IN
    if not (most and train):
        raise InputError("too few of its examples agree with the rules, to show one and hold out another")
    question = ask(
        train, islice(most_telling(train, pool.mutants[: len(train)], seed), most), style, seed, count
    )
    if (withheld := pool.to_withhold(question.shown)) is None:
        return question
    return ask(train, (place for place in question.shown if place != withheld), style, seed, count)
