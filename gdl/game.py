"""A game: a few pure functions over immutable states, computed by whichever engine can."""

import typing
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from os import PathLike
from typing import Any

from gdl.engines import goals
from gdl.engines.circuit.machine import RELATIONS, Machine
from gdl.engines.circuit.stepper import Stepper
from gdl.engines.interpreter import Interpreter
from gdl.errors import Error, GameWarning, LimitError, PlayError, RulesError
from gdl.ground.grounding import ground
from gdl.ground.stratification import check_stratified
from gdl.language import checks, parser
from gdl.language.rulebook import Rulebook
from gdl.language.rules import INIT, LEGAL, ROLE, TARGETS
from gdl.language.terms import Term, in_order
from gdl.play.graph import Graph, Progress, explore
from gdl.play.playouts import Playouts, playouts
from gdl.state import Joint, State, View

Engine = typing.Literal["auto", "circuit", "interpreter"]

_LISTED = 12  # legal moves that an error shows


def load(path: str | PathLike[str], engine: Engine = "auto") -> "Game":
    """The game in a GDL file."""
    return Game(Rulebook(parser.read_text(path), str(path)), engine)


def loads(text: str, name: str = "<text>", engine: Engine = "auto", starts: Iterable[str] = ()) -> "Game":
    """Return the game in a GDL text. `name` stands for the text in messages, and a fault raises a `RulesError`.

    Each of `starts` is a text of `init` facts that makes one start state. Its facts replace the rules' own `init`
    facts of the same name. Any others that the rules have are added to it, with a warning.
    """
    return Game(Rulebook(text, name, starts), engine)


def _start_state(given: Sequence[Term], initial: Iterable[Term]) -> State:
    """The given facts, with those of the rules' `initial` ones whose names they do not use."""
    replaced = {fact.symbol for fact in given}
    return State.of([*given, *(fact for fact in initial if fact.symbol not in replaced)])


class Game:
    """Rules that can be played. Wherever a term is asked for, its KIF text will do, in any letter case.

    With the engine "auto", a game is ground into a circuit if it is small enough, and interpreted if not.
    """

    def __init__(self, rulebook: Rulebook, engine: Engine = "auto") -> None:
        if engine not in typing.get_args(Engine):
            raise Error(f"unknown engine {engine!r}: choose from {', '.join(typing.get_args(Engine))}")
        if rulebook.errors:
            raise rulebook.errors[0]
        for warning in rulebook.warnings:
            warnings.warn(str(warning), GameWarning, stacklevel=3)
        self.rulebook = rulebook
        self.rules = rulebook.rules
        self._interpreter = Interpreter(rulebook)
        self._parsed = lru_cache(2**16)(self._parse)
        self._atom = lru_cache(2**16)(lambda name, *args: Term(name, args))
        with suppress(LimitError):  # then it is the interpreter that finds out, state by state
            check_stratified(self.rules, self.rulebook.choices)

        fixed = self._interpreter.derive((INIT, ROLE))
        facts = [atom.args[0] for atom in fixed if atom.symbol == INIT]
        self.starts = tuple(_start_state(given, facts) for given in rulebook.starts or [()])
        """All the start states."""
        for warning in checks.added_to_starts(rulebook.starts, self.starts, rulebook.name):
            warnings.warn(str(warning), GameWarning, stacklevel=3)
        self.initial = self.starts[0]
        self.roles = self._roles([atom.args[0] for atom in fixed if atom.symbol == ROLE])
        """In the order in which the rules declare them."""
        self.machine = None if engine == "interpreter" else self._machine(engine)
        """The circuit, for work on batches of states. None if the game is interpreted."""
        self._stepper = self.machine and Stepper(self.machine)

    @property
    def engine(self) -> Engine:
        return "circuit" if self.machine else "interpreter"

    @cached_property
    def statics(self) -> tuple[Term, ...]:
        """Every true atom of every relation that depends on neither `true` nor `does`, sorted.

        A relation that is too large to list is left out, with a warning.
        """
        if unlisted := self._interpreter.too_large(self.rulebook.static):
            warnings.warn(
                f"the statics leave out {', '.join(f'{name}/{arity}' for name, arity in unlisted)}, as too large "
                "to list: labels still follow the whole rules, but a learner must do without",
                GameWarning,
                stacklevel=3,
            )
        return self._interpreter.derive(tuple(sorted(self.rulebook.static.difference(unlisted))))

    def term(self, text: str) -> Term:
        """The ground term that some KIF spells, in the game's own letter case."""
        if not isinstance(text, str):
            raise PlayError(f"expected a term or its KIF text, not {text!r}")
        return self._parsed(text)

    def state(self, facts: Iterable[str] | str) -> State:
        """The state with these facts, whether or not play can reach it. One text may hold them all."""
        if isinstance(facts, str):
            facts = [sentence.term for sentence in parser.parse(facts, "<state>")]
        return State.of(map(self._parsed, facts))

    def legal(self, state: State) -> dict[Term, tuple[Term, ...]]:
        """Each role's legal moves, sorted."""
        return self.view(state).legal.copy()

    def is_terminal(self, state: State) -> bool:
        return self.view(state).terminal

    def goals(self, state: State) -> dict[Term, int]:
        """The goal value of each role that has one. Several for one role are an error."""
        found = {}
        for role in self.roles:
            atoms = self.view(state).goal_atoms(role)
            if len(atoms) > 1:
                values = ", ".join(atom.args[1] for atom in atoms)
                raise PlayError(f"{role} has several goal values ({values}) in the state {state}")
            if atoms:
                found[role] = goals.goal_value(atoms[0])
        return found

    def next(self, state: State, moves: Joint) -> State:
        """The state after each role makes its move, which must be legal."""
        legal = self.view(state).legal
        if self._stepper and state.code is not None and len(moves) == len(legal):
            after = self._stepper.step(state.code, moves, must_be_legal=True)
            if after is not None:
                after.owner = self
                return after
        joint = self._joint(moves)
        for role, options in legal.items():
            if joint.get(role) not in options:
                fault = (
                    f"{joint[role]} is not legal for {role}" if role in joint else f"{role} is given no move"
                )
                listed = " ".join(options[:_LISTED] + ("...",) * (len(options) > _LISTED))
                raise PlayError(f"{fault}; its legal moves are: {listed or 'none'}")
        return self._successor(state, joint)

    def derive(self, target: str, state: State, moves: Joint | None = None) -> tuple[Term, ...]:
        """All the true atoms of `goal`, `legal`, `next` or `terminal`, sorted. Moves may be illegal or missing."""
        if target not in TARGETS:
            raise Error(f"unknown target {target!r}: choose from {', '.join(TARGETS)}")
        if target == "next":
            return tuple(
                [self._atom(target, fact) for fact in self._successor(state, self._joint(moves or {}))]
            )
        legal, terminal, others = self.view(state)
        if target == "terminal":
            return (self._atom(target),) * terminal
        atoms = [atom for atom in others if atom.name == target]
        if target == "legal":
            atoms += [self._atom(target, role, move) for role, options in legal.items() for move in options]
        return in_order(atoms)

    def view(self, state: State) -> View:
        """All that the rules say of a state before anybody moves. It is computed once, and must not be changed."""
        if state.owner is not self:
            state.owner = state.code = None
            if not (self._stepper and self._stepper.look(state)):
                state.view = self._interpreter.view(state, self.roles)
            state.owner = self
        return state.view

    def playouts(self, count: int, seed: int = 0, max_steps: int = 1000) -> Playouts:
        """Play uniformly random games, from each start state in turn."""
        return playouts(self, count, seed, max_steps)

    def graph(self, max_states: int | None = None, progress: Progress | None = None) -> Graph:
        """Every state that play can reach, and every joint move between them.

        It is refused past `max_states`, or before it outgrows the free memory. `progress` is told how many
        states are done, and how many have been found.
        """
        return explore(self, max_states, progress)

    def __repr__(self) -> str:
        return f"<Game {self.rulebook.name}: roles {' '.join(self.roles)}, on the {self.engine}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.rulebook, self.engine)

    def _machine(self, engine: Engine) -> Machine | None:
        try:
            return Machine(ground(self.rules, self.rulebook.choices, RELATIONS, is_game=True), self.roles)
        except LimitError as error:
            message = f"{self.rulebook.name} is too large for the circuit engine: {error}"
            if engine == "circuit":
                raise LimitError(message) from None
            warnings.warn(
                f"{message}. It runs on the interpreter, which is far slower.", GameWarning, stacklevel=4
            )
            return None

    def _roles(self, declared: list[Term]) -> tuple[Term, ...]:
        """The roles in the order of the text. If none is declared, they are those that `legal` names."""
        relation = ROLE if declared else LEGAL
        named = [rule.head.args[0] for rule in self.rules if rule.head.symbol == relation]
        ground_names = [role for role in named if not role.variables()]
        if declared:
            return tuple(dict.fromkeys([role for role in ground_names if role in declared] + declared))
        if len(ground_names) < len(named):
            ground_names += self._interpreter.movers(self.starts)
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

    def _successor(self, state: State, joint: dict[Term, Term]) -> State:
        if self._stepper:
            self.view(state)
            after = None if state.code is None else self._stepper.step(state.code, joint, must_be_legal=False)
            if after is not None:
                after.owner = self
                return after
        return self._interpreter.successor(state, joint)
