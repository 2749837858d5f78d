"""The commands about data: `tables`, `joins` and `reconcile`."""

from typing import Annotated, Any

import typer

from api.cli.options import Json, Repo, ask, takes
from graph.model import options

commands = typer.Typer()
Where = Annotated[str | None, typer.Option(metavar="SQL", help="Only the rows for which this holds.")]


@commands.command()
@takes(options.Tables, without="at", max_chars=8000)
def tables(**flags: Any) -> None:
    """List the known tables and their columns. They come from DDL, dbt, queries and databases."""
    ask("tables", **flags)


@commands.command()
@takes(options.Joins, max_chars=12_000)
def joins(**flags: Any) -> None:
    """Show how tables join, and what the data says of each join."""
    ask("joins", **flags)


@commands.command()
def reconcile(
    data: Annotated[list[str], typer.Argument(help="A database, or CSV and Parquet files or folders.")],
    summary: Annotated[str, typer.Option(metavar="TABLE.COLUMN", help="What is summed. TABLE:SQL for an aggregate.")],
    detail: Annotated[str, typer.Option(metavar="TABLE.COLUMN", help="Likewise, as in orders:count(*).")],
    by: Annotated[
        list[str] | None, typer.Option(metavar="SUMMARY=DETAIL", help="The grain, as day=day(paid_at). Repeatable.")
    ] = None,
    summary_where: Where = None,
    detail_where: Where = None,
    tolerance: Annotated[float, typer.Option(min=0, help="The difference allowed in each group.")] = 0.005,
    relative_tolerance: Annotated[float, typer.Option(min=0, max=1, help="Or this share of the detail.")] = 0,
    repo: Repo = None,
    as_json: Json = False,
) -> None:
    """Compare a summary table with its detail. The result is kept. Exits with 1 unless they agree."""
    from api.cli.measurements import asked_reconciliation, reconcile_data

    asked = asked_reconciliation(
        (summary, detail), by or [], (summary_where, detail_where), tolerance, relative_tolerance
    )
    raise typer.Exit(0 if reconcile_data(data, asked, repo=repo, as_json=as_json) else 1)
