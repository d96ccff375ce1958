import pytest

import gdl
import iggp
from gdl.engines import interpreter

# `code` has 10^9 atoms, and `repeated` could have as many but has ten. `openable` is small, but reads `code`.
SAFE = f"""(role r) (init (dial 0)) {" ".join(f"(digit {n})" for n in range(10))}
(<= (code ?a ?b ?c ?d ?e ?f ?g ?h ?i) {" ".join(f"(digit ?{name})" for name in "abcdefghi")} (distinct ?a 4))
(<= (repeated ?a ?a ?a ?a ?a ?a ?a ?a ?a) (digit ?a))
(<= (openable ?a) (digit ?a) (code ?a ?a ?a ?a ?a ?a ?a ?a ?a))
(<= (legal r (turn ?n)) (digit ?n)) (<= (next (dial ?n)) (does r (turn ?n)))
(<= terminal (true (dial ?n)) (not (code ?n 1 2 3 4 5 6 7 8))) (goal r 100)"""


def test_a_static_relation_that_is_too_large_to_list_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter, "LISTED_BYTES", 100_000)
    with pytest.warns(gdl.GameWarning, match="leave out code/9, as too large"):
        options = {"sampler": "uniform", "max_steps": 100, "episodes": 10, "split_by": "example"}
        dataset = iggp.generate(
            iggp.Source("safe", SAFE), tmp_path, engine="interpreter", workers=1, **options
        )
    tasks = [dataset.read("safe", "terminal", split) for split in ("train", "validate", "test")]
    assert [atom.name for atom in tasks[0].statics] == [
        *["digit"] * 10,
        *["openable"] * 9,
        *["repeated"] * 10,
        "role",
    ]
    triples = [triple for task in tasks for triple in task]
    assert {("true_dial(4)" in t.background, bool(t.positives)) for t in triples} == {
        (True, True),
        (False, False),
    }
