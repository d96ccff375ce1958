"""Games between players, and what their results say about who is stronger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gdl import Game, PlayError, State, Term
from iggp.catalogue import lookup
from iggp.play.players import InformationState, Player, RandomPlayer, Situation
from iggp.play.records.record import MatchRecord
from iggp.play.registry import PlayerSpec, player
from iggp.play.roles import deciding
from iggp.runtime import seeds
from iggp.runtime.errors import InputError
from iggp.runtime.jobs import Progress
from iggp.runtime.options import Count, NonNegative, checked, checks_options

MAX_STEPS = 1000
"""After how many joint moves a game is stopped, by default."""

_TOP_GOAL = 100
_AT_A_TIME = 64  # games that are played side by side, so that a player can choose for them all at once
_Z = 1.959964  # the normal quantile of a 95% interval


class Episode:
    """One game as it is played, from one of its start states."""

    def __init__(self, game: Game, start: State) -> None:
        self.game, self.states = game, [start]
        self.moves: list[dict[Term, Term]] = []
        self.percepts: list[dict[Term, tuple[Term, ...]]] = []
        self._choosers: list[set[Term]] = []  # with hidden information, who had a choice at each step

    @property
    def is_over(self) -> bool:
        """Whether it has reached a terminal state."""
        return self.game.is_terminal(self.states[-1])

    def known_to(self, role: Term) -> Situation:
        """Return the state, or in a game with hidden information the role's information state."""
        if not self.game.has_percepts:
            return self.states[-1]
        history = tuple(
            (joint[role], seen[role]) for joint, seen in zip(self.moves, self.percepts, strict=True)
        )
        had_choice = tuple(role in choosers for choosers in self._choosers)
        return InformationState(self.game.legal(self.states[-1])[role], history, had_choice)

    def step(self, joint: dict[Term, Term]) -> None:
        """Make a joint move."""
        if self.game.has_percepts:
            self.percepts.append(self.game.percepts(self.states[-1], joint))
            self._choosers.append({role for role, own in self.game.legal(self.states[-1]).items() if own[1:]})
        self.moves.append(joint)
        self.states.append(self.game.next(self.states[-1], joint))

    def record(self, name: str, players: dict[Term, Player]) -> MatchRecord:
        """Return its record, given the game's name and who played each role."""
        roles, goals = self.game.roles, self.game.goals(self.states[-1])
        return MatchRecord(
            game=name,
            roles=roles,
            players=[players[role].name for role in roles],
            states=[State(state.facts) for state in self.states],  # copies, which keep no evaluation alive
            moves=[tuple(joint[role] for role in roles) for joint in self.moves],
            percepts=[tuple(seen.values()) for seen in self.percepts],
            goals=list(map(goals.get, roles)),
            finished=self.is_over,
        )


def play_out(episodes: Sequence[Episode], players: dict[Term, Player], max_steps: int) -> Iterator[None]:
    """Play some episodes of one game side by side, and yield after each step.

    Args:
        episodes: The episodes, each of which is played until it is over or has had `max_steps` joint moves.
        players: Who plays each role. Chance's must be a `RandomPlayer`.
        max_steps: The most joint moves in one episode.
    """
    while live := [each for each in episodes if not each.is_over and len(each.moves) < max_steps]:
        game, chosen = live[0].game, {}
        for role, own in players.items():
            if role != game.chance:
                chosen[role] = own.moves(game, [each.known_to(role) for each in live], role)
            elif all(game.legal(each.states[-1])[role] for each in live):
                chosen[role] = own.choose(game, [each.states[-1] for each in live], role)
            else:
                raise PlayError(f"{role} has no legal move, though the game is not over")
        for index, episode in enumerate(live):
            episode.step({role: chosen[role][index] for role in game.roles})
        yield


def seated(game: Game, players: Sequence[Player], chance: Player) -> dict[Term, Player]:
    """Return who plays each role of a game, if some players take its deciding roles in order."""
    return dict(zip(deciding(game), players, strict=True)) | ({game.chance: chance} if game.chance else {})


class Standing(NamedTuple):
    """How one player did in a match."""

    player: str
    wins: int
    draws: int
    losses: int
    mean_goal: float
    points: float
    """Its share of the points. The highest goal value in a game takes 1, and a tie splits it. A lone player takes
    its goal value out of 100."""
    low: float
    high: float
    """The ends of Wilson's 95% interval for `points`, which is a little wide if some games are drawn."""


@dataclass(frozen=True, repr=False)
class MatchResult:
    """The result of a match: how each player did, and the games that were played."""

    standings: tuple[Standing, ...]
    """One for each player, in the order in which they were given."""
    records: tuple[MatchRecord, ...]
    """Each game, for `iggp.write_matches`."""

    @property
    def unfinished(self) -> int:
        """How many games were stopped at `max_steps`. Each counts as a draw."""
        return sum(not record.finished for record in self.records)

    def __repr__(self) -> str:
        shares = ", ".join(f"{each.player} {each.points:.1%}" for each in self.standings)
        return f"<MatchResult of {len(self.records):,} games: {shares}>"


@checks_options
def match(
    game: Game | str | Path,
    players: Sequence[PlayerSpec],
    *,
    games: int = 100,
    seed: int = 0,
    max_steps: int = MAX_STEPS,
    swap_roles: bool = True,
    progress: Progress | None = None,
) -> MatchResult:
    """Play some games between players. If the game has several start states, they are used in turn.

    Args:
        game: A game, its name, or the path of its rules.
        players: One for each role but chance, each as `iggp.player` takes it.
        games: How many games to play. A multiple of the number of players gives each every role equally often.
        seed: What decides the moves of chance, and of players that are given by name.
        max_steps: The most joint moves in one game.
        swap_roles: Whether the players take each role in turn. If not, the first player always has the first role,
            and so on.
        progress: A function that is told how many games are done, and out of how many.

    Returns:
        Each player's results, and a record of each game.

    Raises:
        InputError: If an option or the number of players is wrong, or a player may not play this game.
        PlayError: If a role is left with no move, or a game ends without exactly one goal value for a player.
        LimitError: If the game is too large for a player.
    """
    checked("games", games, Count), checked("seed", seed, NonNegative), checked("max_steps", max_steps, Count)
    game = lookup.loaded(game)
    roles, specs = deciding(game), [players] if isinstance(players, str) else list(players)
    if len(specs) != len(roles):
        raise InputError(
            f"give a player for each of {', '.join(roles)}: that is {len(roles)}, not {len(specs)}"
        )
    entrants = [player(spec, seed=seeds.seed_for(seed, "player", place)) for place, spec in enumerate(specs)]
    chance = RandomPlayer("chance", seeds.seed_for(seed, "chance"))
    seatings = len(roles) if checked("swap_roles", swap_roles, bool) else 1
    records: dict[int, MatchRecord] = {}
    for turn in range(seatings):
        numbers, sides = range(turn, games, seatings), seated(game, entrants[turn:] + entrants[:turn], chance)
        for first in range(0, len(numbers), _AT_A_TIME):
            batch = {
                n: Episode(game, game.starts[n // seatings % len(game.starts)])
                for n in numbers[first:][:_AT_A_TIME]
            }
            for _ in play_out(list(batch.values()), sides, max_steps):
                if progress:
                    progress(len(records) + sum(each.is_over for each in batch.values()), games)
            records |= {
                number: episode.record(game.rulebook.name, sides) for number, episode in batch.items()
            }
    in_order = tuple(records[number] for number in range(games))
    return MatchResult(_standings(in_order, roles, entrants, seatings), in_order)


def _standings(
    records: Sequence[MatchRecord], roles: list[Term], players: list[Player], seatings: int
) -> tuple[Standing, ...]:
    """Each player's results. In game g, the players have moved g mod `seatings` places to the left."""
    goals = np.array(
        [
            np.roll([_goal(record, role) for role in roles], number % seatings)
            for number, record in enumerate(records)
        ]
    )
    finished = np.array([[bool(record.finished)] for record in records])
    if len(roles) == 1:
        points = (goals / _TOP_GOAL).clip(0, 1)
    else:
        is_best = (goals == goals.max(axis=1, keepdims=True)) | ~finished
        points = is_best / is_best.sum(axis=1, keepdims=True)
    standings = []
    for each, own, values in zip(players, points.T, goals.T, strict=True):
        wins, losses, share = int((own == 1).sum()), int((own == 0).sum()), float(own.mean())
        counts = wins, len(own) - wins - losses, losses
        standings.append(Standing(each.name, *counts, float(values.mean()), share, *_wilson(share, len(own))))
    return tuple(standings)


def _goal(record: MatchRecord, role: Term) -> int:
    """A role's goal value at the end of a game. In one that was stopped, it is 0 if the role has none."""
    value = record.goals[record.roles.index(role)]
    if value is None and record.finished:
        raise PlayError(f"the game ends with no goal value for {role} in the state {record.states[-1]}")
    return value or 0


def _wilson(share: float, games: int) -> tuple[float, float]:
    """Wilson's interval. SciPy's takes only whole numbers of successes, and a draw is half of one."""
    weight = _Z**2 / games
    middle, half = share + weight / 2, (weight * (share * (1 - share) + weight / 4)) ** 0.5
    return max(0.0, (middle - half) / (1 + weight)), min(1.0, (middle + half) / (1 + weight))
