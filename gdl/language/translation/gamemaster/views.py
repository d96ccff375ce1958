"""Gamemaster's facts, rules and conditions as rules that still run from left to right."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from gdl.errors import RulesError
from gdl.language.normalise import check_total, normalise
from gdl.language.parser import Sentence
from gdl.language.rules import DISTINCT, TRUE, Rule
from gdl.language.terms import Term
from gdl.language.translation.arithmetic import COUNT, calculation
from gdl.language.translation.helpers import CONNECTIVES, Names, equality, negation, subject, variable
from gdl.language.translation.reading.formulas import CONDITIONAL, OPERATION

_RENAMED = {"legal": "allowed", "goal": "earns"}
_RENAMED |= {name: f"own_{name}" for name in ("true", "does", "next", "sees", "input", "distinct", "knows")}
"""Views whose names mean something else in GDL."""

_FUNCTIONS = ("plus", "minus", "times", "min", "max")
_BUILT_INS = {*_FUNCTIONS, "countofall", "evaluate", "same", "distinct"}
_UNSUPPORTED = {
    *(
        "quotient",
        "remainder",
        "abs",
        "floor",
        "ceil",
        "round",
        "pow",
        "sqrt",
        "random",
        "choose",
        "map",
        "if",
    ),
    *("leq", "less", "greater", "geq", "symleq", "symless", "mutex", "matches", "stringappend", "true"),
    *("setofall", "member", "length", "append", "reverse", "sum", "minimum", "maximum"),
}
"""Epilog's other built-ins."""


def head_of(sentence: Sentence) -> Term:
    """Return the head of a fact, a rule or an operation."""
    return sentence.term.args[0] if sentence.term.name in ("<=", OPERATION) else sentence.term


class Views:
    """Reads the conditions of one game. `rules` holds its views, and helpers for the formulas read so far.

    Args:
        sentences: The game's facts, rules and operations.
        stored: The names that `init` and effects may put in the state.
        names: What gives helpers their names.
    """

    def __init__(self, sentences: Sequence[Sentence], stored: Iterable[str], names: Names) -> None:
        self.names, self.rules, self.total = names, list[Rule](), 0
        heads = dict.fromkeys(head_of(sentence).name for sentence in sentences)
        self.renamed = {name: names.fresh(_RENAMED[name]) if name in _RENAMED else name for name in heads}
        """The name in GDL of each name that is answered from the rules."""
        self.built_ins = (_BUILT_INS | _UNSUPPORTED) - {*heads, *stored}
        names.taken.difference_update(self.built_ins.intersection(_FUNCTIONS))
        self.spare = (variable("n", number) for number in count())
        self.faults: list[tuple[str, RulesError]] = []
        """The errors of views, by name. They matter only if play needs the view."""
        for sentence in (each for each in sentences if each.term.name != OPERATION):
            head = self.formula(head_of(sentence), sentence)
            body = sentence.term.args[1:] if sentence.term.name == "<=" else ()
            try:
                found = self.define(head, (), body, sentence)
                self.rules += found
            except RulesError as error:
                self.faults.append((head.name, error))

    def define(
        self, head: Term, start: Iterable[Term], body: Iterable[Term], sentence: Sentence
    ) -> list[Rule]:
        """Return the rules for a head, whose bodies have the formulas in `start` and then the conditions in `body`."""
        parts = [self.formula(part, sentence) for part in body]
        return self.normalised(Term("<=", [head, *start, *parts]), sentence)

    def normalised(self, term: Term, sentence: Sentence) -> list[Rule]:
        """Return the rules of a term that stands for a sentence."""
        rules = normalise(replace(sentence, term=term))
        self.total += len(rules)
        check_total(self.total, sentence)
        return rules

    def formula(self, condition: Term, sentence: Sentence) -> Term:
        """Return the formula for a condition. Only atoms stand under its `not`s."""
        name, args = condition.name, condition.args
        if name in ("and", "or"):
            return Term(name, [self.formula(arg, sentence) for arg in args])
        if condition.symbol == ("not", 1):
            if args[0].name == "or":
                return Term("and", [self.formula(negation(arg), sentence) for arg in args[0].args])
            inner = self.formula(args[0], sentence)
            is_same = inner.name == "not" and inner.args[0].symbol == DISTINCT
            return inner.args[0] if is_same else negation(self.atom(inner, sentence))
        if name == CONDITIONAL:
            raise RulesError("'==>' can only stand among the effects of an operation", sentence.locate("==>"))
        if name in self.renamed:
            return Term(self.renamed[name], args)
        if name not in self.built_ins or not args:
            return Term(TRUE[0], [condition])
        if condition.symbol == DISTINCT:
            return condition
        if condition.symbol == ("same", 2):
            return equality(*args)
        steps: list[Term] = []
        expression = args[0] if condition.symbol == ("evaluate", 2) else Term(name, args[:-1])
        is_evaluated = name == "evaluate"
        value = self.value(expression, args[-1], steps, sentence) if expression.args else expression
        if not steps and not is_evaluated:
            raise self.refusal(condition, sentence)
        return Term("and", steps) if steps else equality(value, args[-1])

    def value(self, expression: Term, result: Term, steps: list[Term], sentence: Sentence) -> Term:
        """Add the atoms that give `result` the value of a compound expression to `steps`, and return `result`."""
        if expression.symbol == ("countofall", 2):
            goal = self.atom(self.formula(expression.args[1], sentence), sentence)
            steps.append(Term(COUNT, [expression.args[0], goal, result]))
        elif expression.name in _FUNCTIONS and len(expression.args) > 1:
            args = [
                self.value(a, next(self.spare), steps, sentence) if a.args else a for a in expression.args
            ]
            steps += calculation(expression.name, args, result, self.spare)
        else:
            raise self.refusal(expression, sentence)
        return result

    def atom(self, formula: Term, sentence: Sentence) -> Term:
        """Return an atom that holds where a formula does, which is of a helper unless the formula is an atom."""
        if formula.name not in CONNECTIVES and formula.symbol != DISTINCT:
            return formula
        head = Term(self.names.fresh(f"{subject(formula)}_case"), formula.variables())
        self.rules += self.normalised(Term("<=", [head, formula]), sentence)
        return head

    def refusal(self, call: Term, sentence: Sentence) -> RulesError:
        """Return the error for a built-in that we cannot translate."""
        known = ", ".join(sorted(_BUILT_INS))
        message = f"this use of Epilog's '{call.name}' has no counterpart in GDL; those that have are {known}"
        return RulesError(message, sentence.locate(call.name))
