"""Rules as KIF for people to read.

>>> from gdl import Term
>>> print(format_rules([Rule(Term("p", [Term(name)])) for name in "ab"] + [Rule(Term("q"))]), end="")
(p a) (p b)
<BLANKLINE>
(q)
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from gdl.language.rules import Rule

_WIDTH = 100


def format_rules(rules: Iterable[Rule]) -> str:
    """Return a KIF text of some rules, in their order, with a paragraph for each run of one relation."""
    runs = groupby(rules, key=lambda rule: rule.head.symbol)
    return "\n".join("".join(f"{line}\n" for line in _lines(run)) for _, run in runs)


def _lines(rules: Iterable[Rule]) -> Iterator[str]:
    """Facts share lines, and a rule that is too long for one has a line for each literal."""
    facts = ""
    for rule in rules:
        text = str(rule) if rule.body or rule.head.args else f"({rule})"
        if facts and (rule.body or len(facts) + len(text) >= _WIDTH):
            yield facts
            facts = ""
        if not rule.body:
            facts = f"{facts} {text}".lstrip()
        elif len(text) <= _WIDTH:
            yield text
        else:
            yield "\n    ".join([f"(<= {rule.head}", *map(str, rule.body)]) + ")"
    if facts:
        yield facts
