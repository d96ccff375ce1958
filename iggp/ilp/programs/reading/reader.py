"""What reading Prolog and reading ASP have in common: names, variables, errors, and making rules of clauses."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, count, product
from math import prod
from typing import ClassVar, NamedTuple

from gdl import MAX_ALTERNATIVES, Clause, Literal, Node, Position, Rule, RulesError, SourceText, Symbol, Term
from iggp.ilp.programs.reading import formulas
from iggp.ilp.programs.reading.formulas import CUT, FAIL, NOT, TABLED, Construct, Formula
from iggp.ilp.programs.reading.spellings import Spellings

_QUOTED = 40  # characters of a construct that a message shows
_Bodies = list[tuple[Literal, ...]]
"""Conjunctions, of which any one will do."""


class Parsed(NamedTuple):
    """What a Prolog or ASP text holds."""

    rules: list[Rule]
    declared: set[Symbol]
    """Predicates that are defined, even if by no rule."""
    sources: dict[Position, str]
    """The text of each clause."""


class ProgramReader(ABC):
    """Turns the `clauses` of a text into rules. `code` is the text without its comments."""

    language: ClassVar[str]
    title: ClassVar[str]
    multiplies: ClassVar[tuple[str, ...]]
    """The constructs that can be multiplied out, in a program that has no others."""

    def __init__(self, source: SourceText, code: str, clauses: Sequence[Clause]) -> None:
        self.source, self.code, self.clauses = source, code, clauses
        self.parsed = Parsed([], set(), {})
        self.position = Position(source.path, 1)
        self.fresh = count(1)
        self.name = cache(Spellings(self.language, self.error).name)
        self.constant = cache(lambda written: Term(self.name(written, 0, False)))
        self.written: list[tuple[Term, list[Formula], Position]] = []
        """The head, body and position of each clause."""
        self.own = {(node.args[0] if node.symbol == (":-", 2) else node).symbol for node, _, _ in clauses}
        """The predicates that the text has clauses for, as it spells them."""
        self.tabled: set[Symbol] = set()
        self.prefix = "iggp_formula_"
        while self.prefix in code:
            self.prefix += "x"

    @abstractmethod
    def add(self, node: Node) -> None:
        """Read one fact, rule or directive."""

    @abstractmethod
    def term(self, node: Node) -> Term:
        """Return the term for an argument."""

    def read(self) -> Parsed:
        """Return the rules. Their `;`s are multiplied out, unless the order of solutions can matter."""
        for node, start, end in self.clauses:
            self.position = self.source.position(start)
            self.parsed.sources[self.position] = " ".join(self.code[start:end].split())
            self.add(node)
        goals = list(formulas.walk(goal for _, body, _ in self.written for goal in body))
        keeps_order = any(
            g == CUT or (isinstance(g, Construct) and g.atom not in self.multiplies) for g in goals
        )
        if FAIL in goals:  # multiplying out would drop what comes before it, which may have a fault
            keeps_order |= not formulas.is_plain(
                Rule(Term("goals"), tuple(g for g in goals if isinstance(g, Literal)))
            )
        for head, body, position in self.written:
            self.position = position
            if keeps_order:
                self.add_rules(head, [formulas.spread([TABLED] * (head.symbol in self.tabled) + body)])
            else:
                self.add_rules(head, self.multiplied(body) if body else [()])
        return self.parsed

    def define(self, head: Term, body: list[Formula]) -> None:
        """Add a clause at the present position."""
        self.written.append((head, body, self.position))

    def add_rules(self, head: Term, bodies: _Bodies) -> None:
        """Add a rule for each body. The predicate is defined even if there is none."""
        self.parsed.declared.add(head.symbol)
        self.parsed.rules.extend(Rule(head, body, self.position) for body in bodies)

    def multiplied(self, body: list[Formula]) -> _Bodies:
        """Return the conjunctions of literals that a body of `;`s and negations multiplies out to."""
        choices: list[_Bodies] = []
        for formula in body:
            if isinstance(formula, Literal):
                choices.append([(formula,)])
                continue
            bodies = list(chain(*map(self.multiplied, formula.parts)))
            if formula.atom == NOT:
                helper = self.helper(formulas.variables_of(chain(*bodies)))
                self.add_rules(helper, bodies)
                bodies = [(Literal(helper, positive=False),)]
            choices.append(bodies)
        if prod(map(len, choices)) > MAX_ALTERNATIVES:
            raise self.error(f"this rule's ';'s multiply out past the limit of {MAX_ALTERNATIVES:,} rules")
        return [tuple(chain(*choice)) for choice in product(*choices)]

    def negation(self, goals: list[Formula]) -> Formula:
        """Return the negation of a conjunction, as a literal if it is one atom or equation."""
        if len(goals) == 1 and isinstance(goal := goals[0], Literal) and goal != CUT:  # noqa: SIM102
            if goal.positive != goal.is_comparison:
                return goal.negated()
        return formulas.construct(NOT, goals)

    def helper(self, args: Iterable[Term]) -> Term:
        """Return an atom of a new predicate."""
        return Term(f"{self.prefix}{next(self.fresh)}", args)

    def new_variable(self) -> Term:
        """Return a variable that the text does not have."""
        return Term(f"?_~{next(self.fresh)}")

    def variable(self, node: Node) -> Term:
        """Return the variable that was written. Each `_` is another."""
        return Term(f"?_{next(self.fresh)}#" if node.name == "_" else f"?{node.name}")

    def predicate(self, node: Node) -> str:
        """Return the game's name for the predicate of a head or a goal."""
        if node.kind == "variable":
            raise self.error(f"cannot evaluate the variable {node.name} as a goal")
        if node.kind not in ("name", "quoted", "number") or not (
            node.name[0].isalnum() or node.name[0] == "'"
        ):
            raise self.unsupported(node, "a goal or head of this form")
        return self.name(node.name, len(node.args), True)

    def atom(self, node: Node) -> Term:
        """Return the atom for a head or a goal."""
        return Term(self.predicate(node), map(self.term, node.args))

    def indicator(self, node: Node) -> Symbol | None:
        """Return the predicate that a node such as `p/2` names, or None if it has another form."""
        if node.symbol != ("/", 2) or node.args[0].args or node.args[0].kind not in ("name", "quoted"):
            return None
        name, arity = (each.name for each in node.args)
        is_arity = arity.isascii() and arity.isdigit() and len(arity) <= len("999")
        return (self.name(name, int(arity), True), int(arity)) if is_arity else None

    def error(self, message: str) -> RulesError:
        """Return an error at the present clause."""
        return RulesError(message, self.position)

    def unsupported(self, node: Node, construct: str) -> RulesError:
        """Return the error that refuses a node, which is the `construct`."""
        text = " ".join(self.code[node.start : node.end].split())
        shown = text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..."
        message = (
            f"cannot evaluate '{shown}': {construct} is not supported (the program is read as {self.title})"
        )
        return self.source.error(message, node.start)
