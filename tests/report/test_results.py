import csv
import json
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import iggp
from iggp.ilp.runs.store import Store
from iggp.report import latex
from iggp.report.significance import holm
from iggp.runtime import files

ODD = "=<b>&_%"
PROGRAM = "terminal. % </pre><script>alert(1)</script>"


def stored_run(folder, jobs, published=False):
    """A run in the first format, and its report. Each job is the fields that differ from a plain one's."""
    record = {
        "format": 1,
        "dataset": {"checksum": "abc", "tasks": 2, "published": published},
        "split": "test",
    }
    record |= {"versions": {}, "learners": {job["learner"]: {} for job in jobs}}
    files.write(folder / "run.json", json.dumps(record))
    plain = {
        "game": "walk",
        "target": "next",
        "seed": 0,
        "examples": None,
        "noise": 0.0,
        "status": "finished",
    }
    for job in jobs:
        row = plain | {"cpu_seconds": 1, "note": "", "degenerate": ""} | job
        name = f"seed{row['seed']}" + (f"-examples{row['examples']}" if row["examples"] else "")
        place = folder / "jobs" / row["learner"] / f"{row['game']}_{row['target']}" / name
        if program := row.pop("program", ""):
            files.write(place / "program.pl", program)
        files.write(place / "result.json", json.dumps(row))
    iggp.write_report(folder)
    return folder


def scored(accuracy, verdict=None):
    compared = {"verdict": verdict, "program": "next_on."} if verdict else {}
    return {"balanced_accuracy": accuracy, "solved": accuracy == 1, **compared}


def make_run(folder, published=False):
    """Two tasks, one degenerate, and three seeds. `mine` crashes on the sound one with the last seed."""
    jobs = []
    for seed, accuracy in enumerate([0.6, 0.7, 0.8]):
        for learner, examples in (("mean", None), ("mean", 10), ("mine", None)):
            job = {"learner": learner, "seed": seed, "examples": examples}
            crashed = (learner, seed) == ("mine", 2)
            ending = {"status": "crashed", "note": "<i>\0\x1b[2J\ud800"} if crashed else scored(accuracy)
            jobs.append(job | ending | {"game": ODD, "program": PROGRAM})
            jobs.append(job | scored(1) | {"game": "nim", "target": "goal", "degenerate": "no positives"})
    return stored_run(folder, jobs, published)


def summary_rows(run):
    with (run / "tables/summary.csv").open() as file:
        return {(row["entry"], row["target"], row["which"]): row for row in csv.DictReader(file)}


def latex_rows(run, name="summary"):
    lines = (run / f"tables/{name}.tex").read_text().splitlines()
    return {cells[0]: cells[1:] for cells in (line.removesuffix(r" \\").split(" & ") for line in lines)}


def grid(run):
    return [[name, *cells] for name, cells in latex_rows(run, "tasks").items() if cells][1:]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("run"))


def test_totals_with_and_without_degenerate_tasks(run):
    rows = summary_rows(run)
    every, sound = rows["mean", "all", "all"], rows["mean", "all", "sound"]
    assert [float(every[key]) for key in ("tasks", "accuracy", "solved")] == pytest.approx([2, 0.85, 1])
    assert [float(sound[key]) for key in ("tasks", "accuracy", "solved")] == pytest.approx([1, 0.7, 0])
    assert float(rows["mine", "all", "sound"]["accuracy"]) == pytest.approx((0.6 + 0.7 + 0.5) / 3)


def test_a_refuted_program_never_looks_like_a_success(tmp_path):
    outcomes = {"a": "proved", "b": "no difference", "c": "counterexample", "d": "not compared", "e": None}
    jobs = [{"learner": "rules", "game": game} | scored(1, verdict) for game, verdict in outcomes.items()]
    jobs.append({"learner": "rules", "game": "f"} | scored(0.4, "counterexample"))
    run = stored_run(tmp_path, [*jobs, {"learner": "guess", "game": "c"} | scored(1)])

    total = summary_rows(run)["rules", "all", "all"]
    assert [float(total[name]) for name in ("verified", "refuted", "uncompared", "solved")] == [2, 1, 2, 5]
    figures = ["2 of 6", "5 of 6 (1 refuted; 2 not compared)", "90.0"]
    assert latex_rows(run)["learner"][0] == "verified"
    assert latex_rows(run)["rules"][:3] == latex_rows(run, "targets")["next: rules"] == figures
    assert latex_rows(run)["guess"][:3] == ["not compared", "1 of 1", "100.0"]
    assert grid(run)[1:3] == [
        ["b next", "100.0 (verified)", "-"],
        ["c next", "100.0 (refuted)", "100.0 (not compared)"],
    ]
    assert "rules,c,next,,1,0,1,0,1," in (run / "tables/tasks.csv").read_text()

    page = (run / "report.html").read_text()
    cells = re.findall(r'<td class="(\w+)" title="(\w+) on (\w)[^>]*>(?:<a [^>]*>)?([^<]*)', page)
    assert cells == [
        ("verified", "rules", "a", "✓"),
        ("verified", "rules", "b", "✓"),
        ("refuted", "rules", "c", "✗"),
        ("uncompared", "guess", "c", "100"),
        ("uncompared", "rules", "d", "100"),
        ("uncompared", "rules", "e", "100"),
    ]
    assert page.count("refuted by a counterexample") == page.count("✗ refuted: rules") == 1


def test_one_refuted_seed_marks_the_task_and_is_the_one_linked(tmp_path):
    jobs = [{"learner": "rules", "seed": seed} | scored(1, "proved") for seed in range(30)]
    jobs[7] |= {"verdict": "counterexample", "program": "next_off."}
    run = stored_run(tmp_path, jobs)
    page = (run / "report.html").read_text()
    anchor = re.search(r'class="refuted" title[^>]*><a href="#([^"]*)">✗', page)[1]
    assert f'<pre id="{anchor}">next_off.</pre>' in page
    assert latex_rows(run)["rules"][:2] == ["0.97 of 1 (seeds 0 to 1)", "1 of 1 (0.03 refuted)"]


def test_seeds_give_a_named_range_only_where_they_differ(tmp_path):
    accuracies = {"steady": [0.7, 0.7], "shaky": [0.6, 0.9]}
    jobs = [
        {"learner": n, "seed": s} | scored(a) for n, both in accuracies.items() for s, a in enumerate(both)
    ]
    run = stored_run(tmp_path, jobs)
    assert [latex_rows(run)[name][2] for name in accuracies] == ["70.0", "75.0 (seeds 60.0 to 90.0)"]
    for path in [run / "report.html", *(run / "tables").iterdir()]:
        assert not re.search(r"±|\\pm", path.read_text())


def test_a_task_with_more_seeds_counts_once(tmp_path):
    jobs = [{"learner": "rules", "game": "easy", "seed": seed} | scored(1, "proved") for seed in range(3)]
    run = stored_run(tmp_path, [*jobs, {"learner": "rules", "game": "hard"} | scored(0.6)])
    assert latex_rows(run)["rules"][:3] == ["1 of 2", "1 of 2", "80.0"]


def test_a_job_that_could_not_start_makes_the_mean_undefined(tmp_path):
    jobs = [{"learner": name} | scored(1, "proved") for name in ("absent", "starved")]
    jobs.append({"learner": "absent", "target": "goal", "status": "not_installed"})
    jobs.append({"learner": "starved", "target": "goal", "status": "no_data"})
    run = stored_run(tmp_path, jobs)
    assert latex_rows(run)["absent"][:3] == ["-", "-", "undefined (1 could not start)"]
    assert summary_rows(run)["absent", "all", "all"]["accuracy"] == ""
    assert latex_rows(run)["starved"][:3] == ["1 of 2", "1 of 2", "100.0 (1 with no data)"]


@pytest.mark.parametrize(
    ("fault", "accuracy"),
    [("", 0.5), ("no positives in train", 0.5), ("no positives in test", 1), ("no negatives", 0)],
)
def test_a_job_stored_with_no_score_counts_as_an_empty_program(tmp_path, fault, accuracy):
    run = stored_run(tmp_path, [{"learner": "shy", "status": "invalid_output", "degenerate": fault}])
    total = summary_rows(run)["shy", "all", "all"]
    assert (float(total["accuracy"]), float(total["verified"])) == (accuracy, 0)


def test_a_job_stored_with_no_score_takes_its_counts_from_another_on_its_task(tmp_path):
    other = {"learner": "keen", "tp": 3, "fn": 1, "tn": 6, "fp": 2} | scored(0.75)
    store = Store(stored_run(tmp_path, [{"learner": "shy", "status": "crashed"}, other]))
    row = store.table(store.rows()).iloc[0]
    assert list(row[["tp", "fn", "tn", "fp", "answered"]]) == [0, 4, 8, 0, False]


def test_the_page_stands_alone_and_text_stays_text(run):
    tags, links, ids, texts = set(), [], set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name in ("href", "src"))
            ids.update(f"#{value}" for name, value in attributes if name == "id")

        handle_data = texts.append

    Page().feed((run / "report.html").read_text())
    assert not tags & {"script", "link", "b", "i"}
    assert all(link in ids or link.startswith("data:image/svg") for link in links)
    assert {ODD, "nim †", PROGRAM, "Learning curves"} <= set(texts)
    assert any(text.endswith(r"<i>\x00\x1b[2J\ud800") for text in texts)
    assert "Beside the paper" not in texts


def test_the_same_run_gives_the_same_page(run, tmp_path):
    iggp.write_report(run, tmp_path)
    assert (tmp_path / "report.html").read_bytes() == (run / "report.html").read_bytes()


def test_names_stay_text_in_csv_and_latex(run):
    assert f",'{ODD},next," in (run / "tables/tasks.csv").read_text()
    assert (
        r"=\textless{}b\textgreater{}\&\_\% next & 70.0 (seeds 60.0 to 80.0)"
        in (run / "tables/tasks.tex").read_text()
    )
    assert latex.escape(r"\input{x}") == r"\textbackslash{}input\{x\}"
    assert latex.escape("\0") == r"\textbackslash{}x00"


def test_the_paper_s_figures_stand_beside_a_run_on_its_dataset(tmp_path):
    tex = (make_run(tmp_path, published=True) / "tables/paper.tex").read_text()
    assert re.search(r"mean & 64 & 15 & 66.0 & 30 of 200 & not compared & 1 of 2 & 85.0", tex)


def test_the_published_dataset_is_recognised_by_its_content(reference, tmp_path):
    for split in ("train", "test"):
        path = f"data/{split}/minimal_decay_next_{split}.dat"
        files.write(tmp_path / "data" / path, (reference / "published" / path).read_bytes())
    for name, expected in (("same", True), ("changed", False)):
        iggp.evaluate(tmp_path / "data", "mean", tmp_path / name)
        assert json.loads((tmp_path / name / "run.json").read_text())["dataset"]["published"] is expected
        iggp.write(iggp.read(tmp_path / "data" / path)[1:], tmp_path / "data" / path)


def test_seeds_that_drew_their_own_data_give_an_interval(tmp_path):
    jobs = [{"seed": n, "data_seed": n} | scored(each) for n, each in enumerate([0.6, 0.7, 0.8])]
    run = stored_run(tmp_path, [{"learner": "drawn"} | job for job in jobs])
    margin = 4.3027 * 0.1 / 3**0.5  # Student's t with two degrees of freedom, from a table
    total = summary_rows(run)["drawn", "all", "all"]
    bounds = [float(total[f"accuracy_interval_{end}"]) for end in ("low", "high")]
    assert bounds == pytest.approx([0.7 - margin, 0.7 + margin], abs=1e-5)
    assert latex_rows(run)["drawn"][2] == "70.0 (CI 45.2 to 94.8)"


def test_an_outage_is_left_out_of_the_totals(tmp_path):
    jobs = [{"game": "a"} | scored(1, "proved"), {"game": "b", "status": "unavailable"}]
    run = stored_run(tmp_path, [{"learner": "model"} | job for job in jobs])
    assert latex_rows(run)["model"][:3] == ["1 of 1", "1 of 1", "100.0 (1 unavailable, and left out)"]


def test_results_by_level(tmp_path):
    scores = {"fresh_1_0": scored(1, "proved"), "fresh_1_8": scored(1, "proved"), "nim": scored(1, "proved")}
    scores |= {"fresh_4_0": scored(1, "counterexample"), "fresh_4_8": scored(0.5, "counterexample")}
    run = stored_run(tmp_path, [{"learner": "rules", "game": game} | each for game, each in scores.items()])
    rows = latex_rows(run, "levels")
    assert (rows["learner"], rows["rules: verified"]) == (["level 1", "level 4"], ["2 of 2", "0 of 2"])
    assert list(pd.read_csv(run / "tables/levels.csv").accuracy) == [1, 0.75]


def paired(folder, gains, targets=("next",)):
    """The tests of a learner that gains so much accuracy on each game, against one that does not."""
    jobs = [
        {"learner": learner, "game": game, "target": target} | scored(0.5 + gain * (learner == "better"))
        for learner in ("better", "plain")
        for game, gain in gains.items()
        for target in targets
    ]
    return pd.read_csv(stored_run(folder, jobs) / "tables/paired.csv").set_index("measure")


def test_a_paired_test_counts_games_and_corrects_for_the_others(tmp_path):
    gains = {f"game{number}": number / 100 for number in range(2, 9)} | {"lost": -0.01, "tied": 0}
    test = paired(tmp_path / "one", gains).loc["accuracy"]
    # Of the 256 ways to sign eight ranks, two at each end are this extreme. `solved` is the other test.
    assert [test.p, test.p_holm, test.wins, test.losses] == pytest.approx([4 / 256, 8 / 256, 7, 1])
    assert test.difference == pytest.approx(sum(gains.values()) / 9)
    repeated = paired(tmp_path / "four", gains, ["goal", "legal", "next", "terminal"]).loc["accuracy"]
    assert (repeated.tasks, repeated.games, repeated.p) == (36, 9, test.p)


def test_the_sizes_of_one_game_are_one_piece_of_evidence(tmp_path):
    test = paired(tmp_path, {f"hex_{side}": 0.1 for side in range(2, 12)} | {"nim": 0.2}).loc["accuracy"]
    assert (test.games, test.p) == (2, 0.5)


@given(st.lists(st.floats(0, 1), max_size=8), st.floats(0.001, 0.5))
def test_adjusted_p_values_reject_what_holm_s_procedure_does(p_values, level):
    rejected = 0
    while rejected < len(p_values) and sorted(p_values)[rejected] * (len(p_values) - rejected) <= level:
        rejected += 1
    assert sorted(np.array(p_values)[holm(p_values) <= level]) == sorted(p_values)[:rejected]


def test_a_folder_that_is_not_a_run(tmp_path):
    with pytest.raises(iggp.InputError, match="not the output of `iggp evaluate`"):
        iggp.write_report(tmp_path)


def test_games_are_in_the_order_of_their_numbers_and_figures_are_not_repeated(tmp_path, run):
    jobs = [{"learner": "mine", "game": f"fresh_1_{seed}"} | scored(1, "proved") for seed in (10, 2)]
    page = (stored_run(tmp_path, jobs) / "report.html").read_text()
    assert re.findall(r"(?:<th>|<summary>)fresh_1_(\d+)", page) == ["2", "10"] * 2
    assert "sound\nsolved" not in page and "sound\nsolved" in (run / "report.html").read_text()


def test_a_fresh_game_s_counterexample_is_drawn_as_a_board(tmp_path):
    dataset = iggp.generate("fresh:level=1,seed=1", tmp_path / "data", sampler="uniform", workers=1)
    iggp.evaluate(
        dataset, "no=shell:echo terminal.", tmp_path / "run", iggp.Plan(targets="terminal"), workers=1
    )
    page = iggp.write_report(tmp_path / "run")[0].read_text()
    assert '<pre class="board">3  . . s .\n2  . s . .\n1  . . . .\n   a b c d\n' in page
