"""Filling the holes of a mechanic's file, and printing the result as a person would lay it out.

A file is paragraphs, each a comment and some sentences. `$word` stands for plain text. A literal in capitals is a
hole for a phrase, and in a comment `$HOLE` stands for that phrase's words. The player is always `?p`.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from string import Template
from typing import NamedTuple

import gdl
from gdl import Literal, Rule, Term

RULES = Path(__file__).parents[1] / "rules"
PLAYER = Term("?p")

_WIDTH = 110
_UNBROKEN = "\N{NO-BREAK SPACE}"
_PARAMETERS = Term("?x"), Term("?y")


class Phrase(NamedTuple):
    """What fills a hole: literals about the hole's arguments, which they call `?x` and `?y`."""

    literals: str
    words: str = ""
    """What it says of a site, such as "is lit"."""
    denial: str = ""
    """The words for its negation. Only a phrase of one literal has them."""
    is_drawn: bool = True
    """Whether the grammar drew it, so that a playtest must show that it matters."""

    def negated(self) -> "Phrase":
        """Return the opposite of a phrase of one literal."""
        [literal] = _literals(self.literals)
        return self._replace(literals=str(literal.negated()), words=self.denial, denial=self.words)

    def __and__(self, other: "Phrase") -> "Phrase":
        return Phrase(f"{self.literals} {other.literals}", f"{self.words} and {other.words}")


class Clause(NamedTuple):
    """A rule or a fact of a draft."""

    rule: Rule
    drawn: tuple[Literal, ...] = ()
    """Those of its literals that the grammar drew."""


class Paragraph(NamedTuple):
    """A comment, and the clauses that it describes."""

    comment: str
    """Prose on its first line. Any other lines are printed as they are."""
    clauses: tuple[Clause, ...]
    part: str
    """The part of the draft to draw again if these are at fault."""


@cache
def read(name: str) -> str:
    """Return the text of a file under `rules/`, such as `moves/place.gdl`."""
    return (RULES / name).read_text("utf-8")


def fill(text: str, part: str, words: Mapping[str, object], phrases: Mapping[str, Phrase]) -> list[Paragraph]:
    """Return the paragraphs of a mechanic's text, with some `words` and `phrases` in their places."""
    spoken = {**words, **{hole: phrase.words for hole, phrase in phrases.items()}}
    paragraphs = []
    for block in Template(text).substitute(spoken).split("\n\n"):
        comment, _, sentences = block.partition("\n")
        clauses = tuple(_filled(rule, phrases) for rule in _rules(sentences))
        paragraphs.append(Paragraph(comment.removeprefix("; "), clauses, part))
    return paragraphs


def made_safe(rule: Rule) -> Rule:
    """Return a rule in which `role` or `site` gives each variable a value that lacked one, and tests come last."""
    domains = [
        Literal(Term("role" if name == PLAYER else "site", [name])) for name in rule.unsafe_variables()
    ]
    return Rule(rule.head, tuple(sorted([*domains, *rule.body], key=lambda literal: not literal.binds)))


def pruned(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Return the paragraphs without the relations that nothing needs, and without tests of those that never hold."""
    rules = [clause.rule for paragraph in paragraphs for clause in paragraph.clauses]
    needed = {rule.head.symbol for rule in gdl.needed(rules, gdl.KEYWORDS.items())}

    def tidied(clause: Clause) -> Clause:
        body = (
            each for each in clause.rule.body if each.atom.symbol in needed or each.atom.name in gdl.KEYWORDS
        )
        return Clause(Rule(clause.rule.head, tuple(body)), clause.drawn)

    kept = (
        each._replace(clauses=tuple(tidied(c) for c in each.clauses if c.rule.head.symbol in needed))
        for each in paragraphs
    )
    return [paragraph for paragraph in kept if paragraph.clauses]


def printed(paragraphs: Iterable[Paragraph]) -> str:
    """Return some paragraphs as GDL."""
    return "\n".join("".join(f"{line}\n" for line in _lines(paragraph)) for paragraph in paragraphs)


def _lines(paragraph: Paragraph) -> Iterator[str]:
    prose, *picture = paragraph.comment.split("\n")
    yield from _wrapped(prose.split(), "; ")
    yield from (f"; {line}" for line in picture)
    rules = [clause.rule for clause in paragraph.clauses]
    for (is_fact, _), group in groupby(rules, lambda rule: (not rule.body, rule.head.name)):
        if is_fact:
            yield from _wrapped(map(str, group), "")
        for rule in () if is_fact else group:
            if len(str(rule)) <= _WIDTH:
                yield str(rule)
            else:
                yield f"(<= {rule.head}"
                yield from _wrapped([*map(str, rule.body[:-1]), f"{rule.body[-1]})"], "    ")


def _wrapped(items: Iterable[str], indent: str) -> Iterator[str]:
    """Lines that hold the items, of which none is split."""
    text = " ".join(item.replace(" ", _UNBROKEN) for item in items)
    lines = textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    return (line.replace(_UNBROKEN, " ") for line in lines)


def _filled(rule: Rule, phrases: Mapping[str, Phrase]) -> Clause:
    if not rule.body:
        return Clause(rule)
    body: list[Literal] = []
    drawn: list[Literal] = []
    for literal in rule.body:
        if (phrase := phrases.get(literal.atom.name)) is None:
            body.append(literal)
            continue
        binding = dict(zip(_PARAMETERS, literal.atom.args, strict=False))
        given = _literals((phrase if literal.positive else phrase.negated()).literals)
        literals = [Literal(atom.substitute(binding), positive) for atom, positive in given]
        body += literals
        drawn += literals * phrase.is_drawn
    return Clause(made_safe(Rule(rule.head, tuple(body))), tuple(drawn))


@lru_cache(2**12)
def _rules(text: str) -> list[Rule]:
    terms = (sentence.term for sentence in gdl.parse(text))
    return [Rule(t.args[0], tuple(map(_literal, t.args[1:]))) if t.name == "<=" else Rule(t) for t in terms]


def _literals(text: str) -> list[Literal]:
    return [_literal(fact.head) for fact in _rules(text)]


def _literal(term: Term) -> Literal:
    return Literal(term.args[0], positive=False) if term.name == "not" else Literal(term)
