"""A helper for the position that some examples have in common, such as a puzzle's solution.

If all the winning states share nine facts, that is no coincidence, though two of the facts may be enough to tell them
from the other examples. The shortest rule would then be too general.
"""

import numpy as np

from iggp.ilp.learners.builtin.invention.library import Library, UselessError
from iggp.ilp.learners.builtin.logic.bits import Bits, size
from iggp.ilp.learners.builtin.logic.boards import states
from iggp.ilp.learners.builtin.logic.clauses import BodyLiteral

_MOST_CHANCE = 0.2  # that as many random examples would share a fact, such as whose turn it is
_FEWEST_FACTS, _MOST_FACTS = 3, 100
_SEVERAL_EXAMPLES, _MOST_FACTS_OF_FEW = 3, 16  # one or two large states have much in common by chance


def add_position(library: Library, wanted: Bits, among: Bits) -> int:
    """Add the conjunction of the rare facts that hold in all the `wanted` examples, and return its number.

    Raises `UselessError` if those facts are too few or too many, or if it holds in another example `among` those given.
    """
    database, body, holding = library.database, list[BodyLiteral](), among
    for relation in states(database):
        table = database.table(relation)
        assert table.bits is not None
        chances = (np.bitwise_count(table.bits & among).sum(axis=1) / size(among)) ** size(wanted)
        is_shared = ~(wanted & ~table.bits).any(axis=1) & (chances < _MOST_CHANCE)
        body += [BodyLiteral(relation, tuple(fact)) for fact in table.facts[is_shared].tolist()]
        holding = holding & np.bitwise_and.reduce(table.bits[is_shared])
    most = _MOST_FACTS if size(wanted) >= _SEVERAL_EXAMPLES else _MOST_FACTS_OF_FEW
    if not _FEWEST_FACTS <= len(body) <= most or (holding != wanted).any():
        raise UselessError
    return library.rule("position", (), body)
