"""The `trickgym` command."""

import os
import sys
import warnings
from pathlib import Path
from typing import Any

import typer

import trickgym
from trickgym.cli import advise, bench, evaluate, ladder, play, records, train
from trickgym.cli.common import compile_notice, complain
from trickgym.envs.support.errors import InputError, MissingExtra, SetupError

_MISTAKE = 2
_INTERRUPTED = 130
# The root of typer's errors, which has a public name only in its later releases.
_BadCommand: Any = next(kind for kind in reversed(typer.BadParameter.__mro__) if hasattr(kind, "format_message"))

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("train")(train.command)
app.command("eval")(evaluate.command)
app.command("ladder")(ladder.command)
app.command("advise")(advise.command)
app.command("play")(play.command)
app.command("bench")(bench.command)
for _command in (records.replay, records.review, records.convert):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _root(context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """Train, evaluate and play against agents for trick-taking card games."""
    if version:
        print(trickgym.__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status. A user's mistake is one line on standard error."""
    if any("python:" in word for word in arguments):
        sys.path.append(str(Path.cwd()))  # where an agent's module is likely to be
    with warnings.catch_warnings(), compile_notice():
        warnings.showwarning = lambda message, *_: complain(f"warning: {message}")
        try:
            return int(app(arguments, prog_name="trickgym", standalone_mode=False) or 0)
        except typer.Abort:
            return _INTERRUPTED
        except _BadCommand as error:
            complain(f"error: {error.format_message()}")
        except BrokenPipeError:  # the reader, such as `head`, has had enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except (InputError, MissingExtra, SetupError, OSError) as error:
            complain(f"error: {error}")
    return _MISTAKE


def main() -> None:
    sys.exit(run(sys.argv[1:]))
