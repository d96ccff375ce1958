"""The learner's own idea of what a clause covers, against the scorer's and against plain counting."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iggp
from iggp.dataset.atoms import Atom
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.learners.builtin.coverage.bits import size, thinned
from iggp.ilp.learners.builtin.coverage.cases import Cases
from iggp.ilp.learners.builtin.coverage.clauses import ANY, BodyLiteral, Clause, components, is_valid, tidy
from iggp.ilp.learners.builtin.coverage.database import Database
from iggp.ilp.learners.builtin.coverage.invention import invent
from iggp.ilp.learners.builtin.printing import program_text
from iggp.ilp.learners.builtin.refinement import shortlists
from iggp.ilp.learners.builtin.refinement.bias import LiteralBias
from iggp.ilp.learners.builtin.refinement.scanning import scan
from iggp.ilp.learners.builtin.search.covering import select
from iggp.ilp.learners.builtin.search.problem import Candidate, CoverProblem
from iggp.ilp.programs.vocabulary import Vocabulary

SIDE = "1234"
FACTS = [f"true_cell({x}, {y}, {mark})" for x, y, mark in product(SIDE, SIDE, "xo")] + ["true_over()"]
ATOMS = [f"goal({x}, {y})" for x, y in product(SIDE, SIDE)]


@cache
def random_cases():
    """150 random boards with random labels: more than two words of them, and every kind of helper."""
    rng = np.random.default_rng(0)
    states, labels = (
        AtomTable.from_rows(columns, [np.flatnonzero(rng.random(len(columns)) < 0.3) for _ in range(150)])
        for columns in (FACTS, ATOMS)
    )
    statics = tuple(Atom(f"succ({n}, {n + 1})") for n in range(1, 4))
    database = Database(Vocabulary(Task(statics, states, labels)), rng)
    invent(database)
    return Cases(database, ("goal", 2), rng)


@st.composite
def clauses(draw, depth=2):
    relations, body = random_cases().database.relations, []
    for number in draw(st.lists(st.integers(0, 3) | st.integers(0, len(relations) - 1), max_size=4)):
        choices = [[~0, ~1, ~2, ~3, ~2, ANY, min(each), max(each)] for each in relations[number].domains]
        literal = BodyLiteral(
            number, tuple(draw(st.sampled_from(each)) for each in choices), draw(st.booleans())
        )
        if is_valid((*body, literal), 2) and is_valid(tidy([*body, literal], 2), 2):
            body.append(literal)
    exceptions = draw(st.lists(clauses(depth - 1), max_size=2)) if depth else []
    return Clause(tidy(body, 2), tuple(exceptions))


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.data())
def test_a_clause_covers_what_its_printed_program_derives(data):
    cases, clause = random_cases(), data.draw(clauses(1))
    cover = cases.cover(clause, cases.all)
    program = iggp.parse_program(program_text(cases.database, {cases.symbol: [clause]}), language="prolog")
    score = iggp.score(program, cases.database.vocabulary.task, mistakes=0)
    assert (size(cover & cases.positives), size(cover & cases.negatives)) == (score.tp, score.fp), (
        program.text
    )


def test_a_scan_counts_as_the_matcher_does():
    cases = random_cases()
    bias, groups = LiteralBias(cases, len(cases.database.relations)), np.tile(np.arange(len(cases.all)), 2)
    masks = np.concatenate([cases.positives, cases.negatives])
    table = cases.table(groups, masks)
    shifts = np.repeat([0, shortlists.NEGATIVE], len(cases.all))
    total = size(cases.positives) + (size(cases.negatives) << shortlists.NEGATIVE)
    request = shortlists.ScanRequest(total, 2.3, 0.0, 1.0, 0.0, 1e-9, 0.0, 1.3, 0, 0)
    tests, _ = scan(cases.database.index, bias.prices, table, shifts, bias.sorts(()), request, 0)
    assert tests[:, shortlists.SCORE].all()
    for _, kept, relation, positive, excepted, *args in tests.astype(np.int64).tolist():
        literal = BodyLiteral(
            relation, tuple(args[: cases.database.relations[relation].arity]), positive != excepted
        )
        cover = cases.cover(Clause((literal,)), cases.all)
        assert divmod(kept, 1 << shortlists.NEGATIVE) == (
            size(cover & cases.negatives),
            size(cover & cases.positives),
        )


def test_the_line_helper_finds_the_boards_with_three_in_a_row():
    database = random_cases().database
    (line,) = (each for each in database.relations if each.name == "cell_3_in_a_line")
    lines = [
        [(x + n * dx, y + n * dy) for n in range(3)]
        for x, y, (dx, dy) in product(range(1, 5), range(1, 5), [(1, 0), (0, 1), (1, 1), (1, -1)])
    ]
    expected = sum(
        any(all(f"true_cell({x}, {y}, {mark})" in board for x, y in squares) for squares in lines)
        for (board, _, _), mark in product(database.vocabulary.task, "xo")
    )
    assert 0 < size(line.bits) == expected < 300


@pytest.mark.parametrize("count", [1, 40, 10_000])
def test_thinning_keeps_a_part_of_the_bits(count):
    rng = np.random.default_rng(count)
    bits = rng.integers(0, 1 << 64, 20, np.uint64)
    kept = thinned(bits, count, rng)
    assert not (kept & ~bits).any()
    assert 0.9 * min(count, size(bits)) <= size(kept) <= count


def test_components_share_only_head_variables():
    body = (
        BodyLiteral(1, (~0, ~1)),
        BodyLiteral(2, (~0, ~2)),
        BodyLiteral(3, (~0,)),
        BodyLiteral(4, (~1, ~3)),
        BodyLiteral(5, (~3,)),
    )
    assert sorted([each.relation for each in part] for part in components(body, 1)) == [[1, 4, 5], [2], [3]]


def test_selection_is_not_misled_by_the_largest_clause():
    problem = CoverProblem(random_cases(), np.array([0b111111], np.uint64), np.array([0b1000000], np.uint64))
    covers = [0b011110, 0b000111, 0b111000, 0b1111111]
    pool = [
        Candidate(Clause((BodyLiteral(3, (n + 1, ANY)),)), 0, np.array([cover], np.uint64), 0, 0)
        for n, cover in enumerate(covers)
    ]
    theory = select(pool, problem)
    assert (sorted(int(each.cover[0]) for each in theory.clauses), theory.errors) == (covers[1:3], 0)
