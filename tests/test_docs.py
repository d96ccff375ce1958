"""The examples in the README and the docs: Python is run, commands are parsed, and links are followed."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from iggp.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NEED_A_CLUSTER = {"cluster.md"}


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh|console")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(match[1], comments=True)
        for line in lines
        if (match := re.match(r"(?:\$ )?iggp ([^>|]*)", line))
    ]


def pages(has):
    return pytest.mark.parametrize("page", [page for page in PAGES if has(page)], ids=lambda page: page.name)


@pages(lambda page: blocks(page, "python") and page.name not in NEED_A_CLUSTER)
def test_python_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "types", tmp_path / "types")
    script = "".join(blocks(page, "python"))
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    if missing := re.search(r"MissingExtraError: .*|No module named 'gymnasium'\n\Z", result.stderr):
        pytest.skip(missing[0])
    assert result.returncode == 0, result.stderr


@pages(commands)
def test_commands_and_their_options_exist(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {
            name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word.strip("[]") for word in words if word.lstrip("[").startswith("--")} <= options, (
            command.name
        )


def test_the_worked_example_runs(tmp_path):
    for words in commands(ROOT / "README.md"):
        subprocess.run([sys.executable, "-m", "iggp", *words], cwd=tmp_path, check=True)
    assert "tictactoe" in (tmp_path / "results" / "report.html").read_text(encoding="utf-8")


@pages(bool)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
