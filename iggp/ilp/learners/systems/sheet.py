"""One split of a task, ready to be written in a system's format."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from gdl import Symbol
from iggp.dataset.atoms import Atom
from iggp.dataset.sets import Indices
from iggp.ilp.learners.systems.bias import Bias, Predicate, text
from iggp.ilp.problem import Problem, informative_negatives, positive_cells
from iggp.ilp.programs import names
from iggp.ilp.programs.translating import folding
from iggp.ilp.programs.vocabulary import Vocabulary

Example = tuple[int, tuple[str, ...]]
"""Which example an atom is of, from 0, and its arguments."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """The examples of one split, under the bias of the training examples."""

    problem: Problem
    bias: Bias
    vocabulary: Vocabulary
    split: str = "train"
    _written: dict[Predicate, str] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem) -> "Sheet":
        """The training examples."""
        vocabulary = Vocabulary(problem.train, problem.types)
        return cls(problem, Bias(vocabulary), vocabulary)

    def id(self, example: int) -> str:
        return f"{names.ID_LETTERS[self.split]}{example + 1}"

    def given(self) -> list[Predicate]:
        """The predicates of states, moves and statics that have facts here."""
        return self.bias.given(None if self.split == "train" else self.vocabulary)

    def facts(self, predicates: Iterable[Predicate]) -> str:
        """The facts of some predicates, each predicate's together."""
        return "".join(map(self.facts_of, predicates))

    def facts_of(self, predicate: Predicate) -> str:
        if predicate not in self._written:
            lines = predicate.lines(self.vocabulary.task.backgrounds, names.ID_LETTERS[self.split])
            self._written[predicate] = "".join(lines)
        return self._written[predicate]

    def ids(self) -> str:
        """The facts that say what is an example's id."""
        return "".join(f"{folding.STATE}({self.id(each)}).\n" for each in range(len(self.vocabulary.task)))

    def positives(self, symbol: Symbol) -> list[Example]:
        return self._examples(
            positive_cells(self.vocabulary.task.positives, self.vocabulary.sub_targets[symbol])
        )

    def negatives(self, symbol: Symbol, count: int) -> list[Example]:
        """A seeded sample of a sub-target's negatives, or all of them if there are at most `count`."""
        table, columns = self.vocabulary.task.positives, self.vocabulary.sub_targets[symbol]
        return self._examples(informative_negatives(table, columns, count, self.problem.seed))

    def atoms(self, symbol: Symbol, examples: list[Example]) -> list[str]:
        """Atoms of a sub-target, each with its example's id."""
        name, id_of = self.bias.head(symbol).name, cache(self.id)
        end_of = cache(lambda args: "".join(f", {arg}" for arg in args))
        return [f"{name}({id_of(example)}{end_of(args)})" for example, args in examples]

    def _examples(self, cells: Indices) -> list[Example]:
        atoms = self.vocabulary.task.positives.spellings
        arguments = cache(lambda column: tuple(map(text, Atom(atoms[column]).args)))
        return [(cell // len(atoms), arguments(cell % len(atoms))) for cell in cells.tolist()]
