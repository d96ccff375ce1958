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
    """Read and check a record.

    Args:
        path: Its file.
        shape: What to return it as: any type that msgspec can check.
        what: What errors call it, such as "the manifest of a dataset".
        newest: The highest format that can be read.
        content: Its bytes, if they are not the whole file or have been read already.

    Raises:
        InputError: If its format is above `newest`, or it is not JSON of that shape.
    """
    try:  # msgspec's own parser refuses Infinity, which stored limits and results can be
        value = json.loads(path.read_bytes() if content is None else content)
        if (found := msgspec.convert(value, _Versioned).format) > newest:
            raise InputError(
                f"{path} has format {found}, and this version of iggp reads formats up to {newest}: "
                "upgrade iggp, or choose another folder"
            )
        return msgspec.convert(value, shape)
    except (ValueError, RecursionError, IsADirectoryError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not {what}, or is damaged ({error})") from None


def read_fields(path: Path, shape: type[object], what: str, newest: int) -> dict[str, Any]:
    """Return all of a record's fields but its format. The arguments and the errors are those of `read_record`."""
    content = path.read_bytes() if path.is_file() else b""
    read_record(path, shape, what, newest, content=content)
    return {name: value for name, value in json.loads(content).items() if name != "format"}


def record_text(version: int, fields: Mapping[str, object]) -> str:
    """Return the text of a record with these `fields`, in the format numbered `version`."""
    return json.dumps({"format": version} | dict(fields), indent=2) + "\n"


@cache
def code_version() -> str:
    """Return a fingerprint of the installed source of `gdl` and `iggp`, less the parts that only present results."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    paths = [path for top in ("gdl", "iggp") for path in (root / top).rglob("*.py")]
    for parts in sorted(path.relative_to(root).parts for path in paths):
        if parts[1] not in _PRESENTATION:
            digest.update(root.joinpath(*parts).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
