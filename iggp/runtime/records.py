"""Reading and writing records: JSON files with a format version, whose shape tells them from other tools'."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, TypeAlias, TypeVar

import msgspec

from iggp.errors import InputError

Shape = TypeVar("Shape")

Checksum: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
"""A SHA-256, in hexadecimal."""

_PRESENTATION = {"cli", "report"}


class NewerFormatError(InputError):
    """A record has a format that this version does not know."""


class _Versioned(msgspec.Struct):
    format: int = 1  # the first formats had no number


def read_record(
    path: Path, shape: type[Shape], what: str, newest: int, *, content: bytes | None = None
) -> Shape:
    """Read the record at `path`, or `content` from it, as a `shape`: any type that msgspec can check.

    Raises `NewerFormatError` if its format is above `newest`, and `InputError` if it has another shape.
    `what` names it in that error, as in "the manifest of a dataset".
    """
    try:
        value = json.loads(path.read_bytes() if content is None else content)  # msgspec refuses Infinity
        if (found := msgspec.convert(value, _Versioned).format) > newest:
            raise NewerFormatError(
                f"{path} has format {found}, and this version of iggp reads formats up to {newest}: "
                "upgrade iggp, or choose another folder"
            )
        return msgspec.convert(value, shape)
    except (ValueError, RecursionError, IsADirectoryError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not {what}, or is damaged ({error})") from None


def record_text(version: int, fields: Mapping[str, object]) -> str:
    """The text of a record with these fields, in the format numbered `version`."""
    return (
        json.dumps({"format": version} | {k: v for k, v in fields.items() if k != "format"}, indent=2) + "\n"
    )


@cache
def code_version() -> str:
    """A fingerprint of the installed source of `gdl` and `iggp`, less the parts that only present results."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for parts in sorted(
        p.relative_to(root).parts for top in ("gdl", "iggp") for p in (root / top).rglob("*.py")
    ):
        if parts[1] not in _PRESENTATION:
            digest.update(root.joinpath(*parts).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
