"""Clauses as Prolog, to be read from left to right. Exceptions become helpers, and each helper is defined once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

import gdl
from gdl import Symbol, Term
from iggp.ilp.learners.builtin.clauses import ANY, EQUAL, Body, Clause, Literal
from iggp.ilp.learners.builtin.world import World
from iggp.ilp.programs.reading.syntax import format_rule


def program_text(world: World, theories: Mapping[Symbol, Sequence[Clause]]) -> str:
    """The clauses of each sub-target, and then those of the helpers."""
    printer = _Printer(world)
    blocks = [
        [printer.clause(name, _variables(arity), arity, each) for each in clauses]
        for (name, arity), clauses in theories.items()
    ]
    return "\n".join("".join(sorted(block)) for block in (*blocks, *printer.helpers) if block)


def _variables(arity: int) -> list[int]:
    return [~variable for variable in range(arity)]


class _Printer:
    def __init__(self, world: World) -> None:
        self.world, self.constants = world, list(world.numbers)
        self.helpers: list[list[str]] = []
        self.names: dict[object, str] = {}
        self.taken = set(world.vocabulary.spellings)
        self.blanks = count()

    def clause(self, name: str, head: Sequence[int], arity: int, clause: Clause) -> str:
        """A clause under a head that has some of the sub-target's `arity` variables."""
        body = self._reading_order(clause.body, arity)
        literals = [
            gdl.Literal(self._atom(self._name(r), args), sign != (r == EQUAL)) for r, args, sign in body
        ]
        if clause.exceptions:
            literals.append(gdl.Literal(self._exception(clause.exceptions, arity), positive=False))
        return _text(gdl.Rule(self._atom(name, head), tuple(literals)))

    def _reading_order(self, body: Body, arity: int) -> list[Literal]:
        """Positive literals first, each joined to those before if it can be, and the state before statics."""
        waiting, order, bound = list(body), [], set(_variables(arity))

        def rank(literal: Literal) -> tuple[bool, ...]:
            is_loose = bound.isdisjoint(literal.args) and bool(literal.variables())
            return not literal.positive, is_loose, self.world.is_static(literal.relation)

        while waiting:
            order.append(min(waiting, key=rank))
            waiting.remove(order[-1])
            bound.update(order[-1].variables())
        return order

    def _exception(self, clauses: Sequence[Clause], arity: int) -> Term:
        read = {arg for clause in clauses for literal in clause.literals() for arg in literal.args}
        head, key = (
            [variable for variable in _variables(arity) if variable in read],
            (frozenset(clauses), arity),
        )
        if key not in self.names:
            name, block = self._declare(key, (f"exception_{number}" for number in count(1)))
            block += [self.clause(name, head, arity, each) for each in clauses]
        return self._atom(self.names[key], head)

    def _name(self, number: int) -> str:
        relation = self.world.relations[number]
        if relation.definition is not None and number not in self.names:
            name, block = self._declare(
                number, chain([relation.name], (f"{relation.name}_{n}" for n in count(2)))
            )
            head, bodies = _variables(relation.arity), relation.definition
            block += [self.clause(name, head, 0, Clause(body)) for body in bodies]
            block += [self.clause(name, fact, 0, Clause()) for fact in relation.facts.tolist() if not bodies]
        return self.names.get(number, relation.name)

    def _declare(self, key: object, names: Iterable[str]) -> tuple[str, list[str]]:
        """The first of some names that is free, and the list for the new helper's clauses."""
        name = self.names[key] = next(name for name in names if name.lower() not in self.taken)
        self.taken.add(name.lower())
        self.helpers.append([])
        return name, self.helpers[-1]

    def _atom(self, name: str, args: Iterable[int]) -> Term:
        return Term(name, map(self._term, args))

    def _term(self, arg: int) -> Term:
        return (
            self.constants[arg] if arg > 0 else Term(f"?_{next(self.blanks)}" if arg == ANY else f"?V{~arg}")
        )


def _text(rule: gdl.Rule) -> str:
    """The rule's line, with each equality put into effect."""
    for literal in rule.body:
        if literal.is_comparison and not literal.positive:
            constant, variable = sorted(literal.atom.args, key=lambda term: term.is_variable)
            rest = gdl.Rule(rule.head, tuple(each for each in rule.body if each != literal))
            return _text(rest.substitute({variable: constant}))
    return f"{format_rule(rule, blanks=True)}\n"
