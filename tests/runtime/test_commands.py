"""Every command that has `--out`, among someone else's files."""

import json
import shutil

import pytest
import typer

import iggp
from iggp.cli import app
from iggp.mdp.agents.learning import Effort
from iggp.mdp.runs.batch import MDPFiles
from iggp.mdp.runs.results import opened
from iggp.runtime import files
from tests.mdp.examples import random_mdp

DATA = {"sampler": "uniform", "max_steps": 100, "episodes": 8, "workers": 1}
GENERATE = "nim --sampler uniform --max-steps 100 --episodes 8"

# Each command's arguments, and a name of the file that it writes if --out is no folder.
COMMANDS = {
    "generate": (GENERATE, None),
    "triples": ("{inputs}/dataset/data/train/nim_goal_train.dat", "out.jsonl"),
    "export": ("{inputs}/dataset --to popper --task nim_terminal", None),
    "evaluate": ("{inputs}/dataset --learner mean --task nim_terminal", None),
    "prompts": ("{inputs}/dataset --task nim_terminal", "out.jsonl"),
    "grade": ("{inputs}/prompts.jsonl {inputs}/prompts.jsonl --field question", "results.csv"),
    "learn": ("{inputs}/dataset --game nim --timeout 0.1", "out.gdl"),
    "report": ("{inputs}/run", None),
    "mdp build": ("nim --opponent first", "out.npz"),
    "mdp analyze": ("{inputs}/maze.npz", None),
    "mdp learn": ("{inputs}/maze.npz --with gorp --runs 1 --budget 5000", None),
    "mdp policy": ("{inputs}/trained.npz {inputs}/maze.npz", "out.npy"),
    "mdp plot": ("{inputs}/analyses", "bounds.png"),
    "study preferences": ("", None),
    "study reward-access": ("", None),
    "study batch": ("--game nim", None),
    "study learned-game": ("--game nim", None),
    "study horizon": ("--game nim", None),
}
RECORDS = ["manifest.json", "export.json", "run.json", "settings.json", "records/maze.analysis.json"]
PRODUCTS = [
    *["data/train/nim_goal_train.dat", "games/nim.gdl", "types/nim.typ", "train/nim/terminal/bk.pl"],
    *["results.csv", "jobs/mean/nim_terminal/seed0/result.json", "running/job.log", "report.html"],
    *[
        "tables/summary.tex",
        "summary.csv",
        "claims.csv",
        "bounds.png",
        "out.npz",
        "out.npy",
        "out.jsonl",
        "out.gdl",
    ],
]
OTHERS = [
    "notes.txt",
    "train/cats.txt",
    "test/dogs.txt",
    "jobs/mean/notes.txt",
    "running/pid",
    "tables/mine.tex",
]
LOOKALIKE = json.dumps({"format": 1, "study": "batch", "seed": 0, "to": "popper", "dataset": "mnist"})
FOLDERS = {
    "records": (RECORDS + PRODUCTS + OTHERS, LOOKALIKE),
    "text": (RECORDS + PRODUCTS + OTHERS, "not JSON"),
    "products": (PRODUCTS + OTHERS, "{}"),
}


def with_out(command, words=()):
    """The options of each command under this one that has --out."""
    options = {option for parameter in command.params for option in parameter.opts}
    found = {" ".join(words): options} if "--out" in options else {}
    for name, inner in getattr(command, "commands", {}).items():
        found |= with_out(inner, (*words, name))
    return found


OPTIONS = with_out(typer.main.get_command(app))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    iggp.generate("nim", folder / "dataset", **DATA)
    iggp.evaluate(folder / "dataset", "mean", folder / "run", workers=1)
    (entry,) = iggp.prompts(folder / "dataset", selection=iggp.Selection(targets="terminal"))
    files.write(folder / "prompts.jsonl", json.dumps(entry))
    iggp.mdp.save(random_mdp(0), folder / "maze.npz")
    batch = MDPFiles([folder / "maze.npz"], out=folder / "analyses", workers=1)
    batch.analyze()
    batch.learn(["gorp"], Effort(budget=5000, runs=1))
    trained = iggp.mdp.learn(random_mdp(0), "dqn", Effort(budget=4, runs=1)).best.policies[0]
    files.write(folder / "trained.npz", trained.to_bytes())
    return folder


@pytest.fixture
def run(cli, inputs):
    def run(command, out, *more, overwrite=False):
        assert command in COMMANDS, "a new command with --out needs its arguments in COMMANDS"
        words = [word.format(inputs=inputs) for word in COMMANDS[command][0].split()]
        words += ["--jobs", "1"] * ("--jobs" in OPTIONS[command])
        words += ["--overwrite"] * (overwrite and "--overwrite" in OPTIONS[command])
        return cli(*command.split(), *words, *more, "--out", out)

    return run


def fill(folder, names, text="theirs"):
    for name in names:
        files.write(folder / name, text)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("kind", FOLDERS)
@pytest.mark.parametrize("command", OPTIONS)
def test_a_folder_of_files_with_our_names_is_refused_untouched(
    run, tmp_path, snapshot, command, kind, overwrite
):
    fill(out := tmp_path / "theirs.png", *FOLDERS[kind])  # a name that `mdp plot` accepts too
    before = snapshot(tmp_path)
    status, _, errors = run(command, out, overwrite=overwrite)
    assert (status, snapshot(tmp_path)) == (2, before)
    assert "theirs.png" in errors


@pytest.mark.parametrize("command", [name for name in OPTIONS if COMMANDS.get(name, (0, 0))[1]])
def test_a_named_file_is_not_replaced_unasked(run, tmp_path, snapshot, command):
    fill(tmp_path, PRODUCTS)
    before = snapshot(tmp_path)
    assert (run(command, tmp_path / COMMANDS[command][1])[0], snapshot(tmp_path)) == (2, before)


@pytest.mark.parametrize("command", ["generate", "report", "mdp analyze", "mdp learn"])
def test_some_commands_share_a_folder(run, tmp_path, snapshot, command):
    fill(tmp_path, OTHERS)
    before = snapshot(tmp_path)
    assert run(command, tmp_path)[0] == run(command, tmp_path, overwrite=True)[0] == 0
    assert before.items() < snapshot(tmp_path).items()


@pytest.mark.parametrize("has_journal", [True, False])
@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("generate", "--seed 1"),
        ("export", "--seed 1 --split test"),
        ("evaluate", "--split train"),
        ("mdp learn", "--horizon 2"),
    ],
)
def test_overwriting_keeps_what_was_added_to_our_folders(
    run, tmp_path, snapshot, command, change, has_journal
):
    out, fresh = tmp_path / "out", tmp_path / "fresh"
    assert run(command, out)[0] == run(command, fresh, *change.split())[0] == 0
    places = [out, out / "running", *filter(lambda path: path.is_dir(), out.rglob("*"))]
    added = [
        (place / name).relative_to(out).as_posix() for place in places for name in ("my.json", "program.bak")
    ]
    fill(out, added)
    for journal in [] if has_journal else [*out.glob(".iggp-*")]:
        journal.unlink()
    before = snapshot(out)
    assert (run(command, out, *change.split())[0], snapshot(out)) == (2, before)
    assert run(command, out, *change.split(), overwrite=True)[0] == 0
    after, expected = ({n for n, data in snapshot(f).items() if data and n[0] != "."} for f in (out, fresh))
    assert after == expected | set(added)
    assert {(out / name).read_text() for name in added} == {"theirs"}


@pytest.mark.parametrize(
    ("command", "more", "name"),
    [
        ("export", "--seed 1 --task nim_goal", "test/nim/goal/bk.pl"),
        ("evaluate", "--task nim_goal", "jobs/mean/nim_goal/seed0/log.txt"),
        ("generate", "chomp", "data/test/chomp_goal_test.dat"),
    ],
)
def test_an_added_file_in_the_way_stops_an_overwrite_before_it_deletes(
    run, tmp_path, snapshot, command, more, name
):
    run(command, tmp_path)
    fill(tmp_path, [name])
    before = snapshot(tmp_path)
    status, _, errors = run(command, tmp_path, *more.split(), overwrite=True)
    assert (status, snapshot(tmp_path)) == (2, before)
    assert f"{name} is in the way" in errors


@pytest.mark.parametrize(
    ("command", "record"),
    [
        ("generate", "manifest.json"),
        ("export", "export.json"),
        ("evaluate", "run.json"),
        ("mdp analyze", "records/maze.analysis.json"),
        ("study reward-access", "settings.json"),
    ],
)
def test_a_newer_format_is_refused(run, tmp_path, snapshot, command, record):
    fill(tmp_path, [record], '{"format": 70}')
    before = snapshot(tmp_path)
    status, _, errors = run(command, tmp_path, overwrite=True)
    assert (status, snapshot(tmp_path)) == (2, before)
    assert "has format 70" in errors


def test_a_report_follows_a_run_under_way_and_keeps_an_edited_table(inputs, tmp_path):
    run = shutil.copytree(inputs / "run", tmp_path / "run")
    with files.locked(run):
        iggp.write_report(run)
    iggp.evaluate(inputs / "dataset", "true", run, workers=1)
    iggp.write_report(run)
    assert "true" in (run / "tables/summary.tex").read_text()
    (run / "tables/summary.tex").write_text("polished")
    with pytest.raises(iggp.InputError, match=r"summary\.tex has been changed"):
        iggp.write_report(run)
    assert (run / "tables/summary.tex").read_text() == "polished"


def test_an_export_makes_only_the_tasks_that_are_not_whole(inputs, tmp_path, snapshot):
    folders = iggp.export(inputs / "dataset", "aleph", tmp_path, workers=1)
    whole, told = snapshot(tmp_path), []
    (folders[0] / "task.f").unlink()
    again = iggp.export(inputs / "dataset", "aleph", tmp_path, workers=1, progress=lambda *n: told.append(n))
    assert (again, told[-1], snapshot(tmp_path)) == (folders, (1, 1), whole)


@pytest.mark.parametrize("system", ["popper", "aleph", "metagol", "ilasp"])
def test_an_export_of_each_system_is_known_without_its_journal(inputs, tmp_path, snapshot, system):
    iggp.export(inputs / "dataset", system, tmp_path, workers=1)
    (tmp_path / ".iggp-export.jsonl").unlink()
    options = {"splits": ["test"], "sampling": iggp.Sampling(seed=1), "overwrite": True, "workers": 1}
    iggp.export(inputs / "dataset", system, tmp_path, **options)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"export.json", "test"}


def test_finished_learning_is_offered_again_unless_it_is_overwritten_or_lost(inputs, tmp_path):
    out = shutil.copytree(inputs / "analyses", tmp_path / "out")
    with opened(out, [], overwrite=False) as folder:
        stored = folder.records["maze"]["gorp"]
        planned = stored._replace(rows={}, files=())
        assert folder.finished(planned) == stored
        assert folder.finished(planned._replace(settings={"budget": 1})) is None
    with opened(out, [], overwrite=True) as folder:
        assert folder.finished(planned) is None
    (out / stored.files[0]).unlink()
    with opened(out, [], overwrite=False) as folder:
        assert folder.finished(planned) is None


@pytest.mark.parametrize("name", ["../victim.json", "maze/../../victim.json", "thesis.json", "maze.npz"])
def test_an_mdp_record_cannot_claim_other_files(run, inputs, tmp_path, name):
    out = shutil.copytree(inputs / "analyses", tmp_path / "out", ignore=shutil.ignore_patterns(".*"))
    fill(out, [name])
    record = out / "records/maze.gorp.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"files": [name]}))
    run("mdp analyze", out, "--horizon", 2, overwrite=True)
    assert (out / name).read_text() == "theirs"


def test_your_own_rules_in_a_dataset_never_become_ours(tmp_path):
    files.write(rules := tmp_path / "games/mine.gdl", text := iggp.source("nim").text)
    iggp.generate(rules, tmp_path, **DATA)
    with pytest.raises(iggp.InputError, match=r"mine\.gdl is in the way"):
        iggp.generate(iggp.Source("mine", iggp.source("chomp").text), tmp_path, overwrite=True, **DATA)
    assert rules.read_text() == text


@pytest.mark.parametrize("text", ["{}", '{"aws": {"secret_id": "x"}}', '{"nim": {"bcdfg": 1}}'])
def test_another_tools_key_is_not_a_datasets(run, tmp_path, snapshot, text):
    fill(tmp_path, ["d.key.json"], text)
    assert run("generate", tmp_path / "d", "--rename", overwrite=True)[0] == 2
    assert snapshot(tmp_path) == {"d.key.json": text.encode()}


def test_a_datasets_folder_has_the_same_bytes_whatever_the_order_of_its_games(tmp_path, snapshot):
    iggp.generate(["nim", "chomp"], tmp_path / "a", **DATA)
    iggp.generate(["chomp", "nim"], tmp_path / "b", **DATA)
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert not [*tmp_path.rglob(".*")]


def test_a_report_that_was_copied_without_its_journal_is_replaced(inputs, tmp_path, snapshot):
    run = shutil.copytree(inputs / "run", tmp_path / "run")
    iggp.write_report(run, tmp_path / "copy")
    (tmp_path / "copy/.iggp-report.jsonl").unlink()
    iggp.evaluate(inputs / "dataset", "true", run, workers=1)
    for name in "copy", "fresh":
        iggp.write_report(run, tmp_path / name)
    assert snapshot(tmp_path / "copy") == snapshot(tmp_path / "fresh")
