"""`recorded/` holds what Popper 5.0.0, Aleph 5 and Metagol printed for the built-in tictactoe's `legal`."""

import os
import re
import sys
from pathlib import Path

import pytest

import iggp
from iggp.ilp.learners import registry
from iggp.ilp.runs import diagnosis
from iggp.runtime import limits
from iggp.runtime.limits import Ending, Status

RECORDED = Path(__file__).with_name("recorded")
LEGAL = iggp.Plan(tasks=["tictactoe_legal"], timeout=300)


@pytest.fixture
def replay(dataset, tmp_path, monkeypatch):
    """Evaluate a system whose process is replaced by a function from its recorded output to an ending."""

    def run(system, change=lambda ending: ending):
        def recorded(command, allowed, folder):
            text = (RECORDED / f"{system}_{folder.name}.txt").read_text()
            printed = ("search ended\n", text) if system == "popper" else (text, "")
            return change(Ending(Status.FINISHED, 0, 1.0, *printed))

        monkeypatch.setattr(limits, "run", recorded)
        monkeypatch.setattr(registry.SYSTEMS[system], "version", lambda self: "recorded")
        row = iggp.evaluate(dataset.folder, f"{system}:{__file__}", tmp_path / "run", LEGAL, workers=1).iloc[
            0
        ]
        return row, "".join(path.read_text() for path in tmp_path.rglob("program.pl"))

    return run


@pytest.mark.parametrize(
    ("system", "rule"),
    [
        ("popper", "legal_mark(A, B, C) :- true_control(A), true_cell(B, C, blank)."),
        ("popper", "legal(A, B) :- \\+ true_control(A)."),
        ("aleph", "legal_mark(A, B, C) :- true_cell(B, C, blank), true_control(A)."),
        ("metagol", "legal(A, noop) :- \\+ true_control(A)."),
    ],
)
def test_recorded_output_becomes_a_plain_program(replay, system, rule):
    row, program = replay(system)
    assert (row.status, row.solved, row.cpu_seconds) == ("finished", True, 2)
    assert rule in program.splitlines()


def test_a_stopped_aleph_keeps_the_clauses_that_it_has(replay):
    def stopped(ending):
        return ending._replace(
            status=Status.TIMED_OUT, stdout=ending.stdout[: ending.stdout.rindex("learned:") + 20]
        )

    row, program = replay("aleph", stopped)
    assert (row.status, row.solved, row.fp) == ("timed_out", False, 0)
    assert "legal_mark(A, B, B)" in program


def test_popper_exits_with_0_after_its_own_timeout(replay):
    row, _ = replay(
        "popper", lambda ending: ending._replace(stderr=ending.stderr + "9.0s TIMEOUT OF 9 SECONDS\n")
    )
    assert (row.status, row.solved) == ("timed_out", True)


def test_popper_exits_with_0_after_its_own_error(replay):
    row, program = replay("popper", lambda ending: ending._replace(stdout="", stderr="0.1s ERROR: no head\n"))
    assert (row.status, program, row.tp) == ("crashed", "", 0)
    assert "no head" in row.note


def test_ilasp_is_run_on_its_file_and_read_as_asp(dataset, tmp_path):
    """ILASP is closed, so a script stands in for it."""
    (tmp_path / "ILASP").write_text(
        "#!/bin/sh\ngrep -q '^#modeh(legal_mark' task.las && "
        "echo 'legal_mark(V1,V2,V3) :- true_control(V1); true_cell(V2,V3,blank).' || "
        "echo 'legal(V1,noop) :- not true_control(V1); gdl_role(V1).'\necho '%% Total: 0.1s'\n"
    )
    (tmp_path / "ILASP").chmod(0o755)
    assert iggp.evaluate(dataset.folder, f"ilasp:{tmp_path}", tmp_path / "run", LEGAL, workers=1).solved[0]


@pytest.mark.parametrize(
    ("settings", "recall", "penalty"),
    [
        ([], 4, 100_000),
        (["ilasp.max_body=6"], 6, 100_000),
        (["ilasp.recall=3", "ilasp.max_penalty=40"], 3, 40),
    ],
)
def test_ilasp_s_limits_and_a_task_that_it_finds_unsatisfiable(tmp_path, settings, recall, penalty):
    (tmp_path / "ILASP").write_text("#!/bin/sh\ncp task.las \"$0.las\"\nprintf 'UNSATISFIABLE\\n\\n'\n")
    (tmp_path / "ILASP").chmod(0o755)
    (found,) = diagnosis.doctor(registry.learners([f"ilasp:{tmp_path}"], settings))
    assert (found.status, found.works) == ("no_program", False)
    assert re.fullmatch("it found no program for next_count/1 .*UNSATISFIABLE", found.detail)
    task = (tmp_path / "ILASP.las").read_text()
    assert set(re.findall(r"#modeb\((\d+),", task)) == {str(recall)}
    assert f"#max_penalty({penalty})." in task.splitlines()


POPPER_4 = {
    "popper/__init__.py": "",
    "popper/loop.py": "def learn_solution(settings): return [RULE], (5, 0, 25, 0, 3), None\n"
    "RULE = 'next_count(V0,V1):- true_count(V0,V2),gdl_succ(V2,V1).'",
    "popper/util.py": """import sys
class Settings:
    def __init__(self, cmd_line): ...
    def print_incomplete_solution2(self, program, tp, fn, tn, fp, size):
        for line in ["New best hypothesis:", f"tp:{tp}", *program, "*" * 20]:
            print("09:41:07", line, file=sys.stderr)""",
    "popper_ilp-4.2.0.dist-info/METADATA": "Name: popper-ilp\nVersion: 4.2.0",
}


@pytest.mark.parametrize(
    ("files", "status", "detail"),
    [
        (POPPER_4, "finished", r"100% on a tiny task; version: Popper 4\.2\.0"),
        (
            POPPER_4 | {"popper/loop.py": "def learn_solution(settings): return None, None, None"},
            "no_program",
            "found no program",
        ),
        (POPPER_4 | {"popper/loop.py": "import no_bridge"}, "not_installed", "No module named 'no_bridge'$"),
        ({"popper/__init__.py": ""}, "not_installed", "is another tool"),
        ({}, "not_installed", r"not installed in .*\(Python 3.*with Python 3\.14 or newer Popper 5"),
    ],
)
def test_doctor_says_what_is_true_of_a_popper(tmp_path, files, status, detail):
    """The packages imitate Popper 4's interface, in an environment that has no other."""
    python = f'#!/bin/sh\nexec "{sys.executable}" -S "$@"'
    for name, text in (files | {".venv/bin/python": python}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / ".venv/bin/python").chmod(0o755)
    (found,) = diagnosis.doctor([f"popper:{tmp_path}"])
    assert found.status == status and re.search(detail, found.detail)


@pytest.mark.parametrize("system", ["popper", "aleph", "metagol"])
def test_the_real_system_learns_tictactoe_s_legal_moves(dataset, tmp_path, system):
    if not os.environ.get(f"IGGP_{system.upper()}"):
        pytest.skip(f"IGGP_{system.upper()} does not name an installed {system}")
    assert iggp.evaluate(dataset.folder, system, tmp_path, LEGAL, workers=1).solved[0]
