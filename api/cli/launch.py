"""Runs a command line, and turns our errors into messages and exit codes."""

import errno
import io
import sys
from importlib import import_module

import typer

from graph.errors import LorebaseError, Unavailable

# Loading and declaring all commands takes longer than the service does to answer a read.
_MODULE_OF = {
    **dict.fromkeys(("locate", "browse", "resolve", "traverse", "recall", "history", "contracts"), "api.cli.reads"),
    **dict.fromkeys(("check", "impact"), "api.cli.checking"),
}


def new_app() -> typer.Typer:
    return typer.Typer(
        help="Project memory for coding agents.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def _app_for(command: str) -> typer.Typer:
    if command not in _MODULE_OF:
        whole: typer.Typer = import_module("api.cli.main").app
        return whole
    app = new_app()
    app.add_typer(import_module(_MODULE_OF[command]).commands)
    return app


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Answers quote source code, which a pipe's or an old terminal's encoding may not cover.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    try:
        _app_for("".join(sys.argv[1:2]))(prog_name="lorebase")
    except LorebaseError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(f"error: {error}. Make room, and run the command again", file=sys.stderr)
        sys.exit(Unavailable.exit_code)
