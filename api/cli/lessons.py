"""The commands on lessons."""

from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks
from api.cli.launch import command_group
from api.cli.options import Json, Preview, Repo, send
from api.inputs import text_argument

commands = command_group("Draft lessons from past fixes, or rule one out.")


@commands.command()
def draft(
    incidents: Annotated[
        list[str] | None, typer.Argument(help="Incidents or their commits. Default: all, newest first.")
    ] = None,
    repo: Repo = None,
    limit: Annotated[int, typer.Option(help="The most lessons to propose.")] = 10,
    preview: Preview = False,
    as_json: Json = False,
) -> None:
    """Propose lessons that quote what commits, pull requests and tickets say. Each awaits review."""
    body = {"incidents": incidents, "repo": repo, "limit": limit, "preview": preview}
    send("lessons/draft", body | {"checkout": checkout_marks(Path())}, as_json)


@commands.command()
def rule_out(
    id: Annotated[str, typer.Argument(metavar="ID")],
    observation: Annotated[str, typer.Option(help="What you saw that rules it out; - reads standard input.")],
    case: Annotated[str | None, typer.Option(help="The ticket, report or task at hand.")] = None,
    as_json: Json = False,
) -> None:
    """Record that a lesson does not explain the case at hand. Later answers show that beside it."""
    send("lessons/rule-out", {"id": id, "observation": text_argument(observation), "case": case}, as_json)
