"""Checking the types and ranges of the options that users pass from Python.

>>> checked("seeds", range(2), list[int])
[0, 1]
"""

from dataclasses import fields
from typing import Annotated, Any, TypeAlias

import msgspec

from iggp.runtime.errors import InputError

NonNegative: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Discount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


def checked(name: str, value: Any, expected: Any) -> Any:
    """Return an option's value in plain Python types, so that it can be stored as JSON.

    Args:
        name: What an error calls the option.
        value: The value. NumPy's numbers and arrays, and any iterable, will do.
        expected: Its type, which may be any that msgspec can check.

    Raises:
        InputError: If the value has another type, or is outside the range that the type has.
    """
    try:
        plain = msgspec.to_builtins(value, builtin_types=[bytes], enc_hook=_plain)
        msgspec.convert(plain, expected)
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{name} cannot be {value!r}: {error}") from None
    return plain


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def check_fields(record: Any) -> None:
    """Replace each field of the frozen dataclass `record` by its `checked` value, or raise `InputError`."""
    for field in fields(record):
        object.__setattr__(record, field.name, checked(field.name, getattr(record, field.name), field.type))
