"""Any stratified rules as a circuit, evaluated on many sets of input atoms at once.

>>> from gdl import Literal, Rule, Term, term
>>> query = Query([Rule(term("(q ?x)"), (Literal(term("(p ?x)")),))], [term("(p 1)"), term("(p 2)")], [("q", 1)])
>>> query.atoms, query([[False, True]]).tolist()
(('(q 1)', '(q 2)'), [[False, True]])
"""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.engines.circuit.evaluate import evaluate, pack, unpack
from gdl.engines.circuit.layout import COMMON, wire
from gdl.engines.circuit.propnet import Columns
from gdl.engines.interpreter import Solver
from gdl.errors import Error, RulesError
from gdl.ground.grounding import ground
from gdl.ground.stratification import check_stratified
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term, in_order

_INPUT: Symbol = (";input", 1)


class Query:
    """Stratified rules as a circuit. Only `distinct` is built in.

    Args:
        rules: The rules.
        inputs: The ground atoms that a row may give.
        outputs: The relations to derive, each as its name and arity.

    Raises:
        RulesError: If a variable is unsafe, or negation is not stratified.
        LimitError: If the rules are too large to ground.
    """

    def __init__(self, rules: Iterable[Rule], inputs: Iterable[Term], outputs: Iterable[Symbol]) -> None:
        rules, outputs = list(rules), list(dict.fromkeys(outputs))
        for rule in rules:
            for variable in rule.unsafe_variables():
                raise RulesError(f"{variable} is unsafe in {rule}", rule.position)
        self.inputs = tuple(inputs)
        switches = [Term(_INPUT[0], [Term(str(index))]) for index in range(len(self.inputs))]
        rules += [Rule(atom, (Literal(switch),)) for atom, switch in zip(self.inputs, switches, strict=True)]
        choices = [Rule(switch) for switch in switches]
        check_stratified(rules, choices)
        program = ground(rules, choices, [_INPUT, *outputs], is_game=False)

        numbers = program.atoms(*outputs)
        self.atoms = in_order(numbers)
        """The output atoms that can hold for some inputs."""
        given = [program.arguments(_INPUT)[switch.args] for switch in switches]
        self._circuit, (self._outputs,) = wire(program.bodies, given, [[numbers[a] for a in self.atoms]])

    def __call__(self, holds: ArrayLike) -> NDArray[np.bool_]:
        """Return which of `atoms` follow from each row of inputs, of shape (rows, atoms).

        Args:
            holds: Which of `inputs` hold in each row, of shape (rows, inputs).

        Raises:
            Error: If it has another shape.
        """
        rows = np.asarray(holds, np.bool_)
        if rows.ndim != 2 or rows.shape[1] != len(self.inputs):
            raise Error(f"expected rows of {len(self.inputs)} truth values, not the shape {rows.shape}")
        derived = evaluate(self._circuit, COMMON, pack(rows), len(self.inputs), self._outputs)
        return unpack(derived, len(self.atoms))

    def derive(self, holds: ArrayLike) -> tuple[Sequence[Term], NDArray[np.bool_]]:
        """Return `atoms`, and the result of calling the query on `holds`."""
        return self.atoms, self(holds)


class InterpretedQuery:
    """What stands in for a `Query` whose rules are too large to ground. It solves them for one row at a time.

    Args:
        rules: Stratified rules.
        inputs: The ground atoms that a row may give.
        outputs: The relations to derive.
        name: What stands for the rules in messages.
    """

    def __init__(self, rules: list[Rule], inputs: list[Term], outputs: list[Symbol], *, name: str):
        self._solver, self._inputs, self._outputs = Solver(rules, name), inputs, tuple(outputs)
        self.atoms: tuple[Term, ...] = ()
        """No output atoms are known beforehand."""

    def derive(self, holds: NDArray[np.bool_]) -> tuple[Sequence[Term], NDArray[np.bool_]]:
        """Return the output atoms that follow from some row of `holds`, and which follow from each.

        `holds` has the shape (rows, inputs), and the result (rows, atoms).

        Raises:
            LimitError: If clingo takes too much time or memory.
        """
        derived = [self._solver.derive(self._outputs, compress(self._inputs, row)) for row in holds]
        atoms = in_order({atom for row in derived for atom in row})
        return atoms, Columns(atoms).holding(derived)
