import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import iggp
from iggp.ilp.prompting import credit, grading
from iggp.ilp.prompting.key import AnswerKey
from iggp.ilp.scoring import sandbox
from tests.ilp.prompting import reading
from tests.ilp.prompting.replies import ENDS, LINES, MARK, NOOP, NOTHING, PARTLY, REPLIES, RIGHT, ROWS, fenced

TASKS = "nim_goal", "nim_next", "tictactoe_terminal"


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_gets_the_grade_that_it_deserves(entry, name):
    task, language, deserves, text = REPLIES[name]
    grade = iggp.grade(text, entry(task, language))
    kind = RIGHT if grade.reward == 1 else PARTLY if 0 < grade.reward <= 0.5 else NOTHING
    assert (kind, grade.verified) == (deserves, deserves == RIGHT), grade
    assert kind != NOTHING or grade.reward == 0


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("language", ["prolog", "gdl", "python"])
def test_listing_the_examples_fits_them_and_earns_next_to_nothing(entry, task, language):
    asked = entry(task, language)
    grade = iggp.grade(fenced(reading.listing(asked), language), asked)
    assert grade.feedback.startswith("In this example, your program does not derive")
    assert grade.reward <= credit.BAR_CREDIT


@pytest.mark.parametrize("task", TASKS)
def test_other_ways_to_copy_earn_next_to_nothing(entry, task):
    assert iggp.grade(reading.positives(entry(task)), entry(task)).reward == 0
    grade = iggp.grade(reading.nearest(entry(task, "python")), entry(task, "python"))
    assert grade.feedback.startswith("In this example")
    assert grade.reward <= credit.BAR_CREDIT


def test_a_better_answer_earns_more(entry):
    one_diagonal = LINES.rpartition("line(S)")[0]
    answers = "terminal :- true_cell(2, 2, x).", ROWS + ENDS, one_diagonal + ENDS, LINES + ENDS
    rewards = [iggp.grade(each, entry("tictactoe_terminal")).reward for each in answers]
    assert 0 < rewards[0] < rewards[1] < rewards[2] < 0.5 < rewards[3] == 1


def test_an_answer_that_is_wrong_in_one_unlisted_state_is_not_verified(entry):
    asked = entry("tictactoe_terminal")
    task, game = AnswerKey.unpacked(asked["metadata"]["key"]).vocabulary().task, iggp.game("tictactoe")
    known = {frozenset(task.backgrounds[place]) for place in range(len(task))}
    graph = game.graph()
    played = (state for state in map(graph.state, range(len(graph))) if not game.is_terminal(state))
    states = ({iggp.flatten(game.term(f"(true {fact})")) for fact in state} for state in played)
    state = next(each for each in states if each not in known)
    grade = iggp.grade(f"{LINES}{ENDS}terminal :- {', '.join(state)}.", asked)
    assert (grade.reward, grade.verified) == (0.5, False)
    assert "derives terminal, which is false" in grade.feedback
    (shown,) = reading.examples_in("Example 1\n" + grade.feedback.partition("\n")[2] + "\n")
    assert ({reading.prolog(atom) for atom in shown[0]}, shown[1]) == (state, set())


def test_feedback_names_a_shown_example_that_is_wrong(entry):
    asked = entry("tictactoe_terminal")
    number = int(iggp.grade("terminal :- fail.", asked).feedback.split()[-1].rstrip("."))
    assert reading.examples_in(asked["question"])[number - 1][1] == {("terminal",)}


@pytest.mark.parametrize("body", ["decided", "room", "three(x)"])
def test_the_true_rules_helpers_are_out_of_reach(entry, body):
    grade = iggp.grade(f"terminal :- {body}.", entry("tictactoe_terminal"))
    assert grade.reward == 0
    assert "could not be evaluated" in grade.feedback


def test_naming_examples_by_their_ids_earns_nothing(entry):
    asked = entry("tictactoe_terminal")
    task = AnswerKey.unpacked(asked["metadata"]["key"]).vocabulary().task
    answer = "".join(f"terminal(t{place + 1}).\n" for place in task.positives.rows)
    assert iggp.grade(answer, asked).reward == 0


def test_logic_languages_stand_in_for_each_other(entry):
    assert iggp.grade(REPLIES["gdl"].text, entry("nim_legal")).proved
    assert iggp.grade(MARK + NOOP, entry("tictactoe_legal", "gdl")).proved
    assert iggp.grade(fenced(MARK + NOOP.replace("\\+", "not"), "asp"), entry("tictactoe_legal")).proved


def test_python_that_misbehaves_earns_nothing(entry, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_MEMORY", 16 << 20)
    monkeypatch.setattr(sandbox, "MAX_SECONDS", 0.2)
    (tmp_path / "secret").write_text("swordfish")
    for body, reason in {
        "while True: pass": "seconds",
        "return [0] * 10**10": "MB",
        f"raise ValueError(open({str(tmp_path / 'secret')!r}).read())": "PermissionError",
    }.items():
        grade = iggp.grade(f"def predict(facts):\n    {body}", entry("nim_goal", "python"))
        assert (grade.reward, reason in grade.feedback, "swordfish" in grade.feedback) == (0, True, False)


def test_prolog_is_never_executed(entry, tmp_path):
    for text in f":- shell('touch {tmp_path}/made').\nterminal.", f"terminal :- tell('{tmp_path}/made').":
        assert iggp.grade(fenced(text), entry("nim_terminal")).reward == 0
    assert iggp.grade("terminal :- terminal.", entry("nim_terminal")).reward == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "reply",
    [
        None,
        b"x",
        "",
        "\0",
        "terminal :- \ud800.",
        "terminal :- " + "f(\n" * 9999,
        "(<= terminal" + "\n(" * 9999,
        "`" * 10**6,
    ],
    ids=lambda reply: ascii(reply)[:20],
)
def test_odd_replies_earn_nothing(entry, reply):
    assert iggp.grade(reply, entry("nim_terminal")).reward == 0


@given(st.sampled_from(sorted(REPLIES)), st.data())
def test_a_damaged_reply_never_raises(entry, name, data):
    task, language, _, text = REPLIES[name]
    place = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text(max_size=3) | st.sampled_from(["```", "<think>", "(", ")", ".", "'", "%", "\n"]))
    grade = iggp.grade(
        text[:place] + junk + text[place + data.draw(st.integers(0, 9)) :], entry(task, language)
    )
    assert grade.reward == 1 if grade.verified else 0 <= grade.reward <= 0.5
    assert "beyond the grader" not in grade.feedback


def test_a_fault_in_the_scorer_is_not_raised(entry, monkeypatch):
    monkeypatch.setattr(grading, "program_in", lambda *_: [][0])
    assert "IndexError" in iggp.grade(MARK, entry("tictactoe_legal")).feedback


def test_a_bad_entry_is_an_error(entry):
    metadata = entry("nim_terminal")["metadata"]
    for bad, message in [
        ("text", "expected an entry"),
        ({"question": "?"}, "expected an entry"),
        ({"metadata": metadata | {"format": 2}}, "format 2"),
        ({"metadata": metadata | {"language": "cobol"}}, "expected an entry"),
        ({"metadata": metadata | {"key": metadata["key"][:100]}}, "damaged"),
    ]:
        with pytest.raises(iggp.InputError, match=message):
            iggp.grade("terminal.", bad)


def test_an_entry_is_enough_in_another_process(entry, tmp_path):
    script = "import iggp, json, sys; print(iggp.grade(*json.load(sys.stdin)).reward)"
    order = json.dumps([MARK + NOOP, entry("tictactoe_legal")])
    assert (
        subprocess.run([sys.executable, "-c", script], input=order, capture_output=True, text=True).stdout
        == "1.0\n"
    )
