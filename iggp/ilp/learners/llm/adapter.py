"""The learner `llm:MODEL`: it asks the question of `iggp.prompts`, and carries on the conversation in later rounds."""

import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Self

from msgspec import Meta

from gdl import Error, GameWarning, LimitError
from iggp.ilp.learners.interface import Assignment, Attempt, Learner, NotInstalledError, Usage
from iggp.ilp.learners.llm.chat import OutageError, Reply, Server
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.prompting import question
from iggp.ilp.prompting.choosing import MAX_CANDIDATES, most_telling, mutant_table
from iggp.ilp.prompting.question import Style
from iggp.ilp.prompting.replies import program_in
from iggp.runtime.errors import InputError, MissingExtraError, require, unknown
from iggp.runtime.limits import Status
from iggp.runtime.options import Count, NonNegative, checked

VERSION = "iggp prompts 1"
"""Runs with another version are never added to, so change it whenever the questions change."""

TRANSCRIPT_FORMAT = 1

EMPTY_RETRIES = 2
"""How often a model is asked again when it ends a reply without having said anything."""

_ENDINGS = {
    "length": "the reply was cut off at its limit of tokens",
    "content_filter": "the reply was filtered",
}
_AGAIN = "Correct it, and end your reply with the whole program."
_Address = Annotated[str, Meta(pattern=r"\Ahttps?://[^\s/@?#]+(/[^\s?#]*)?\Z")]
_Variable = Annotated[str, Meta(pattern=r"\A[A-Z_][A-Z0-9_]*\Z")]
_FORMS = {"base_url": "http://HOST:PORT/v1", "key_variable": "NAME_OF_VARIABLE"}


@dataclass(frozen=True)
class LanguageModel(Learner):
    """A model behind a server. The settings that only say how to reach it are not stored, and may change."""

    model: str = ""
    language: str = Style.language
    tokens: Count = Style.tokens
    """The most tokens in the question."""
    temperature: float | None = None
    max_tokens: Count | None = None
    request: dict[str, Any] = field(default_factory=dict, hash=False)
    """Further fields of each request, such as `reasoning_effort`. A null removes one."""
    base_url: _Address | None = field(default=None, compare=False, repr=False)
    key_variable: _Variable = field(default="OPENAI_API_KEY", compare=False, repr=False)
    retries: NonNegative = field(default=5, compare=False)

    needs_path: ClassVar[bool] = True
    is_limited: ClassVar[bool] = False  # a request that takes too long is an outage, and not a result
    reads_feedback: ClassVar[bool] = True
    reads_rules: ClassVar[bool] = True

    @classmethod
    def create(cls, name: str, kind: str, path: str) -> Self:
        """Return the learner that is written `name=llm:MODEL`. Raises `InputError` if `path` names no model."""
        if not path:
            raise InputError(f"name the model, as in {kind}:MODEL")
        return cls(name or kind, path)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return this learner with other `settings`. Raises `InputError` for a wrong name or value."""
        types = {each.name: each.type for each in fields(self) if each.name not in ("name", "model")}
        values = {}
        for key, value in settings.items():
            if key not in types:
                raise unknown(f"setting of {self.name}", key, types)
            try:
                values[key] = checked(f"{self.name}.{key}", value, types[key])
            except InputError:
                if key in _FORMS:  # the value is not repeated, since a key may have been put there
                    raise InputError(f"{self.name}.{key} must be of the form {_FORMS[key]}") from None
                raise
        made = replace(self, **values)
        Style(language=made.language, tokens=made.tokens)
        return made

    def version(self) -> str:
        """Return the version of the questions. Raises `NotInstalledError` if an extra is missing."""
        try:
            require("openai", "llm")
            if self.language == "python":
                require("pydantic_monty", "sandbox")
        except MissingExtraError as error:
            raise NotInstalledError(error.message) from None
        return VERSION

    def attempt(self, assignment: Assignment) -> Attempt:
        """Ask the model, and return the program in its reply, with the transcript and the tokens that it took."""
        start, problem = time.process_time(), assignment.problem
        try:
            messages = self._messages(assignment)
        except LimitError as error:
            return Attempt(Status.CRASHED, note=error.message)
        asked = time.monotonic()
        try:
            replies = self._replies(messages, problem.seed, problem.seconds)
        except OutageError as error:
            return Attempt(Status.UNAVAILABLE, note=error.message)
        reply = replies[-1]
        transcript = {
            "format": TRANSCRIPT_FORMAT,
            "messages": [*messages, {"role": "assistant", "content": reply.content.strip()}],
            "replies": [each._asdict() for each in replies],
        }
        counts = _total([r.prompt_tokens for r in replies]), _total([r.completion_tokens for r in replies])
        usage = Usage(*counts, time.monotonic() - asked)
        note = _ENDINGS.get(reply.finish_reason or "", "" if reply.content.strip() else "the reply is empty")
        attempt = Attempt(
            Status.FINISHED, log=f"{reply.content}\n", note=note, transcript=transcript, usage=usage
        )
        try:
            program = program_in(reply.content, self.language, Vocabulary(problem.train, problem.types))
            attempt = attempt._replace(answer=program)
        except Error as error:
            attempt = attempt.rejected(error)
        return attempt._replace(cpu_seconds=time.process_time() - start)

    def _messages(self, assignment: Assignment) -> list[dict[str, str]]:
        """The question, or else the conversation so far with feedback on the last answer."""
        train, seed = assignment.problem.train[:MAX_CANDIDATES], assignment.problem.seed
        if assignment.feedback and (last := assignment.feedback[-1]).transcript:
            if last.counterexample:
                feedback = question.on_counterexample(last.counterexample, train.target, self.language)
            else:
                feedback = question.on_refusal(last.note)
            # Some servers refuse a message that is empty.
            earlier = [m | {"content": m["content"] or "(none)"} for m in last.transcript["messages"]]
            return [*earlier, {"role": "user", "content": f"{feedback}\n\n{_AGAIN}"}]
        mutants = None
        if assignment.source:
            with suppress(Error), warnings.catch_warnings(action="ignore", category=GameWarning):
                mutants = mutant_table(train, assignment.source.load("circuit"), seed)
        style = Style(language=self.language, tokens=self.tokens)
        text = question.ask(train, most_telling(train, mutants, seed), style, seed).text
        return [{"role": "user", "content": text}]

    def _replies(self, messages: list[dict[str, str]], seed: int, seconds: float) -> list[Reply]:
        """The reply, after any empty ones. One that was cut off or refused is the model's last word."""
        server, replies = Server(self.base_url, self.key_variable, self.retries, seconds), []
        for retry in range(1 + EMPTY_RETRIES):
            options = {"seed": seed + retry, "temperature": self.temperature, "max_tokens": self.max_tokens}
            options = {name: value for name, value in (options | self.request).items() if value is not None}
            replies.append(reply := server.reply(self.model, messages, options))
            if reply.content.strip() or reply.reasoning or reply.finish_reason in _ENDINGS:
                break
        return replies


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
