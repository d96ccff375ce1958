"""One request to a server, through the `openai` client, which waits and tries again where that can help."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from iggp.runtime.errors import InputError, require

_MAX_REASON = 300  # characters
_CONNECT_SECONDS = 10.0
_NO_KEY = "none"  # the client insists on one, and local servers ignore it
_MIN_KEY = 8  # a shorter key is a placeholder, and hiding it would garble replies


class OutageError(InputError):
    """The server gave no reply. The message says why, and holds no key."""


class Reply(NamedTuple):
    """What a server answered. Any count that it did not give is None."""

    content: str
    reasoning: str
    """The thinking, or the reason for a refusal, if the server gives that apart."""
    finish_reason: str | None
    model: str | None
    """What the server calls the model that answered."""
    prompt_tokens: int | None
    completion_tokens: int | None


class _Part(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    """The client does not check what a server sends, and servers differ."""

    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None


class Server(NamedTuple):
    """How to reach a server. With no `base_url`, the client reads `OPENAI_BASE_URL` or else calls OpenAI."""

    base_url: str | None
    key_variable: str
    """The environment variable that holds the key."""
    retries: int
    seconds: float
    """How long to wait for each request."""

    def reply(self, model: str, messages: Sequence[Mapping[str, str]], options: Mapping[str, Any]) -> Reply:
        """Return the reply of `model` to some `messages`, with `options` as further fields of the request.

        Raises an `OutageError` if there is none, even after the retries.
        """
        openai, key = require("openai", "llm"), os.environ.get(self.key_variable, "").strip()
        if not (key or self.base_url or os.environ.get("OPENAI_BASE_URL")):
            raise OutageError(f"set {self.key_variable} for OpenAI, or base_url for a server of your own")
        if not (key.isascii() and key.isprintable()):
            raise OutageError(f"{self.key_variable} has a character that no key can have")

        def hidden(text: str) -> str:
            return text.replace(key, "[key]") if len(key) >= _MIN_KEY else text

        timeout = openai.Timeout(self.seconds, connect=min(self.seconds, _CONNECT_SECONDS))
        try:
            with openai.OpenAI(
                base_url=self.base_url, api_key=key or _NO_KEY, max_retries=self.retries, timeout=timeout
            ) as client:
                create = client.chat.completions.with_raw_response.create
                body = hidden(create(model=model, messages=messages, extra_body=options).text)
            completion = msgspec.json.decode(body, type=_Completion)
        except openai.APITimeoutError:
            raise OutageError(f"the server gave no reply within {self.seconds:g} seconds") from None
        except openai.OpenAIError as error:
            reason = " ".join(hidden(f"{type(error).__name__}: {error}").split())
            raise OutageError(reason[:_MAX_REASON]) from None
        except msgspec.DecodeError:
            reason = " ".join(f"the server sent no chat completion, but: {body}".split())
            raise OutageError(reason[:_MAX_REASON]) from None
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if choice.finish_reason in ("error", "abort"):
            raise OutageError(f"the server broke off the reply, with the reason {choice.finish_reason!r}")
        said = choice.message
        content = (
            "".join(part.text for part in said.content) if isinstance(said.content, list) else said.content
        )
        reasoning = said.reasoning_content or said.reasoning or said.refusal or ""
        counts = usage.prompt_tokens, usage.completion_tokens
        return Reply(content or "", reasoning, choice.finish_reason, completion.model, *counts)
