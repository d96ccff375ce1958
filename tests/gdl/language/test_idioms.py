"""What other reasoners accept, and GDL-II's checks."""

import pytest

import gdl

START = """(role a) (role b) (init (on jar top)) (init (on tin low)) (<= terminal (true end))
(thing jar) (thing tin) (thing cup) (high top) (<= (goal ?r 0) (role ?r)) (legal b wait)
"""


@pytest.mark.parametrize(
    ("condition", "moves"),
    [
        ("(not (true (on ?x ?where)))", "cup"),
        ("(not (and (true (on ?x ?where)) (high ?where)))", "cup tin"),
        ("(not (or (true (on ?x ?where)) (high ?where)))", ""),
        ("(not (and (true (on ?where low)) (distinct ?where ?x)))", "tin"),
        ("(or (high ?x) (not (true (on ?x ?where))))", "cup"),
    ],
)
def test_a_variable_that_stands_only_inside_one_not_means_that_there_is_none(condition, moves):
    rule = f"(<= (legal a ?x) (thing ?x) {condition})"
    with pytest.warns(gdl.GameWarning, match=rf":3:{rule.index('?where') + 1}: \?where .*there is none"):
        game = gdl.loads(START + rule, engine="interpreter")
    assert game.legal(game.initial)["a"] == tuple(moves.split())
    plain = gdl.Rulebook(game.rulebook.kif)
    assert (plain.rules, plain.warnings) == (game.rules, [])


@pytest.mark.parametrize("rule", ["(<= p (not (thing ?x)) (not (high ?x)))", "(<= (p ?x) (not (thing ?x)))"])
def test_a_variable_that_also_stands_elsewhere_is_still_unsafe(rule):
    with pytest.raises(gdl.RulesError, match=r"\?x is unsafe"):
        gdl.Rulebook(START + rule)


def test_an_unbound_role_is_every_role():
    with pytest.warns(gdl.GameWarning, match="every role") as caught:
        game = gdl.loads(START + "(<= (legal ?r rest) (not (thing ?r))) (sees ?r (hello ?r))")
    assert len(caught) == 2 and game.legal(game.initial) == {"a": ("rest",), "b": ("rest", "wait")}
    assert game.percepts(game.initial, {}) == {"a": ("(hello a)",), "b": ("(hello b)",)}


def test_unsafe_declarations_are_left_out_unless_play_reads_them():
    declarations = "(base (on ?x ?y)) (<= (input ?r ?m) (role ?r))"
    rulebook = gdl.Rulebook(START + declarations)
    assert [each.column for each in rulebook.warnings] == [11, 33]
    assert rulebook.rules == gdl.Rulebook(START).rules
    with pytest.raises(gdl.RulesError, match=r"\?m is unsafe"):
        gdl.Rulebook(START + declarations + "(<= (legal a ?m) (input a ?m))")


def test_an_early_not_has_gdls_meaning_and_only_check_warns_of_it():
    early, late = "(not (true (on ?x top))) (thing ?x)", "(thing ?x) (not (true (on ?x top)))"
    game = gdl.loads(START + f"(<= (legal a ?x) {early})")
    assert game.legal(game.initial)["a"] == ("cup", "tin") and not game.rulebook.warnings
    (finding,) = gdl.check(game.rulebook.text, playouts=0).findings
    assert (finding.severity, finding.position.line) == ("warning", 3) and "Prolog" in finding.message
    assert not gdl.check(START + f"(<= (legal a ?x) {late})", playouts=0).findings


def test_a_game_may_have_a_knows_of_its_own():
    assert not gdl.Rulebook(START + "(knows a jar) (<= (legal a ?x) (knows a ?x))").warnings


def test_chance_needs_no_goal(cli, tmp_path):
    path = tmp_path / "game.gdl"
    path.write_text(
        "(role random) (init s) (legal random go) (next t) (<= terminal (true t)) (goal nobody 0)"
    )
    assert cli("check", path)[0] == 0
    status, out, _ = cli("check", path, "--no-chance")
    assert status == 1 and "random has no goal value" in out
