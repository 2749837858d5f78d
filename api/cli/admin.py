"""The commands of an admin: tokens, the ontology, and erasing leaked text."""

import json
from typing import Annotated

import typer

from api.cli.asking import send
from api.cli.client import Client
from api.cli.launch import command_group
from api.cli.options import Json, KnownAt, Reason
from api.inputs import structured_file, text_argument

commands = typer.Typer()
token = command_group("Issue and revoke access tokens.")
ontology = command_group("Show or extend the kinds and verbs that knowledge may use.")
commands.add_typer(token, name="token")
commands.add_typer(ontology, name="ontology")


@token.command()
def create(
    name: str,
    role: Annotated[
        list[str] | None, typer.Option(help="reader, proposer, ingester, reviewer or admin; may be repeated.")
    ] = None,
    repo: Annotated[list[str] | None, typer.Option(help="A repo or project that it may see. Default: all.")] = None,
    agent: Annotated[bool, typer.Option("--agent", help="An agent will hold it, so it can never approve.")] = False,
    user: Annotated[str | None, typer.Option(help="The person whom it acts for. Default: its name.")] = None,
    as_json: Json = False,
) -> None:
    """Issue a token. It is shown only once."""
    send("token/create", {"name": name, "roles": role, "repos": repo, "agent": agent, "user": user}, as_json)


@token.command("show")
def show_token(as_json: Json = False) -> None:
    """Print the credential that your commands send, for `curl -H "Authorization: Bearer ..."`."""
    client = Client.connect()
    client.post("review/rights", {})  # Fails if the service would not take it.
    credential = client.credential()
    print(json.dumps({"url": client.url, "token": credential}) if as_json else credential)


@token.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens that were issued."""
    send("token/list", {}, as_json)


@token.command()
def revoke(name: str, as_json: Json = False) -> None:
    """Revoke a token, with effect from the next request."""
    send("token/revoke", {"name": name}, as_json)


@ontology.command()
def show(known_at: KnownAt = None, as_json: Json = False) -> None:
    """Show the built-in ontology with the team's extension."""
    send("ontology/show", {"known_at": known_at}, as_json)


@ontology.command()
def apply(file: Annotated[str, typer.Argument(help="YAML; - reads standard input.")], as_json: Json = False) -> None:
    """Set the team's extension, as the next version."""
    send("ontology/apply", {"extension": structured_file(file)}, as_json)


@commands.command()
def erase(
    text: Annotated[
        str,
        typer.Argument(
            help="The text, however it wraps; - reads standard input, and keeps it out of the shell's history."
        ),
    ],
    reason: Reason,
    as_json: Json = False,
) -> None:
    """Remove leaked text from every version, source and index. This cannot be undone."""
    from ingest.model.cache import forget_replies

    send("erase", {"text": text_argument(text).replace("\r\n", "\n").strip("\n"), "reason": reason}, as_json)
    forget_replies()
