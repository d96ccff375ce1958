"""GDL in infix, Prolog and ASP syntax."""

import contextlib
import pickle
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl

KIF = """(role keeper) (init (lamp off)) (hand 1)
(<= (legal keeper (flick ?h)) (hand ?h) (or (true (lamp off)) (not (hand 2))))
(<= (next (lamp on)) (does keeper (flick ?h)) (distinct ?h 2) (not (true (lamp on))))
(<= terminal (true (lamp on)))
(goal keeper 100)
"""
TEXTS = {
    "infix": """; One lamp. It's off.
role(keeper) init(lamp(off)) hand(1)
legal(keeper,flick(H)) :- hand(H) & (true(lamp(off)) | ~hand(2))  % either
next(lamp(on)) :- does(keeper,flick(H)) & distinct(H,2) &
  ~true(lamp(on))
terminal :- true(lamp(on))
goal(keeper,100)
""",
    "prolog": r"""/* One lamp (R & D) */
%* A banner *%
:- dynamic true/1, does/2.
role(keeper). init(lamp('off')). hand(1).
legal(keeper, flick(H)) :- hand(H), (true(lamp(off)) ; not(hand(2))).  % either
next(lamp(on)) :- does(keeper, flick(H)), distinct(H, 2), \+ true(lamp(on)).
terminal :- true(lamp(on)), true.
goal(keeper, 100).
distinct(X, Y) :- X \= Y.
""",
    "asp": """%* One lamp
(R & D) *%
#const best = 100.
role(keeper).init(lamp(off)).hand(1..1).
legal(keeper, flick(H)) :- hand(H), true(lamp(off)).
legal(keeper, flick(H)) :- hand(H); not hand(2).
next(lamp(on)) :- does(keeper, flick(H)), H != 1+1, not true(lamp(on)).
terminal :- true(lamp(on)).
goal(keeper, best).
#show legal/2.
""",
}
TEXTS["gamemaster"] = """role(a) role(b) init(control(a)) init(n(0)) cup(1) cup(2)
legal(take(C)) :- cup(C) & ~held(C,R)
take(C) :: control(R) & n(M) & plus(M,C,N) & cup(N) ==> held(C,R) & ~n(M) & n(N) & pass
pass :: control(R) & role(S) & distinct(R,S) ==> ~control(R) & control(S)
goal(R,N) :- countofall(C,held(C,R),N)
terminal :- ~legal(M) | n(2)
"""
START = "role(r). init(s). terminal :- true(t). goal(r,0). n(1). n(2). n(3). n(4).\n"


@pytest.mark.parametrize("syntax", ["infix", "prolog", "asp"])
def test_each_syntax_gives_the_rules_of_the_kif(syntax):
    rulebook = gdl.Rulebook(TEXTS[syntax], "game.kif")
    assert (rulebook.syntax, rulebook.rules, rulebook.warnings) == (syntax, gdl.Rulebook(KIF).rules, [])
    assert rulebook.text == TEXTS[syntax] and gdl.Rulebook(rulebook.kif).rules == rulebook.rules
    assert pickle.loads(pickle.dumps(rulebook)).respell(gdl.term("(LAMP On)")) == "(lamp on)"


def test_kif_that_needs_no_change_is_kept_as_it_was_written():
    for text in KIF, f"; role(a) :- b.\n{KIF}", f"easy {KIF} (<= hard easy)":
        rulebook = gdl.Rulebook(text)
        assert (rulebook.syntax, rulebook.kif) == ("kif", text)


@pytest.mark.parametrize("syntax", TEXTS)
def test_a_file_as_people_save_it_gives_the_same_rules(syntax, tmp_path):
    text = TEXTS[syntax]
    for saved in (
        text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").strip().encode(),
        f"% caf\xe9\n{text}".encode("latin-1"),
        text.replace(" ", "\xa0\t").encode(),
    ):
        (tmp_path / "game").write_bytes(saved)
        assert gdl.Rulebook(gdl.read_text(tmp_path / "game")).rules == gdl.Rulebook(text).rules


@pytest.mark.parametrize(
    ("rules", "moves"),
    [
        ("legal(r,X) :- n(Y), X is (Y * 7 - 10) // 2 mod 5.", "4 2 0"),
        ("legal(r,X) :- n(Y), X is max(abs(Y - 4), 2), X =< Y.", "2"),
        (r"legal(r,X) :- n(X), n(Y), X + Y =:= 7, \+ X > Y.", "3"),
        (r"legal(r,X) :- X = f(Y), n(Y), Y \== 1, \+ (Z is Y + 1, n(Z)).", "(f 4)"),
        (
            r"legal(r,Y) :- n(X), twice(X,Y), odd(X).  twice(X,Y) :- Y is 2*X.  odd(X) :- X mod 2 =\= 0.",
            "2 6",
        ),
        (r"legal(r,X) :- n(X), new(X).  new(X) :- \+ old(X, _).  old(1,a). old(3,b).", "2 4"),
        (r"legal(r,X) :- \+ old(X), n(X).  old(1).", "2 3 4"),
        ("legal(r,X) :- (X = a ; X = b), n(_), n(_).", "a b"),
        ("legal(r,(X,Xa,XA)) :- n(X), not n(X+1), Xa = -X/3, XA = -X\\3.", "(triple 4 -1 -1)"),
        ("#const k = 2. legal(r,m(a;k..k+1)).", "(m a) (m 2) (m 3)"),
        ("legal(r,X) :- m(X), m(Y), X < Y, Y != z.  m(9). m(10). m(a). m(b). m(z).", "9 10 a"),
    ],
    ids=range(11),
)
def test_a_rule_means_what_it_does_in_its_language(rules, moves):
    with warnings.catch_warnings(action="ignore"):
        game = gdl.loads(START + rules, engine="interpreter")
    assert set(game.legal(game.initial)["r"]) == set(game.state(moves))


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("legal(r,Move) :- n(X).", 9, "Move is unsafe"),
        ("legal(r,a) :- n(X) n(Y).", 20, "expected '.', not 'n'"),
        ("legal(r,a) :- n(X.", 16, "never closed"),
        ("legal(r,a) :- n(X)", 19, "unfinished"),
        ("legal(r,a) :- n(1) ; n(2).", 19, "could be either"),
        ("legal(r,a) :- n(1), !.", 21, "the cut"),
        ("legal(r,a) :- (n(1) -> n(2) ; n(3)).", 16, "if-then-else"),
        ("legal(r,[a]).", 9, "a list"),
        ("legal(r,1-2).", 9, "the operator '-' inside a term"),
        ("legal(r,X) :- between(1,3,X).", 15, "Prolog's between/3"),
        ("legal(r,X) :- n(Y), X is Y / 2.", 26, "arithmetic with '/'"),
        ("legal(r,X) :- X is Y + 1.", 1, "has no value"),
        ("legal(r,'a b').", 9, "cannot be a name"),
        ("legal(r,aB). legal(r,ab).", 22, "letter case"),
        ("legal(r,a) :- G, n(G).", 15, "not the variable"),
        ("true(a).", 1, "only be read"),
        (":- n(1), not n(2).", 1, "a constraint"),
        ("legal(r,N) :- N = #count{X : n(X)}.", 19, "an aggregate"),
        ("legal(r,1..999999999999).", 1, "limit of 100,000"),
        ("legal(r,a) :- n(1)" + ", n(1)" * 3000 + ".", 1, "limit of 5,000"),
        ("legal(r,a) :- n(1)" + ", (n(1) ; n(2))" * 40 + ".", 1, "limit of 1,024"),
        (
            "legal(r,A0) :- n(A40)" + "".join(f", A{i} = f(A{i + 1},A{i + 1})" for i in range(40)) + ".",
            1,
            "size",
        ),
        ("m(1..400). legal(r,X*Y) :- m(X), m(Y).", 12, "limit of 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_error_points_at_its_cause_in_the_text_as_it_was_written(line, column, message):
    try:
        (error,) = gdl.Rulebook(START + line, strict=False).errors
    except gdl.LimitError as limit:
        error = limit
    assert (error.line, error.column, error.position.text) == (2, column, line)
    assert message in error.message


TAKING_TURNS = """role(a). role(b). init(control(a)). init(left(2)). less(2,1). less(1,0).
legal(R,take) :- role(R).
next(left(M)) :- does(_,_), true(left(N)), less(N,M).
next(took(R)) :- does(R,Any).
next(control(R)) :- role(R), not true(control(R)).
sees(R,N) :- role(R), count(N).  count(N) :- true(left(N)).
terminal :- true(left(0)).  goal(R,0) :- role(R).
"""


def test_where_legal_ignores_control_the_other_roles_wait():
    with pytest.warns(gdl.GameWarning, match="only plays noop, and 'sees' is about the state after"):
        game = gdl.loads(TAKING_TURNS)
    moves = {"a": "take", "b": "noop"}
    assert game.legal(game.initial) == {"a": ("take",), "b": ("noop",)}
    assert game.next(game.initial, moves) == game.state("(left 1) (took a) (control b)")
    assert game.percepts(game.initial, moves) == {"a": ("1",), "b": ("1",)}


def test_a_game_that_has_a_move_for_waiting_keeps_its_meaning():
    rules = "legal(R,put(1)) :- turn(R). legal(R,pass) :- role(R), not turn(R). turn(R) :- true(control(R))."
    assert not gdl.Rulebook(TAKING_TURNS.replace("legal(R,take) :- role(R).", rules)).warnings


WORDS = r"""( ) ( ) , . :- :: ==> & | ; ~ \+ not is = != + - < .. { } [ ] ' " % /* #const X _ 1 p true does legal
goal control plus countofall same or and <= init role""".split()  # noqa: SIM905


@settings(max_examples=400)
@given(st.sampled_from(list(TEXTS.values())), st.data())
def test_any_text_gives_rules_or_our_own_errors(text, data):
    words = st.lists(st.sampled_from(WORDS), max_size=3)
    noise = data.draw(st.one_of(st.text(max_size=3), words.map(" ".join), words.map("".join)))
    start = data.draw(st.integers(0, len(text)))
    with contextlib.suppress(gdl.LimitError, gdl.RulesError):
        rulebook = gdl.Rulebook(text[:start] + noise + text[start + data.draw(st.integers(0, 9)) :])
        assert gdl.Rulebook(rulebook.kif, strict=False).rules == rulebook.rules
