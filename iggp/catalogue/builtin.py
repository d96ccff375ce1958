"""The built-in games: `data/<name>.gdl` and `types/<name>.typ`, at their usual size or at another.

The files are complete as they stand. A game that takes a size keeps all that depends on it in a last
section of facts, which opens with `; Size:`. Each size rewrites that section and the constants of the types.

>>> build("hanoi:discs=4")[0]
'hanoi_4x23'
"""

import re
from pathlib import Path

from iggp.catalogue.sizes import SIZED, SizedPart
from iggp.runtime.errors import InputError, unknown

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
"""The folder that holds `data/` and `types/`: the package when installed, and the top of a checkout."""

_SIZE_SECTION = "; Size: "
_FACTS_A_LINE = 5


def names() -> list[str]:
    """Return the names of the built-in games, in order."""
    return sorted(path.stem for path in (SHIPPED / "data").glob("*.gdl"))


def build(request: str) -> tuple[str, str, str]:
    """Return the name, rules and types of a game that is asked for as `name` or `name:dimension=value,...`.

    Raises an `InputError` if the game does not take that size.
    """
    name, colon, settings = request.partition(":")
    text = (SHIPPED / "data" / f"{name}.gdl").read_text("utf-8")
    types = (SHIPPED / "types" / f"{name}.typ").read_text("utf-8")
    if not colon:
        return name, text, types
    if name not in SIZED:
        raise InputError(f"{name} takes no size: those that do are {', '.join(SIZED)}")
    size = _read_size(name, settings)
    part = SIZED[name].build(**size)
    if size != SIZED[name].usual:
        name += "_" + "x".join(map(str, size.values()))
    return name, _resize_rules(text, size, part), _resize_types(types, part)


def family(name: str) -> str:
    """Return a game's name less its size, such as `hanoi` for `hanoi_4x23`. Any other game's name stays as it is."""
    sized = re.fullmatch(r"(.+)_([0-9]+(?:x[0-9]+)*)", name)
    if sized and sized[1] in SIZED and sized[2].count("x") + 1 == len(SIZED[sized[1]].dimensions):
        return sized[1]
    return name


def describe(name: str) -> tuple[int, str]:
    """Return a built-in game's number of players, chance aside, and the line that its file opens with."""
    _, text, _ = build(name)
    return len(re.findall(r"(?m)^\(role (?!random\))", text)), text.partition("\n")[0].removeprefix("; ")


def _read_size(name: str, settings: str) -> dict[str, int]:
    dimensions, usual = SIZED[name].dimensions, SIZED[name].usual
    given: dict[str, int] = {}
    for setting in settings.split(","):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"cannot read the size {settings!r}: write it like {name}:{_spell(usual)}")
        if key not in dimensions:
            raise unknown(f"size of {name}", key, dimensions)
        if key in given:
            raise InputError(f"{name}: {key} is given twice")
        if value not in map(str, dimensions[key].allowed):
            raise InputError(f"{name}: {key} must be {dimensions[key]}, not {value!r}")
        given[key] = int(value)
    return usual | given


def _spell(size: dict[str, int]) -> str:
    return ",".join(f"{key}={value}" for key, value in size.items())


def _resize_rules(text: str, size: dict[str, int], part: SizedPart) -> str:
    lines = [
        " ".join(group[start : start + _FACTS_A_LINE])
        for group in part.facts
        for start in range(0, len(group), _FACTS_A_LINE)
    ]
    return "\n".join([text.partition(_SIZE_SECTION)[0] + _SIZE_SECTION + _spell(size), *lines, ""])


def _resize_types(types: str, part: SizedPart) -> str:
    for kind, constants in part.constants.items():
        types = re.sub(rf"(?m)^.* :: {kind}\.$", f"{', '.join(constants)} :: {kind}.", types)
    return types
