"""The rewritings for large games: they keep the meaning of any rules, and shrink those that they are meant for."""

import random
from contextlib import ExitStack
from itertools import compress, product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl import Literal, Rule, Term
from gdl.engines.query import InterpretedQuery
from gdl.ground import grounding
from gdl.ground.rewrite import parts, planner
from tests.gdl.engines.test_reasoner import check_engines

CONSTANTS = [Term("1"), Term("2"), Term("3"), Term("f", [Term("1")])]
VARIABLES = [Term(f"?{letter}") for letter in "abcd"]
NEVER = float("inf")


def everywhere(unfolds):
    """Make the rewritings apply to rules of any size."""
    stack = ExitStack()
    for module, name, value in [
        (grounding, "WIDE", 0),
        (parts, "LEAST_SAVING", 1),
        (planner, "COSTLY", 0),
        (planner, "UNFOLDING_GAIN", 1e-9 if unfolds else NEVER),
    ]:
        stack.enter_context(mock.patch.object(module, name, value))
    return stack


def random_rules(chance):
    """Layers of relations over `p` and `q`, rich in ranges, constant arguments and alternatives."""
    rules = [
        Rule(Term(name, args))
        for name, arity in [("low", 1), ("high", 1), ("edge", 2)]
        for args in product(CONSTANTS[: chance.randint(3, 4)], repeat=arity)
        if chance.random() < 0.7
    ]
    known = [("low", 1), ("high", 1), ("edge", 2)]

    def atom(relations, pool):
        name, arity = chance.choice(relations)
        return Term(name, chance.choices(pool, k=arity))

    for layer in range(5):
        relation = f"r{layer}", chance.randint(2, 3)
        known += [("p", 1), ("q", 2)] * (layer > 0)
        for _ in range(chance.randint(1, 3)):
            readable = [*known, *known[:2] * 2, relation]
            body = [Literal(atom(readable, VARIABLES * 5 + CONSTANTS)) for _ in range(chance.randint(2, 4))]
            pool = [name for each in body for name in each.atom.variables()] * 4 + CONSTANTS
            body += [Literal(atom(known, pool), positive=False)] * (chance.random() < 0.5)
            body += [Literal(atom([("distinct", 2)], pool))] * (chance.random() < 0.3)
            rules.append(Rule(atom([relation], pool), tuple(body)))
            other = body[:]
            place = chance.randrange(len(body))
            if body[place].is_comparison:
                other[place] = Literal(atom([("distinct", 2)], pool))
            else:
                other[place] = body[place]._replace(
                    atom=Term(body[place].atom.name, body[place].atom.args[::-1])
                )
            rules += [Rule(rules[-1].head, tuple(other))] * (chance.random() < 0.5)
        known += [relation] * 3
    return rules, [relation, chance.choice(known[3:6] + known[-3:])]


@settings(max_examples=50)
@given(st.integers(0, 2**32), st.booleans())
def test_any_rules_keep_their_meaning(seed, unfolds):
    rules, outputs = random_rules(random.Random(seed))
    inputs = [Term(name, args) for name, n in [("p", 1), ("q", 2)] for args in product(CONSTANTS, repeat=n)]
    holds = np.random.default_rng(seed).random((4, len(inputs))) < 0.5
    with everywhere(unfolds):
        query = gdl.Query(rules, inputs, outputs)
    derived, expected = (
        [set(compress(atoms, row)) for row in rows]
        for atoms, rows in (
            query.derive(holds),
            InterpretedQuery(rules, inputs, outputs, name="").derive(holds),
        )
    )
    assert derived == expected


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
@settings(max_examples=10)
@given(st.integers(0, 2**32), st.booleans())
def test_any_game_keeps_its_meaning(seed, unfolds):
    with everywhere(unfolds):
        check_engines(seed)


BOARD = "(role r) (legal r go) (<= terminal (true over)) (goal r 0) " + " ".join(
    f"(n {x}) (succ {x} {(x + 1) % 8}) (half {x} {x % 2}) (init (at {x % 4} {x})) (<= (next (at ?x {x})) (n ?x))"
    for x in range(8)
)
CASES = {
    "parts": """(<= (hit ?x ?a ?b ?c) (true (at 0 ?x)) (n ?a) (n ?b) (n ?c)) (<= (hit ?x ?a ?a ?a) (true (at ?a ?x)))
        (<= (legal r (put ?x ?y)) (succ ?x ?y) (not (hit ?x ?y ?y ?y)))""",
    "constants": """(<= (full ?a ?b ?c ?d) (true (at 0 ?a)) (true (at 1 ?b)) (true (at ?c ?d)))
        (<= (legal r (put ?x)) (n ?x) (not (full 0 1 2 ?x)))""",
    "an unfolded table": """(<= (alike ?a ?b ?c ?d) (half ?a ?h) (half ?b ?h) (half ?c ?h) (half ?d ?h))
        (<= (legal r stop) (true (at 0 ?a)) (true (at 0 ?b)) (true (at 2 ?c)) (true (at 2 ?d)) (alike ?a ?b ?c ?d))""",
    "an unfolded only call": """(<= (walk ?a ?b ?c ?d) (true (at ?a ?b)) (true (at ?b ?c)) (true (at ?c ?d)))
        (<= (legal r (put ?a)) (walk ?a ?b ?c ?d))""",
    "filters": """(<= (step ?a ?b ?c ?p) (true (at ?a ?p)) (succ ?a ?b) (succ ?b ?c))
        (<= (bad ?k ?a ?b ?c) (true (at ?k ?a)) (succ ?a ?b) (succ ?b ?c)) (<= (legal r stop) (step 0 1 2 ?p))
        (<= (legal r (put ?a ?b ?c ?p)) (step ?a ?b ?c ?p) (true (at 0 ?k)) (not (bad ?k ?a ?b ?c)))""",
    "alternatives": """(<= (legal r (put ?a ?b ?c)) (true (at ?a ?k)) (true (at ?b ?k)) (true (at ?c ?k))
        (or (distinct ?a ?k) (distinct ?b ?k) (distinct ?a ?b)))""",
}


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
@pytest.mark.parametrize("case", CASES)
def test_each_rewriting_halves_the_ground_program(case):
    plain, sizes = gdl.loads(BOARD + CASES[case], engine="interpreter"), []
    for threshold in 1000, NEVER:
        with mock.patch.object(grounding, "WIDE", threshold), mock.patch.object(planner, "COSTLY", threshold):
            game = gdl.loads(BOARD + CASES[case], engine="circuit")
        assert game.legal(game.initial) == plain.legal(plain.initial)
        sizes.append(len(game.reasoner.propnet().program.bodies.literals))
    assert 2 * sizes[0] < sizes[1]
