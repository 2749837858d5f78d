"""The commands that ask."""

from typing import Annotated

import typer

from api.cli.asking import ask
from api.cli.options import At, Json, KnownAt, Limit, MaxChars, Repo, Run, Vectors, text_argument

commands = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="Such as repo:path::Class.method. A unique name will do.")]


@commands.command()
def locate(
    text: Annotated[str, typer.Argument(help="A bug report or a traceback; - reads standard input.")],
    limit: Limit = 10,
    vectors: Vectors = True,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Find where a bug is likely to be, from a report or a traceback."""
    text = text_argument(text)
    ask("locate", **locals())


@commands.command()
def browse(
    text: Annotated[str, typer.Argument(help="A name, a path or some words; - reads standard input.")],
    kind: Annotated[str | None, typer.Option(help="Such as file, function, test, incident, concept or claim.")] = None,
    limit: Limit = 10,
    vectors: Vectors = True,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Search code, knowledge and tickets by name, words or meaning."""
    text = text_argument(text)
    ask("browse", **locals())


@commands.command()
def resolve(
    id: Id,
    depth: Annotated[str, typer.Option(help="summary, detail or evidence")] = "summary",
    links: Annotated[str | None, typer.Option(help="Show only its callers, callees or tests.")] = None,
    limit: Limit = 10,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Show one thing with its links, rules and past fixes."""
    ask("resolve", **locals())


@commands.command()
def traverse(
    id: Id,
    via: Annotated[list[str] | None, typer.Option(help="An edge type such as CALLS; may be repeated.")] = None,
    direction: Annotated[str, typer.Option(help="in, out or both")] = "both",
    hops: int = 1,
    max_nodes: int = 50,
    fan_out: Annotated[int | None, typer.Option(help="Edges per node and type. Default: --max-nodes.")] = None,
    certain: Annotated[bool, typer.Option("--certain", help="Follow only edges that are certain.")] = False,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Follow the graph's edges from one thing. The answer says which limit ended the walk."""
    ask("traverse", **locals())


@commands.command()
def recall(
    text: Annotated[str, typer.Argument(help="A question; - reads standard input.")],
    max_tokens: Annotated[int, typer.Option(help="Bundles that do not fit are left out whole.")] = 700,
    version: Annotated[str | None, typer.Option(help="The version that you work on.")] = None,
    path: Annotated[str | None, typer.Option(help="The file that you work on.")] = None,
    conversation: Annotated[str | None, typer.Option(help='Any id; lets "it" mean what was last anchored.')] = None,
    candidates: Annotated[bool, typer.Option("--candidates", help="Also what awaits review or expired.")] = False,
    limit: Limit = 10,
    vectors: Vectors = True,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Ask what the team knows about something. The answer gives the conditions, or says that nothing is known."""
    text = text_argument(text)
    ask("recall", **locals())


@commands.command()
def history(
    id: Id,
    limit: Limit = 100,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Show every version of a statement, a symbol or an edge. Each says who changed it and why."""
    ask("history", **locals())


@commands.command()
def contracts(
    kind: Annotated[str | None, typer.Option(help="http, grpc, topic or table")] = None,
    internal: Annotated[bool, typer.Option("--internal", help="Also list a service's links to itself.")] = False,
    limit: Limit = 1000,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """List the links between services and between repos. It also shows fields that differ between two sides."""
    ask("contracts", **locals())
