"""A task folder in Popper's layout, put as a task that the scorer takes.

`bk.pl` holds background knowledge in Prolog, and `exs.pl` lists atoms as `pos(...)` and `neg(...)`. An atom is
predicted if it follows from the program and the background. Ids are constants like any other. `bias.pl` only
bounds Popper's search, and is not read.

Each listed atom becomes one example of a `terminal` task, whose background holds just its number, in two digits.
The facts of `bk.pl` become statics, and so does a table of the atoms by their numbers. Each clause `h(X) :- Body`
of the program gains a copy, `terminal :- true_high(H), true_low(L), listed(H, L, X), Body`.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gdl import TERMINAL, Literal, Rule, RulesError, Symbol, Term, needed
from iggp.dataset.atoms import keyword_of, spell_atom
from iggp.dataset.sets import AtomTable
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import Signature
from iggp.ilp.programs import names
from iggp.ilp.programs.program import Program, read_program
from iggp.ilp.programs.reading.formulas import is_plain
from iggp.ilp.programs.translating.folding import STATE
from iggp.ilp.programs.vocabulary import Vocabulary
from iggp.runtime.errors import InputError

BACKGROUND, EXAMPLES = "bk.pl", "exs.pl"

PREFIX = "popper."
"""What is put before a predicate whose name would mean something else in a task."""

_LABELS = {("pos", 1): True, ("neg", 1): False}
_DIGITS = Term("true_high", [Term("?high#")]), Term("true_low", [Term("?low#")])


class PopperTask:
    """The examples and the background in a folder.

    Attributes:
        atoms: The atoms of `exs.pl`, in order and with any repeats.
        heads: Their predicates.
        vocabulary: The task, which has an example for each atom.

    Raises:
        InputError: If the folder lacks a file or has no examples.
        RulesError: If a file is not Prolog that we read, or `exs.pl` holds anything but ground examples.
    """

    def __init__(self, folder: Path) -> None:
        for name in BACKGROUND, EXAMPLES:
            if not (folder / name).is_file():
                raise InputError(
                    f"{folder} has no {name}: give a .dat file, or a task folder in Popper's layout"
                )
        examples = read_program(folder / EXAMPLES, language="prolog").rules
        for rule in examples:
            if rule.head.symbol not in _LABELS or not _is_fact(rule):
                raise RulesError(
                    "expected pos(ATOM) or neg(ATOM), with no variables and no body", rule.position
                )
            if not is_plain(rule):
                raise RulesError("cannot evaluate an example that holds a list or arithmetic", rule.position)
        if not examples:
            raise InputError(f"{folder / EXAMPLES} has no examples")
        self.atoms = [
            Term(names.restore(atom.name), atom.args) for rule in examples for atom in rule.head.args
        ]
        self.heads = list(dict.fromkeys(atom.symbol for atom in self.atoms))
        background = read_program(folder / BACKGROUND, language="prolog")
        self._stated = {rule.head.symbol for rule in background.rules}.difference(self.heads)
        by_rules = {
            *self.heads,
            *(rule.head.symbol for rule in background.rules if not (_is_fact(rule) and is_plain(rule))),
        }
        facts = [rule for rule in background.rules if rule.head.symbol not in by_rules]
        rules = tuple(rule for rule in background.rules if rule.head.symbol in by_rules)
        self._background = replace(
            background, rules=rules, defined=background.defined - (self._stated - by_rules)
        )

        base = math.isqrt(len(examples)) + 1
        places = np.stack(np.divmod(np.arange(len(examples)), base), axis=1)
        numerals = [Term(str(digit)) for digit in range(base)]
        statics = [spell_atom(_renamed(rule.head)) for rule in facts]
        for atom, (high, low) in zip(self.atoms, places.tolist(), strict=True):
            statics.append(spell_atom(_listed(atom, numerals[high], numerals[low])))
        digits = [f"{digit.name}({numeral})" for digit in _DIGITS for numeral in numerals]
        backgrounds = AtomTable.from_sizes(
            digits, np.full(len(examples), 2), (places + np.array([0, base])).ravel()
        )
        labels = np.array([_LABELS[rule.head.symbol] for rule in examples])
        positives = AtomTable.from_sizes([f"{TERMINAL[0]}()"], labels, np.zeros(labels.sum(), np.int32))
        self.vocabulary = _ExactVocabulary(Task(statics, backgrounds, positives), Signature(()))

    def posed(self, programs: Sequence[Program]) -> list[Program]:
        """Return some programs, and the rules of the background that they need, as programs for the task.

        Raises `RulesError` if they define a predicate of the background, or have rules and none for an example.
        """
        written = [rule for program in programs for rule in program.rules]
        for rule in written:
            if rule.head.symbol in self._stated:
                name = _indicators([rule.head.symbol])
                raise RulesError(f"{name} comes from {BACKGROUND}, and cannot be defined", rule.position)
        if written and not any(rule.head.symbol in self.heads for rule in written):
            message = f"the program defines none of the task's predicates: {_indicators(self.heads)}"
            raise RulesError(message, written[0].position)
        used = set(needed([*written, *self._background.rules], self.heads))
        parts = [*programs, self._background]
        return [self._posed(part, [rule for rule in part.rules if rule in used]) for part in parts]

    @property
    def name(self) -> str:
        """The predicates of the examples, as in `next_score/3`."""
        return _indicators(self.heads)

    def _posed(self, program: Program, rules: Sequence[Rule]) -> Program:
        posed = [rule.map_atoms(_renamed) for rule in rules]
        for rule, renamed in zip(rules, list(posed), strict=True):
            if rule.head.symbol in self.heads:
                found = *_DIGITS, _listed(rule.head, *(digit.args[0] for digit in _DIGITS))
                posed.append(Rule(Term(TERMINAL[0]), (*map(Literal, found), *renamed.body), rule.position))
        empty = program.defined - {rule.head.symbol for rule in program.rules}
        declared = {(_renamed(Term(name)).name, arity) for name, arity in empty}
        return replace(
            program, rules=tuple(posed), defined=frozenset({*declared, *(r.head.symbol for r in posed)})
        )


class _ExactVocabulary(Vocabulary):
    """Names mean what they do in Prolog: letter case counts, and no compound is joined to its predicate."""

    def respell(self, atom: Term) -> Term:
        return atom

    def flat(self, atom: Term) -> Term:
        return atom


def _is_fact(rule: Rule) -> bool:
    return not (rule.body or rule.head.variables())


def _renamed(atom: Term) -> Term:
    return (
        Term(PREFIX + atom.name, atom.args) if keyword_of(atom.name.lower()) or atom.name == STATE else atom
    )


def _listed(atom: Term, high: Term, low: Term) -> Term:
    """The static that says that an atom is listed under a number."""
    return Term(f"{PREFIX}listed.{atom.name}", (high, low, *atom.args))


def _indicators(symbols: Iterable[Symbol]) -> str:
    return ", ".join(f"{name}/{arity}" for name, arity in symbols)
