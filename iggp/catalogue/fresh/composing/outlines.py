"""The choices that come before a draft's conditions: its players, mechanics, board, numbers and first state."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from iggp.catalogue.fresh.composing import mechanics
from iggp.catalogue.fresh.composing.boards import Board, facts
from iggp.catalogue.fresh.composing.mechanics import AT_ONCE, BIDDING, HEAPS, SOLO, STONES
from iggp.catalogue.fresh.composing.recipes import RECIPES
from iggp.catalogue.fresh.draws import Stream
from iggp.catalogue.fresh.names import FreshName

GAME, SIZE, MOVE, SECOND_MOVE, EFFECT, AIM = "game", "size", "move", "second move", "effect", "aim"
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
_MIDDLE_SCORES = "20", "25", "30", "40", "50", "50"
_DRAWS_A_FAMILY = 4  # games that keep their family, so that one that is hard to suit still occurs
_DRAWS_A_MECHANIC = 2  # likewise, conditions that keep their effect or their aim
_FEWEST_SITES = 6
_STEPS = 7  # on the shortest clock
_TOTALS = 7  # more than a site has neighbours
_LIT, _HAS_SECOND_MOVE = 30, 75  # chances in a hundred


class Outline:
    """What a draft is made from.

    Args:
        name: Its level and seed.
        plan: How many times each part has been drawn again.
    """

    def __init__(self, name: FreshName, plan: Mapping[str, int]) -> None:
        self.name, self._plan, self._recipe = name, plan, RECIPES[name.level]
        stream = self.stream(GAME)
        self.family = Stream(str(name), plan.get(GAME, 0) // _DRAWS_A_FAMILY).pick(mechanics.FAMILIES)
        self.turns = stream.pick(self.family.turns)
        self.players = stream.pick(_PLAYERS)[: self.turns.players]
        self.shape = stream.pick(_SHAPES)
        self.layers = dict(zip((MOVE, EFFECT, AIM), stream.shuffled(self._recipe.conditions), strict=True))
        """The features of each condition."""

        self.move = stream.pick(self._suitable(self.family.moves))
        extra, choices = self.stream(SECOND_MOVE), self._suitable(self.family.second_moves)
        self.second_move = extra.pick(choices) if choices and extra.chance(_HAS_SECOND_MOVE) else None
        self.effect = self.stream(EFFECT, _DRAWS_A_MECHANIC).pick(self._suitable(self.family.effects))
        self.is_timed = (
            self._recipe.is_timed or self.family.can_repeat or self.effect in mechanics.UNDOES_PROGRESS
        )
        aims = [aim for aim in mechanics.AIMS if not (self.is_timed and aim in mechanics.ENDS_WHEN_STUCK)]
        self.aim = self.stream(AIM, _DRAWS_A_MECHANIC).pick(self._suitable(aims))
        self.has_prizes = self.aim not in mechanics.WITHOUT_PRIZES

        self.board = Board(self.shape, self._sites(), self.stream("board"))
        self.times = [f"t{step}" for step in range(self._steps(stream) + 1)]
        self.totals = [f"n{total}" for total in range(max(_TOTALS, len(self.board.sites) + 1))]
        self.words = self.board.words() | self._numbers(stream) | self._opening(self.stream("opening"))
        """The text for each `$word` of the mechanics' files."""
        self.score = stream.pick(self._suitable([*mechanics.SCORES, *["consolation"] * self.has_prizes]))

    def stream(self, part: str, lasting: int = 1) -> Stream:
        """Return a part's stream from its start. It stays the same for `lasting` draws of the part."""
        draws = self._plan.get(part, 0) // lasting
        return Stream(str(self.name), self._plan.get(GAME, 0), part, lasting, draws)

    def _suitable(self, files: Sequence[str]) -> list[str]:
        """Those of some mechanics that suit the level, the players and the board."""
        barred = set(self._recipe.barred)
        if self.turns is SOLO:
            barred |= mechanics.NEEDS_RIVALS
        if self.turns in (AT_ONCE, BIDDING):
            barred.add("last_move")
        if self.family.material is not STONES:
            barred.add("majority")
        if self.shape in ("ring", "ladder"):
            barred.add("connection")
        return [file for file in files if file not in barred]

    def _sites(self) -> int:
        sites = self.family.sites + self.turns.sites + self._recipe.sites + self._plan.get(SIZE, 0)
        has_extra_clock = self.is_timed and not self.family.can_repeat  # which multiplies its states
        return max(sites - has_extra_clock, _FEWEST_SITES)

    def _steps(self, stream: Stream) -> int:
        """The length of the clock, which is cut whenever the board is."""
        usual = _STEPS + stream.below(3) + self._recipe.sites // 2 - 2 * (self.turns is AT_ONCE)
        return usual + min(0, self._plan.get(SIZE, 0))

    def _numbers(self, stream: Stream) -> dict[str, str]:
        players = self.players
        return {
            "first_player": players[0],
            "last_player": players[-1],
            "turn_order": facts("follows", (f"{q} {p}" for p, q in pairwise([*players, players[0]]))),
            "no_points": facts("init", (f"(points {player} 0)" for player in players)),
            "points": str(2 + stream.below(2)),
            "steps": str(len(self.times) - 1),
            "times": facts("next_time", map(" ".join, pairwise(self.times))),
            "totals": facts("one_more", map(" ".join, pairwise(self.totals))),
            "middle": stream.pick(_MIDDLE_SCORES),
        }

    def _opening(self, stream: Stream) -> dict[str, str]:
        """The first state, and the sites that play a special part."""
        sites = stream.shuffled(self.board.sites)
        if self.family.material is STONES:
            owners = self.players * (self.family.stones - (self.turns.players > 2))
            start = [f"(stone {site} {owner})" for site, owner in zip(sites, owners, strict=False)]
        elif self.family.material is HEAPS:
            start = [f"(heap {site} {1 + stream.below(3)})" for site in sites]
        else:
            start = [f"(lit {site})" for site in sites[: len(sites) * _LIT // 100]]
        home = facts("home", sorted(sites[-2:]))
        return {"start": facts("init", sorted(start)), "home": home, "some_site": sites[0]}
