"""A game in which a person plays one role at the terminal."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from gdl import Game, State, Term
from iggp.catalogue import lookup
from iggp.play.matches import MAX_STEPS, Episode, play_out, seated
from iggp.play.players import Player, RandomPlayer, Situation, legal_moves
from iggp.play.records.record import MatchRecord
from iggp.play.registry import PlayerSpec, player
from iggp.play.roles import agent, deciding
from iggp.runtime import seeds
from iggp.runtime.csv_files import printable
from iggp.runtime.options import checks_options

_OPPONENT = "mcts:seconds=1"
_WIDTH = 100


class _Person(Player):
    """Shows what its role may know, and asks for a move. `EOFError` says that the person has left."""

    def choose(self, game: Game, states: Sequence[Situation], role: Term) -> list[Term]:
        (state,) = states
        legal = legal_moves(game, state, role)
        if isinstance(state, State):
            _say(f"\n{game.draw(state)}\n")
        listed = "  ".join(move.replace(" ", "\0") for move in legal)
        _say(fill(listed, _WIDTH, break_long_words=False, break_on_hyphens=False).replace("\0", " "))
        spellings = {_words(move): move for move in legal}
        if len({move.name for move in legal}) == 1:  # then `b 2` can only mean `(mark b 2)`
            spellings = {_words(move)[1:]: move for move in legal if move.args} | spellings
        while (answer := _words(input(f"{printable(role)}> "))) not in spellings:
            if answer == ("quit",):
                raise EOFError
            _say("That is not a legal move. Type one of those above, with or without its brackets, or quit.")
        return [spellings[answer]]


@checks_options
def play_at_terminal(
    game: Game | str | Path, *, role: str | None = None, opponent: PlayerSpec | None = None, seed: int = 0
) -> MatchRecord:
    """Let a person play one game on standard input and output, and return its record.

    In a game with hidden information, the person is shown only the role's own moves and percepts until the end.

    Args:
        game: A game, its name, or the path of its rules.
        role: The person's role. By default it is the first that is not chance.
        opponent: Who plays the other roles. By default it is tree search, or random play where that cannot be used.
        seed: What decides the moves of chance and of the opponent.

    Raises:
        InputError: If the role or the opponent is unknown, or the opponent may not play this game.
    """
    game = lookup.loaded(game)
    own, can_search = agent(game, role), game.engine == "circuit" and not game.has_percepts
    other = player(opponent or (_OPPONENT if can_search else "random"), seed=seed)
    other.check(game)
    chance = RandomPlayer("chance", seeds.seed_for(seed, "chance"))
    sides = seated(game, [_Person("person") if each == own else other for each in deciding(game)], chance)
    _say(f"You are {own}" + f", against {other.name}." * (len(deciding(game)) > 1) + " Type a move, or quit.")
    episode = Episode(game, game.starts[seed % len(game.starts)])
    try:
        for _ in play_out([episode], sides, MAX_STEPS):
            _say(_last_step(episode, own))
    except EOFError:
        _say("\nYou left the game.")
    else:
        goals = ", ".join(f"{each} {value}" for each, value in game.goals(episode.states[-1]).items())
        ending = "The game is over" if episode.is_over else f"The game was stopped after {MAX_STEPS:,} moves"
        _say(f"\n{game.draw(episode.states[-1])}\n\n{ending}: {goals}.")
    return episode.record(game.rulebook.name, sides)


def _last_step(episode: Episode, own: Term) -> str:
    """The latest moves of the roles that had a choice or, with hidden information, the role's move and percepts."""
    joint, legal = episode.moves[-1], episode.game.legal(episode.states[-2])
    if episode.game.has_percepts:
        return f"You play {joint[own]}, and see {' '.join(episode.percepts[-1][own]) or 'nothing'}."
    movers = [role for role in joint if len(legal[role]) > 1] or list(joint)
    return ", ".join(f"{role} plays {joint[role]}" for role in movers) + "."


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.lower().translate(str.maketrans("(),", "   ")).split())


def _say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))))
