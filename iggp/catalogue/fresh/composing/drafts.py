"""Putting an outline's mechanics and some conditions together into the rules of one game."""

from collections.abc import Mapping
from functools import cached_property

from gdl import TRUE
from iggp.catalogue.fresh.composing.boards import facts
from iggp.catalogue.fresh.composing.grammar import Defined, Grammar
from iggp.catalogue.fresh.composing.mechanics import AT_ONCE, BIDDING, ENDS_WHEN_STUCK, SOLO, STONES
from iggp.catalogue.fresh.composing.outlines import AIM, EFFECT, GAME, MOVE, SECOND_MOVE, Outline
from iggp.catalogue.fresh.composing.templates import Paragraph, Phrase, fill, printed, pruned, read
from iggp.catalogue.fresh.composing.vocabulary import types_of
from iggp.catalogue.fresh.draws import Stream
from iggp.catalogue.fresh.names import FreshName

_PLAYERS = "one player", "two players", "three players"
_ANY_PLAYER = Phrase("", "a player", is_drawn=False)
_LAST_MOVER = Phrase("(moved_last ?x)", "the player who moved last", is_drawn=False)
_LENIENT, _LENIENT_IF_TIMED = 80, 40  # chances in a hundred that the condition on moves is lenient
_LOCAL = {MOVE: 0, EFFECT: 50, AIM: 100}  # likewise, that one with no feature asks nothing of other sites


class Draft:
    """One game, which may yet have faults.

    Args:
        name: Its level and seed.
        plan: How many times each part has been drawn again.
    """

    def __init__(self, name: FreshName, plan: Mapping[str, int]) -> None:
        self.name = name
        self.outline = outline = Outline(name, plan)
        self.mechanics: list[str] = []
        """The files that it is made from, features aside, such as `moves/place`."""
        material, has_clockwork = outline.family.material, outline.turns not in (AT_ONCE, BIDDING)
        contents = material.contents_alone if outline.turns is SOLO else material.contents
        self._grammar = Grammar(outline.board, contents, outline.stream, has_clockwork=has_clockwork)
        paragraphs = [self._title(), *self._play(), *self._ending()]
        self.paragraphs = pruned(paragraphs + self._setting(paragraphs))
        self.rules = [clause.rule for paragraph in self.paragraphs for clause in paragraph.clauses]
        self.repeats = self._grammar.repeats
        """The parts whose feature is an earlier one under another name."""

    @cached_property
    def text(self) -> str:
        """The rules in GDL, with their comments."""
        return printed(self.paragraphs)

    @cached_property
    def types(self) -> str:
        """The text of its `.typ` file."""
        return types_of(self.rules, self.outline)

    def _title(self) -> Paragraph:
        outline, players = self.outline, _PLAYERS[self.outline.turns.players - 1]
        title = (
            f"{self.name}. A game of {outline.family.words} for {players}, on {outline.board.shape.words}."
        )
        [roles] = fill(f";\n{facts('role', outline.players)}", GAME, {}, {})
        return roles._replace(comment=f"{title}\n{outline.board.picture()}")

    def _play(self) -> list[Paragraph]:
        """The rules of turns, of moves and of their effects."""
        outline = self.outline
        paragraphs = self._use(f"turns/{outline.turns.file}", MOVE) if outline.turns.file else []
        paragraphs += self._use(f"materials/{outline.family.material.file}", EFFECT)
        paragraphs += self._use("moves/moving", MOVE) if outline.family.second_moves else []
        paragraphs += self._use(f"moves/{outline.move}", MOVE)
        paragraphs += self._use(f"moves/{outline.second_move}", SECOND_MOVE) if outline.second_move else []
        return paragraphs + self._use(f"effects/{outline.effect}", EFFECT)

    def _ending(self) -> list[Paragraph]:
        """The rules of the aim, the end and the score."""
        outline = self.outline
        paragraphs = self._use("aims/prized", AIM) if outline.has_prizes else []
        paragraphs += self._use(f"aims/{outline.aim}", AIM)
        if outline.aim in ENDS_WHEN_STUCK:
            paragraphs += self._use("endings/stuck", MOVE)
        else:
            for ending in "finish", *(("pass", "clock") if outline.is_timed else ("stuck",)):
                paragraphs += self._use(f"endings/{ending}", AIM)
        return paragraphs + self._use(f"scores/{outline.score}", AIM)

    def _setting(self, paragraphs: list[Paragraph]) -> list[Paragraph]:
        """The tide and the marker if some paragraphs read them, and then the board."""
        drawn = [literal.atom for each in paragraphs for clause in each.clauses for literal in clause.drawn]
        read_facts = {atom.args[0].name for atom in drawn if atom.symbol == TRUE}
        files = [f"materials/{name}" for name in ("tide", "marker") if name in read_facts]
        return [paragraph for file in (*files, "board") for paragraph in self._use(file, GAME)]

    def _use(self, file: str, part: str) -> list[Paragraph]:
        """The paragraphs of a mechanic, and then those of its condition's features."""
        self.mechanics.append(file)
        outline, text, stream = self.outline, read(f"{file}.gdl"), self.outline.stream(part)
        condition, features = self._condition(part, stream) if "(WHEN " in text else (Phrase(""), [])
        is_shared = outline.family.material is not STONES and outline.turns is not SOLO
        phrases = {
            "WHEN": condition,
            "NEAR": self._grammar.near(stream, is_wide=True),
            "REGION": self._grammar.region(stream),
            "MOVER": Phrase(outline.turns.mover, is_drawn=False),
            "OWN": outline.family.material.own._replace(is_drawn=False),
            "OWNER": _LAST_MOVER if is_shared else _ANY_PLAYER,
        }
        return fill(text, part, outline.words, phrases) + features

    def _condition(self, part: str, stream: Stream) -> Defined:
        """The condition of the move, the effect or the aim. Without a clock, a strict one on moves soon ends play."""
        layers = self.outline.layers[part]
        if not layers and stream.chance(_LOCAL[part]):
            return self._grammar.qualifier(stream), []
        is_lenient = part == MOVE and stream.chance(_LENIENT_IF_TIMED if self.outline.is_timed else _LENIENT)
        return self._grammar.condition(part, layers, stream, is_lenient=is_lenient)
