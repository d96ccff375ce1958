"""The circuit, the interpreter, the interpreter on demand and a naive evaluator must all agree."""

import random
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.engines import interpreter
from tests.gdl.random_games import RandomGame

BEFORE_A_MOVE = "goal legal terminal"


def answers(game, facts, moves):
    state = game.state(facts)
    before = {atom for target in BEFORE_A_MOVE.split() for atom in game.derive(target, state)}
    return before, set(game.derive("next", state, moves))


def check_engines(seed):
    chance = random.Random(seed)
    model = RandomGame(chance)
    circuit, plain, lazy = (
        gdl.loads(model.text, engine=e) for e in ("circuit", "interpreter", "interpreter")
    )
    propnet = circuit.reasoner.propnet()
    facts = list(circuit.initial)
    for step in range(6):
        ranks = [chance.randrange(len(actions)) for actions in propnet.actions]
        moves = {role: propnet.actions[index][ranks[index]] for index, role in enumerate(circuit.roles)}
        expected = answers(plain, facts, moves)
        assert answers(circuit, facts, moves) == expected
        with mock.patch.object(interpreter, "HUGE", 0):
            assert answers(lazy, facts, moves) == expected
        if step == 2:
            assert (model.derive(BEFORE_A_MOVE, facts, {}), model.derive("next", facts, moves)) == expected
        batch = propnet.successors(propnet.pack([facts]), np.array([ranks], np.int32))
        assert propnet.unpack(batch) == [{atom.args[0] for atom in expected[1]}.intersection(propnet.facts)]
        assert answers(circuit, facts, {"r": moves["r"]}) == answers(plain, facts, {"r": moves["r"]})
        facts = (
            [atom.args[0] for atom in expected[1]]
            if step % 2
            else [f for f in propnet.facts if chance.random() < 0.4]
        )


@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
@settings(max_examples=100)
@given(st.integers(0, 2**32))
def test_the_engines_agree_on_random_games(seed):
    check_engines(seed)
