from dataclasses import replace

import pytest

import gdl
import iggp
from iggp.ilp.oracle import Oracle
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.size import literals, true_literals

WALK = """(role r) (init (at 1)) (succ 1 2) (succ 2 3) (<= (near ?x ?y) (or (succ ?x ?y) (succ ?y ?x)))
(link (spot 1) (spot 2)) (next_door 1) (goal r 0) (<= end (true (at 3))) (<= terminal (or end (true (at 0))))
(<= (legal r (go ?y)) (true (at ?x)) (near ?x ?y) (link ?a ?b) (not end)) (<= (next (at ?y)) (does r (go ?y)))"""


@pytest.mark.parametrize(("target", "size"), [("goal", 1), ("legal", 7), ("next", 2), ("terminal", 6)])
def test_the_true_rules_count_their_helpers_and_not_their_statics(target, size):
    oracle = Oracle(gdl.loads(WALK), target)
    assert true_literals(oracle.game.rulebook, oracle.vocabulary) == size
    assert literals([iggp.parse_program(WALK)], oracle.vocabulary) == size


def test_a_hidden_static_counts():
    oracle = Oracle(gdl.loads(WALK), "legal")
    task, types = oracle.vocabulary.task, oracle.vocabulary.types
    hidden = replace(task, static_spellings=[atom for atom in task.statics if atom.name != "near"])
    assert true_literals(oracle.game.rulebook, Vocabulary(hidden, types)) == 7 + 4


@pytest.mark.parametrize(
    "text",
    [
        "terminal :- end ; true_at(0). end :- true_at(3). unused :- true_at(1). succ(1, 2).",
        "terminal(E) :- end(E). terminal(E) :- true_at(E, 0). end(E) :- true_at(E, 3). end(E) :- true_at(E, 3).",
        "terminal :- end. terminal :- true(at(0)). end :- true(at(3)).",
    ],
)
def test_every_spelling_has_the_same_size(text):
    vocabulary = Oracle(gdl.loads(WALK), "terminal").vocabulary
    assert literals([iggp.parse_program(text, language="prolog")], vocabulary) == 6
