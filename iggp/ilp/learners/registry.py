"""The learners that have names, and how a learner is written: `[NAME=]KIND[:PATH]`.

>>> learner("wide=popper:/opt/popper", max_vars=8).settings()["max_vars"]
8
>>> learner("mine=shell:./learn.sh {train}").name
'mine'
"""

import inspect
import json
import re
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

from iggp.ilp.learners.baselines import BASELINES, Baseline
from iggp.ilp.learners.builtin.adapter import Builtin
from iggp.ilp.learners.custom import Command, PythonClass
from iggp.ilp.learners.interface import Learner
from iggp.ilp.learners.llm.adapter import LanguageModel
from iggp.ilp.learners.systems.aleph import Aleph
from iggp.ilp.learners.systems.ilasp import Ilasp
from iggp.ilp.learners.systems.metagol import Metagol
from iggp.ilp.learners.systems.popper import Popper
from iggp.ilp.learners.systems.system import System
from iggp.runtime.errors import InputError, unknown

Spec: TypeAlias = str | type | Learner

KINDS: dict[str, type[Learner]] = {
    **dict.fromkeys(BASELINES, Baseline),
    "popper": Popper,
    "aleph": Aleph,
    "metagol": Metagol,
    "ilasp": Ilasp,
    "builtin": Builtin,
    "llm": LanguageModel,
    "shell": Command,
    "python": PythonClass,
}
"""The class of each kind of learner. A line here gives a new one to `evaluate`, `doctor` and `export`."""

SYSTEMS = {kind: made for kind, made in KINDS.items() if issubclass(made, System)}
"""The kinds that a dataset can be exported for."""

_SPEC = re.compile(r"(?:(?P<name>[^=:]*)=)?(?P<kind>[^:]*)(?::(?P<path>.*))?", re.DOTALL)
_NAME = re.compile(r"\w[\w.+-]{0,63}")


def named() -> list[str]:
    """Return the kinds that are learners by their name alone."""
    return [kind for kind, made in KINDS.items() if not made.needs_path]


def learner(spec: Spec, /, **settings: Any) -> Learner:
    """Make a learner for `evaluate`, `doctor` or `export`.

    Args:
        spec: Its text, `[NAME=]KIND[:PATH]`; or a class at the top level of a file; or a learner.
        **settings: A system's settings, or the keyword arguments of a class's constructor.

    Returns:
        The learner. Whether it is installed is not checked yet.

    Raises:
        InputError: If the kind is unknown, or the name, the path or a setting does not suit it.
    """
    if isinstance(spec, Learner):
        return spec.with_settings(settings)
    match = _SPEC.fullmatch(spec if isinstance(spec, str) else _spec_of(spec))
    assert match
    kind = match["kind"].lower()
    if kind not in KINDS:
        raise unknown("learner", match["kind"], [*KINDS, "baselines"])
    made = KINDS[kind].create(match["name"] or "", kind, match["path"] or "")
    if not _NAME.fullmatch(made.name):
        raise InputError(f"a learner's name is letters, digits and _ . + -, not {made.name!r}")
    return made.with_settings(settings)


def learners(specs: Spec | Iterable[Spec], settings: Iterable[str] = ()) -> list[Learner]:
    """Return the learner for each of `specs`, with `settings` that are written `NAME.KEY=VALUE`.

    The name `baselines` stands for all five. Raises `InputError` as `learner` does, or if two share a name.
    """
    listed = specs if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
    made = [learner(each) for spec in listed for each in (BASELINES if spec == "baselines" else [spec])]
    names = [each.name for each in made]
    if repeated := [name for name in names if [each.lower() for each in names].count(name.lower()) > 1]:
        raise InputError(f"two learners are called {repeated[0]}: name each, as in one={repeated[0]}")
    chosen: dict[str, dict[str, Any]] = {name: {} for name in names}
    for setting in settings:
        place, equals, value = setting.partition("=")
        name, _, key = place.rpartition(".")
        if not equals or name not in chosen:
            raise InputError(f"expected NAME.KEY=VALUE with a NAME among {', '.join(names)}, not {setting!r}")
        chosen[name][key] = _value(value)
    return [each.with_settings(chosen[each.name]) for each in made]


def system(spec: Spec, settings: Iterable[str] = ()) -> System:
    """Return the system that `spec` names, with `settings`. Raises `InputError` for any other learner."""
    if isinstance(spec, str) and spec.lower() not in SYSTEMS:
        raise unknown("system", spec, SYSTEMS)
    (made,) = learners([spec], settings)
    if not isinstance(made, System):
        raise unknown("system", made.name, SYSTEMS)
    return made


def _value(text: str) -> Any:
    """A setting's value: JSON if it is that, and otherwise the text."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def _spec_of(made: type) -> str:
    module = sys.modules[made.__module__] if inspect.isclass(made) else None
    if not getattr(module, "__file__", None) or not module or made.__qualname__ != made.__name__:
        problem = f"{made!r} is not a class at the top level of a file"
        raise InputError(f"{problem}, so another process cannot load it")
    is_packaged = module.__package__ and module.__name__ != "__main__"
    return f"python:{module.__name__ if is_packaged else module.__file__}:{made.__name__}"
