"""Runs a command line, and turns our errors into messages and exit codes."""

import errno
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from api.checkout.auto_index import keep_current
from graph.errors import LorebaseError, Unavailable

# Loading and declaring all commands takes longer than the service does to answer a read.
_MODULE_OF = {
    **dict.fromkeys(("locate", "browse", "resolve", "traverse", "recall", "history", "contracts"), "api.cli.reads"),
    **dict.fromkeys(("check", "impact"), "api.cli.check"),
    "index": "api.cli.sources",
}
# These leave a clone that `init` follows as it is. Any other command has it catch up.
_NOT_CATCHING_UP = ("init", "index", "catch-up", "fill-history", "retire", "down", "serve", "import", "ci", "setup")

# The sections of `lorebase --help`.
_TASKS = {
    "Start here": "init locate recall check status",
    "Explore the code": "browse resolve traverse impact history contracts",
    "Record and review knowledge": "study propose tell review feedback retract undo snapshot diff ontology",
    "Bring in more sources": "index ingest sync extract lessons",
    "Work with data": "tables joins reconcile",
    "Connect agents and CI": "setup mcp hook memory wiki skills ci",
    "Measure and improve": "run eval evolve",
    "Run the service": "up down serve doctor browser token",
    "Back up and clean up": "export import verify retire erase",
}


class _ListedByTask(TyperGroup):
    """Lists each command with the whole first sentence of its help, which typer would cut to fit one line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = {name: each.help or "" for name, each in self.commands.items() if not each.hidden}
        width = max(map(len, left))
        tasks = {} if ctx.parent else {title: names.split() for title, names in _TASKS.items()}
        for title, names in (tasks | {"Commands": list(left)}).items():
            if rows := [(name.ljust(width), _first_sentence(left.pop(name))) for name in names if name in left]:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].removesuffix(".") + "."


def command_group(help: str, *, epilog: str | None = None, completion: bool = False) -> typer.Typer:
    return typer.Typer(
        cls=_ListedByTask,
        help=help,
        epilog=epilog,
        no_args_is_help=True,
        add_completion=completion,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def _app_for(command: str) -> typer.Typer:
    if command not in _MODULE_OF:
        whole: typer.Typer = import_module("api.cli.main").app
        return whole
    app = command_group("")
    app.add_typer(import_module(_MODULE_OF[command]).commands)
    return app


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Answers quote source code, which a pipe's or an old terminal's encoding may not cover.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    command = "".join(sys.argv[1:2])
    try:
        _app_for(command)(prog_name="lorebase")
    except LorebaseError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(f"error: {error}. Make room, and run the command again", file=sys.stderr)
        sys.exit(Unavailable.exit_code)
    finally:
        # Afterwards, since the command may have started the service, and should not share its time with an index.
        if command[:1].isalpha() and command not in _NOT_CATCHING_UP and (failure := keep_current(Path())):
            print(f"note: the newest commits here are not indexed: {failure}", file=sys.stderr)
