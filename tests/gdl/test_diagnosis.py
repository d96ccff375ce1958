import pytest
from typer.testing import CliRunner

import gdl
from iggp.cli import app
from tests.gdl.games import BASE, PENNIES


def test_every_error_and_warning_comes_in_one_pass():
    lines = ["(p a,b)", "(<= (q ?x) (true s))", "(<= a (not a))", "(legal r)", "(<= b (sees r x))", "(p"]
    report = gdl.check(BASE + "\n".join(lines))
    assert [(finding.position.line, finding.severity) for finding in report.findings] == [
        (2, "error"), (3, "error"), (4, "error"), (5, "warning"), (6, "error"), (7, "error"),
    ]  # fmt: skip
    assert report.engine is None


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            "(role q) (goal q 0) (<= (legal q go) (true s)) (legal r on) (<= (next x) (does r on))",
            "q has no legal move",
        ),
        ("(role q) (legal q go)", "q has no goal value"),
        ("(<= (goal r 0) (true d))", "several goal values (0, 100)"),
        ("(role q) (legal q go) (goal q 101)", "not a whole number from 0 to 100"),
        ("(legal r wait) (<= (next s) (does r wait))", "can go on for ever"),
    ],
)
def test_a_fault_comes_with_the_moves_that_lead_to_it(rules, message):
    (finding,) = gdl.check(BASE + rules, playouts=50).findings
    assert message in finding.message and len(finding.moves) == 1
    game = gdl.loads(BASE + rules)
    assert game.next(game.initial, finding.moves[0]) == finding.state


def test_play_that_never_ends_is_reported_in_a_few_lines():
    findings = gdl.check(BASE.replace("(next d)", "(next s)"), playouts=2).findings
    assert "never ends" in findings[-1].message and len(str(findings[-1])) < 1000


@pytest.mark.parametrize(
    ("text", "status", "output"),
    [
        (PENNIES, 0, "nothing wrong; 20 playouts on the circuit engine"),
        (BASE + "(goal r 0)", 1, "after the moves: go"),
        (BASE + "(p ?x) (q ?y)", 2, "2 errors; not played"),
    ],
)
def test_the_command(text, status, output, tmp_path):
    (tmp_path / "game.gdl").write_text(text)
    result = CliRunner().invoke(app, ["check", str(tmp_path / "game.gdl"), "--playouts", "20"])
    assert result.exit_code == status and output in result.stdout


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("(<= (p ?x) (role ?X))", [(2, 18, "?X is read as ?x")]),
        ("(<= (p ?x) (role ?x))\n(<= (q ?X) (role ?X))", []),
        ("(p a)\n(<= q (P a) (P A))\n(P b)", [(3, 8, "P is read as p"), (3, 16, "A is read as a")]),
        ("(<= (LEGAL r go) (NOT (TRUE d)) (not (Distinct r r)))", []),
    ],
)
def test_names_that_differ_only_in_letter_case(rules, expected):
    found = gdl.check(BASE + rules, playouts=1).findings
    assert [(f.position.line, f.position.column, f.message.partition(",")[0]) for f in found] == expected
    assert all(finding.severity == "warning" for finding in found)
