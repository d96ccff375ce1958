"""ILASP, from ilasp.com. It reads one file, `task.las`, in which each example has its own context."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from gdl import Symbol
from iggp.ilp.learners.interface import NotInstalledError, file_version
from iggp.ilp.learners.systems.bias import Predicate, argument_text
from iggp.ilp.learners.systems.split import ExampleAtom, ExportedSplit
from iggp.ilp.learners.systems.system import System
from iggp.ilp.problem import Problem

_MAX_CONSTANTS = 2  # in one literal


@dataclass(frozen=True)
class Ilasp(System):
    """ILASP's rules have constants, negation and inequality, and need no example ids."""

    max_vars: int = 5
    max_body: int = 4
    recall: int = 0
    """How often one mode may be used in a rule. 0 stands for `max_body`, which rules nothing out."""
    max_penalty: int = 100_000
    """The most literals in a program, with noise counting its wrong examples too. ILASP's own default is 15."""
    algorithm: str = "2i"
    """ILASP's `--version`."""

    language = "asp"
    wanted = "the ILASP program, or its folder"
    file_names = ("task.las",)
    clause_pattern = r"^ *[a-z].*\.\n"
    no_solution = "UNSATISFIABLE"

    def version(self) -> str:
        """Return the hash of the program. Raises `NotInstalledError` if it is missing or not executable."""
        program = self.locate("ILASP")
        if not os.access(program, os.X_OK):
            raise NotInstalledError(f"{program} is not executable")
        return file_version(program)

    def command(self, problem: Problem, seconds: float) -> list[str]:
        """Return ILASP's command line, which has its algorithm for noise if `problem` is known to be noisy."""
        options = [f"--version={'4' if problem.noise else self.algorithm}", f"-ml={self.max_body}"]
        options += [f"--max-rule-length={self.max_body + 1}", "-nc"]
        return [str(self.locate("ILASP")), *options, *self.file_names]

    def texts(self, split: ExportedSplit, symbol: Symbol) -> list[str]:
        """Return the one file, which holds the static facts, the modes and the examples."""
        head, given, types = split.bias.head(symbol), split.given(), split.bias.types(symbol)
        recall = self.recall or self.max_body
        lines = [f"#max_penalty({self.max_penalty})."]
        lines += [f"#modeh({mode})." for mode in _modes(head)]
        lines += [f"#modeb({recall}, {mode})." for predicate in given for mode in _modes(predicate)]
        lines += [f"#modeb({recall}, {each.atom(f'var({each.sorts[0]})')}, (positive))." for each in types]
        constants = split.bias.constants()
        sorts = dict.fromkeys(each.sorts[0] for each in constants)
        lines += [f"#modeb({recall}, var({sort}) != var({sort}))." for sort in sorts]
        lines += [
            f"#constant({each.sorts[0]}, {argument_text(each.facts[0].args[0])})." for each in constants
        ]
        lines += [f"#maxv({max(self.max_vars, len(head.sorts))}).", *self._examples(split, symbol), ""]
        return [split.facts(each for each in given + types if not each.varies) + "\n".join(lines)]

    def _examples(self, split: ExportedSplit, symbol: Symbol) -> Iterator[str]:
        head, task = split.bias.head(symbol), split.vocabulary.task
        positives = _by_example(head, split.positives(symbol))
        negatives = _by_example(head, split.negatives(symbol, self.negatives))
        facts = [split.bias.head(fact.symbol).atom(*map(argument_text, fact.args)) for fact in task.facts]
        for example in sorted({*positives, *negatives}):
            context = " ".join(f"{facts[column]}." for column in task.backgrounds.row(example).tolist())
            sets = (", ".join(positives[example]), ", ".join(negatives[example]), context)
            penalty = f"{split.id(example)}@1, " if split.problem.noise else ""
            yield f"#pos({penalty}{', '.join(f'{{{each}}}' for each in sets)})."


def _modes(predicate: Predicate) -> Iterator[str]:
    for kinds in product(["var", "const"], repeat=len(predicate.sorts)):
        if kinds.count("const") <= _MAX_CONSTANTS:
            yield predicate.atom(*map("{}({})".format, kinds, predicate.sorts))


def _by_example(head: Predicate, examples: list[ExampleAtom]) -> dict[int, list[str]]:
    atoms = defaultdict(list)
    for example, args in examples:
        atoms[example].append(head.atom(*args))
    return atoms
