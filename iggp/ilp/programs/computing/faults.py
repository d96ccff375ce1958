"""A program with a fault in a state that it is asked about has no meaning there, and is refused."""

from collections.abc import Sequence

import numpy as np

from gdl import Literal, Query, Rule, RulesError, Term
from iggp.ilp.programs.computing.grounding import FAULT
from iggp.ilp.programs.computing.solver import Reason
from iggp.ilp.programs.vocabulary import Vocabulary

_BATCH = 4096  # examples at a time


def check_examples(rules: Sequence[Rule], reasons: Sequence[Reason], vocabulary: Vocabulary) -> None:
    """Raise a `RulesError` with one of the `reasons`, if ground `rules` have a fault in an example of the task."""
    if not reasons:
        return
    query, task = Query(rules, vocabulary.inputs, [FAULT]), vocabulary.task
    for first in range(0, len(task), _BATCH):
        examples = np.arange(first, min(first + _BATCH, len(task)))
        for row, column in np.argwhere(query(task.backgrounds.take(examples).dense()))[:1]:
            message, position = reasons[int(query.atoms[column].args[0])]
            raise RulesError(f"cannot evaluate this clause in example {first + row + 1}: {message}", position)


def with_faults_shown(rules: Sequence[Rule], atom: Term) -> list[Rule] | None:
    """Return GDL `rules` that differ from these just where they have a fault, or None if they can have none.

    There they give the other truth value to the ground `atom` of their target. So if both sets of rules agree with a
    game on every reachable state, no such state has a fault.
    """
    faults = [rule.head for rule in rules if rule.head.symbol == FAULT]
    if not faults:
        return None
    faulty, name = Term(f"{FAULT[0]}.any"), f"{FAULT[0]}.{atom.name}"
    before = Term(name, [Term(f"?v{place}") for place in range(len(atom.args))])
    return [
        *(
            Rule(Term(name, r.head.args), r.body, r.position) if r.head.symbol == atom.symbol else r
            for r in rules
        ),
        *(Rule(faulty, (Literal(each),)) for each in faults),
        Rule(Term(atom.name, before.args), (Literal(before), Literal(faulty, positive=False))),
        Rule(atom, (Literal(faulty), Literal(Term(name, atom.args), positive=False))),
    ]
