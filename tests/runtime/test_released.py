"""What version 0.1.0 stored opens whole, and can be added to."""

import shutil

import pandas as pd
import pytest

import iggp
from iggp.mdp.agents.learning import Effort
from iggp.mdp.runs.batch import MDPFiles
from iggp.runtime import files
from iggp.studies import learned_game
from iggp.studies.runs import open_run


@pytest.fixture
def old(reference, tmp_path):
    source = reference / "released/490a2f4"
    for path in filter(lambda path: path.is_file(), source.rglob("*")):
        files.write(tmp_path / path.relative_to(source), path.read_bytes())
    return tmp_path


def changed(before, after):
    return {name for name in before if before[name] != after.get(name, "gone")}


def test_a_dataset(old, snapshot):
    dataset, before = iggp.Dataset(old / "dataset"), snapshot(old)
    assert len([dataset.read(*file) for file in dataset.files]) == 24
    options = {"sampler": "uniform", "max_steps": 100, "episodes": 30, "workers": 1}
    more = iggp.generate(["nim", "chomp"], dataset.folder, **options)
    assert more.games == list(more.manifest) == ["chomp", "nim", "tictactoe"]
    assert changed(before, snapshot(old)) == {"dataset/manifest.json"}
    iggp.generate("nim", dataset.folder, seed=1, overwrite=True, **options)
    assert "dataset/data/train/nim_next_train.dat" in changed(before, snapshot(old))


def test_a_run(old, snapshot):
    before, stored = snapshot(old), pd.read_csv(old / "results/results.csv")
    table = iggp.evaluate(old / "dataset", ["mean", "inertia"], old / "results", workers=1)
    assert len(table) == len(stored) + 8
    columns = ["learner", "game", "target", "tp", "fn", "tn", "fp"]
    assert table[columns][: len(stored)].to_numpy().tolist() == stored[columns].to_numpy().tolist()
    assert changed(before, snapshot(old)) == {"results/results.csv", "results/run.json"}
    plan = iggp.Plan(tasks=["nim_goal"])
    iggp.evaluate(old / "dataset", "mean", old / "results", plan, overwrite=True, workers=1)
    assert [path.name for path in (old / "results/jobs/mean").iterdir()] == ["nim_goal"]


def test_a_run_is_given_rounds(old, monkeypatch):
    stored = pd.read_csv(old / "results/results.csv")
    plan = iggp.Plan(games="nim", timeout=5.0, rounds=2)
    with pytest.raises(
        iggp.InputError, match="builtin with version"
    ):  # two learners' results are never mixed
        iggp.evaluate(old / "dataset", "builtin", old / "results", plan, workers=1)
    monkeypatch.setattr("iggp.ilp.learners.builtin.adapter.VERSION", "iggp learner 608ce738f5ec")
    table = iggp.evaluate(old / "dataset", "builtin", old / "results", plan, workers=1)
    columns = ["learner", "game", "target", "tp", "fn", "tn", "fp", "cpu_seconds"]
    assert table[columns].to_numpy().tolist() == stored[columns].to_numpy().tolist()
    assert table.rounds.count() == 4 and table.rounds.max() == 2


OLD_REPORT = {
    "report.html": '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>IGGP results</title>\n',
    "tables/summary.csv": "entry,target,which,tasks,seeds,jobs,unscored_jobs,accuracy\n",
    "tables/summary.tex": (
        "\\begin{tabular}{lr}\n\\toprule\nlearner & solved \\\\\n\\midrule\nold & 1 \\\\\n"
        "\\bottomrule\n\\end{tabular}\n"
    ),
}


def test_a_report_replaces_one_that_has_no_journal_but_not_a_table_added_to_it(old, snapshot):
    for name, text in (OLD_REPORT | {"tables/tasks.tex": "\\caption{Mine}"}).items():
        files.write(old / "results" / name, text)
    before = snapshot(old)
    with pytest.raises(iggp.InputError, match=r"tasks\.tex is in the way"):
        iggp.write_report(old / "results")
    assert snapshot(old) == before
    (old / "results/tables/tasks.tex").unlink()
    iggp.write_report(old / "results")
    assert all("builtin" in (old / "results" / name).read_text() for name in OLD_REPORT)


def test_an_export(old, snapshot):
    before, options = snapshot(old), {"selection": iggp.Selection(tasks=["nim_goal"]), "workers": 1}
    assert len(iggp.export(old / "dataset", "popper", old / "exported", **options)) == 3
    assert changed(before, snapshot(old)) == {"exported/export.json"}
    iggp.export(old / "dataset", "aleph", old / "exported", overwrite=True, **options)
    assert not [*old.glob("exported/*/nim/terminal"), *old.rglob("bias.pl")]


def test_mdps_and_their_analyses(old, snapshot):
    before, stored = snapshot(old), pd.read_csv(old / "analyses/summary.csv")
    third = shutil.copy(old / "seeded.npz", old / "third.npz")
    MDPFiles([third], out=old / "analyses", workers=1).analyze()
    MDPFiles([old / "seeded.npz", old / "random.npz"], out=old / "analyses", workers=1).learn(
        ["sqirl"], Effort(budget=500, runs=1)
    )
    pd.testing.assert_frame_equal(pd.read_csv(old / "analyses/summary.csv")[stored.columns][:2], stored)
    assert len(pd.read_csv(old / "analyses/learning.csv")) == 3
    assert changed(before, snapshot(old)) == {f"analyses/{n}.csv" for n in ("summary", "bounds", "learning")}


def test_a_study(old, snapshot):
    out, before = old / "study", snapshot(old)
    (out / "tasks.csv").unlink()
    with pytest.warns(UserWarning, match="other code"):
        results = learned_game.run(out, game="twenty_one", workers=1)
    assert (len(results.tables["rules"]), len(results.tables["models"])) == (21, 4)
    assert not changed(before, snapshot(old))
    next(out.glob("jobs/mutate-*")).unlink()
    with pytest.raises(iggp.InputError, match="not mixed"):
        learned_game.run(out, game="twenty_one", workers=1)


def test_a_study_is_overwritten_down_to_its_last_file(old):
    (old / "study/games/mine.gdl").write_text("mine")
    (old / "study/summary.csv").write_text("mine")
    with open_run("other", old / "study", {}, overwrite=True):
        left = {path.name for path in (old / "study").rglob("[!.]*")}
    assert left == {"settings.json", "games", "mine.gdl", "summary.csv"}
