"""Types from which some relations are taken out, with all that would give them away.

>>> from iggp.dataset.typing.typ import format_types, parse_types
>>> types = parse_types("at :: n -> bool.  even :: even -> bool.  1, 3 :: n.  2 :: even.  even :> n.")
>>> print(format_types(without_relations(types, ["even"])), end="")
at :: n -> bool.
1, 2, 3 :: n.
"""

import re
from collections.abc import Collection
from itertools import count

from iggp.dataset.typing.inference import natural_order
from iggp.dataset.typing.signature import BOOL, Declaration, Signature


def without_relations(types: Signature, names: Collection[str]) -> Signature:
    """Return types that allow the same atoms of all other relations, and say nothing of those with some `names`.

    A subtype that only those relations took is merged into the types above it, since it may list their atoms. A type
    that is called after one of them gets another name. The names are in lower case.
    """
    if not names:
        return types
    hidden = [each for each in types.relations.values() if each.name.lower() in names]
    kept = [each for each in types.declarations if each not in hidden]
    below = {name: types.below(name) for each in kept for name in each.args}
    above = {name: frozenset(wide for wide in below if name in below[wide]) for name in types.types}
    homes: dict[frozenset[str], str] = {}
    for name in (*below, *(each.result for each in types.functors.values())):
        homes.setdefault(above[name], name)
    only_hidden = {
        low for each in hidden for name in each.args for low in types.below(name) if not above[low]
    }
    functors = [
        each._replace(result=homes[above[each.result]]) if above[each.result] else each
        for each in types.functors.values()
        if each.result not in only_hidden
    ]
    subtypes = [
        (low, high)
        for low in dict.fromkeys([*below, *homes.values()])
        for high in sorted(above[low] - {low})
        if not any(above[high] < above[between] < above[low] for between in above[low])
    ]
    functors.sort(key=lambda each: (each.args, each.result, natural_order(each.symbol)))
    relations = [each for each in kept if each.result == BOOL]
    return _with_neutral_names(Signature((*relations, *functors), tuple(subtypes)), names)


def _with_neutral_names(types: Signature, names: Collection[str]) -> Signature:
    """The same types, of which none is called one of the `names`, alone or with a suffix that inference adds."""
    telling = re.compile(rf"({'|'.join(map(re.escape, names))})(_arg[0-9]+|_part|_[0-9]+)*", re.IGNORECASE)
    taken = {name.lower() for name in (*types.types, *names)}
    neutral = (name for number in count(1) if (name := f"sort{number}") not in taken)
    new = {name: next(neutral) if telling.fullmatch(name) else name for name in types.types} | {BOOL: BOOL}
    return Signature(
        tuple(
            Declaration(name, tuple(map(new.__getitem__, args)), new[result])
            for name, args, result in types.declarations
        ),
        tuple((new[low], new[high]) for low, high in types.subtypes),
    )
