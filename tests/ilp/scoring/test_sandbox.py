import multiprocessing
import sys

import pytest

import gdl
import iggp
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring import sandbox

pytest.importorskip("pydantic_monty")

RULES = """
def predict(facts):
    turn = next(fact[1] for fact in facts if fact[0] == "true_turn")
    atoms = {("next_on", fact[-1]) for fact in facts if fact[0] in ("true_on", "does_push")}
    atoms.add(("next_turn", "Blue" if turn == "red" else "red"))
    return atoms | {("next", fact[1]) for fact in facts if fact[0] == "true" and ("succ", 1, 2) in STATICS}
"""


@pytest.fixture
def predict(board):
    def run(text):
        with sandbox.predictor(iggp.parse_program(text, language="python"), Vocabulary(*board)) as function:
            table = function(board[0])
        return [set(table[example]) for example in range(len(table))]

    return run


def test_an_answer_sees_tuples_and_statics(predict, board, monkeypatch):
    monkeypatch.setattr(sandbox, "BATCH", 2)
    assert predict(RULES) == [set(triple.positives) for triple in board[0]]


def test_next_uses_up_a_generator(predict):
    text = "g = (n for n in (1, 2))\ndef predict(facts):\n    return {('next_on', next(g, 3))}"
    assert predict(text) == [{"next_on(1)"}, {"next_on(2)"}, {"next_on(3)"}]


def test_chance_and_the_clock_repeat_and_printing_is_silent(predict, capfd):
    text = "import random, time\ndef predict(facts):\n    print(1)\n    time.sleep(99)\n"
    text += "    return {('next_on', random.random(), time.time())}"
    assert predict(text) == predict(text)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def predict(facts:", "SyntaxError"),
        ("x = 1", "NameError.*predict"),
        ("def predict(facts):\n    return 1 / 0", "ZeroDivisionError.*at: return 1 / 0"),
        ("def predict(facts):\n    return predict(facts)", "RecursionError"),
        ("def predict(facts):\n    pass", "TypeError"),
        ("def predict(facts):\n    return ['next_on(1)']", "set of tuples"),
        ("def predict(facts):\n    return [()]", "set of tuples"),
        ("import socket", "No module named 'socket'"),
        ("import os\nos.environ", "not supported"),
        ("def predict(facts): pass\n_iggp_run = lambda *_: [1]", "set of tuples"),
        ("def predict(facts): pass\n_iggp_run = lambda *_: '[[], [[]]]'", "set of tuples"),
        ("raise ValueError('x' * 10**6)", "ValueError: x{200,300}, at"),
    ],
)
def test_a_failure_is_named(predict, text, message):
    with pytest.raises(gdl.RulesError, match=message):
        predict(text)


def test_output_time_and_memory_are_limited(predict, monkeypatch):
    with pytest.raises(gdl.LimitError, match="too many"):
        predict("def predict(facts):\n    return [('next_on', n) for n in range(11_000)]")
    monkeypatch.setattr(sandbox, "MAX_MEMORY", 16 << 20)
    with pytest.raises(gdl.LimitError, match="16 MB"):
        predict("rows = []\nwhile True:\n    rows.append([0] * 10**5)")
    monkeypatch.setattr(sandbox, "MAX_SECONDS", 0.05)
    with pytest.raises(gdl.LimitError, match="seconds"):
        predict("while True:\n    try:\n        while True: pass\n    except BaseException: pass")


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_of_a_process_that_used_the_sandbox_can_use_it(predict):
    expected = predict(RULES)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(predict(RULES) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert (child.exitcode, predict(RULES)) == (0, expected)


def test_a_sandbox_that_cannot_start_is_not_the_answers_fault(predict, monkeypatch, tmp_path):
    monkeypatch.setenv("MONTY_BIN", str(tmp_path / "missing"))
    monkeypatch.setattr(sandbox, "_idle_hosts", {})
    with pytest.raises(ChildProcessError):
        predict(RULES)


def test_files_are_out_of_reach(predict, tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    for action in "open({!r}).read()", "Path({!r}).read_text()", "Path({!r}).write_text('')":
        with pytest.raises(gdl.RulesError, match="PermissionError"):
            predict(f"from pathlib import Path\nraise ValueError({action.format(str(tmp_path / 'secret'))})")
    assert (tmp_path / "secret").read_text() == "swordfish"
