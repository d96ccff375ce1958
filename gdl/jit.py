"""The ways in which a function is compiled with Numba. Each keeps the machine code on disk."""

import hashlib
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

from gdl.errors import GameWarning

Ints: TypeAlias = NDArray[np.int32]
Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_ALIAS_OR_COMMENT = re.compile(r"\sas\s+\w+|#.*")
_OUR_PACKAGE = __name__.partition(".")[0]


def kernel(function: Function) -> Function:
    """Return the function compiled, on its first call, for the types of its arguments."""
    return _compile(function)


def inner(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, which for a tuple of arrays is most of the work."""
    return _compile(function, _nrt=False, forceinline=True)


def vectorised(function: Function) -> Function:
    """An `inner` kernel that may reorder its arithmetic, so that its loops use vector instructions."""
    return _compile(function, _nrt=False, forceinline=True, fastmath={"contract", "reassoc", "arcp", "nsz"})


def _compile(function: Function, **options: Any) -> Function:
    # Numba notices a change only in a kernel's own file, and would go on running old copies of the kernels and
    # constants that it imports. The name under which it is cached therefore says which sources it was made from.
    function.__qualname__ += f"_{_source_digest(function.__module__, Path(function.__code__.co_filename))}"
    compiled: Any = numba.njit(error_model="numpy", **options)(function)
    try:  # this is where `cache=True` would put Numba's own cache
        compiled._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:
        _warn_uncached("neither the package's folder nor the user's cache can be written to")
    return cast(Function, compiled)


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a kernel still runs if its files are damaged or cannot be written."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first loads its whole compiler, and SciPy, which is a quarter of a short command's time.
        # Machine code needs only the runtime's symbols, and those that `hashing` adds when it is imported.
        import_module("numba.cpython.hashing")
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # a damaged file can raise nearly anything
            with suppress(OSError):
                for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ic]"):
                    file.unlink(missing_ok=True)
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except Exception as error:  # saving also reads the index, which may be damaged and read-only
            reason = error.strerror if isinstance(error, OSError) else "it holds a damaged file"
            _warn_uncached(f"{self.cache_path} cannot be written to ({reason})")


def _warn_uncached(reason: str) -> None:
    warnings.warn(
        f"kernels are compiled on every run, since {reason}: set NUMBA_CACHE_DIR to a folder that can hold them",
        GameWarning,
        stacklevel=1,
    )


@cache
def _source_digest(module: str, path: Path) -> str:
    """Return a hash of the module of this name, whose file is `path`, and of all that it imports at its top.

    Imports are followed to any depth, through re-exports, `__init__` files and the stubs of lazy packages, but
    only within the module's own top-level package and this one. Where the files lie makes no difference.
    """
    packages = module.partition(".")[0], _OUR_PACKAGE
    names, waiting = {path: module}, [path]
    for file in waiting:
        for name, imported in _imported_files(names[file], file, packages):
            if imported not in names:
                names[imported] = name
                waiting.append(imported)
    return hashlib.sha256("\0".join(map(_text, waiting)).encode()).hexdigest()[:12]


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def _imported_files(module: str, path: Path, packages: tuple[str, ...]) -> list[tuple[str, Path]]:
    """The name and the file of each module of `packages` that a module's unindented imports draw on."""
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    found: list[tuple[str, Path]] = []
    for origin, listed in _IMPORT.findall(_text(path)):
        for name in re.findall(r"[\w.*]+", _ALIAS_OR_COMMENT.sub("", listed)):
            target = f"{resolve_name(origin, package)}.{name}" if origin else name
            top = target.partition(".")[0]
            if top in packages:
                own = _files(target)
                parent = target.rpartition(".")[0] if origin else top  # `import a.b` also gives the name `a`
                source = _exports(parent).get(name) if origin else None
                found += own + _files(parent, with_stub=not (origin and (own or source)))
                found += _files(source) if source else []
    return found


@cache
def _exports(package: str) -> dict[str, str]:
    """The module that each name of a lazy package comes from, so that one name does not draw on them all."""
    stubs = [_text(file) for _, file in _files(package) if file.suffix == ".pyi"]
    return {
        name: resolve_name(origin, package)
        for origin, listed in _IMPORT.findall("".join(stubs))
        for name in re.findall(r"\w+", _ALIAS_OR_COMMENT.sub("", listed))
        if origin.strip(".")
    }


@cache
def _files(module: str, with_stub: bool = True) -> list[tuple[str, Path]]:
    """A module's files, found without importing it. A lazy package names what it exports in its stub."""
    top, *inside = module.split(".")
    places = [Path(folder, *inside) for folder in getattr(sys.modules.get(top), "__path__", ())]
    endings = [".py", "/__init__.py", "/__init__.pyi"] if with_stub else [".py", "/__init__.py"]
    files = (Path(f"{place}{ending}") for place in places for ending in endings)
    # On a file system that ignores case, the class `Graph` must not be taken for the module `graph`.
    return [(module, file) for file in files if module.islower() and file.is_file()]
