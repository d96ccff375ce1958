"""The errors that `iggp` adds to those of `gdl`, and the checks that raise them."""

import importlib
from collections.abc import Iterable
from types import ModuleType

from gdl import Error


class InputError(Error):
    """A file, folder or option cannot be used."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """Return the error for a `name` that is not one of the `choices` of its `kind`. Its message lists them."""
    return InputError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")


def require(module: str, extra: str) -> ModuleType:
    """Import and return an optional `module`, or raise a `MissingExtraError` that names the `extra` to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        hint = f"in the iggp checkout, run: pip install '.[{extra}]'"
        raise MissingExtraError(f"this needs {error.name}, from the '{extra}' extra: {hint}") from error
