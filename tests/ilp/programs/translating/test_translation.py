import re
import warnings

import pytest

import gdl
import iggp
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.predictions import derived


def predicted(board, *texts):
    """What some programs derive in each example."""
    task, types = board
    rules = iggp.to_gdl(list(map(iggp.parse_program, texts)), task, types)
    columns, rows, *_ = derived(rules, Vocabulary(task, types))
    return [" ".join(sorted(task.atoms[c] for c in columns[row])) for row in rows(list(range(len(task))))]


TURNS = ["next_turn(Blue)", "next_turn(red)", "next_turn(Blue)"]


@pytest.mark.parametrize(
    "text",
    [
        "next_turn(P) :- \\+ true_turn(P).",
        "next_turn(E, P) :- \\+ true_turn(E, P).",
        "next_turn(V0) :- not true_turn(V0), agent(V0).",
        "next_turn(P) :- not true_turn(Q); Q = P; agent(Q).",
        "next_turn(E, P) :- iggp_state(E), iggp_not_true_turn(E, P).",
        "next_turn(E, P) :- true_turn(E, Q), iggp_distinct_agent(P, Q).",
        "next_turn(E, P) :- idle(P, E).  idle(P, E) :- \\+ (true_turn(E, Q), Q = P).",
        "next_turn(P) :- dif(P, Q), true_turn(Q).",
        "next_turn(blue) :- true_turn(red).  next_turn(red) :- true_turn(gdl_Blue).",
        "next_turn(P) :- true_turn(Q), (Q == red -> P = blue ; P = red).",
        "next_turn(E, P) :- findall(Q, true_turn(E, Q), L), agent(P), exclude(==(P), L, L).",
        "next_turn(P) :- true_turn(P), !, fail.  next_turn(_).",
        "next_turn(blue) :- first.  next_turn(red) :- \\+ first.  first :- true_turn(red), !.",
        "next(turn(P)) :- true(turn(P)), !, fail.  next(F) :- member(F, [turn(red), turn(blue)]).",
        "next(turn(P)) :- forall(true(F), F \\= turn(P)).",
        "next_turn(P) :- agent(P), #count { 1 : true_turn(P) } = 0.",
        "next(turn(P)) :- \\+ true(turn(P)).",
        "(<= (NEXT (turn blue)) (true (Turn RED))) (<= (next (turn red)) (true (turn blue)))",
    ],
)
def test_one_rule_in_every_spelling(board, text):
    assert predicted(board, text) == TURNS


def test_a_bare_predicate_is_not_its_longer_namesakes(board):
    assert predicted(board, "next(F).") == ["next(done)"] * 3
    assert predicted(board, "next(F) :- true(F).") == ["", "", "next(done)"]
    assert predicted(board, "next_turn(P) :- \\+ does(P, _).") == ["next_turn(red)", "next_turn(Blue)", ""]


def test_the_game_s_predicate_comes_before_the_library_s(board):
    assert predicted(board, "next_on(Y) :- member(X, [2, 3]), succ(X, Y), Y < 5.") == ["next_on(3)"] * 3
    assert predicted(board, "next_on(Y) :- member(X, [0]), succ(X, Y).") == [""] * 3


def test_sees_is_a_target_only_where_the_game_has_it(board, tmp_path):
    assert (
        predicted(board, "sees(P, _, _) :- true_turn(P).  next(done) :- sees(red, 1, 2).")[0] == "next(done)"
    )
    with warnings.catch_warnings(action="ignore"):  # of rules that so few episodes do not cover
        dataset = iggp.generate(["kuhn_poker"], tmp_path / "dataset", episodes=4, workers=1)
    text = """
        sees_own(P, Card) :- does_deal(random, A, B), member(P-Card, [first-A, second-B]).
        sees_heard(Q, Word) :- opponent(P, Q), does_say(P, Word).
        sees(Q, shown(C)) :-
            does_say(R, W), (W == call -> true ; R-W == second-check), opponent(P, Q), true_holds(P, C).
    """
    task, types = dataset.read("kuhn_poker", "sees", "test"), dataset.types("kuhn_poker")
    assert (
        iggp.score(iggp.parse_program(text), task, types=types, game="kuhn_poker").verdict.outcome == "proved"
    )


def test_nested_prolog_speaks_of_every_fact(board):
    assert predicted(board, "next(F) :- true(F), does(red, push(1)).") == ["next_turn(red)", "", ""]


def test_prolog_reads_from_left_to_right_and_asp_does_not(board):
    assert predicted(board, "next(done) :- \\+ true_on(X), succ(_, X).") == ["next(done)", "", ""]
    assert predicted(board, "next(done) :- not true_on(X), succ(_, X).") == ["next(done)"] * 3


def test_a_recursive_helper_may_be_unsafe(board):
    text = "upto(X, X).  upto(X, Z) :- succ(X, Y), upto(Y, Z).  next_on(Z) :- does_push(_, X), upto(X, Z)."
    assert predicted(board, text) == ["next_on(1) next_on(2) next_on(3)", "next_on(3)", ""]


def test_files_share_a_helper_unless_each_has_its_own(board):
    one, other = "next_on(X) :- inv(X).", "next_turn(X) :- inv(X).  inv(red)."
    assert predicted(board, one + " inv(1). inv(gdl_Blue).", other)[0] == "next_on(1) next_turn(red)"
    assert predicted(board, one, "inv(2).")[0] == "next_on(2)"
    assert predicted(board, "next_on(E, X) :- h(X, E).", "h(X, E) :- does_push(E, _, X).")[1] == "next_on(3)"


def test_not_and_my_are_ordinary_names(board):
    assert predicted(board, "next_on(X) :- not_true_on(X).  not_true_on(2).") == ["next_on(2)"] * 3
    for name in ("not_true_on", "my_true_on"):
        with pytest.raises(gdl.RulesError, match=f"cannot evaluate {name}/1"):
            predicted(board, f"next_on(X) :- {name}(X).")


def test_a_declared_predicate_with_no_facts_is_false(board):
    assert predicted(board, "next_on(X) :- blocked(X).  next(done) :- \\+ blocked(1).") == ["next(done)"] * 3
    assert predicted(board, ":- dynamic mine/1.  next_on(X) :- mine(X).") == [""] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("next_on(X) :- assertz(true_on(X)).", "assertz/1"),
        ("next_on(X) :- succ(X).", "the game has succ/2"),
        ("(<= (next (on ?x)) (after ?x))", "after/1"),
        ("(<= (next (on ?x)) (not (true (on ?x))))", "unsafe"),
        ("next_on(E, X) :- true_on(X).", "as for an example's id"),
        ("next_on(E, X) :- true_on(F, X).", "other examples"),
        ("next_on(E, X) :- ever(X).  ever(X) :- true_on(_, X).", "other examples"),
        ("next_on(A, B, C).", "next_on/3 is never used"),
        ("true_on(1).  next_on(X) :- true_on(X).", "cannot be defined"),
        ("hello.", "none of the task's predicates"),
        ("(core dumped)", "none of goal, legal, next, terminal"),
        ("next_on(1) :- \\+ next_on(2).  next_on(2) :- \\+ next_on(1).", "negation"),
    ],
)
def test_programs_with_no_meaning(board, text, message):
    with pytest.raises(gdl.RulesError, match=re.escape(message)):
        predicted(board, text)


def test_the_rules_load_as_a_game(board):
    rules = iggp.to_gdl(iggp.parse_program("next_on(X) :- \\+ true_on(X), \\+ succ(X, _)."), *board)
    frame = "(role r) (init (on 1)) (legal r wait) (goal r 0) (<= terminal (true (on 3)))"
    game = gdl.loads(frame + " ".join(map(str, rules)))
    assert list(game.next(game.initial, {"r": "wait"})) == ["(on 3)"]


def test_a_helper_that_ignores_its_id_loses_it(board):
    program = iggp.parse_program("next_on(E, X) :- true_on(E, Y), h(E, Y, X).  h(E, Y, X) :- succ(Y, X).")
    assert [rule.head for rule in iggp.to_gdl(program, *board)][:2] == ["(next (on ?v1))", "(next.h ?v0 ?v1)"]
