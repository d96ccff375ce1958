"""A trained policy as a player."""

import zlib

import numpy as np
import pytest

import gdl
import iggp

pytest.importorskip("gymnasium")
pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")


def first_legal(batch):
    return batch["action_mask"].argmax(axis=1)


class Recorder:
    """A policy whose move depends on every bit of the observation. It keeps what it is shown."""

    def __init__(self):
        self.shown = set()

    def __call__(self, batch):
        rows = [
            tuple(batch[key][row].tobytes() for key in sorted(batch))
            for row in range(len(first_legal(batch)))
        ]
        self.shown.update(rows)
        legal = map(np.flatnonzero, batch["action_mask"])
        return np.array(
            [own[zlib.crc32(b"".join(row)) % len(own)] for own, row in zip(legal, rows, strict=True)]
        )


@pytest.mark.parametrize(
    ("name", "observe"),
    [
        ("nim:heaps=2,largest=3", "facts"),
        ("mnk:columns=3,rows=2,k=3", "planes"),
        ("kuhn_poker", "facts"),
        ("bulls_and_cows:digits=3,guesses=3", "facts"),
    ],
)
def test_a_policy_is_shown_in_a_match_just_what_its_environment_shows(name, observe):
    game, in_training, in_match = iggp.game(name), Recorder(), Recorder()
    roles = [role for role in game.roles if role != game.chance]
    env = iggp.mdp.GameVectorEnv(name, 400, role=roles, observe=observe)
    seen, _ = env.reset(seed=0)
    for _ in range(8):
        seen, *_ = env.step(in_training(seen))
    iggp.match(game, [env.as_player(in_match), "random"][: len(roles)], games=400)
    assert in_match.shown == in_training.shown and len(in_match.shown) > 3


@pytest.mark.parametrize("name", ["nim:heaps=2,largest=3", "kuhn_poker"])
def test_a_policy_is_shown_the_same_as_the_opponent_of_an_mdp(name):
    game, in_mdp, in_match = iggp.game(name), Recorder(), Recorder()
    first, second = (role for role in game.roles if role != game.chance)
    env = iggp.mdp.GameVectorEnv(game, 1, role=first)
    iggp.mdp.build(game, second, env.as_player(in_mdp))
    iggp.match(game, [env.as_player(in_match), "random"], games=300, swap_roles=False)
    assert in_mdp.shown == in_match.shown


def test_a_policy_is_the_opponent_of_an_environment():
    opponent = iggp.mdp.GameVectorEnv("tictactoe", 1).as_player(first_legal)
    env = iggp.mdp.GameVectorEnv("tictactoe", 2, role="nought", opponent=opponent)
    for row in env.reset(seed=0)[0]["observation"]:
        assert "(cell 1 1 x)" in np.compress(row, env.facts)


def test_another_role_another_game_and_bad_actions_are_refused():
    env = iggp.mdp.GameVectorEnv("tictactoe", 1)
    with pytest.raises(iggp.InputError, match=r"only cross, and not nought.*swap_roles"):
        iggp.match("tictactoe", [env.as_player(first_legal), "random"])
    with pytest.raises(iggp.InputError, match="other facts or moves"):
        iggp.match("nim", [env.as_player(first_legal), "random"])
    for action, message in (0, "not legal"), (-1, "not legal"), (99, "not legal"), (0.5, "integers"):
        stubborn = env.as_player(lambda batch, action=action: np.full(len(batch["observation"]), action))
        with pytest.raises(gdl.PlayError, match=message):
            iggp.match("tictactoe", [stubborn, "random"], games=1)


def test_a_saved_model_plays_a_match_on_the_command_line(cli, tmp_path):
    contrib = pytest.importorskip("sb3_contrib")
    model = contrib.MaskablePPO("MultiInputPolicy", iggp.mdp.GameVecEnv("tictactoe", 4), n_steps=16, seed=0)
    model.save(tmp_path / "agent.zip")
    (tmp_path / "saved_agent.py").write_text(
        "import iggp, sb3_contrib\n"
        f"model = sb3_contrib.MaskablePPO.load({str(tmp_path / 'agent.zip')!r})\n"
        "agent = iggp.mdp.GameVecEnv('tictactoe', 1).as_player(model, name='mine')\n"
    )
    players = f"python:{tmp_path / 'saved_agent.py'}:agent", "random"
    status, out, _ = cli("match", "tictactoe", "--player", *players, "--games", 4, "--no-swap-roles")
    assert status == 0 and "mine" in out
    with pytest.raises(iggp.InputError, match="as_player"):
        iggp.player(model)
    with pytest.raises(iggp.InputError, match="the model observes"):
        iggp.mdp.GameVecEnv("tictactoe", 1, opponent="self").as_player(model)
    assert not iggp.mdp.GameVecEnv("tictactoe", 1).as_player(model, deterministic=False).is_repeatable
