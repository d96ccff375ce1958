"""The learner's own idea of what clauses and helpers derive, against the scorer's and against plain Python."""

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
from iggp.ilp.learners.builtin.features.frames import Bindings, Context, Frame
from iggp.ilp.learners.builtin.features.scanning import EXCEPTED
from iggp.ilp.learners.builtin.invention.templates import Family
from iggp.ilp.learners.builtin.logic.bits import drawn, gathered, places_of, size
from iggp.ilp.learners.builtin.logic.cases import single_cases
from iggp.ilp.learners.builtin.logic.clauses import (
    ANY,
    EQUAL,
    BodyLiteral,
    Clause,
    components,
    is_valid,
    tidy,
    unnested,
    variables,
)
from iggp.ilp.learners.builtin.logic.database import Origin
from iggp.ilp.learners.builtin.printing import Printer
from iggp.ilp.learners.builtin.search.problem import Candidate, Problem
from iggp.ilp.learners.builtin.search.selecting import Selector
from iggp.ilp.learners.builtin.search.workshop import Workshop
from iggp.ilp.programs.vocabulary import Vocabulary

SIDE = "1234"
SQUARES = list(product(range(1, 5), repeat=2))
FACTS = [f"true_cell({x}, {y}, {mark})" for (x, y), mark in product(SQUARES, "xo")] + ["true_over()"]
ATOMS = [f"goal({x}, {y})" for x, y in SQUARES]
DIRECTIONS = [each for each in product((-1, 0, 1), repeat=2) if any(each)]


@cache
def workshop():
    """150 random boards with random labels: more than two words of them, and every family of helpers."""
    rng = np.random.default_rng(0)
    marks = rng.choice(3, (150, len(SQUARES)), p=[0.4, 0.3, 0.3])
    rows = [
        [2 * square + mark for square, mark in enumerate(board) if mark < 2] + [len(FACTS) - 1] * (n % 3 == 0)
        for n, board in enumerate(marks)
    ]
    labels = AtomTable.from_rows(ATOMS, [np.flatnonzero(rng.random(len(ATOMS)) < 0.3) for _ in rows])
    task = Task(
        tuple(Atom(f"succ({n}, {n + 1})") for n in range(1, 4)), AtomTable.from_rows(FACTS, rows), labels
    )
    made = Workshop({"goal": Vocabulary(task)}, frozenset(), rng)
    for family in Family:
        made.templates.helpers(family, bool)
    return made


def readable():
    return [n for n, each in enumerate(workshop().database.relations) if each.origin != Origin.INTERNAL]


def assert_scorer_agrees(clause):
    (cases,) = workshop().cases
    cover, text = cases.cover(clause), Printer(cases.database).text({cases.symbol: [clause]})
    score = iggp.score(
        iggp.parse_program(text, language="prolog"), cases.database.tasks["goal"].task, mistakes=0
    )
    assert (size(cover & cases.positives), size(cover & cases.negatives)) == (score.tp, score.fp), text


@st.composite
def clauses(draw, depth):
    database, body = workshop().database, []
    for number in draw(st.lists(st.integers(0, 3) | st.sampled_from(readable()), max_size=4)):
        domains = database.table(number).domains if number != EQUAL else [database.table(1).domains[0]] * 2
        choices = [[~0, ~1, ~2, ~3, ~2, ANY, min(each), max(each)] for each in domains]
        literal = BodyLiteral(
            number, tuple(draw(st.sampled_from(each)) for each in choices), draw(st.booleans())
        )
        if is_valid((*body, literal), 2) and is_valid(tidy([*body, literal], 2), 2):
            body.append(literal)
    exceptions = draw(st.lists(clauses(depth - 1), max_size=2)) if depth else []
    return Clause(tidy(body, 2), tuple(exceptions))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_a_clause_covers_what_its_printed_program_derives(data):
    assert_scorer_agrees(data.draw(clauses(1)))


def test_each_kind_of_helper_has_the_facts_that_its_printed_rules_derive():
    database = workshop().database
    for number in {database.relations[each].name: each for each in readable()}.values():
        facts = database.table(number).facts
        args = facts[len(facts) // 2].tolist()
        places = [at for at, domain in enumerate(database.table(number).domains) if len(domain) == len(SIDE)]
        for variable, at in enumerate(places[:2]):
            args[at] = ~variable
        assert_scorer_agrees(Clause((BodyLiteral(number, tuple(args)),)))


def marked(board, mark):
    return {(x, y) for x, y in SQUARES if f"true_cell({x}, {y}, {mark})" in board}


def has_line(squares):
    return any(
        all((x + n * dx, y + n * dy) in squares for n in range(3))
        for x, y in squares
        for dx, dy in DIRECTIONS
    )


def linked_pairs(squares):
    pairs = {(each, each) for each in squares}
    while (
        more := {
            (a, (x + dx, y + dy))
            for a, (x, y) in pairs
            for dx, dy in DIRECTIONS
            if (x + dx, y + dy) in squares
        }
        - pairs
    ):
        pairs |= more
    return len(pairs)


def flanked(squares):
    return sum(
        any({(x + dx, y + dy), (x - dx, y - dy)} <= squares for dx, dy in DIRECTIONS) for x, y in SQUARES
    )


def rays(squares):
    def length(x, y, dx, dy):
        ahead = x + dx, y + dy
        return (ahead in SQUARES) + (length(*ahead, dx, dy) if ahead in squares else 0)

    return sum(length(*square, *direction) for square in SQUARES for direction in DIRECTIONS)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("cell_line_of_3", has_line),
        ("cell_path", linked_pairs),
        ("ray_over_cell", rays),
        ("cell_count_above", len),
        ("between_cell", flanked),
    ],
)
def test_a_helper_holds_as_often_as_plain_python_says(name, facts):
    database = workshop().database
    helper = next(each for each in database.relations if each.name == name)
    boards = [board for board, _, _ in database.tasks["goal"].task]
    assert 0 < helper.table.weight == sum(facts(marked(board, mark)) for board in boards for mark in "xo")


def test_a_scan_finds_features_in_the_rows_where_the_matcher_does():
    made, rng = workshop(), np.random.default_rng(0)
    (cases,) = made.cases
    heads, examples = cases.locate(
        np.concatenate([drawn(each, 70, rng) for each in (cases.positives, cases.negatives)])
    )
    sorts = dict(zip(variables(2), made.sorts.of_head(cases), strict=True))
    context = Context(
        made.database, made.sorts, made.language(made.readable(cases, readable()[:12], False), rng), sorts
    )
    bindings = Bindings([~0, ~1], [False, True], heads, examples, np.arange(-70, 70))
    frame, forms = Frame(context, bindings, set(), 1_000_000), set()
    for number in range(0, len(frame), 7):
        body, form = frame.feature(number)
        holds = made.database.cover(Clause(tidy(body, 2)), *single_cases(heads, examples)) != 0
        rows = places_of(gathered(frame.bank.bits[number], frame.rows.slots.astype(np.int64)))
        assert rows.tolist() == np.flatnonzero(holds != (form == EXCEPTED)).tolist()
        forms.add((form, len(body) > 2))
    assert len(forms) == 6


@pytest.mark.parametrize("count", [1, 40, 10_000])
def test_a_draw_has_distinct_set_bits(count):
    rng = np.random.default_rng(count)
    bits = rng.integers(0, 1 << 64, 20, np.uint64)
    every, places = (
        np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little")),
        drawn(bits, count, rng),
    )
    assert len(set(places) & set(every)) == len(places) == min(count, len(every))


def test_components_share_only_head_variables():
    args = [(~0, ~1), (~0, ~2), (~0,), (~1, ~3), (~3,)]
    body = tuple(BodyLiteral(number, each) for number, each in enumerate(args, 1))
    assert sorted([each.relation for each in part] for part in components(body, 1)) == [[1, 4, 5], [2], [3]]


def test_selection_is_not_misled_by_the_largest_clause():
    made, covers = workshop(), [0b011110, 0b000111, 0b111000]
    problem = Problem(
        made.cases[0], made.lengths, np.array([0b111111], np.uint64), np.array([1 << 6], np.uint64)
    )
    pool = [
        Candidate(Clause((BodyLiteral(EQUAL, (~0, ~1)),) * n), 20, cover, 0) for n, cover in enumerate(covers)
    ]
    theory = Selector(problem, lambda _: {}, inexact=100, weight=1).best(pool)
    assert (sorted(each.covered for each in theory.clauses), theory.errors) == (covers[1:], 0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.data())
def test_unnested_clauses_cover_what_the_nested_one_does(data):
    (cases,), inner = workshop().cases, data.draw(st.lists(clauses(1), min_size=1, max_size=2))
    exceptions = data.draw(clauses(0)), Clause(data.draw(clauses(0)).body, tuple(inner))
    nested = Clause(data.draw(clauses(0)).body, exceptions)
    covers = [cases.cover(each) for each in unnested(nested, 2)]
    assert np.array_equal(np.bitwise_or.reduce(covers), cases.cover(nested))
