import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdl
from iggp import InputError
from iggp.mdp import StickyAnalysis, analyze, consolidate, from_emulator, load

pytest.importorskip("minigrid")
pytest.importorskip("ale_py")

COLUMNS = "reward_min", "reward_exploration", "reward_optimal", "reward_optimal_probability", "k_min", "epw"


@pytest.mark.parametrize("name", ["atlantis_10_fs30", "MiniGrid-LavaGapS5-v0", "MiniGrid-MultiRoom-N2-S4-v0"])
def test_a_rebuilt_environment_has_its_published_row(reference, name):
    row = pd.read_csv(reference / "bridge/summary_excerpt.csv", index_col=0).loc[name]
    mdp = consolidate(from_emulator(name))
    analysis = analyze(mdp)
    assert [getattr(analysis, column) for column in COLUMNS] == approx(row[list(COLUMNS)].tolist())
    assert analysis.occupancy.min_state_action_occupancy == approx(row["min_state_action_occupancy"])
    assert np.gcd.reduce((mdp.rewards / mdp.source.reward_factor).astype(int), axis=None) == 1
    if "Lava" not in name:  # whose published table holds duplicates
        counts = mdp.num_states + 1, StickyAnalysis(mdp).num_states
        assert counts == (row["num_states_consolidated"], row["sticky_num_states"])


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("MiniGrid-Empty-16x16-DistanceShaped-v0", "repo_empty16_shaped"),
        ("MiniGrid-UnlockPickup-OpenDoorsPickupShaped-v0", "repo_unlockpickup_shaped"),
    ],
)
def test_a_shaped_table_is_the_published_one(reference, name, folder):
    ours, theirs = from_emulator(name), load(reference / "bridge" / folder / "mdp.npz")
    seen, stack = set(), [(0, 0)]
    while stack:
        pair = stack.pop()
        if pair not in seen and pair != (-1, -1):
            seen.add(pair)
            assert min(pair) >= 0 and ours.rewards[pair[0]].tolist() == theirs.rewards[pair[1]].tolist()
            stack += zip(
                ours.transitions[pair[0]].tolist(), theirs.transitions[pair[1]].tolist(), strict=True
            )


def test_lava_can_be_penalised():
    mdp = from_emulator("MiniGrid-LavaGapS5-LavaShaped-v0")
    assert (set(mdp.rewards[mdp.transitions < 0]), mdp.source.base_mdp_name) == (
        {-1, 1},
        "MiniGrid-LavaGapS5-v0",
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("MiniGrid-Nowhere-v0", "cannot make"),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", "moves at random"),
        ("MiniGrid-Unlock-DistanceShaped-v0", "no goal square"),
        ("freeway", "needs a horizon"),
        ("motorway_10", "choose from .*freeway"),
    ],
)
def test_what_has_no_table_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        from_emulator(name)


def test_the_limit_on_states():
    with pytest.raises(gdl.LimitError, match="limit of 10"):
        from_emulator("MiniGrid-Empty-5x5-v0", max_states=10)


def test_skiing_coasts_to_the_finish_after_its_last_step():
    from iggp.mdp.building.emulators.atari import Atari

    ale = Atari("skiing_1", None).ale
    coasting = sum(ale.act(0) for _ in range(201 * 30))
    assert from_emulator("skiing_1_fs30").rewards[0, 0] == coasting < -1000
