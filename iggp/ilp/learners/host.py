"""The process in which a learner that is a Python class runs. The class needs one method, or two:

class Mine:
    def learn(self, problem):   # an iggp.Problem
        return "terminal :- true_step(9)."   # or yield better and better programs, or return None and:

    def predict(self, test):   # a Task with no labels; a row may also give probabilities
        return [["terminal()"] if "true_step(9)" in background else [] for background, _, _ in test]
"""

import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from iggp.dataset.formats import dat
from iggp.dataset.task import Task
from iggp.dataset.typing.typ import read_types
from iggp.ilp.problem import Problem
from iggp.runtime import files, plugins

_NOT_FOUND = 127  # the shell's exit status for a missing command, which counts as not installed


def main(path: Path) -> None:
    """Run the job that `PythonClass.command` has described in the file at `path`, and write its answer."""
    order = json.loads(path.read_bytes())
    sys.path[:0] = order["search"]
    try:
        made = plugins.load(order["class"])
    except (ImportError, AttributeError):
        traceback.print_exc()
        sys.exit(_NOT_FOUND)
    learner, out = made(**order["arguments"]), Path(order["out"])
    train = dat.read(order["train"])
    types = read_types(order["types"]) if Path(order["types"]).stat().st_size else None
    validate = dat.read(order["validate"]) if Path(order["validate"]).stat().st_size else None
    left = float(order["timeout"]) - max(0, time.time() - path.stat().st_mtime)
    answer = learner.learn(Problem(train, types, int(order["seed"]), left, float(order["noise"]), validate))
    if answer is None:
        _write_predictions(learner.predict, dat.read(order["test"]), out)
        return
    for program in answer if isinstance(answer, Iterator) else [answer]:
        files.write(out, str(program))


def _write_predictions(predict: Callable[[Task], Any], test: Task, out: Path) -> None:
    """Write what `predict` says of `test`: a matrix of probabilities as an array, and anything else as JSON rows."""
    from iggp.ilp.scoring.probabilities import Probabilities
    from iggp.ilp.scoring.rows import read_rows

    table = read_rows(predict(test), test)
    if not isinstance(table, Probabilities):
        files.write(out, "".join(json.dumps(table.held(row)) + "\n" for row in range(len(table))))
    elif tuple(table.spellings) == test.atoms:
        matrix = np.zeros((len(table), len(test.atoms)))
        matrix[table.given.rows, table.given.indices] = table.values
        with files.atomic(out) as file:
            np.save(file, matrix)
    else:
        rows: list[dict[str, float]] = [{} for _ in range(len(table))]
        for row, column, value in zip(
            table.given.rows, table.given.indices, table.values.tolist(), strict=True
        ):
            rows[row][table.spellings[column]] = value
        files.write(out, "".join(json.dumps({"probabilities": row}) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
