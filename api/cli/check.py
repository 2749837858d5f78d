"""The commands about a change: `check`, `impact`, and `ci`, which runs `check` in a job."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from api.checkout.change import change_here
from api.cli.options import Json, answer_to, ask, parameter, takes
from api.inputs import diff_text, file_bytes, file_text, input_name
from graph.errors import BadInput
from graph.model import options

commands = typer.Typer()
Diff = Annotated[str | None, typer.Option(metavar="FILE", help="A unified diff; - reads standard input.")]
_FORMATS = ("text", "json", "markdown", "sarif")


@commands.command()
@takes(options.Check)
def check(
    diff: Diff = None,
    sql: Annotated[
        str | None, typer.Option(metavar="FILE", help="SQL whose joins to check, in place of a diff.")
    ] = None,
    dialect: Annotated[str | None, parameter(options.SqlCheck, "dialect")] = None,
    format: Annotated[str, typer.Option(help="text, json, markdown or sarif")] = "text",
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Review a change: the code that it breaks, and the team's rules, lessons and past fixes.

    Without --diff, that is all that differs from the merge base with the default branch, committed or not. It names
    the tests to run, and exits with 1 if a rule blocks the change.

    With --sql, it says which joins of a query are unverified. Exits with 1 if one was retracted.
    """
    if sum(each is not None for each in (diff, sql, flags["base"])) > 1:
        raise BadInput("give only one of --diff FILE, --sql FILE and --base BRANCH")
    if flags["at"] and diff is None and sql is None:
        raise BadInput("--at names the commit that a --diff is applied to; to compare with a commit, pass --base")
    if format not in _FORMATS or (as_json and format not in ("text", "json")):
        raise BadInput(f"give either --json, or --format with one of {', '.join(_FORMATS)}")
    as_json = as_json or format == "json"
    if sql is None:
        change = change_here(Path(), flags["base"]) if diff is None else {"diff": _diff_file(diff)}
        reply = answer_to("check", as_json=True, format=None if as_json else format, **flags | change)
    elif format in ("text", "json"):
        shared = {name: flags[name] for name in options.declared(options.Read)}
        reply = answer_to("check/sql", as_json=True, sql=file_text(sql), dialect=dialect, **shared)
    else:
        raise BadInput("--sql answers in text or JSON")
    answer = json.loads(reply)
    print(reply if as_json else answer["report"])
    raise typer.Exit(0 if answer["passed"] else 1)


@commands.command()
@takes(options.Impact)
def impact(diff: Diff = None, **flags: Any) -> None:
    """Show what depends on some code, and which tests to run. It includes the rules and lessons on the way."""
    if (flags["id"] is None) == (diff is None):
        raise BadInput("give either an id, or --diff FILE")
    ask("impact", diff=None if diff is None else _diff_file(diff), **flags)


@commands.command()
def ci(
    name: Annotated[str | None, typer.Option(help="Default: that of its repo, or else the project's.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for a check's reports.")] = Path("lorebase-reports"),
    base: Annotated[str | None, typer.Option(help="Check against this branch or commit, also on a push.")] = None,
) -> None:
    """Run as a job in GitHub Actions or GitLab CI. It indexes a push, ingests the event and checks a pull request."""
    from api.cli.ci.run import run_job

    raise typer.Exit(run_job(name=name, out=out, base=base))


def _diff_file(name: str) -> str:
    return diff_text(file_bytes(name), input_name(name))
