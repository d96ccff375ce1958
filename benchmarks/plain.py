"""What a user would write in a few lines: the baselines of `commands.py`, and its loops of single steps."""

import json
import random

import gymnasium
import numpy as np
import pandas as pd
from common import split_into_sets
from scipy import sparse
from scipy.sparse.linalg import spsolve

import gdl
from iggp.mdp import END


def play(inputs):
    """Random episodes, one call at a time."""
    game, rng = inputs.game, random.Random(0)
    for _ in range(inputs.episodes):
        state = game.initial
        while not game.is_terminal(state):
            state = game.next(state, {role: rng.choice(legal) for role, legal in game.legal(state).items()})


def search(inputs):
    """The reachable states of a game for one player."""
    game = inputs.puzzle_game
    (role,), seen, waiting = game.roles, {game.initial}, [game.initial]
    while waiting:
        if not game.is_terminal(state := waiting.pop()):
            found = {game.next(state, {role: move}) for move in game.legal(state)[role]} - seen
            seen |= found
            waiting += found
    return seen


def step(env, steps):
    rng = random.Random(0)
    env.reset(seed=0)
    for _ in range(steps):
        if any(env.step(rng.randrange(env.action_space.n))[2:4]):
            env.reset()


def match(env, steps):
    rng = random.Random(0)
    seen, _ = env.reset(seed=0)
    for _ in range(steps):
        actions = {}
        for agent in env.agents:
            legal = seen[agent]["action_mask"].nonzero()[0]
            actions[agent] = legal[int(rng.random() * len(legal))]
        seen, *_ = env.step(actions)
        if not env.agents:
            seen, _ = env.reset()


def frozen_lake(inputs):
    step(gymnasium.make("FrozenLake-v1", is_slippery=False).unwrapped, inputs.steps)


def triples_of(inputs):
    atoms = set(map(str, inputs.task.atoms))
    return ((b, p, atoms - p) for b, p in zip(inputs.backgrounds, inputs.positives, strict=True))


def read(inputs):
    return split_into_sets(inputs.train)


def write(inputs):
    with (inputs.folder / "plain.dat").open("w") as file:
        for parts in zip(inputs.backgrounds, inputs.positives, strict=True):
            file.write("---\nbackground:\n\t{}\npositives:\n\t{}\n".format(*map("\n\t".join, parts)))


def to_numpy(inputs):
    return [
        np.array([[atom in example for atom in columns] for example in examples])
        for examples, columns in (
            (inputs.backgrounds, inputs.task.facts),
            (inputs.positives, inputs.task.atoms),
        )
    ]


def to_pandas(inputs):
    numbered = enumerate(triples_of(inputs))
    return pd.DataFrame(
        [(n, part, atom) for n, triple in numbered for part in range(3) for atom in triple[part]]
    )


def negatives(inputs):
    return [random.sample(sorted(negatives), 10) for _, _, negatives in triples_of(inputs)]


def triples(inputs):
    statics = list(map(str, inputs.task.statics))
    return "\n".join(
        json.dumps([[*statics, *b], list(p), list(n)]) for b, p, n in triples_of(inputs)
    ).encode()


def score(inputs):
    pairs = zip(inputs.positives, triples_of(inputs), strict=True)
    return np.sum(
        [(len(said & p), len(p - said), len(n - said), len(said & n)) for said, (_, p, n) in pairs], 0
    )


def save(inputs):
    np.savez_compressed(
        inputs.folder / "plain.npz", transitions=inputs.mdp.transitions, rewards=inputs.mdp.rewards
    )


def load(inputs):
    with np.load(inputs.npz) as arrays:
        return dict(arrays)


def sweeps(mdp, backup):
    targets, values = (
        np.where(mdp.transitions == END, mdp.num_states, mdp.transitions),
        np.zeros(mdp.num_states + 1),
    )
    for _ in range(mdp.horizon):
        values[:-1] = backup(mdp.rewards + values[targets])
    return values


def optimal(inputs):
    return sweeps(inputs.mdp, lambda q: q.max(axis=1))


def evaluate(inputs):
    return sweeps(inputs.mdp, lambda q: (inputs.policy * q).sum(axis=1))


def eliminate(inputs):
    """The values of random play, with a discount of 0.95, by sparse elimination."""
    targets, rewards = inputs.tangle.transitions, inputs.tangle.rewards
    sources = np.arange(inputs.states).repeat(4)
    chain = sparse.csr_array((np.full(targets.size, 0.25), (sources, targets.ravel())), (inputs.states,) * 2)
    return spsolve(sparse.eye_array(inputs.states, format="csr") - 0.95 * chain, rewards.mean(axis=1))


def step_at_random(env, steps):
    step, rng = env.reset(), np.random.default_rng(0)
    for _ in range(steps):
        step = env.step(np.stack([gdl.random_actions(legal, rng) for legal in step.legal.values()], axis=1))
