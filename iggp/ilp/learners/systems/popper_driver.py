"""The script that runs Popper 4 or 5. It runs in Popper's own Python, so it imports nothing of ours.

Its first argument is a folder that may be Popper's checkout. Any others are Popper's own. With no others it prints
Popper's version, or exits with the reason why Popper cannot run.
"""

import platform
import sys
from contextlib import suppress
from importlib import import_module, metadata, util
from typing import Any

SEARCH_ENDED, NO_SOLUTION = "search ended", "NO SOLUTION"

_DISTRIBUTIONS = "popper-ilp", "popper"  # the names under which versions 4 and 5 are installed


def _load() -> Any:
    """Popper's module `loop`."""
    python = f"{sys.executable} (Python {platform.python_version()})"
    package = util.find_spec("popper")
    if package is None:
        sys.exit(f"it is not installed in {python}: install Popper 4, or with Python 3.14 or newer Popper 5")
    try:
        if package.submodule_search_locations is None or util.find_spec("popper.loop") is None:
            sys.exit(f"the popper at {package.origin} is another tool, as PyPI's is")
        return import_module("popper.loop")
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        sys.exit(f"importing it in {python} fails with {reason}")


def _version() -> str:
    for name in _DISTRIBUTIONS:
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return "from a checkout"


def _learn(loop: Any) -> None:
    """Search with the settings on the command line. Popper logs each best program to standard error."""
    settings_class = import_module("popper.util").Settings
    if hasattr(settings_class, "from_args"):  # version 5
        program, _ = loop.popper(settings_class.from_args())
    else:
        settings = settings_class(cmd_line=True)
        program, score, _ = loop.learn_solution(settings)
        if program:  # version 4 does not log a program that ends its search at once
            settings.print_incomplete_solution2(program, *score)
    print(SEARCH_ENDED if program else f"{NO_SOLUTION}\n{SEARCH_ENDED}")


if __name__ == "__main__":
    # The checkout goes last, since an installed Popper 5 has a compiled part that its checkout lacks.
    sys.path.append(sys.argv.pop(1))
    popper_loop = _load()
    if sys.argv[1:]:
        _learn(popper_loop)
    else:
        print("Popper", _version())
