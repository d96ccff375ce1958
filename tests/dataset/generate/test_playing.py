"""Datasets whose episodes a player plays."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp
from iggp.dataset.generate.playing import play_with
from iggp.dataset.generate.redrawing import redraw
from iggp.dataset.generate.sampling import Settings
from iggp.dataset.layout import SPLITS

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")

# The state spells out the moves so far.
PATH = """(role r) (role random) (init (time 0)) (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5)
(legal r left) (legal r right) (legal random toss) (goal r 100) (<= terminal (true (time 5)))
(<= (next (went ?t ?m)) (does r ?m) (true (time ?t))) (<= (next (went ?t ?m)) (true (went ?t ?m)))
(<= (next (time ?u)) (true (time ?t)) (succ ?t ?u))"""
QUICK = {"episodes": 10, "sampler": "uniform", "workers": 1}
load = cache(gdl.loads)


def always_left(game, state, role):
    return "left"


def play(rules, seed=0, **options):
    return play_with(load(rules), always_left, Settings(**options), np.random.default_rng(seed))


def final_goals(dataset, game):
    goals, ends = (
        [t for split in SPLITS for t in dataset.read(game, target, split)] for target in ("goal", "terminal")
    )
    return [
        {atom.args[1] for atom in goal.positives}
        for goal, end in zip(goals, ends, strict=True)
        if end.positives
    ]


@settings(max_examples=20)
@given(st.integers(1, 6), st.integers(0, 1000))
def test_a_player_that_never_varies_still_gives_different_episodes(count, seed):
    sample, unfinished = play(PATH, seed, episodes=count)
    ends = [
        [fact.args[1] for fact in state if fact.name == "went"]
        for state in sample.states
        if "(time 5)" in state
    ]
    assert ends[0] == ["left"] * 5 and count - 1 <= len(ends) <= count and unfinished == (0, 0)


def test_episodes_that_are_cut_short_stuck_or_circling_are_counted():
    assert play(PATH, episodes=3, max_steps=2)[1] == (3, 0)
    assert play(PATH.replace("(legal random toss)", "(<= (legal random toss) (true (time 0)))"), episodes=3)[
        1
    ] == (0, 3)
    assert play(PATH.replace("(succ 1 2)", "(succ 1 0)"), episodes=1)[1] == (1, 0)


def test_perfect_play_draws_and_the_covering_sampler_adds_the_wins(tmp_path):
    played = iggp.generate("tictactoe", tmp_path / "played", player="minimax", **QUICK)
    assert played.manifest["tictactoe"].settings["player"] == "minimax"
    ends = final_goals(played, "tictactoe")
    assert len(ends) > 3 and all(values == {"50"} for values in ends)
    covered = iggp.generate("tictactoe", tmp_path / "covered", player="minimax", episodes=10, workers=1)
    assert {"0", "100"} in final_goals(covered, "tictactoe")
    assert iggp.audit(covered, workers=1).totals["mislabelled"] == 0


def test_the_seed_decides_what_tree_search_plays(tmp_path, cli):
    options = "--player", "mcts:simulations=10", "--episodes", 5, "--sampler", "uniform", "--jobs", 1
    assert cli("generate", "pig", *options, "--out", tmp_path / "d")[0] == 0
    dataset = iggp.Dataset(tmp_path / "d")
    same, other = (redraw(dataset, "pig", seed, tmp_path / str(seed)).checksum() for seed in (0, 1))
    assert same == dataset.checksum() != other


@pytest.mark.parametrize(
    ("game", "player", "message"),
    [
        ("nim", "mcts:seconds=1", "limited by time"),
        ("nim", "best", "unknown player"),
        ("kuhn_poker", "mcts", "hidden"),
    ],
)
def test_players_that_are_refused(tmp_path, game, player, message):
    with pytest.raises(iggp.InputError, match=message):
        iggp.generate(game, tmp_path, player=player, **QUICK)


def test_a_function_knows_only_what_its_role_does_and_is_not_trusted_to_stay_the_same(tmp_path):
    def generate(place, **options):
        def choose(game, known, role):
            assert not isinstance(known, gdl.State)
            return known.legal[place]

        return iggp.generate("kuhn_poker", tmp_path / "d", player=choose, **QUICK, **options)

    first = generate(0).checksum()
    with pytest.raises(iggp.InputError, match="moved otherwise"):
        generate(1)
    assert generate(0).checksum() == first != generate(1, overwrite=True).checksum()
    with pytest.raises(iggp.InputError, match="never run"):
        redraw(iggp.Dataset(tmp_path / "d"), "kuhn_poker", 1, tmp_path / "e")


def test_the_records_of_a_match_make_a_dataset(tmp_path):
    records = [iggp.match(name, ["random"] * 2, games=2).records for name in ("hex:side=3", "kuhn_poker")]
    iggp.write_matches([*records[0], *records[1]], path := tmp_path / "played.jsonl")
    ruled = iggp.generate(["hex:side=3", "kuhn_poker"], tmp_path / "ruled", matches=path, workers=1)
    assert ruled.games == ["hex_3", "kuhn_poker"]
    assert ("kuhn_poker", "sees") in iggp.generate([], tmp_path / "observed", matches=path, workers=1).tasks
