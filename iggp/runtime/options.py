"""Checking the types and ranges of the options that users pass from Python.

>>> checked("seeds", range(2), list[int])
[0, 1]
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from types import NoneType, UnionType
from typing import Annotated, Any, ParamSpec, Self, TypeAlias, TypeVar, get_args

import msgspec

from iggp.runtime.errors import InputError, unknown

NonNegative: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Discount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_PLAIN_TYPES = {bool, int, float, str, NoneType}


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


def checks_options(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Return `function`, made to raise an `InputError` for a keyword that it lacks or that has the wrong type.

    Only `bool`, `int`, `float`, `str`, `None` and their unions are checked. Ranges are the function's own business.
    The wrapper adds one to the `stacklevel` that its warnings need.
    """
    parameters = inspect.signature(function).parameters

    @wraps(function)
    def checking(*args: Parameters.args, **options: Parameters.kwargs) -> Result:
        for name, value in options.items():
            if name not in parameters:
                raise unknown("option", name, parameters)
            wanted = parameters[name].annotation
            if _PLAIN_TYPES.issuperset(get_args(wanted) if isinstance(wanted, UnionType) else [wanted]):
                try:
                    checked(name, value, wanted)
                except InputError:
                    raise InputError(
                        f"{name} must be {inspect.formatannotation(wanted)}, not {value!r}"
                    ) from None
        return function(*args, **options)

    return checking


@dataclass(frozen=True)
class CheckedRecord:
    """A frozen dataclass that raises `InputError` for a keyword that it lacks, or a value of the wrong type."""

    def __new__(cls, *values: Any, **options: Any) -> Self:
        """Refuse an unknown keyword before the dataclass's `__init__` can raise a `TypeError` for it."""
        names = [field.name for field in fields(cls)]
        for name in options:
            if name not in names:
                raise unknown("option", name, names)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, getattr(self, field.name), field.type))
