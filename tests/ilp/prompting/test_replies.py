import pytest

import gdl
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.prompting.replies import program_in
from tests.ilp.prompting.replies import fenced

ON, TURN = "next_on(X) :- true_on(X).\n", "next_turn(P) :- true_turn(P).\n"
PREDICT = "def predict(facts):\n    result = same(facts)\n    return result\n"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (f"```prolog {ON.strip()}```", ON),
        (f"~~~\n{ON}~~~", ON),
        (f"````prolog\n{ON}````", ON),
        (f"\ufeff{ON.strip()} {TURN}", ON + TURN),
        (f"```prolog\n{ON}", ON),
        (f"See:\n{fenced('true_on: 1 2', 'text')}{ON}", ON),
        (fenced("next(on(X)) :- true(on(X)).") + fenced(ON), ON),
        (fenced(TURN) + fenced(ON) + fenced(ON), ON),
        (
            fenced("p(1).") + fenced("next_on(X) :- p(X).") + fenced("p(2). q(3)."),
            "p(2).\nnext_on(X) :- p(X).\n",
        ),
        (fenced("succ(3, 1).") + fenced("next_on(X) :- succ(X, _)."), "next_on(X) :- succ(X, _).\n"),
        (fenced("red wins here.") + fenced("next_turn(red)."), "next_turn(red).\n"),
    ],
)
def test_the_answer_in_prolog(board, reply, answer):
    assert program_in(reply, "prolog", Vocabulary(*board)).text == answer


def test_python_borrows_what_it_needs_and_no_demonstration(board):
    helpers = "from functools import partial, cache\n@cache\ndef same(x):\n    return x\n"
    blocks = f"import numpy\n{helpers}", PREDICT, "result = predict(set())"
    reply = "".join(fenced(code, "python") for code in blocks)
    assert program_in(reply, "python", Vocabulary(*board)).text.split() == (helpers + PREDICT).split()


def test_a_broken_final_attempt_is_not_made_good_by_an_earlier_one(board):
    with pytest.raises(gdl.RulesError):
        program_in(fenced(ON) + fenced("next_on(X) :- true_on(X"), "prolog", Vocabulary(*board))
