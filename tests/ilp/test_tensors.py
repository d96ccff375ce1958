import numpy as np
import pytest

import gdl
import iggp
from iggp.ilp.graphs import Graphs
from iggp.ilp.tensors import Tensors

TASKS = [("tictactoe", "next"), ("tictactoe", "terminal"), ("awkward", "legal"), ("awkward", "next")]


def atoms_in(view, tensors, *example):
    """The atoms whose cells hold a one."""
    return {
        f"{name.rpartition('/')[0]}({', '.join(axis[at] for axis, at in zip(view.axes[name], cell, strict=True))})"
        for name, tensor in tensors.items()
        for cell in np.argwhere(tensor[example])
    }


@pytest.mark.parametrize("one_axis", [False, True])
@pytest.mark.parametrize(("game", "target"), TASKS)
def test_tensors_hold_the_task_and_nothing_else(dataset, game, target, one_axis):
    task = dataset.read(game, target, "train")[:5]
    view = Tensors(task, one_axis=one_axis)
    assert atoms_in(view, view.statics) == set(task.statics) and atoms_in(view, view.masks) == set(task.atoms)
    for example in range(len(task)):
        assert atoms_in(view, view.inputs, example) == task.backgrounds[example]
        assert atoms_in(view, view.labels, example) == task.positives[example]
    assert (view.matrix(view.labels) == task.to_numpy()[1]).all()
    assert Tensors(dataset.read(game, target, "test")[:0], one_axis=one_axis).axes == view.axes


def test_arguments_of_one_type_share_an_axis(board):
    view = Tensors(*board)
    assert view.axes["succ/2"] == (("1", "2", "3"),) * 2 == view.axes["true_on/1"] + view.axes["next_on/1"]
    assert Tensors(board[0]).axes["succ/2"] == (("1", "2"), ("2", "3"))
    assert len({axis for axes in Tensors(*board, one_axis=True).axes.values() for axis in axes}) == 1


@pytest.mark.parametrize(("game", "target"), TASKS)
def test_a_graph_spells_out_its_example(dataset, game, target):
    task = dataset.read(game, target, "train")[:3]
    graphs = Graphs(task)
    assert graphs.node_kinds == Graphs(dataset.read(game, target, "test")).node_kinds
    for graph, (background, positives, _) in zip(graphs, task, strict=True):
        kinds = [graphs.node_kinds[kind] for kind in graph.x.argmax(1)]
        edges = set(zip(*graph.edge_index.tolist(), graph.edge_type.tolist(), strict=True))
        assert {
            (b, a, kind ^ 1) for a, b, kind in edges
        } == edges and graph.edge_type.max() < graphs.edge_kinds
        ends = {(a, kind // 2): kinds[b] for a, b, kind in edges if kind % 2 == 0}
        spelled = {}
        for node, (name, _, arity) in enumerate(kind.rpartition("/") for kind in kinds):
            if name:
                spelled[node] = f"{name}({', '.join(ends[node, 1 + at] for at in range(int(arity)))})"
        assert tuple(spelled[node] for node in np.flatnonzero(graph.mask)) == task.atoms
        assert {spelled[node] for node in np.flatnonzero(graph.y)} == positives
        assert {atom for node, atom in spelled.items() if not graph.mask[node]} == background
        assert {atom for node, atom in spelled.items() if (node, 0) not in ends} == set(task.statics)


def test_what_is_too_large_or_of_the_wrong_shape_is_refused(board):
    task, types = board
    for view in Tensors, Graphs:
        with pytest.raises(gdl.LimitError, match="the limit is 30"):
            view(task, max_cells=30)
        with pytest.raises(iggp.InputError, match=r"expected an iggp\.Task"):
            view("task.dat")
    wide = iggp.Task([f"p({', '.join([str(n)] * 12)})" for n in range(100)], task.backgrounds, task.positives)
    with pytest.raises(gdl.LimitError, match="the largest is p/12"):
        Tensors(wide)
    with pytest.raises(iggp.InputError, match=r"shape \(3, 3\)"):
        Tensors(task, types).matrix({"next_on/1": np.zeros(3)})
    with pytest.raises(iggp.InputError, match="unknown sub-target"):
        Tensors(task, types).matrix({"next_on": np.zeros((3, 3))})
