"""ASP's rules as formulas, with their literals in an order in which each has the values that it needs.

Arithmetic, intervals and pools are first moved out of atoms: `p(X + 1)` is `p(V), V = X + 1`. An instance whose
arithmetic has no value is thus dropped, as in clingo.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from gdl import DISTINCT, Literal, Node, Term
from iggp.ilp.programs.reading import ordering
from iggp.ilp.programs.reading.formulas import FAIL, FINDSET, OR, TUPLE, Formula, built_in, construct, equal
from iggp.ilp.programs.reading.ordering import Step
from iggp.ilp.programs.reading.reader import ProgramReader
from iggp.ilp.programs.reading.spellings import WRITTEN_DISTINCT

_ORDERS = {"<": "@<", "<=": "@=<", ">": "@>", ">=": "@>="}
_COMPARISONS = ("=", "==", "!=", "<>", *_ORDERS)
_OPERATIONS = {"|": "abs", ";": "pool"} | {each: each for each in ("+", "-", "*", "/", "\\", "**", "..")}
_AGGREGATES = {"": "length", "#count": "length", "#sum": "#sum", "#min": "#min", "#max": "#max"}


class AspReader(ProgramReader):
    """Reads rules as clingo does."""

    language, title, multiplies = "asp", "ASP", (OR,)
    steps: list[Step]
    """What has been read of the innermost body or condition."""
    outer: set[Term]
    """The rule's global variables: those that stand outside its aggregates' elements and conditional literals."""

    @cached_property
    def constants(self) -> dict[str, Node]:
        """The term that `#const` gives to each name, wherever in the text it does."""
        found = {}
        for node in (each.node for each in self.clauses if each.node.symbol == ("#const", 1)):
            sides = node.args[0].args if node.args[0].symbol == ("=", 2) else ()
            if not sides or sides[0].symbol[1] or sides[0].name in found or sides[1].args:
                raise self.unsupported(node, "a #const of this form")
            found[sides[0].name] = sides[1]
        for value in found.values():
            if value.name in found or value.kind == "variable":
                raise self.unsupported(value, "a #const of this form")
        return found

    def add(self, node: Node) -> None:
        """Read one fact, rule or directive."""
        if node.symbol in (("#show", 1), ("#defined", 1)) and (symbol := self.indicator(node.args[0])):
            self.parsed.declared.update([symbol] if node.name == "#defined" else [])
            return
        if node.symbol in (("#show", 0), ("#true", 0)) or (node.name == "#const" and self.constants):
            return
        head, *body = node.args if node.symbol == (":-", 2) else [node]
        if head.name in (":-", ":~", "#false"):
            raise self.unsupported(node, "a constraint")
        if any(each.kind == "braces" for each in head.walk()) or head.is_operator(";", "|", ",", ":"):
            raise self.unsupported(head, "a choice or a disjunctive head")
        if head.name.startswith("#"):
            raise self.unsupported(node, "a directive of this form")
        literals, self.steps = _literals(body[0]) if body else [], []
        self.outer = {Term(f"?{name}") for each in (head, *literals) for name in _global_names(each)}
        atom = self.atom(head)
        for literal in literals:
            self.literal(literal)
        self.define(atom, ordering.body(self.steps, atom, self.error))

    def literal(self, node: Node, negations: int = 0) -> None:
        """Add the steps for a literal that stands under some `not`s."""
        if node.symbol == ("not", 1):
            self.literal(node.args[0], negations + 1)
        elif node.symbol in (("#true", 0), ("#false", 0)):
            self.steps += [Step([FAIL])] * ((node.name == "#false") != negations % 2)
        elif node.is_operator(":"):
            self.conditional(*node.args)
        elif node.is_operator(*_COMPARISONS) or node.kind == "braces":
            self.comparisons(node, negations)
        elif node.symbol == ("-", 1):
            raise self.unsupported(node, "classical negation")
        elif (goal := Literal(self.atom(node))) and (negations or goal.atom.name == WRITTEN_DISTINCT):
            self.test([goal], negations)
        else:
            self.steps.append(
                Step([goal], cost=ordering.HELPER if node.symbol in self.own else ordering.FACT)
            )

    def test(self, goals: list[Formula], negations: int) -> None:
        """Add a step that only tests the values of its variables."""
        for _ in range(negations):
            goals = [self.negation(goals)]
        self.steps.append(ordering.test(goals))

    def comparisons(self, node: Node, negations: int) -> None:
        """Add the steps for a run of comparisons, in which an aggregate stands for its value."""
        signs, sides = list[str](), [node]
        while sides[0].is_operator(*_COMPARISONS):
            signs.insert(0, sides[0].name)
            sides[:1] = sides[0].args
        terms = [self.aggregate(each) if each.kind == "braces" else self.term(each) for each in sides]
        tests: list[Formula] = []
        for sign, left, right in zip(signs, terms, terms[1:], strict=False):
            if sign in _ORDERS:
                tests.append(built_in(_ORDERS[sign], left, right))
            elif sign in ("!=", "<>"):
                tests.append(Literal(Term(DISTINCT[0], [left, right])))
            elif negations:
                tests.append(equal(left, right))
            else:
                self.steps.append(ordering.equation(left, right))
        if tests or negations:
            self.test(tests, negations)

    def conditional(self, head: Node, condition: Node) -> None:
        """Add the step for `head : condition`, which says that no instance of the condition lacks its head."""
        if any(each.kind == "pool" or each.is_operator(";") for each in head.walk()):
            raise self.unsupported(head, "a pool before a condition")
        given, wanted = self.inner(_conditions(condition)), self.inner([head])
        known = self.outer | ordering.variables(given)
        if unknown := [each for each in ordering.variables(wanted) - known if ordering.is_named(each)]:
            raise self.unsupported(head, f"a variable, {min(unknown)[1:]}, that its condition does not have")
        goals = [*self.ordered(given, self.outer), self.negation(self.ordered(wanted, known))]
        self.steps.append(ordering.nested([self.negation(goals)], self.outer))

    def aggregate(self, node: Node) -> Term:
        """Add the step that finds an aggregate's value, and return the variable that has it."""
        if node.name not in _AGGREGATES:
            raise self.unsupported(node, f"the aggregate {node.name}")
        inside = node.args[0].args if node.args and node.args[0].is_operator(";") else node.args
        item, found, value = (self.new_variable() for _ in range(3))
        elements = construct(OR, *(self.element(each, item, is_literal=not node.name) for each in inside))
        goals: list[Formula] = [
            construct(FINDSET, [elements], args=[item, found]),
            built_in(_AGGREGATES[node.name], found, value),
        ]
        self.steps.append(ordering.nested(goals, self.outer, gives=value))
        return value

    def element(self, node: Node, item: Term, *, is_literal: bool) -> list[Formula]:
        """Return the goals that make `item` each tuple of an aggregate's element, or each literal in bare braces."""
        first, *condition = node.args if node.is_operator(":") else [node]
        around, self.steps = self.steps, self.inner(_conditions(condition[0]) if condition else [])
        if is_literal:
            is_negated = first.symbol == ("not", 1)
            atom = self.atom(first.args[0] if is_negated else first)
            self.steps.append(ordering.test([Literal(atom, False)]) if is_negated else Step([Literal(atom)]))
            terms = [Term(f";{is_negated}.{atom.name}"), *atom.args]
        else:
            terms = list(map(self.term, _conditions(first)))
        self.steps.append(ordering.test([equal(item, Term(TUPLE, terms))], gives=item))
        steps, self.steps = self.steps, around
        return self.ordered(steps, self.outer)

    def inner(self, literals: Iterable[Node]) -> list[Step]:
        """Return the steps for the literals of a condition."""
        around, self.steps = self.steps, []
        for literal in literals:
            if any(each.kind == "braces" or each.is_operator(":") for each in literal.walk()):
                raise self.unsupported(literal, "an aggregate or a condition inside another")
            self.literal(literal)
        steps, self.steps = self.steps, around
        return steps

    def ordered(self, steps: Sequence[Step], known: set[Term]) -> list[Formula]:
        """Return the goals of some steps, given the variables that are `known`."""
        return ordering.ordered(steps, known, self.error)

    def atom(self, node: Node) -> Term:
        """Return the atom for a head or a literal. Its pools of arguments become pools of tuples."""
        if node.kind != "pool":
            return super().atom(node)
        if len({each.symbol for each in node.args}) > 1:
            raise self.unsupported(node, "a pool of atoms with different numbers of arguments")
        args = [self.new_variable() for _ in node.args[0].args]
        pool = Term(";pool", [Term(TUPLE, map(self.expression, each.args)) for each in node.args])
        self.steps.append(ordering.assignment(Term(TUPLE, args), pool))
        return Term(self.predicate(node.args[0]), args)

    def term(self, node: Node) -> Term:
        """Return the term for an argument, with a new variable for each part that has to be computed."""
        return self._extracted(self.expression(node))

    def _extracted(self, term: Term) -> Term:
        if term.name.startswith(";") and term.name != TUPLE:
            self.steps.append(ordering.assignment(variable := self.new_variable(), term))
            return variable
        return Term(term.name, map(self._extracted, term.args)) if ";" in term else term

    def expression(self, node: Node) -> Term:
        """Return a term as it was written. The names of its operations start with `;`."""
        if node.kind == "variable":
            return self.variable(node)
        if node.kind in ("name", "number") and not node.args:
            node = self.constants.get(node.name, node)
            return Term(node.name) if node.name in ("#inf", "#sup") else self.constant(node.name)
        if node.kind == "name":
            return Term(self.name(node.name, len(node.args), False), map(self.expression, node.args))
        if node.is_operator(","):
            return Term(TUPLE, map(self.expression, node.args))
        if node.kind == "pool" or (
            node.is_operator(*_OPERATIONS) and (node.name != "|" or len(node.args) == 1)
        ):
            name = "pool" if node.kind == "pool" else _OPERATIONS[node.name]
            return Term(f";{name}", map(self.expression, node.args))
        kinds = {"string": "a string", "list": "a list", "braces": "an aggregate inside a term"}
        raise self.unsupported(node, kinds.get(node.kind, f"a term made with {node.name}"))


def _conditions(node: Node) -> Sequence[Node]:
    return node.args if node.is_operator(",") else [node]


def _literals(body: Node) -> list[Node]:
    """A body's literals. In `a, b : c, d; e` the condition `c, d` runs to the `;`, and belongs to `b` alone."""
    literals: list[Node] = []
    for part in body.args if body.is_operator(";") else [body]:
        if part.is_operator(":"):
            *before, head = _conditions(part.args[0])
            literals += [*before, part._replace(args=(head, part.args[1]))]
        else:
            literals += _conditions(part)
    return literals


def _global_names(node: Node) -> Iterable[str]:
    if node.kind == "variable":
        yield node.name
    elif node.kind != "braces" and not node.is_operator(":"):
        yield from (name for arg in node.args for name in _global_names(arg))
