"""The process in which a learner that is a Python class runs. The class needs one method, or two:

class Mine:
    def learn(self, problem):   # an iggp.Problem
        return "terminal :- true_step(9)."   # or yield better and better programs, or return None and:

    def predict(self, test):   # a Task with no labels
        return [["terminal()"] if "true_step(9)" in background else [] for background, _, _ in test]
"""

import importlib.util
import json
import pkgutil
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from iggp.dataset.formats import dat
from iggp.dataset.typing.typ import read_types
from iggp.ilp.problem import Problem, predicted_atoms
from iggp.runtime import files

_NOT_FOUND = 127  # the shell's exit status for a missing command, which counts as not installed


def main(path: Path) -> None:
    """Run the job that `PythonClass.command` has described in the file at `path`, and write its answer."""
    order = json.loads(path.read_bytes())
    sys.path[:0] = order["search"]
    try:
        made = _load(order["class"])
    except (ImportError, AttributeError):
        traceback.print_exc()
        sys.exit(_NOT_FOUND)
    learner, out = made(**order["arguments"]), Path(order["out"])
    train = dat.read(order["train"])
    types = read_types(order["types"]) if Path(order["types"]).stat().st_size else None
    left = float(order["timeout"]) - max(0, time.time() - path.stat().st_mtime)
    answer = learner.learn(Problem(train, types, int(order["seed"]), left, float(order["noise"])))
    if answer is None:
        test = dat.read(order["test"])
        rows = predicted_atoms(learner.predict(test), test)
        files.write(out, "".join(json.dumps(row) + "\n" for row in rows))
        return
    for program in answer if isinstance(answer, Iterator) else [answer]:
        files.write(out, str(program))


def _load(path: str) -> Any:
    module, _, name = path.rpartition(":")
    if not module.endswith(".py"):
        return pkgutil.resolve_name(path)
    file = Path(module).absolute()
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    sys.path.insert(0, str(file.parent))
    sys.modules.setdefault(file.stem, loaded := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(loaded)
    return getattr(loaded, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
