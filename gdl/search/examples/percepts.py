"""What the roles see in each step of a sample."""

import numpy as np

from gdl.engines.circuit.evaluate import unpack
from gdl.engines.reasoner import IndexedLists
from gdl.errors import LimitError
from gdl.game import Game
from gdl.language.terms import Term
from gdl.play.sample import Sample
from gdl.search.examples.pool import packed_steps

_CELLS = 1 << 24  # truth values that are unpacked at a time


def percepts_in(game: Game, sample: Sample) -> IndexedLists[Term]:
    """Return the sorted atoms of `sees` in each step of a sample of play. The circuit runs the steps in batches."""
    try:
        propnet = game.reasoner.propnet()
    except LimitError:  # the game runs on the interpreter
        steps = (
            (sample.states[state], dict(zip(game.roles, moves, strict=True)))
            for state, moves, _ in sample.steps
        )
        return IndexedLists.of([game.reasoner.sees(state, joint) for state, joint in steps])
    seen, atoms = propnet.successors(*packed_steps(propnet, sample), propnet.percept_wires), propnet.percepts
    sizes, indices = [], []
    for part in np.array_split(seen, 1 + len(seen) * len(atoms) // _CELLS):
        rows, columns = np.nonzero(unpack(part, len(atoms)))
        sizes.append(np.bincount(rows, minlength=len(part)))
        indices.append(columns.astype(np.int32))
    return IndexedLists(atoms, np.concatenate(sizes), np.concatenate(indices))
