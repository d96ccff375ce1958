from collections import Counter
from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from iggp.mdp import END, MDP, consolidate, value_iteration
from iggp.mdp.building.consolidation import equivalent_states
from iggp.mdp.table import Screens
from tests.mdp.examples import outcomes, random_mdp, read_json, reference_case, reference_folders


def settle(mdp, classes):
    """Number the states by their signatures until nothing changes."""

    def signature(state, action):
        mixture = Counter()
        for successor, reward, probability in outcomes(mdp, state, action):
            mixture[[*classes, END][successor], reward] += Fraction(probability).limit_denominator(100)
        return frozenset(mixture.items())

    while True:
        rows = [tuple(signature(s, a) for a in range(count)) for s, count in enumerate(mdp.legal_counts)]
        numbers = {}
        before, classes = classes, [numbers.setdefault(row, len(numbers)) for row in rows]
        if classes == before:
            return classes


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans(), st.integers(1, 2))
def test_the_classes_are_the_coarsest_bisimulation(seed, branches, cyclic, actions):
    mdp = random_mdp(seed, outcomes=branches, cyclic=cyclic, states=12, actions=actions, copies=seed % 2)
    mdp = mdp.replace(rewards=mdp.rewards == 3)
    assert equivalent_states(mdp).tolist() == settle(mdp, [0] * 12)
    assert value_iteration(consolidate(mdp)).v[:, 0] == approx(value_iteration(mdp).v[:, 0])


def test_the_reference_counts_differ_only_on_cycles(reference):
    changed = {}
    for folder in reference_folders(reference, "values.json"):
        mdp, _ = reference_case(folder)
        ours, theirs = consolidate(mdp).num_states, read_json(folder / "values.json")
        if ours != theirs["num_states_merged_ignoring_screens"]:
            merged_upwards = settle(mdp, list(range(mdp.num_states)))
            assert (mdp.longest_path, max(merged_upwards) + 1) == (
                None,
                theirs["num_states_merged_ignoring_screens"],
            )
            changed[folder.name] = ours
    assert changed == {"repo_empty16_shaped": 780, "repo_keycorridor": 156, "twin_self_loops": 2}


def test_states_that_look_different_stay_apart():
    images = np.uint8([0, 1, 2, 1]).reshape(4, 1, 1, 1)
    mdp = MDP([[1, 2, 3]] + [[END] * 3] * 3, np.zeros((4, 3)), screens=Screens(images, np.arange(4)))
    assert consolidate(mdp).transitions[0].tolist() == [1, 2, 1]
    assert consolidate(mdp, observations=False).transitions[0].tolist() == [1, 1, 1]


def test_a_long_chain_keeps_every_state():
    transitions = np.append(np.arange(1, 200_000), END)[:, None]
    assert consolidate(MDP(transitions, np.zeros(transitions.shape))).num_states == 200_000
