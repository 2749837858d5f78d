"""The commands that propose knowledge from what is indexed."""

import os
from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks
from api.cli import modelling
from api.cli.launch import command_group
from api.cli.options import Json, Preview, send

commands = command_group("Propose concepts and claims from what is indexed.")


@commands.command()
def code(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files, folders or globs. Default: the whole repo.")
    ] = None,
    repo: Annotated[str | None, typer.Option(help="Default: this checkout's repo.")] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="states, guards, defaults or reasons; give it again for more. Default: all."),
    ] = None,
    limit: Annotated[int, typer.Option(help="The most that may await review at one time.")] = 25,
    preview: Preview = False,
    as_json: Json = False,
) -> None:
    """Propose the states, guards, defaults and reasons that the code spells out. It needs no model."""
    kinds = [one.strip().lower() for each in kind or [] for one in each.split(",")]
    body = {"paths": [_from_root(each) for each in paths or []], "kinds": kinds, "limit": limit, "preview": preview}
    send("extract/code", body | {"repo": repo, "checkout": checkout_marks(Path())}, as_json)


def _from_root(name: str) -> str:
    """What exists here is named from the root of its checkout. Anything else is taken to start there already."""
    if not os.path.lexists(name):
        return name
    path = Path(name).resolve()
    root = next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)
    return path.relative_to(root).as_posix() if root else name


commands.add_typer(modelling.commands)
