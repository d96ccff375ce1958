"""The search for examples in a game that has no circuit: what play finds, one state at a time."""

from collections.abc import Mapping
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gdl.engines.interpreter import Solver, given
from gdl.game import Game
from gdl.language.rules import GOAL, MOVE_TARGETS, TARGETS, Rule, sentences
from gdl.language.terms import Term
from gdl.play.playouts import MoveBias
from gdl.play.sample import Sample, SampleBuilder, Step
from gdl.search.examples.candidates import Aim, Candidates, ExampleKind, Indices

_FIRES = {False: ";fires", True: ";fires on a move"}
_FURTHER_MOVES = 3_000  # of play beyond the plain sample, while some kind is short
_MAX_LENGTH = 500


def find_by_play(
    game: Game, plain: Sample, wanted: Mapping[Aim, int], random: np.random.Generator
) -> Candidates:
    """Find which rules fire in a sample, play on for a while if some kind is short, and return all the candidates.

    Args:
        game: The game.
        plain: The sample of its episodes.
        wanted: How many states to have of each kind with each aim.
        random: The source of all choices.
    """
    finder = _Finder(game, plain, wanted)
    finder.look()
    left = _FURTHER_MOVES
    for episode in count():
        if left <= 0 or not (finder.short.any() or finder.ended < wanted[Aim.ENDED]):
            break
        start, bias = game.starts[episode % len(game.starts)], MoveBias.at_random((len(game.roles),), random)
        walk = list(game.reasoner.random_walk(start, random, _MAX_LENGTH, bias.draw))
        left -= len(walk)
        finder.builder.add(walk)
        finder.look()
    return finder.candidates()


class _Finder:
    """States and steps, with the sentences that fire in them. It stops asking once every sentence has enough."""

    def __init__(self, game: Game, plain: Sample, wanted: Mapping[Aim, int]) -> None:
        self._game = game
        self.builder = SampleBuilder(plain)
        self._states, self._steps = self.builder.sample
        self._sentences = [each for each in sentences(game.rules) if each[0].head.symbol in TARGETS.values()]
        self._on_move = np.array([each[0].head.name in MOVE_TARGETS for each in self._sentences], np.bool_)
        marks = [
            Rule(Term(_FIRES[group[0].head.name in MOVE_TARGETS], [Term(str(number))]), rule.body)
            for number, group in enumerate(self._sentences)
            for rule in group
        ]
        self._solver = Solver([*game.rules, *marks], game.rulebook.name)
        self._fired: dict[bool, dict[int, list[int]]] = {False: {}, True: {}}
        self._sources: list[set[int]] = [set() for _ in self._sentences]
        self._enough = 2 * wanted[Aim.RULE]

    @property
    def short(self) -> NDArray[np.bool_]:
        return np.array([len(states) < self._enough for states in self._sources], np.bool_)

    @property
    def ended(self) -> int:
        return sum(map(self._game.is_terminal, self._states))

    def look(self) -> None:
        """Find what fires in the examples that have not been looked at, for as long as some sentence is short."""
        states = self._states
        examples: dict[bool, list[tuple[int, tuple[Term, ...]]]] = {
            False: [(number, ()) for number in range(len(states))],
            True: [step[:2] for step in self._steps],
        }
        for on_move, fired in self._fired.items():
            for number, (state, moves) in enumerate(examples[on_move]):
                if number not in fired and (self.short & (self._on_move == on_move)).any():
                    facts = given(states[state], zip(self._game.roles, moves, strict=False))
                    marks = self._solver.derive(((_FIRES[on_move], 1),), facts)
                    fired[number] = [int(mark.args[0]) for mark in marks]
                    for sentence in fired[number]:
                        self._sources[sentence].add(state)

    def candidates(self) -> Candidates:
        states, steps = self.builder.sample
        found = list(map(self._game.reasoner.evaluate, states))
        endings = [[(atom, each.terminal) for atom in each.others if atom.symbol == GOAL] for each in found]
        move, ended = len(self._sentences), len(self._sentences) + 1
        columns = dict(zip(sorted({pair for row in endings for pair in row}), count(ended + 1)))
        kinds = ExampleKind.main(self._sentences, len(columns))
        of_states, of_steps = (np.zeros((len(each), len(kinds)), np.bool_) for each in (states, steps))
        for table, fired in zip((of_states, of_steps), self._fired.values(), strict=True):
            for number, firing in fired.items():
                table[number, firing] = True
        for number, row in enumerate(endings):
            of_states[number, [columns[pair] for pair in row]] = True
        of_states[:, ended], of_steps[:, move] = [each.terminal for each in found], True

        def sample(chosen: Indices, taken: Indices) -> Sample:
            kept = [steps[number] for number in taken]
            places = dict(zip(dict.fromkeys([*chosen.tolist(), *(step.successor for step in kept)]), count()))
            renumbered = [Step(places[state], moves, places[after]) for state, moves, after in kept]
            return Sample([states[number] for number in places], renumbered)

        origins = np.array([step.state for step in steps], np.intp)
        return Candidates(kinds, of_states, of_steps, origins, sample, {})
