"""Popper 4 or 5, from github.com/logic-and-learning-lab/Popper. It reads `bk.pl`, `exs.pl` and `bias.pl`."""

import re
from dataclasses import dataclass

from gdl import Symbol
from iggp.ilp.learners.systems import popper_driver
from iggp.ilp.learners.systems.bias import Predicate
from iggp.ilp.learners.systems.split import ExportedSplit
from iggp.ilp.learners.systems.system import System, probe
from iggp.ilp.problem import Problem
from iggp.ilp.programs.translating.folding import STATE
from iggp.runtime.limits import Ending, Status

_ACTIVATED = 'PATH="${0%/*}:$PATH" exec "$0" "$@"'  # so that Popper finds its environment's SWI-Prolog
_BEST = re.compile(r"New best hypothesis:\n.*\n((?:.*:- .*\n)*)\S+ \*{20}$", re.MULTILINE)
_TIME_STAMP = re.compile(r"^[0-9.:]+s? ", re.MULTILINE)  # `3.0s` in version 5, and `12:30:59` in version 4
_ONE_EXAMPLE = f"% A rule is about one example.\n:- clause(C), #count{{V : var_type(C, V, {STATE})}} != 1."
_SEARCH_SHARE = 0.85  # of the time limit: Popper needs the rest to combine the rules that it has found


@dataclass(frozen=True)
class Popper(System):
    """Popper's rules hold no constants, negation or inequality, so the export adds predicates for those."""

    max_vars: int = 7
    max_body: int = 6
    negated_arity: int = 1
    """Negation is offered for predicates of at most this many arguments. Each one slows the search."""

    wanted = "the Python that Popper is installed in, its environment, or a checkout with a .venv"
    file_names = "bk.pl", "exs.pl", "bias.pl"
    no_solution = popper_driver.NO_SOLUTION

    def version(self) -> str:
        """Return Popper's version. Raises `NotInstalledError`, with the reason, if it cannot run."""
        return probe(self._driver(), "Popper cannot run")

    def command(self, problem: Problem, seconds: float) -> list[str]:
        """Return the command that runs `popper_driver` on `problem`, and ends its search within `seconds`."""
        options = ["--timeout", f"{seconds * _SEARCH_SHARE:.1f}", *(["--noisy"] if problem.noise else [])]
        return [*self._driver(), ".", *options]

    def _driver(self) -> list[str]:
        python = self.locate("bin/python", ".venv/bin/python")
        return ["/bin/sh", "-c", _ACTIVATED, str(python), "-I", popper_driver.__file__, self.path]

    def texts(self, split: ExportedSplit, symbol: Symbol) -> list[str]:
        """Return the background, the examples and the bias."""
        bias, head = split.bias, split.bias.head(symbol)
        added = [*bias.complements(self.negated_arity), *bias.inequalities()]
        body = split.with_facts(*split.given(), *added, *bias.constants(), *bias.types(symbol))
        state = Predicate(STATE, (), (), varies=True)
        lines = [f"max_vars({max(self.max_vars, head.arity + 1)}).", f"max_body({self.max_body})."]
        lines += [_declaration("head", head), *(_declaration("body", each) for each in (state, *body))]
        lines.append(_ONE_EXAMPLE)
        ids = "".join(f"{STATE}({split.id(each)}).\n" for each in range(len(split.vocabulary.task)))
        return [
            _absent(split, [*bias.given(), *added], body) + ids + split.facts(body),
            split.labelled(symbol, self.negatives),
            "\n".join([*lines, ""]),
        ]

    def answer(self, ending: Ending) -> tuple[Status, str]:
        """Return how the search of `ending` really ended, and the last program that Popper logged as its best."""
        status = ending.status
        if status == Status.FINISHED and popper_driver.SEARCH_ENDED not in ending.stdout:
            status = Status.CRASHED  # Popper exits with 0 after its own errors
        elif status == Status.FINISHED and "TIMEOUT OF" in ending.stderr:
            status = Status.TIMED_OUT
        best = _BEST.findall(ending.stderr)
        return status, _TIME_STAMP.sub("", best[-1]) if best else ""


def _absent(split: ExportedSplit, trained: list[Predicate], body: list[Predicate]) -> str:
    """Declarations of the predicates that have facts in training and none in this split, so that a call fails."""
    present = {(each.name, each.arity) for each in (trained if split.name == "train" else body)}
    return "".join(f":- dynamic {p.name}/{p.arity}.\n" for p in trained if (p.name, p.arity) not in present)


def _declaration(part: str, predicate: Predicate) -> str:
    sorts = [STATE] * predicate.varies + list(predicate.sorts)
    types = f"type({predicate.name},({','.join(sorts)}{',' * (len(sorts) == 1)}))."
    return f"{part}_pred({predicate.name},{predicate.arity}).\n{types}"
