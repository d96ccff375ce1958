"""The checks of numeric and other simple options, which name the option that is wrong."""

import dataclasses
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from iggp.runtime.errors import InputError

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Index: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
Discount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]


def check(name: str, value: object, kind: Any) -> None:
    """Raise `InputError` unless the option `name` has a `value` of this `kind`, a type that msgspec can check."""
    try:
        msgspec.convert(value.item() if isinstance(value, np.generic) else value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} cannot be {value!r}: {error}") from None


def check_fields(record: Any) -> None:
    """Raise `InputError` unless each field of the dataclass `record` has a value of its declared type."""
    for field in dataclasses.fields(record):
        check(field.name, getattr(record, field.name), field.type)
