import tracemalloc

import pytest

import gdl
from gdl import memory
from iggp.mdp import analyze, build, save


def bolts(count):
    """Each bolt can be undone once, in any order."""
    return gdl.loads(f"""
        (role fitter) {" ".join(f"(init (tight {bolt}))" for bolt in range(count))}
        (<= (legal fitter (undo ?b)) (true (tight ?b)))
        (<= (next (tight ?b)) (true (tight ?b)) (not (does fitter (undo ?b))))
        (<= held (true (tight ?b))) (<= terminal (not held)) (goal fitter 100)
    """)


def test_building_and_saving_take_at_most_30_bytes_a_pair(tmp_path):
    build(bolts(2))  # which compiles the kernels
    game = bolts(18)
    tracemalloc.start()
    try:
        save(build(game), tmp_path / "bolts.npz")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak / (2**18 * 18) <= 30


def test_what_does_not_fit_is_refused(monkeypatch):
    mdp = build(bolts(12))
    monkeypatch.setattr(memory, "free_bytes", lambda: 500_000)
    with pytest.raises(gdl.LimitError, match="memory"):
        build(bolts(12))
    with pytest.raises(gdl.LimitError, match="free memory"):
        analyze(mdp)
