"""The learners that have names, and how a learner is written: `[NAME=]KIND[:PATH]`.

>>> learner("wide=popper:/opt/popper", max_vars=8).settings()["max_vars"]
8
>>> learner("mine=shell:./learn.sh {train}").name
'mine'
"""

import dataclasses
import inspect
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from iggp.ilp.learners.baselines import BASELINES
from iggp.ilp.learners.builtin.adapter import Builtin
from iggp.ilp.learners.custom import Command, PythonClass
from iggp.ilp.learners.interface import Assignment, Attempt, Learner
from iggp.ilp.learners.systems.aleph import Aleph
from iggp.ilp.learners.systems.ilasp import Ilasp
from iggp.ilp.learners.systems.metagol import Metagol
from iggp.ilp.learners.systems.popper import Popper
from iggp.ilp.learners.systems.system import System
from iggp.runtime.errors import InputError, unknown
from iggp.runtime.limits import Status

Spec: TypeAlias = str | type | Learner

SYSTEMS: dict[str, type[System]] = {"popper": Popper, "aleph": Aleph, "metagol": Metagol, "ilasp": Ilasp}

_SPEC = re.compile(r"(?:(?P<name>[^=:]*)=)?(?P<kind>[^:]*)(?::(?P<path>.*))?", re.DOTALL)
_NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass(frozen=True)
class Baseline(Learner):
    """A baseline. It is quick and bounded, so it runs in the job's own process."""

    kind: str

    def version(self) -> str:
        return f"iggp {metadata.version('iggp')}"

    def attempt(self, assignment: Assignment) -> Attempt:
        start = time.process_time()
        predictions = BASELINES[self.kind](assignment.problem.train, assignment.test)
        return Attempt(Status.FINISHED, predictions, time.process_time() - start)


def _baseline(kind: str, name: str, path: str, settings: Mapping[str, Any]) -> Learner:
    if path or settings:
        raise InputError(f"the baseline {kind} takes no path and no settings")
    return Baseline(name, kind)


def _builtin(name: str, path: str, settings: Mapping[str, Any]) -> Learner:
    if path or settings:
        raise InputError("the built-in learner takes no path and no settings")
    return Builtin(name)


def _system(kind: str, name: str, path: str, settings: Mapping[str, Any]) -> System:
    """A system at a path, or else at the one in its environment variable, such as IGGP_POPPER."""
    defaults = {
        f.name: f.default for f in dataclasses.fields(SYSTEMS[kind]) if f.name not in ("name", "path")
    }
    values: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in defaults:
            raise unknown(f"setting of {kind}", key, defaults)
        if isinstance(defaults[key], int) and not (isinstance(value, int) and value >= 0):
            raise InputError(f"{kind}'s {key} is a whole number, not {value!r}")
        values[key] = value if isinstance(defaults[key], int) else str(value)
    path = path or os.environ.get(f"IGGP_{kind.upper()}", "")
    return SYSTEMS[kind](name, str(Path(path).expanduser().absolute()) if path else "", **values)


def _command(name: str, path: str, settings: Mapping[str, Any]) -> Learner:
    if settings or not path.strip():
        raise InputError("a shell learner is its command, with no settings, as in 'shell:./learn.sh {train}'")
    return Command(name, path)


def python_class(name: str, path: str, settings: Mapping[str, Any]) -> Learner:
    try:
        arguments = json.loads(json.dumps(settings))
        return PythonClass(name, os.path.expanduser(path), arguments=arguments)  # noqa: PTH111
    except TypeError as error:
        raise InputError(f"the settings of {name} must be numbers, text, lists or dictionaries") from error


KINDS: dict[str, Callable[[str, str, Mapping[str, Any]], Learner]] = {
    **{kind: partial(_baseline, kind) for kind in BASELINES},
    **{kind: partial(_system, kind) for kind in SYSTEMS},
    "builtin": _builtin,
    "shell": _command,
    "python": python_class,
}
"""How to make each kind of learner from its name, its path and its settings."""


def named() -> list[str]:
    """The kinds that are learners by their name alone."""
    return [kind for kind in KINDS if kind not in ("shell", "python")]


def learner(spec: Spec, /, **settings: Any) -> Learner:
    """A learner from its text, or from a class that is defined at the top level of a file."""
    if isinstance(spec, Learner):
        return dataclasses.replace(spec, **settings)
    match = _SPEC.fullmatch(spec if isinstance(spec, str) else _spec_of(spec))
    assert match
    kind, path = match["kind"].lower(), match["path"] or ""
    if kind not in KINDS:
        raise unknown("learner", match["kind"], [*KINDS, "baselines"])
    name = match["name"] or (path.rpartition(":")[2] if kind == "python" and ":" in path else kind)
    if not _NAME.fullmatch(name):
        raise InputError(f"a learner's name is letters, digits and _ . + -, not {name!r}")
    return KINDS[kind](name, path, settings)


def learners(specs: Spec | Iterable[Spec], settings: Iterable[str] = ()) -> list[Learner]:
    """Several learners, with settings written `NAME.KEY=VALUE`. The name `baselines` stands for all five."""
    listed = [specs] if isinstance(specs, str | type | Learner) else list(specs)
    listed = [each for spec in listed for each in (BASELINES if spec == "baselines" else [spec])]
    names = [learner(spec).name for spec in listed]
    if repeated := [name for name in names if [each.lower() for each in names].count(name.lower()) > 1]:
        raise InputError(f"two learners are called {repeated[0]}: name each, as in one={repeated[0]}")
    chosen: dict[str, dict[str, Any]] = {name: {} for name in names}
    for setting in settings:
        place, equals, value = setting.partition("=")
        name, _, key = place.rpartition(".")
        if not equals or name not in chosen:
            raise InputError(f"expected NAME.KEY=VALUE with a NAME among {', '.join(names)}, not {setting!r}")
        chosen[name][key] = _value(value)
    return [learner(spec, **chosen[name]) for spec, name in zip(listed, names, strict=True)]


def _value(text: str) -> Any:
    """A setting's value: JSON if it is that, and otherwise the text."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def _spec_of(made: type) -> str:
    module = sys.modules[made.__module__] if inspect.isclass(made) else None
    if not getattr(module, "__file__", None) or not module or made.__qualname__ != made.__name__:
        raise InputError(
            f"{made!r} is not a class at the top level of a file, so another process cannot load it"
        )
    is_packaged = module.__package__ and module.__name__ != "__main__"
    return f"python:{module.__name__ if is_packaged else module.__file__}:{made.__name__}"
