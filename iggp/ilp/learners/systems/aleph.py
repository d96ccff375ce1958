"""Aleph: `aleph_orig.pl` from github.com/friguzzi/aleph. It reads `task.b`, `task.f` and `task.n`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from gdl import Symbol
from iggp.ilp.learners.systems.bias import Predicate
from iggp.ilp.learners.systems.split import ExportedSplit
from iggp.ilp.learners.systems.system import PrologSystem
from iggp.ilp.programs.translating.folding import STATE

_LEARN = """\
% In this folder: swipl -g iggp_learn -t halt PATH/aleph_orig.pl learn.pl
% Each clause is printed as it joins the theory, so that a search which is stopped leaves those that it has.
iggp_learn :-
    wrap_predicate(addhyp, iggp, Add, (Add, iggp_print_latest)),
    read_all(task),
    induce.

iggp_print_latest :-
    '$aleph_global'(last_clause, last_clause(Number)),
    forall('$aleph_global'(theory, theory(Number, _, Clause, _, _)),
           (numbervars(Clause, 0, _), format("~Nlearned: ~q.~n", [Clause]), flush_output)).
"""


@dataclass(frozen=True)
class Aleph(PrologSystem):
    """Aleph with its own settings. Every argument of a head is an input, and a constant there is learned as an
    equality.
    """

    i: int = 2
    clauselength: int = 4
    nodes: int = 5_000

    wanted = "Aleph's aleph_orig.pl, or its checkout"
    file_names = "task.b", "task.f", "task.n", "learn.pl"
    clause_pattern = r"^learned: (.*\.\n)"
    entry = "read_all/3"
    sources = "aleph_orig.pl", "prolog/aleph_orig.pl"

    def texts(self, split: ExportedSplit, symbol: Symbol) -> list[str]:
        """Return the modes with the background, the positives, the negatives, and the script that runs Aleph."""
        head, positives, noise = split.bias.head(symbol), split.positives(symbol), split.problem.noise
        body = split.with_facts(*split.given())
        settings: dict[str, float] = {"i": self.i, "clauselength": self.clauselength, "nodes": self.nodes}
        if noise:
            settings |= {"noise": math.ceil(noise * len(positives)), "minacc": max(0.5, 1 - 2 * noise)}
        lines = [f"set({name}, {value:g})" for name, value in settings.items()]
        lines += [f"modeh(1, {_mode(head, '+' * len(head.sorts))})", *_body_modes(head, body)]
        called = [f"{each.name}/{each.arity}" for each in body] + ["not/1", "(=)/2", "(\\=)/2"]
        lines += [f"determination({head.name}/{head.arity}, {each})" for each in called]
        background = "".join(f":- {line}.\n" for line in lines) + split.facts(body)
        labelled = positives, split.negatives(symbol, self.negatives)
        examples = ("".join(f"{atom}.\n" for atom in split.atoms(symbol, part)) for part in labelled)
        return [background, *examples, _LEARN]


def _body_modes(head: Predicate, body: list[Predicate]) -> Iterator[str]:
    for predicate in body:
        outputs = "-" * len(predicate.sorts)
        for marks in [outputs, *(f"{outputs[:at]}#{outputs[at + 1 :]}" for at in range(len(outputs)))]:
            yield f"modeb(*, {_mode(predicate, marks)})"
    for predicate in body:
        if predicate.varies or len(predicate.sorts) == 1:
            yield f"modeb(1, not({_mode(predicate, '+' * len(predicate.sorts))}))"
    for sort in dict.fromkeys(sort for predicate in (head, *body) for sort in predicate.sorts):
        yield f"modeb(1, (+t_{sort}) = (#t_{sort}))"
        yield f"modeb(1, (+t_{sort}) \\= (+t_{sort}))"


def _mode(predicate: Predicate, marks: str) -> str:
    """A predicate's atom, with each argument marked as an input (+), an output (-) or a constant (#)."""
    args = [f"{mark}t_{sort}" for mark, sort in zip(marks, predicate.sorts, strict=True)]
    return predicate.atom(*[f"+{STATE}"] * predicate.varies, *args)
