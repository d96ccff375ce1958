import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from iggp.runtime.errors import InputError
from iggp.runtime.seeds import generator, seed_for
from iggp.studies import runs
from iggp.studies.runs import open_run
from iggp.studies.study import Claim, StudyResults


class Job(NamedTuple):
    seed: int
    trial: int


def draw(job):
    value = generator(job.seed, "draw", job.trial).random()
    return {"draws": [{"trial": np.int64(job.trial), "value": value, "gap": math.nan}]}


JOBS = [Job(0, trial) for trial in range(4)]


def gather(out, todo=JOBS, settings=None, study="s", **options):
    with open_run(study, out, settings or {}, workers=1, **options) as run:
        table = run.gather(draw, todo)["draws"]
        StudyResults({"draws": table}, []).save(run.drafts)
    return table


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_an_interrupted_run_does_only_what_is_left_and_gives_the_same_table(tmp_path):
    whole, told = gather(tmp_path / "whole"), []
    gather(tmp_path / "cut", JOBS[2:])
    resumed = gather(tmp_path / "cut", progress=lambda *count: told.append(count))
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)
    assert told[-1] == (2, 2)
    assert whole.value.tolist() == [draw(job)["draws"][0]["value"] for job in JOBS]


def test_other_settings_are_refused_unless_overwritten(tmp_path):
    gather(tmp_path, settings={"seed": 0, "sizes": (1, 2)})
    gather(tmp_path, settings={"seed": 0, "sizes": (1, 2)})
    with pytest.raises(InputError, match="seed was 0, and is now 1"):
        gather(tmp_path, settings={"seed": 1, "sizes": (1, 2)})
    with pytest.raises(InputError, match='study was "s"'):
        gather(tmp_path, settings={"seed": 0, "sizes": (1, 2)}, study="t")
    (tmp_path / "jobs/notes.json").write_text("mine")
    gather(tmp_path, [Job(1, 0)], {"seed": 1}, overwrite=True)
    assert len([*(tmp_path / "jobs").iterdir()]) == 2
    assert (tmp_path / "jobs/notes.json").read_text() == "mine"


def test_two_studies_never_share_a_folder(tmp_path):
    with open_run("s", tmp_path, {}), pytest.raises(InputError, match="another run is writing"):
        gather(tmp_path)


@pytest.mark.parametrize("part", ["source", "numpy"])
def test_results_of_other_code_are_read_but_not_added_to(tmp_path, monkeypatch, part):
    gather(tmp_path, JOBS[:2])
    before, upgraded = contents(tmp_path), runs._code() | {part: "next"}
    monkeypatch.setattr(runs, "_code", lambda: upgraded)
    with pytest.raises(InputError, match=f"other code .{part} was"):
        gather(tmp_path)
    with pytest.warns(UserWarning, match="other code"):
        assert len(gather(tmp_path, JOBS[:2])) == 2
    assert contents(tmp_path) == before
    told = []
    gather(tmp_path, overwrite=True, progress=lambda *count: told.append(count))
    assert told[-1] == (4, 4)


def test_results_of_other_code_are_read_at_their_own_size(tmp_path, monkeypatch):
    class Size(NamedTuple):
        pairs: tuple[int, ...]
        added_since: int | None = None

    default = Size((5,), 1)
    assert runs.default_size(tmp_path, default, {}) == default
    gather(tmp_path, settings={"pairs": (1, 2)})
    assert runs.default_size(tmp_path, default, {}) == default
    monkeypatch.setattr(runs, "_code", lambda: {"source": "next"})
    assert runs.default_size(tmp_path, default, {}) == Size((1, 2))
    assert runs.default_size(tmp_path, default, {"overwrite": True}) == default


def test_a_newly_installed_library_is_no_change_of_code(tmp_path, monkeypatch):
    gather(tmp_path, JOBS[:2])
    more = runs._code() | {"extra": "1.0"}
    monkeypatch.setattr(runs, "_code", lambda: more)
    assert len(gather(tmp_path)) == 4


def test_a_damaged_job_is_named_and_can_be_done_again(tmp_path):
    gather(tmp_path, JOBS[:1])
    (kept,) = (tmp_path / "jobs").iterdir()
    kept.write_text("{")
    with pytest.raises(InputError, match=f"{kept.name} has been changed"):
        gather(tmp_path, JOBS[:1])
    kept.unlink()
    assert len(gather(tmp_path, JOBS[:1])) == 1


def test_each_purpose_has_its_own_stream():
    assert len({seed_for(0, "a"), seed_for(0, "b"), seed_for(1, "a"), seed_for(0, "a", 0)}) == 4
    assert generator(0, "a", np.int64(1)).random() == generator(0, "a", 1).random()


def test_results_are_saved_as_csv_in_which_text_stays_text(tmp_path):
    table = pd.DataFrame({"move": ["=1+1", "-2", "(a, b)"], "value": [-0.1, 2.0, math.nan]})
    claims = [Claim("a", "b", "c", holds) for holds in (np.True_, False, None)]
    StudyResults({"moves": table}, claims).save(tmp_path)
    assert (tmp_path / "moves.csv").read_text() == 'move,value\n\'=1+1,-0.1\n-2,2\n"(a, b)",\n'
    assert (tmp_path / "claims.csv").read_text().split() == [
        "claim,source,ours,holds",
        "a,b,c,yes",
        "a,b,c,no",
        "a,b,c,undecided",
    ]
