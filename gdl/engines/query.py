"""Any stratified rules as a circuit, evaluated on many sets of input atoms at once.

>>> from gdl import Literal, Rule, Term, term
>>> query = Query([Rule(term("(q ?x)"), (Literal(term("(p ?x)")),))], [term("(p 1)"), term("(p 2)")], [("q", 1)])
>>> query.atoms, query([[False, True]]).tolist()
(('(q 1)', '(q 2)'), [[False, True]])
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.engines.circuit.evaluate import evaluate, pack, unpack
from gdl.engines.circuit.layout import COMMON, lay_out
from gdl.engines.circuit.netlist import FIRST_INPUT, as_nodes, lower, new_netlist, new_signals
from gdl.errors import RulesError
from gdl.ground.grounding import ground
from gdl.ground.program import components
from gdl.ground.stratification import check_stratified
from gdl.language.rules import Literal, Rule
from gdl.language.terms import Symbol, Term, in_order

_INPUT: Symbol = (";input", 1)


class Query:
    """Derives the atoms of the `outputs` relations from those `inputs` that hold. Only `distinct` is built in."""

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
        roots = np.array([numbers[atom] for atom in self.atoms], np.int32)
        first_gate = FIRST_INPUT + len(switches)
        net, signals = new_netlist(program.bodies, len(switches), len(roots)), new_signals(program.bodies)
        signals[[program.arguments(_INPUT)[switch.args] for switch in switches]] = range(
            FIRST_INPUT, first_gate
        )
        lower(net, program.bodies, components(program.bodies, roots), signals, np.ones_like(signals))
        self._circuit, (self._outputs,) = lay_out(
            net, first_gate, [as_nodes(net, signals[roots], first_gate)]
        )

    def __call__(self, holds: ArrayLike) -> NDArray[np.bool_]:
        """Which of `atoms` hold, for each row that says which of `inputs` do."""
        rows = np.asarray(holds, np.bool_)
        if rows.ndim != 2 or rows.shape[1] != len(self.inputs):
            raise ValueError(f"expected rows of {len(self.inputs)} truth values, not the shape {rows.shape}")
        none = np.zeros((len(rows), 0), np.int32)
        return unpack(
            evaluate(self._circuit, COMMON, pack(rows), len(self.inputs), none, self._outputs),
            len(self.atoms),
        )
