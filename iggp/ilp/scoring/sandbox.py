"""Running a Python answer in Monty, a sandbox in another process that has no files, network or environment.

The answer defines `predict(facts)`. It is given an example's background as a set of tuples, such as
`("true_cell", 1, 2, "x")`, and returns the atoms that hold there in the same form. No label enters the sandbox.

>>> from iggp.dataset.atoms import Atom
>>> as_tuple(Atom("true_at(square(1, 07), x)").term)
('true_at', ('square', 1, '07'), 'x')
"""

import json
import os
import re
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import msgspec

from gdl import LimitError, RulesError, Term
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.scoring.predictions import table_of
from iggp.runtime.errors import require

BATCH = 256
"""How many examples share one limit of time."""

MAX_SECONDS = 2.0
"""For loading the answer, and then for each batch. It is CPU time on Linux, and elsewhere time by the clock."""

MAX_MEMORY = 256 << 20
"""The most bytes that an answer may hold."""

_MAX_OUTPUT = 16 << 20  # characters for a batch
_MAX_STRAYS = 10_000  # different atoms in a batch, beyond as many as the task has
_NAME = "answer.py"
_MAIN_GUARD = re.compile(r"(?m)^if __name__\b")  # the answer is a module, and Monty runs only scripts
_NUMERAL = re.compile(r"0|[1-9][0-9]{0,17}")

# Printing is free and silent. Monty makes a list of a generator expression, so
# `next` has to take the first item off a list.
_PRELUDE = """
def print(*values, **options):
    pass

def next(items, *default, _next=next):
    if isinstance(items, list):
        return items.pop(0) if items else _next(iter(items), *default)
    return _next(items, *default)

def _iggp_run(predict, facts, rows, set=set, list=list, len=len, isinstance=isinstance):
    import json

    numbers, found = {}, []
    for row in rows:
        atoms = predict(set([facts[column] for column in row]))
        if isinstance(atoms, bool):
            atoms = [("terminal",)] * atoms
        found.append([numbers.setdefault(atom, len(numbers)) for atom in atoms])
    return json.dumps([list(numbers), found])
"""


def as_tuple(term: Term) -> tuple[Any, ...]:
    """Return a flat atom, or a compound argument, as an answer sees it. A plain numeral becomes an integer."""
    args = (
        as_tuple(a) if a.args else int(a.name) if _NUMERAL.fullmatch(a.name) else a.name for a in term.args
    )
    return (term.name, *args)


@contextmanager
def predictor(program: Program, vocabulary: Vocabulary) -> Iterator[Callable[[Task], AtomTable]]:
    """Load a Python answer in a new sandbox, which lasts as long as the block.

    Args:
        program: The answer.
        vocabulary: The names of its task. The answer can read the statics as `STATICS`.

    Yields:
        A function from some examples to a table of the atoms that the answer gives for each.

    Raises:
        RulesError: If the answer is not Python, raises an exception, or returns something other than atoms.
        LimitError: If it takes too much time or memory.
        MissingExtraError: If the sandbox is not installed.
        ChildProcessError: If it cannot start, which is not the answer's fault.
    """
    require("pydantic_monty", "sandbox")
    with _host() as host:

        def predict(examples: Task) -> AtomTable:
            host.run(f"_iggp_facts = {[as_tuple(fact.term) for fact in examples.facts]}")
            rows = [examples.backgrounds.row(example).tolist() for example in range(len(examples))]
            found: list[list[str]] = []
            for first in range(0, len(rows), BATCH):
                batch = rows[first : first + BATCH]
                output = host.run(
                    'f"{_iggp_run(predict, _iggp_facts, _iggp_rows)}"', inputs={"_iggp_rows": batch}
                )
                found += _decoded(output, len(batch), len(vocabulary.task.atoms) + _MAX_STRAYS)
            return table_of(found, _NAME)

        statics = [as_tuple(atom.term) for atom in vocabulary.task.statics]
        limits = {"max_feed_duration_secs": MAX_SECONDS, "max_memory": MAX_MEMORY}
        host.run(f"STATICS = frozenset({statics}){_PRELUDE}", limits=limits)
        module = _MAIN_GUARD.sub('if "answer"', program.text)
        host.run(f"{module}\npass")  # or the value of its last expression would leave the sandbox
        yield predict


class _Host:
    """A running copy of `sandbox_host.py`. It ends with this object, or with this process."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("sandbox_host.py"))]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True)
        self.close = weakref.finalize(self, _stop, self._process, os.getpid())

    def run(self, code: str, **request: object) -> str:
        """Run code in the sandbox, and return the text that it ends in. Raises the errors of `predictor`."""
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps({"code": code, **request}).encode() + b"\n")
            self._process.stdin.flush()
            reply: dict[str, str] = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            self.close()
            raise ChildProcessError("the sandbox could not start, or was killed") from None
        except BaseException:  # the reply would be taken for that of the next request
            self.close()
            raise
        if "output" in reply:
            return reply["output"]
        if reply["error"] == "TimeoutError":
            raise LimitError(f"{_NAME} took over {MAX_SECONDS:g} seconds to load, or for {BATCH} examples")
        if reply["error"] == "MemoryError":
            raise LimitError(f"{_NAME} took over {MAX_MEMORY >> 20} MB")
        place = reply["line"] and f", at: {reply['line']}"
        raise RulesError(f"{_NAME}: {reply['error']}: {reply['message']}{place}")


def _stop(process: Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a fork of the owner must leave it running
        process.kill()
        process.communicate()


_idle_hosts: dict[int, list[_Host]] = {}  # by the process that started them


@contextmanager
def _host() -> Iterator[_Host]:
    """A host that no other thread or process is using. It is kept for the next answer."""
    idle = _idle_hosts.setdefault(os.getpid(), [])
    try:
        host = idle.pop()
    except IndexError:
        host = _Host()
    try:
        yield host
    finally:
        if host.close.alive:
            idle.append(host)


def _decoded(output: str, examples: int, most_atoms: int) -> list[list[str]]:
    """The atoms of each example in what the sandbox gave back, which the answer may have tampered with."""
    if len(output) > _MAX_OUTPUT:
        raise LimitError(f"{_NAME} returned too many atoms")
    try:
        atoms, rows = msgspec.json.decode(output, type=tuple[list[list[Any]], list[list[int]]])
        if len(atoms) > most_atoms:
            raise LimitError(f"{_NAME} returned too many different atoms")
        spellings = list(map(_spelled, atoms))
        if len(rows) == examples:
            return [[spellings[number] for number in dict.fromkeys(row)] for row in rows]
    except (msgspec.DecodeError, IndexError, RecursionError):
        pass
    raise RulesError(
        f'{_NAME}: predict must return a set of tuples, each of the form ("name", argument, ...)'
    )


def _spelled(value: Any) -> str:
    """It undoes `as_tuple`, for a value that has been through JSON."""
    return f"{value[0]}({', '.join(map(_spelled, value[1:]))})" if isinstance(value, list) else str(value)
