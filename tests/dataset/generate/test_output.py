import itertools
import shutil
from pathlib import Path

import pytest

import gdl
import iggp
from iggp.dataset.generate import generation
from iggp.dataset.generate.output import claim


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_rerun_makes_only_what_is_missing(counter, out, monkeypatch):
    iggp.generate([counter, "nim"], out, workers=1)
    whole, made, draft = snapshot(out), [], generation.draft
    monkeypatch.setattr(generation, "draft", lambda job: made.append(job.source.name) or draft(job))
    (out / "data/test/nim_goal_test.dat").unlink()
    (out / ".iggp-generate-0123456789abcdef").mkdir()
    iggp.generate([counter, "nim"], out, workers=1)
    assert made == ["nim"]
    assert snapshot(out) == whole


@pytest.mark.parametrize("renames", [3, 14, 15, 22, 26])
def test_an_interrupted_overwrite_never_mixes_two_runs(counter, out, tmp_path, monkeypatch, renames):
    iggp.generate(counter, tmp_path / "new", seed=1)
    iggp.generate(counter, out)
    old, new, calls, replace = snapshot(out), snapshot(tmp_path / "new"), itertools.count(), Path.replace

    def interrupt(path, target):
        if next(calls) == renames:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt)
        iggp.generate(counter, out, seed=1, overwrite=True)
    left = {path: data for path, data in snapshot(out).items() if ".json" not in path.suffix}
    assert left.items() <= old.items() or left.items() <= new.items()
    iggp.generate(counter, out, seed=1, overwrite=True)
    assert snapshot(out) == new


def append(path):
    path.write_text(path.read_text() + "\n")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda out: None, {"seed": 1}, "other settings"),
        (lambda out: append(out.parent / "counter.gdl"), {}, "other rules"),
        (lambda out: append(out / "types/counter.typ"), {}, "has been changed"),
    ],
)
def test_other_results_are_replaced_only_on_request(counter, out, tmp_path, change, options, message):
    iggp.generate(counter, out)
    change(out)
    before = snapshot(out)
    with pytest.raises(iggp.InputError, match=message):
        iggp.generate(counter, out, **options)
    assert snapshot(out) == before
    iggp.generate(counter, out, overwrite=True, **options)
    iggp.generate(counter, tmp_path / "fresh", **options)
    assert snapshot(out) == snapshot(tmp_path / "fresh")


def test_a_failed_overwrite_loses_nothing(counter, out):
    iggp.generate(counter, out)
    before = snapshot(out)
    with pytest.raises(gdl.RulesError):
        iggp.generate(iggp.Source("counter", "(role"), out, overwrite=True)
    assert snapshot(out) == before


def test_a_users_own_rules_in_the_folder(counter, out):
    (out / "games").mkdir(parents=True)
    (out / "games/counter.gdl").write_text("; mine")
    with pytest.raises(iggp.InputError, match="in the way"):
        iggp.generate(counter, out)
    assert (out / "games/counter.gdl").read_text() == "; mine"
    assert iggp.generate(shutil.copy(counter, out / "games"), out).games == ["counter"]


def test_a_second_run_on_one_folder_is_refused(counter, out):
    with claim(out, overwrite=False) as first:
        drafts = first.drafts
        with pytest.raises(iggp.InputError, match="another run"):
            iggp.generate(counter, out)
        assert drafts.is_dir()
    assert iggp.generate(counter, out).games == ["counter"]
