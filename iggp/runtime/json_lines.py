"""Reading the records of a file that is meant to be JSON Lines, however it was saved."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gdl import Position
from iggp.runtime.errors import InputError

_NOT_SPACE = re.compile(r"\S")


def json_values(content: bytes, path: str) -> Iterator[tuple[str, Any]]:
    r"""Yield each record in a file's `content`, after the place where it starts.

    Records may follow each other on any lines, or stand in a list. Raises `InputError` for what is not JSON.

    >>> list(json_values(b'{"a": 1}\n[{}]', "x.jsonl"))
    [('x.jsonl:1', {'a': 1}), ('x.jsonl:2, record 1', {})]
    """
    try:
        text, decoder, end, line = content.decode(json.detect_encoding(content)), json.JSONDecoder(), 0, 1
        while start := _NOT_SPACE.search(text, end):
            line += text.count("\n", end, start.start())
            value, end = decoder.raw_decode(text, start.start())
            if isinstance(value, list):
                yield from ((f"{path}:{line}, record {n}", each) for n, each in enumerate(value, 1))
            else:
                yield f"{path}:{line}", value
            line += text.count("\n", start.start(), end)
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON: {error.msg}", Position(path, error.lineno, error.colno)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON in UTF-8 ({error})") from None
