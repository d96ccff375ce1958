import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from iggp import Atom, flatten, unflatten
from iggp.dataset import atoms

names = st.sampled_from(["a", "b_c", "10", "x-1", "+", "Red"])
terms = st.recursive(
    names.map(gdl.Term), lambda inner: st.builds(gdl.Term, names, st.lists(inner, max_size=3)), max_leaves=8
)


@pytest.mark.parametrize(
    ("kif", "flat"),
    [
        ("(true (cell 1 2 x))", "true_cell(1, 2, x)"),
        ("(legal white (mark 1 2))", "legal_mark(white, 1, 2)"),
        ("(does white noop)", "does(white, noop)"),
        ("(true p)", "true(p)"),
        ("terminal", "terminal()"),
        ("(legal (team 1) (go (to a b)))", "legal_go(team(1), to(a, b))"),
    ],
)
def test_flattening(kif, flat):
    assert flatten(gdl.term(kif)) == flat
    assert unflatten(flat) == kif


@given(terms, terms)
def test_unflatten_undoes_flatten(role, move):
    atom = gdl.Term("legal", [role, move])
    assert unflatten(flatten(atom)) == atom


def test_a_functor_without_arguments_is_a_constant():
    assert unflatten("next_gameOver()") == "(next gameOver)"


def test_a_static_relation_keeps_a_name_that_looks_flat():
    relations = [("next_player", 2), ("input", 2)]
    assert unflatten("next_player(a, b)", relations) == "(next_player a b)"
    assert unflatten("input_mark(a, 1, 2)", relations) == "(input a (mark 1 2))"


def test_parts_of_an_atom():
    atom = Atom("legal_go(r, to(a, b))")
    assert (atom.name, atom.args, atom.symbol) == ("legal_go", ("r", "(to a b)"), ("legal_go", 2))


def test_flat_predicates():
    assert atoms.flat_symbol(gdl.LEGAL, ("mark", 2)) == ("legal_mark", 3)
    assert (atoms.keyword_of("legal_mark"), atoms.keyword_of("succ")) == (gdl.LEGAL, None)
    assert atoms.flat_spellings(gdl.term("(next p)")) == ("next(p)", "next_p()")
    assert atoms.by_symbol(["p()", "p(f(a, b))", "p(a)"]) == {("p", 0): [0], ("p", 1): [1, 2]}
    assert atoms.parse_terms(["a", "f(a, b)"]) == ("a", "(f a b)")


def test_an_atom_in_any_case_takes_the_case_of_the_data():
    spellings = atoms.spellings_in(["true_Cell(1, TRUE)"])
    atom = atoms.unflatten_any_case("True_CELL(1, true)", lambda term: atoms.respell(term, spellings))
    assert atom == "(true (Cell 1 TRUE))"
