"""Pairwise coverage: examples that break the coincidences which would hold in all the others.

A *context* is a probe, such as that a rule fires or that the game is over. A *feature* is a fact, a move, a ground
atom that the rules derive, or the body of a ground rule. An example covers a pair of a context that holds in it and
a feature, with the truth value that the feature has there. If a context always came with a feature in a dataset, a
program could test the one for the other and be wrong unseen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.engines.circuit.evaluate import Packed
from gdl.engines.circuit.lanes import count_bits, lowest_bit
from gdl.ground.extension import Extension
from gdl.ground.program import components
from gdl.jit import Ints, inner
from gdl.language.rules import GOAL, LEGAL, NEXT, TERMINAL
from gdl.search.guided.gauge import ABSENT, Gauge

_MAX_CONTEXTS = 256
_PAIRED = 1536  # features that are paired with every context
_MAX_FEATURES = 6144  # in all. The rest are paired only with the context that always holds.


class Pairs:
    """The contexts and features of a game's states, or else of its steps."""

    def __init__(self, gauge: Gauge, contexts: range, on_move: bool, random: np.random.Generator) -> None:
        """The contexts are those of some probes of a gauge that are about steps, or those about states."""
        program, extension = gauge.program, Extension(gauge.program)

        def some(atoms: Ints, most: int) -> Ints:
            return atoms[np.argsort(random.random(len(atoms)), kind="stable")[: max(0, most)]]

        own = gauge.atoms[contexts][gauge.on_move[contexts] == on_move]
        own = np.append(extension.always, some(own[own != ABSENT], _MAX_CONTEXTS - 1))
        count = len(own)
        self._first = -(-len(own) // 64)
        own = np.pad(own, (0, 64 * self._first - len(own)), constant_values=extension.never)

        targets = [NEXT] if on_move else [GOAL, TERMINAL, LEGAL]
        roots = [atom for target in targets for atom in program.arguments(target).values()]
        read = components(program.bodies, np.array(roots, np.int32)).atoms
        starts, literals = program.bodies
        rules = np.diff(np.append(0, np.cumsum(literals == 0))[starts])
        derived = read[np.diff(starts)[read] > 2]  # the others are inputs, or copies of another atom
        inputs = gauge.inputs if on_move else gauge.inputs[: len(gauge.machine.facts)]
        features = np.concatenate([own[1:count], some(inputs, _MAX_FEATURES // 2)])
        features = np.append(features, some(derived, (_MAX_FEATURES - len(features)) // 2))
        bodies = extension.rules_of(read[rules[read] > 1], _MAX_FEATURES - len(features), random)
        self._gauge = Gauge(
            gauge.machine, extension.program, np.concatenate([own, features, bodies]), on_move
        )

    def read(self, states: Packed, moves: Ints | None) -> "Reading":
        """The contexts and features of some states, or of some steps."""
        holds = self._gauge.read(states, moves)
        return Reading(
            np.ascontiguousarray(holds[:, : self._first]), np.ascontiguousarray(holds[:, self._first :])
        )


class Reading(NamedTuple):
    """Which contexts and features hold in each of some examples, packed."""

    contexts: Packed
    features: Packed


class Coverage:
    """Counts, up to `times`, how many of the examples that it has taken cover each pair."""

    def __init__(self, like: Reading, times: int = 1) -> None:
        contexts, words = 64 * like.contexts.shape[1], like.features.shape[1]
        self._seen = np.zeros((times, contexts, 2, words), np.uint64)
        self._widths = np.full(contexts, min(words, _PAIRED // 64), np.int32)
        self._widths[0] = words

    def take(
        self, reading: Reading, rows: NDArray[np.intp], least: int = 1, most: int | None = None
    ) -> NDArray[np.intp]:
        """Go through some rows in order, and take up to `most` that each cover at least `least` pairs still short."""
        taken = np.empty(len(rows) if most is None else max(0, most), np.intp)
        return taken[: _take(*reading, self._seen, self._widths, rows, least, taken)]


@inner
def _take(
    contexts: Packed,
    features: Packed,
    seen: Packed,
    widths: Ints,
    rows: NDArray[np.intp],
    least: int,
    taken: NDArray[np.intp],
) -> int:
    """Fill `taken` with rows, and count them. `seen[n, context, value]` has the features covered more than n times."""
    count, last = 0, len(seen) - 1
    for place in range(len(rows)):
        row, gain = rows[place], 0
        for is_taken in range(2):  # first count what the row would add, and then add it
            if count == len(taken) or (is_taken and gain < least):
                break
            for group in range(contexts.shape[1]):
                bits = contexts[row, group]
                while bits:
                    context = 64 * group + lowest_bit(bits)
                    bits &= bits - np.uint64(1)
                    for word in range(0 if is_taken else widths[context]):
                        true = features[row, word]
                        gain += count_bits(
                            (true & ~seen[last, context, 1, word]) | ~(true | seen[last, context, 0, word])
                        )
                    for word in range(widths[context] * is_taken):
                        true, false = features[row, word], ~features[row, word]
                        for level in range(last + 1):
                            was_true, was_false = seen[level, context, 1, word], seen[level, context, 0, word]
                            seen[level, context, 1, word], seen[level, context, 0, word] = (
                                was_true | true,
                                was_false | false,
                            )
                            true, false = true & was_true, false & was_false
            if is_taken:
                taken[count] = row
                count += 1
    return count
