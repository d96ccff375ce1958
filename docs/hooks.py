"""What MkDocs needs beside the pages: the commands from the Typer app, the changelog, and a tidier Python reference."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import griffe
import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from iggp.cli import app

COMMANDS = "<!-- commands -->"
"""What stands in a page where the commands are to be listed."""


class HideAssignments(griffe.Extension):
    """Keeps what `__init__` assigns to an attribute out of the Python reference, where it would look like a default."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, agent: Any, **_: Any) -> None:
        """Drop the value of an attribute that is set inside a method."""
        if agent.current.is_function:
            attr.value = None


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Add the changelog, whose links start from the repository's root."""
    text = Path(__file__).parents[1].joinpath("CHANGELOG.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "changelog.md", content=text.replace("](docs/", "](")))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """List the commands in the page that asks for them."""
    if COMMANDS not in markdown:
        return markdown
    commands = typer.main.get_command(app).commands
    lines = (line for name, command in commands.items() for line in _section(command, ["iggp", name]))
    return markdown.replace(COMMANDS, "\n".join(lines))


def _section(command: Any, words: list[str]) -> Iterator[str]:
    """Yield the lines that describe a command and those below it, from what its `--help` prints."""
    name, context = " ".join(words), typer.Context(command)
    usage = " ".join([name, *command.collect_usage_pieces(context)])
    yield from ("#" * len(words) + f" {name}", "", _prose(command.help), "", "```text", usage, "```", "")
    if records := [record for each in command.params if (record := each.get_help_record(context))]:
        yield from ("| Argument or option | Meaning | Default and range |", "|---|---|---|")
        for spelling, description in records:
            meaning, notes = re.fullmatch(r"(.*?)(?:(?:^|  )\[(.*)\])?", description, re.DOTALL).groups("")
            notes = re.sub(r"default: (?:\((.*?)\)(?=;|$))?", r"\1", notes)
            yield f"| `{spelling}` | {_prose(meaning)} | {_prose(notes)} |"
        yield ""
    for word, below in getattr(command, "commands", {}).items():
        yield from _section(below, [*words, word])


def _prose(text: str) -> str:
    """Return help text as Markdown. Only its backticks are markup, and options are set as code."""
    pieces = re.split(r"(`[^`]*`|(?<![\w-])--[a-z][a-z-]*)", text)
    plain = [re.sub(r"([*|\[\]])", r"\\\1", escape(piece, quote=False)) for piece in pieces[::2]]
    code = [f"`{piece.strip('`')}`" for piece in pieces[1::2]]
    return "".join(map(str.__add__, plain, [*code, ""]))
