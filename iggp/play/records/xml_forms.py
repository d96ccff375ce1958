"""The two XML forms of a match: the traces of Dresden's game controller, and the records of the 2008 competition."""

from collections.abc import Callable
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import msgspec

from iggp.play.records.transcript import Transcript
from iggp.runtime.errors import InputError


def from_xml(content: bytes) -> Transcript:
    """Return the match in an XML document. No entity is expanded, and nothing that it refers to is read.

    Raises:
        InputError: If it is not XML in one of the two forms, or it declares an entity.
        msgspec.ValidationError: If a goal value is not a whole number.
    """
    root = _parse(content)
    if root.tag not in _FORMS:
        raise InputError(f"expected <match> or <gametrace> as the outermost element, not <{root.tag}>")
    return msgspec.convert(
        {"game": _text(root.find("game"))} | _FORMS[root.tag](root), Transcript, strict=False
    )


def _parse(content: bytes) -> Element:
    def refuse(name: str, *_: object) -> NoReturn:
        raise InputError(f"it has the XML entity {name!r}, and entities are never expanded")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are about its encoding
        raise InputError(f"it is not well-formed XML ({error})") from None
    return builder.close()


def _text(element: Element | None) -> str:
    if element is not None and len(element):
        raise InputError(f"<{element.tag}> should hold only text, and holds <{element[0].tag}>")
    return "" if element is None else (element.text or "").strip()


def _texts(parent: Element, path: str) -> list[str]:
    return list(map(_text, parent.iterfind(path)))


def _by_role(parent: Element, path: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for element in parent.iterfind(path):
        found.setdefault(element.get("role", ""), []).append(_text(element))
    return found


def _one_by_role(parent: Element, path: str) -> dict[str, str]:
    """A role with several entries has them all in one text, which is refused later as not one term or number."""
    return {role: " ".join(texts) for role, texts in _by_role(parent, path).items()}


def _dresden(root: Element) -> dict[str, Any]:
    if not (steps := root.findall("steps/step")):
        raise InputError("its <gametrace> has no <steps> with a <step>")
    legal = [_by_role(step, "legal_moves/move") for step in steps]
    return {
        "states": [_texts(step, "state/fluent") for step in steps],
        "moves": [_one_by_role(step, "moves/move") for step in steps[:-1]],
        "legal": list(filter(None, legal)) if all(legal[:-1]) else [],
        "goals": _one_by_role(steps[-1], "goal_values/goal_value") or [],
        "finished": steps[-1].find("terminal") is not None,
    }


def _competition(root: Element) -> dict[str, Any]:
    if root.find("herstory") is None and root.find("history/move") is None:
        raise InputError("its <match> has no <herstory> of states, and no <history> with a <move>")
    states = [
        [
            f"({_text(fact.find('relation'))} {' '.join(_texts(fact, 'argument'))})"
            for fact in state.iterfind("fact")
        ]
        for state in root.iterfind("herstory/state")
    ]
    moves = [_texts(move, "action") for move in root.iterfind("history/move")]
    goals = _texts(root, "rewards/reward")
    has_ended = goals and str(len(moves)) != _text(root.find("steplimit"))  # or else it may have been stopped
    return {
        "game": _text(root.find("game")).lower(),  # this form capitalises its name and its roles
        "roles": [role.lower() for role in _texts(root, "role")],
        "players": _texts(root, "player"),
        "states": states,
        "moves": moves,
        "goals": goals,
        "finished": True if has_ended else None,
    }


_FORMS: dict[str, Callable[[Element], dict[str, Any]]] = {"gametrace": _dresden, "match": _competition}
"""The function that gives a transcript's fields, by the name of the outermost element."""
