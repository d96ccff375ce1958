"""MDPs for the tests: random ones, and the reference data's."""

import json

import numpy as np

from iggp import mdp as mdps
from iggp.mdp import END, MDP


def random_mdp(seed, *, outcomes=1, cyclic=True, copies=False, states=7, actions=3, horizon=4):
    """Few distinct rewards, so that ties and equivalent states are common."""
    rng = np.random.default_rng(seed)
    shape = states, actions, outcomes
    transitions = rng.integers(END, states, shape)
    if not cyclic:
        transitions[transitions <= np.arange(states)[:, None, None]] = END
    weights = rng.integers(0, 3, shape) + (np.arange(outcomes) == 0)
    tables = transitions, rng.choice([0, 0, 0, 1, 3, -2], shape), weights / weights.sum(axis=2, keepdims=True)
    counts = rng.integers(1 if copies else actions, actions + 1, states)
    originals = np.arange(states)[:, None], np.arange(actions) % counts[:, None]
    tables = [table[originals] for table in tables]
    if outcomes == 1:
        tables = [table[:, :, 0] for table in tables[:2]]
    return MDP(*tables, horizon=horizon, legal_counts=counts)


def outcomes(mdp, state, action):
    """The (next state, reward, probability) triples of a pair."""
    return [(s, r, p) for s, r, p in zip(*(t[state, action] for t in mdp.outcomes), strict=True) if p > 0]


def read_json(path):
    return json.loads(path.read_text())


def reference_case(folder):
    """A reference MDP, and its exploration policy if it has one."""
    policy = folder / "exploration_policy.npy"
    mdp = mdps.load(folder / "mdp.npz", read_json(folder / "meta.json")["horizon"])
    return mdp, np.load(policy) if policy.exists() else None


def reference_folders(reference, holding):
    """The folders of the reference MDPs that hold a file."""
    folders = sorted(path.parent for path in (reference / "bridge").glob(f"*/{holding}"))
    assert folders
    return folders


def cyclic(seed, horizon, states=40):
    """A deterministic MDP for long horizons, whose rewards are dense or sparse according to the seed."""
    rng = np.random.default_rng(seed)
    shape = states, 2 + seed % 2
    rewards = rng.integers(3, size=shape) * (rng.random(shape) < (1, 0.1, 0.4)[seed % 3])
    return MDP(rng.integers(-(seed % 5 == 0), states, size=shape), rewards, horizon=horizon)
