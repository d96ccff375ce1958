"""Vector games against single steps on the interpreter."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
import iggp
from tests.gdl.games import BASE
from tests.gdl.random_games import RandomGame

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GameWarning")

ENDINGS = """
(<= terminal (true done)) (<= (next done) (true (flag 1)) (not (does r noop))) (<= (next (flag 1)) (does q noop))
(<= (goal ?r 70) (role ?r) (true (flag ?r))) (<= (goal ?r 10) (role ?r) (not (true (flag ?r))))
(<= (sees q ?move) (does r ?move) (true (flag ?x))) (<= (sees r ?x) (true (cell ?x ?x)))
"""
DICE = """
(role random) (role p) (side 1) (side 2) (side 3) (legal p wait)
(<= (legal random (roll ?n)) (side ?n) (distinct ?n 2))
(<= (next (shows ?n)) (does random (roll ?n))) (<= terminal (true (shows ?n)))
(<= (goal p 100) (true (shows 3))) (<= (goal p 0) (true (shows 1)))
"""


def random_joint(step, rng):
    return np.stack([gdl.random_actions(legal, rng) for legal in step.legal.values()], axis=1)


def marked(terms, row):
    return tuple(term for term, holds in zip(terms, row, strict=True) if holds)


def follow(game, plain, count, watched, steps, seed):
    """Step a vector at random, with some games left out of each step, and check the `watched` ones on `plain`."""
    env, rng = game.vector(count, max_steps=3), np.random.default_rng(seed)
    step, states, clocks = env.reset(), dict.fromkeys(watched, plain.initial), dict.fromkeys(watched, 0)
    for _ in range(steps):
        actions, moving = random_joint(step, rng), rng.random(count) < 0.8
        step, reached = env.step(actions, where=moving), env.final_observation()
        for index, state in states.items():
            joint = {
                role: env.moves[role][action] for role, action in zip(game.roles, actions[index], strict=True)
            }
            seen = plain.percepts(state, joint) if moving[index] else dict.fromkeys(game.roles, ())
            state = plain.next(state, joint) if moving[index] else state
            clocks[index] += moving[index]
            is_over = plain.is_terminal(state)
            assert env.state(reached[index]) == state
            assert (step.terminated[index], step.truncated[index]) == (
                is_over,
                clocks[index] == 3 and not is_over,
            )
            assert step.rewards[index].tolist() == [plain.goals(state)[role] * is_over for role in game.roles]
            if is_over or clocks[index] == 3:
                state, clocks[index] = plain.initial, 0
            states[index] = state
            assert marked(env.facts, step.observation[index]) == state.facts
            for role in game.roles:
                assert marked(env.moves[role], step.legal[role][index]) == plain.legal(state)[role]
                assert (
                    not step.percepts or marked(env.percepts[role], step.percepts[role][index]) == seen[role]
                )


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(["circuit", "circuit", "interpreter"]))
def test_a_vector_agrees_with_the_interpreter_on_random_games(seed, engine):
    text = RandomGame(random.Random(seed)).text.replace("goal", "aim").replace("terminal", "late") + ENDINGS
    count, watched = (600, [0, 511, 599]) if engine == "circuit" else (2, [0, 1])
    follow(gdl.loads(text, engine=engine), gdl.loads(text, engine="interpreter"), count, watched, 5, seed)


def test_rows_of_several_words_do_not_spill_into_each_other():
    name = "hex:side=9"
    follow(iggp.game(name), iggp.game(name, "interpreter"), 1030, [0, 511, 512, 1029], 3, 0)


def test_chance_moves_by_itself_and_alike_on_both_engines():
    rewards = []
    for engine, actions in ("circuit", [[-7, 0]]), ("interpreter", [[0]]):
        env = gdl.loads(DICE, engine=engine).vector(60, seed=3)
        env.reset()
        wait = env.moves["p"].index("wait")
        rewards.append(env.step(np.tile(actions, (60, 1)) + wait).rewards.tolist())
    assert rewards[0] == rewards[1] and 15 < rewards[0].count([0, 100]) < 45
    assert rewards[0].count([0, 100]) + rewards[0].count([0, 0]) == 60


def test_a_role_named_random_can_be_a_player():
    env = gdl.loads(DICE + "(goal random 5)", chance=False).vector(9)
    env.reset()
    assert env.step([[1, 0]] * 9).rewards.tolist() == [[5, 100]] * 9


@pytest.mark.parametrize(
    ("action", "named"), [(1, r"\(mark 1 1\), is not legal for nought"), (-1, "no action -1")]
)
def test_an_illegal_action_names_the_game_and_the_move_and_moves_nothing(engine, action, named):
    env = iggp.game("tictactoe", engine).vector(3)
    start, mark = env.reset(), env.moves["cross"].index("(mark 2 2)")
    action = env.moves["nought"].index("(mark 1 1)") if action > 0 else action
    with pytest.raises(gdl.PlayError, match=f"tictactoe, game 2: .*{named}"):
        env.step([[mark, 0], [mark, 0], [mark, action]])
    assert (env.step(np.zeros((3, 2), int), where=[False] * 3).observation == start.observation).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(goal r 100)", "", "no goal value for r"),
        ("(goal r 100)", "(goal r 1) (goal r 2)", "several goal values"),
        ("(legal r go) (<= (next d)", "(<= (legal r go) (true s)) (<= (next e)", "r has no legal move"),
    ],
)
def test_a_game_that_goes_wrong_is_an_error(engine, old, new, message):
    env = gdl.loads(BASE.replace(old, new), engine=engine).vector(2)
    env.reset()
    with pytest.raises(gdl.PlayError, match=message):
        env.step([[0], [0]])


def test_bad_arguments_are_refused():
    game = gdl.loads(BASE)
    env = game.vector(2)
    faults = [
        lambda: env.step([[0], [0]]),
        lambda: game.vector(0),
        lambda: env.reset() and env.step([0, 0]),
        lambda: env.step([[0.0], [0.0]]),
        lambda: env.step([[0], [0]], where=[1, 0]),
        lambda: env.set_states([game.state("d")] * 2),
        lambda: env.set_states([game.state("nothing")] * 2),
    ]
    for fault in faults:
        with pytest.raises(gdl.PlayError):
            fault()
    with pytest.raises(gdl.LimitError):
        game.vector(10**13)


def test_every_start_state_is_used():
    rules = "(role r) (legal r go) (next d) (<= terminal (true d)) (goal r 100)"
    env = gdl.loads(rules, starts=[f"(init (at {n}))" for n in range(3)]).vector(1)
    env.reset()
    assert {str(env.state(env.step([[0]]).observation[0])) for _ in range(40)} == {
        "(at 0)",
        "(at 1)",
        "(at 2)",
    }


def test_playouts_begin_from_the_given_states_in_turn(engine):
    game = iggp.game("tictactoe", engine)
    cells = "(cell 1 1 x) (cell 2 1 x) (cell 1 2 o) (cell 2 2 o)"
    states = [
        game.state(f"{cells} (cell 3 1 blank) (control cross)"),
        game.state(f"{cells} (cell 3 2 blank) (control nought)"),
        game.state(f"{cells} (cell 3 2 blank) (cell 3 3 blank) (cell 3 1 x)"),
    ]
    repeats = 400 if engine == "circuit" else 2
    played = game.playouts(3 * repeats, states=states)
    assert played.goals.tolist() == [[100, 0], [0, 100], [100, 0]] * repeats
    assert played.lengths.tolist() == [1, 1, 0] * repeats
    assert game.playouts(1, states=[game.state([*states[0], "strange"])]).goals.tolist() == [[100, 0]]
    with pytest.raises(gdl.PlayError, match="list of one or more states"):
        game.playouts(1, states=states[0])
