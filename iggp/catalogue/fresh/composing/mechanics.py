"""Which mechanics go together. Each is named by its file under `rules/`, and one listed twice is twice as likely."""

from typing import NamedTuple

from iggp.catalogue.fresh.composing.templates import Phrase

_OWN = Phrase("(true (stone ?x ?p))", "holds one of the player's stones", "holds none of the player's stones")
_RIVAL = Phrase("(rival ?p ?x)", "holds a rival stone", "holds no rival stone")
_FILLED = Phrase("(filled ?x)", "holds a stone", "is empty")
_BARE = Phrase("(true (heap ?x 0))", "has no tokens", "has some tokens")
_SINGLE = Phrase("(true (heap ?x 1))", "has exactly one token", "does not have exactly one token")
_TALL = Phrase("(tall ?x)", "has a tall heap", "has no tall heap")
_LIT = Phrase("(true (lit ?x))", "is lit", "is dark")


class Material(NamedTuple):
    """What the sites hold."""

    file: str
    own: Phrase
    """What a site must hold to be prized."""
    contents: tuple[Phrase, ...]
    """What conditions may ask of a site."""
    contents_alone: tuple[Phrase, ...]
    """The same, in a game of one player."""


STONES = Material("stones", _OWN, (_OWN, _RIVAL, _FILLED), (_OWN,))
HEAPS = Material("heaps", _BARE, (_BARE, _SINGLE, _TALL), (_BARE, _SINGLE, _TALL))
LAMPS = Material("lamps", _LIT, (_LIT,), (_LIT,))


class Turns(NamedTuple):
    """Who moves when."""

    file: str | None
    players: int
    mover: str = "(true (control ?x))"
    """Holds of a player who must move."""
    sites: int = 0
    """How many sites to add to the board, so that the game has about the usual number of states."""


SOLO = Turns(None, 1, "(role ?x)", sites=2)
TWO = Turns("in_turn", 2)
THREE = Turns("in_turn", 3, sites=-1)
AT_ONCE = Turns("at_once", 2, "(role ?x)", sites=-1)
BIDDING = Turns("bidding", 2, sites=-1)


class Family(NamedTuple):
    """Games with one kind of move. A game takes one of each of its lists."""

    words: str
    material: Material
    turns: tuple[Turns, ...]
    moves: tuple[str, ...]
    effects: tuple[str, ...]
    sites: int
    """The size of its board at level 1."""
    stones: int = 0
    """How many each player starts with."""
    second_moves: tuple[str, ...] = ()
    """A family that has these moves its stones, and a game may have one beside its first kind of move."""
    can_repeat: bool = False
    """Whether its moves could go on for ever without a clock."""


_TAKING_TURNS = SOLO, TWO, TWO, TWO, THREE
_PLACING = Family(
    "placing stones", STONES, _TAKING_TURNS, ("place",), ("flip", "capture", "spread", "shove"), 12, stones=2
)
_MOVING = Family(
    "moving stones",
    STONES,
    (TWO, TWO, TWO, THREE),
    ("step", "step", "slide"),
    ("flip", "capture"),
    10,
    stones=3,
    second_moves=("jump", "push", "strike"),
    can_repeat=True,
)
FAMILIES = (
    _PLACING,
    _PLACING,
    _PLACING._replace(words="bidding to place stones", turns=(BIDDING,), effects=("flip", "spread", "shove")),
    Family(
        "claiming sites", STONES, (AT_ONCE,), ("claim",), ("flip", "capture"), 12, stones=2, can_repeat=True
    ),
    _MOVING,
    _MOVING,
    Family("taking tokens", HEAPS, _TAKING_TURNS, ("take", "leave"), ("drain", "spill"), 7),
    Family("pressing lamps", LAMPS, _TAKING_TURNS, ("press",), ("toggle", "douse"), 10, can_repeat=True),
)

AIMS = "line", "pair", "three", "arrival", "connection", "majority", "last_move", "points"
SCORES = "win", "win", "misere", "all_or_nothing"
"""A game with prized sites may also give a consolation."""

NEEDS_RIVALS = {"flip", "capture", "strike", "majority", "last_move", "win", "misere"}
UNDOES_PROGRESS = {"capture", "spill"}
"""The effects with which any family needs a clock."""
ENDS_WHEN_STUCK = {"majority", "last_move"}
WITHOUT_PRIZES = {"last_move", "points"}
"""The aims that have no prized sites."""
IS_RECURSIVE = {"slide", "connection", "majority"}
