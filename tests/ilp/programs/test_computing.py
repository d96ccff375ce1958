"""Arithmetic, lists, counting and control give SWI-Prolog's or clingo's answers, or a refusal that says why."""

import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp
from iggp.ilp.programs.computing import conditions, visited
from iggp.ilp.programs.translating.linking import link
from iggp.ilp.programs.vocabulary import Vocabulary
from tests.ilp.random_answers import GAME, PUT, SAY, DrawnAsp, draw_answer
from tests.ilp.random_prolog import Bench, Drawn


@pytest.fixture(scope="module")
def bench():
    return Bench(GAME, "legal")


def outcomes(bench, programs, folder, with_verdict=False):
    swipl = shutil.which("swipl") or pytest.skip("SWI-Prolog is not installed")
    references = bench.references(programs, swipl, folder)
    return [bench.judge(*pair, with_verdict) for pair in zip(programs, references, strict=True)]


def clauses(text):
    """The clauses of a text, in which `say(N)` stands for an atom of the target."""
    text = text.replace("say(", "legal_say(red, ").removesuffix(".")
    return [(*each.split(" :- "), "")[:2] for each in text.split(".  ")]


def prolog(text):
    return Drawn([(head, body or "true") for head, body in clauses(text)], has_ids=False)


def counts(bench, text, name="a.pl"):
    program = iggp.parse_program(text.replace("say(", "legal_say(red, "), name)
    return iggp.score(program, bench.everything, types=bench.types, mistakes=0).sub_targets


def test_random_answers_have_their_host_s_counts_and_true_verdicts(bench, tmp_path):
    found = outcomes(bench, list(map(draw_answer, range(24))), tmp_path, with_verdict=True)
    assert [each for each in found if each.startswith(("WRONG", "no reference"))] == []
    assert found.count("right") > 1
    assert found.count("right") + found.count("mistaken") >= 22


BLANKS = "findall(Y, true_cell(_, Y, b), L)"
PAIRS = "findall(Y-X, true_cell(X, Y, b), L)"
STEP = "step(X-Y, A-B) :- true_cell(A, B, b), abs(X - A) + abs(Y - B) =:= 1."
PROLOG = [
    "say(N) :- true_step(S), N is (-7 // S) rem 3 + (-7 div S) mod 3 + 2.",
    "say(N) :- true_step(S), X is S / 2, (integer(X) -> N = X ; N is round(X) + ceiling(X) + truncate(-X)).",
    "say(N) :- true_step(S), N is (2 ** S + 3 ^ 2) >> 2 /\\ 7 xor gcd(S, 6).",
    "say(N) :- true_step(S), S * 0.5 >= 1.5, N is floor(sqrt(S)).  say(6) :- X is 4 / 2.0, X \\== 2, X =:= 2.",
    "say(N) :- true_step(S), succ(N, S).  say(N) :- true_step(S), plus(S, M, 6), plus(K, 1, M), succ(K, N).",
    "say(N) :- true_step(S), between(S, inf, N), numlist(1, 5, L), nth0(N, L, _).",
    "say(N) :- true_cell(1, 1, M), compare(O, M, blue), nth1(N, [<, =, >], O).",
    "say(N) :- msort([f(a), b, 2, 1.5, a-b, [1], z], L), true_step(N), nth1(N, L, X), atom(X).",
    f"say(N) :- {BLANKS}, reverse(L, [_, N|_]).",
    f"say(N) :- {BLANKS}, append(L, [1], M), append(_, [N, N|_], M).",
    f"say(N) :- {BLANKS}, append([L, [2], L], M), delete(M, 1, K), length(K, N).",
    f"say(N) :- {BLANKS}, select(1, L, R), selectchk(2, R, K), sum_list(K, N).",
    f"say(N) :- {BLANKS}, subtract(L, [1], A), intersection(A, [3], B), union(B, [1, 3], C), length(C, N).",
    f"say(N) :- {BLANKS}, list_to_set(L, [N|_]).  say(5) :- {BLANKS}, is_set(L).  say(6) :- {BLANKS}, subset([2], L).",
    f"say(N) :- {BLANKS}, sort(0, @>=, L, [_, N|_]).  say(5) :- {BLANKS}, msort(L, M), L == M.",
    f"say(N) :- {PAIRS}, sort(1, @>, L, [_-N|_]).  say(N) :- {PAIRS}, min_member(Y-X, L), N is X + Y + 2.",
    f"say(N) :- {PAIRS}, pairs_values(L, V), nextto(1, 2, V), max_member(N-_, L).",
    f"say(N) :- {BLANKS}, include(odd, L, A), exclude(<(1), L, B), length(A, I), length(B, J), N is I + J."
    "  odd(X) :- X mod 2 =:= 1.",
    "say(N) :- maplist(true_cell(2), [1, 2, 3], Ms), nth1(N, Ms, M), M \\= b, \\+ maplist(=(M), Ms).",
    "say(N) :- true_step(N), length(L, N), maplist(col, L), is_set(L), permutation(L, [2|_]).",
    "say(N) :- findall(_, true_cell(_, _, b), L), count(L, 0, N).  count([], N, N)."
    "  count([_|T], A, N) :- B is A + 1, count(T, B, N).",
    "say(N) :- bagof(Y, true_cell(X, Y, b), L), X > 1, last(L, N).",
    "say(N) :- findall(M-L, setof(X-Y, true_cell(X, Y, M), L), G), length(G, N).",
    "say(N) :- aggregate_all(bag(Y), true_cell(_, Y, b), [N|_])."
    "  say(6) :- aggregate_all(set(M), true_cell(2, _, M), [_]).",
    "say(N) :- aggregate_all(count, (true_cell(X, _, b), row(_) ; X = 1), C), N is C // 2.",
    "say(N) :- findall(X, (on(X), on(_), !, on(_)), L), length(L, N).  on(X) :- true_cell(X, 1, b).  on(1).",
    "say(6) :- true_control(red), !.  say(N) :- N > 3, !, fail.  say(N) :- true_cell(2, N, b).  say(5).",
    "say(N) :- pick(M), N = M.  pick(Y) :- true_cell(2, Y, b), !, true_cell(1, Y, b).  pick(6).",
    "say(N) :- ignore(true_cell(2, Y, red)), (var(Y) -> N = 0 ; call(succ(Y), N)).",
    "say(N) :- (true_cell(2, N, red) ; true_cell(2, N, blue) -> true ; N = 6 ; N = 5).",
    "say(N) :- lowest(1, M), N = M."
    "  lowest(Y, Y) :- \\+ true_cell(2, Y, b), !.  lowest(Y, Z) :- W is Y + 1, lowest(W, Z).",
    "say(N) :- member(N, [1, 2]).  member(X, [_, X]).",
    "say(N) :- forall(N, 2).  forall(X, Y) :- X > Y.",
    "say(N) :- go(1-1, 2-N, [1-1])."
    f"  go(A, A, _).  go(A, C, S) :- step(A, B), \\+ member(B, S), go(B, C, [B|S]).  {STEP}",
    f"say(N) :- findall(C, go(2-1, C, []), L), length(L, N).  go(A, A, _)."
    f"  go(A, C, S) :- step(A, B), \\+ member(B, S), go(B, C, [A|S]).  {STEP}",
    f"say(N) :- go(1-1, 2-N, [1-1]).  go(A, A, S) :- \\+ member(A, S)."
    f"  go(A, C, S) :- step(A, B), \\+ member(B, S), go(B, C, [B|S]).  {STEP}",
    "say(N) :- go(2-1, _-N, []).  go(A-B, A-B, _)."
    f"  go(A, C, S) :- step(A, X-Y), \\+ member(X, S), go(X-Y, C, [X|S]).  {STEP}",
    "say(N) :- go(2-1, [2-1], N).  go(_, S, N) :- length(S, N)."
    f"  go(A, S, N) :- step(A, B), \\+ member(B, S), go(B, [B|S], N).  {STEP}",
    "say(N) :- go(1-1, 2-N, [1-1]).  go(A, A, _) :- !."
    f"  go(A, X-Y, S) :- step(A, B), \\+ memberchk(B, S), go(B, X-Y, [B|S]), !.  {STEP}",
    "say(N) :- true_step(S), go(1-1, 2-N, [2-S]).  go(A, A, S) :- \\+ member(A, S)."
    f"  go(A, C, S) :- \\+ member(A, S), step(A, B), go(B, C, [A|S]).  {STEP}",
    "say(N) :- go(2-2, 2-N, [2-2]).  go(A, A, S) :- \\+ member(A, S)."
    f"  go(A, C, S) :- step(A, B), \\+ member(B, S), go(B, C, [A|S]).  {STEP}",
    "say(N) :- dif(X, Y), dif(Y, 2), true_cell(2, X, b), member(Y, [1, 2, 3]), true_cell(1, Y, b), N is X + Y.",
    "say(N) :- setof(X, (row(X), aggregate_all(sum(Y), member(X-Y, [1-1, 1-2, 2-3]), 3)), L), length(L, N).",
    "say(N) :- member(N-T, [0-[], 1-a, 2-1.5, 3-f(a)]), (atom(T) ; \\+ atomic(T), compound(T)), \\+ number(T).",
    "say(N) :- true_step(S), N is S-1.  say(N) :- true_step(S), N is 3 - -S.  say(6) :- -(1) \\== -1.",
    f"say(N) :- {PAIRS}, keysort(L, [_, _-N|_]), ground(L).",
]
ASP = [
    "say(N + 1) :- true_step(N), not true_cell(2, N, b).",
    "say(N) :- true_step(S), N = (-7 / S) \\ 3 + 2 ** 2 - S / (S - 2).",
    "say(N) :- true_step(5 - N).  say(0) :- true_cell(1, 1, M), not true_step(M + 1).",
    "say(N) :- true_cell(2, N, M), M < c, M > b.  say(6) :- true_cell(1, 1, M), (1, M) >= (1, blue), 9 < M.",
    "say(0..S) :- true_step(S), not true_cell(2, 1..2, b).",
    "say((1; 3)) :- true_cell(1, 1, red; 2, 2, blue).",
    "say(N) :- N = #min { Y : true_cell(2, Y, red) }.  say(6) :- #max { Y : true_cell(2, Y, red) } < 2.",
    "say(N) :- N = #sum { M : true_cell(_, _, M); -1, X : true_cell(X, 1, b); 3 }.",
    "say(N) :- N = #count { M : true_cell(_, _, M) }, not not true_control(red).",
    "say(N) :- amount(N), not N { true_cell(1, Y, b) : col(Y); not true_cell(2, 1, b); true_cell(1, 1, b) } N + 1.",
    "say(N) :- col(N), true_cell(X, N, b) : row(X); true_step(3).",
    "say(N) :- col(N), #false : true_cell(X, N, red), row(X).",
    "say(1) :- true_step(M + 1) : true_cell(1, 1, M).  say(2) :- true_cell(X, 1..2, b) : row(X).",
    "say(N) :- up(N), not true_step(N).  up(S) :- true_step(S).  up(N + 2) :- up(N), N < 5.",
    "#const top = 3.  say(top) :- true_step(top - 1).",
]


def test_each_construct_has_its_host_s_meaning(bench, tmp_path):
    programs = [*map(prolog, PROLOG), *(DrawnAsp(clauses(text)) for text in ASP)]
    found = zip(programs, outcomes(bench, programs, tmp_path), strict=True)
    assert {program.text(): outcome for program, outcome in found if outcome != "mistaken"} == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("say(N) :- true_cell(1, 1, M), N is M + 1.", "in example 1: arithmetic needs a number, not b"),
        ("say(N) :- N > M, true_step(M).", "not a variable with no value"),
        ("say(N) :- true_step(S), N is 6 // (S - 4).", "division by zero"),
        ("say(N) :- true_control(P), P > N, fail.", "needs a number, not blue"),
        ("say(N) :- N is random(6).", "random/1 is not a supported"),
        ("say(N) :- N is 9 ^ 9 ^ 9.", "an exponent"),
        ("say(N) :- N is 2 ** 60.", "passes the limit"),
        ("say(N) :- between(1, 1000000000, X), X < N.", "pass the limit"),
        ("say(N) :- between(1, inf, X), X < N.", "an integer is needed, not inf"),
        ("say(N) :- length(L, M), M = N.", "not a variable with no value"),
        ("say(N) :- member(N, _).", "a list is needed"),
        ("say(N) :- up(N).  up(N) :- M is N + 1, up(M).", "does not end"),
        ("say(N) :- up(X), X < N.  up(0).  up(N) :- up(M), N is M + 1.", "pass the limit"),
        ("say(N) :- grow([N]).  grow(T) :- grow([T, T]).", "pass the limit"),
        ("say(N) :- X = [X], member(N, X).", "does not end"),
        ("say(N) :- (true_step(N), ! ; N = 0).", "a cut inside ';'"),
        ("say(N) :- odd(N).  odd(N) :- N > 0, \\+ odd(N).", "recursion through negation"),
        ("say(N) :- findall(X, on(X), L), length(L, N).  on(1).  on(X) :- on(X).", "a recursion that loops"),
        (":- table on/1.\nsay(N) :- once(on(X)), N = X.  on(1).  on(2).", "order of a tabled"),
        ("say(N) :- findall(_, row(_), [a, N]).", "collected with no value"),
        ("say(N) :- dif(N, M), M is 1.", "dif has a variable with no value"),
        ("say(N) :- maplist([X]>>row(X), [N]).", "a lambda"),
        ("say(N) :- aggregate_all(max(Y), true_cell(2, Y, red), N).", "no solution for a max"),
        ("say(1).  odd :- #count { 1 : odd } = 0.", "recursion through an aggregate"),
        ("say(1).  odd(N) :- row(N), not odd(N + 0).", "recursion through negation"),
        ("say(N) :- N = 2147483647 + 1, not row(N).", "clingo's limit"),
    ],
    ids=lambda value: value[:40],
)
def test_what_has_no_meaning_is_refused(bench, monkeypatch, text, message):
    monkeypatch.setattr(conditions, "MAX_STEPS", 20_000)
    with pytest.raises(gdl.Error, match=re.escape(message)):
        counts(bench, text, "a.lp" if "#" in text else "a.pl")


def test_a_fault_that_no_state_reaches_does_no_harm(bench):
    text = "say(N) :- (true_control(red) -> X = 1 ; true_control(blue) -> X = 2 ; true), N is X + 1."
    assert counts(bench, text) == counts(bench, text.replace("; true)", ")"))


def test_a_fault_outside_the_examples_is_no_proof(bench):
    true_rules = f"{PUT[0]} :- {PUT[1]}.  {SAY[0]} :- {SAY[1]}.  ".replace("#", "")

    def verdict(step):
        program = iggp.parse_program(f"{true_rules}legal_say(_, 6) :- true_step(S), 1 // (S - {step}) > 9.")
        return iggp.score(program, bench.few, types=bench.types, game=bench.game).verdict.outcome

    assert verdict(7) == "proved"
    with pytest.raises(gdl.RulesError, match="play can reach"):
        verdict(4)


def test_a_tabled_predicate_s_solutions_count_once(bench):
    text = (
        ":- table on/1.\nsay(N) :- findall(Y, on(Y), L), length(L, N).  on(Y) :- on(Y) ; true_cell(_, Y, b)."
    )
    same = "say(N) :- aggregate_all(set(Y), true_cell(_, Y, b), L), length(L, N)."
    assert counts(bench, text) == counts(bench, same)


def test_a_static_fact_that_a_program_repeats_counts_once(bench):
    text = "say(N) :- aggregate_all(count, row(_), N)."
    assert counts(bench, f"row(1).  row(2).  {text}") == counts(bench, text)


def test_a_visited_list_need_not_grow(bench):
    def is_walk(text):
        rules = link(
            [iggp.parse_program(prolog(text).text(), "a.pl")], Vocabulary(bench.few, bench.types)
        ).rules
        return visited.as_walk([rule for rule in rules if rule.head.name == "legal.go"]) is not None

    assert "".join("ny"[is_walk(text)] for text in PROLOG if " go(" in text) == "yynnnyyy"


TOKENS = r"""say(N) p(X) N X _ 1 -1 a [ ] | ( ) , , ; :- :- . -> \+ ! = < is + - / .. not #count { } : ^ findall( setof(
    forall( member( length( maplist( call( include( aggregate_all( count true_step(N) true_step( , ) ) #const""".split()  # noqa: SIM905


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=9), st.sampled_from(["prolog", "asp"]))
@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_any_text_is_translated_or_refused(bench, tokens, language):
    text = f"say(N) :- {' '.join(tokens)} .".replace("say(", "legal_say(red, ")
    try:
        rules = iggp.to_gdl(iggp.parse_program(text, language=language), bench.few, bench.types)
    except gdl.Error:
        return
    assert not any(rule.unsafe_variables() for rule in rules)
