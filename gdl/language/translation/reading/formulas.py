"""Clauses in infix, Prolog or ASP syntax as KIF's sentences.

>>> from gdl.language.clauses.grammars import INFIX
>>> print(read_sentences(SourceText("p(X) :- q(X) & ~r", "<text>"), INFIX)[0].term)
(<= (p ?x) (and (q ?x) (not r)))
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import count

from gdl.errors import RulesError
from gdl.language.clauses.grammars import ASP, INFIX, Grammar
from gdl.language.clauses.nodes import Node
from gdl.language.clauses.reader import read_clauses
from gdl.language.parser import Sentence, Word
from gdl.language.rules import DISTINCT
from gdl.language.source import SourceText
from gdl.language.terms import Term
from gdl.language.translation import arithmetic
from gdl.language.translation.helpers import ALWAYS, NEVER, equality, negation, variable
from gdl.language.translation.reading.pools import expanded
from gdl.language.translation.reading.syntaxes import is_certain

OPERATION, CONDITIONAL = ";operation", ";conditional"
"""The names that Gamemaster's `::` and `==>` have in sentences."""

MAX_NODES = 5_000
"""How many names, variables and operators one clause may have."""

_CONNECTIVES = {",": "and", "&": "and", ";": "or", "|": "or", "==>": CONDITIONAL}
_NEGATIONS = ("not", "~", "\\+")
_TRUTHS = {"true": ALWAYS, "#true": ALWAYS, "false": NEVER, "#false": NEVER, "fail": NEVER}
_EQUAL = {"=": True, "==": True, "is": True, "=:=": True}
_EQUAL |= dict.fromkeys(("\\=", "\\==", "!=", "<>", "=\\="), False)
_ORDERS = {"<": ";less", ">": ";less", "=<": ";at_most", "<=": ";at_most", ">=": ";at_most"}
_SHARED_FUNCTIONS = {"+": "plus", "-": "minus", "*": "times"}
_ASP_FUNCTIONS = _SHARED_FUNCTIONS | {"/": "quotient", "\\": "remainder"}
_PROLOG_FUNCTIONS = _SHARED_FUNCTIONS | {"//": "quotient", "rem": "remainder", "mod": "modulo"}
_PROLOG_FUNCTIONS |= {"min": "min", "max": "max"}
_HARMLESS = {"dynamic", "discontiguous", "table", "use_module", "ensure_loaded", "style_check", "module"}
_TUPLES = {2: "pair", 3: "triple"}
_NAME = re.compile(r"(?!.*:-)[^\s(),;%?\\'][^\s(),;%\\']*(?<!\.)")
_CONSTRUCTS = {
    "list": "a list",
    "string": "a string",
    "braces": "a choice or an aggregate",
    "!": "the cut or a list",
    "->": "if-then-else",
    "*->": "if-then-else",
    ":=": "the definition of a function",
    ":": "a condition or a module",
    "..": "an interval that is not between two numbers in a head",
    "pool": "a pool that is not in a head",
    ":-": "a directive or a constraint",
}


def read_sentences(source: SourceText, grammar: Grammar) -> list[Sentence]:
    """Return the sentences of a text. Arithmetic becomes the atoms of built-ins.

    Raises:
        RulesError: For the first fault in the text, or the first construct that GDL has no counterpart of.
    """
    clauses = list(read_clauses(source, grammar))
    writer = _Writer(source, grammar)
    return [
        Sentence(
            writer.sentence(node), source.position(start), partial(_words, node, writer.variables, source)
        )
        for node, start in expanded(clauses, source, grammar)
        if not writer.is_harmless(node)
    ]


def _words(clause: Node, variables: dict[str, Term], source: SourceText) -> Iterator[Word]:
    for node in clause.walk():
        yield Word(variables.get(node.name, node.name), node.name, source.position(node.start))


class _Writer:
    """Writes the nodes of one text as terms."""

    def __init__(self, source: SourceText, grammar: Grammar) -> None:
        self.source, self.grammar = source, grammar
        self.functions = _ASP_FUNCTIONS if grammar is ASP else _PROLOG_FUNCTIONS
        self.is_certain = cache(partial(is_certain, source.text, grammar))
        self.spellings: dict[str, str] = {}
        self.variables: dict[str, Term] = {}

    def is_harmless(self, node: Node) -> bool:
        """Whether a clause is a directive that does not change what the others mean."""
        if node.name in ("#show", "#defined"):
            return True
        return node.symbol == (":-", 1) and self.grammar is not ASP and node.args[0].name in _HARMLESS

    def sentence(self, node: Node) -> Term:
        """Return the term of a clause, and start afresh with `variables`, which holds those of that clause."""
        if node.end - node.start > MAX_NODES and sum(1 for _ in node.walk()) > MAX_NODES:
            raise self.source.error(f"this clause has more than the limit of {MAX_NODES:,} terms", node.start)
        self.variables, self.taken = {}, set[str]()
        self.spare = (variable("n", number) for number in count())
        if node.is_operator("::"):
            return Term(OPERATION, [self.atom(node.args[0], []), self.formula(node.args[1])])
        if self.grammar is INFIX and node.is_operator("&", "|", "~"):
            return self.formula(node)
        head, *body = node.args if node.symbol == (":-", 2) else [node]
        steps: list[Term] = []
        atom = self.atom(head, steps)
        parts = [self.body(each, head.end) for each in body] + steps
        return Term("<=", [atom, *parts]) if parts else atom

    def body(self, node: Node, head_end: int) -> Term:
        """Outside all parentheses, `;` means *or* in Prolog and *and* in ASP."""
        if not node.is_operator(";") or re.search(r"\(\s*\Z", self.source.text[head_end : node.start]):
            return self.formula(node)
        if not self.is_certain():
            message = "';' means 'or' in Prolog and 'and' in ASP, and this text could be either"
            raise self.source.error(f"{message}: write '(a ; b)' for or, and ',' for and", node.args[0].end)
        return Term("and" if self.grammar is ASP else "or", map(self.formula, node.args))

    def formula(self, node: Node) -> Term:
        steps: list[Term] = []
        formula = self.literal(node, steps)
        return Term("and", [*steps, formula]) if steps else formula

    def literal(self, node: Node, steps: list[Term]) -> Term:
        """Return a formula. ASP's arithmetic adds its atoms to `steps`, which stand outside any `not`."""
        name = node.name
        if node.kind == "variable":
            return self.term(node, steps)
        if name in _NEGATIONS and len(node.args) == 1:
            is_asp = self.grammar is ASP
            return negation(self.literal(node.args[0], steps) if is_asp else self.formula(node.args[0]))
        if (name in _CONNECTIVES and len(node.args) > 1) or (name in ("and", "or") and node.args):
            return Term(_CONNECTIVES.get(name, name), map(self.formula, node.args))
        if name in _TRUTHS and not node.args and (name != "fail" or self.grammar not in (ASP, INFIX)):
            return _TRUTHS[name]
        if len(node.args) != 2 or (name not in _EQUAL and name not in _ORDERS) or self.grammar is INFIX:
            return self.atom(node, steps)
        is_numeric = name in _ORDERS or name in ("is", "=:=", "=\\=")
        left, right = ((self.number if is_numeric else self.term)(side, steps) for side in node.args)
        if name in _ORDERS:
            return Term(_ORDERS[name], [right, left] if ">" in name else [left, right])
        if not _EQUAL[name]:
            return Term(DISTINCT[0], [left, right])
        if steps and steps[-1].args[-1] == right:
            last = steps.pop()
            return Term(last.name, [*last.args[:-1], left])
        return equality(left, right)

    def atom(self, node: Node, steps: list[Term]) -> Term:
        if node.kind not in ("name", "quoted"):
            raise self.refusal(node, f"'{node.name}' in place of a relation")
        return self.term(node, steps)

    def term(self, node: Node, steps: list[Term]) -> Term:
        if node.kind == "variable":
            return self.variable(node.name)
        if node.name == "countofall" and len(node.args) > 1 and self.grammar is INFIX:
            item, goal, *rest = node.args
            return Term(
                node.name, [self.term(item, steps), self.formula(goal), *(self.term(a, steps) for a in rest)]
            )
        if node.is_operator(","):
            name = _TUPLES.get(len(node.args), f"tuple{len(node.args)}")
        elif node.kind == "operator" and self.grammar is ASP:
            return self.number(node, steps)
        elif node.kind == "quoted" or (node.kind in ("name", "number") and node.name[-1] not in "!;"):
            name = self.name(node)
        else:
            raise self.refusal(node, f"the operator '{node.name}' inside a term")
        return Term(name, [self.term(arg, steps) for arg in node.args])

    def number(self, node: Node, steps: list[Term]) -> Term:
        """Return the term that holds an expression's value once the `steps` that it adds are true."""
        if not node.args or (self.grammar is ASP and node.kind != "operator"):
            return self.term(node, steps)
        args = [self.number(arg, steps) for arg in node.args]
        if node.symbol in (("abs", 1), ("|", 1)):
            return self.value("max", [args[0], self.value("minus", [Term("0"), args[0]], steps)], steps)
        if node.symbol == ("-", 1):
            args.insert(0, Term("0"))
        if len(args) != 2 or node.name not in self.functions:
            raise self.refusal(node, f"arithmetic with '{node.name}'")
        return self.value(self.functions[node.name], args, steps)

    def value(self, function: str, args: list[Term], steps: list[Term]) -> Term:
        if known := arithmetic.results(f";{function}", *args):
            return Term(known[0])
        steps += arithmetic.calculation(function, args, next(self.spare), self.spare)
        return steps[-1].args[-1]

    def variable(self, written: str) -> Term:
        """Each `_` is a new variable, and those that differ only in letter case get different names."""
        if written == "_" or written not in self.variables:
            name = f"?{written.lower()}"
            is_clear = written != "_" and name not in self.taken
            self.variables[written] = Term(name) if is_clear else variable(name[1:], len(self.taken))
            self.taken.add(self.variables[written])
        return self.variables[written]

    def name(self, node: Node) -> str:
        name = node.name[1:-1] if node.kind == "quoted" else node.name
        first = self.spellings.get(name.lower())
        if first is None:
            if not (_NAME.fullmatch(name) and name.isprintable()) or name == "<=" or name[0] == "#":
                raise self.source.error(f"{node.name} cannot be a name in GDL", node.start)
            self.spellings[name.lower()] = name
        elif first != name:
            message = f"{name} and {first} would be one name in GDL, which ignores letter case: rename one"
            raise self.source.error(message, node.start)
        return name

    def refusal(self, node: Node, otherwise: str) -> RulesError:
        """Return the error for a node that GDL has no counterpart of."""
        construct = _CONSTRUCTS.get(node.kind) or _CONSTRUCTS.get(node.name, otherwise)
        message = f"{construct} has no counterpart in GDL (the text is read as {self.grammar.title})"
        return self.source.error(message, node.start)
