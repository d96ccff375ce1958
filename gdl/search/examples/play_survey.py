"""The search for examples in a game that has no circuit: what play finds, one state at a time."""

from collections.abc import Mapping
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gdl.engines.interpreter import Interpreter, given
from gdl.game import Game
from gdl.language.rulebook import Rulebook
from gdl.language.rules import GOAL, NEXT, TARGETS, TERMINAL, Rule
from gdl.language.terms import Term
from gdl.play.playouts import Bias, random_walk
from gdl.play.sample import Sample, SampleBuilder, Step
from gdl.search.examples.survey import Aim, Indices, Kind, Survey
from gdl.search.mutants import sentences

_FIRES = {False: ("gdl.fires", 1), True: ("gdl.fires.on.move", 1)}
_FURTHER_MOVES = 3_000  # of play beyond the plain sample, while some kind is short
_MAX_LENGTH = 500


def survey_by_play(
    game: Game, plain: Sample, wanted: Mapping[Aim, int], random: np.random.Generator
) -> Survey:
    """Find which rules fire in the plain sample, and play on for a while if some kind has fewer than `wanted[aim]`."""
    finder = _Finder(game, plain, wanted)
    finder.look()
    left = _FURTHER_MOVES
    for episode in count():
        if left <= 0 or not (finder.short.any() or finder.ended < wanted[Aim.ENDED]):
            break
        start, bias = game.starts[episode % len(game.starts)], Bias.at_random((len(game.roles),), random)
        walk = list(random_walk(game, start, random, _MAX_LENGTH, bias))
        left -= len(walk)
        finder.builder.add(walk)
        finder.look()
    return finder.survey()


class _Finder:
    """States and steps, with the sentences that fire in them. It stops asking once every sentence has enough."""

    def __init__(self, game: Game, plain: Sample, wanted: Mapping[Aim, int]) -> None:
        self._game = game
        self.builder = SampleBuilder(plain)
        self._states, self._steps = self.builder.sample
        self._sentences = [
            group for group in sentences(game.rules) if group[0].head.symbol in TARGETS.values()
        ]
        self._on_move = np.array([group[0].head.symbol == NEXT for group in self._sentences], np.bool_)
        marks = [
            str(Rule(Term(_FIRES[rule.head.symbol == NEXT][0], [Term(str(number))]), rule.body))
            for number, group in enumerate(self._sentences)
            for rule in group
        ]
        text = "\n".join([game.rulebook.text, *marks])
        self._interpreter = Interpreter(Rulebook(text, game.rulebook.name, strict=False))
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
                    facts = given(states[state], dict(zip(self._game.roles, moves, strict=False)))
                    fired[number] = [
                        int(mark.args[0]) for mark in self._interpreter.derive((_FIRES[on_move],), facts)
                    ]
                    for sentence in fired[number]:
                        self._sources[sentence].add(state)

    def survey(self) -> Survey:
        states, steps = self.builder.sample
        views = list(map(self._game.view, states))
        endings = [[(atom, view.terminal) for atom in view.others if atom.symbol == GOAL] for view in views]
        move, ended = len(self._sentences), len(self._sentences) + 1
        columns = dict(zip(sorted({each for row in endings for each in row}), count(ended + 1)))
        kinds = [Kind(Aim.RULE, group[0].head.name, group) for group in self._sentences]
        kinds += [Kind(Aim.MOVE, NEXT[0]), Kind(Aim.ENDED, TERMINAL[0])]
        kinds += [Kind(Aim.GOAL_VALUE, GOAL[0])] * len(columns)
        of_states, of_steps = (np.zeros((len(each), len(kinds)), np.bool_) for each in (states, steps))
        for table, fired in zip((of_states, of_steps), self._fired.values(), strict=True):
            for number, firing in fired.items():
                table[number, firing] = True
        for number, row in enumerate(endings):
            of_states[number, [columns[each] for each in row]] = True
        of_states[:, ended], of_steps[:, move] = [view.terminal for view in views], True

        def sample(chosen: Indices, taken: Indices) -> Sample:
            kept = [steps[number] for number in taken]
            places = dict(zip(dict.fromkeys([*chosen.tolist(), *(step.successor for step in kept)]), count()))
            renumbered = [Step(places[state], moves, places[after]) for state, moves, after in kept]
            return Sample([states[number] for number in places], renumbered)

        return Survey(
            kinds, of_states, of_steps, np.array([step.state for step in steps], np.intp), sample, {}
        )
