"""Clauses as Prolog that reads from left to right. Exceptions become helpers, and each helper is defined once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

import gdl
from gdl import Rule, Symbol, Term
from iggp.ilp.learners.builtin.logic.clauses import ANY, EQUAL, SELF, BodyLiteral, Clause, in_order, variables
from iggp.ilp.learners.builtin.logic.database import Database, Origin
from iggp.ilp.programs.reading.syntax import format_rule

_UNSUITABLE = rf"^(?=[^a-z]|({'|'.join(gdl.KEYWORDS)})_)"
"""The start of a name that would not read as a helper's."""


class Printer:
    """Writes the programs for a database's tasks. A helper has the same name and clauses in all of them."""

    def __init__(self, database: Database) -> None:
        self._database, self._terms = database, list(database.numbers)
        self._names: dict[object, str] = {}
        self._rules: dict[Symbol, list[Rule]] = {}
        vocabularies = database.tasks.values()
        self._taken = {
            name.lower() for each in vocabularies for name in (*each.spellings, *each.signature.types)
        }
        self._taken.update(gdl.KEYWORDS)
        self._blanks = count()

    def text(self, theories: Mapping[Symbol, Sequence[Clause]]) -> str:
        """Return the program for each sub-target's clauses in `theories`, followed by the helpers that they read."""
        blocks = [self._sub_target(symbol, clauses) for symbol, clauses in theories.items()]
        helpers = dict[Symbol, None]()
        for block in blocks:
            for symbol in (symbol for rule in block for symbol in rule.relations()):
                if symbol in self._rules and symbol not in helpers:
                    helpers[symbol] = None
                    blocks.append(self._rules[symbol])
        return "\n".join(_block_text(block) for block in blocks if block)

    def _sub_target(self, symbol: Symbol, clauses: Sequence[Clause]) -> list[Rule]:
        """A sub-target's rules. An argument that has just one constant among its atoms is written as that."""
        (name, arity), atoms, rules = symbol, self._database.atoms[symbol], []
        fixed = {~at: int(column[0]) for at, column in enumerate(atoms.T) if (column == column[0]).all()}
        for clause in clauses:
            read = {arg for literal in clause.literals() for arg in literal.args}
            head = [each if each in read else fixed.get(each, each) for each in variables(arity)]
            rules += self._clause(name, head, clause, arity, is_asked=True)
        return rules

    def _filled(self, literal: BodyLiteral) -> BodyLiteral:
        """A literal of `does` with its move, if no other constant can be one."""
        if literal.relation != SELF and literal.args[1:] == (ANY,):
            name, table, *_ = self._database.relations[literal.relation]
            if name == gdl.DOES[0] and len(table.domains[1]) == 1:
                return literal._replace(args=(literal.args[0], *table.domains[1]))
        return literal

    def _clause(
        self, name: str, head: Sequence[int], clause: Clause, arity: int, is_asked: bool
    ) -> list[Rule]:
        """The rule for a clause, under a `head` with some of its `arity` variables. They are bound if `is_asked`."""
        body = in_order(
            tuple(map(self._filled, clause.body)), variables(arity) if is_asked else (), self._rank
        )
        literals = []
        for relation, args, positive in body:  # GDL has equality as the negation of `distinct`
            atom = self._atom(name if relation == SELF else self._name(relation), args)
            literals.append(gdl.Literal(atom, positive != (relation == EQUAL)))
        if clause.exceptions:
            literals.append(gdl.Literal(self._exception(clause.exceptions, arity), positive=False))
        rule = Rule(self._atom(name, head), tuple(literals)).without_equalities()
        if not rule:
            return []
        settled = [each for each in rule.body if each.is_comparison and not each.atom.variables()]
        is_possible = all(len(set(each.atom.args)) > 1 for each in settled)
        return [Rule(rule.head, tuple(each for each in rule.body if each not in settled))] * is_possible

    def _rank(self, literal: BodyLiteral, bound: set[int]) -> tuple[bool, ...]:
        """Positive literals come first, each joined to those before if it can be, and the state before statics."""
        is_loose = bool(bound) and bound.isdisjoint(literal.args) and bool(literal.variables())
        is_static = literal.relation != SELF and self._database.is_static(literal.relation)
        return not literal.binds, is_loose, is_static and bool(self._database.table(literal.relation).weight)

    def _exception(self, clauses: Sequence[Clause], arity: int) -> Term:
        read = {arg for clause in clauses for literal in clause.literals() for arg in literal.args}
        head = [variable for variable in variables(arity) if variable in read]
        if (key := (frozenset(clauses), arity)) not in self._names:
            name = self._declare(key, "exception")
            rules = [
                rule for each in clauses for rule in self._clause(name, head, each, arity, is_asked=True)
            ]
            self._rules[name, len(head)] = rules
        return self._atom(self._names[key], head)

    def _name(self, number: int) -> str:
        relation = self._database.relations[number]
        if number == EQUAL or relation.origin == Origin.GIVEN:
            return relation.name
        if number not in self._names:
            name, arity = self._declare(number, relation.name), relation.table.arity
            rules = [
                rule
                for each in relation.definition
                for rule in self._clause(name, variables(arity), each, arity, False)
            ]
            self._rules[name, arity] = rules or [
                Rule(self._atom(name, fact)) for fact in relation.table.facts.tolist()
            ]
        return self._names[number]

    def _declare(self, key: object, wish: str) -> str:
        """The first free name that is like the one wished for."""
        plain = re.sub(_UNSUITABLE, "the_", re.sub(r"\W+", "_", wish.lower(), flags=re.ASCII))
        names = chain([plain], (f"{plain}_{number}" for number in count(2)))
        name = self._names[key] = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _atom(self, name: str, args: Iterable[int]) -> Term:
        return Term(name, map(self._term, args))

    def _term(self, arg: int) -> Term:
        if arg == ANY:
            return Term(f"?_{next(self._blanks)}")
        return self._terms[arg] if arg > 0 else Term(f"?V{~arg}")


def _block_text(rules: list[Rule]) -> str:
    """The clauses of one predicate. A recursive one is tabled, so that Prolog itself would end on it."""
    (name, arity), lines = rules[0].head.symbol, [f"{format_rule(rule, blanks=True)}\n" for rule in rules]
    is_recursive = any((name, arity) in rule.relations() for rule in rules)
    if is_recursive:
        return "".join([f":- table {name}/{arity}.\n", *lines])
    return "".join(sorted(lines) if rules[0].body else lines)
