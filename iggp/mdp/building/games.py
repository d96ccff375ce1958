"""One role's MDP in a game, against a fixed opponent and fair chance.

The actions of a state are the role's legal moves in sorted order, padded with copies. The reward is the role's
goal value, paid on the move that ends the game. Turns in which it can only pass are part of its previous step.
In a game with hidden information, a state is one of the role's information states.

>>> build("tictactoe").horizon
5
"""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

import gdl
from gdl import NO_GOAL, SEVERAL_GOALS, LimitError, PlayError, memory
from iggp.catalogue import lookup
from iggp.mdp.building import opponents
from iggp.mdp.building.beliefs import MAX_STATES, Budget, expected, find_beliefs
from iggp.mdp.building.dynamics import Dynamics, StateDynamics
from iggp.mdp.building.information import InformationDynamics
from iggp.mdp.building.worlds import find_worlds
from iggp.mdp.table import END, MAX_OUTCOMES, MDP, PERCEPTS, WHOLE_STATE, Provenance
from iggp.play import roles
from iggp.play.minimax.joint_moves import split_joint_moves
from iggp.play.players import Player
from iggp.play.registry import PlayerSpec
from iggp.runtime import arrays, options
from iggp.runtime.arrays import Floats, Ints
from iggp.runtime.errors import InputError
from iggp.runtime.jobs import Progress

_TOP_GOAL = 100.0
_BYTES_A_STATE = 64  # of the graph, for the opponents' strategy and the dynamics
_BYTES_A_CERTAIN_PAIR = 12  # while the next states and the moves are listed
_BYTES_AN_OUTCOME = 32  # the same, in a stochastic MDP
_BYTES_A_REWARD = 15  # with its next state, and the checks of both


def build(
    game: gdl.Game | str | Path,
    role: str | None = None,
    opponent: PlayerSpec | None = None,
    *,
    seed: int = 0,
    start: int = 0,
    shaped: bool = False,
    whole_state: bool = False,
    max_states: int | None = None,
    progress: Progress | None = None,
) -> MDP:
    """Build the MDP of one role in a game.

    Args:
        game: A game, its name, or the path of its rules.
        role: The agent. By default it is the first role that is not chance, which is the role named `random`.
        opponent: How the other players move: a name in `iggp.mdp.registry.OPPONENTS`, "minimax:random=P", or
            anything that `iggp.player` takes. By default it is "minimax", or "random" with hidden information.
        seed: The seed of the "seeded" opponent, or of a player that is given by name.
        start: Which of `game.starts` play starts from.
        shaped: Whether to pay each change in the role's goal value as it happens, and not all at the end.
        whole_state: Whether the agent sees the whole state of a game with hidden information. No opponent does.
        max_states: The most states that the game may have, as in `game.graph`, and the most information states.
            By default those may be 1,000,000.
        progress: A function that is told how the search of the states is going.

    Returns:
        The MDP. Its horizon is its longest path, or None if it has a cycle.

    Raises:
        InputError: If the game, the role or the opponent is unknown, an option is out of range, or the opponent is
            not repeatable or would read what its role cannot know.
        PlayError: If play can reach a state with no legal move, or end without exactly one goal value.
        LimitError: If the game has too many states, or needs more memory than is free.
    """
    game = lookup.loaded(game)
    role = roles.agent(game, None if role is None else game.term(role))
    options.checked("seed", seed, int)
    opponents.find_opponent(game, opponent, seed)  # before the slow search
    view = View(
        game.graph(max_states, progress),
        role,
        opponent,
        seed=seed,
        start=start,
        whole_state=whole_state,
        max_states=max_states,
        progress=progress,
    )
    del view.graph  # to make room for the tables
    return view.mdp(shaped=shaped)


class View:
    """A game's state graph as one role sees it. One view can give MDPs with many different goal values.

    Args:
        graph: The game's state graph, from `game.graph()`.
        role: The agent. By default it is the first role that is not chance.
        opponent: How the other players move, as in `build`.
        seed: The seed of the "seeded" opponent, or of a player that is given by name.
        start: Which of the game's start states play starts from.
        whole_state: Whether the agent sees the whole state of a game with hidden information.
        max_states: The most information states that there may be. By default it is 1,000,000.
        progress: A function that is told how the search of the information states is going.

    Raises:
        InputError: If the role or the opponent is unknown or unsuitable, or an option is out of range.
        PlayError: If play can reach a state with no legal move, or end without exactly one goal value.
        LimitError: If there are too many information states, or the tables do not fit in the free memory.
    """

    @memory.refusing("the game's MDP")
    def __init__(
        self,
        graph: gdl.Graph,
        role: str | None = None,
        opponent: PlayerSpec | None = None,
        *,
        seed: int = 0,
        start: int = 0,
        whole_state: bool = False,
        max_states: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        options.checked("seed", seed, int)
        options.checked("start", start, int)
        options.checked("whole_state", whole_state, bool)
        options.checked("max_states", max_states, options.NonNegative | None)
        if not 0 <= start <= (last := len(graph.starts) - 1):
            raise InputError(f"start is {start}, but the game's start states are 0 to {last}")
        called, strategy = opponents.find_opponent(graph.game, opponent, seed)
        name, first = roles.agent(graph, role), int(graph.starts[start])
        self.graph, self.role = graph, graph.roles.index(name)
        self._source = Provenance(
            "gdl",
            reward_factor=_TOP_GOAL,
            role=str(name),
            opponent=called,
            seed=None if isinstance(opponent, Player) else seed,
            start=start,
            observes=(WHOLE_STATE if whole_state else PERCEPTS) if graph.game.has_percepts else None,
        )
        memory.require(_BYTES_A_STATE * len(graph), f"the MDP of a game of {len(graph):,} states")
        self.goals = _checked_goals(graph, self.role)
        """The role's goal value in each state of the graph, or 0 where it has no single one."""
        if graph.terminal[first]:
            raise PlayError(f"the game is over in its start state: {graph.state(first)}")
        opposition = opponents.Opposition(graph, split_joint_moves(graph, self.role), self.goals, seed)
        self._beliefs: tuple[sparse.csr_array, Ints] | None = None  # with the row of each information state
        with opponents.rewinding(strategy):
            if self._source.observes == PERCEPTS:
                budget = Budget(MAX_STATES if max_states is None else max_states, progress)
                beliefs = find_beliefs(
                    opposition, find_worlds(opposition, strategy, first, budget.limit), budget
                )
                known = InformationDynamics(opposition, beliefs, budget)
                self._beliefs = beliefs.states, known.held
            dynamics = known if self._beliefs else _state_dynamics(opposition, strategy, first)
        self._terminal, first = dynamics.terminal, int(dynamics.reached[0])

        deciding = ~dynamics.passing & ~dynamics.terminal
        if dynamics.passing[first]:  # an opening pass is a step unless it surely leads to one decision
            opening = dynamics.outcomes(dynamics.reached[:1])
            deciding[first] = opening.nnz > 1 or dynamics.terminal[opening.indices[0]]
        self.states: Ints = dynamics.reached[deciding[dynamics.reached]]
        """Each state's index in the graph, or with hidden information its row in `beliefs`, with shape (S,)."""
        self.legal_counts = dynamics.legal_counts[self.states]
        arrivals, self.probabilities = _tabulate(dynamics, self.states, self.legal_counts)
        self.arrivals: Ints = arrivals
        """The same index for where each outcome leads, even if the game ends there: (S, A) or (S, A, K)."""
        self.labels = dynamics.labels(self.states, arrivals.shape[1])

    @property
    def beliefs(self) -> sparse.csr_array | None:
        """The probability of each of the graph's states in each information state, or None if nothing is hidden."""
        return self._beliefs and self._beliefs[0][self._beliefs[1]]

    @memory.refusing("the game's MDP")
    def mdp(self, goals: ArrayLike | None = None, *, shaped: bool = False) -> MDP:
        """Return the role's MDP. The opponent stays the one that was chosen for the rules' goal values.

        Args:
            goals: A goal value for each of the graph's N states, with shape (N,), in place of the rules'. With
                hidden information, each is averaged over the states that the role cannot tell apart.
            shaped: Whether to pay each change in the goal value as it happens, and not all at the end.

        Returns:
            The MDP. Its horizon is its longest path, or None if it has a cycle.

        Raises:
            InputError: If `goals` has the wrong shape, or is not finite.
            LimitError: If the tables do not fit in the free memory.
        """
        goals = self.goals if goals is None else arrays.reals("goals", goals, self.goals.shape)
        memory.require(_BYTES_A_REWARD * self.arrivals.size, _describe(*self.arrivals.shape[:2]))
        if self._beliefs:
            goals = expected(self._beliefs[0], goals)[self._beliefs[1]]
        numbers = np.full(len(goals), END, np.int32)
        numbers[self.states] = np.arange(len(self.states))
        rewards = (goals if shaped else np.where(self._terminal, goals, 0))[self.arrivals]
        if shaped:
            np.subtract(rewards.T, goals[self.states], out=rewards.T)
        tables = numbers[self.arrivals], rewards, self.probabilities
        mdp = MDP(*tables, legal_counts=self.legal_counts, labels=self.labels, source=self._source)
        mdp.horizon = mdp.longest_path
        return mdp


def _state_dynamics(
    opposition: opponents.Opposition, opponent: opponents.Strategy | Player, start: int
) -> Dynamics:
    if isinstance(opponent, Player) and opposition.graph.game.has_percepts:
        raise InputError(
            f"{opponent.name} goes by its role's history, which the state need not hold, so the whole states would "
            "not make an MDP: use the opponent 'random' or 'first' with them"
        )
    weights = (
        opponents.ask(opposition, opponent, start) if isinstance(opponent, Player) else opponent(opposition)
    )
    return StateDynamics(opposition.graph, opposition.joint, weights, start)


def _describe(states: int, actions: int) -> str:
    return f"an MDP of {states:,} states and {actions:,} actions"


def _checked_goals(graph: gdl.Graph, role: int) -> Floats:
    """Return the goal value of `role` in each state, or raise `PlayError` if play can go wrong in one."""
    goals, name, stuck = graph.goals[:, role], graph.roles[role], np.diff(graph.offsets) == 0
    faults = {
        "a role has no legal move, though the game is not over,": ~graph.terminal & stuck,
        f"the game ends with no goal value for {name}": graph.terminal & (goals == NO_GOAL),
        f"the game ends with several goal values for {name}": graph.terminal & (goals == SEVERAL_GOALS),
    }
    for fault, states in faults.items():
        if states.any():
            raise PlayError(f"{fault} in the state {graph.state(int(states.argmax()))}")
    return np.where((goals == NO_GOAL) | (goals == SEVERAL_GOALS), 0.0, goals)


def _tabulate(dynamics: Dynamics, states: Ints, legal_counts: Ints) -> tuple[Ints, Floats | None]:
    """Next states and probabilities, with shape (S, A, K); or, if every step is certain, (S, A) and None."""
    shape = len(states), int(legal_counts.max())
    pairs = shape[0] * shape[1]
    memory.require(_BYTES_A_CERTAIN_PAIR * pairs, _describe(*shape))
    arrivals, probabilities = np.zeros((*shape, 1), np.int32), None
    for block in arrays.blocks(shape):
        counts, outcomes = legal_counts[block, None], dynamics.outcomes(states[block])
        if (width := int(np.diff(outcomes.indptr).max())) > arrivals.shape[2]:
            if pairs * width > MAX_OUTCOMES:
                raise LimitError(f"the stochastic MDP has more than {MAX_OUTCOMES:,} outcomes")
            memory.require(_BYTES_AN_OUTCOME * pairs * width, _describe(*shape))
            spare = (0, 0), (0, 0), (0, width - arrivals.shape[2])
            probabilities = np.pad(np.ones(arrivals.shape) if probabilities is None else probabilities, spare)
            arrivals = np.concatenate([arrivals, arrivals[:, :, :1].repeat(spare[2][1], axis=2)], axis=2)
        rows = counts.cumsum(axis=0) - counts + np.arange(shape[1]) % counts
        targets, chances = _pad(outcomes, arrivals.shape[2])
        arrivals[block] = targets[rows]
        if probabilities is not None:
            probabilities[block] = chances[rows]
    return (arrivals[:, :, 0] if probabilities is None else arrivals), probabilities


def _pad(distributions: sparse.csr_array, width: int) -> tuple[Ints, Floats]:
    """The rows as dense tables of states and probabilities. A spare outcome is the first, with probability 0."""
    real = np.arange(width) < np.diff(distributions.indptr)[:, None]
    places = distributions.indptr[:-1, None] + real * np.arange(width)
    return distributions.indices[places], distributions.data[places] * real
