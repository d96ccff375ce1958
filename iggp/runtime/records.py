"""Reading and writing records: JSON files with a format version, whose shape tells them from other tools'."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

from iggp.runtime.errors import InputError

Shape = TypeVar("Shape")

Checksum: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
"""A SHA-256, in hexadecimal."""

_PRESENTATION = {"cli", "report"}


class _Versioned(msgspec.Struct):
    format: int = 1  # the first formats had no number


def read_record(
    path: Path, shape: type[Shape], what: str, newest: int, *, content: bytes | None = None
) -> Shape:
    """Read the record at `path`, or `content` from it, as a `shape`: any type that msgspec can check.

    Raises `InputError` if its format is above `newest`, or if it has another shape.
    `what` names it in that error, as in "the manifest of a dataset".
    """
    try:
        value = json.loads(path.read_bytes() if content is None else content)  # msgspec refuses Infinity
        if (found := msgspec.convert(value, _Versioned).format) > newest:
            raise InputError(
                f"{path} has format {found}, and this version of iggp reads formats up to {newest}: "
                "upgrade iggp, or choose another folder"
            )
        return msgspec.convert(value, shape)
    except (ValueError, RecursionError, IsADirectoryError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not {what}, or is damaged ({error})") from None


def read_fields(path: Path, shape: type[object], what: str, newest: int) -> dict[str, Any]:
    """All of a record's fields but its format, once `read_record` has found those that `shape` asks for."""
    content = path.read_bytes() if path.is_file() else b""
    read_record(path, shape, what, newest, content=content)
    return {name: value for name, value in json.loads(content).items() if name != "format"}


def record_text(version: int, fields: Mapping[str, object]) -> str:
    """The text of a record with these fields, in the format numbered `version`."""
    return json.dumps({"format": version} | dict(fields), indent=2) + "\n"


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
