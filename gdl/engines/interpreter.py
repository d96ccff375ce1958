"""The plain engine: clingo, run on the facts of one state at a time.

It plays the games that are too large to ground and the states that the circuit has no wires for. It shares none
of the circuit's splitting or grounding, so it is also the circuit's check.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from gdl.errors import LimitError, RulesError
from gdl.ground.asp import client, text
from gdl.ground.rewrite.demand import on_demand
from gdl.ground.rewrite.estimates import Estimator
from gdl.language.dependencies import dependents, reachable, reads
from gdl.language.domains import domains
from gdl.language.rulebook import Rulebook
from gdl.language.rules import GOAL, LEGAL, NEXT, TERMINAL, Rule
from gdl.language.terms import Symbol, Term, in_order
from gdl.state import State, View

HUGE = 50_000
"""A relation that could have more atoms than this is computed only for the arguments asked about."""

LIMITS = client.Limits()
UNBOUNDED_LIMITS = client.Limits(seconds=5)
"""For rules whose terms might grow for ever."""

LISTED_BYTES = 32 * 2**20
"""The most that the ground rules of a static relation may take if it is to be listed: about 1.8 million atoms."""
_SURELY_LISTED = 1_000_000  # atoms


class Interpreter:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._programs: dict[tuple[Symbol, ...], str] = {}

    def view(self, state: State, roles: Sequence[Term]) -> View:
        atoms = self.derive((GOAL, LEGAL, TERMINAL), given(state, {}))
        legal = {
            role: tuple(a.args[1] for a in atoms if a.symbol == LEGAL and a.args[0] == role) for role in roles
        }
        others = tuple(a for a in atoms if a.symbol == GOAL or (a.symbol == LEGAL and a.args[0] not in legal))
        return View(legal, TERMINAL[0] in atoms, others)

    def successor(self, state: State, moves: Mapping[Term, Term]) -> State:
        return State(tuple(atom.args[0] for atom in self.derive((NEXT,), given(state, moves))))

    def movers(self, states: Iterable[State]) -> list[Term]:
        """Whoever `legal` names in these states."""
        return [atom.args[0] for state in states for atom in self.derive((LEGAL,), given(state, {}))]

    def derive(self, relations: tuple[Symbol, ...], atoms: Iterable[Term] = ()) -> tuple[Term, ...]:
        """The atoms of the relations that follow from the given ones, sorted."""
        if relations not in self._programs:
            rules = on_demand(self._rulebook.rules, relations, lambda r: self._estimator.capacity(r) > HUGE)
            self._programs[relations] = text.program(rules) + text.show(relations)
        try:
            models = client.solve(self._programs[relations] + text.program(map(Rule, atoms)), self._limits)
            if len(models) != 1:
                raise RulesError(
                    f"{self._rulebook.name}: negation is not stratified, so the rules have no one meaning"
                )
            return in_order(map(text.Decoder(), models[0]))
        except LimitError as error:
            cause = ": its terms may grow without bound" if self._limits is UNBOUNDED_LIMITS else ""
            raise LimitError(f"{self._rulebook.name}: {error}{cause}") from None

    def too_large(self, relations: Iterable[Symbol]) -> list[Symbol]:
        """Return those of some static relations whose atoms are too many to list, sorted.

        The estimates err on the large side, so a relation that they suspect is ground until it passes the limit.
        """
        rules = self._rulebook.rules
        derived = {rule.head.symbol for rule in rules if rule.body}
        suspects = dependents(rules, [r for r in derived if self._estimator.capacity(r) > _SURELY_LISTED])
        edges = reads(rules)
        found: list[Symbol] = []
        for relation in sorted(
            suspects.intersection(relations), key=lambda r: (len(reachable(edges, [r])), r)
        ):
            # What it reads was tried before it, and is computed in full unless that proved too large.
            program = text.program(on_demand(rules, [relation], found.__contains__)) + text.show(())
            try:
                client.ground(program, self._limits._replace(size=LISTED_BYTES))
            except LimitError:
                found.append(relation)
        return sorted(found)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(domains(self._rulebook.rules), {})

    @cached_property
    def _limits(self) -> client.Limits:
        return UNBOUNDED_LIMITS if self._estimator.is_unbounded() else LIMITS


def given(state: State, moves: Mapping[Term, Term]) -> list[Term]:
    """The `true` atoms of a state, and the `does` atoms of some moves."""
    return [Term("true", [fact]) for fact in state] + [Term("does", pair) for pair in moves.items()]
