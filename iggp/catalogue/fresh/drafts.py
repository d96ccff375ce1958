"""Putting mechanics, a board and conditions together into the rules and types of one game."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise, product
from string import Template

from gdl import TRUE, Rule, Term
from iggp.catalogue.fresh import mechanics
from iggp.catalogue.fresh.boards import Board, facts
from iggp.catalogue.fresh.draws import Stream
from iggp.catalogue.fresh.grammar import Defined, Grammar
from iggp.catalogue.fresh.levels import RECIPES
from iggp.catalogue.fresh.mechanics import AT_ONCE, BIDDING, HEAPS, SOLO, STONES
from iggp.catalogue.fresh.names import FreshName
from iggp.catalogue.fresh.templates import Clause, Paragraph, Phrase, fill, printed, pruned, read

GAME, SIZE, MOVE, EFFECT, AIM = "game", "size", "move", "effect", "aim"
"""The parts of a draft, apart from its features. In a plan, `SIZE` counts sites and may be negative."""

_PLAYERS = (
    ("red", "blue", "green"),
    ("white", "black", "grey"),
    ("gold", "silver", "bronze"),
    ("fox", "hare", "owl"),
    ("sun", "moon", "star"),
    ("oak", "ash", "elm"),
)
_SHAPES = "grid", "grid", "grid", "hexagons", "hexagons", "triangle", "ladder", "ring"
_DRAWS_A_FAMILY = (
    4  # games that are drawn before the family is, so that one that is hard to suit still occurs
)
_DRAWS_A_MECHANIC = 2  # likewise, conditions that are drawn for an effect or an aim before another is
_FEWEST_SITES = 6
_STEPS = 7  # on the shortest clock
_TOTALS = 7  # more than a site has neighbours
_LIT, _SECOND_MOVE, _LENIENT, _LENIENT_IF_TIMED = 30, 75, 80, 40  # chances in a hundred
_LOCAL = {
    MOVE: 0,
    EFFECT: 50,
    AIM: 100,
}  # likewise, that a condition with no feature asks nothing of other sites


class Draft:
    """One game, which may yet have faults.

    Args:
        name: Its level and seed.
        plan: How many times each part has been drawn again.
    """

    def __init__(self, name: FreshName, plan: Mapping[str, int]) -> None:
        self.name, self._plan = name, plan
        self.mechanics: list[str] = []
        """The files that it is made from, such as `moves/place`."""
        level, stream = RECIPES[name.level], self._stream(GAME)
        self._family = Stream(str(name), plan.get(GAME, 0) // _DRAWS_A_FAMILY).pick(mechanics.FAMILIES)
        self._turns = stream.pick(self._family.turns)
        self._players = stream.pick(_PLAYERS)[: self._turns.players]
        self.shape = stream.pick(_SHAPES)
        self._layers = dict(zip((MOVE, EFFECT, AIM), stream.shuffled(level.conditions), strict=True))
        self._is_timed = False
        self._move = self._pick(self._family.moves, stream)
        self._effect = self._pick(self._family.effects, self._stream(EFFECT, _DRAWS_A_MECHANIC))
        self._is_timed = (
            level.is_timed or self._family.can_repeat or self._effect in mechanics.UNDOES_PROGRESS
        )
        self._aim = self._pick(mechanics.AIMS, self._stream(AIM, _DRAWS_A_MECHANIC))

        sites = self._family.sites + self._turns.sites + level.sites + plan.get(SIZE, 0)
        sites -= self._is_timed and not self._family.can_repeat  # the clock multiplies its states
        self._board = Board(self.shape, max(sites, _FEWEST_SITES), self._stream("board"))
        material = self._family.material
        contents = material.contents_alone if self._turns is SOLO else material.contents
        self._grammar = Grammar(self._board, contents, self._stream, self._turns not in (AT_ONCE, BIDDING))
        self._words = self._board.words() | self._numbers(stream) | self._opening(self._stream("opening"))
        paragraphs = self._play() + self._ending(stream)
        self.paragraphs = pruned(paragraphs + self._setting(paragraphs))
        self.repeats = self._grammar.repeats
        """The parts whose feature is an earlier one under another name."""

    @cached_property
    def clauses(self) -> list[tuple[str, Clause]]:
        """Each clause, after the part that it belongs to."""
        return [(paragraph.part, clause) for paragraph in self.paragraphs for clause in paragraph.clauses]

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules and facts."""
        return [clause.rule for _, clause in self.clauses]

    def terms(self, kind: str) -> list[Term]:
        """Return the ground terms of one of the types, in the order of their text."""
        terms = []
        for line in self.types.splitlines():
            names, mark, signature = line.removesuffix(".").partition(" :: ")
            *arguments, result = signature.split(" -> ")
            if mark and (result == kind or f"{result} :> {kind}." in self.types):
                choices = list(product(*map(self.terms, arguments)))
                terms += [Term(name, args) for name in names.split(", ") for args in choices]
        return sorted(terms, key=str)

    def text(self) -> str:
        """Return the rules."""
        return printed(self.paragraphs)

    @cached_property
    def types(self) -> str:
        """The types: the lines of `rules/vocabulary.typ`, with only the names that the rules use."""
        used = {term.name for rule in self.rules for atom in rule.atoms() for term in atom.walk()}
        constants = {
            "players": self._players,
            "sites": self._board.sites,
            "directions": self._board.directions,
            "scores": [self._words["middle"], self._words["high"]],
            "totals": self._totals(),
            "times": [f"t{step}" for step in range(int(self._words["steps"]) + 1)],
            "terrain": self._board.regions,
        }
        text = Template(read("vocabulary.typ")).substitute({k: ", ".join(v) for k, v in constants.items()})
        lines = []
        for line in text.splitlines():
            names, mark, kind = line.partition(" :: ")
            if kept := [name for name in names.split(", ") if name in used or not mark]:
                lines.append(", ".join(kept) + mark + kind)
        if "succ" not in used:
            lines.remove("zero :> amount.")
        return "\n".join([*lines, ""])

    def _stream(self, part: str, lasting: int = 1) -> Stream:
        """A part's stream, which stays the same for `lasting` draws."""
        return Stream(
            str(self.name), self._plan.get(GAME, 0), part, lasting, self._plan.get(part, 0) // lasting
        )

    def _pick(self, files: Sequence[str], stream: Stream) -> str:
        """One of some mechanics that suits the players, the board and the level."""
        barred = set(RECIPES[self.name.level].barred)
        if self._turns is SOLO:
            barred |= mechanics.NEEDS_RIVALS
        if self._turns in (AT_ONCE, BIDDING):
            barred.add("last_move")
        if self._is_timed:
            barred |= mechanics.ENDS_WHEN_STUCK
        if self._family.material is not STONES:
            barred.add("majority")
        if self.shape in ("ring", "ladder"):
            barred.add("connection")
        return stream.pick([file for file in files if file not in barred])

    def _totals(self) -> list[str]:
        return [f"n{total}" for total in range(max(_TOTALS, len(self._board.sites) + 1))]

    def _numbers(self, stream: Stream) -> dict[str, str]:
        players = self._players
        steps = (
            _STEPS + stream.below(3) + RECIPES[self.name.level].sites // 2 + min(0, self._plan.get(SIZE, 0))
        )
        steps -= 2 * (self._turns is AT_ONCE)
        return {
            "first_player": players[0],
            "last_player": players[-1],
            "turn_order": facts("follows", (f"{q} {p}" for p, q in pairwise([*players, players[0]]))),
            "no_points": facts("init", (f"(points {player} 0)" for player in players)),
            "points": str(2 + stream.below(2)),
            "steps": str(steps),
            "times": facts("next_time", (f"t{step} t{step + 1}" for step in range(steps))),
            "totals": facts("one_more", map(" ".join, pairwise(self._totals()))),
            "low": "0",
            "middle": stream.pick(["20", "25", "30", "40", "50", "50"]),
            "high": "100",
        }

    def _opening(self, stream: Stream) -> dict[str, str]:
        """The first state, and the sites that play a special part."""
        sites, family = stream.shuffled(self._board.sites), self._family
        if family.material is STONES:
            stones = family.stones - (self._turns.players > 2)
            owners = self._players * stones
            start = [f"(stone {site} {owner})" for site, owner in zip(sites, owners, strict=False)]
        elif family.material is HEAPS:
            start = [f"(heap {site} {1 + stream.below(3)})" for site in sites]
        else:
            start = [f"(lit {site})" for site in sites[: len(sites) * _LIT // 100]]
        home = facts("home", sorted(sites[-2:]))
        return {"start": facts("init", sorted(start)), "home": home, "some_site": sites[0]}

    def _use(self, file: str, part: str, **phrases: Phrase) -> list[Paragraph]:
        """The paragraphs of a mechanic, and then those of its condition's features."""
        self.mechanics.append(file)
        text, stream, features = read(f"{file}.gdl"), self._stream(part), list[Paragraph]()
        if "(WHEN " in text:
            phrases["WHEN"], features = self._condition(part, stream)
        is_shared = self._family.material is not STONES
        phrases |= {
            "NEAR": self._grammar.near(stream, is_wide=True),
            "REGION": self._grammar.region(stream),
            "MOVER": Phrase(self._turns.mover, is_drawn=False),
            "OWN": self._family.material.own._replace(is_drawn=False),
            "OWNER": Phrase(
                "(moved_last ?x)" if is_shared and self._turns is not SOLO else "", is_drawn=False
            ),
        }
        owner = "the player who moved last" if phrases["OWNER"].literals else "a player"
        return fill(text, part, self._words | {"owner": owner}, phrases) + features

    def _condition(self, part: str, stream: Stream) -> Defined:
        """The condition of the move, the effect or the aim. Without a clock, a strict one on moves soon ends play."""
        layers = self._layers[part]
        if not layers and stream.chance(_LOCAL[part]):
            return self._grammar.qualifier(stream), []
        is_lenient = part == MOVE and stream.chance(_LENIENT_IF_TIMED if self._is_timed else _LENIENT)
        return self._grammar.condition(part, layers, stream, is_lenient=is_lenient)

    def _play(self) -> list[Paragraph]:
        """The title, and the rules of turns and moves."""
        family, count = self._family, ("one player", "two players", "three players")[len(self._players) - 1]
        title = f"{self.name}. A game of {family.words} for {count}, on {self._board.shape.words}."
        [roles] = fill(f";\n{facts('role', self._players)}", GAME, {}, {})
        paragraphs = [roles._replace(comment=f"{title}\n{self._board.picture()}")]
        paragraphs += self._use(f"turns/{self._turns.file}", MOVE) if self._turns.file else []
        paragraphs += self._use(f"materials/{family.material.file}", EFFECT)
        paragraphs += self._use("moves/moving", MOVE) if family.second_moves else []
        paragraphs += self._use(f"moves/{self._move}", MOVE)
        if family.second_moves and (stream := self._stream("second move")).chance(_SECOND_MOVE):
            paragraphs += self._use(f"moves/{self._pick(family.second_moves, stream)}", "second move")
        return paragraphs + self._use(f"effects/{self._effect}", EFFECT)

    def _ending(self, stream: Stream) -> list[Paragraph]:
        """The rules of the aim, the end and the score."""
        has_prizes = self._aim not in mechanics.WITHOUT_PRIZES
        paragraphs = self._use("aims/prized", AIM) if has_prizes else []
        paragraphs += self._use(f"aims/{self._aim}", AIM)
        if self._aim in mechanics.ENDS_WHEN_STUCK:
            paragraphs += self._use("endings/stuck", MOVE)
        else:
            paragraphs += self._use("endings/finish", AIM)
            paragraphs += self._use("endings/pass" if self._is_timed else "endings/stuck", AIM)
        paragraphs += self._use("endings/clock", AIM) if self._is_timed else []
        score = self._pick(["win", "win", "misere", "all_or_nothing", *["consolation"] * has_prizes], stream)
        return paragraphs + self._use(f"scores/{score}", AIM)

    def _setting(self, paragraphs: list[Paragraph]) -> list[Paragraph]:
        """The tide and the marker if some paragraphs read them, and then the board."""
        drawn = [literal.atom for each in paragraphs for clause in each.clauses for literal in clause.drawn]
        read_facts = {atom.args[0].name for atom in drawn if atom.symbol == TRUE}
        files = [f"materials/{name}" for name in ("tide", "marker") if name in read_facts]
        return [paragraph for file in (*files, "board") for paragraph in self._use(file, GAME)]
