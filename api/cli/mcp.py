"""The command that an agent starts."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def mcp(
    repo: Annotated[str | None, typer.Option(help="Default: the folder's repo if it is indexed, else all.")] = None,
    folder: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The checkout that the agent works in.")
    ] = Path(),
) -> None:
    """Serve MCP to an agent over stdio. The service itself serves it over HTTP, at /mcp."""
    from api.mcp.stdio import serve_stdio

    serve_stdio(folder, repo=repo)
