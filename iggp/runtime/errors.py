"""The errors that `iggp` adds to those of `gdl`, and the checks that raise them."""

import importlib
import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from types import ModuleType, NoneType, UnionType
from typing import ParamSpec, TypeVar, get_args

from gdl import Error

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_PLAIN_TYPES = {bool, int, float, str, NoneType}


class InputError(Error):
    """A file, folder or option cannot be used."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """Return the error for a `name` that is not one of the `choices` of its `kind`. Its message lists them."""
    return InputError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")


def checks_options(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Return `function`, made to raise an `InputError` for a keyword that it lacks or that has the wrong type.

    Only `bool`, `int`, `float`, `str`, `None` and their unions are checked. Ranges are the function's own business.
    The wrapper adds one to the `stacklevel` that its warnings need.
    """
    from iggp.runtime.options import checked  # `iggp --help` imports this module, and has no need of msgspec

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


def require(module: str, extra: str) -> ModuleType:
    """Import and return an optional `module`, or raise a `MissingExtraError` that names the `extra` to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        hint = f"in the iggp checkout, run: pip install '.[{extra}]'"
        raise MissingExtraError(f"this needs {error.name}, from the '{extra}' extra: {hint}") from error
