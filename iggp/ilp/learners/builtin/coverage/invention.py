"""Helper relations for what no short search would reach.

- For a successor relation: its first few powers, and being next to each other either way.
- For a small state relation: having two, or three, facts that differ in just one argument.
- For a board: some number of the same thing in a row, also as seen through a static mapping, such as from pieces
  to their owners. Where the game has no successor for the coordinates, their order in the types serves.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product

import numpy as np

from gdl import GOAL, TERMINAL, TRUE
from iggp.dataset.atoms import keyword_of
from iggp.ilp.learners.builtin.coverage.bits import ALL
from iggp.ilp.learners.builtin.coverage.clauses import ANY, EQUAL, Body, BodyLiteral, variables
from iggp.ilp.learners.builtin.coverage.database import HELPER_PRICE, Database, Relation
from iggp.ilp.learners.builtin.coverage.matching import BindingTable, join, plan_of

_MOST_ROWS = 500_000  # while a helper is derived
_MOST_COMPARED = 2000  # facts of a relation that new helpers are checked not to repeat
_MOST_POWER = 5
_LONGEST_LINE = 5
_SHORTEST_AXIS, _LONGEST_AXIS = 3, 20  # a shorter chain is no order, and a longer one is a counter
_MOST_VIEWS = 4
_COUNTS = 2, 3
_MOST_COUNTED, _MOST_COUNTED_ARITY = 200, 3  # counting joins a relation with itself
_STRAIGHT, _DIAGONAL = [(1, 0), (0, 1)], [(1, 1), (1, -1)]


def invent(database: Database) -> None:
    """Add the helpers that suit a database to it. Lines are made only for `goal` and `terminal`."""
    given = list(enumerate(database.relations[: database.given]))[1:]
    successors = [number for number, relation in given if _chain_length(relation) >= _SHORTEST_AXIS]
    _add(database, (helper for number in successors for helper in _distances(database, number)))
    varying = [(number, each) for number, each in given if each.bits is not None and each.arity > 1]
    states = [number for number, each in varying if keyword_of(each.name) == TRUE]
    _add(database, (helper for state in states for helper in _counts(database, state)))
    if database.vocabulary.target in (GOAL, TERMINAL):
        pairs = product(states, (number for number, _ in given))
        views = [view for state, mapping in pairs for view in _views(database, state, mapping)]
        boards = states + _add(database, views[:_MOST_VIEWS])
        orders = successors + _add(database, _declared_orders(database, boards, successors))
        _add(database, (line for board in boards for line in _lines(database, board, orders)))


def derive(database: Database, name: str, arity: int, bodies: Sequence[Body]) -> Relation | None:
    """Return the helper of the first `arity` variables that some ordered `bodies` define.

    The result is None if the helper has no facts, or if it takes too many rows to derive.
    """
    static = all(database.is_static(literal.relation) for body in bodies for literal in body)
    masks = np.array([ALL]) if static else database.examples
    groups, tables = np.arange(len(masks)), []
    for body in bodies:
        table = BindingTable(np.zeros((0, len(masks)), np.uint32), groups.astype(np.uint32), masks, groups)
        count = -min(min(literal.args) for literal in body)
        for step in plan_of(body, 0):
            table, cut = join(database.index, step[None], table, count, _MOST_ROWS)
            if cut >= 0:
                return None
        tables.append(table)
    heads = np.hstack([table.values[:arity] for table in tables]).T
    if not len(heads):
        return None
    facts, rows = np.unique(heads, axis=0, return_inverse=True)
    bits = np.zeros((len(facts), len(masks)), np.uint64)
    words = np.concatenate([table.words for table in tables])
    np.bitwise_or.at(bits, (rows.ravel(), words), np.concatenate([table.masks for table in tables]))
    return Relation(name, facts, None if static else bits, HELPER_PRICE, tuple(bodies))


def _add(database: Database, relations: Iterable[Relation | None]) -> list[int]:
    """Add those that say something new, and give their numbers."""
    known = {each.content for each in database.relations if len(each.facts) < _MOST_COMPARED}
    new = {each.content: each for each in reversed(list(relations)) if each and each.content not in known}
    count = len(database.relations)
    database.add(reversed(new.values()))
    return list(range(count, len(database.relations)))


def _chain_length(relation: Relation) -> int:
    """How many constants a static relation puts in one line, if that is all that it does."""
    if relation.bits is not None or relation.arity != 2:
        return 0
    before, after = relation.domains
    is_chain = len(before) == len(after) == len(relation.facts) and len(before - after) == 1
    return len(before) + 1 if is_chain else 0


def _distances(database: Database, successor: int) -> Iterator[Relation | None]:
    relation = database.relations[successor]
    either_way = [(BodyLiteral(successor, args),) for args in ((~0, ~1), (~1, ~0))]
    if _chain_length(relation) <= _LONGEST_AXIS:
        yield derive(database, f"{relation.name}_either_way", 2, either_way)
    for power in range(2, min(_MOST_POWER, (_chain_length(relation) + 1) // 3) + 1):
        path = [~0, *(~n for n in range(2, power + 1)), ~1]
        body = tuple(BodyLiteral(successor, pair) for pair in pairwise(path))
        yield derive(database, f"{relation.name}_{power}_times", 2, [body])


def _counts(database: Database, state: int) -> Iterator[Relation | None]:
    """Relations of all arguments but one, for where that one takes several values."""
    relation = database.relations[state]
    if len(relation.facts) > _MOST_COUNTED or relation.arity > _MOST_COUNTED_ARITY:
        return
    others = variables(relation.arity - 1)
    for place, least in product(range(relation.arity), _COUNTS):
        if len(relation.domains[place]) > least:
            values = variables(len(others) + least)[len(others) :]
            body = [BodyLiteral(state, (*others[:place], value, *others[place:])) for value in values]
            body += [BodyLiteral(EQUAL, pair, False) for pair in combinations(values, 2)]
            yield derive(database, f"{_stem(relation)}_{least}_along_{place + 1}", len(others), [tuple(body)])


def _views(database: Database, state: int, mapping: int) -> Iterator[Relation]:
    """A state relation with some arguments replaced by what a static function gives for them."""
    facts, function = database.relations[state], database.relations[mapping]
    if function.bits is not None or _chain_length(function):
        return
    last, columns = facts.arity - 1, range(function.arity)
    # Either what stands on a square is mapped, or all the coordinates are.
    options = [([last], [key], [out]) for key in columns for out in columns if key != out and last >= 2]
    if function.arity == last + 2 and last > 2:
        options.append((list(range(last)), list(range(last)), [last, last + 1]))
    for places, keys, outs in options:
        inputs = {tuple(row) for row in function.facts[:, keys].tolist()}
        wanted = {tuple(row) for row in facts.facts[:, places].tolist()}
        outputs = len(np.unique(function.facts[:, outs], axis=0))
        useful = len(outs) > 1 or (1 < outputs < len(inputs) and 2 * len(wanted - inputs) < len(wanted))
        if len(inputs) == len(function.facts) and useful and (len(outs) == 1 or wanted <= inputs):
            before, after = range(places[0]), range(places[-1] + 1, facts.arity)
            head = [*before, *(facts.arity + out for out in outs), *after]
            names = {old: ~new for new, old in enumerate([*head, *places])}
            mapped = dict(zip(keys, places, strict=True))
            body = (
                BodyLiteral(state, tuple(names[place] for place in range(facts.arity))),
                BodyLiteral(mapping, tuple(names.get(mapped.get(n, facts.arity + n), ANY) for n in columns)),
            )
            if view := derive(database, f"{_stem(facts)}_by_{function.name}", len(head), [body]):
                yield view


def _declared_orders(database: Database, boards: list[int], successors: list[int]) -> Iterator[Relation]:
    """The order that the types give to each set of coordinates with no successor relation."""
    declared = {each.name: place for place, each in enumerate(database.vocabulary.signature.declarations)}
    places = {number: declared.get(term) for term, number in database.numbers.items()}
    for board in boards:
        for domain in filter(_is_axis, database.relations[board].domains[:-1]):
            is_listed = all(places[constant] is not None for constant in domain)
            if is_listed and _order_of(database, domain, successors) is None:
                pairs = list(pairwise(sorted(domain, key=lambda constant: places[constant] or 0)))
                yield Relation("listed_before", np.array(pairs, np.uint32), None, HELPER_PRICE, ())


def _is_axis(domain: frozenset[int]) -> bool:
    return _SHORTEST_AXIS <= len(domain) <= _LONGEST_AXIS


def _order_of(database: Database, domain: frozenset[int], orders: list[int]) -> int | None:
    """The shortest chain through all of some constants."""
    chains = [n for n in orders if domain <= frozenset.union(*database.relations[n].domains)]
    return min(chains, key=lambda number: len(database.relations[number].facts), default=None)


def _lines(database: Database, board: int, orders: list[int]) -> Iterator[Relation | None]:
    """Lines along each two neighbouring arguments, as relations of the other arguments."""
    relation = database.relations[board]
    for place in range(relation.arity - 1):
        domains = relation.domains[place : place + 2]
        axes = [_order_of(database, domain, orders) for domain in domains if _is_axis(domain)]
        if len(found := [axis for axis in axes if axis is not None]) == 2:
            for length in range(2, min(_LONGEST_LINE, max(map(len, domains))) + 1):
                for kind, directions in ("line", _STRAIGHT + _DIAGONAL), ("straight_line", _STRAIGHT):
                    bodies = [_line(board, relation.arity, place, found, length, each) for each in directions]
                    name = f"{_stem(relation)}_{length}_in_a_{kind}"
                    yield derive(database, name, relation.arity - 2, bodies)


def _line(
    board: int, arity: int, place: int, axes: list[int], length: int, direction: tuple[int, int]
) -> Body:
    """The body for `length` like squares in one direction. The coordinates are at `place` and after it."""
    *others, column, row = variables(arity)
    square, fresh, body = [column, row], arity, []
    for step in range(length):
        for axis, sign in enumerate(direction):
            if step and sign:
                body.append(BodyLiteral(axes[axis], (square[axis], ~fresh)[::sign]))
                square[axis], fresh = ~fresh, fresh + 1
        body.append(BodyLiteral(board, (*others[:place], *square, *others[place:])))
    return tuple(body)


def _stem(relation: Relation) -> str:
    return relation.name.removeprefix(f"{TRUE[0]}_")
