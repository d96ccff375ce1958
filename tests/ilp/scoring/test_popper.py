import json
import re

import pytest

import gdl
import iggp

COUNT = """forall(member(Label, [pos, neg]), (aggregate_all(count, (call(Label, Atom), once(Atom)), Held),
aggregate_all(count, call(Label, _), All), format('~d ~d ', [Held, All])))"""
FAMILY = {
    "bk.pl": """:- dynamic does/2.
parent(a, b). parent(b, c). parent(c, 'Ann'). parent(a, ann). legal(b, f(c)). legal_f(a, c). true(c).
age(a, 70). age(a, 70). age(b, 45). age(c, 20). likes(b, [a, c]).
kin(X, Y) :- parent(X, Y) ; parent(Y, X).""",
    "exs.pl": """:- discontiguous pos/1, neg/1.
pos(goal(a, b)). pos(goal(a, b)). neg(goal(a, b)). pos(goal(a, c)). pos(goal(b, 'Ann')).
neg(goal(b, ann)). neg(goal(c, a)). neg(goal(b, a)). pos(goal(b, f(c))). neg(goal(a, f(c))).""",
}
SCISSORS = """next_score(E, P, N) :- my_true_score(E, P, M), my_succ(M, N), does(E, P, A), does(E, Q, B), beats(A, B),
different(P, Q).
"""


def agrees(swipl, folder, text, scratch):
    """Check a program's counts against SWI-Prolog's, and return its score."""
    (scratch / "program.pl").write_text(f":- style_check(-singleton).\n{text}\n")
    printed = swipl(COUNT, folder / "bk.pl", folder / "exs.pl", scratch / "program.pl")
    score = iggp.score(scratch / "program.pl", folder)
    assert [score.tp, score.tp + score.fn, score.fp, score.fp + score.tn] == list(map(int, printed.split()))
    return score


@pytest.fixture
def family(tmp_path):
    for name, text in FAMILY.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "goal(X, Y) :- parent(X, Y). goal(X, Z) :- parent(X, Y), goal(Y, Z).",
        "goal(X, Y) :- kin(X, Y), \\+ true(X), \\+ does(X, _).",
        "goal(X, Y) :- legal(X, Y) ; next(Y). next('Ann').",
        "goal(X, f(Y)) :- legal(X, f(Y)).",
        "goal(a, _).",
        "goal(X, Y) :- parent(X, Z), !, Z = Y.",
        "goal(X, Y) :- findall(Z, parent(X, Z), L), length(L, N), N > 1, parent(X, Y).",
        "goal(X, _) :- aggregate_all(count, age(X, _), 2).",
        "goal(X, Y) :- age(X, A), age(Y, B), (A - B >= 30 -> true ; likes(X, L), member(Y, L)).",
        "goal(X, Y) :- first(X, Y). first(X, Y) :- parent(X, Z), !, Z = Y.",
    ],
)
def test_counts_are_those_of_prolog(swipl, family, text):
    agrees(swipl, family, text, family)


def test_a_real_task(swipl, reference, tmp_path):
    folder = reference / "popper-task"
    assert agrees(swipl, folder, SCISSORS, tmp_path).fn
    kept = "next_score(E, P, N) :- my_true_score(E, P, N), does(E, P, A), \\+ (does(E, _, B), beats(A, B))."
    assert agrees(swipl, folder, SCISSORS + kept, tmp_path).solved


def test_each_folder_of_an_export(swipl, dataset, tmp_path):
    selection = iggp.Selection(tasks=["awkward_legal", "awkward_goal", "tictactoe_terminal"])
    folders = iggp.export(
        dataset, "popper", tmp_path / "out", selection=selection, splits=["train", "test"], workers=1
    )
    for folder in folders:
        bias = (tmp_path / "out/train" / folder.parent.name / folder.name / "bias.pl").read_text()
        (head, arity), *body = re.findall(r"_pred\((\w+),(\d+)\)", bias)
        if "pos(" in (text := (folder / "exs.pl").read_text()) and "neg(" in text:
            clauses = (
                f"{head}({', '.join('EABC'[: int(arity)])}) :- {name}({', '.join('EABCD'[: int(size)])})."
                for name, size in body
                if "true_" in name and int(size) > 1
            )
            agrees(swipl, folder, "\n".join(clauses), tmp_path)


def test_the_command_names_the_atom_and_the_clause(family, cli):
    (family / "p.pl").write_text("goal(X, Y) :- kin(X, Y).")
    result = json.loads(cli("score", family / "p.pl", "--on", family, "--json")[1])
    assert (list(result["sub_targets"]), result["literals"]) == (["goal/2"], 2)
    first = result["mistakes"][0]
    assert (first["example"], first["atom"], first["rule"]) == (3, "goal(a, b)", "goal(X, Y) :- kin(X, Y).")
    assert iggp.score(iggp.parse_program(""), family).tp == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("goal(X, Y) :- true_at(X, Y).", "evaluate true_at/2: neither the program nor bk.pl"),
        ("goal(a, b). parent(c, d).", "parent/2 comes from bk.pl"),
        ("goal(a).", "none of the task's predicates: goal/2"),
        ("(<= (goal ?x ?y) (parent ?x ?y))", "only Prolog and ASP"),
    ],
)
def test_what_has_no_meaning_is_refused(family, text, message):
    with pytest.raises(gdl.Error, match=message):
        iggp.score(iggp.parse_program(text), family)


def test_a_bad_folder_is_refused(family):
    program = iggp.parse_program("goal(a, b).")
    with pytest.raises(iggp.InputError, match="no types and no states"):
        iggp.score(program, family, game="nim")
    for text, message in (
        ("pos(goal(a, _)).", "no variables"),
        ("goal(a, b).", "expected pos"),
        ("", "no examples"),
    ):
        (family / "exs.pl").write_text(text)
        with pytest.raises(gdl.Error, match=message):
            iggp.score(program, family)
    (family / "bk.pl").unlink()
    with pytest.raises(iggp.InputError, match=r"no bk\.pl"):
        iggp.score(program, family)
