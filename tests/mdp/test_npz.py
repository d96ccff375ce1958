import numpy as np
import pytest

from iggp import InputError
from iggp.mdp import analyze, load, npz, save
from tests.mdp.examples import random_mdp

GOOD = {"transitions": np.array([[1, -1], [-1, -1]]), "rewards": np.float32([[0, 1], [2, 3]])}


@pytest.mark.parametrize("branches", [1, 3])
def test_a_saved_mdp_comes_back(tmp_path, branches):
    mdp = random_mdp(0, outcomes=branches, copies=True)
    save(mdp, tmp_path / "a.npz")
    loaded = load(tmp_path / "a.npz")
    assert all(map(np.array_equal, (*loaded.outcomes, loaded.legal), (*mdp.outcomes, mdp.legal)))
    assert (loaded.horizon, load(tmp_path / "a.npz", 9).horizon) == (4, 9)
    save(loaded, tmp_path / "b.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_only_a_deterministic_mdp_uses_the_names_that_bridge_reads(tmp_path):
    save(random_mdp(0), tmp_path / "a.npz")
    save(random_mdp(0, outcomes=2), tmp_path / "b.npz")
    with np.load(tmp_path / "a.npz") as plain, np.load(tmp_path / "b.npz") as stochastic:
        assert (plain["transitions"].dtype, plain["rewards"].dtype) == (np.int64, np.float32)
        assert not {"transitions", "rewards"} & set(stochastic)


def test_order_and_width_do_not_matter(tmp_path):
    transitions = np.asfortranarray(GOOD["transitions"].astype(">i2"))
    np.savez(tmp_path / "a.npz", transitions=transitions, rewards=np.asfortranarray([[0, 1], [2, 3]]))
    mdp = load(tmp_path / "a.npz")
    assert (mdp.transitions.tolist(), mdp.rewards.tolist()) == ([[1, -1], [-1, -1]], [[0, 1], [2, 3]])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rewards": np.zeros((2, 3))}, r"rewards has shape \(2, 3\), but must have shape \(2, 2\)"),
        ({"transitions": np.zeros(4, int)}, r"transitions has shape \(4,\)"),
        ({"transitions": np.zeros((0, 2), int)}, r"transitions has shape \(0, 2\)"),
        ({"transitions": np.array([[1, 2], [0, 0]])}, r"transitions\[0, 1\] is 2, out of the range -1 to 1"),
        ({"transitions": np.array([[1, 0], [-2, 0]])}, r"transitions\[1, 0\] is -2"),
        ({"transitions": np.array([[2**32, 0], [0, 0]])}, "out of the range"),
        ({"transitions": np.zeros((2, 2))}, "must hold integers"),
        ({"rewards": np.array([[0, 0], [np.nan, 0]])}, r"rewards\[1, 0\] is nan"),
        ({"rewards": np.array([[0, None], [0, 0]])}, "rewards: it is an object array"),
        ({"rewards": None}, "no array named 'rewards'"),
        ({"horizon": np.array(0)}, "horizon is 0"),
        ({"horizon": np.array(2.5)}, "horizon cannot have dtype float64"),
        ({"legal_counts": np.array([1, 2])}, "action 1 is a copy in some state, but it differs"),
        ({"screens": np.zeros((1, 2, 2, 3), np.uint8), "screen_mapping": np.array([0, 1])}, "screen_mapping"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, changes, cause):
    np.savez(tmp_path / "bad.npz", **{k: v for k, v in (GOOD | changes).items() if v is not None})
    with pytest.raises(InputError, match=f"bad.npz: .*{cause}"):
        load(tmp_path / "bad.npz")


def test_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    save(random_mdp(0), path)
    whole = path.read_bytes()
    for damaged in (b"", b"text", whole[:200], whole[:80] + bytes(20) + whole[100:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"a\.npz"):
            load(path)


def test_a_file_is_analysed_by_its_path(tmp_path):
    np.savez(tmp_path / "a.npz", **GOOD, horizon=2)
    assert analyze(tmp_path / "a.npz").reward_optimal == 3


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", **GOOD, format_version=99)
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        load(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["seeded", "random"])
def test_a_file_from_before_formats_had_versions_opens_whole(reference, tmp_path, name):
    path = reference / f"released/490a2f4/{name}.npz"
    save(load(path), tmp_path / "again.npz")
    assert npz.is_ours(path) and load(path).source.opponent is None
    with np.load(path) as old, np.load(tmp_path / "again.npz") as new:
        np.testing.assert_equal(dict(new), dict(old) | {"format_version": 1})


def test_an_exploration_policy_must_be_a_single_array(tmp_path):
    np.savez(tmp_path / "policy.npz", np.ones((1, 2, 1)))
    with pytest.raises(InputError, match=r"policy\.npz: not a \.npy file"):
        npz.load_policy(tmp_path / "policy.npz")
