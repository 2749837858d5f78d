"""The commands on task runs."""

from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks, local_commit
from api.cli.launch import command_group
from api.cli.options import IdempotencyKey, Json, Limit, Repo, send
from api.inputs import text_argument
from graph.errors import BadInput

commands = command_group("Record what a task recalled, and how it ended.")
RunId = Annotated[str, typer.Argument(metavar="RUN")]
Texts = list[str] | None
_CAUSES = "missing_content, wrong_mapping, schema_gap, not_retrieved, not_applied or environment"


@commands.command("open")
def open_run(
    goal: Annotated[str, typer.Argument(help="- reads standard input.")],
    acceptance: Annotated[
        Texts, typer.Option("--accept", help="A condition of success, in words or as path::test. Repeatable.")
    ] = None,
    ticket: Annotated[str | None, typer.Option(help="Its merged fix closes the run.")] = None,
    repo: Annotated[str | None, typer.Option(help="Default: this checkout's repo.")] = None,
    idempotency_key: IdempotencyKey = None,
    as_json: Json = False,
) -> None:
    """Begin a run. Reads that are given its id with --run are logged in it."""
    body = {"goal": text_argument(goal), "acceptance": acceptance, "ticket": ticket, "idempotency_key": idempotency_key}
    send("run/open", body | _scope(repo), as_json)


@commands.command()
def use(
    run: RunId,
    id: Annotated[str, typer.Argument(metavar="ID", help="What was recalled.")],
    changed: Annotated[str, typer.Option(help="decision, edit, test or nothing")],
    note: Annotated[str, typer.Option(help="Which one it changed and how, or why it did not apply.")],
    harmed: Annotated[bool, typer.Option("--harmed", help="Following it made the work worse.")] = False,
    as_json: Json = False,
) -> None:
    """Say what a recalled item changed."""
    send("run/note", {"run": run, "uses": [{"id": id, "changed": changed, "note": note, "harmed": harmed}]}, as_json)


@commands.command()
def close(
    run: RunId,
    outcome: Annotated[str, typer.Option(help="done, failed or abandoned")] = "done",
    reports: Annotated[Texts, typer.Option("--report", help="A JUnit file, or a folder of them. Repeatable.")] = None,
    commit: Annotated[str | None, typer.Option(help="What was tested. Default, with a report: HEAD.")] = None,
    fix: Annotated[str | None, typer.Option(help="A commit or a pull request. It counts once it is merged.")] = None,
    steps: Annotated[Texts, typer.Option("--step", help="What was done, in order. Repeatable.")] = None,
    summary: str | None = None,
    as_json: Json = False,
) -> None:
    """End a run. Without evidence, "done" is recorded as unproven."""
    from api.checkout.run_evidence import evidence_here

    body = {
        "run": run,
        "outcome": outcome,
        "steps": steps,
        "summary": summary,
        "fix": fix and (local_commit(fix) or fix),
    }
    send("run/close", body | evidence_here(Path(), reports or [], commit), as_json)


@commands.command()
def attribute(
    run: RunId,
    reason: Annotated[str, typer.Option(help="What shows it.")],
    cause: Annotated[str | None, typer.Option(help=f"{_CAUSES}. Default: what the log shows of --about.")] = None,
    about: Annotated[Texts, typer.Option(help="The concept, claim or code concerned. Repeatable.")] = None,
    ruled_out: Annotated[Texts, typer.Option(metavar="CAUSE=REASON", help="What it was not. Repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Say why a run failed."""
    if any("=" not in each for each in ruled_out or []):
        raise BadInput('write --ruled-out as CAUSE=REASON, such as environment="it fails in CI too"')
    excluded = [dict(zip(("cause", "reason"), each.split("=", 1), strict=True)) for each in ruled_out or []]
    failure = {"cause": cause, "about": about or [], "reason": reason, "ruled_out": excluded}
    send("run/note", {"run": run, "failure": failure}, as_json)


@commands.command()
def show(run: RunId, as_json: Json = False) -> None:
    """Show one run, with its reads, its evidence and the causes of its failure."""
    send("run/show", {"run": run}, as_json)


@commands.command("list")
def list_runs(
    result: Annotated[str | None, typer.Option(help="open, succeeded, unproven, failed or abandoned")] = None,
    limit: Limit = 20,
    repo: Repo = None,
    as_json: Json = False,
) -> None:
    """List runs, the newest first."""
    send("run/list", {"result": result, "limit": limit} | _scope(repo), as_json)


@commands.command()
def report(limit: Limit = 20, repo: Repo = None, as_json: Json = False) -> None:
    """Report what was recalled, applied, helpful or harmful, what nothing uses, and the steps that recur."""
    send("run/report", {"limit": limit} | _scope(repo), as_json)


@commands.command()
def propose(
    ids: Annotated[
        Texts, typer.Argument(help="From the report. Default: skills, and checks that failures call for.")
    ] = None,
    repo: Repo = None,
    as_json: Json = False,
) -> None:
    """Queue the checks and skills that the report suggests, for review."""
    send("run/propose", {"ids": ids} | _scope(repo), as_json)


def _scope(repo: str | None) -> dict[str, object]:
    return {"repo": repo, "checkout": checkout_marks(Path())}
