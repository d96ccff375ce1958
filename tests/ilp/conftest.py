import shutil
import subprocess
import warnings

import pytest

import iggp
from iggp.dataset.typing.typ import parse_types
from iggp.ilp.scoring.predictions import table_of

BOARD_TYPES = """
true, next :: prop -> bool.  legal, does :: agent -> action -> bool.  terminal :: bool.
on :: pos -> prop.  turn :: agent -> prop.  done :: prop.  push :: pos -> action.  wait :: action.
1, 2, 3 :: pos.  red, Blue :: agent.  succ :: pos -> pos -> bool.  blocked :: pos -> bool.
"""

AWKWARD = """
(role Red) (role x-1) (init (control Red)) (init (at (square e1 07))) (init not-started)
(succ 07 e1) (succ e1 9999999999) (succ 9999999999 it's) (between 07 e1 it's) (number 07)
(close Red x-1) (close x-1 Red) (index mod) (set e1) (set e1 07) (legal_term a b c) fail
(<= (legal ?p (move ?y)) (true (control ?p)) (true (at (square ?x ?z))) (succ ?x ?y))
(<= (legal ?p (move ?x ?y)) (true (control ?p)) (succ ?x ?y) fail)
(<= (legal ?p no+op) (role ?p) (not (true (control ?p))))
(<= (next (control ?q)) (true (control ?p)) (close ?p ?q))
(<= (next (at (square ?y 07))) (does ?p (move ?y)))
(<= (next (at (square ?x ?y))) (does ?p (move ?x ?y)))
(<= (next Half-Way) (not (true not-started)))
(<= (next (Late ?p)) (true Half-Way) (true (control ?p)))
(<= terminal (true (Late Red)))
(<= (goal ?p 100) (true (control ?p))) (<= (goal ?p 0) (role ?p) (not (true (control ?p))))
"""


@pytest.fixture(scope="session")
def board():
    """A `next` task in which a pushed place is on, and the turn passes, with its types."""
    backgrounds = [
        ["does(Blue, wait)", "does_push(red, 1)", "true_turn(red)"],
        ["does(red, wait)", "does_push(Blue, 3)", "true_on(1)", "true_turn(Blue)"],
        ["does(Blue, wait)", "does(red, wait)", "true(done)", "true_on(1)", "true_on(2)", "true_turn(red)"],
    ]
    positives = [
        ["next_on(1)", "next_turn(Blue)"],
        ["next_on(1)", "next_on(3)", "next_turn(red)"],
        ["next(done)", "next_on(1)", "next_on(2)", "next_turn(Blue)"],
    ]
    types = parse_types(BOARD_TYPES)
    statics = iggp.Atom("succ(1, 2)"), iggp.Atom("succ(2, 3)")
    return iggp.Task(statics, table_of(backgrounds), table_of(positives).over(types.atoms("next"))), types


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """A small dataset of tictactoe, and of a game whose names Prolog reserves or cannot spell."""
    folder = tmp_path_factory.mktemp("ilp")
    (folder / "awkward.gdl").write_text(AWKWARD)
    with warnings.catch_warnings(action="ignore"):  # of names at two arities
        return iggp.generate(
            ["tictactoe", folder / "awkward.gdl"], folder / "dataset", episodes=20, workers=1
        )


@pytest.fixture
def swipl():
    """Run a goal after loading some files, and give what it prints. A warning or an error fails the test."""
    program = shutil.which("swipl") or pytest.skip("SWI-Prolog is not installed")

    def run(goal, *files):
        done = subprocess.run(
            [program, "-q", "-g", goal, "-t", "halt", *files], capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
