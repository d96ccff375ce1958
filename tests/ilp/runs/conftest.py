import warnings

import pytest

import iggp
from iggp.ilp.scoring.predictions import table_of

STAIRS = """
(role p) (init (step 0)) (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4)
(legal p up) (<= (next (step ?y)) (true (step ?x)) (succ ?x ?y))
(<= terminal (true (step 4))) (<= (goal p 100) (true (step 4))) (<= (goal p 0) (not (true (step 4))))
"""


@pytest.fixture(scope="session")
def stairs(tmp_path_factory):
    """A dataset whose `terminal` test file lacks the first step, and so lets a wrong program pass."""
    folder = tmp_path_factory.mktemp("stairs")
    (folder / "stairs.gdl").write_text(STAIRS)
    with warnings.catch_warnings(action="ignore"):  # of having so few states
        data = iggp.generate(
            folder / "stairs.gdl", folder / "data", episodes=3, sampler="uniform", max_steps=100
        )
    (data.folder / "manifest.json").unlink()
    paths = [file.path for file in data.files if file.target == "terminal"]
    full = max((iggp.read(data.folder / path) for path in paths), key=len)
    rows = {"true_step(0)": [], "true_step(1)": [], "true_step(2)": [], "true_step(4)": ["terminal()"]}
    for split, steps in (("train", list(rows)), ("test", list(rows)[1:])):
        task = iggp.Task(
            full.statics,
            table_of([step] for step in steps),
            table_of(rows[step] for step in steps).over(["terminal()"]),
        )
        iggp.write(task, data.path("stairs", "terminal", split))
    return data.folder
