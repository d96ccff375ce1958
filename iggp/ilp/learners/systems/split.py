"""One split of a task, ready to be written in a system's format."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from gdl import Symbol
from iggp.dataset.atoms import Atom
from iggp.dataset.sets import Indices
from iggp.ilp.learners.systems.bias import ExportBias, Predicate, argument_text
from iggp.ilp.problem import Problem, informative_negatives, positive_cells
from iggp.ilp.programs import names
from iggp.ilp.programs.vocabulary import Vocabulary

ExampleAtom = tuple[int, tuple[str, ...]]
"""Which example an atom is of, from 0, and its arguments."""


@dataclass(frozen=True, eq=False)
class ExportedSplit:
    """The examples of the split `name`, which `vocabulary` holds, under the `bias` of the training `problem`."""

    problem: Problem
    bias: ExportBias
    vocabulary: Vocabulary
    name: str = "train"
    _written: dict[Predicate, str] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem) -> "ExportedSplit":
        """Return the training examples of `problem`."""
        vocabulary = Vocabulary(problem.train, problem.types)
        return cls(problem, ExportBias(vocabulary), vocabulary)

    def id(self, example: int) -> str:
        """Return the id of the example at the place `example`, which is counted from 0."""
        return f"{names.ID_LETTERS[self.name]}{example + 1}"

    def given(self) -> list[Predicate]:
        """Return the predicates of states, moves and statics that have facts here."""
        return self.bias.given(None if self.name == "train" else self.vocabulary)

    def with_facts(self, *predicates: Predicate) -> list[Predicate]:
        """Return those of `predicates` that have a fact in this split."""
        return list(filter(self._facts_of, predicates))

    def facts(self, predicates: Iterable[Predicate]) -> str:
        """Return the facts of `predicates` as lines of text, with each predicate's together."""
        return "".join(map(self._facts_of, predicates))

    def _facts_of(self, predicate: Predicate) -> str:
        if predicate not in self._written:
            lines = predicate.lines(self.vocabulary.task.backgrounds, names.ID_LETTERS[self.name])
            self._written[predicate] = "".join(lines)
        return self._written[predicate]

    def positives(self, symbol: Symbol) -> list[ExampleAtom]:
        """Return all the positives of the sub-target `symbol`."""
        table, columns = self.vocabulary.task.positives, self.vocabulary.sub_targets[symbol]
        return self._examples(positive_cells(table, columns))

    def negatives(self, symbol: Symbol, count: int) -> list[ExampleAtom]:
        """Return a seeded sample of `count` negatives of the sub-target `symbol`, or all if there are no more."""
        table, columns = self.vocabulary.task.positives, self.vocabulary.sub_targets[symbol]
        return self._examples(informative_negatives(table, columns, count, self.problem.seed))

    def atoms(self, symbol: Symbol, examples: list[ExampleAtom]) -> list[str]:
        """Return the text of some `examples` of the sub-target `symbol`, each with its example's id."""
        name, id_of = self.bias.head(symbol).name, cache(self.id)
        end_of = cache(lambda args: "".join(f", {arg}" for arg in args))
        return [f"{name}({id_of(example)}{end_of(args)})" for example, args in examples]

    def labelled(self, symbol: Symbol, negatives: int) -> str:
        """Return a `pos` fact for each positive of the sub-target `symbol`, and `neg` facts for so many `negatives`."""
        parts = {"pos": self.positives(symbol), "neg": self.negatives(symbol, negatives)}
        return "".join(f"{label}({a}).\n" for label, part in parts.items() for a in self.atoms(symbol, part))

    def _examples(self, cells: Indices) -> list[ExampleAtom]:
        atoms = self.vocabulary.task.positives.spellings
        arguments = cache(lambda column: tuple(map(argument_text, Atom(atoms[column]).args)))
        return [(cell // len(atoms), arguments(cell % len(atoms))) for cell in cells.tolist()]
