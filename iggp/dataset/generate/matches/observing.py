"""The labels that recorded matches show by themselves, for a game whose rules nobody has."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from itertools import chain

from gdl import (
    DOES,
    GOAL,
    LEGAL,
    MOVE_TARGETS,
    NEXT,
    ROLE,
    SEES,
    TARGETS,
    TERMINAL,
    TRUE,
    IndexedLists,
    State,
    Term,
)
from iggp.dataset.generate.matches.dealing import Recorded
from iggp.play.records.record import Goals, MatchRecord, TermsOfRoles
from iggp.runtime.errors import InputError

_CHANCE = "random"


class Observations(Recorded):
    """The examples of one game's matches, with the labels that they show.

    Args:
        records: The matches.
        spelling: Gives the name to write for a name of the records. It gets each in one letter case.

    Raises:
        InputError: If a match lacks its roles or its states, or if the matches contradict each other.
    """

    def __init__(self, records: Sequence[MatchRecord], spelling: Callable[[str], str] = str) -> None:
        records = _in_one_form(records, spelling)
        super().__init__(records)
        self.roles = records[0].roles
        self._atom = cache(lambda name, *args: Term(name, args))
        self._labels: dict[str, dict[int, tuple[Term, ...]]] = defaultdict(dict)
        self._witnesses: dict[Hashable, tuple[Hashable, str]] = {}
        for record, states, steps in zip(records, self.states, self.steps, strict=True):
            self._observe_states(record, states)
            self._observe_steps(record, steps)
        self.labelled = {target: list(self._labels[target]) for target in TARGETS if target in self._labels}
        """For each target that the matches show, the indices of the states or steps in which they do."""
        if not self.labelled:
            raise records[0].error(
                "the matches have no move, no goal value and no ending, so they label nothing"
            )

    @property
    def statics(self) -> list[Term]:
        """The atoms that are known to hold in every state, which are those of `role`."""
        return sorted(Term(ROLE[0], [role]) for role in self.roles)

    def positives(self, target: str) -> IndexedLists[Term]:
        """Return a target's atoms in each state or step. One that is not labelled has none, as has any of `next`."""
        examples = self.sample.steps if target in MOVE_TARGETS else self.sample.states
        return IndexedLists.of([self._labels[target].get(number, ()) for number in range(len(examples))])

    def atoms(self) -> list[Term]:
        """Return every atom that is seen to hold, once. Those of `next` are there as atoms of `true`."""
        facts = dict.fromkeys(chain(*self.sample.states))
        moves = dict.fromkeys(
            pair for step in self.sample.steps for pair in zip(self.roles, step.moves, strict=True)
        )
        labels = dict.fromkeys(atom for each in self._labels.values() for atom in chain(*each.values()))
        made = [Term(name, pair) for pair in moves for name in (LEGAL[0], DOES[0])]
        return list(
            dict.fromkeys([*self.statics, *(Term(TRUE[0], [fact]) for fact in facts), *made, *labels])
        )

    def _observe_states(self, record: MatchRecord, states: Sequence[int]) -> None:
        def note(target: str, place: int, atoms: Iterable[Term]) -> None:
            labels = self._labels[target][states[place]] = tuple(atoms)
            where = f"{record.origin} {f'after step {place}' if place else 'at the start'}"
            self._check(target, states[place], labels, where)

        last = len(record.moves)
        for place in range(last + (record.finished is not None)):
            note(TERMINAL[0], place, [Term(TERMINAL[0])] if place == last and record.finished else [])
        for place, legal in enumerate(record.legal):
            note(LEGAL[0], place, self._of_roles(LEGAL[0], legal))
        for place, goals in [*enumerate(record.goal_history), (last, record.goals)]:
            if self._is_whole(goals):
                note(
                    GOAL[0],
                    place,
                    self._of_roles(GOAL[0], [[] if n is None else [Term(str(n))] for n in goals]),
                )

    def _observe_steps(self, record: MatchRecord, steps: Sequence[int]) -> None:
        for place, number in enumerate(steps):
            step, where = self.sample.steps[number], f"{record.origin} in step {place + 1}"
            for role, move, legal in zip(
                self.roles, step.moves, record.legal[place] if record.legal else (), strict=False
            ):
                if move not in legal:
                    raise record.error(
                        f"in step {place + 1}, {move} is not among the legal moves listed for {role}"
                    )
            self._labels[NEXT[0]][number] = ()
            self._check(NEXT[0], (step.state, step.moves), step.successor, where)
            if record.percepts:
                seen = self._labels[SEES[0]][number] = self._of_roles(SEES[0], record.percepts[place])
                self._check(SEES[0], number, seen, where)

    def _check(self, target: str, background: Hashable, labels: Hashable, where: str) -> None:
        """Raise an error if a background has had other labels, since then no rules can give them both."""
        earlier, there = self._witnesses.setdefault((target, background), (labels, where))
        if earlier != labels:
            same = "state and joint move" if target in MOVE_TARGETS else "state"
            raise InputError(
                f"{there} and {where} have the same {same}, but disagree about '{target}': "
                "they are of different games, or their states leave something out"
            )

    def _is_whole(self, goals: Goals) -> bool:
        """Whether each role but chance has a value. If not, the record may just have left one out."""
        pairs = zip(self.roles, goals, strict=False)
        return bool(goals) and all(value is not None or role.lower() == _CHANCE for role, value in pairs)

    def _of_roles(self, relation: str, terms: TermsOfRoles) -> tuple[Term, ...]:
        pairs = zip(self.roles, terms, strict=True)
        return State.of(self._atom(relation, role, term) for role, own in pairs for term in own).facts


def _in_one_form(records: Sequence[MatchRecord], spelling: Callable[[str], str]) -> list[MatchRecord]:
    """The matches with each name in the letter case that it first had, and the roles in the first match's order."""
    first: dict[str, str] = {}

    @cache
    def spelled(term: Term) -> Term:
        return Term(spelling(first.setdefault(term.name.lower(), term.name)), map(spelled, term.args))

    for record in records:
        if not (record.states and record.roles):
            lacking = "states" if record.roles else "roles"
            raise record.error(
                f"it does not list its {lacking}, so it can be used only with its game's rules"
            )
        if {role.lower() for role in record.roles} != {role.lower() for role in records[0].roles}:
            raise record.error(
                f"its roles are not those of {records[0].origin}: {', '.join(records[0].roles)}"
            )
    return [record.rewritten(spelled, records[0].roles) for record in records]
