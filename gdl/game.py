"""A game: a few pure functions over immutable states, computed by whichever engine can."""

import typing
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from os import PathLike
from typing import Any

from gdl.engines import goals
from gdl.engines.circuit.propnet import RELATIONS, Propnet
from gdl.engines.circuit.reasoner import CircuitReasoner
from gdl.engines.interpreter import Interpreter, Solver, given
from gdl.engines.reasoner import Reasoner
from gdl.errors import Error, GameWarning, LimitError, PlayError, RulesError
from gdl.ground.grounding import ground
from gdl.ground.stratification import check_stratified
from gdl.language import checks, parser
from gdl.language.rulebook import Rulebook
from gdl.language.rules import INIT, LEGAL, NEXT, ROLE, SEES, STATE_TARGETS, TARGETS
from gdl.language.terms import Symbol, Term, cached_atom
from gdl.play.board import Board, find_board
from gdl.play.graph import Progress, StateGraph, explore
from gdl.play.playouts import Playouts, playouts
from gdl.play.vector import VectorGame
from gdl.state import Joint, State

Engine = typing.Literal["auto", "circuit", "interpreter"]

_CHANCE = "random"
_LISTED = 12  # legal moves that an error shows


def load(path: str | PathLike[str], engine: Engine = "auto", *, chance: bool = True) -> "Game":
    """Return the game in a GDL file.

    Args:
        path: The file, in KIF, in infix, Prolog or ASP syntax, or in Gamemaster's dialect.
        engine: "circuit", "interpreter", or "auto" for the circuit unless the game is too large for it.
        chance: Whether a role named `random` moves at random, as in GDL-II. If not, it is a player like any other.

    Raises:
        RulesError: If the text is not a game.
        LimitError: If it passes a limit, or is too large for the circuit and that was asked for.
        OSError: If the file cannot be read.
    """
    return Game(Rulebook(parser.read_text(path), str(path)), engine, chance=chance)


def loads(
    text: str,
    name: str = "<text>",
    engine: Engine = "auto",
    starts: Iterable[str] = (),
    *,
    chance: bool = True,
) -> "Game":
    """Return the game in a GDL text.

    Args:
        text: The rules, in any syntax that `load` reads.
        name: What stands for the text in messages.
        engine: "circuit", "interpreter", or "auto" for the circuit unless the game is too large for it.
        starts: A text of `init` facts for each start state. Its facts replace the rules' own `init` facts of the
            same name. Any others that the rules have are added to it, with a warning.
        chance: Whether a role named `random` moves at random, as in GDL-II. If not, it is a player like any other.

    Raises:
        RulesError: If the text is not a game.
        LimitError: If it passes a limit, or is too large for the circuit and that was asked for.
    """
    return Game(Rulebook(text, name, starts), engine, chance=chance)


def _start_state(facts: Sequence[Term], initial: Iterable[Term]) -> State:
    """The given facts, with those of the rules' `initial` ones whose names they do not use."""
    replaced = {fact.symbol for fact in facts}
    return State.of([*facts, *(fact for fact in initial if fact.symbol not in replaced)])


@dataclass(frozen=True, eq=False, repr=False)
class Graph(StateGraph):
    """A game's reachable states and the joint moves between them, as `StateGraph` describes, with the game itself."""

    game: "Game"


class Game:
    """Rules that can be played. Wherever a term is asked for, its KIF text will do, in any letter case.

    Args:
        rulebook: The rules.
        engine: "circuit", "interpreter", or "auto" for the circuit unless the game is too large for it.
        chance: Whether a role named `random` moves at random, as in GDL-II. If not, it is a player like any other.

    Raises:
        RulesError: If the rules have no meaning as a game.
        LimitError: If they pass a limit, or are too large for the circuit and that was asked for.
        Error: If there is no such engine.
    """

    def __init__(self, rulebook: Rulebook, engine: Engine = "auto", *, chance: bool = True) -> None:
        if engine not in typing.get_args(Engine):
            raise Error(f"unknown engine {engine!r}: choose from {', '.join(typing.get_args(Engine))}")
        if rulebook.errors:
            raise rulebook.errors[0]
        for warning in rulebook.warnings:
            warnings.warn(str(warning), GameWarning, stacklevel=3)
        self.rulebook = rulebook
        """The text of the rules, with what was found in reading it."""
        self.rules = rulebook.rules
        """The rules and facts, as in the rulebook."""
        self._solver = Solver(self.rules, rulebook.name)
        self._parsed = lru_cache(2**16)(self._parse)
        with suppress(LimitError):  # then it is the interpreter that finds out, state by state
            check_stratified(self.rules, self.rulebook.choices)

        fixed = self._solver.derive((INIT, ROLE))
        facts = [atom.args[0] for atom in fixed if atom.symbol == INIT]
        self.starts = tuple(_start_state(start, facts) for start in rulebook.starts or [()])
        """All the start states."""
        for warning in checks.added_to_starts(rulebook.starts, self.starts, rulebook.name):
            warnings.warn(str(warning), GameWarning, stacklevel=3)
        self.initial = self.starts[0]
        """The first start state."""
        self.roles = self._roles([atom.args[0] for atom in fixed if atom.symbol == ROLE])
        """The roles, in the order in which the rules declare them."""
        self.chance = next((role for role in self.roles if chance and role.lower() == _CHANCE), None)
        """The role that takes each of its legal moves with equal probability, or None if there is none."""
        self.has_percepts = SEES[0] in rulebook.targets
        """Whether the rules define `sees`. If they do, a role knows only the start, its own moves and its percepts."""
        self.reasoner = self._reasoner(engine)
        """The engine, set up for this game. It has the operations on batches of states."""
        self.engine = self.reasoner.engine
        """The name of the engine that the game runs on: "circuit" or "interpreter"."""

    @cached_property
    def statics(self) -> tuple[Term, ...]:
        """Every true atom of every relation that depends on neither `true` nor `does`, sorted.

        A relation that is too large to list is left out, with a warning.
        """
        if unlisted := self._solver.too_large(self.rulebook.static):
            warnings.warn(
                f"the statics leave out {', '.join(f'{name}/{arity}' for name, arity in unlisted)}, as too large "
                "to list: labels still follow the whole rules, but a learner must do without",
                GameWarning,
                stacklevel=3,
            )
        return self._solver.derive(tuple(sorted(self.rulebook.static.difference(unlisted))))

    def term(self, text: str) -> Term:
        """Return the ground term that some KIF text spells, in the game's own letter case.

        Raises:
            RulesError: If the text is not one term.
            PlayError: If it has a variable, or is not a string.
        """
        if not isinstance(text, str):
            raise PlayError(f"expected a term or its KIF text, not {text!r}")
        return self._parsed(text)

    def state(self, facts: Iterable[str] | str) -> State:
        """Return the state with some facts, whether or not play can reach it.

        Args:
            facts: The facts, or one text that holds them all.

        Raises:
            RulesError: If a text is not KIF.
            PlayError: If a fact has a variable.
        """
        if isinstance(facts, str):
            facts = [sentence.term for sentence in parser.parse(facts, "<state>")]
        return State.of(map(self._parsed, facts))

    def legal(self, state: State) -> dict[Term, tuple[Term, ...]]:
        """Return each role's legal moves in a state, sorted."""
        (legal, _, _), _, _ = self.reasoner.cache.get(id(state)) or self.reasoner.remember(
            state
        )  # saves a call
        return legal.copy()

    def is_terminal(self, state: State) -> bool:
        """Return whether the game is over in a state."""
        (_, terminal, _), _, _ = self.reasoner.cache.get(id(state)) or self.reasoner.remember(state)
        return terminal

    def goals(self, state: State) -> dict[Term, int]:
        """Return the goal value of each role that has one in a state.

        Raises:
            PlayError: If a role has several values, or one that is not a whole number.
        """
        found, evaluation = {}, self.reasoner.evaluate(state)
        for role in self.roles:
            atoms = evaluation.goal_atoms(role)
            if len(atoms) > 1:
                values = ", ".join(atom.args[1] for atom in atoms)
                raise PlayError(f"{role} has several goal values ({values}) in the state {state}")
            if atoms:
                found[role] = goals.goal_value(atoms[0])
        return found

    def next(self, state: State, moves: Joint) -> State:
        """Return the state that follows a joint move.

        Args:
            state: The state in which the roles move.
            moves: A move for each role.

        Raises:
            PlayError: If a role is unknown or has no move, or if a move is not legal.
        """
        if (after := self.reasoner.legal_successor(state, moves)) is not None:
            return after
        joint = self._joint(moves)
        for role, options in self.legal(state).items():
            if (move := joint.get(role)) not in options:
                fault = f"{move} is not legal for {role}" if move else f"{role} is given no move"
                listed = " ".join(options[:_LISTED] + ("...",) * (len(options) > _LISTED))
                raise PlayError(f"{fault}; its legal moves are: {listed or 'none'}")
        return self.reasoner.successor(state, joint)

    def percepts(self, state: State, moves: Joint) -> dict[Term, tuple[Term, ...]]:
        """Return what each role sees when a joint move is made in a state, sorted.

        In a game without `sees` no role has any percepts, since each is taken to know the whole state.

        Args:
            state: The state in which the roles move.
            moves: The moves of any of the roles. They need not be legal.

        Raises:
            PlayError: If a role is unknown.
        """
        atoms = self.derive(SEES[0], state, moves)
        return {role: tuple([atom.args[1] for atom in atoms if atom.args[0] == role]) for role in self.roles}

    def derive(self, target: str, state: State, moves: Joint | None = None) -> tuple[Term, ...]:
        """Return all the true atoms of a target, sorted.

        Args:
            target: "goal", "legal", "next", "terminal" or "sees".
            state: Any state.
            moves: For "next" and "sees", the moves of any of the roles. They need not be legal.

        Raises:
            Error: If the target or a role is unknown.
        """
        if target not in TARGETS:
            raise Error(f"unknown target {target!r}: choose from {', '.join(TARGETS)}")
        if target in STATE_TARGETS:
            return self.reasoner.evaluate(state).atoms(target)
        joint = self._joint(moves or {})
        if target == NEXT[0]:
            return tuple([cached_atom(target, fact) for fact in self.reasoner.successor(state, joint)])
        return self.reasoner.sees(state, joint)

    def possible_atoms(self, relation: Symbol) -> list[Term]:
        """Return the ground atoms of `true`, `does` or a target that play can make true, and perhaps more.

        Raises:
            LimitError: If the game runs on the interpreter, which does not ground it.
        """
        return self.reasoner.propnet().atoms(relation)

    def playouts(
        self, count: int, seed: int = 0, max_steps: int = 1000, *, states: Iterable[State] | None = None
    ) -> Playouts:
        """Play uniformly random games.

        Args:
            count: How many games to play.
            seed: What decides the moves. The two engines draw different ones from it.
            max_steps: The most joint moves in one game.
            states: The states to begin from, each in turn. By default they are the start states.

        Returns:
            Each game's length and goal values, and whether it reached a terminal state.

        Raises:
            PlayError: If an argument is not a whole number from 0 up, or a goal value does not fit in 16 bits.
        """
        return playouts(
            self.reasoner, self.starts if states is None else list(states), count, seed, max_steps
        )

    def vector(self, count: int, *, seed: int | None = 0, max_steps: int | None = None) -> VectorGame:
        """Return many games that are stepped at once. Call its `reset` to begin.

        Args:
            count: How many games.
            seed: What decides the moves of chance and the start states, or None for fresh randomness.
            max_steps: The number of joint moves after which a game is truncated, or None for no limit.

        Raises:
            PlayError: If an argument is out of range.
            LimitError: If the game's facts or moves are too many to number, or the games do not fit in memory.
        """
        return VectorGame(self.reasoner, count, seed, max_steps)

    @cached_property
    def board(self) -> Board | None:
        """The board that the game's facts form, or None if they form none or are too many to list."""
        with suppress(LimitError):
            return find_board(self.reasoner.numbering.facts.terms, self.initial)
        return None

    def draw(self, state: Iterable[Term]) -> str:
        """Return a state as text: its board and then its other facts, or with no board one fact to a line."""
        return self.board.draw(state) if self.board else "\n".join(state)

    def graph(self, max_states: int | None = None, progress: Progress | None = None) -> Graph:
        """Return every state that play can reach, and every joint move between them.

        Args:
            max_states: The most states to allow. The default is 20,000,000, or 20,000 on the interpreter.
            progress: Is called now and then with how many states are done, and how many have been found.

        Raises:
            LimitError: If the graph has too many states or joint moves, or would outgrow the free memory.
            PlayError: If `max_states` is not a whole number from 0 up, or a goal value does not fit in 16 bits.
        """
        return Graph(**vars(explore(self.reasoner, max_states, progress)), game=self)

    def __repr__(self) -> str:
        return f"<Game {self.rulebook.name}: roles {' '.join(self.roles)}, on the {self.engine}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Game, chance=self.chance is not None), (self.rulebook, self.engine)

    def _reasoner(self, engine: Engine) -> Reasoner:
        """Set up the engine that was asked for. With "auto" it is the circuit, unless the game is too large."""
        interpreter = Interpreter(self._solver, self.roles, self.starts, self.chance)
        if engine == "interpreter":
            return interpreter
        try:
            program = ground(self.rules, self.rulebook.choices, RELATIONS, is_game=True)
            return CircuitReasoner(Propnet(program, self.roles), interpreter)
        except LimitError as error:
            message = f"{self.rulebook.name} is too large for the circuit engine: {error}"
            if engine == "circuit":
                raise LimitError(message) from None
            message += ". It runs on the interpreter, which is far slower."
            warnings.warn(message, GameWarning, stacklevel=4)
            return interpreter

    def _roles(self, declared: list[Term]) -> tuple[Term, ...]:
        """The roles in the order of the text. If none is declared, they are those that `legal` names."""
        relation = ROLE if declared else LEGAL
        named = [rule.head.args[0] for rule in self.rules if rule.head.symbol == relation]
        ground_names = [role for role in named if not role.variables()]
        if declared:
            return tuple(dict.fromkeys([role for role in ground_names if role in declared] + declared))
        if len(ground_names) < len(named):
            atoms = (atom for start in self.starts for atom in self._solver.derive((LEGAL,), given(start)))
            ground_names += [atom.args[0] for atom in atoms]
        if not ground_names:
            raise RulesError(f"{self.rulebook.name} has no role: declare one with (role NAME)")
        return tuple(dict.fromkeys(ground_names))

    def _parse(self, text: str) -> Term:
        term = text if isinstance(text, Term) else parser.term(text)
        if term.variables():
            raise PlayError(f"expected a term with no variables, not {term}")
        return self.rulebook.respell(term)

    def _joint(self, moves: Joint) -> dict[Term, Term]:
        joint = {self.term(role): self.term(move) for role, move in moves.items()}
        for role in joint:
            if role not in self.roles:
                raise PlayError(f"unknown role {role}: choose from {', '.join(self.roles)}")
        if len(joint) < len(moves):
            raise PlayError("a role is given two moves")
        return joint
