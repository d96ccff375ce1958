"""Finding a draft's faults: first in random play, and then on all of its reachable states.

Only facts about the game decide. The engine evaluates states, but every choice comes from a `Stream`, among moves in
the order of their text, and all arithmetic is in whole numbers.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import gdl
from gdl import Literal, Rule, Term
from iggp.catalogue.fresh.composing.drafts import Draft
from iggp.catalogue.fresh.composing.templates import PLAYER, made_safe
from iggp.catalogue.fresh.composing.vocabulary import terms_of
from iggp.catalogue.fresh.draws import Stream
from iggp.catalogue.fresh.structure import learned_rules

Bits: TypeAlias = NDArray[np.bool_]

PLAYOUTS = 200
_PROBE, _TERMINAL = "probe", Term("terminal")
_PRECISION = 1000  # of an expected goal value


class Probe(NamedTuple):
    """Some literals that should hold together now and then."""

    body: tuple[Literal, ...]
    part: str
    """What to draw again if they do not."""
    is_rule: bool
    """Whether they are a rule's body. If not, they show that one of a rule's literals matters."""


class RandomPlay(NamedTuple):
    """What `PLAYOUTS` uniformly random games showed."""

    probes: list[Probe]
    games: NDArray[np.int64]
    """In how many of them each probe held, of shape (probes,)."""
    states: NDArray[np.int64]
    """In how many different states it did, of shape (probes,)."""
    steps: int
    """How many joint moves they had in all."""
    stuck: int
    """How many ended with a role that had no move."""

    @property
    def rarest(self) -> int:
        """In how many of the games the rarest rule fired."""
        return int(self.games[[probe.is_rule for probe in self.probes]].min())


def play_at_random(draft: Draft) -> RandomPlay:
    """Play a draft, and watch whether each rule fires and each literal that the grammar drew matters."""
    probes = list(_probes(draft))
    table = _Table(draft, probes)
    stream, games = Stream(str(draft.name), "play"), np.arange(PLAYOUTS)
    states, held = np.tile(table.start, (PLAYOUTS, 1)), np.zeros((PLAYOUTS, len(probes)), np.bool_)
    seen, steps, stuck = [], 0, 0
    while len(games):
        is_over, is_stuck, states_after, holds = table.step(states, stream)
        held[games] |= holds
        seen.append((states, holds))
        steps, stuck = steps + int((~is_over).sum()), stuck + int(is_stuck.sum())
        games, states = games[~is_over], states_after[~is_over]
    visited, holding = map(np.concatenate, zip(*seen, strict=True))
    numbers = np.unique(np.packbits(visited, axis=1), axis=0, return_inverse=True)[1].ravel()
    by_state = np.zeros(holding.shape, np.bool_)
    rows, columns = np.nonzero(holding)
    by_state[numbers[rows], columns] = True
    return RandomPlay(probes, held.sum(axis=0), by_state.sum(axis=0), steps, stuck)


def _probes(draft: Draft) -> Iterator[Probe]:
    """Probes that each rule fires, and that it would derive too much without any one of its drawn literals."""
    of_states = {rule.head.symbol for rule in gdl.needed(draft.rules, [gdl.GOAL, gdl.LEGAL, gdl.TERMINAL])}
    learned = set(learned_rules(draft.rules))
    for part, (rule, drawn) in ((each.part, clause) for each in draft.paragraphs for clause in each.clauses):
        if rule not in learned:
            continue
        in_play = () if rule.head.symbol in of_states else (Literal(_TERMINAL, positive=False),)
        yield Probe(rule.body + in_play, part, is_rule=True)
        for literal in drawn:
            is_step = literal.binds and len(set(literal.atom.variables()) - {PLAYER}) > 1  # to another site
            if not is_step:
                rest = (*(each for each in rule.body if each != literal), Literal(rule.head, positive=False))
                yield Probe(made_safe(Rule(rule.head, rest)).body + in_play, part, is_rule=False)


class _Table:
    """A draft's rules and probes as one query, whose inputs are every fact and every role's every move."""

    def __init__(self, draft: Draft, probes: Sequence[Probe]) -> None:
        facts, moves = terms_of("fact", draft.types), terms_of("action", draft.types)
        roles = list(map(Term, draft.outline.players))
        choices = [(role, move) for role in roles for move in moves]
        signals = [Term(_PROBE, [Term(str(number))]) for number in range(len(probes))]
        self._query = gdl.Query(
            [
                *draft.rules,
                *(Rule(signal, probe.body) for signal, probe in zip(signals, probes, strict=True)),
            ],
            [*(Term("true", [fact]) for fact in facts), *(Term("does", choice) for choice in choices)],
            [gdl.LEGAL, gdl.NEXT, gdl.TERMINAL, (_PROBE, 1)],
        )
        columns = {atom: column for column, atom in enumerate(self._query.atoms)}
        self._terminal, self._legal, self._next, self._signals = (
            np.array([columns.get(atom, len(columns)) for atom in atoms])
            for atoms in (
                [_TERMINAL],
                [Term("legal", choice) for choice in choices],
                [Term("next", [fact]) for fact in facts],
                signals,
            )
        )
        self._roles = len(roles)
        heads = {rule.head for rule in draft.rules}
        self.start = np.array([Term("init", [fact]) in heads for fact in facts])

    def step(self, states: Bits, stream: Stream) -> tuple[Bits, Bits, Bits, Bits]:
        """Make a random joint move in each of some states, of shape (states, facts).

        Returns:
            Whether the game is over, whether a role has no move, the next state, and which probes hold.
        """
        before = self._derive(states, np.zeros((len(states), len(self._legal)), np.bool_))
        legal = before[:, self._legal].reshape(len(states), self._roles, -1)
        counts = legal.sum(axis=2, keepdims=True)
        chosen = stream.numbers(counts.size).reshape(counts.shape) % np.maximum(counts, 1)
        after = self._derive(states, (legal & (legal.cumsum(axis=2) == chosen + 1)).reshape(len(states), -1))
        is_stuck = (counts == 0).any(axis=(1, 2))
        return (
            before[:, self._terminal[0]] | is_stuck,
            is_stuck,
            after[:, self._next],
            after[:, self._signals],
        )

    def _derive(self, states: Bits, moves: Bits) -> Bits:
        """The query's atoms, and a last column for those that can never hold."""
        return np.pad(self._query(np.hstack([states, moves])), ((0, 0), (0, 1)))


class _TooManyStatesError(Exception):
    """Ends an enumeration. The engine's own `LimitError` will not do, since lack of memory raises that too."""


def enumerated(draft: Draft, most_states: int) -> gdl.Graph | None:
    """Return a draft's graph, or None if it has more than `most_states` states."""

    def watch(_: int, found: int | None) -> None:
        if found and found > most_states:
            raise _TooManyStatesError

    try:
        graph = gdl.loads(draft.text, str(draft.name), "circuit").graph(progress=watch)
    except _TooManyStatesError:
        return None
    return graph if len(graph) <= most_states else None


def skill(graph: gdl.Graph) -> int | None:
    """Return how many more points the first role expects by its best play than by random play, against random others.

    It is None if play can go on for ever, get stuck, or end without one goal value for each role.
    """
    counts = np.diff(graph.offsets)
    if (graph.terminal != (counts == 0)).any() or (graph.goals[graph.terminal] < 0).any():
        return None
    playing, firsts = np.flatnonzero(counts), graph.offsets[:-1][counts > 0]
    opens = (
        np.diff(graph.moves[:, 0], prepend=-1) != 0
    )  # whether an edge is the first with its first role's move
    opens[firsts] = True
    options = np.flatnonzero(opens)
    replies, first_options = np.diff(options, append=len(opens)), np.searchsorted(options, firsts)
    is_settled = graph.terminal.copy()
    best = graph.goals[:, 0].astype(np.int64) * _PRECISION
    random = best.copy()
    while not is_settled.all():
        settles = np.logical_and.reduceat(is_settled[graph.targets], firsts)
        if (settles == is_settled[playing]).all():
            return None
        is_settled[playing] = settles
        random[playing] = np.add.reduceat(random[graph.targets], firsts) // counts[playing]
        best[playing] = np.maximum.reduceat(
            np.add.reduceat(best[graph.targets], options) // replies, first_options
        )
    return int(best[graph.starts[0]] - random[graph.starts[0]]) // _PRECISION
