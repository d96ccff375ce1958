import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.language.clauses.grammars import ASP, INFIX, PROLOG
from gdl.language.clauses.reader import read_clauses
from gdl.language.source import SourceText


def nodes(text, grammar):
    return [clause.node for clause in read_clauses(SourceText(text, "x"), grammar)]


def shape(node):
    return f"({node.name or '{}'} {' '.join(map(shape, node.args))})" if node.args else node.name


@pytest.mark.parametrize(
    ("grammar", "text", "expected"),
    [
        (PROLOG, "a :- b, c, d ; e -> f.", "(:- a (; (, b c d) (-> e f)))"),
        (PROLOG, "a(X-1, -1, - 1, 1-2-3, 2^3^4).", "(a (- X 1) -1 (- 1) (- (- 1 2) 3) (^ 2 (^ 3 4)))"),
        (PROLOG, r"a :- \+ b, \+(c, d), \+ (c, d), !.", r"(:- a (, (\+ b) (\+ c d) (\+ (, c d)) !))"),
        (PROLOG, "a([], [b, c|T], {d}, 'E f'(g), - = x).", "(a [] ([|] b c T) ({} d) ('E f' g) (= - x))"),
        (PROLOG, "a('%', 0'%). % b.\n/* c. */ d. end_of_file. e(", "(a '%' 0'%) d"),
        (PROLOG, ":- dynamic a/1, b/2.", "(:- (dynamic (, (/ a 1) (/ b 2))))"),
        (ASP, "a(1..3;b,c).d.", "(a (a (.. 1 3)) (a b c)) d"),
        (ASP, "a :- not 1 {b:c;d} 2.", "(:- a (not (<= (<= 1 ({} (; (: b c) d))) 2)))"),
        (ASP, "a :- N = #count{X:p(X)}, |N-1|>2.", "(:- a (, (= N (#count (: X (p X)))) (> (| (- N 1)) 2)))"),
        (ASP, "%* a. %* b. *% *% c. #show c/0.", "c (#show (/ c 0))"),
        (INFIX, "a :: b & ~c ==> d | e ; f\ng(1) h.", "(:: a (==> (& b (~ c)) (| d e))) (g 1) h"),
    ],
    ids=range(11),
)
def test_operators_bind_as_in_their_language(grammar, text, expected):
    assert " ".join(map(shape, nodes(text, grammar))) == expected


@given(st.lists(st.sampled_from(["a", "b1", "0", "12", "nothing"]), min_size=1), st.sampled_from([",", ", "]))
def test_the_quick_way_to_read_a_fact_gives_what_the_long_way_does(args, comma):
    fact = f" p({comma.join(args)})"
    for grammar in PROLOG, ASP, INFIX:
        assert grammar.fact.match(f"{fact}.", 1) and not grammar.fact.match(f"{fact} .", 1)
        assert nodes(f"{fact}.", grammar) == nodes(f"{fact} .", grammar)


def test_a_node_knows_its_text_and_its_position():
    source = SourceText("\ufeff% one\r\na :-\r\n  (b, c), d(X + 1).", "x")
    (clause,) = read_clauses(source, PROLOG)
    texts = [source.text[node.start : node.end] for node in clause.node.args[1].walk()]
    assert texts == ["(b, c), d(X + 1)", "b, c", "b", "c", "d(X + 1)", "X + 1", "X", "1"]
    assert source.position(clause.end - 1)[:3] == ("x", 3, 19)


def test_a_caller_can_add_operators():
    assert shape(nodes("a <- not b.", PROLOG.with_operators((1200, "xfx", "<-"), (900, "fy", "not")))[0]) == (
        "(<- a (not b))"
    )


@pytest.mark.parametrize("grammar", [PROLOG, ASP, INFIX], ids=lambda grammar: grammar.title)
def test_nesting_is_limited_but_length_is_not(grammar):
    assert nodes("[" * 199 + "a" + "]" * 199 + ".", grammar)[0].depth == 199
    assert len(nodes("a" + "|a" * 3000 + ".", grammar)[0].args) == 3001
    for text in "f(" * 50_000, "(" * 50_000, "[" * 50_000, "- " * 50_000, "1" + "+1" * 500 + ".":
        with pytest.raises(
            gdl.RulesError, match="limit of 200" if "+" not in text or grammar != INFIX else "."
        ):
            nodes(text, grammar)
