"""A draft's types: the lines of `rules/vocabulary.typ`, with only the names that its rules use."""

from collections.abc import Iterable
from itertools import product
from string import Template

from gdl import Rule, Term
from iggp.catalogue.fresh.composing.outlines import Outline
from iggp.catalogue.fresh.composing.templates import read

_IS_OF = " :: "


def types_of(rules: Iterable[Rule], outline: Outline) -> str:
    """Return the text of the `.typ` file for the rules that were made from an outline."""
    used = {term.name for rule in rules for atom in rule.atoms() for term in atom.walk()}
    constants = {
        "players": outline.players,
        "sites": outline.board.sites,
        "directions": outline.board.directions,
        "terrain": outline.board.regions,
        "middle": [outline.words["middle"]],
        "totals": outline.totals,
        "times": outline.times,
    }
    template = Template(read("vocabulary.typ"))
    lines = []
    for line in template.substitute(
        {word: ", ".join(names) for word, names in constants.items()}
    ).splitlines():
        names, mark, signature = line.partition(_IS_OF)
        if kept := [name for name in names.split(", ") if name in used or not mark]:
            lines.append(", ".join(kept) + mark + signature)
    if "succ" not in used:
        lines.remove("zero :> amount.")
    return "\n".join([*lines, ""])


def terms_of(kind: str, types: str) -> list[Term]:
    """Return the ground terms of one type in a text from `types_of`, in the order of their own text."""
    terms = []
    for line in types.splitlines():
        names, mark, signature = line.removesuffix(".").partition(_IS_OF)
        *arguments, result = signature.split(" -> ")
        if mark and (result == kind or f"{result} :> {kind}." in types):
            choices = list(product(*(terms_of(argument, types) for argument in arguments)))
            terms += [Term(name, args) for name in names.split(", ") for args in choices]
    return sorted(terms, key=str)
