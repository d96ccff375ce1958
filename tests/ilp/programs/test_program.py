import re

import pytest

import gdl
from iggp import parse_program, read_program
from iggp.ilp.programs.reading.syntax import format_rule


def rules(text, name="<program>"):
    return list(map(str, parse_program(text, name).rules))


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("p(X) :- q(X), \\+ r(X, a).", "x", ["(<= (p ?X) (q ?X) (not (r ?X a)))"]),
        ("p :- not(q), true.  r :- fail.  s().", "x", ["(<= p (not q))", "s"]),
        ("p :- q, (r ; s).", "x", ["(<= p q r)", "(<= p q s)"]),
        ("p :- q ; r.", "x.pl", ["(<= p q)", "(<= p r)"]),
        ("p :- q ; r.", "x.lp", ["(<= p q r)"]),
        (
            "p(V) :- q(V); not r; V != -1.\n#show p/1.",
            "x.pl",
            ["(<= (p ?V) (q ?V) (not r) (distinct ?V -1))"],
        ),
        ("p('Red', 'b', gdl_x__2d_1, 'it''s', 'gdl_a').", "x", ["(p Red b x-1 it's gdl_a)"]),
        ("/* a; b */ p(1). % c\n%* d\n:- dynamic q/1.\nnothing. % *%", "x", ["(p 1)", "nothing"]),
        ("; a comment\n(<= p (or q (not r)))", "x", ["(<= p q)", "(<= p (not r))"]),
        ("", "x", []),
    ],
)
def test_rules(text, name, expected):
    assert rules(text, name) == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("p(X+1) :- q(X).", "could be either"),
        ("p :- q(X), X > 3 / 2.", "could be either"),
        ("p :- (q *-> r ; s).", "'q *-> r': the soft cut"),
        ("p :- q(X), X =.. L.", "term inspection"),
        ("p :- aggregate_all(max(X, Y), q(X, Y), M).", "this kind of aggregate_all"),
        ("p :- q(X), \\+ X #= 1.", "finite domains"),
        ("{p} :- q.", "'{p}': a choice"),
        ("p :- not q.  :- p.", "a constraint"),
        ("p :- not q, -r.", "classical negation"),
        ("p :- not q, X < 3.", "X is unsafe"),
        ("p :- not q(X) : r.", "a variable, X, that its condition does not have"),
        (":- shell('touch x').", "shell('touch x')': a directive"),
        ("p :- X.", "the variable X"),
        ("p :- q ; r.", "could be either"),
        ("p('a b').", "cannot be a name"),
        ("p :- q", "unfinished"),
        ("Segmentation fault", "expected '.', not 'fault'"),
        ("p(" * 300 + "a" + ")" * 300 + ".", "limit of 200"),
        ("p :- " + ", ".join(["(a ; b)"] * 20) + ".", "multiply out past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_supported_is_named(text, named):
    with pytest.raises(gdl.RulesError, match=re.escape(named)):
        parse_program(text)


def test_an_error_has_its_place(tmp_path):
    (tmp_path / "a.pl").write_bytes(b"\xef\xbb\xbfp.\r\nq :-\r\n  p, X =.. Y.\r\n")
    with pytest.raises(gdl.RulesError, match=r"a\.pl:3:6"):
        read_program(tmp_path / "a.pl")


def test_a_printed_rule_reads_back():
    text = "'true'(A, 'x-1', 'it\\'s') :- 'Q'(A, f('07')), \\+ 'gdl_r'(A), A \\= 'not', distinct(A, 1)."
    assert [format_rule(rule) for rule in parse_program(text).rules] == [text]
