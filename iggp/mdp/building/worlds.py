"""All that can happen in a game with hidden information, once the opponents' strategy is fixed.

A *world* is a state of the game, together with all else that the opponents go by. For a player that is its role's
history, so that one state can be many worlds. A *link* is a joint move that can be made in a world. The links that
begin with one move of the agent are equally likely, so every probability is an exact fraction.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from gdl import Graph, LimitError, Term, memory
from iggp.mdp.building.dynamics import list_outcomes, reach
from iggp.mdp.building.opponents import Opposition, Strategy, opposing, uniform
from iggp.play.minimax.joint_moves import JointMoves
from iggp.play.players import InformationState, Player
from iggp.runtime.arrays import Bools, Bytes, Floats, Ints
from iggp.runtime.errors import InputError
from iggp.runtime.graphs import topological_order

_Event: TypeAlias = tuple[Term, tuple[Term, ...], bool]
"""A role's move and percepts in one step, and whether it had a choice."""
_History: TypeAlias = tuple[_Event, ...]

_GAMES_AT_ONCE = 4096
_BYTES_A_LINK = 400  # with its world and the opponents' histories


class Worlds(NamedTuple):
    """The W worlds that play can reach from world 0, and their L links."""

    states: Ints
    """Each world's state in the graph, with shape (W,)."""
    offsets: Ints
    """The links of world w are `offsets[w] : offsets[w + 1]`, with as many for each move of the agent in turn."""
    edges: Ints
    """Each link's edge in the graph, with shape (L,)."""
    targets: Ints
    """The world that each link leads to, with shape (L,)."""


def find_worlds(opposition: Opposition, opponent: Strategy | Player, start: int, limit: int) -> Worlds:
    """Return the worlds from the state `start`. A strategy must draw evenly from the replies that it makes.

    Raises:
        InputError: If the opponent is a player and the game has a cycle, so that the histories have no end.
        LimitError: If a player's histories make more than `limit` worlds, or do not fit in memory.
    """
    if isinstance(opponent, Player):
        return _against_player(opposition, opponent, start, limit)
    joint, weights = opposition.joint, opponent(opposition)
    states = reach(joint, weights, start)
    offsets, edges = _list_edges(_numbered(joint), weights, states)
    numbers = np.zeros(len(joint.counts), np.int32)
    numbers[states] = np.arange(len(states))
    return Worlds(states, offsets, edges, numbers[joint.targets[edges]])


def _against_player(opposition: Opposition, player: Player, start: int, limit: int) -> Worlds:
    """The worlds from `start`, when `player` moves for each opponent by that role's information state.

    It is asked once about each, so that even its random choices say nothing of what the role cannot know.
    """
    graph, joint = opposition.graph, _numbered(opposition.joint)
    if len(topological_order(graph.offsets, graph.targets)[0]) < len(graph):
        raise InputError(
            f"{player.name} goes by its role's history, and play can go round a cycle, so that no table can hold "
            "all its moves: use the opponent 'random' or 'first'"
        )
    places, every_reply = opposing(graph, joint.agent), uniform(opposition)
    layer: list[tuple[int, tuple[_History, ...]]] = [(start, ((),) * len(places))]
    states, counts, links, targets = [start], [np.zeros(1, np.int64)], [], []
    while layer:
        here = np.array([state for state, _ in layer], np.int32)
        memory.require(_BYTES_A_LINK * int(np.diff(graph.offsets)[here].sum()), "the opponents' histories")
        offsets, edges = _list_edges(joint, every_reply, here)
        sources = np.repeat(np.arange(len(layer)), np.diff(offsets))
        for index, place in enumerate(places):
            replies = _replies(graph, player, place, [(state, pasts[index]) for state, pasts in layer])
            is_played = graph.moves[edges, place] == replies[sources]
            sources, edges = sources[is_played], edges[is_played]
        events = zip(
            *(_events(graph, place, edges, joint.counts[here[sources], place] > 1) for place in places),
            strict=True,
        )
        found: dict[tuple[int, tuple[_History, ...]], int] = {}
        for source, state, latest in zip(
            sources.tolist(), graph.targets[edges].tolist(), events, strict=True
        ):
            pasts = tuple((*past, event) for past, event in zip(layer[source][1], latest, strict=True))
            targets.append(len(states) + found.setdefault((state, pasts), len(found)))
        counts.append(np.bincount(sources, minlength=len(layer)))
        links.append(edges)
        layer = list(found)
        states += [state for state, _ in layer]
        if len(states) > limit:
            raise LimitError(f"the opponents have more histories than the limit of {limit:,} states")
    return Worlds(np.array(states), np.concatenate(counts).cumsum(), np.concatenate(links), np.array(targets))


def percepts_on(graph: Graph, place: int, edges: Ints) -> Bytes:
    """Return what the role in a `place` sees on some edges, in the game's numbering and packed by `np.packbits`."""
    reasoner = graph.game.reasoner
    facts, moves, percepts = reasoner.numbering
    width = -(-len(percepts[graph.roles[place]]) // 8) if percepts else 0
    memory.require(len(edges) * width, f"the percepts of {len(edges):,} joint moves")
    seen, count = np.zeros((len(edges), width), np.uint8), min(len(edges), _GAMES_AT_ONCE)
    if not seen.size:
        return seen
    games, holds = reasoner.vector(count), np.zeros((count, len(facts)), np.bool_)
    columns = [facts[fact] for fact in graph.facts]
    numbers = [
        np.array([moves[role][move] for move in own])
        for role, own in zip(graph.roles, graph.actions, strict=True)
    ]
    for first in range(0, len(edges), count):
        batch, moving = np.resize(edges[first:][:count], count), np.arange(count) < len(edges) - first
        holds[:, columns] = graph.features(np.searchsorted(graph.offsets, batch, "right") - 1)
        games.place(holds, moving)
        games.observe()
        actions = np.stack(
            [own[made] for own, made in zip(numbers, graph.moves[batch].T, strict=True)], axis=1
        )
        stepped = games.step(actions, moving, np.zeros(count, np.bool_))
        seen[first:][:count] = np.packbits(stepped.percepts[place][moving], axis=1)
    return seen


def _numbered(joint: JointMoves) -> JointMoves:
    """The same joint moves, with each edge's own number in place of its target."""
    return joint._replace(targets=np.arange(len(joint.targets), dtype=np.int32))


def _list_edges(numbered: JointMoves, weights: Floats, states: Ints) -> tuple[Ints, Ints]:
    """The edges from some states that have a reply of positive weight, after the offsets of each state's."""
    offsets, edges, _ = list_outcomes(numbered, weights, states)
    return offsets[np.append(0, numbered.counts[states, numbered.agent].cumsum())], edges


def _replies(graph: Graph, player: Player, place: int, worlds: list[tuple[int, _History]]) -> Ints:
    """The player's move in each state and history, as an index into its role's actions, or -1 at an end."""
    role, actions = graph.roles[place], graph.actions[place]
    legal = {
        state: tuple(
            actions[move] for move in np.unique(graph.moves[slice(*graph.offsets[state:][:2]), place])
        )
        for state in {state for state, _ in worlds}
    }
    known = [
        InformationState(legal[state], tuple(step[:2] for step in past), tuple(step[2] for step in past))
        for state, past in worlds
    ]
    asked = [each for each in dict.fromkeys(known) if each.legal]
    numbers = {move: number for number, move in enumerate(actions)}
    answers = dict(zip(asked, map(numbers.__getitem__, player.moves(graph.game, asked, role)), strict=True))
    return np.array([answers.get(each, -1) for each in known])


def _events(graph: Graph, place: int, edges: Ints, had_choice: Bools) -> list[_Event]:
    """What happens to the role in a `place` on each of some edges."""
    percepts, seen = (
        graph.game.reasoner.numbering.percepts.get(graph.roles[place]),
        percepts_on(graph, place, edges),
    )
    return [
        (graph.actions[place][move], percepts.held(np.unpackbits(row)) if percepts else (), chose)
        for move, row, chose in zip(
            graph.moves[edges, place].tolist(), seen, had_choice.tolist(), strict=True
        )
    ]
