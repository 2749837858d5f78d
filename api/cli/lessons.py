"""The commands on lessons."""

from typing import Annotated

import typer

from api.cli.launch import command_group
from api.cli.options import Json, send
from api.inputs import text_argument

commands = command_group("Rule out a lesson for one case. To draw lessons from past fixes, use `study`.")


@commands.command()
def rule_out(
    id: Annotated[str, typer.Argument(metavar="ID")],
    observation: Annotated[str, typer.Option(help="What you saw that rules it out; - reads standard input.")],
    case: Annotated[str | None, typer.Option(help="The ticket, report or task at hand.")] = None,
    as_json: Json = False,
) -> None:
    """Record that a lesson does not explain the case at hand. Later answers show that beside it."""
    send("lessons/rule-out", {"id": id, "observation": text_argument(observation), "case": case}, as_json)
