"""The states and steps of recorded matches, dealt into splits."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gdl import MOVE_TARGETS, Game, Sample, Step, Term
from iggp.dataset.generate.quotas import Examples, Quota, deal_by_quota
from iggp.dataset.generate.sampling import Dealt, Settings, Splits, shuffled
from iggp.dataset.sets import Indices
from iggp.play.records.record import MatchRecord
from iggp.play.records.replay import replay

_QUOTA = Quota(
    sizes=Splits(4, 1, 1), turns=Splits(0, 2, 1)
)  # a kind's first goes to train, and its second to test


class Recorded:
    """The examples of some matches that list their states, and whose roles are in the same order."""

    def __init__(self, records: Sequence[MatchRecord]) -> None:
        states: dict[tuple[Term, ...], int] = {}
        steps: dict[Step, int] = {}
        self.sample = Sample([], [])
        """Each state and each step, once."""
        self.states: list[list[int]] = []
        """For each match, the index of each of its states in the sample."""
        self.steps: list[list[int]] = []
        """The same for its steps."""
        for record in records:
            path = [states.setdefault(state.facts, len(states)) for state in record.states]
            for number, state in zip(path, record.states, strict=True):
                if number == len(self.sample.states):
                    self.sample.states.append(state)
            made = map(Step, path, map(tuple, record.moves), path[1:])
            self.states.append(path)
            self.steps.append([steps.setdefault(step, len(steps)) for step in made])
        self.sample.steps.extend(steps)
        self._ends = [path[-1] for path, record in zip(self.states, records, strict=True) if record.finished]
        self._unfinished = len(records) - len(self._ends)

    def deal(self, labelled: Mapping[str, Sequence[int]], settings: Settings) -> Dealt:
        """Deal the examples 4 : 1 : 1, and return them. Those of a rare kind go first to train, and then to test.

        Args:
            labelled: For each target, the indices of the states, or else of the steps, that have its labels.
            settings: The dataset's settings.
        """
        random, count = np.random.default_rng(settings.seed), len(self.sample.states)
        origins = np.array([step.state for step in self.sample.steps], np.intp)
        is_end = np.isin(np.arange(count), self._ends)
        examples = {target: np.array(numbers, np.intp) for target, numbers in labelled.items()}
        owners = {target: origins[own] if target in MOVE_TARGETS else own for target, own in examples.items()}
        splits: dict[str, dict[str, Indices]] = {}
        states = _deal([is_end, *(np.isin(np.arange(count), each) for each in owners.values())], random)
        is_one_shot = len(np.unique(origins)) == 1  # the one state in which moves are made gives nothing away
        for target, own in examples.items():
            if settings.split_by == "example" or (is_one_shot and target in MOVE_TARGETS):
                parts = _deal([is_end[owners[target]], np.ones(len(own), np.bool_)], random)
            else:
                order = shuffled(len(own), random)
                parts = {split: order[np.isin(owners[target][order], part)] for split, part in states.items()}
            splits[target] = {split: own[part] for split, part in parts.items()}
        gap = f"{self._unfinished} of {len(self.states)} matches are not known to reach a terminal state"
        return Dealt(self.sample, splits, gaps=[gap] if self._unfinished else [])


def deal_matches(game: Game, records: Sequence[MatchRecord], settings: Settings) -> Dealt:
    """Replay some matches of a game, and return their examples. Raises `InputError` if one breaks its rules."""
    recorded = Recorded(replay(game, records))
    states, steps = (range(len(each)) for each in recorded.sample)
    return recorded.deal(
        {each: steps if each in MOVE_TARGETS else states for each in game.rulebook.targets}, settings
    )


def _deal(kinds: Sequence[NDArray[np.bool_]], random: np.random.Generator) -> dict[str, Indices]:
    """The examples of each split. `kinds` has an array of shape (examples,) for each kind that all should share."""
    holds = np.column_stack(kinds)
    return deal_by_quota(Examples(holds, plain=len(holds)), [_QUOTA] * len(kinds), 0, random)
