"""Finding the one program that a reply offers, among its thoughts, prose, earlier attempts and echoed facts.

Only the text decides which program that is. Were the best of several taken, it would pay to guess many times.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gdl import LimitError, RulesError
from iggp.ilp.programs.program import Program, parse_program
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.ilp.prompting.question import NO_PROGRAM
from iggp.ilp.prompting.statements import Statement, statements

MAX_CHARACTERS = 500_000
"""The longest reply, not counting its thinking."""

MAX_LINE = 10_000
"""The longest line of one."""

_THINKING = "think|thinking|reasoning"
_FENCE = re.compile(
    r"(`{3,}|~{3,})(?:[ \t]*+([\w+-]*+)[ \t]*+\n|(prolog|gdl|python)\b)?(.*?)(?:\1|\Z)", re.S | re.I
)
_ASP_TAGS = "asp", "clingo", "lp"
_PREDICT = "predict"


class _Block(NamedTuple):
    language: str
    statements: list[Statement]
    targets: set[str]
    """The predicates of the target that it defines."""
    has_rule: bool
    """Whether it does so by a rule, and not only by facts, as a copy of an example would."""


def program_in(reply: str, language: str, vocabulary: Vocabulary) -> Program:
    """Return the answer in a reply.

    That is the last block of code with a rule for the target. The blocks just before it are added as long as they
    define other predicates of the target, and helpers that it lacks are taken from the latest block that has them.

    Args:
        reply: All that a model wrote.
        language: The language that was asked for. Prolog and GDL stand in for each other.
        vocabulary: The task's names.

    Raises:
        RulesError: If there is no program, or it cannot be parsed.
        LimitError: If the reply is too long.
    """
    text = _spoken(reply)
    languages = [language] if language == "python" else dict.fromkeys([language, "prolog", "gdl"])
    for among_prose in False, True:
        for each in languages:
            blocks = list(_blocks(text, each, vocabulary, among_prose))
            if ranks := [(block.has_rule, place) for place, block in enumerate(blocks) if block.targets]:
                answer = _with_parts(blocks, final := max(ranks)[1])
                code = "".join(f"{part.text}\n" for part in _helpers(blocks, answer, vocabulary) + answer)
                return parse_program(code, "answer", language=blocks[final].language)
    raise RulesError(NO_PROGRAM)


def _spoken(reply: str) -> str:
    """What follows the thinking, whose opening tag may be the chat template's. Unfinished thinking says nothing."""
    text = re.split(rf"<(?:{_THINKING})>", re.split(rf"</(?:{_THINKING})>", reply)[-1])[0]
    text = re.sub(r"\r\n?|</?answer>|\ufeff", "\n", text).encode(errors="replace").decode()
    if len(text) > MAX_CHARACTERS or max(map(len, text.split("\n"))) > MAX_LINE:
        raise LimitError(f"a reply may have {MAX_CHARACTERS:,} characters, and {MAX_LINE:,} in a line")
    return text


def _blocks(text: str, language: str, vocabulary: Vocabulary, among_prose: bool) -> Iterator[_Block]:
    """The blocks in fences, or else the code among the prose as one. Copies of an example's facts are left out."""
    given = {symbol[0].lower() for symbol in vocabulary.varying if vocabulary.is_background(symbol)}
    targets = {symbol[0].lower() for symbol in vocabulary.varying if vocabulary.is_target(symbol)}
    targets = {_PREDICT} if language == "python" else targets
    fenced = [(fence[2] or "", fence[4]) for fence in _FENCE.finditer(text)]
    for tag, code in [("", _FENCE.sub("\n", text))] if among_prose else fenced:
        dialect = "asp" if language == "prolog" and tag.lower() in _ASP_TAGS else language
        found = statements(code, dialect, among_prose=among_prose)
        kept = [each for each in found if not (each.is_fact and each.names & given)]
        own = [each for each in kept if each.names & targets]
        defined = {name for each in own for name in each.names}
        yield _Block(dialect, kept, defined, has_rule=not all(each.is_fact for each in own))


def _with_parts(blocks: list[_Block], final: int) -> list[Statement]:
    """The final block, after the target's other predicates from the blocks since the last attempt."""
    found, targets = blocks[final].statements, blocks[final].targets
    for block in (block for block in reversed(blocks[:final]) if block.has_rule):
        if block.targets & targets:
            break
        found = [each for each in block.statements if each.names & block.targets] + found
        targets = targets | block.targets
    return found


def _helpers(blocks: list[_Block], answer: list[Statement], vocabulary: Vocabulary) -> list[Statement]:
    """The statements that define what the answer names and lacks, each from the latest block that has any."""
    latest: dict[str, list[Statement]] = {}
    for block in blocks:
        own = defaultdict(list)
        for each in block.statements:
            for name in () if _PREDICT in each.words else each.names - block.targets:
                own[name].append(each)
        latest |= own
    known = {name for each in answer for name in each.names} | {
        name.lower() for name, _ in vocabulary.statics
    }
    needed = list(answer)
    for statement in needed:
        needed += [each for word in statement.words - known for each in latest.pop(word, ())]
    borrowed = set(map(id, needed)).difference(map(id, answer))
    return [each for block in blocks for each in block.statements if id(each) in borrowed]
