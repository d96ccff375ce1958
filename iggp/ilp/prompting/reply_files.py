"""Grading a file of replies to a file of prompts.

A *record* is one line of the replies, such as `{"id": "nim_next", "reply": "..."}`.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from gdl import GameWarning
from iggp.catalogue.fresh.names import level_of
from iggp.ilp.prompting.entries import Metadata
from iggp.ilp.prompting.grading import Grade, grade
from iggp.runtime import jobs
from iggp.runtime.errors import InputError
from iggp.runtime.json_lines import json_values
from iggp.runtime.options import checks_options

Records: TypeAlias = str | PathLike[str] | Iterable[Mapping[str, Any]]

COLUMNS = ["id", "game", "target", "level", "sample", "reward", "verified", "proved", "feedback", "program"]

_REPLY_FIELDS = "reply", "response", "completion"
_UNANSWERED = Grade(0.0, False, "There is no reply.")


class _Prompt(NamedTuple):
    id: str
    entry: Mapping[str, Any]
    replies: list[str | None]


@checks_options
def grade_replies(
    prompts: Records,
    replies: Records,
    *,
    field: str | None = None,
    workers: int | None = 1,
    progress: jobs.Progress | None = None,
) -> pd.DataFrame:
    """Grade a model's replies to some prompts.

    Args:
        prompts: The file that `iggp prompts` wrote, or the entries of `iggp.prompts`.
        replies: A file of JSON Lines, or its records. Each has a prompt's id as `custom_id` or `id`, and a reply. A
            reply is a text, null, or a chat completion as OpenAI's interface and its batches give it. Several
            samples for one prompt may be a list, or may have a record each.
        field: The field that holds the reply. Dots lead into it, as in `outputs.0.text`. By default it is the one of
            `reply`, `response` and `completion` that a record has.
        workers: How many processes to use, or None for one for each core.
        progress: Is told how many games are done, and out of how many.

    Returns:
        A row for each reply, in the prompts' order. It has the prompt's `id`, `game` and `target`, a fresh game's
            `level`, the number of the `sample` from 1, and the fields of its `Grade`. A prompt with no reply gets a
            `GameWarning`, and a row with no `sample` and a reward of 0.

    Raises:
        InputError: If an entry is damaged, or a record has no reply or an id that no prompt has.
    """
    asked = _prompts(prompts)
    for origin, record in _records(replies, "replies"):
        name = record.get("custom_id", record.get("id"))
        if not (isinstance(name, str) and name in asked):
            found = 'there is no "id"' if name is None else f"no prompt has the id {name!r}"
            raise InputError(
                f"{origin}: {found}. Give each reply its prompt's, such as {next(iter(asked))!r}"
            )
        asked[name].replies.extend(_samples(_reply_in(record, field, origin), origin))
    if missing := [name for name, prompt in asked.items() if not prompt.replies]:
        message = f"{len(missing):,} of the {len(asked):,} prompts have no reply, and count as wrong"
        warnings.warn(f"{message}: the first is {missing[0]}", GameWarning, stacklevel=3)
    games = defaultdict(list)
    for prompt in asked.values():
        games[prompt.entry["metadata"]["game"]].append(prompt)
    rows: dict[str, list[dict[str, Any]]] = {}
    for _, graded in jobs.run(_grade_game, list(games.values()), workers=workers, progress=progress):
        rows |= graded
    table = pd.DataFrame([row for name in asked for row in rows[name]], columns=COLUMNS)
    return table.astype({"level": "Int64", "sample": "Int64"})


def _records(given: Records, what: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each record of a file or a list, after the words that tell where it is."""
    if isinstance(given, str | PathLike):
        found = json_values(Path(given).read_bytes(), str(given))
    else:
        found = ((f"{what}[{place}]", record) for place, record in enumerate(given))
    for origin, record in found:
        if not isinstance(record, Mapping):
            raise InputError(f'{origin}: each of the {what} must be a JSON object with an "id"')
        yield origin, record


def _prompts(given: Records) -> dict[str, _Prompt]:
    """The prompts by id, with no replies yet."""
    prompts: dict[str, _Prompt] = {}
    for origin, entry in _records(given, "prompts"):
        try:
            metadata = Metadata.of(entry)
        except InputError as error:
            raise InputError(f"{origin}: {error.message}") from None
        name = str(entry.get("id", f"{metadata.game}_{metadata.target}"))
        if Metadata.of(prompts.setdefault(name, _Prompt(name, entry, [])).entry) != metadata:
            raise InputError(
                f"{origin}: another prompt has the id {name!r}, so its replies cannot be told apart"
            )
    if not prompts:
        raise InputError("there are no prompts")
    return prompts


def _reply_in(record: Mapping[str, Any], field: str | None, origin: str) -> Any:
    fields = [field] if field else [name for name in _REPLY_FIELDS if name in record]
    value: Any = record
    try:
        (path,) = fields
        for step in [path] if path in record else path.split("."):
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        problem = f"there is no {field}" if field else "it is not clear which field holds the reply"
        raise InputError(f"{origin}: {problem}. With --field, name one of {', '.join(record)}") from None
    return value


def _samples(reply: Any, origin: str) -> list[str | None]:
    """The texts in a reply's field."""
    match reply:
        case str() | None:
            return [reply]
        case [*samples] if all(isinstance(each, str | None) for each in samples):
            return samples
        case {"choices": [*choices]}:
            return [text for choice in choices for text in _samples(choice, origin)]
        case {"body": inner} | {"message": inner} | {"role": "assistant", "content": inner} | {"text": inner}:
            return _samples(inner, origin)
    raise InputError(f"{origin}: the reply is not a text, a list of texts or a chat completion: see --field")


def _grade_game(prompts: Sequence[_Prompt]) -> dict[str, list[dict[str, Any]]]:
    """The rows of each of one game's prompts, which share the states that are explored in it."""
    rows = {}
    for name, entry, replies in prompts:
        metadata = Metadata.of(entry)
        task = {
            "id": name,
            "game": metadata.game,
            "target": metadata.target,
            "level": level_of(metadata.game),
        }
        grades = {reply: vars(grade(reply, entry)) for reply in dict.fromkeys(replies)}
        samples = [{"sample": number} | grades[reply] for number, reply in enumerate(replies, 1)]
        rows[name] = [task | sample for sample in samples or [vars(_UNANSWERED)]]
    return rows
