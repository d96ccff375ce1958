"""Everything that is wrong with a game: first with its text, then with its play.

>>> report = check("(role r) (init s) (<= (legal r go) (true s)) (<= terminal (true end)) (goal r 100)")
>>> print(report.findings[0])
fault: r has no legal move, but the state is not terminal
  after the moves: go
  in the state: (empty)
"""

import typing
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gdl.engines import goals
from gdl.errors import Error, GameWarning, LimitError, PlayError, Position, RulesError, check_counts
from gdl.game import Game
from gdl.ground.stratification import check_stratified
from gdl.language import checks
from gdl.language.parser import Reader
from gdl.language.rulebook import Rulebook
from gdl.language.terms import Term
from gdl.state import State

MAX_STEPS = 5_000
"""A playout that is longer than this is taken never to end."""

_MAX_STATES, _MAX_GATES = 50_000, 2**30  # to visit, and to evaluate in visiting them
_SHOWN = 100  # moves that a finding prints


@dataclass(frozen=True)
class Finding:
    """An error or a warning has a position in the text. A fault has the moves that lead to its state."""

    severity: typing.Literal["error", "warning", "fault"]
    message: str
    position: Position | None = None
    moves: tuple[dict[Term, Term], ...] = ()
    state: State | None = None
    start: int = 0
    """Which of the game's start states the moves begin at."""

    def __str__(self) -> str:
        text = f"{self.severity}: {self.message}"
        if self.state is None:
            return self.position.describe(text) if self.position else text
        moves = " | ".join(" ".join(joint.values()) for joint in self.moves[:_SHOWN]) or "(none)"
        if len(self.moves) > _SHOWN:
            moves += f" | and {len(self.moves) - _SHOWN:,} more"
        start = f" from start state {self.start + 1}" * (self.start > 0)
        return f"{text}\n  after the moves{start}: {moves}\n  in the state: {self.state or '(empty)'}"


@dataclass(frozen=True)
class Report:
    """What `check` found: the errors and warnings in the order of the text, and then the faults of play."""

    findings: tuple[Finding, ...]
    engine: str | None = None
    """What played the game. None if it has errors."""
    playouts: int = 0


def check(
    text: str,
    name: str = "<text>",
    starts: Iterable[str] = (),
    playouts: int = 1000,
    seed: int = 0,
    *,
    chance: bool = True,
) -> Report:
    """Check a game's rules, and if they have no error, look for faults in random playouts.

    Args:
        text: The rules.
        name: What stands for the text in messages.
        starts: A text of `init` facts for each start state, as for `loads`.
        playouts: The most playouts to make. A long or slow game gets fewer.
        seed: What decides their moves.
        chance: Whether a role named `random` moves at random and needs no goal, as in GDL-II.

    Returns:
        A report of every error and warning, and of the shortest case found of each kind of fault.

    Raises:
        LimitError: If the text is too long to read.
        PlayError: If `playouts` or `seed` is not a whole number from 0 up.
    """
    check_counts({"the number of playouts": playouts, "the seed": seed})
    rulebook = Rulebook(text, name, starts, strict=False)
    oddities = [*rulebook.warnings]
    if rulebook.syntax == "kif":
        oddities += checks.mixed_case(Reader().read(text, name))
    if rulebook.syntax != "gamemaster":
        oddities += checks.early_negations(rulebook.rules)
    errors: list[Error] = [*rulebook.errors]
    try:
        if errors:
            safe = [rule for rule in rulebook.rules if not rule.unsafe_variables()]
            check_stratified(safe, rulebook.choices)
        else:
            with warnings.catch_warnings(action="ignore", category=GameWarning):
                game = Game(rulebook, chance=chance)
            oddities += checks.added_to_starts(rulebook.starts, game.starts, name)
    except (RulesError, LimitError) as error:
        errors.append(error)
    found = [Finding("error", error.message, error.position) for error in errors]
    found += [Finding("warning", warning.message, warning.position) for warning in oddities]
    found.sort(key=lambda finding: finding.position or Position(name, 0))
    if errors:
        return Report(tuple(found))
    faults, played = _play(game, playouts, seed)
    return Report((*found, *faults), game.engine, played)


def _play(game: Game, playouts: int, seed: int) -> tuple[list[Finding], int]:
    """The shortest case found of each kind of fault, and how many playouts were made."""
    random = np.random.default_rng(seed)
    budget = min(_MAX_STATES, _MAX_GATES // game.reasoner.step_cost)
    shortest: dict[str, Finding] = {}
    played = 0
    while played < playouts and budget > 0:
        start = played % len(game.starts)
        moves: list[dict[Term, Term]] = []
        for kind, message, state in _faults(game, game.starts[start], random, moves):
            if kind not in shortest or len(moves) < len(shortest[kind].moves):
                shortest[kind] = Finding("fault", message, None, tuple(moves), state, start)
        played += 1
        budget -= len(moves) + 1
    return list(shortest.values()), played


def _faults(
    game: Game, state: State, random: np.random.Generator, moves: list[dict[Term, Term]]
) -> Iterator[tuple[str, str, State]]:
    """The kind, message and state of each fault in one playout. `moves` holds those made so far."""
    seen: dict[State, int] = {}
    try:
        for state, joint in game.reasoner.random_walk(state, random, MAX_STEPS):  # noqa: B020
            if seen.setdefault(state, len(moves)) < len(moves):
                message = f"play can go on for ever: this is the state after {seen[state]} moves again"
                yield "cycle", message, state
            if joint:
                moves.append(joint)
    except LimitError as error:
        yield "limit", f"play cannot go on: {error}", state
        return
    legal, terminal, _ = evaluation = game.reasoner.evaluate(state)
    if not terminal and all(legal.values()):
        yield "endless", f"play never ends, or not within {MAX_STEPS:,} moves", state
    for role in game.roles:
        if not terminal and not legal[role]:
            yield f"stuck {role}", f"{role} has no legal move, but the state is not terminal", state
        if terminal and role != game.chance and (fault := _goal_fault(evaluation.goal_atoms(role))):
            yield f"goal {role} {fault.split()[0]}", f"{role} has {fault} in a terminal state", state


def _goal_fault(atoms: list[Term]) -> str | None:
    if len(atoms) != 1:
        return f"several goal values ({', '.join(a.args[1] for a in atoms)})" if atoms else "no goal value"
    try:
        if 0 <= goals.goal_value(atoms[0]) <= 100:
            return None
    except PlayError:
        pass
    return f"the goal value {atoms[0].args[1]}, which is not a whole number from 0 to 100,"
