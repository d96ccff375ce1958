"""The grammar of conditions.

    condition = qualifier | demand | demand and qualifier | not (terrain and demand)
    qualifier = terrain | tide
    demand    = feature | some site near this one passes a test
    feature   = a file of `rules/features/`, with tests, terrain and ways to be near in its holes
    test      = what a site holds | the next feature down

A feature, a test or a terrain may be negated. Each condition and each feature is a part of the draft. The features of
the part `move` are `move/1`, then `move/1/1` below that one, and so on.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from iggp.catalogue.fresh.composing.boards import Board
from iggp.catalogue.fresh.composing.templates import PLAYER, Paragraph, Phrase, fill, read
from iggp.catalogue.fresh.draws import Stream

Layers: TypeAlias = Sequence[Sequence[str]]
"""The files that a condition's features may be, from the top one down."""
Defined: TypeAlias = tuple[Phrase, list[Paragraph]]
"""A phrase, and the features that it needs."""

NAMES = {
    "barred": "barred closed forbidden",
    "scan": "heralded trailing queued beckoned led drawn towed steered guided",
    "near": "watched touched shadowed covered courted greeted shaded tended noticed",
    "either": "favoured exposed served blessed warmed gifted open welcome lucky",
    "unless": "threatened menaced haunted tempted lured troubled risky stirred uneasy",
    "between": "flanked wedged pinched framed bridged squeezed cradled clamped spanned",
    "behind": "screened sheltered backed masked shielded veiled braced hidden cloaked",
    "twice": "crowded besieged ringed pressed hemmed busy cornered mobbed swamped",
    "ray": "sighted targeted pinned beamed raked skewered scanned aimed signalled",
    "chain": "supplied anchored rooted fed wired tethered watered moored linked",
    "tally": "charged tuned primed ripe ranked due timed numbered sorted",
    "census": "balanced poised matched weighed polled settled steady levelled elected",
    "walk": "reached visited scouted patrolled tracked toured paced trailed stalked",
}
"""The names that a feature may take, by its file."""

PLAIN = "near", "either", "unless", "between", "behind", "twice"
RECURSIVE = "ray", "chain", "scan"
COUNTING = "tally", "census", "walk"

_RESIDUES = (
    Phrase("(odd ?x)", "an odd number"),
    Phrase("(even ?x)", "an even number"),
    Phrase("(triple ?x)", "none, or a multiple of three,"),
)
_TIDES = [
    Phrase(f"(true (tide {level}))", f"is under a {level} tide", f"is not under a {level} tide")
    for level in ("low", "rising", "high")
]
_MARKED = Phrase("(true (marker ?x))", "has the marker", "does not have the marker")
_WALKS = 3, 4  # the steps that a walk may have
_NEGATED, _MARKER, _QUALIFIED, _TIDAL = 40, 10, 20, 50  # chances in a hundred


class Grammar:
    """Draws the conditions of one draft, and keeps the features that they rest on.

    Args:
        board: The draft's board.
        contents: The tests of what a site holds.
        streams: Gives the random stream of a part.
        has_clockwork: Whether conditions may read a tide and a marker.
    """

    def __init__(
        self,
        board: Board,
        contents: Sequence[Phrase],
        streams: Callable[[str], Stream],
        *,
        has_clockwork: bool,
    ) -> None:
        self._board, self._streams = board, streams
        self._tests = [*contents, *(test.negated() for test in contents)]
        self._has_clockwork = has_clockwork
        self._names: dict[str, object] = {}  # what each feature means
        self.repeats: list[str] = []
        """The parts whose feature is an earlier one under another name."""

    def condition(self, part: str, layers: Layers, stream: Stream, *, is_lenient: bool = False) -> Defined:
        """Return a condition on a site. One that `is_lenient` makes its demand only on some terrain."""
        if layers:
            feature, paragraphs = self._feature(f"{part}/1", layers)
            condition = _signed(feature, stream)
        else:
            condition, paragraphs = self._nearby(stream), []
        if is_lenient:
            barred, exception = self._define("barred", condition, part, stream)
            return barred.negated(), exception + paragraphs
        return (condition & self.qualifier(stream) if stream.chance(_QUALIFIED) else condition), paragraphs

    def near(self, stream: Stream, *, is_wide: bool = False) -> Phrase:
        """Return a way for `?y` to be near `?x`. If it `is_wide`, that is most often to be adjacent."""
        way = stream.pick(self._board.directions)
        adjacent = Phrase("(adjacent ?x ?y)", "next to")
        others = [
            Phrase(f"(link {way} ?x ?y)", f"just {way} of"),
            Phrase("(leap ?x ?y)", "two straight steps from"),
            Phrase("(facing ?x ?y)", "facing"),
        ]
        return stream.pick(
            [adjacent, adjacent, adjacent, others[1]] if is_wide else [adjacent, *others]
        )._replace(is_drawn=False)

    def region(self, stream: Stream) -> Phrase:
        """Return a test of a site's terrain."""
        name = stream.pick(list(self._board.regions))
        return _signed(Phrase(f"({name} ?x)", f"is in the {name}", f"is outside the {name}"), stream)

    def qualifier(self, stream: Stream) -> Phrase:
        """Return a test of a site's terrain, or of the tide."""
        if self._has_clockwork and stream.chance(_TIDAL):
            return stream.pick(_TIDES).negated()
        return self.region(stream)

    def _content(self, stream: Stream) -> Phrase:
        return stream.pick(self._tests)

    def _nearby(self, stream: Stream) -> Phrase:
        near = self.near(stream)
        test = _MARKED if self._has_clockwork and stream.chance(_MARKER) else self._content(stream)
        literals = f"{near.literals.replace('?y', '?w')} {test.literals.replace('?x', '?w')}"
        return Phrase(literals, f"has a site {near.words} it that {test.words}")

    def _feature(self, part: str, layers: Layers) -> Defined:
        stream = self._streams(part)
        test, below = self._feature(f"{part}/1", layers[1:]) if layers[1:] else (self._content(stream), [])
        feature, paragraphs = self._define(stream.pick(layers[0]), _signed(test, stream), part, stream)
        return feature, paragraphs + below

    def _define(self, file: str, test: Phrase, part: str, stream: Stream) -> Defined:
        """A feature from one file, which rests on a test."""
        name = next(name for name in stream.shuffled(NAMES[file].split()) if name not in self._names)
        others = [each for each in self._tests if test not in (each, each.negated())]
        if file in PLAIN:  # a recursion through terrain alone would be the same in every state
            others.append(self.region(stream))
        offered = {
            "TEST": test,
            "OTHER": stream.pick(others or [test.negated()]),
            "REGION": self.region(stream),
            "NEAR": self.near(stream),
            "ALSO_NEAR": self.near(stream),
            "RESIDUE": stream.pick(_RESIDUES),
        }
        text, head = read(f"features/{file}.gdl"), f"({name} {PLAYER} ?x)"
        phrases = {hole: phrase for hole, phrase in offered.items() if f"({hole} " in text}
        if (meaning := (file, *phrases.values())) in self._names.values():
            self.repeats.append(part)
        self._names[name] = meaning
        if any(PLAYER in phrase.literals for phrase in phrases.values()):
            text = text.replace("A site is $name", "A site is $name for a player")
        else:
            text, head = text.replace(f" {PLAYER}", ""), f"({name} ?x)"
        paragraphs = fill(text, part, {"name": name, "length": stream.pick(_WALKS)}, phrases)
        return Phrase(head, f"is {name}", f"is not {name}"), paragraphs


def _signed(phrase: Phrase, stream: Stream) -> Phrase:
    return phrase.negated() if stream.chance(_NEGATED) else phrase
