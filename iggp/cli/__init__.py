"""The `iggp` command: options in, tables and progress out. Each command imports its work when it runs."""

import atexit
import gc
import sys
import warnings

import typer

from gdl import Error
from iggp.cli import audit, check, dataset, games, learn, mdp, play, study
from iggp.cli.ilp import doctor, evaluate, export, prompts, score
from iggp.cli.options import ListsCommand

_BAD_INPUT, _INTERRUPTED = 2, 130  # exit statuses: the second is a shell's for SIGINT
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's default, imports spend a tenth of their time collecting

app = typer.Typer(
    help="Turn a game's GDL rules into benchmarks for rule learning and reinforcement learning.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command()(games.games)
app.command()(games.fetch)
app.command()(check.check)
app.command()(play.play)
app.command(cls=ListsCommand)(play.match)
app.command()(dataset.types)
app.command(cls=ListsCommand)(dataset.generate)
app.command()(dataset.triples)
app.command()(audit.audit)
app.command()(learn.learn)
app.command()(score.score)
app.command()(export.export)
app.command()(evaluate.evaluate)
app.command()(prompts.prompts)
app.command()(prompts.grade)
app.command()(doctor.doctor)
app.command()(evaluate.report)

app.add_typer(mdp.app, name="mdp")
app.add_typer(study.app, name="study")


def main() -> None:
    """Run the command. Bad input exits with status 2 and a message."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python spends longer collecting Numba's objects than many commands work
    try:
        app()
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(_BAD_INPUT)
    except SystemError as error:  # how Ctrl-C comes out of a Numba kernel
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        sys.exit(_INTERRUPTED)
