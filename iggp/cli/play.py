"""`iggp match` and `iggp play`: games between players, or against a person."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import iggp
from iggp.cli.console import print_table, progress_bar
from iggp.cli.options import Game, Json, Seed
from iggp.runtime.errors import InputError

_Chance = Annotated[bool, Option(help="Whether a role named 'random' moves at random, or is a player.")]
_PLAYERS = "random, minimax, mcts, mcts:simulations=N, mcts:seconds=S, or python:FILE.py:NAME"


def match(
    game: Game,
    player: Annotated[list[str], Option(metavar="P...", help=f"One for each role: {_PLAYERS}.")],
    games: Annotated[int, Option(min=1, help="How many games to play.")] = 100,
    max_steps: Annotated[int, Option(min=1, help="Stop a game after so many moves, as a draw.")] = 1000,
    swap_roles: Annotated[
        bool, Option(help="Whether the players take each role in turn, or keep the roles in their order.")
    ] = True,
    record: Annotated[Path | None, Option(metavar="FILE.jsonl", help="A new file for the games.")] = None,
    chance: _Chance = True,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play games between players, and give each one's share of the points."""
    if record and record.exists():
        raise InputError(f"{record} exists: choose another name for the games")
    loaded = iggp.game(game, chance=chance)
    with progress_bar("Games") as progress:
        result = iggp.match(
            loaded,
            player,
            games=games,
            seed=seed,
            max_steps=max_steps,
            swap_roles=swap_roles,
            progress=progress,
        )
    if as_json:
        standings = [each._asdict() for each in result.standings]
        print(
            json.dumps({"game": game, "games": games, "unfinished": result.unfinished, "players": standings})
        )
    else:
        rows = [
            [*each[:4], f"{each.mean_goal:.1f}", f"{each.points:.1%}", f"{each.low:.1%} to {each.high:.1%}"]
            for each in result.standings
        ]
        print_table(["player", "wins", "draws", "losses", "mean goal", "points", "95% interval"], rows)
        if result.unfinished:
            print(f"{result.unfinished:,} of the games were stopped after {max_steps:,} moves.")
    if record:
        iggp.write_matches(result.records, record)


def play(
    game: Game,
    role: Annotated[str | None, Option(help="Your role.", show_default="the first")] = None,
    opponent: Annotated[
        str | None, Option(metavar="P", help=f"{_PLAYERS}.", show_default="mcts:seconds=1, or else random")
    ] = None,
    chance: _Chance = True,
    seed: Annotated[
        int | None, Option(min=0, help="The same seed gives the same deal.", show_default="new")
    ] = None,
) -> None:
    """Play a game at the terminal."""
    from secrets import randbits

    from iggp.play.terminal import play_at_terminal

    seed = randbits(32) if seed is None else seed
    play_at_terminal(iggp.game(game, chance=chance), role=role, opponent=opponent, seed=seed)
