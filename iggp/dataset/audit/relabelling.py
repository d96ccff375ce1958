"""A task's examples, labelled again by the game's rules: which labels differ, and which rules fire."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdl import TARGETS, InterpretedQuery, LimitError, Query, Rule, Rulebook, Term, sentences
from iggp.dataset.atoms import flatten, unflatten
from iggp.dataset.formats.manifest import Unfired
from iggp.dataset.task import Task

_FIRES = "iggp.fires", 1
_BATCH = 1 << 24  # truth values held at a time


@dataclass(frozen=True)
class Wrong:
    """An atom that an example, counted from 1, labels otherwise than the rules do."""

    split: str
    example: int
    atom: str
    label: bool


class Relabelled(NamedTuple):
    """What the rules say of one split: how many examples are mislabelled, the first fault, and the idle sentences."""

    mislabelled: int
    first: Wrong | None
    unfired: list[Unfired]


def unfired(sentence: Sequence[Rule], status: str, proof: str = "") -> Unfired:
    """Return the manifest's entry for the rules of a sentence that fires in no example, with a status and any proof."""
    first, text = sentence[0], " ".join(map(str, sentence))
    line = first.position.line if first.position else 0
    return Unfired(target=first.head.name, line=line, rule=text, status=status, proof=proof)


class Relabeller:
    """The rules of one target, ready for the examples of some tasks, whether or not play can reach their states.

    Args:
        rulebook: The game's rules.
        target: The target's name.
        tasks: Every task that will be checked.
    """

    def __init__(self, rulebook: Rulebook, target: str, tasks: Iterable[Task]) -> None:
        self._rulebook, relation = rulebook, TARGETS[target]
        self.sentences = [group for group in sentences(rulebook.rules) if group[0].head.symbol == relation]
        """The rules of each sentence that defines the target."""
        self._marks = [Term(_FIRES[0], [Term(str(number))]) for number in range(len(self.sentences))]
        firing = [
            Rule(mark, rule.body)
            for mark, group in zip(self._marks, self.sentences, strict=True)
            for rule in group
        ]
        self._facts = sorted({fact for task in tasks for fact in task.backgrounds.spellings})
        inputs = list(map(self._term, self._facts))
        rules, outputs = [*rulebook.rules, *firing], [relation, _FIRES]
        try:
            self._query: Query | InterpretedQuery = Query(rules, inputs, outputs)
        except LimitError:
            self._query = InterpretedQuery(rules, inputs, outputs, name=rulebook.name)

    def check(self, task: Task, split: str) -> Relabelled:
        """Label a task's examples again, and return what differs. `split` is its name in the result."""
        used = np.unique(task.positives.indices).tolist()
        labelled = {column: self._term(task.positives.spellings[column]) for column in used}
        count, first, fired = 0, None, set[Term]()
        backgrounds = task.backgrounds.over(self._facts)
        size = len(task) * (len(self._facts) + len(self._query.atoms))
        for examples in np.array_split(np.arange(len(task)), 1 + size // _BATCH):
            atoms, holds = self._query.derive(backgrounds.take(examples).dense())
            fired.update(atoms[column] for column in np.flatnonzero(holds.any(axis=0)).tolist())
            is_label = [atom.symbol != _FIRES for atom in atoms]
            names = list(dict.fromkeys([*compress(atoms, is_label), *labelled.values()]))
            numbers = {atom: number for number, atom in enumerate(names)}
            places = np.zeros(len(task.positives.spellings), np.int64)
            places[used] = [numbers[atom] for atom in labelled.values()]
            positives, labels = task.positives.take(examples), np.zeros((len(examples), len(names)), np.bool_)
            labels[positives.rows, places[positives.indices]] = True
            differs = labels.copy()
            differs[:, : sum(is_label)] ^= holds[:, np.flatnonzero(is_label)]
            wrong = np.flatnonzero(differs.any(axis=1))
            count += len(wrong)
            if len(wrong) and not first:
                row = wrong[0]
                atom = min(compress(names, differs[row]))
                label = bool(labels[row, numbers[atom]])
                first = Wrong(split, int(examples[row]) + 1, str(flatten(atom)), label)
        idle = compress(self.sentences, (mark not in fired for mark in self._marks))
        return Relabelled(count, first, [unfired(sentence, "not searched") for sentence in idle])

    def _term(self, atom: str) -> Term:
        term = unflatten(atom.lower())
        return Term(term.name, map(self._rulebook.respell, term.args))
