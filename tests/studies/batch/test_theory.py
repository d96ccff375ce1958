"""The tabular theory of batch RL, against dense linear solves that share no code with it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from iggp import InputError
from iggp.mdp import END, MDP
from iggp.studies.batch import (
    BCQL,
    CONCURRENT,
    FINAL_BUFFER,
    IMITATION,
    IMPERFECT,
    Batch,
    QLearning,
    collect,
    extrapolation_error,
)
from iggp.studies.batch.tabular import cloned_policy
from iggp.studies.batch.theory import batch_mdp

S, A, GAMMA = 4, 2, 0.8
SEEDS = st.integers(0, 2**32)
EXAMPLE = MDP([[1, END], [END, END]], [[0, 1], [2, -10]])
EXAMPLE_BATCH = Batch.of([(0, 0, 0, 1, False), (0, 1, 1, END, True), (1, 0, 2, END, True)])


def is_batch_constrained(mdp, batch, policy):
    """Return whether the batch holds every pair that a policy of shape (S, A) can reach from the MDP's state 0."""
    played = np.asarray(policy) > 0
    steps = mdp.transition_matrix()[np.flatnonzero(played)].tocoo()
    sources = np.nonzero(played)[0][steps.row]
    links = sparse.csr_array((steps.data, (sources, steps.col)), shape=(mdp.num_states,) * 2)
    reached = breadth_first_order(links, 0, return_predecessors=False)
    return not (played & ~batch.checked(mdp.legal).seen(mdp.legal))[reached].any()


class Dense:
    """p[s, a, s'] and r[s, a, s'], where s' = S is the end."""

    def __init__(self, p, r):
        self.p, self.r = p, r

    @classmethod
    def random(cls, rng, deterministic=False):
        """Probabilities are quarters, so that a small batch can have exactly the true frequencies."""
        draws = 1 if deterministic else 4
        p = rng.multinomial(draws, np.ones(S + 1) / (S + 1), (S, A)) / draws
        return cls(p, rng.normal(size=(S, A, S + 1)))

    def mdp(self):
        return MDP(np.broadcast_to([*range(S), END], self.p.shape), self.r, self.p)

    def batch(self, counts):
        rows = np.repeat(np.argwhere(counts), counts[counts > 0], axis=0)
        return Batch.of((s, a, self.r[s, a, t], END if t == S else t, t == S) for s, a, t in rows)

    def sample(self, rng, pairs, each):
        return rng.multinomial(each, self.p) * pairs[..., None]

    def empirical(self, counts, initial):
        p, r, unseen = counts.astype(float), self.r.copy(), counts.sum(axis=2) == 0
        p[unseen, S], r[unseen, S] = 1, initial
        return Dense(p / p.sum(axis=2, keepdims=True), r)

    def pair_chain(self, policy):
        return np.einsum("sat,tb->satb", self.p[..., :S], policy).reshape(S * A, S * A)

    def accumulate(self, policy, gains):
        return np.linalg.solve(np.eye(S * A) - GAMMA * self.pair_chain(policy), gains.ravel()).reshape(S, A)

    def q(self, policy):
        return self.accumulate(policy, (self.p * self.r).sum(axis=2))

    def occupancy(self, policy):
        chain = np.einsum("sa,sat->st", policy, self.p[..., :S])
        visits = np.linalg.solve(np.eye(S) - GAMMA * chain.T, np.eye(S)[0])
        return visits / visits.sum()

    def best_q(self, allowed=None):
        """The highest values over every deterministic policy that plays allowed pairs where there are any."""
        rows = np.ones((S, A), bool) if allowed is None else allowed
        choices = [np.flatnonzero(row) if row.any() else [0] for row in rows]
        return np.max([self.q(np.eye(A)[list(actions)]) for actions in product(*choices)], axis=0)


def some_pairs(rng):
    pairs = rng.random((S, A)) < 0.7
    pairs[0, rng.integers(A)] = True
    return pairs


def coherent_pairs(world, rng):
    pairs = some_pairs(rng)
    while (dead := world.p[pairs][:, :S].any(axis=0) & ~pairs.any(axis=1)).any():
        pairs[dead, rng.integers(A)] = True
    return pairs


def trained(learner, batch, samples=200_000, **options):
    learner.train(batch, samples, np.random.default_rng(0), **options)
    return learner


def test_q_learning_is_fooled_by_the_worked_example():
    learner = trained(QLearning(EXAMPLE.legal, discount=0.9, initial=5), EXAMPLE_BATCH)
    assert learner.q[0, 0] == pytest.approx(4.5)
    assert learner.policy().tolist() == [[1, 0], [0, 1]]
    error = extrapolation_error(EXAMPLE, EXAMPLE_BATCH, learner.policy(), 0.9, initial=5)
    assert error.pairs == pytest.approx(np.array([[-13.5, 0], [0, -15]]))
    assert error.total == pytest.approx((13.5 + 0.9 * 15) / 1.9)


def test_bcql_is_not_fooled_by_the_worked_example():
    learner = trained(BCQL(EXAMPLE.legal, discount=0.9, initial=5), EXAMPLE_BATCH)
    assert learner.q[0, 0] == pytest.approx(1.8)
    assert learner.policy().tolist() == [[1, 0], [1, 0]]
    assert extrapolation_error(EXAMPLE, EXAMPLE_BATCH, learner.policy(), 0.9, initial=5).total == 0


@given(SEEDS)
def test_the_error_is_the_difference_of_values_and_solves_the_recursion(seed):
    rng = np.random.default_rng(seed)
    world, policy, initial = Dense.random(rng), rng.dirichlet(np.ones(A), S), rng.normal()
    counts = world.sample(rng, some_pairs(rng), 3)
    believed = world.empirical(counts, initial)
    later = np.append((policy * believed.q(policy)).sum(axis=1), 0)
    mismatch = world.p * (world.r + GAMMA * later) - believed.p * (believed.r + GAMMA * later)
    error = extrapolation_error(world.mdp(), world.batch(counts), policy, GAMMA, initial=initial)
    assert error.pairs == pytest.approx(world.q(policy) - believed.q(policy), abs=1e-10)
    assert error.pairs == pytest.approx(world.accumulate(policy, mismatch.sum(axis=2)), abs=1e-10)
    assert error.total == pytest.approx(world.occupancy(policy) @ (policy * abs(error.pairs)).sum(axis=1))


@given(SEEDS)
def test_lemma_1_there_is_no_error_just_when_the_reachable_frequencies_are_true(seed):
    rng = np.random.default_rng(seed)
    world, policy = Dense.random(rng), np.eye(A)[rng.integers(A, size=S)]
    counts = np.where(rng.random((S, A, 1)) < 0.7, (4 * world.p).astype(int), rng.multinomial(4, world.p))
    reachable = policy * world.occupancy(policy)[:, None] > 1e-12
    error = extrapolation_error(world.mdp(), world.batch(counts), policy, GAMMA)
    assert (error.total < 1e-10) == (counts == 4 * world.p)[reachable].all()


@given(SEEDS)
def test_theorem_2_a_deterministic_mdp_has_no_error_just_for_constrained_policies(seed):
    rng = np.random.default_rng(seed)
    world, policy = Dense.random(rng, deterministic=True), np.eye(A)[rng.integers(A, size=S)]
    pairs = some_pairs(rng)
    batch, reachable = (
        world.batch(world.sample(rng, pairs, 1)),
        policy * world.occupancy(policy)[:, None] > 1e-12,
    )
    assert is_batch_constrained(world.mdp(), batch, policy) == pairs[reachable].all()
    assert (extrapolation_error(world.mdp(), batch, policy, GAMMA).total < 1e-10) == pairs[reachable].all()


@settings(max_examples=10)
@given(SEEDS)
def test_theorem_1_q_learning_finds_the_optimum_of_the_batch_mdp(seed):
    rng = np.random.default_rng(seed)
    world = Dense.random(rng)
    counts = world.sample(rng, some_pairs(rng), 3)
    learner = trained(
        QLearning(np.ones((S, A), bool), discount=GAMMA, initial=3), world.batch(counts), 2_000_000
    )
    assert learner.q == pytest.approx(world.empirical(counts, 3).best_q(), abs=0.1)


@settings(max_examples=10)
@given(SEEDS)
def test_theorem_3_bcql_finds_the_optimum_given_every_pair(seed):
    world = Dense.random(np.random.default_rng(seed))
    learner = trained(
        BCQL(np.ones((S, A), bool), discount=GAMMA), world.batch((4 * world.p).astype(int)), 2_000_000
    )
    assert learner.q == pytest.approx(world.best_q(), abs=0.1)


@given(SEEDS)
def test_theorem_4_bcql_finds_the_best_constrained_policy(seed):
    rng = np.random.default_rng(seed)
    world = Dense.random(rng, deterministic=True)
    pairs = coherent_pairs(world, rng)
    batch, held = world.batch(world.sample(rng, pairs, 1)), pairs.any(axis=1)
    learner = trained(BCQL(np.ones((S, A), bool), discount=GAMMA, initial=50), batch, 10_000, decay=0)
    assert batch.coherent
    assert learner.q[pairs] == pytest.approx(world.best_q(pairs)[pairs], abs=1e-9)
    assert is_batch_constrained(world.mdp(), batch, learner.policy())
    behaviour = cloned_policy(learner.legal, batch)
    ours, theirs = ((policy * world.q(policy)).sum(axis=1) for policy in (learner.policy(), behaviour))
    assert (ours >= theirs - 1e-9)[held].all()


def test_the_tabular_clone_takes_the_most_frequent_action():
    batch = Batch.of([(0, action, 0, END, True) for action in (0, 1, 1)])
    assert cloned_policy(EXAMPLE.legal, batch).tolist() == [[0, 1], [0.5, 0.5]]


def test_an_incoherent_batch_leads_to_the_pessimistic_value():
    batch = Batch.of([(0, 0, 0, 1, False), (0, 1, -1, END, True)])
    assert not batch.coherent
    assert trained(BCQL(EXAMPLE.legal, discount=0.9, pessimistic=-3), batch).q[0, 0] == pytest.approx(-2.7)
    learner = trained(BCQL(EXAMPLE.legal, discount=0.9), batch)
    assert learner.q[0, 0] == pytest.approx(-9)
    assert learner.policy().tolist() == [[0, 1], [0.5, 0.5]]


def test_copies_of_an_action_stay_copies_and_are_never_chosen():
    mdp = MDP([[1, 1], [END, END]], [[0, 0], [1, 2]], legal_counts=[1, 2])
    batch = Batch.of([(0, 0, 0, 1, False), (1, 0, 1, END, True)])
    assert batch_mdp(mdp, batch, initial=7).expected_rewards.tolist() == [[0, 0], [1, 7]]
    assert trained(QLearning(mdp.legal, initial=7), batch).policy().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ((2, 0, 0, END, True), "states"),
        ((0, 2, 0, END, True), "actions"),
        ((0, 0, np.nan, END, True), "rewards"),
        ((0, 0, 0, 5, False), "next_states"),
        ((0, 0, 0, np.nan, False), "next_states"),
        ((0, 0.5, 0, END, True), "actions"),
        ((0, 0, 0, END, True, False), "row 0 has 6 parts"),
        ((1, 1, 0, END, True), "not legal"),
    ],
)
def test_a_batch_that_does_not_fit_the_table_is_refused(step, message):
    with pytest.raises(InputError, match=message):
        trained(QLearning(np.array([[1, 1], [1, 0]], bool)), Batch.of([step]))


def test_a_batch_may_come_from_a_csv_file_or_a_replay_buffer(tmp_path):
    rows = [(0, 0, 0, 1, False), (0, 1, 1, None, True), (1, 0, 2, None, True)]
    pd.DataFrame(rows).to_csv(tmp_path / "batch.csv", index=False)
    table = pd.read_csv(tmp_path / "batch.csv")
    buffer = Batch._make(table.to_numpy(np.float32).T[:, :, None])
    for batch in Batch.of(rows), Batch.of(table), buffer:
        columns = [column.tolist() for column in batch.checked(EXAMPLE.legal)]
        assert columns == [[0, 0, 1], [0, 1, 0], [0, 1, 2], [1, END, END], [False, True, True]]


@pytest.mark.parametrize(
    ("regime", "mistakes"), [(IMITATION, 0), (IMPERFECT, 0.15), (CONCURRENT, 0.05), (FINAL_BUFFER, 0.25)]
)
def test_each_regime_explores_as_it_says(regime, mistakes):
    mdp = MDP([[[END, END], [END, END]]], [[[0, 0], [4, 8]]], [[[0.5, 0.5], [0.75, 0.25]]])
    batch = collect(mdp, regime, 20_000, np.random.default_rng(1))
    assert (batch.actions == 0).mean() == pytest.approx(mistakes, abs=0.01)
    assert batch.rewards[batch.actions == 1].mean() == pytest.approx(5, abs=0.1)


def test_a_collected_batch_holds_whole_episodes_unless_they_never_end():
    assert collect(EXAMPLE, IMITATION, 3, np.random.default_rng(0)).states.tolist() == [0, 1, 0, 1]
    endless = collect(MDP([[0]], [[1]]), IMITATION, 3, np.random.default_rng(0), discount=0.9)
    assert len(endless.states) == 1000 and not endless.terminals.any()
