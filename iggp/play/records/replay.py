"""Playing a recorded match again by a game's rules, and checking all that the record says on the way."""

from collections.abc import Iterable, Sequence

from gdl import Game, PlayError, State, Term
from iggp.play.records.record import Goals, MatchRecord, TermsOfRoles
from iggp.runtime.errors import InputError

_LISTED = 5  # terms that an error shows


def replay(game: Game, records: Iterable[MatchRecord]) -> list[MatchRecord]:
    """Play some matches again, and check their states, moves, percepts, goal values and endings against the rules.

    Args:
        game: The game that they are matches of.
        records: The matches. One with no states begins in the game's first start state.

    Returns:
        Each match with its roles, states, moves, goal values and ending as the rules order and spell them.

    Raises:
        InputError: For the first thing in which a record and the rules disagree. It names the record and the step.
    """
    return list(map(_Referee(game).replay, records))


class _Referee:
    """Checks records against one game."""

    def __init__(self, game: Game) -> None:
        self._game, self._spelled = game, game.term

    def replay(self, record: MatchRecord) -> MatchRecord:
        game = self._game
        roles = list(map(self._spelled, record.roles)) or list(game.roles)
        if set(roles) != set(game.roles):
            raise record.error(
                f"its roles are {', '.join(roles)}, and the rules' are {', '.join(game.roles)}"
            )
        record.check_width(len(roles))
        states, moves, where = [self._start(record)], [], "at the start"
        try:
            self._check_state(record, roles, 0, states[0])
            for step, made in enumerate(record.moves, 1):
                where, joint = f"in step {step}", dict(zip(roles, map(self._spelled, made), strict=True))
                if game.is_terminal(before := states[-1]):
                    raise InputError("the record goes on, but by the rules the game is over")
                states.append(game.next(before, joint))
                moves.append(tuple(joint[role] for role in game.roles))
                if record.percepts:
                    self._compare_by_role(
                        "percepts", roles, record.percepts[step - 1], game.percepts(before, joint)
                    )
                where = f"after step {step}"
                self._check_state(record, roles, step, states[-1])
            self._check_goals(roles, record.goals, states[-1])
            if (is_over := game.is_terminal(states[-1])) != record.finished and record.finished is not None:
                said = "is finished, but by the rules the game is not over"
                raise InputError(
                    f"the match {'is unfinished, but by the rules the game is over' if is_over else said}"
                )
        except (InputError, PlayError) as error:
            raise record.error(f"{where}, {error}") from None
        order = [roles.index(role) for role in game.roles]
        return MatchRecord(
            moves=moves,
            roles=game.roles,
            states=states,
            game=record.game,
            origin=record.origin,
            players=[record.players[place] for place in order if record.players],
            goals=[record.goals[place] for place in order if record.goals],
            finished=is_over,
        )

    def _start(self, record: MatchRecord) -> State:
        """The start state that is most like the record's first."""
        first = set(map(self._spelled, record.states[0] if record.states else self._game.initial))
        return min(self._game.starts, key=lambda start: len(first.symmetric_difference(start)))

    def _check_state(self, record: MatchRecord, roles: Sequence[Term], number: int, state: State) -> None:
        if record.states:
            self._compare("the state differs", record.states[number], state)
        if number < len(record.legal):
            self._compare_by_role("legal moves", roles, record.legal[number], self._game.legal(state))
        if record.goal_history:
            self._check_goals(roles, record.goal_history[number], state)

    def _check_goals(self, roles: Sequence[Term], recorded: Goals, state: State) -> None:
        derived = self._game.derive("goal", state) if recorded else ()
        for role, value in zip(roles, recorded, strict=False):
            values = [atom.args[1] for atom in derived if atom.args[0] == role]
            is_unscored = role == self._game.chance and not values  # servers write 0 for it
            if (
                value is not None
                and not is_unscored
                and str(value) not in (v.lstrip("0") or "0" for v in values)
            ):
                given = " and ".join(values) or "none"
                raise InputError(f"{role} has the goal value {value} in the record, and {given} by the rules")

    def _compare_by_role(
        self, what: str, roles: Sequence[Term], recorded: TermsOfRoles, derived: dict[Term, tuple[Term, ...]]
    ) -> None:
        for role, terms in zip(roles, recorded, strict=True):
            self._compare(f"the {what} of {role} differ", terms, derived[role])

    def _compare(self, fault: str, recorded: Iterable[Term], derived: Iterable[Term]) -> None:
        written, true = set(map(self._spelled, recorded)), set(derived)
        if written != true:
            sides = ("the record has", sorted(written - true)), ("the rules give", sorted(true - written))
            parts = [
                f"only {side} {' '.join(terms[:_LISTED])}{' ...' * (len(terms) > _LISTED)}"
                for side, terms in sides
                if terms
            ]
            raise InputError(f"{fault}: {', and '.join(parts)}")
