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
from gdl.ground.program import ABSENT, components
from gdl.jit import Ints, inner
from gdl.language.rules import LEGAL, MOVE_TARGETS, STATE_TARGETS
from gdl.search.guided.monitor import Monitor

_MAX_CONTEXTS = 256
_PAIRED = 1536  # features that are paired with every context
_MAX_FEATURES = 6144  # in all. The rest are paired only with the context that always holds.


class PairMonitor:
    """The contexts and features of a game's states, or else of its steps."""

    def __init__(self, monitor: Monitor, contexts: range, on_move: bool, random: np.random.Generator) -> None:
        """Take as contexts those probes of a monitor, numbered in `contexts`, that are about steps, or else about
        states.
        """
        program, extension = monitor.program, Extension(monitor.program)

        def some(atoms: Ints, most: int) -> Ints:
            return atoms[np.argsort(random.random(len(atoms)), kind="stable")[: max(0, most)]]

        own = monitor.atoms[contexts][monitor.on_move[contexts] == on_move]
        own = np.append(extension.always, some(own[own != ABSENT], _MAX_CONTEXTS - 1))
        count = len(own)
        self._first = -(-len(own) // 64)
        own = np.pad(own, (0, 64 * self._first - len(own)), constant_values=extension.never)

        targets = (MOVE_TARGETS if on_move else STATE_TARGETS).values()
        legal_last = sorted(targets, key=LEGAL.__eq__)
        roots = [atom for target in legal_last for atom in program.arguments(target).values()]
        read = components(program.bodies, np.array(roots, np.int32)).atoms
        starts, literals = program.bodies
        rules = np.diff(np.append(0, np.cumsum(literals == 0))[starts])
        derived = read[np.diff(starts)[read] > 2]  # the others are inputs, or copies of another atom
        inputs = monitor.inputs if on_move else monitor.inputs[: len(monitor.propnet.facts)]
        features = np.concatenate([own[1:count], some(inputs, _MAX_FEATURES // 2)])
        features = np.append(features, some(derived, (_MAX_FEATURES - len(features)) // 2))
        bodies = extension.rules_of(read[rules[read] > 1], _MAX_FEATURES - len(features), random)
        atoms = np.concatenate([own, features, bodies])
        self._monitor = Monitor(monitor.propnet, extension.program, atoms, on_move)

    def read(self, states: Packed, moves: Ints | None) -> "PairValues":
        """Return the contexts and features of some packed states, or with `moves` of some steps, as `Monitor` takes
        them.
        """
        halves = np.hsplit(self._monitor.read(states, moves), [self._first])
        return PairValues(*map(np.ascontiguousarray, halves))


class PairValues(NamedTuple):
    """Which contexts and features hold in each of some examples, packed."""

    contexts: Packed
    """Of shape (examples, words)."""
    features: Packed
    """Of shape (examples, words)."""

    def coverage(self, times: int = 1) -> "Coverage":
        """Return a count of these pairs with nothing covered yet. It wants each pair to be covered so many `times`."""
        return Coverage(self, times)


class Coverage:
    """Counts, up to `times`, how many of the examples that it has taken cover each pair of values such as `like`."""

    def __init__(self, like: PairValues, times: int) -> None:
        contexts, words = 64 * like.contexts.shape[1], like.features.shape[1]
        self._seen = np.zeros((times, contexts, 2, words), np.uint64)
        self._widths = np.full(contexts, min(words, _PAIRED // 64), np.int32)
        self._widths[0] = words

    def take(
        self, values: PairValues, rows: NDArray[np.intp], least: int = 1, most: int | None = None
    ) -> NDArray[np.intp]:
        """Go through some examples in order, and return those that it takes, of shape (taken,).

        Args:
            values: The contexts and features of the examples.
            rows: Which of them to go through, of shape (rows,).
            least: How many pairs that are still short an example must cover, to be taken.
            most: The most examples to take, or None for no limit.
        """
        taken = np.empty(len(rows) if most is None else max(0, most), np.intp)
        return taken[: _take(*values, self._seen, self._widths, rows, least, taken)]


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
                        new_true = true & ~seen[last, context, 1, word]
                        gain += count_bits(new_true | ~(true | seen[last, context, 0, word]))
                    for word in range(widths[context] * is_taken):
                        true, false = features[row, word], ~features[row, word]
                        for level in range(last + 1):
                            was_true, was_false = seen[level, context, 1, word], seen[level, context, 0, word]
                            seen[level, context, 1, word] = was_true | true
                            seen[level, context, 0, word] = was_false | false
                            true, false = true & was_true, false & was_false
            if is_taken:
                taken[count] = row
                count += 1
    return count
