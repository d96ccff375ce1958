"""Reading matches from a file in any form that we know, and writing them in our JSON Lines form.

>>> from gdl import term
>>> print(match_line(MatchRecord(moves=[[term("(mark 1 2)"), term("noop")]], finished=False)), end="")
{"format": 1, "finished": false, "moves": [["(mark 1 2)", "noop"]]}
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from gdl import LimitError
from iggp.play.records.ggp_base import from_ggp_base, is_ggp_base
from iggp.play.records.record import MatchRecord
from iggp.play.records.transcript import FORMAT, Transcript
from iggp.play.records.xml_forms import from_xml
from iggp.runtime import files
from iggp.runtime.errors import InputError
from iggp.runtime.json_lines import json_values

MAX_BYTES = 1 << 28


def read_matches(path: str | PathLike[str]) -> list[MatchRecord]:
    """Read the matches in a file, whose form is told by its content.

    Args:
        path: A file in our JSON Lines form, in ggp-base's JSON, or in the XML of Dresden or of the 2008 competition.

    Returns:
        A record for each match, of which there is at least one.

    Raises:
        InputError: If the file is in none of these forms, or the parts of a match do not fit together.
        LimitError: If it is larger than `MAX_BYTES`.
        OSError: If it cannot be read.
    """
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise LimitError(
            f"{path} is larger than the limit of {MAX_BYTES:,} bytes: split it into several files"
        )
    content = content.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n\t ") if _is_xml(content) else content
    transcripts = _xml_transcripts(content, path) if _is_xml(content) else _json_transcripts(content, path)
    if not (records := [transcript.record(origin) for origin, transcript in transcripts]):
        raise InputError(f"{path} holds no match")
    return records


def write_matches(records: Iterable[MatchRecord], path: str | PathLike[str]) -> None:
    """Write matches in our JSON Lines form. The file appears whole or not at all, and replaces any that is there.

    Args:
        records: The matches, each of which takes one line.
        path: The file.
    """
    with files.atomic(Path(path)) as file:
        file.writelines(match_line(record).encode() for record in records)


def match_line(record: MatchRecord) -> str:
    """Return a match as a line of our JSON Lines form, with its line end, and without what is not known."""
    known = {name: getattr(record, name) for name in Transcript.__struct_fields__ if name != "format"}
    fields = {name: value for name, value in known.items() if value or value is False or name == "moves"}
    return json.dumps({"format": FORMAT} | fields, default=_plain, ensure_ascii=False) + "\n"


def with_terms(record: MatchRecord) -> MatchRecord:
    """Return a match whose terms may be plain KIF text, with each parsed. Raises `InputError` if one is not a term."""
    [(_, transcript)] = _json_transcripts(match_line(record).encode(), record.origin)
    return transcript.record(record.origin)


def _plain(value: Any) -> Any:
    """A state, or one of NumPy's numbers or arrays, as JSON can hold it."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _is_xml(content: bytes) -> bool:
    return bool(re.match(rb"[\xef\xbb\xbf\xff\xfe\0\s]*<", content))  # after any byte order mark


def _xml_transcripts(content: bytes, path: str | PathLike[str]) -> list[tuple[str, Transcript]]:
    try:
        return [(str(path), from_xml(content))]
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a record of a match: {error}") from None


def _json_transcripts(content: bytes, path: str | PathLike[str]) -> Iterator[tuple[str, Transcript]]:
    for origin, value in _json_values(content, path):
        # A table, such as one of pandas, writes null for a field that a row lacks.
        known = (
            {name: each for name, each in value.items() if each is not None}
            if isinstance(value, dict)
            else value
        )
        version = known.get("format") if isinstance(known, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{origin} has format {version}, and this iggp reads formats up to {FORMAT}: upgrade it"
            )
        try:
            is_ours = not is_ggp_base(value)
            yield (
                origin,
                msgspec.convert(known, Transcript, strict=False) if is_ours else from_ggp_base(known),
            )
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"{origin} is not a record of a match: {error}") from None


def _json_values(content: bytes, path: str | PathLike[str]) -> Iterator[tuple[str, Any]]:
    try:
        yield from json_values(content, str(path))
    except InputError as error:
        raise InputError(f"{path} is not a record of a match: it is not XML, nor JSON ({error})") from None
