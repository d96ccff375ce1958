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
from iggp.ilp.learners.builtin.bits import ALL
from iggp.ilp.learners.builtin.clauses import ANY, EQUAL, Body, Literal
from iggp.ilp.learners.builtin.matching import Table, join, plan_of
from iggp.ilp.learners.builtin.world import HELPER_PRICE, Relation, World
from iggp.ilp.programs.vocabulary import keyword

_MOST_ROWS = 500_000
_MOST_POWER = 5
_LONGEST_LINE = 5
_WIDEST_BOARD = 20
_MOST_VIEWS = 4
_COUNTS = 2, 3
_MOST_COUNTED = 200
_DIRECTIONS = (1, 0), (0, 1), (1, 1), (1, -1)


def invent(world: World) -> None:
    """Add the helpers that suit the world. Lines are for how games end and are scored."""
    given = list(enumerate(world.relations[: world.given]))[1:]
    successors = [number for number, relation in given if _chain_length(relation) >= 3]
    _add(world, (helper for number in successors for helper in _distances(world, number)))
    varying = [(number, each) for number, each in given if each.bits is not None and each.arity > 1]
    states = [number for number, each in varying if keyword(each.name) == TRUE]
    _add(world, (helper for state in states for helper in _counts(world, state)))
    if world.vocabulary.target in (GOAL, TERMINAL):
        views = [view for state in states for mapping, _ in given for view in _views(world, state, mapping)]
        boards = states + _add(world, views[:_MOST_VIEWS])
        orders = successors + _add(world, _declared_orders(world, boards, successors))
        _add(world, (line for board in boards for line in _lines(world, board, orders)))


def derive(world: World, name: str, arity: int, bodies: Sequence[Body]) -> Relation | None:
    """The relation of the first `arity` variables that some ordered bodies define, unless it is empty or vast."""
    static = all(world.is_static(literal.relation) for body in bodies for literal in body)
    masks = np.array([ALL]) if static else world.examples
    groups, tables = np.arange(len(masks)), []
    for body in bodies:
        table = Table(np.zeros((0, len(masks)), np.uint32), groups.astype(np.uint32), masks, groups)
        for step in plan_of(body, 0):
            table, cut = join(
                world.index, step[None], table, -min(min(each.args) for each in body), _MOST_ROWS
            )
            if cut >= 0:
                return None
        tables.append(table)
    facts, rows = np.unique(
        np.hstack([table.values[:arity] for table in tables]).T, axis=0, return_inverse=True
    )
    bits = np.zeros((len(facts), len(masks)), np.uint64)
    words = np.concatenate([table.words for table in tables])
    np.bitwise_or.at(bits, (rows.ravel(), words), np.concatenate([table.masks for table in tables]))
    return (
        Relation(name, facts, None if static else bits, HELPER_PRICE, tuple(bodies)) if len(facts) else None
    )


def _add(world: World, relations: Iterable[Relation | None]) -> list[int]:
    """Add those that say something new, and give their numbers."""
    known = {each.content for each in world.relations if len(each.facts) < 2000}
    new = {each.content: each for each in reversed(list(relations)) if each and each.content not in known}
    count = len(world.relations)
    world.add(reversed(new.values()))
    return list(range(count, len(world.relations)))


def _chain_length(relation: Relation) -> int:
    """How many constants a static relation puts in one line, if that is all that it does."""
    if relation.bits is not None or relation.arity != 2:
        return 0
    before, after = relation.domains
    is_chain = len(before) == len(after) == len(relation.facts) and len(before - after) == 1
    return len(before) + 1 if is_chain else 0


def _distances(world: World, successor: int) -> Iterator[Relation | None]:
    relation = world.relations[successor]
    either_way = [(Literal(successor, args),) for args in ((~0, ~1), (~1, ~0))]
    if _chain_length(relation) <= _WIDEST_BOARD:
        yield derive(world, f"{relation.name}_either_way", 2, either_way)
    for power in range(2, min(_MOST_POWER, (_chain_length(relation) + 1) // 3) + 1):
        path = [~0, *(~n for n in range(2, power + 1)), ~1]
        body = tuple(Literal(successor, pair) for pair in pairwise(path))
        yield derive(world, f"{relation.name}_{power}_times", 2, [body])


def _counts(world: World, state: int) -> Iterator[Relation | None]:
    """Relations of all arguments but one, for where that one takes several values."""
    relation = world.relations[state]
    others = [~variable for variable in range(relation.arity - 1)]
    for place, least in product(range(relation.arity), _COUNTS):
        if (
            len(relation.facts) <= _MOST_COUNTED
            and relation.arity <= 3
            and len(relation.domains[place]) > least
        ):
            values = [~(len(others) + number) for number in range(least)]
            body = [Literal(state, (*others[:place], value, *others[place:])) for value in values]
            body += [Literal(EQUAL, pair, False) for pair in combinations(values, 2)]
            yield derive(world, f"{_stem(relation)}_{least}_along_{place + 1}", len(others), [tuple(body)])


def _views(world: World, state: int, mapping: int) -> Iterator[Relation]:
    """A state relation with some arguments replaced by what a static function gives for them."""
    facts, function = world.relations[state], world.relations[mapping]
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
            head = [
                *range(places[0]),
                *(facts.arity + out for out in outs),
                *range(places[-1] + 1, facts.arity),
            ]
            names = {old: ~new for new, old in enumerate([*head, *places])}
            mapped = dict(zip(keys, places, strict=True))
            body = (
                Literal(state, tuple(names[place] for place in range(facts.arity))),
                Literal(mapping, tuple(names.get(mapped.get(n, facts.arity + n), ANY) for n in columns)),
            )
            if view := derive(world, f"{_stem(facts)}_by_{function.name}", len(head), [body]):
                yield view


def _declared_orders(world: World, boards: list[int], successors: list[int]) -> Iterator[Relation]:
    """The order that the types give to each set of coordinates with no successor relation."""
    declared = {each.name: place for place, each in enumerate(world.vocabulary.signature.declarations)}
    places = {number: declared.get(term) for term, number in world.numbers.items()}
    for board in boards:
        for domain in world.relations[board].domains[:-1]:
            is_listed = all(places[constant] is not None for constant in domain)
            if (
                3 <= len(domain) <= _WIDEST_BOARD
                and is_listed
                and _order_of(world, domain, successors) is None
            ):
                pairs = list(pairwise(sorted(domain, key=lambda constant: places[constant] or 0)))
                yield Relation("listed_before", np.array(pairs, np.uint32), None, HELPER_PRICE, ())


def _order_of(world: World, domain: frozenset[int], orders: list[int]) -> int | None:
    """The shortest chain through all of some constants."""
    chains = [n for n in orders if domain <= frozenset.union(*world.relations[n].domains)]
    return min(chains, key=lambda number: len(world.relations[number].facts), default=None)


def _lines(world: World, board: int, orders: list[int]) -> Iterator[Relation | None]:
    """Lines along each two neighbouring arguments, as relations of the other arguments."""
    relation = world.relations[board]
    for place in range(relation.arity - 1):
        domains = relation.domains[place : place + 2]
        axes = [_order_of(world, domain, orders) for domain in domains if 3 <= len(domain) <= _WIDEST_BOARD]
        if len(found := [axis for axis in axes if axis is not None]) == 2:
            for length in range(2, min(_LONGEST_LINE, max(map(len, domains))) + 1):
                bodies = [_line(board, relation.arity, place, found, length, each) for each in _DIRECTIONS]
                name = f"{_stem(relation)}_{length}_in_a"
                yield derive(world, f"{name}_line", relation.arity - 2, bodies)
                yield derive(world, f"{name}_straight_line", relation.arity - 2, bodies[:2])


def _line(
    board: int, arity: int, place: int, axes: list[int], length: int, direction: tuple[int, int]
) -> Body:
    others = [~variable for variable in range(arity - 2)]
    square, fresh, body = [~(arity - 2), ~(arity - 1)], arity, []
    for step in range(length):
        for axis, sign in enumerate(direction):
            if step and sign:
                body.append(Literal(axes[axis], (square[axis], ~fresh)[::sign]))
                square[axis], fresh = ~fresh, fresh + 1
        body.append(Literal(board, (*others[:place], *square, *others[place:])))
    return tuple(body)


def _stem(relation: Relation) -> str:
    return relation.name.removeprefix(f"{TRUE[0]}_")
