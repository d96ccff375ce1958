import pytest

import gdl
import iggp
from iggp.dataset.typing import inference
from iggp.dataset.typing.typ import parse_types

ENDING = "(<= terminal (true over)) (goal r 100)"


def infer(text):
    types = iggp.infer_types(gdl.Rulebook(text))
    assert parse_types(iggp.format_types(types)) == types
    return types


def values(types, name, arity):
    return [set(types.terms(each)) for each in types.argument_types((name, arity))]


def test_positions_marks_and_roles_are_different_types():
    types = infer(iggp.source("tictactoe").text)
    assert values(types, "true_cell", 3) == [{"1", "2", "3"}] * 2 + [{"x", "o", "blank"}]
    assert values(types, "legal_mark", 3) == [{"cross", "nought"}] + [{"1", "2", "3"}] * 2


def test_a_successor_shared_with_a_counter_leaves_positions_small():
    succ = " ".join(f"(succ {n} {n + 1})" for n in range(1, 30))
    types = infer(f"""(role r) (init (at 1)) (init (step 1)) (place 1) (place 2) (place 3) {succ} {ENDING}
        (<= (legal r (go ?y)) (true (at ?x)) (succ ?x ?y) (place ?y)) (<= (next (at ?y)) (does r (go ?y)))
        (<= (next (step ?b)) (true (step ?a)) (succ ?a ?b))""")
    assert types.argument_types(("legal_go", 2)) == ("agent", "place")
    assert types.argument_types(("succ", 2)) == ("step", "step")
    assert "place" in types.below("step")
    assert types.count("next") == 3 + 30


def test_a_table_gives_only_the_rows_that_are_selected():
    types = infer(f"""(role r) (init (at a)) (add row a b) (add step 1 2) (add step 2 3) {ENDING}
        (<= (legal r (go ?y)) (true (at ?x)) (add row ?x ?y))""")
    assert types.atoms("legal") == ["legal_go(r, b)"]


def test_what_shares_a_cell_with_roles_is_not_a_role():
    types = infer(f"""(role r) (init (cell r)) (init (cell hole)) {ENDING}
        (<= (legal ?p go) (true (cell ?p)) (distinct ?p hole))""")
    assert types.atoms("legal") == ["legal(r, go)"]


def test_recursive_terms_are_cut():
    types = infer(f"(role r) (init (n 0)) (legal r go) (<= (next (n (s ?x))) (true (n ?x))) {ENDING}")
    assert sorted(types.atoms("next")) == ["next_n(0)", "next_n(s(0))"]


def test_names_that_look_like_the_syntax_of_types():
    types = infer(f'(role r) (init (bool a->b)) (init (bool ::)) (init (bool "q)) (legal r :>) {ENDING}')
    assert values(types, "true_bool", 1) == [{"a->b", "::", '"q'}]


def test_a_kind_of_move_too_large_to_list_is_left_out_of_legal(monkeypatch):
    monkeypatch.setattr(inference, "MAX_ATOMS", 5)
    with pytest.warns(gdl.GameWarning, match="jump/3"):
        types = infer(f"""(role r) (init s) (n 1) (n 2) (<= (legal r (step ?x)) (n ?x)) {ENDING}
            (<= (legal r (jump ?x ?y ?z)) (n ?x) (n ?y) (n ?z))""")
    assert types.atoms("legal") == ["legal_step(r, 1)", "legal_step(r, 2)"]
    assert values(types, "does_jump", 4)[1:] == [{"1", "2"}] * 3


@pytest.mark.parametrize("name", iggp.suite("builtin"))
def test_inferred_types_cover_play_and_statics(name, tmp_path):
    source = iggp.Source(name, iggp.source(name).text)
    dataset = iggp.generate(source, tmp_path, episodes=3)
    types = dataset.types(name)
    for file in dataset.files:
        assert list(dataset.read(*file).atoms) == types.atoms(file.target)
    task = dataset.read(name, "next", "train")
    for symbol in {atom.symbol for atom in task.statics + task.facts}:
        allowed = values(types, *symbol)
        rows = [atom.args for atom in task.statics + task.facts if atom.symbol == symbol]
        assert all(arg.args or arg in each for row in rows for arg, each in zip(row, allowed, strict=True))
