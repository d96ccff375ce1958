from functools import partial
from itertools import compress

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import gdl
from gdl.language.normalise import normalise
from gdl.language.parser import parse


def rules(text):
    return [rule for sentence in parse(text) for rule in normalise(sentence)]


def test_recursion_and_negation_agree_with_scipy_on_random_graphs():
    size = 9  # more inputs and outputs than fit in a word
    edges = [gdl.term(f"(edge {a} {b})") for a in range(size) for b in range(size)]
    program = rules(
        """(<= (path ?x ?y) (edge ?x ?y)) (<= (path ?x ?z) (path ?x ?y) (edge ?y ?z))
        (<= (cut ?x ?y) (node ?x) (node ?y) (distinct ?x ?y) (not (path ?x ?y)))"""
        + " ".join(f"(node {n})" for n in range(size))
    )
    query = gdl.Query(program, edges, [("cut", 2)])
    graphs = np.random.default_rng(0).random((600, size, size)) < 0.15
    apart = np.array([np.isinf(shortest_path(graph))[~np.eye(size, dtype=bool)] for graph in graphs])
    assert (query(graphs.reshape(600, -1)) == apart).all()


def test_an_input_may_also_be_derived_or_wanted():
    query = gdl.Query(rules("(<= p q) always"), map(gdl.term, "pq"), [("p", 0), ("always", 0), ("never", 0)])
    assert query.atoms == ("always", "p")
    assert query([[0, 0], [1, 0], [0, 1]]).tolist() == [[True, False], [True, True], [True, True]]


def test_no_inputs_no_outputs_and_no_rows():
    assert gdl.Query(rules("p"), [], [("p", 0)])(np.zeros((2, 0))).tolist() == [[True], [True]]
    assert gdl.Query([], [], [])(np.zeros((2, 0))).shape == (2, 0)
    assert gdl.Query([], [gdl.term("p")], [("p", 0)])(np.zeros((0, 1))).shape == (0, 1)


def test_rows_of_the_wrong_width_are_refused():
    with pytest.raises(gdl.Error, match="rows of 1 truth values"):
        gdl.Query([], [gdl.term("p")], [("p", 0)])([[True, False]])


@pytest.mark.parametrize("kind", [gdl.Query, partial(gdl.InterpretedQuery, name="rules")])
def test_both_kinds_of_query_derive_the_same(kind):
    query = kind(rules("(<= (q ?x) (p ?x))"), [gdl.term("(p 1)"), gdl.term("(p 2)")], [("q", 1)])
    atoms, holds = query.derive(np.array([[False, True], [False, False]]))
    assert [list(compress(atoms, row)) for row in holds] == [["(q 2)"], []]


@pytest.mark.parametrize(
    ("text", "message"), [("(<= (p ?x) q)", r"\?x is unsafe"), ("(<= q (not q))", "stratified")]
)
def test_rules_with_no_meaning_are_refused(text, message):
    with pytest.raises(gdl.RulesError, match=message):
        gdl.Query(rules(text), [], [("q", 0)])
