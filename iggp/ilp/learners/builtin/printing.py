"""Clauses as Prolog that reads from left to right. Exceptions become helpers, and each helper is defined once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

import gdl
from gdl import Symbol, Term
from iggp.ilp.learners.builtin.coverage.clauses import ANY, EQUAL, BodyLiteral, Clause, in_order, variables
from iggp.ilp.learners.builtin.coverage.database import Database
from iggp.ilp.programs.reading.syntax import format_rule


def program_text(database: Database, theories: Mapping[Symbol, Sequence[Clause]]) -> str:
    """Return the Prolog text for each sub-target's clauses in `theories`, followed by the helpers that they use."""
    printer = _Printer(database)
    blocks = [
        [printer.clause(name, variables(arity), arity, each) for each in clauses]
        for (name, arity), clauses in theories.items()
    ]
    return "\n".join("".join(sorted(block)) for block in (*blocks, *printer.helpers) if block)


class _Printer:
    def __init__(self, database: Database) -> None:
        self.database, self.constants = database, list(database.numbers)
        self.helpers: list[list[str]] = []
        self.names: dict[object, str] = {}
        self.taken = set(database.vocabulary.spellings)
        self.blanks = count()

    def clause(self, name: str, head: Sequence[int], arity: int, clause: Clause) -> str:
        """Return the line for a clause, under a head that has some of the sub-target's `arity` variables."""
        literals = [
            gdl.Literal(self._atom(self._name(relation), args), positive != (relation == EQUAL))
            for relation, args, positive in in_order(clause.body, arity, self._reading_rank)
        ]
        if clause.exceptions:
            literals.append(gdl.Literal(self._exception(clause.exceptions, arity), positive=False))
        rule = gdl.Rule(self._atom(name, head), tuple(literals)).without_equalities()
        return f"{format_rule(rule, blanks=True)}\n" if rule else ""

    def _reading_rank(self, literal: BodyLiteral, bound: set[int]) -> tuple[bool, ...]:
        """Positive literals come first, each joined to those before if it can be, and the state before statics."""
        is_loose = bound.isdisjoint(literal.args) and bool(literal.variables())
        return not literal.positive, is_loose, self.database.is_static(literal.relation)

    def _exception(self, clauses: Sequence[Clause], arity: int) -> Term:
        read = {arg for clause in clauses for literal in clause.literals() for arg in literal.args}
        head = [variable for variable in variables(arity) if variable in read]
        if (key := (frozenset(clauses), arity)) not in self.names:
            name, block = self._declare(key, (f"exception_{number}" for number in count(1)))
            block += [self.clause(name, head, arity, each) for each in clauses]
        return self._atom(self.names[key], head)

    def _name(self, number: int) -> str:
        relation = self.database.relations[number]
        if relation.definition is not None and number not in self.names:
            numbered = (f"{relation.name}_{n}" for n in count(2))
            name, block = self._declare(number, chain([relation.name], numbered))
            head, bodies = variables(relation.arity), relation.definition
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
        if arg == ANY:
            return Term(f"?_{next(self.blanks)}")
        return self.constants[arg] if arg > 0 else Term(f"?V{~arg}")
