"""Names for the relations and variables that a translation invents.

>>> names = Names([Term("any_cell")])
>>> names.fresh("any_cell"), names.fresh("any_cell")
('any_cell_2', 'any_cell_3')
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import count
from math import prod

from gdl.errors import LimitError
from gdl.language.rules import DISTINCT, KEYWORDS, Rule
from gdl.language.terms import Symbol, Term

CONNECTIVES = ("and", "or", "not")
ALWAYS, NEVER = Term("and"), Term("or")

MAX_GROWTH = 100_000
"""How many times larger a rule's terms may become when some of them are made equal."""


class Names:
    """Gives out names that differ, in any letter case, from each other and from those in some terms."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms = terms
        self._numbers: dict[str, int] = defaultdict(lambda: 1)

    @cached_property
    def taken(self) -> set[str]:
        """The names in use, in lower case."""
        return {*KEYWORDS, *(part.name.lower() for term in self._terms for part in term.walk())}

    def fresh(self, wanted: str) -> str:
        """Return a new name: the one that is wanted, with a number after it if that is taken."""
        name = wanted
        while name.lower() in self.taken:
            self._numbers[wanted] += 1
            name = f"{wanted}_{self._numbers[wanted]}"
        self.taken.add(name.lower())
        return name


def variable(name: str, mark: object = "") -> Term:
    """Return a variable that no text has. Those with different marks differ, and `readable` shows them by name."""
    return Term(f"?{name};{mark}")


def variables(name: str, number: int, mark: object = "") -> list[Term]:
    """Return a number of such variables."""
    return [variable(f"{name}{index + 1}" if number > 1 else name, mark) for index in range(number)]


def apart(term: Term) -> dict[Term, Term]:
    """Return a renaming of a term's variables, after which it shares none with any term that was not renamed."""
    return {name: Term(f"{name};") for name in term.variables()}


def readable(rule: Rule) -> Rule:
    """Return a rule with no literal twice, whose invented variables have names that KIF can hold."""
    names = dict.fromkeys(name for atom in rule.atoms() for name in atom.variables())
    taken, renaming = {name.lower() for name in names}, {}
    for name in (name for name in names if ";" in name):
        stem = name.partition(";")[0]
        renaming[name] = Term(next(new for n in count(1) if (new := stem + str(n) * (n > 1)) not in taken))
        taken.add(renaming[name])
    return Rule(rule.head, tuple(dict.fromkeys(rule.body)), rule.position).substitute(renaming)


def canonical(term: Term) -> Term:
    """Return a term with its variables numbered, so that terms which differ only in those become equal."""
    return term.substitute({name: Term(f"?{index}") for index, name in enumerate(term.variables())})


def subject(formula: Term) -> str:
    """Return the name of the first relation, fact or move that a formula is about, to name a helper after."""
    while formula.args and formula.name.lower() in (*CONNECTIVES, "true", "does"):
        inner = formula.args[-1 if formula.name.lower() == "does" else 0]
        if inner.is_variable:
            break
        formula = inner
    return formula.name.lstrip(";")


def negation(formula: Term) -> Term:
    """Return the formula that holds when another does not."""
    return Term("not", [formula])


def equality(left: Term, right: Term) -> Term:
    """Return the formula that two terms are the same."""
    return negation(Term(DISTINCT[0], [left, right]))


def check_growth(rule: Rule, *unified: Term) -> None:
    """Raise a `LimitError` if solving a rule's equalities, and unifying some terms, could make huge terms.

    Each variable can multiply their size by the number of times that it stands in them.
    """
    terms = [*unified, *(each.atom for each in rule.body if each.is_comparison and not each.positive)]
    if (
        prod(Counter(part for term in terms for part in term.walk() if part.is_variable).values())
        > MAX_GROWTH
    ):
        message = f"making terms equal here could multiply their size past the limit of {MAX_GROWTH:,}"
        raise LimitError(message, rule.position)


def by_relation(rules: Iterable[Rule]) -> dict[Symbol, list[Rule]]:
    """Return the rules of each relation, in their order."""
    grouped = defaultdict(list)
    for rule in rules:
        grouped[rule.head.symbol].append(rule)
    return dict(grouped)


def fact_tables(rules: Iterable[Rule]) -> dict[Symbol, dict[Term, None]]:
    """Return the facts, in their order, of each relation that only ground facts define."""
    return {
        relation: dict.fromkeys(rule.head for rule in own)
        for relation, own in by_relation(rules).items()
        if not any(rule.body or rule.head.variables() for rule in own)
    }
