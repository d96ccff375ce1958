"""Grading a reply to an entry, as a reward function for training."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gdl import Error, Game, GameWarning
from iggp.catalogue.lookup import Source
from iggp.ilp.oracle import Oracle
from iggp.ilp.problem import unlabelled
from iggp.ilp.programs.program import Program
from iggp.ilp.programs.translating.translation import translate
from iggp.ilp.prompting.credit import Credit
from iggp.ilp.prompting.entries import Metadata
from iggp.ilp.prompting.key import AnswerKey
from iggp.ilp.prompting.question import on_counterexample, on_refusal
from iggp.ilp.prompting.replies import program_in
from iggp.ilp.scoring import sandbox
from iggp.ilp.scoring.predictions import Predictions, derived
from iggp.ilp.scoring.verdict import Outcome
from iggp.runtime.errors import InputError, require

KEPT_GAMES = 32
"""How many games stay loaded in a process, with the states that were explored in them."""

_KEPT_ENTRIES = 4 * KEPT_GAMES
_MAX_REASON = 1000  # characters

_filters, _filters_lock = ExitStack(), threading.Lock()
_threads: set[int] = set()  # that are grading


@dataclass(frozen=True)
class Grade:
    """What a reply earns.

    Attributes:
        reward: 1 if the answer is verified, and otherwise from 0 to 0.5, by its skill on the held-out examples.
        verified: Whether it is right on all the entry's examples, and a comparison with the rules found no difference.
        feedback: What the model may be told. It gives at most one new example, and never a rule.
        proved: Whether it is verified, and the comparison took in every reachable state.
        program: The answer that was found in the reply, or nothing if none could be read.
    """

    reward: float
    verified: bool
    feedback: str
    proved: bool = False
    program: str = ""


def grade(reply: str | None, entry: Mapping[str, Any]) -> Grade:
    """Grade a model's reply. No reply makes this raise.

    Args:
        reply: All that the model wrote, with any thinking and prose. None counts as an empty reply.
        entry: An entry of `prompts`, perhaps read from JSON in another process. Only its `metadata` is used.

    Returns:
        The reward, whether the answer is verified, and feedback.

    Raises:
        InputError: If the entry is not one, or it asks for Python and the `sandbox` extra is not installed.
        ChildProcessError: If the sandbox cannot start.
    """
    metadata = Metadata.of(entry)
    if metadata.language == "python":
        require("pydantic_monty", "sandbox")
    with _no_game_warnings():
        grader, program = _grader(metadata.key), None
        try:
            text = reply if isinstance(reply, str) else ""
            program = program_in(text, metadata.language, grader.oracle.vocabulary)
            return grader.grade(program, metadata.language)
        except Error as error:
            reason = str(error)
        except ChildProcessError:  # it says nothing of the answer
            raise
        except Exception as error:  # a reward function that raises would end a training run
            reason = f"it is beyond the grader ({type(error).__name__})"
    return Grade(0.0, False, on_refusal(reason[:_MAX_REASON]), program=program.text if program else "")


@contextmanager
def _no_game_warnings() -> Iterator[None]:
    """The filters are global, so the first thread to come sets them, and the last to leave puts them back."""
    with _filters_lock:
        if not _threads:
            _filters.enter_context(warnings.catch_warnings(action="ignore", category=GameWarning))
        _threads.add(threading.get_ident())
    try:
        yield
    finally:
        with _filters_lock:
            _threads.remove(threading.get_ident())
            if not _threads:
                _filters.close()


class _Grader:
    """What is kept of an entry from one reply to the next."""

    def __init__(self, key: AnswerKey) -> None:
        vocabulary, self.shown = key.vocabulary(), key.shown
        if not (vocabulary.task.target and 0 < key.shown < len(vocabulary.task)):
            raise InputError("the entry's answer key lacks atoms, shown examples or held-out ones")
        self.oracle = Oracle(
            _game(key.source()), vocabulary.task.target, task=vocabulary.task, types=vocabulary.types
        )
        self.credit = Credit(vocabulary.task, key.shown)

    def grade(self, program: Program, language: str) -> Grade:
        """Return the grade of a program, with feedback in the notation of `language`."""
        is_wrong, credit = self.credit.judge(self._predictions(program))
        if is_wrong[: self.shown].any():
            feedback = f"Your program is wrong on example {is_wrong.argmax() + 1}."
            return Grade(credit, False, feedback, program=program.text)
        try:
            verdict = self.oracle.compare(program)
        except Error as error:
            return Grade(credit, False, on_refusal(str(error)[:_MAX_REASON]), program=program.text)
        if verdict.counterexample:
            feedback = on_counterexample(verdict.counterexample, self.oracle.target, language)
        elif is_wrong.any():
            feedback = "Your program is wrong in a state that you were not shown."
        else:
            return Grade(1.0, True, "Your program is right.", verdict.outcome == Outcome.PROVED, program.text)
        return Grade(credit, False, feedback, program=program.text)

    def _predictions(self, program: Program) -> Predictions:
        """Clauses that name an example by its id count for nothing."""
        vocabulary = self.oracle.vocabulary
        if program.language != "python":
            return derived(translate([program], vocabulary, vocabulary.inputs).rules, vocabulary)
        with sandbox.predictor(program, vocabulary) as predict:
            return Predictions.listed(predict(unlabelled(vocabulary.task)), vocabulary)


@lru_cache(maxsize=_KEPT_ENTRIES)
def _grader(key: str) -> _Grader:
    return _Grader(AnswerKey.unpacked(key))


@lru_cache(maxsize=KEPT_GAMES)
def _game(source: Source) -> Game:
    return source.load("circuit")
