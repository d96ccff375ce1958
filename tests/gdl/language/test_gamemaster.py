"""Gamemaster's dialect, against an interpreter that runs it top-down."""

import warnings
from random import Random

import pytest

import gdl
from tests.gdl.language.epilog import Epilog, kif, random_game

ALONE = "role(me) init(control(me)) init(step(0)) legal(go) terminal :- step(9)\n"


def play_beside_epilog(text, engine="auto", steps=8):
    with warnings.catch_warnings(action="ignore"):
        game = gdl.loads(text, engine=engine)
    assert gdl.Rulebook(game.rulebook.kif).rules == game.rules
    epilog, random = Epilog(text), Random(0)
    facts, state = epilog.answers("X", ("init", "X"), []), game.initial
    for _ in range(steps):
        mover = epilog.answers("X", ("control", "X"), facts)[0]
        moves = epilog.answers("X", ("legal", "X"), facts)
        assert set(state) == set(map(kif, facts))
        assert game.is_terminal(state) == bool(epilog.answers("yes", "terminal", facts))
        for role in game.roles:
            assert set(game.legal(state)[role]) == (set(map(kif, moves)) if role == mover else {"noop"})
            assert game.goals(state)[role] == int([*epilog.answers("X", ("goal", role, "X"), facts), 0][0])
        move = random.choice(moves)
        facts = epilog.after(move, facts)
        state = game.next(state, dict.fromkeys(game.roles, "noop") | {mover: kif(move)})


def test_random_games_play_as_they_do_top_down():
    refused = 0
    for seed in range(25):
        try:
            play_beside_epilog(random_game(Random(seed)), "interpreter", 5)
        except gdl.RulesError as error:
            assert "answers with variables" in error.message or "without a value" in error.message, seed
            refused += 1
    assert refused < 10  # so most of the games were played


@pytest.mark.parametrize(
    "text",
    [
        ALONE + "go :: step(M) & plus(M,2,1,N) & minus(N,2,K) ==> ~step(M) & step(K)  goal(R,N) :- step(N)",
        ALONE + "go :: (step(0) ==> lit & ~lit & ~step(0)) & (lit ==> (~step(X) ==> ~lit & step(0)))",
        ALONE + "go :: walk(1)  walk(X) :: seen(X)  walk(X) :: next(X,Y) ==> walk(Y)  next(1,2) next(2,3)",
        ALONE + "go :: at(f(1)) & at(g(2))  goal(me,N) :- countofall(X,at(X) & ~same(X,f(Y)),N)",
        ALONE + "go :: on(1)  goal(me,N) :- size(3,N)  size(0,0)\n"
        "size(K,N) :- distinct(K,0) & minus(K,1,J) & size(J,M) & (on(K) & plus(M,5,N) | ~on(K) & same(M,N))",
        ALONE + "go :: on(1)  goal(me,7) :- free(f(2,Y)) & same(Y,1)  free(f(X,Y)) :- ~on(X) & on(Y)",
        ALONE + "legal(M) :- other(M)  other(wait(1))  goal(me,1) :- wait(1) & legal(go) & ~goal(me,2)",
        "role(a) role(b) legal(go) go :: lit ==> ~lit  go :: ~lit ==> lit  control(b) :- lit  control(a)",
        "role(a) role(b) init(control(b)) init(control(a)) legal(go) go :: ~control(b)",
        "role(R) :- side(R)  side(a) side(b) init(F) :- first(F)  first(control(b)) legal(go) goal(R,5)",
    ],
    ids=range(10),
)
def test_a_construct_plays_as_it_does_top_down(text):
    play_beside_epilog(text)


def test_the_rules_read_as_gdl_that_a_person_might_write():
    rulebook = gdl.Rulebook(
        "role(x) role(o) init(control(x))\n"
        "legal(take(C)) :- cup(C) & ~held(C,R)\n"
        "take(C) :: control(R) & rival(R,S) ==> held(C,R) & ~control(R) & control(S)\n"
        "goal(R,100) :- held(gold,R)\n"
        "terminal :- held(gold,R)\n"
        "cup(tin) cup(gold) rival(x,o) rival(o,x) action(take(C)) :- cup(C)"
    )
    assert (rulebook.syntax, rulebook.warnings) == ("gamemaster", [])
    assert {
        "(<= (legal ?role (take ?c)) (true (control ?role)) (cup ?c) (not (any_held ?c)))",
        "(<= (legal ?role noop) (role ?role) (not (true (control ?role))))",
        "(<= (next (held ?c ?r)) (does ?r (take ?c)) (true (control ?r)) (rival ?r ?s))",
        "(<= (next (held ?x1 ?x2)) (true (held ?x1 ?x2)))",
        "(<= (next (control ?x)) (true (control ?x)) (not (removes_control ?x)))",
        "(<= (goal ?role 0) (role ?role) (not (rewarded ?role)))",
    } < set(rulebook.kif.splitlines())
    assert {name for name, _ in rulebook.static} == {"role", "init", "cup", "rival"}


def test_play_stops_where_unbounded_arithmetic_leaves_its_range():
    with pytest.warns(gdl.GameWarning, match="from -200 to 200"):
        game = gdl.loads(ALONE + "go :: step(M) & plus(M,100,N) ==> ~step(M) & step(N)  goal(me,0)")
    state = game.initial
    for _ in range(3):
        state = game.next(state, {"me": "go"})
    assert "(step 300)" in state and game.legal(state) == {"me": ()}


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("go :: lit(X)", 11, "X is unsafe"),
        ("go :: X", 1, "an effect must be"),
        ("go :: a | b", 1, "an effect must be"),
        ("terminal :- a ==> b", 13, "among the effects"),
        ("terminal :- setofall(X,step(X),L)", 13, "Epilog's 'setofall'"),
        ("terminal :- plus(X,1,Y)", 1, "has no value"),
        ("terminal :- half(X) & plus(X,1,Y)  half(0.5)", 1, "whole numbers"),
        ("terminal :- step([1,2])", 18, "a list"),
        ("f(X) := plus(X,1)", 1, "definition of a function"),
        ("goal(me,0) :- two(X,Y)  two(X,X)", 25, "answers with variables"),
        ("goal(me,0) :- far(X)  far(X) :- ~step(X) & far(s(X))", 23, "limit of 50"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_translated_gets_one_error_at_its_cause(line, column, message):
    with pytest.raises(gdl.Error) as caught:
        gdl.loads(ALONE + line)
    assert (caught.value.line, caught.value.column) == (2, column)
    assert message in caught.value.message


def test_a_game_needs_moves_and_someone_to_make_them():
    for text, message in ("role(a) go :: p", "legal"), ("role(a) role(b) legal(go)", "control"):
        (error,) = gdl.Rulebook(text, strict=False).errors
        assert message in error.message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("terminal :- lit ~step(1) & step(2)", "is ignored"),
        ("terminal :- stpe(1)", "nothing defines or adds stpe/1"),
        ("go :: ~step(X)", "nothing is deleted"),
    ],
)
def test_a_likely_slip_is_a_warning(line, message):
    assert any(message in each.message and each.line == 2 for each in gdl.Rulebook(ALONE + line).warnings)
