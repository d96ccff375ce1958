"""The README and the docs: every example is run, every link is followed, and the reference misses no name.

A page's examples run in their order, in this process and in one empty folder. So a page makes whatever it reads,
and its Python blocks share their variables. A page is skipped from the point where it needs a missing extra.

| Block | What is done |
|---|---|
| `python` | It is run. Use `assert` to show a value. |
| `pycon` | It is run as a doctest. |
| `sh` | Each line is run, and must succeed. A line that is only an `iggp` command, perhaps with `> FILE`, runs in this process. Any other gets a shell of its own, so `cd` and `export` do not last. |
| `console` | The same for each line that starts with `$ `. If output is shown, it must be all that the command prints. `...` stands for any text, and spacing does not count. |

A comment on the line before a block, which readers do not see, changes that:

| Comment | Effect |
|---|---|
| `<!-- file: NAME -->` | The block, in any language, is saved as that file and not run. |
| `<!-- status: 1 -->` | The block's last command must exit with that status. |
| `<!-- smaller: OPTIONS -->` | These options are added to each `iggp` command of the block, to make it quick. |
| `<!-- not run: REASON -->` | For what needs something outside, or is a benchmark. Its Python must still compile, and its commands, options and benchmark scripts must exist. |

Keep a page within a few CPU seconds.
"""  # noqa: E501

import ast
import doctest
import importlib
import io
import re
import shlex
import subprocess
import sys
import warnings
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
import typer

from iggp.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
STUDIES = sorted(path.parent.name for path in ROOT.glob("iggp/studies/*/study.py"))

BLOCK = re.compile(r"^(?:<!-- (?P<marker>.*) -->\n+)?```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$", re.M)
MARKER = re.compile(r"(file|status|smaller|not run): (.+)")
ALIASES = {"py": "python", "bash": "sh", "shell": "sh"}
PLAIN_COMMAND = re.compile(r"iggp ((?:'[^']*'|[^'|&;<>*$~`#])*?)(?: > (\S+))?(?: +#.*)?")
MISSING_EXTRA = re.compile(
    r"this needs \S+, from the '\w+' extra|No module named '(gymnasium|pettingzoo|torch|s\w+3\w*)'"
)
COMPARISON = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


class Block(NamedTuple):
    line: int
    language: str
    text: str
    markers: dict[str, str]

    def commands(self):
        """Each command, with the output that is shown for it."""
        text = re.sub(r" \\\n *", " ", self.text)
        if self.language == "console":
            return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
        return [(line, "") for line in text.splitlines() if line and self.language == "sh"]

    @property
    def is_run(self):
        is_code = self.language in ("python", "pycon", "sh", "console")
        return "file" in self.markers or (is_code and "not run" not in self.markers)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    text, found = read(page), []
    for match in BLOCK.finditer(text):
        marker = match["marker"] and MARKER.fullmatch(match["marker"])
        assert marker or not match["marker"], f"{page}: {match['marker']!r} is not a marker"
        language = ALIASES.get(match["language"], match["language"])
        if match["text"].startswith(("$ ", "iggp ")):
            language = "console" if match["text"].startswith("$ ") else "sh"
        line = text.count("\n", 0, match.start("text"))
        found.append(Block(line, language, match["text"], dict([marker.groups()] if marker else [])))
    return found


def pages(has):
    chosen = [page for page in PAGES if has(page)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.relative_to(ROOT).as_posix())


def run_command(line, extra_options, monkeypatch):
    """Run one line of a shell block, and return its exit status and all that it printed."""
    if not (plain := PLAIN_COMMAND.fullmatch(line)):
        python = shlex.quote(sys.executable)
        script = f'python() {{ {python} "$@"; }}; iggp() {{ python -m iggp "$@" {extra_options}; }}; {line}'
        shell = ["bash", "-o", "pipefail", "-c", script]
        done = subprocess.run(shell, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.returncode, done.stdout
    monkeypatch.setattr(sys, "argv", ["iggp", *shlex.split(f"{plain[1]} {extra_options}")])
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with (
        Path(plain[2]).open("w", encoding="utf-8") if plain[2] else nullcontext(screen) as output,
        redirect_stdout(output),
        redirect_stderr(screen),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=screen)
        with pytest.raises(SystemExit) as stopped:
            main()
    return stopped.value.code, screen.buffer.getvalue().decode()


def run_block(page, block, variables, monkeypatch):
    if "file" in block.markers:
        Path(block.markers["file"]).write_text(block.text, encoding="utf-8")
    elif block.language == "python":
        exec(compile("\n" * block.line + block.text, page, "exec"), variables)
    elif block.language == "pycon":
        test = doctest.DocTestParser().get_doctest(block.text, variables, page.name, str(page), block.line)
        report = io.StringIO()
        results = doctest.DocTestRunner(optionflags=COMPARISON).run(test, out=report.write, clear_globs=False)
        assert not results.failed, report.getvalue()
        variables.update(test.globs)
    else:
        commands = block.commands()
        for number, (line, shown) in enumerate(commands, 1):
            status, printed = run_command(line, block.markers.get("smaller", ""), monkeypatch)
            message = f"{page.name}:{block.line}: `{line}` ended with {status}, and printed:\n{printed}"
            assert status == (int(block.markers.get("status", 0)) if number == len(commands) else 0), message
            assert not shown or doctest.OutputChecker().check_output(shown, printed, COMPARISON), message


@pages(lambda page: any(block.is_run for block in blocks(page)))
@pytest.mark.filterwarnings("ignore::gdl.GameWarning")
def test_examples_run(page, tmp_path, monkeypatch, request):
    (tmp_path / "page").mkdir()
    monkeypatch.chdir(tmp_path / "page")
    monkeypatch.syspath_prepend(tmp_path / "page")
    monkeypatch.setenv("IGGP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # so that no time goes on starting workers
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # PyTorch's threads crawl when other tests have the cores
    if torch := sys.modules.get("torch"):
        request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
        torch.set_num_threads(1)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # which `main` replaces
    variables = {"__name__": "__main__"}
    try:
        for block in blocks(page):
            if block.is_run:
                run_block(page, block, variables, monkeypatch)
    except Exception as error:
        if missing := MISSING_EXTRA.search(str(error)):
            pytest.skip(missing[0])
        raise


@pages(bool)
def test_what_a_page_names_exists(page):
    """This covers the examples that are not run, and the commands in the prose."""
    text = read(page)
    for script in re.findall(r"\bbenchmarks/\w+\.py", text):
        assert (ROOT / script).exists()
    for block in blocks(page):
        if block.language == "python":
            ast.parse(block.text)
    lines = [line for block in blocks(page) for line, _ in block.commands()]
    lines += re.findall(r"`(iggp [a-z][^`]*)`", BLOCK.sub("", text))
    program = typer.main.get_command(app)
    for line in lines:
        for arguments in re.findall(r"(?:^|[ /])iggp ([^>|&#]*)", line):
            command, words = program, arguments.split()
            while hasattr(command, "commands") and words and re.match("[a-z]", words[0]):
                assert words[0] in command.commands, line
                command = command.commands[words.pop(0)]
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert set(re.findall(r"(?<![\w-])--[a-z-]+", arguments)) <= {*options, "--help"}, line


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere_without_the_site(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        is_generated = target.name == "commands.md" or target.parent.name == "api"  # MkDocs checks these
        assert not anchor or is_generated or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "package", ["gdl", "gdl.search", "iggp", "iggp.mdp", *(f"iggp.studies.{name}" for name in STUDIES)]
)
def test_the_reference_has_every_public_name(package):
    source = Path(importlib.import_module(package).__file__)
    exports = source.with_suffix(".pyi") if source.with_suffix(".pyi").exists() else source
    imports = [node for node in ast.walk(ast.parse(read(exports))) if isinstance(node, ast.ImportFrom)]
    own = [node for node in imports if node.level or node.module.startswith(f"{package}.")]
    public = {f"{package}.{name.asname or name.name}" for node in own for name in node.names}
    reference = "".join(map(read, ROOT.glob("docs/reference/api/*.md")))
    assert public
    assert not public - set(re.findall(r"^::: (\S+)", reference, re.M)), "list these in docs/reference/api/"
