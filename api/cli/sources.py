"""The commands `index`, `ingest` and `sync`, which bring in code, tickets, documents and other sources."""

from pathlib import Path
from typing import Annotated

import typer

from api.cli.launch import command_group
from api.cli.options import Json

commands = typer.Typer()
sync = command_group("Fetch what changed in a tracker since the last time.")
commands.add_typer(sync, name="sync")
Scope = Annotated[
    str | None, typer.Option(help="Default: this checkout's repo. For tickets, a new name makes that scope.")
]


@commands.command()
def index(
    path: Annotated[Path, typer.Argument(help="A checkout or a bare repository.")],
    name: Annotated[str | None, typer.Option(help="Default: that of its repo, or else the folder's.")] = None,
    rev: Annotated[str | None, typer.Option(help="A commit, tag or branch. Default: HEAD.")] = None,
    default_branch: Annotated[
        str | None, typer.Option(help="The branch of this checkout's origin that the head follows from now on.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return only when history, blame and vectors are done.")] = False,
    blame: Annotated[
        int | None, typer.Option(min=0, help="How many of the newest fixes to blame, from now on. At first 100.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep following HEAD, or --rev, until stopped.")] = False,
    as_json: Json = False,
) -> None:
    """Index a repository's committed code and its history. Only the default branch moves the team's head."""
    from api.cli.index import index_checkout

    index_checkout(
        path, name=name, rev=rev, branch=default_branch, wait=wait, blame=blame, watch=watch, as_json=as_json
    )


@commands.command()
def ingest(
    files: Annotated[list[str], typer.Argument(help="Files, folders or a postgresql:// URL; - reads standard input.")],
    repo: Scope = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="Default: detected. For tickets: github, gitlab, jira, zentao, tapd or table. "
            "Or junit, coverage, otlp, document, chat, skill, rules, sql, dbt, or data for databases, CSV and Parquet."
        ),
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(help="dmy, mdy or ymd, where a table's dates leave it open.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Of a table's times that name none, as Asia/Shanghai. Default: UTC.")
    ] = None,
    confidential: Annotated[
        bool, typer.Option("--confidential", help="Also store what the tracker shows only to some.")
    ] = False,
    commit: Annotated[
        str | None, typer.Option(help="What a report tested. Default: this checkout's HEAD, else the head.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Read tickets, documents, chats, test reports and other files. Also coverage, traces, skills, SQL, dbt, data."""
    from api.cli.ingest import ingest_paths

    options = {"format": format and format.lower(), "date_order": date_order and date_order.lower()}
    options |= {"timezone": timezone}
    ingest_paths(files, {**options, "confidential": confidential}, repo=repo, commit=commit, as_json=as_json)


@sync.command()
def github(
    project: Annotated[str, typer.Argument(metavar="OWNER/NAME")],
    repo: Scope = None,
    full: Annotated[bool, typer.Option("--full", help="Start again from the oldest ticket.")] = False,
    max_wait: Annotated[int, typer.Option(min=0, help="Stop where a rate limit needs more seconds than this.")] = 900,
    api_url: Annotated[
        str, typer.Option(envvar="GITHUB_API_URL", help="For GitHub Enterprise Server, https://HOST/api/v3.")
    ] = "https://api.github.com",
    as_json: Json = False,
) -> None:
    """Fetch issues and pull requests with their timelines. The token is GH_TOKEN or GITHUB_TOKEN."""
    from api.cli.ingest import sync_github

    sync_github(project, repo=repo, full=full, max_wait=max_wait, api_url=api_url, as_json=as_json)
