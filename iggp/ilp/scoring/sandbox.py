"""Running a Python answer in Monty, a sandbox in another process that has no files, network or environment.

The answer defines `predict(facts)`. It is given an example's background as a set of tuples, such as
`("true_cell", 1, 2, "x")`, and returns the atoms that hold there in the same form. No label enters the sandbox.

>>> from iggp.dataset.atoms import Atom
>>> as_tuple(Atom("true_at(square(1, 07), x)").term)
('true_at', ('square', 1, '07'), 'x')
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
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
_MAX_MESSAGE = 300  # characters of an exception's message
_HUNG_SECONDS = 120  # by the clock, after which a worker that does not even compute is killed
_NAME = "answer.py"
_MAIN_GUARD = re.compile(r"(?m)^if __name__\b")  # the answer is a module, and Monty runs only scripts
_NUMERAL = re.compile(r"0|[1-9][0-9]{0,17}")

# Monty makes a list of a generator expression, so `next` has to take the first item off a list.
_PRELUDE = """
STATICS = frozenset(STATICS)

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
    """
    monty = require("pydantic_monty", "sandbox")
    clock = "cpu" if sys.platform == "linux" else "wall"
    limits = {"max_feed_duration_secs": MAX_SECONDS, "max_memory": MAX_MEMORY}
    repeatable = {"datetime": datetime(2000, 1, 1), "sleep": "zero", "random_start": {"seed": 0}}
    with (
        monty.Monty(max_processes=1, execution_clock=clock, request_timeout=_HUNG_SECONDS) as pool,
        pool.checkout(script_name=_NAME, limits=limits, os_policy=repeatable) as session,
    ):

        def run(code: str, **inputs: object) -> object:
            try:
                return session.feed_run(code, inputs=inputs, print_callback=lambda stream, text: None)
            except monty.MontyError as error:
                raise _failure(error) from None

        def predict(examples: Task) -> AtomTable:
            run("pass", _iggp_facts=[as_tuple(fact.term) for fact in examples.facts])
            rows = [examples.backgrounds.row(example).tolist() for example in range(len(examples))]
            found: list[list[str]] = []
            for first in range(0, len(rows), BATCH):
                batch = rows[first : first + BATCH]
                output = run("_iggp_run(predict, _iggp_facts, _iggp_rows)", _iggp_rows=batch)
                found += _decoded(output, len(batch))
            return table_of(found, _NAME)

        run(_PRELUDE, STATICS=[as_tuple(atom.term) for atom in vocabulary.task.statics])
        module = _MAIN_GUARD.sub('if "answer"', program.text)
        run(f"{module}\npass")  # or the value of its last expression would leave the sandbox
        yield predict


def _failure(error: Any) -> RulesError | LimitError:
    """Our own error for one of Monty's."""
    if getattr(error, "timed_out", False) or isinstance(error.exception(), TimeoutError):
        return LimitError(f"{_NAME} took over {MAX_SECONDS:g} seconds to load, or for {BATCH} examples")
    if isinstance(error.exception(), MemoryError):
        return LimitError(f"{_NAME} took over {MAX_MEMORY >> 20} MB")
    frames = error.traceback() if hasattr(error, "traceback") else []
    lines = [frame.source_line for frame in frames if frame.source_line and "_iggp_" not in frame.source_line]
    message = f"{type(error.exception()).__name__}: {error.exception()}"[:_MAX_MESSAGE]
    return RulesError(f"{_NAME}: {message}" + (f", at: {lines[-1].strip()[:_MAX_MESSAGE]}" if lines else ""))


def _decoded(output: object, examples: int) -> list[list[str]]:
    """The atoms of each example in what the sandbox gave back, which the answer may have tampered with."""
    if isinstance(output, str) and len(output) > _MAX_OUTPUT:
        raise LimitError(f"{_NAME} returned too many atoms")
    try:
        text = output if isinstance(output, str) else ""
        atoms, rows = msgspec.json.decode(text, type=tuple[list[list[Any]], list[list[int]]])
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
