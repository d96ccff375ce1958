import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.ground.asp import text
from gdl.language import parser
from gdl.language.terms import MAX_DEPTH, Term, unify
from tests.gdl.games import BASE, PENNIES

names = st.text("abXY019_+-<>*'é#\"\\", min_size=1, max_size=4)
terms = st.recursive(names.map(Term), lambda inner: st.builds(Term, names, st.lists(inner, max_size=3)))


def error_of(source):
    with pytest.raises(gdl.Error) as caught:
        gdl.Rulebook(source, "game.gdl")
    return caught.value


@given(terms)
def test_a_term_reads_back_from_its_text_its_pickle_and_its_asp(term):
    assert gdl.term(str(term)).lower() == term.lower()
    for copy in pickle.loads(pickle.dumps(term)), text.Decoder()(text.encode(term)):
        assert (copy, copy.key) == (term, term.key)


def test_terms_sort_constants_first_and_names_as_text():
    expected = ["10", "2", "b", "(a 1)", "(a 1 1)", "(a z)", "(a (a 1))", "(b 0)"]
    assert sorted(map(gdl.term, reversed(expected))) == expected


def test_unify_binds_both_sides_and_refuses_a_term_inside_itself():
    left, right = gdl.term("(f ?x (g ?x) 1)"), gdl.term("(f ?y ?z ?y)")
    assert right.substitute(unify(left, right)) == "(f 1 (g 1) 1)"
    assert unify(gdl.term("?x"), gdl.term("(s ?x)")) is None
    assert unify(gdl.term("(f a)"), gdl.term("(f b)")) is None


@pytest.mark.parametrize(
    "saved",
    [
        PENNIES.replace("\n", " ; note\r\n").encode(),
        PENNIES.replace("\n", " ; note\r").encode(),
        PENNIES.encode("utf-8-sig"),
        f"; caf\xe9\n{PENNIES}".encode("latin-1"),
        PENNIES.replace("(", "(\t ").replace(" ", "\xa0").strip().encode(),
        PENNIES.replace("(not", "(NOT").replace("(true", "(True").replace("(hand ?h)", "(HAND ?H)").encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rules(saved, tmp_path):
    (tmp_path / "game.gdl").write_bytes(saved)
    assert gdl.Rulebook(parser.read_text(tmp_path / "game.gdl")).rules == gdl.Rulebook(PENNIES).rules


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("(p a", 1, "never closed"),
        ("(p a))", 6, "closes nothing"),
        ("(p ())", 4, "expected a name"),
        ("(p (?x a))", 5, "not the variable ?x"),
        ("succ(1,2).", 1, "'succ' is not GDL"),
        ("(p a,b)", 4, "is not GDL"),
        ("% a comment in Prolog", 1, "is not GDL"),
        ("(p a) some words", 7, "'some' is not GDL"),
        ("(<= p (sees r x))", 8, "only stand in a head"),
        ("(<= p (not (knows r x)))", 13, "GDL-III"),
        ("(<= (true x) (true s))", 6, "only be read"),
        ("(<= p (not q r))", 8, "one argument"),
        ("(<= p (distinct a))", 8, "two arguments"),
        ("(<= p ?x)", 7, "not the variable ?x"),
        ("(<= p (<= q r))", 2, "misplaced"),
        ("(<= (init x) (true s))", 1, "cannot depend"),
        ("(<= (legal r ?x) (not (true (p ?x))))", 14, "?x is unsafe"),
        ("(<= (p ?x) (or (q ?x) (q a)))", 8, "every branch"),
        ("(<= p (q ?x) (distinct ?x ?y))", 27, "?y is unsafe"),
        ("(p " * (MAX_DEPTH + 1) + ")" * (MAX_DEPTH + 1), 3 * MAX_DEPTH + 1, "limit of 200"),
        ("(<= p" + " (or a b)" * 40 + ")", 1, "limit of 1,024"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_points_at_its_cause(line, column, message):
    error = error_of(BASE + line)
    assert (error.line, error.column) == (2, column)
    assert message in error.message


def test_an_error_shows_the_file_the_line_and_a_caret():
    assert str(error_of(BASE + "\t(p a))")).splitlines() == [
        "game.gdl:2:7: this ')' closes nothing",
        "   (p a))",
        "        ^",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no (legal"),
        ("(role r) (init s)", "no (legal"),
        (BASE.encode("utf-16").decode("latin-1"), "UTF-8"),
        (" " * (parser.MAX_CHARACTERS + 1), "limit of 4,000,000"),
        ("(" * 50_000 + ")" * 50_000, "expected a name"),
        (BASE + ("(<= p" + " (or a b)" * 10 + ")") * 200, "limit of 200,000"),
    ],
    ids=range(6),
)
def test_a_whole_file_is_refused_clearly(source, message):
    assert message in str(error_of(source))


def test_a_bare_name_is_a_fact_only_if_a_rule_reads_it():
    assert gdl.Rule(Term("easy")) in gdl.Rulebook(BASE + "easy (<= (legal r skip) easy)").rules


def test_keywords_are_lower_case_only_as_relations():
    rules = gdl.Rulebook("(LEGAL r TRUE) (<= (Next x) (true (Legal y)))").rules
    assert list(map(str, rules)) == ["(legal r TRUE)", "(<= (next x) (true (LEGAL y)))"]


WORDS = [
    "(",
    "(",
    ")",
    ")",
    "<=",
    "or",
    "and",
    "not",
    "distinct",
    "true",
    "does",
    "legal",
    "?x",
    "p",
    ";",
    "\n",
    ".",
]


@settings(max_examples=300)
@given(st.one_of(st.text(), st.lists(st.sampled_from(WORDS)).map(" ".join)), st.integers(0, len(PENNIES)))
def test_any_text_gives_rules_or_our_own_errors(noise, at):
    for source in noise, PENNIES[:at] + noise + PENNIES[at + len(noise) :]:
        with contextlib.suppress(gdl.Error):
            rulebook = gdl.Rulebook(source, strict=False)
            assert rulebook.rules or rulebook.errors
            assert all(str(error) for error in rulebook.errors)
