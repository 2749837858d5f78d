"""The commands that read from the graph."""

from typing import Any

import typer

from api.cli.options import ask, takes
from graph.model import options

commands = typer.Typer()


@commands.command()
@takes(options.Locate)
def locate(**flags: Any) -> None:
    """Find where a bug is likely to be, from a report or a traceback."""
    ask("locate", **flags)


@commands.command()
@takes(options.Browse)
def browse(**flags: Any) -> None:
    """Search code, knowledge and tickets by name, words or meaning."""
    ask("browse", **flags)


@commands.command()
@takes(options.Resolve)
def resolve(**flags: Any) -> None:
    """Show one thing with its links, rules and past fixes."""
    ask("resolve", **flags)


@commands.command()
@takes(options.Traverse)
def traverse(**flags: Any) -> None:
    """Follow the graph's edges from one thing. The answer says which limit ended the walk."""
    ask("traverse", **flags)


@commands.command()
@takes(options.Recall, without="max_chars")
def recall(**flags: Any) -> None:
    """Ask what the team knows about something. The answer gives the conditions, or says that nothing is known."""
    ask("recall", **flags)


@commands.command()
@takes(options.History)
def history(**flags: Any) -> None:
    """Show every version of a statement, a symbol or an edge. Each says who changed it and why."""
    ask("history", **flags)


@commands.command()
@takes(options.Contracts)
def contracts(**flags: Any) -> None:
    """List the links between services and between repos. It also shows fields that differ between two sides."""
    ask("contracts", **flags)
