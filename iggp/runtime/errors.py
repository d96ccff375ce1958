"""What `iggp` adds to the exception tree of `gdl`."""

import importlib
from collections.abc import Iterable
from types import ModuleType

from gdl import Error


class InputError(Error):
    """A file, folder or option cannot be used."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a bad option, which lists the good ones."""
    return InputError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        hint = f"in the iggp checkout, run: pip install '.[{extra}]'"
        raise MissingExtraError(f"this needs {error.name}, from the '{extra}' extra: {hint}") from error
