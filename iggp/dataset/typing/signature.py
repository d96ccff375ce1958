"""Type signatures, and the ground atoms that they allow.

>>> from iggp.dataset.typing.typ import parse_types
>>> parse_types("next :: prop -> bool.  on :: bit -> prop.  0, 1 :: bit.").atoms("next")
['next_on(0)', 'next_on(1)']
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gdl import DOES, KEYWORDS, TARGETS, TRUE, LimitError, Symbol
from iggp.dataset.atoms import flat_symbol
from iggp.runtime.errors import InputError, unknown

BOOL = "bool"
MAX_ATOMS = 5_000_000
MAX_TYPE_NESTING = 50
MAX_ATOM_NAMES = 1_000
_COUNTLESS = 10**30  # counts stop here


class Declaration(NamedTuple):
    """A constant, a functor, or a relation if its result is `bool`."""

    name: str
    args: tuple[str, ...]
    result: str

    @property
    def symbol(self) -> Symbol:
        """Its name and arity."""
        return self.name, len(self.args)


class _Extent(NamedTuple):
    terms: int
    longest: int  # the most names in any one of them


@dataclass(frozen=True)
class Signature:
    """The declarations of a `.typ` file, one for each symbol, and its (subtype, supertype) pairs."""

    declarations: tuple[Declaration, ...]
    subtypes: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        """GDL's own relations are in lower case, here as in the data, however a file wrote them."""
        declarations = tuple(
            each._replace(name=each.name.lower())
            if each.result == BOOL and each.name.lower() in KEYWORDS
            else each
            for each in self.declarations
        )
        object.__setattr__(self, "declarations", declarations)

    @cached_property
    def relations(self) -> Mapping[Symbol, Declaration]:
        """The declarations of the relations, by name and arity."""
        return {each.symbol: each for each in self.declarations if each.result == BOOL}

    @cached_property
    def functors(self) -> Mapping[Symbol, Declaration]:
        """The functors and, at arity 0, the constants."""
        return {each.symbol: each for each in self.declarations if each.result != BOOL}

    @cached_property
    def types(self) -> tuple[str, ...]:
        """Every type but `bool`."""
        declared = [name for each in self.declarations for name in (*each.args, each.result)]
        names = dict.fromkeys(declared + [name for pair in self.subtypes for name in pair])
        return tuple(name for name in names if name != BOOL)

    def below(self, type_name: str) -> list[str]:
        """Return a type's subtypes, direct or not, each after its own subtypes, and lastly the type itself."""
        found, seen = [], {type_name}
        path = [(type_name, iter(self._children[type_name]))]
        while path:
            child = next((child for child in path[-1][1] if child not in seen), None)
            if child is None:
                found.append(path.pop()[0])
            else:
                seen.add(child)
                path.append((child, iter(self._children[child])))
        return found

    def members(self, type_name: str) -> list[Declaration]:
        """Return the constants and functors that make a type's terms: its subtypes' first, then its own by name."""
        return [member for name in self.below(type_name) for member in self._own[name]]

    def terms(self, type_name: str) -> list[str]:
        """Return the ground terms of the type `type_name`, spelled as in `.dat` files.

        Raises a `LimitError` if they are too many or too deep, and an `InputError` if the type is recursive.
        """
        _check(self._type_size(type_name, ()), f"the type {type_name}")
        return self._terms(type_name)

    def count(self, target: str) -> int:
        """Return how many ground atoms a target has, without listing them.

        Raises an `InputError` for an unknown target or a recursive type, and a `LimitError` if types nest too
        deeply.
        """
        relation = self._target(target)
        return self.instances(relation) if relation else 0

    def instances(self, declaration: Declaration) -> int:
        """Return how many ground terms or atoms one declaration makes."""
        return self._size(declaration, ()).terms

    def check(self, target: str, statics: Collection[Symbol] = ()) -> None:
        """Check that a dataset can hold a target's examples.

        Args:
            target: `goal`, `legal`, `next`, `terminal` or `sees`.
            statics: The game's static relations.

        Raises:
            LimitError: If the target's atoms are too many to list.
            InputError: If a static relation is spelled like a flat predicate of the target, of states or of moves.
        """
        if relation := self._target(target):
            _check(self._size(relation, ()), f"'atoms:' of {target}")
        taken = {(name.lower(), arity) for name, arity in statics}
        for relation in filter(None, map(self.relations.get, (TRUE, DOES, TARGETS[target]))):
            for (name, arity), functor in self._joined(relation):
                if functor.args and (name.lower(), arity) in taken:
                    raise InputError(
                        f"the static relation {name}/{arity} and '{relation.name}' of {functor.name} would both "
                        f"be written {name} in a dataset: rename {name} or {functor.name}"
                    )

    def atoms(self, target: str) -> list[str]:
        """Return a target's flat ground atoms, with the first argument varying fastest. Raises as `check` does."""
        self.check(target)
        relation = self._target(target)
        if not relation or not self.count(target):
            return []
        if not relation.args:
            return [f"{target}()"]
        *leading, last = relation.args
        atoms = []
        for member in self._inhabited(last):
            name = flat_symbol(relation.symbol, member.symbol)[0] if member.args else target
            choices = [self._terms(each) for each in (*leading, *member.args)]
            atoms += _applications(name, choices if member.args else [*choices, [member.name]])
        return atoms

    def argument_types(self, symbol: Symbol) -> tuple[str, ...] | None:
        """Return the argument types of a flat predicate, such as `("legal_mark", 3)`, or None if it is not
        declared.
        """
        if symbol in self.relations:
            return self.relations[symbol].args
        relations = self.relations.values()
        joined = {flat: each.args[:-1] + last.args for each in relations for flat, last in self._joined(each)}
        return joined.get(symbol)

    def rename(self, spelling: Callable[[str], str]) -> "Signature":
        """Return the same signature with each symbol's name replaced by what `spelling` gives for it."""
        renamed = tuple(each._replace(name=spelling(each.name)) for each in self.declarations)
        return Signature(renamed, self.subtypes)

    def _joined(self, relation: Declaration) -> list[tuple[Symbol, Declaration]]:
        """Each constant or functor that can be a relation's last argument, after the flat predicate of the two."""
        members = self.members(relation.args[-1]) if relation.args else []
        return [(flat_symbol(relation.symbol, member.symbol), member) for member in members]

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for subtype, supertype in self.subtypes:
            children[supertype].append(subtype)
        return children

    @cached_property
    def _own(self) -> dict[str, list[Declaration]]:
        own = defaultdict(list)
        for functor in sorted(self.functors.values(), key=lambda functor: functor.symbol):
            own[functor.result].append(functor)
        return own

    @cached_property
    def _sizes(self) -> dict[str, _Extent]:
        return {}

    def _target(self, target: str) -> Declaration | None:
        if target not in TARGETS:
            raise unknown("target", target, TARGETS)
        return self.relations.get(TARGETS[target])

    def _size(self, declaration: Declaration, inside: tuple[str, ...]) -> _Extent:
        sizes = [self._type_size(name, inside) for name in declaration.args]
        terms = min(math.prod(size.terms for size in sizes), _COUNTLESS)
        return _Extent(terms, 1 + sum(size.longest for size in sizes) if terms else 0)

    def _type_size(self, name: str, inside: tuple[str, ...]) -> _Extent:
        """A type's size, where `inside` lists the types whose terms it is being counted within."""
        if name in inside:
            cycle = " in ".join((name, *reversed(inside[inside.index(name) :])))
            raise InputError(f"the type {name} is recursive ({cycle}), so its terms cannot be listed")
        if len(inside) > MAX_TYPE_NESTING:
            raise LimitError(f"the type {inside[0]} nests more than {MAX_TYPE_NESTING} deep")
        if name not in self._sizes:
            sizes = [self._size(member, (*inside, name)) for member in self.members(name)]
            longest = max((size.longest for size in sizes), default=0)
            self._sizes[name] = _Extent(sum(size.terms for size in sizes), longest)
        return self._sizes[name]

    def _inhabited(self, type_name: str) -> list[Declaration]:
        return [member for member in self.members(type_name) if self.instances(member)]

    def _terms(self, type_name: str) -> list[str]:
        terms = []
        for name, args, _ in self._inhabited(type_name):
            terms += _applications(name, map(self._terms, args)) if args else [name]
        return terms


def _applications(name: str, choices: Iterable[list[str]]) -> list[str]:
    """`name(a, b, ...)` for every choice of arguments, the first varying fastest."""
    *leading, last = choices
    starts = [f"{name}("]
    for terms in leading:
        starts = [f"{start}{term}, " for term in terms for start in starts]
    return [f"{start}{term})" for term in last for start in starts]


def _check(size: _Extent, what: str) -> None:
    if size.terms > MAX_ATOMS:
        count = f"{size.terms:,}" if size.terms < _COUNTLESS else "over 10^30"
        limit = f"the limit is {MAX_ATOMS:,}: give narrower types"
        raise LimitError(f"{what} would hold {count} entries, and {limit}")
    if size.longest > MAX_ATOM_NAMES:
        raise LimitError(f"{what} would hold an entry of more than {MAX_ATOM_NAMES:,} names")
