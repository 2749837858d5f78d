"""The commands that run the servers. Each imports what it needs, so that reads stay light."""

import json
import os
from dataclasses import asdict
from typing import Annotated

import typer

from api.cli.options import Json
from api.client import Client
from graph.errors import Unavailable

commands = typer.Typer()


@commands.command()
def up(as_json: Json = False) -> None:
    """Start the local service and its Neo4j. Any other command does so too."""
    from api.local import resident

    running = resident.up()
    lines = {"service": running.url, "Neo4j": running.neo4j_uri, "Neo4j Browser": running.browser_url}
    print(json.dumps(asdict(running)) if as_json else "\n".join(f"{name}: {url}" for name, url in lines.items() if url))


@commands.command()
def down(as_json: Json = False) -> None:
    """Stop the local service and its Neo4j. The data stays."""
    from api.local import resident

    stopped = resident.down()
    text = f"stopped: {', '.join(stopped)}" if stopped else "nothing was running"
    print(json.dumps({"stopped": stopped}) if as_json else text)


@commands.command()
def status(as_json: Json = False) -> None:
    """Show what is running, what is indexed and what is pending. Starts nothing."""
    url, servers = os.environ.get("LOREBASE_URL"), {}
    if not url:
        from api.local import resident

        processes = resident.processes()
        url, servers = processes.service.url if processes.service else None, asdict(processes)
    if not url:
        if as_json:
            print(json.dumps({"running": False, "revision": None, **servers}))
        neo4j = ", though its Neo4j is" if servers["neo4j"] else ""
        raise Unavailable(f"the local service is not running{neo4j}; start it with `lorebase up`")
    answer = Client(url).post("status", {}, as_text=not as_json)
    if as_json:
        print(json.dumps({"running": True, "url": url, **json.loads(answer), **servers}))
    else:
        neo4j = f", Neo4j at {servers['neo4j']['url']}" if servers.get("neo4j") else ""
        print(f"service at {url}{neo4j}\n{answer}", end="")


@commands.command()
def doctor(as_json: Json = False) -> None:
    """Find faults in this machine's setup, and name their fixes. Starts and changes nothing."""
    from api.doctor.checks import examine

    report = examine()
    print(json.dumps(report.fields()) if as_json else report.text())
    raise typer.Exit(0 if report.is_healthy else 1)


@commands.command()
def browser(
    opens: Annotated[bool, typer.Option("--open/--no-open", help="Open it in your web browser.")] = True,
    as_json: Json = False,
) -> None:
    """Open the graph in Neo4j Browser. It is logged in, and has Lorebase's colours and favourite queries."""
    from api.local.browser import prepare_browser

    entry = prepare_browser()
    if opens:
        entry = entry.opened()
    print(json.dumps(asdict(entry)) if as_json else entry.text())


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(help="Beyond loopback, set LOREBASE_ADMIN_TOKEN or first issue a token.")
    ] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(help="Default: 7690, or a free one.")] = None,
    resident: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run the service in the foreground."""
    from api.http import serve

    serve.serve(host=host, port=port, resident=resident)
