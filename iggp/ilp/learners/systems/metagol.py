"""Metagol, from github.com/metagol/metagol. It reads one file, `learn.pl`."""

from collections.abc import Iterator
from dataclasses import dataclass

from gdl import Symbol
from iggp.ilp.learners.systems.bias import Predicate
from iggp.ilp.learners.systems.split import ExportedSplit
from iggp.ilp.learners.systems.system import PrologSystem

_LEARN = """\
% In this folder: swipl -g iggp_learn -t halt PATH/metagol.pl learn.pl
:- style_check(-singleton).
:- dynamic pos/1, neg/1.

iggp_learn :-
    findall(Atom, pos(Atom), Positives),
    findall(Atom, neg(Atom), Negatives),
    ignore(learn(Positives, Negatives)).

"""


@dataclass(frozen=True)
class Metagol(PrologSystem):
    """Metagol finds a program that fits every example, or none. Metarules give the shapes of its clauses."""

    max_clauses: int = 5
    negated_arity: int = 2
    """Negation is offered for predicates of at most this many arguments."""

    wanted = "Metagol's metagol.pl, or its checkout"
    no_solution = "% unable to learn a solution"
    file_names = ("learn.pl",)
    clause_pattern = r"^[a-z].*\.\n"
    entry = "learn_seq/2"
    sources = ("metagol.pl",)

    def texts(self, split: ExportedSplit, symbol: Symbol) -> list[str]:
        """Return the one file, which holds the metarules, the examples and the background."""
        head = split.bias.head(symbol)
        body = split.with_facts(*split.given(), *split.bias.complements(self.negated_arity))
        lines = [f"metagol:max_clauses({self.max_clauses})"]
        lines += [f"body_pred({each.name}/{each.arity})" for each in body]
        lines += _metarules(head)
        bias = "".join(f"{line}.\n" for line in lines)
        return [_LEARN + bias + split.labelled(symbol, self.negatives) + split.facts(body)]


def _metarules(head: Predicate) -> Iterator[str]:
    """Clause shapes for the head's arity and, for invented predicates, each smaller one."""
    variables = [f"X{place}" for place in range(len(head.sorts))]
    yield f"metarule([P], [{', '.join(['P', 'E', *variables])}], []) :- P == {head.name}"
    for arity in range(len(variables), -1, -1):
        for atoms in _shapes(variables[:arity]):
            free = [name for name in "PQRC" if any(name in atom for atom in atoms)]
            first, *rest = (f"[{', '.join(atom)}]" for atom in atoms)
            yield f"metarule([{', '.join(free)}], {first}, [{', '.join(rest)}])"


def _shapes(xs: list[str]) -> Iterator[list[list[str]]]:
    """Heads with their bodies. P, Q and R are predicates, C is a constant, and E is the example's id."""
    head = ["P", "E", *xs]
    yield [head, ["Q", "E", *xs]]
    yield [head, ["Q", "E", *xs, "C"]]
    yield [head, ["Q", "E", *xs], ["R", "E", *xs]]
    yield [head, ["Q", "E", *xs, "Y"], ["R", "E", "Y"]]
    if not xs:
        return
    *leading, last = xs
    yield [head, ["Q", *xs]]
    yield [head, ["Q", "E", "C", *xs]]
    yield [["P", "E", *leading, "C"], ["Q", "E", *leading]]
    yield [head, ["Q", "E", *leading, "Y"], ["R", "Y", last]]
    yield [head, ["Q", "E", *leading, "Y"], ["R", last, "Y"]]
    for cut in range(len(xs)):
        yield [head, ["Q", "E", *xs[:cut]], ["R", "E", *xs[cut:]]]
