"""What a program for one task can speak of: flat predicates, static facts and types."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

from gdl import DISTINCT, DOES, SEES, TARGETS, TRUE, LimitError, Symbol, Term
from iggp.dataset import atoms
from iggp.dataset.atoms import KEYWORDS, Atom, by_symbol, flat_symbol, flatten, keyword_of, unflatten
from iggp.dataset.layout import TaskFile
from iggp.dataset.task import Task
from iggp.dataset.typing.signature import BOOL, Signature
from iggp.ilp.programs.names import ID_LETTERS
from iggp.ilp.programs.reading.syntax import WRITTEN_DISTINCT
from iggp.runtime.errors import InputError

MAX_POSSIBLE = 50_000
"""The most atoms that `Vocabulary.possible` lists for one predicate."""


def by_predicate(terms: Iterable[Term]) -> dict[Symbol, list[Term]]:
    """Return the atoms in `terms` that each predicate has, in their order."""
    groups = defaultdict(list)
    for term in terms:
        groups[term.symbol].append(term)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names in one file of a `task`, and in its game's `types` if they are known."""

    task: Task
    types: Signature | None = None

    @cached_property
    def target(self) -> Symbol:
        """The relation that the task is about. Raises `InputError` if the task has no atoms of any target."""
        if not self.task.target:
            raise InputError(f"{self.task.path or 'the task'} has no atoms of {', '.join(TARGETS)}")
        return TARGETS[self.task.target]

    @cached_property
    def sub_targets(self) -> dict[Symbol, list[int]]:
        """The columns of the task's atoms that each sub-target has."""
        return by_symbol(self.task.positives.spellings)

    @cached_property
    def examples(self) -> dict[str, int]:
        """Each example's place, by its id. A file whose name tells no split is taken for a test file."""
        named = TaskFile.parse(self.task.path) if self.task.path else None
        letter = ID_LETTERS[named.split if named else "test"]
        return {f"{letter}{place + 1}": place for place in range(len(self.task))}

    @cached_property
    def statics(self) -> dict[Symbol, list[Term]]:
        """The flat facts of each static predicate."""
        renamed = {DISTINCT[0]: WRITTEN_DISTINCT}
        return by_predicate(Term(renamed.get(atom.name, atom.name), atom.args) for atom in self.task.statics)

    @cached_property
    def inputs(self) -> list[Term]:
        """The atoms that backgrounds are made of, unflattened."""
        return [unflatten(atom) for atom in self.task.backgrounds.spellings]

    @cached_property
    def signature(self) -> Signature:
        """The types, in the letter case of the data."""
        return (self.types or Signature(())).rename(lambda name: self._written.get(name.lower(), name))

    @cached_property
    def declared(self) -> dict[Symbol, tuple[str, ...]]:
        """The argument types of each flat predicate that the types declare."""
        found = {}
        for relation in self.signature.relations.values():
            for functor in self.signature.members(relation.args[-1]) if relation.args else ():
                if functor.args:
                    symbol = flat_symbol(relation.symbol, functor.symbol)
                    found[symbol] = relation.args[:-1] + functor.args
        return found | {symbol: relation.args for symbol, relation in self.signature.relations.items()}

    @cached_property
    def varying(self) -> set[Symbol]:
        """The flat predicates of states, moves and targets: those that can take an example's id."""
        keywords = [each for each in KEYWORDS if each != SEES or each in self.declared]
        found = {*keywords, *self.sub_targets, *by_symbol(self.task.backgrounds.spellings)}
        found.update([SEES] if self.task.target == SEES[0] else [])
        for relation in keywords:
            last = self.declared.get(relation, ())[-1:]
            for functor in self.signature.members(last[0]) if last else ():
                if functor.args or relation == TRUE:  # some published files spell `true(p)` as `true_p()`
                    found.add(flat_symbol(relation, functor.symbol))
        return found

    def is_given(self, symbol: Symbol) -> bool:
        """Return whether the flat predicate `symbol` is the game's. One that the types declare may have no facts."""
        return symbol in self.statics or symbol in self.varying or symbol in self.declared

    def is_background(self, symbol: Symbol) -> bool:
        """Return whether the flat predicate `symbol` describes the state or the moves."""
        return symbol in self.varying and symbol not in self.statics and keyword_of(symbol[0]) in (TRUE, DOES)

    def is_target(self, symbol: Symbol) -> bool:
        """Return whether the flat predicate `symbol` is of this task's target, with or without atoms in the file."""
        return symbol in self.varying and keyword_of(symbol[0]) == self.target

    def type_terms(self, name: str, nested: bool = False) -> list[Term]:
        """Return the terms of the type `name` that can be an argument of a flat atom, or with `nested` of any atom."""
        inner = (each.args[: -1 if each.result == BOOL else None] for each in self.signature.declarations)
        if nested or any(name in args for args in inner):
            return list(atoms.parse_terms(self.signature.terms(name)))
        return [Term(member.name) for member in self.signature.members(name) if not member.args]

    def columns(self, symbol: Symbol) -> list[list[Term]]:
        """Return, for each argument of the sub-target `symbol`, the terms that it has among the task's atoms."""
        listed = [self.task.positives.spellings[column] for column in self.sub_targets.get(symbol, ())]
        if any(atom.count("(") > 1 for atom in listed):
            return [list(dict.fromkeys(each)) for each in zip(*(Atom(a).args for a in listed), strict=True)]
        start, arity = len(symbol[0]) + 1, symbol[1]
        args = ", ".join(atom[start:-1] for atom in listed).split(", ") if listed else []
        return [list(map(Term, dict.fromkeys(args[index::arity]))) for index in range(arity)]

    def possible(self, symbol: Symbol, nested: bool = False) -> Iterator[Term]:
        """Yield the GDL atoms that the types allow for a flat predicate of states or moves, and those in the file.

        With `nested`, `true/1` and `does/2` are about compound facts and moves too.
        """
        yield from self.inputs
        if symbol in self.declared or not symbol[1]:
            columns = [self.type_terms(name, nested=True) for name in self.declared.get(symbol, ())]
            if symbol in KEYWORDS and not nested:
                columns[-1] = [term for term in columns[-1] if not term.args]
            if (size := prod(map(len, columns))) > MAX_POSSIBLE:
                message = (
                    f"the types allow {size:,} atoms of {symbol[0]}/{symbol[1]}, and the limit for a program"
                )
                raise LimitError(f"{message} with arithmetic or lists is {MAX_POSSIBLE:,}")
            yield from (unflatten(atoms.spell_atom(Term(symbol[0], args))) for args in product(*columns))

    def respell(self, atom: Term) -> Term:
        """Return `atom` in the game's letter case. `true` stays `true`, even if the game has a constant `TRUE`."""
        return atoms.lower_keyword(atoms.respell(atom, self.spellings))

    def flat(self, atom: Term) -> Term:
        """Return `atom` with its compound last argument joined to it, if that is how the game's files spell it."""
        if not (atom.args and atom.args[-1].args):
            return atom
        joined = flatten(atom).term
        return joined if atom.symbol in KEYWORDS or joined.symbol in self.statics else atom

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """Each of the game's names, by its lower case."""
        declared = [name for name, _ in (*self.signature.functors, *self.declared, *self.varying)]
        return {name.lower(): name for name in declared} | self._written

    @cached_property
    def _written(self) -> dict[str, str]:
        task = self.task
        return atoms.spellings_in([*task.statics, *task.backgrounds.spellings, *task.positives.spellings])
