"""Loading a user's own Python, such as a learner or a player."""

import importlib.util
import pkgutil
import sys
from pathlib import Path
from typing import Any


def load(name: str) -> Any:
    """Return what `FILE.py:NAME` or `MODULE:NAME` names. A file can import the modules beside it.

    Raises:
        ImportError, OSError: If there is no such module or file.
        AttributeError: If it lacks the name.
    """
    place, _, attribute = name.rpartition(":")
    if not place.endswith(".py"):
        return pkgutil.resolve_name(name)
    file = Path(place).absolute()
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    sys.path.insert(0, str(file.parent))
    sys.modules.setdefault(file.stem, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return getattr(module, attribute)
