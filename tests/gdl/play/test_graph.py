from itertools import product

import pytest

import gdl
import iggp
from gdl import NO_GOAL, SEVERAL_GOALS
from tests.gdl.games import BASE, PENNIES


def assert_follows_the_rules(graph, game, indices):
    for index in indices:
        state = graph.state(index)
        assert graph.index(state) == index
        assert graph.terminal[index] == game.is_terminal(state)
        edges = range(graph.offsets[index], graph.offsets[index + 1])
        joints = [
            tuple(moves[rank] for moves, rank in zip(graph.actions, graph.moves[e], strict=True))
            for e in edges
        ]
        assert joints == ([] if game.is_terminal(state) else list(product(*game.legal(state).values())))
        for edge, joint in zip(edges, joints, strict=True):
            assert graph.state(graph.targets[edge]) == game.next(
                state, dict(zip(game.roles, joint, strict=True))
            )


def test_a_small_graph_is_the_game(engine):
    game = gdl.loads(PENNIES, engine=engine)
    graph = game.graph()
    assert (len(graph), len(graph.targets), graph.starts.tolist()) == (13, 42, [0])
    assert_follows_the_rules(graph, game, range(13))
    assert graph.goals.tolist() == [list(game.goals(graph.state(index)).values()) for index in range(13)]


def test_tictactoe_has_its_known_counts():
    graph = iggp.game("tictactoe").graph()
    assert (len(graph), graph.terminal.sum()) == (5478, 958)


def test_a_graph_of_many_batches_and_words():
    game = iggp.game("connect_four:columns=4,rows=4")
    reports = []
    graph = game.graph(progress=lambda done, found: reports.append((done, found)))
    assert len(graph) == 161_029 and reports[-1] == (161_029, 161_029)
    assert_follows_the_rules(graph, game, range(0, len(graph), 997))
    wide = iggp.game("sliding_puzzle")
    assert len(wide.reasoner.propnet().facts) > 64
    with pytest.raises(gdl.LimitError, match="limit of 1,000"):
        wide.graph(max_states=1000)


def test_odd_goals_and_unreachable_states(engine):
    game = gdl.loads(BASE + "(role q) (legal q go) (<= (goal r 0) (true d))", engine=engine)
    graph = game.graph(max_states=2)
    assert graph.goals.tolist() == [[100, NO_GOAL], [SEVERAL_GOALS, NO_GOAL]]
    for facts in ["s", "d"], ["unheard_of"]:
        with pytest.raises(gdl.PlayError, match="cannot reach"):
            graph.index(game.state(facts))
    with pytest.raises(gdl.LimitError):
        game.graph(max_states=1)


def test_more_joint_moves_than_memory_holds_are_refused():
    roles = " ".join(f"(role r{n}) (option {n})" for n in range(20))
    with pytest.raises(gdl.LimitError, match="memory"):
        gdl.loads(f"{BASE} {roles} (<= (legal ?r ?n) (role ?r) (option ?n))").graph()


def test_a_low_limit_on_states_also_bounds_the_joint_moves():
    options = " ".join(f"(option {n})" for n in range(250))
    game = gdl.loads(f"{BASE} (role p) (role q) {options} (<= (legal ?r ?n) (role ?r) (option ?n))")
    with pytest.raises(gdl.LimitError, match="over 10,000,000 joint moves"):
        game.graph(max_states=1000)
