"""Working out the facts of a helper from its clauses."""

from collections.abc import Sequence

import numpy as np

from iggp.ilp.learners.builtin.logic.bits import ALL, Numbers
from iggp.ilp.learners.builtin.logic.clauses import EQUAL, BodyLiteral, Clause, variables
from iggp.ilp.learners.builtin.logic.database import MAX_HELPER_WORDS, Database, TooCostlyError
from iggp.ilp.learners.builtin.logic.matching import Groups
from iggp.ilp.learners.builtin.logic.tables import Table, distinct_rows, table_of

MAX_TRIED_FACTS = 300_000
"""The most facts that are tried for one clause."""


def derive(database: Database, arity: int, clauses: Sequence[Clause]) -> Table:
    """Return the facts that some clauses derive. None may be recursive, and each must bind all of its head.

    Raises `TooCostlyError` if there are too many facts to try, or matching takes too long.
    """
    is_static = all(database.is_static(each.relation) for clause in clauses for each in clause.literals())
    examples = np.array([ALL]) if is_static else database.examples
    facts, bits = [], []
    for clause in clauses:
        heads = _possible_heads(database, arity, clause)
        if len(heads) * len(examples) > 2 * MAX_HELPER_WORDS:
            raise TooCostlyError
        groups = Groups(heads, np.zeros(len(heads), np.int64), np.arange(len(heads) + 1) * len(examples))
        cover = database.cover(clause, groups, np.tile(examples, len(heads))).reshape(
            len(heads), len(examples)
        )
        held = cover.any(axis=1)
        facts.append(heads[held])
        bits.append(cover[held])
    return table_of(np.vstack(facts), None if is_static else np.vstack(bits))


def _possible_heads(database: Database, arity: int, clause: Clause) -> Numbers:
    """The values of the head that suit each positive literal by itself, in the shape (heads, arity)."""
    head = variables(arity)
    parts = [_projection(database, literal, head) for literal in clause.body if literal.binds]
    parts += [
        ([each.args[0]], np.array([each.args[1:]], np.uint32))
        for each in clause.body
        if each.relation == EQUAL and each.positive and each.args[0] in head and each.args[1] > 0
    ]
    names, rows = list[int](), np.zeros((1, 0), np.uint32)
    while parts:
        place = min(
            range(len(parts)), key=lambda at: (len(set(parts[at][0]) - set(names)), len(parts[at][1]))
        )
        names, rows = _joined(names, rows, *parts.pop(place))
    columns = {name: column for column, name in enumerate(names)}
    for _, (first, second), positive in (each for each in clause.body if each.relation == EQUAL):
        if positive and first not in columns and second in columns:
            columns[first] = columns[second]
    return np.ascontiguousarray(rows[:, [columns[variable] for variable in head]])


def _projection(database: Database, literal: BodyLiteral, head: Sequence[int]) -> tuple[list[int], Numbers]:
    """The head's variables that a literal has, and the values that it allows them."""
    facts = database.table(literal.relation).facts
    for place, arg in enumerate(literal.args):
        if arg > 0:
            facts = facts[facts[:, place] == arg]
    places = {arg: place for place, arg in enumerate(literal.args) if arg in head}
    return list(places), distinct_rows(facts[:, list(places.values())])[0]


def _joined(names: list[int], rows: Numbers, others: list[int], more: Numbers) -> tuple[list[int], Numbers]:
    """The natural join of two tables, each with a variable for each column."""
    shared = [name for name in others if name in names]
    ours, theirs = rows[:, list(map(names.index, shared))], more[:, list(map(others.index, shared))]
    _, keys = distinct_rows(np.vstack([ours, theirs]))
    order = np.argsort(keys[len(rows) :], kind="stable")
    starts, ends = (
        np.searchsorted(keys[len(rows) :][order], keys[: len(rows)], side) for side in ("left", "right")
    )
    counts = ends - starts
    if counts.sum() > MAX_TRIED_FACTS:
        raise TooCostlyError
    partners = order[np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())]
    new = [column for column, name in enumerate(others) if name not in names]
    return names + [others[each] for each in new], np.hstack(
        [rows.repeat(counts, axis=0), more[partners][:, new]]
    )
