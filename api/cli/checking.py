"""The commands about a change: `check`, `impact`, and `ci`, which runs `check` in a job."""

import json
import re
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from api.cli.asking import answer_to, ask
from api.cli.options import At, Json, KnownAt, Limit, MaxChars, Repo, Run, decoded, file_bytes, file_text
from graph.errors import BadInput

commands = typer.Typer()
Version = Annotated[str | None, typer.Option(help="The version that the change is for.")]
_FORMATS = ("text", "json", "markdown", "sarif")


@commands.command()
def check(
    diff: Annotated[str | None, typer.Option(metavar="FILE", help="A unified diff; - reads standard input.")] = None,
    sql: Annotated[
        str | None, typer.Option(metavar="FILE", help="SQL whose joins to check, in place of a diff.")
    ] = None,
    dialect: Annotated[str | None, typer.Option(help="Of the SQL. Default: the first that fits.")] = None,
    format: Annotated[str, typer.Option(help="text, json, markdown or sarif")] = "text",
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Pass an empty diff, and not refuse it.")] = False,
    version: Version = None,
    limit: Limit = 10,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: Annotated[int | None, typer.Option(help="The budget of a text answer. Default: 6000.")] = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Check a change against the team's rules, lessons and past fixes.

    It names the tests to run, and exits with 1 if a rule blocks the change.

    With --sql, it says which joins of a query are unverified. Exits with 1 if one was retracted.
    """
    if (diff is None) == (sql is None):
        raise BadInput("give either --diff FILE or --sql FILE")
    if format not in _FORMATS or (as_json and format not in ("text", "json")):
        raise BadInput(f"give either --json, or --format with one of {', '.join(_FORMATS)}")
    as_json = as_json or format == "json"
    if sql is not None:
        if format not in ("text", "json"):
            raise BadInput("--sql answers in text or JSON")
        _check_sql(
            sql, as_json, dialect=dialect, repo=repo, at=at, known_at=known_at, max_chars=max_chars or 6000, run=run
        )
    flags = {"version": version, "limit": limit, "repo": repo, "at": at, "known_at": known_at, "max_chars": max_chars}
    flags |= {"allow_empty": allow_empty}
    reply = answer_to(
        "check", as_json=True, diff=_diff_file(diff or ""), format=None if as_json else format, run=run, **flags
    )
    _exit_with(reply, as_json=as_json)


@commands.command()
def impact(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A symbol, a field, a file or a concept.")] = None,
    diff: Annotated[str | None, typer.Option(metavar="FILE", help="A unified diff; - reads standard input.")] = None,
    hops: int = 3,
    max_nodes: int = 1000,
    version: Version = None,
    limit: Limit = 10,
    repo: Repo = None,
    at: At = None,
    known_at: KnownAt = None,
    max_chars: MaxChars = None,
    run: Run = None,
    as_json: Json = False,
) -> None:
    """Show what depends on some code, and which tests to run. It includes the rules and lessons on the way."""
    if (id is None) == (diff is None):
        raise BadInput("give either an id, or --diff FILE")
    diff = None if diff is None else _diff_file(diff)
    ask("impact", **locals())


@commands.command()
def ci(
    name: Annotated[str | None, typer.Option(help="Default: that of its repo, or else the project's.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for a check's reports.")] = Path("lorebase-reports"),
) -> None:
    """Run as a job in GitHub Actions or GitLab CI. It indexes a push, ingests the event and checks a pull request."""
    from api.ci.run import run_job

    raise typer.Exit(run_job(name=name, out=out))


def _check_sql(name: str, as_json: bool, **flags: object) -> NoReturn:
    _exit_with(answer_to("check/sql", as_json=True, sql=file_text(name), **flags), as_json=as_json)


def _exit_with(reply: str, *, as_json: bool) -> NoReturn:
    answer = json.loads(reply)
    print(reply if as_json else answer["report"])
    raise typer.Exit(0 if answer["passed"] else 1)


def _diff_file(name: str) -> str:
    return diff_text(file_bytes(name), "standard input" if name == "-" else name)


def diff_text(data: bytes, what: str) -> str:
    """Decoded and redacted, as files are before they leave this machine."""
    from graph.diffs.text import plain_lines

    try:
        text = decoded(data, what) if b"\0" in data[:200] else data.decode()
    except UnicodeDecodeError:
        text = "".join(map(_mixed_text, re.split(rb"(?m)^(?=diff )", data)))
    return "\n".join(plain_lines(text))


def _mixed_text(section: bytes) -> str:
    """Git copies each file's bytes as they are, so every file of a diff may have another encoding than its name."""
    from ingest.text.decoding import decode_text

    lines = section.split(b"\n" if b"\n" in section else b"\r")
    legacy = [at for at, line in enumerate(lines) if line.decode(errors="replace").encode() != line]
    texts = decode_text(b"\n".join(lines[at].replace(b"\r", b"") for at in legacy)).split("\n")
    known = dict(zip(legacy, texts, strict=False))
    return "\n".join(known.get(at) or line.decode(errors="replace") for at, line in enumerate(lines))
