"""All that a model is told: the question, and feedback on an answer. Nothing here can see the rules."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gdl import NEXT, TRUE, LimitError
from iggp.dataset.task import Task
from iggp.ilp.prompting import notation
from iggp.ilp.scoring.verdict import Counterexample
from iggp.runtime.errors import unknown
from iggp.runtime.options import CheckedRecord, Count
from iggp.runtime.seeds import generator

NO_PROGRAM = "the reply has no program that defines the target"

_PIECE = re.compile(r" ?[a-z]{1,3}|[\0-\x7f]")
_NO_VOWEL = re.compile(r"(?<![a-z])[b-df-hj-np-tv-z]{2,}+(?![a-z])")
_BYTES_PER_CHARACTER = 4  # at most, outside ASCII
_MISFITS = 10  # examples that are too long for the room that is left, after which no more are tried

_TARGETS = {
    "legal": "which moves each player may make in a state",
    "goal": "each player's score in a state",
    "terminal": "whether the game is over in a state",
    "next": "which facts hold after the players make their moves in a state",
    "sees": "what each player perceives when the players make their moves in a state",
}
_TASK = """Work out the hidden rules of a game from examples. Write a program that derives the {target} atoms: \
{meaning}. It must be right in every state that play can reach, so listing the examples earns nothing.

Atoms are shown in tables: "p: a,1 b,2" stands for p(a, 1) and p(b, 2). What an example does not list is false."""
_LABELS = "Lines with + give all the {target} atoms that hold."
_CHANGES = "Each true atom has a next atom of the same form that holds, except those after -. Those after + hold too."
_ANSWERS = {
    "prolog": """End your reply with one ```prolog block that defines every predicate to derive. The state and the \
statics are given, so do not repeat them. Each ground atom to derive is asked as a query. You may use helper \
predicates, recursion, \\+, if-then-else, integer arithmetic, between, member, forall, findall with length, and \
aggregate_all.""",
    "gdl": """End your reply with one ```gdl block of rules in the Game Description Language, of the form \
(<= head condition ...), that define every predicate to derive. The state and the statics are given, so do not \
repeat them. You may use helper relations, recursion, not, or and distinct. A positive condition must bind each \
?variable. There is no arithmetic.""",
    "python": """End your reply with one ```python block that defines predict(facts). facts is the set of an \
example's given atoms, as tuples, and the global STATICS is the set of the statics. Return the set of all the atoms \
to derive that hold, as tuples. You may import collections, itertools, functools and math, but may not use yield.""",
}


def estimate_tokens(text: str) -> int:
    """Return about how many tokens a text has, erring high: one for each digit or mark, and for three letters.

    A word with no vowel, as in a renamed game, has one for each letter.

    >>> estimate_tokens("true_cell: 1,2,x"), estimate_tokens("blank"), estimate_tokens("blnkz")
    (12, 2, 5)
    """
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return (
        len(_PIECE.findall(_NO_VOWEL.sub(lambda word: word[0].upper(), text)))
        + _BYTES_PER_CHARACTER * foreign
    )


@dataclass(frozen=True, kw_only=True)
class Style(CheckedRecord):
    """How questions are put. A bad field raises `InputError`."""

    language: str = "prolog"
    """The language that the answer is asked for in."""
    tokens: Count = 8000
    """The most tokens in a question."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language not in notation.LANGUAGES:
            raise unknown("language", self.language, notation.LANGUAGES)


class Question(NamedTuple):
    """A question, and the places in its task of the examples that it shows, in its own order."""

    text: str
    shown: list[int]


def ask(
    task: Task, order: Iterable[int], style: Style, seed: int, count: Callable[[str], int] = estimate_tokens
) -> Question:
    """Return the question for a task, with as many examples as fit.

    Args:
        task: The examples that may be shown, with the statics and the atoms to derive.
        order: The places of the examples, the most wanted first.
        style: The answer's language, and the budget.
        seed: What shuffles the examples that fit, so that their order tells nothing.
        count: Counts the tokens of a text.

    Raises:
        LimitError: If not even one example fits.
    """
    opening, closing = _opening(task, style.language), _ANSWERS[style.language]
    used = count(f"{opening}\n\n{closing}")
    misfits: list[int] = []
    texts: dict[int, str] = {}
    for place in order:
        text = example(task.backgrounds[place], task.positives[place], task.target, style.language)
        needed = used + count(f"Example {len(texts) + 1}\n{text}\n\n")
        if needed <= style.tokens:
            texts[place], used = text, needed
        else:
            misfits.append(needed)
        if len(misfits) == _MISFITS:
            break
    draws = generator(seed, "shown").random(len(texts))
    while texts:  # a tokenizer may make more of the whole than of its parts
        shown = [place for _, place in sorted(zip(draws, texts, strict=False))]
        examples = (f"Example {number}\n{texts[place]}" for number, place in enumerate(shown, 1))
        whole = "\n\n".join([opening, *examples, closing])
        if (used := count(whole)) <= style.tokens:
            return Question(whole, shown)
        texts.popitem()
    least = min(misfits, default=used)
    raise LimitError(
        f"a question with one example takes {least:,} tokens, and the budget is {style.tokens:,}"
    )


def example(background: Iterable[str], positives: Iterable[str], target: str | None, language: str) -> str:
    """Return the lines of one example: its `background`, and its `positives`, or for `next` only what changes."""
    given, holding = set(background), set(positives)
    kept = {
        NEXT[0] + fact[len(TRUE[0]) :] for fact in given if target == NEXT[0] and fact.startswith(TRUE[0])
    }
    labels = [f"- {line}" for line in notation.table(kept - holding, language)]
    labels += [f"+ {line}" for line in notation.table(holding - kept, language)]
    return "\n".join([*notation.table(given, language), *(labels or ["+ (none)"])])


def on_counterexample(wrong: Counterexample, target: str | None, language: str) -> str:
    """Return feedback that gives one more example, and an atom that the answer gets wrong there."""
    mistake = "derives {}, which is false" if wrong.predicted else "does not derive {}, which is true"
    shown = example(wrong.state, wrong.positives, target, language)
    return f"In this example, your program {mistake.format(notation.written(wrong.atom, language))}:\n{shown}"


def on_refusal(reason: str) -> str:
    """Return feedback on an answer that has no meaning, for this `reason`."""
    return f"Your answer could not be evaluated: {reason}"


def _opening(task: Task, language: str) -> str:
    target = task.target or ""
    parts = [
        _TASK.format(target=target, meaning=_TARGETS[target]),
        "\n".join(["Given in each example:", *notation.declarations(task.facts, language)]),
        "\n".join(["To derive:", *notation.declarations(task.positives.spellings, language)]),
    ]
    if task.statics:
        sample = notation.written(min(task.statics), language, is_static=True)
        heading = f"Statics, which always hold, as in {sample}:"
        parts.append("\n".join([heading, *notation.table(task.statics, language)]))
    labels = _CHANGES if target == NEXT[0] else _LABELS.format(target=target)
    return "\n\n".join([*parts, f"The examples are in no order. {labels}"])
