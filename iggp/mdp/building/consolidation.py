"""Merging the states that no sequence of actions can tell apart.

The states start in one class for each observation. A class is split by its states' signatures, which are
their rewards and the classes that they lead to, until none splits: the coarsest bisimulation. A state is
signed again only after one of its successors has changed class.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gdl.jit import inner, kernel
from iggp.mdp.table import END, MDP
from iggp.runtime.arrays import Floats, Ints

_GRAIN = 2.0**36  # sums of probabilities are compared to this many parts
_MIXER = 0x2545F4914F6CDD1D  # the multiplier of xorshift*, for hashing rows


class _Tables(NamedTuple):
    targets: Ints
    rewards: Ints
    """The bits of each reward."""
    probabilities: Floats


def consolidate(mdp: MDP, *, observations: bool = True) -> MDP:
    """Merge the states of an MDP that no sequence of actions can tell apart.

    Args:
        mdp: The MDP. The states of a game merge only if their moves have the same names.
        observations: Whether merged states must also have the same screen or the same facts.

    Returns:
        The smallest equivalent MDP. A merged state has the facts and the screen of its first member.
    """
    classes = equivalent_states(mdp, observations=observations)
    kept = np.flatnonzero(np.diff(np.maximum.accumulate(classes), prepend=-1))
    return mdp.replace(
        transitions=np.append(classes, np.int32(END))[mdp.transitions[kept]],
        rewards=mdp.rewards[kept],
        probabilities=None if mdp.probabilities is None else mdp.probabilities[kept],
        **mdp.descriptions(kept),
    )


def equivalent_states(mdp: MDP, *, observations: bool = True) -> Ints:
    """Return the class that `consolidate` gives each state, with shape (S,), numbered by first member."""
    seen = [mdp.legal_counts[:, None]]
    if mdp.labels:
        seen += [mdp.labels.move_ids, mdp.labels.bits] if observations else [mdp.labels.move_ids]
    if mdp.screens and observations:
        images, mapping = mdp.screens
        first: dict[bytes, int] = {}
        numbers = np.array([first.setdefault(image.tobytes(), len(first)) for image in images])
        seen.append(numbers[mapping, None])
    classes = _number_rows(np.concatenate(seen, axis=1, dtype=np.int64))
    targets, rewards, probabilities = mdp.outcomes
    tables = _Tables(targets, (rewards + 0.0).view(np.int64), probabilities)  # adding 0 turns -0 into 0
    possible = targets if mdp.deterministic else np.where(probabilities > 0, targets, END)
    classes = _refine(tables, np.append(classes, np.int32(END)), *_predecessors(possible))
    return _number_rows(classes[:-1, None].astype(np.int64))


@kernel
def _number_rows(rows: Ints) -> Ints:
    """Give equal rows the same number, counting in order of first appearance."""
    mask = 1
    while mask < 2 * len(rows):
        mask = 2 * mask + 1
    firsts, numbers, found = np.full(mask + 1, -1, np.int32), np.empty(len(rows), np.int32), 0
    for row in range(len(rows)):
        slot = 0
        for column in range(rows.shape[1]):
            slot = (slot ^ rows[row, column]) * _MIXER
            slot ^= slot >> 32
        while True:
            slot &= mask
            other, column = firsts[slot], 0
            if other < 0:
                firsts[slot], numbers[row] = row, found
                found += 1
                break
            while column < rows.shape[1] and rows[other, column] == rows[row, column]:
                column += 1
            if column == rows.shape[1]:
                numbers[row] = numbers[other]
                break
            slot += 1
    return numbers


def _predecessors(targets: Ints) -> tuple[Ints, Ints]:
    """Return `offsets` and `sources`: the states that lead to state s are `sources[offsets[s]:offsets[s + 1]]`."""
    size = len(targets)
    edges = np.ones(targets.size, np.bool_), targets.ravel() - END, np.arange(size + 1) * targets[0].size
    reverse = sparse.csr_matrix(edges, shape=(size, size + 1)).tocsc()  # column 0 is `END`
    return reverse.indptr[1:].astype(np.int64), reverse.indices.astype(np.int32, copy=False)


@kernel
def _signatures(tables: _Tables, classes: Ints, states: Ints) -> Ints:
    """Each state's class, then each action's outcomes as (class, reward, probability), merged and sorted."""
    _, actions, branches = tables.targets.shape
    fields = 2 if branches == 1 else 3
    rows = np.zeros((len(states), 1 + actions * branches * fields), np.int64)
    for row, state in enumerate(states):
        rows[row, 0] = classes[state]
        for action in range(actions):
            start = 1 + action * branches * fields
            if branches == 1:
                rows[row, start] = classes[tables.targets[state, action, 0]]
                rows[row, start + 1] = tables.rewards[state, action, 0]
            else:
                _sign_outcomes(tables, classes, state, action, rows[row, start:])
    return rows


@inner
def _sign_outcomes(tables: _Tables, classes: Ints, state: int, action: int, row: Ints) -> None:
    """Write one pair's outcomes into `row` as ascending triples of class, reward and total probability."""
    branches = tables.targets.shape[2]
    last = np.int64(END - 1), np.int64(0)
    for place in range(0, 3 * branches, 3):  # a selection sort
        least, total = last, 0.0
        for branch in range(branches):
            target = tables.targets[state, action, branch]
            key = np.int64(classes[target]), tables.rewards[state, action, branch]
            chance = tables.probabilities[state, action, branch]
            if chance > 0 and key > last:
                if total == 0 or key < least:
                    least, total = key, 0.0
                total += chance * (key == least)
        if total == 0:
            return
        row[place], row[place + 1], row[place + 2], last = least[0], least[1], round(total * _GRAIN), least


@kernel
def _refine(tables: _Tables, classes: Ints, offsets: Ints, sources: Ints) -> Ints:
    """Split `classes`, of shape (S + 1,), until they are stable. `offsets` and `sources` list the predecessors."""
    size = len(classes) - 1
    sizes, found = np.zeros(size, np.int32), 0
    for state in range(size):
        sizes[classes[state]] += 1
        found = max(found, classes[state] + 1)
    stale, count = np.arange(size, dtype=np.int32), size
    listed, heirs = np.zeros(size, np.bool_), np.full(size, -1, np.int32)
    while count:
        states = stale[:count].copy()
        parts = _number_rows(_signatures(tables, classes, states))
        names, found = _name_parts(classes, states, parts, sizes, heirs, found)
        count = 0
        for place, state in enumerate(states):
            if classes[state] != names[parts[place]]:
                classes[state] = names[parts[place]]
                for edge in range(offsets[state], offsets[state + 1]):
                    source = sources[edge]
                    if not listed[source]:
                        listed[source], stale[count] = True, source
                        count += 1
        kept, many = 0, 32 * count > size  # many are gathered in order, which is kinder to the cache
        for place in range(size if many else count):
            state = place if many else stale[place]
            if listed[state] and sizes[classes[state]] > 1:
                stale[kept] = state
                kept += 1
            listed[state] = False
        count = kept
    return classes


@kernel
def _name_parts(
    classes: Ints, states: Ints, parts: Ints, sizes: Ints, heirs: Ints, found: int
) -> tuple[Ints, int]:
    """The class that each part becomes. An old class stays with its unsigned states, or else its largest part."""
    part_sizes, names, count = np.zeros(len(parts), np.int32), np.empty(len(parts), np.int32), 0
    for place, part in enumerate(parts):
        part_sizes[part] += 1
        names[part], count = classes[states[place]], max(count, part + 1)
        sizes[names[part]] -= 1
    for part in range(count):
        old = names[part]
        if sizes[old] == 0 and (heirs[old] < 0 or part_sizes[part] > part_sizes[heirs[old]]):
            heirs[old] = part
    for part in range(count):
        if heirs[names[part]] == part:
            heirs[names[part]] = -1
        else:
            names[part] = found
            found += 1
        sizes[names[part]] = part_sizes[part]
    return names, found
