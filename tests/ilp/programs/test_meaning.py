"""A program gets the meaning that its own language gives it, or a refusal that names the construct."""

import re
import shutil

import clingo
import pytest

import gdl
import iggp
from iggp.dataset.typing.inference import infer_types, static_relations
from iggp.ilp.programs.reading.dialects import without_comments
from iggp.ilp.scoring.predictions import table_of
from tests.ilp.random_prolog import Bench, Drawn, draw_program, with_arithmetic


@pytest.fixture(scope="module")
def bench():
    return Bench()


def counts(bench, text, name="a.pl"):
    result = iggp.score(iggp.parse_program(text, name), bench.everything, types=bench.types, mistakes=0)
    return result.tp, result.fp


def judged(bench, programs, folder, with_verdict=True):
    swipl = shutil.which("swipl") or pytest.skip("SWI-Prolog is not installed")
    references = bench.references(programs, swipl, folder)
    return [bench.judge(*pair, with_verdict) for pair in zip(programs, references, strict=True)]


def test_random_programs_have_swi_prolog_s_counts_and_true_verdicts(bench, tmp_path):
    outcomes = judged(bench, list(map(draw_program, range(100))), tmp_path)
    assert [each for each in outcomes if each.startswith("WRONG")] == []
    assert outcomes.count("right") > 25
    assert outcomes.count("mistaken") > 25


def test_they_mean_the_same_beside_arithmetic(bench, tmp_path):
    outcomes = judged(bench, [with_arithmetic(draw_program(seed)) for seed in range(30)], tmp_path, False)
    assert [each for each in outcomes if each.startswith("WRONG")] == []
    assert outcomes.count("right") + outcomes.count("mistaken") > 20


NATURAL = [
    "next_lit(#X) :- Y == X, spot(Y).",
    "next_lit(#X) :- Y \\== X, true_lit(#Y).",
    "next_lit(#X) :- X \\= Y, true_lit(#Y).  next_lit(#1) :- f(Y, 1) \\= f(_, 2).",
    "next_lit(#X) :- dif(X, Y), true_lit(#Y).",
    "next_lit(#X) :- \\+ dif(X, Y), true_lit(#Y).",
    "next_lit(#X) :- apart(#X, Y), true_lit(#Y).  apart(#X, Y) :- dif(X, Y).",
    "next_lit(#X) :- Y = f(Y), true_lit(#X).",
    "next_lit(#1) :- \\+ dark(#_, 2).  dark(#X, 1) :- \\+ true_lit(#X), spot(X)."
    "  dark(#X, N) :- after(M, N), dark(#X, M).",
    "next_lit(#X) :- deep(#f(X), 3).  deep(#_, 1) :- true.  deep(#T, N) :- after(M, N), deep(#T, M).",
    "next_lit(#X) :- run(#1, X).  run(#X, X) :- true.  run(#X, Z) :- run(#X, Y), after(Y, Z), \\+ off(#Y)."
    "  off(#X) :- \\+ true_lit(#X).",
    "next_lit(#X) :- \\+ true_lit(#X).  next_turn(#ann) :- next_lit(#_).  next_turn(#bo) :- next_lit(#rest).",
    "next_lit(#X) :- any(#X).  any(#X) :- true_lit(#X).  next_turn(#P) :- does(#P, M), \\+ constant(#M)."
    "  constant(#3) :- true.",
    "next_lit(#X) :- legal(#_, M), M = g(X).  legal(#ann, g(X)) :- true_lit(#X).",
    "next_turn(#P) :- wrapped(#M), \\+ does(#P, M).  wrapped(#light(X)) :- spot(X)."
    "  next_lit(#X) :- true_lit(#X).",
    "next_lit(#X) :- dif(#X, 1), after(X, _).  dif(#X, Y) :- after(Y, X).",
    "next_lit(#X) :- iggp_is_1(#X).  iggp_is_1(#2) :- true.",
]


def test_programs_that_depend_on_what_is_bound_are_accepted(bench, tmp_path):
    split = [[tuple(each.split(" :- ")) for each in text[:-1].split(".  ")] for text in NATURAL]
    programs = [Drawn(clauses, has_ids) for clauses in split for has_ids in (False, True)]
    outcomes = judged(bench, programs, tmp_path, with_verdict=False)
    assert {p.text(): o for p, o in zip(programs, outcomes, strict=True) if o != "mistaken"} == {}


KEPT = "next_lit(X) :- true_lit(X).\n"
LIT = "next_lit(X) :- does_light(_, X).\n"
BOTH = KEPT + LIT
STARS = "*" * 10


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"%* kept\n{KEPT}% lit *%\n{LIT}", "a.pl"),
        (f"{KEPT}/* next_lit(1). % */ {LIT} % it's /*", "a.pl"),
        (f"%* next_lit(1). %* *%\n next_lit(2). % *%\n next_lit(3). *% {BOTH}", "a.lp"),
        (f"{BOTH}end_of_file.\nnext_lit(1).\nAnything at all!", "a.pl"),
        (f":- use_module(library(apply), [maplist/2]), style_check(-singleton).\n{BOTH}", "a"),
        (f":- dynamic([p/1, q/0]).\n:- table next_lit/1.\n{BOTH}next_lit(X) :- p(X) ; q.", "a.pl"),
        (f"{BOTH}next_lit(X) :- spot(X), X = gdl_2.", "a.pl"),
        (f"{BOTH}next_lit(X) :- true, spot(X).\ntrue :- after(3, 1).", "a.lp"),
        (f"{LIT}next_lit(X) :- not dark(Y), Y == X, spot(X).\ndark(X) :- spot(X), not true_lit(X).", "a"),
        (
            f"{LIT}next_lit(V1) :- spot(V1); true_lit(V1).\n\n%% Pre-processing  : 0.01s\n%% Total : 1s",
            "a.pl",
        ),
        (
            f"10:00:01 New best hypothesis:\n10:00:01 next_lit(X):- spot(X).\n{STARS} SOLUTION {STARS}\n"
            f"Precision:1.00 Recall:n/a TP:1\n{BOTH}{STARS * 3}\nNum. programs: 7\nTest:\n\tCalled: 7 times\n",
            "a.txt",
        ),
        (f"0.2s {STARS} SOLUTION {STARS}\n0.2s Precision:1.00\n0.2s {KEPT}0.2s {LIT}0.2s {STARS * 3}", "a"),
        (
            f"[sat] [1]\n[bottom clause]\nnext_lit(X) :-\n  spot(X).\n[theory]\n\n[Rule 1] [Pos cover = 3]\n{KEPT}"
            f"\n[Rule 2] [Pos cover = 1 Neg cover = 0]\n{LIT}\n[Training set performance]\n   Actual\nAccuracy = 1",
            "a.pl",
        ),
        (
            "next_lit(E, X) :- spot(E, X), spot(X).\nspot(E, X) :- true_lit(E, X) ; does_light(E, _, X).",
            "a.pl",
        ),
        (f"{LIT}next_lit(V1) :- spot(V1); true_lit(V1).\n\nPre-processing : 0.01s\nTotal : 1s\n", "a.pl"),
        ("next(F) :- F = lit(X), (true(F) ; does(_, M), M = light(X)).", "a.pl"),
    ],
    ids=range(16),
)
def test_texts_that_mean_the_true_rule(bench, text, name):
    lit = sum(atom.name == "next_lit" for triple in bench.everything for atom in triple.positives)
    assert counts(bench, text, name) == (lit, 0)
    assert counts(bench, "\ufeff" + text.replace("\n", " \t\r\n  "), name) == (lit, 0)


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("next_lit(02).", "a.pl", "the numeral 02"),
        ("next_lit(0x2).", "a.pl", "the numeral 0x2"),
        ("next_lit(4294967298).", "a.lp", "the numeral 4294967298"),
        ("next_lit('2').", "a.pl", "a quoted numeral"),
        ("next_lit(X) :- -1 = '-1', spot(X).", "a.pl", "whether '-1' is -1"),
        ('next_turn("bo").', "a.pl", "a string"),
        ('next_turn("bo").', "a.lp", "a string"),
        ("next_turn(_bo).", "a.lp", "not '_'"),
        ("next_turn(bo()).", "a.pl", "bo()"),
        ("next_lit(X) :- on(X).  on(1).  gdl_on(2).", "a.pl", "whether gdl_on is on"),
        ("next_lit(X) :- aNN(X).  aNN(1).  ann(2).", "a.pl", "both spell"),
        (":- dynamic(on/1), asserta(on(1)).\nnext_lit(X) :- on(X).", "a.pl", "a directive"),
        (":- table on(_, max).\nnext_lit(1).", "a.pl", "a directive"),
        (":- use_module(mine).\nnext_lit(1).", "a.pl", "a directive"),
        ("#show next_lit(X) : spot(X).", "a.lp", "a directive"),
        ("next_lit(X) :- atom(X).  atom(1).", "a.pl", "cannot define atom/1"),
        ("term_expansion(a, next_lit(1)).  next_lit(2).  a.", "a.pl", "cannot define term_expansion/2"),
        ("next_lit(X) :- \\+ true_lit(X), not spot(X).", "a.pl", "'not'"),
        ("next_lit(X) :- \\+(true_lit(X), spot(X)).", "a.pl", "a goal or head of this form"),
        ("next_lit(X):-\\+ true_lit(X).", "a.pl", "no space"),
        ("next_lit(1).next_lit(2).", "a.pl", "expected '.'"),
        ("next_lit (1).", "a.pl", "not '('"),
        ("next_lit(1). /* next_lit(2).", "a.pl", "a comment that never ends"),
        ("%* one\nnext_lit(1).\n*%\n", "a", "could be either"),
        ("next_lit(1).  odd :- true_lit(1), not odd.", "a.lp", "not stratified"),
        ("next_lit(1).  odd(X) :- X = 1, not odd(X).", "a.lp", "recursion through negation"),
        ("next_lit(1) :- not true_lit(X).", "a.lp", "X is unsafe"),
        ("next_lit(1) :- off(X), off(X).  off(X) :- not true_lit(X).", "a.lp", "X is unsafe"),
        ("next_lit(X) :- dif(X, Y), \\+ true_lit(Y).", "a.pl", "under dif"),
        ("next_lit(X) :- h(Y), spot(Y).  h(_).  h(Y) :- after(Z, _), h(Z).", "a.pl", "a variable unbound"),
        ("next_lit(X) :- h(X).  h(X) :- \\+ spot(X) ; h(f(X)).", "a.pl", "ever larger terms"),
        (
            "next_lit(X) :- w(W), h(W, X).  w(f(X)) :- spot(X).  h(_, 1).  h(W, X) :- after(Y, X), h(W, Y).",
            "a.pl",
            "builds a compound term",
        ),
        ("next_lit(X) :- terminal, spot(X).", "a.pl", "another task's"),
        ("next_lit(E, 1) :- E = t2.", "a.pl", "compare an example's id"),
        ("next_lit(t1, 1).  next_turn(E, bo) :- next_lit(E, 1).", "a.pl", "the one example t1"),
        ("UNSATISFIABLE\n\n%% Pre-processing : 0.1s\n", "a", "ILASP found no program"),
    ],
    ids=lambda value: value[:30],
)
def test_what_would_be_a_guess_is_refused(bench, text, name, message):
    with pytest.raises(gdl.RulesError, match=re.escape(message)):
        counts(bench, text, name)


@pytest.mark.parametrize(
    "text", ["%* a. %* b. *% c. *% d.", "%* a. % *%\nb. *% c.", "a. % %*\nb. %**% c.", "%*** a. ***% b."]
)
def test_asp_comments_are_clingo_s(text):
    control = clingo.Control()
    control.add("base", [], text)
    control.ground([("base", [])])
    assert without_comments(text, "asp").split() == sorted(f"{a.symbol}." for a in control.symbolic_atoms)


def test_long_chains_are_followed_and_exponential_ones_refused(bench):
    equations = ", ".join(f"T{n + 1} = pair(T{n}, T{n})" for n in range(200))
    assert counts(bench, f"next_lit(X) :- {equations}, T0 = X, true_lit(T0).") == counts(bench, KEPT)

    def chain(body):
        helpers = "".join(f"h{n}(X) :- {body.replace('@', f'h{n + 1}(X)')}.\n" for n in range(1000))
        return f"next_lit(X) :- h0(X).\n{helpers}h1000(X) :- \\+ \\+ true_lit(X)."

    assert counts(bench, chain("X \\= bo, @")) == counts(bench, KEPT)
    with pytest.raises(gdl.LimitError, match="unfold past the limit"):
        counts(bench, chain("@, @"))


CLASHING = """
(role solo) (init (at 0)) (step 0 1) (step 1 2) (step 2 3) (legal solo go) (goal solo 0)
(<= (next (at ?y)) (true (at ?x)) (step ?x ?y))
"""


@pytest.mark.parametrize(
    "rules",
    [
        "(true_at 2) (<= terminal (true (at 3))) (<= terminal (true (at 2)) (true_at 0))",
        "(end (at 3)) (end_at 1) (<= terminal (end ?f) (true ?f)) (<= terminal (end_at 0))",
        "(end (at 3)) (end_at 1) (<= terminal (end ?f) (true ?f)) (<= terminal (end_at ?x) (true (at ?y)) (step ?x 4))",
    ],
)
@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_a_static_is_not_taken_for_another_relation_that_it_is_spelled_like(rules):
    game = gdl.loads(CLASHING + rules)
    statics = ["step(0, 1)", "step(1, 2)", "step(2, 3)"]
    statics += ["true_at(2)"] if "true_at" in rules else ["end_at(3)", "end_at(1)"]
    labels = table_of([[], [], [], ["terminal()"]])
    task = iggp.Task(statics, table_of([f"true_at({n})"] for n in range(4)), labels)
    program = iggp.parse_program(CLASHING.replace("(init (at 0))", "") + rules)
    result = iggp.score(program, task, types=infer_types(game.rulebook), game=game)
    assert (result.solved, result.verdict.outcome) == (True, "proved")


def test_a_static_that_is_spelled_like_a_fact_of_states_is_refused():
    rulebook = gdl.loads(CLASHING + "(true_at 2) (<= terminal (true (at ?x)) (true_at ?x))").rulebook
    types = infer_types(rulebook)
    with pytest.raises(iggp.InputError, match="true_at/1 and 'true' of at"):
        types.check("terminal", static_relations(rulebook))
    task = iggp.Task(["true_at(2)"], table_of([["true_at(1)"]]), table_of([["terminal()"]]))
    with pytest.raises(gdl.RulesError, match="both a static relation and part of the examples"):
        iggp.score(iggp.parse_program("terminal :- true_at(2)."), task, types=types)
