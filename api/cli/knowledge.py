"""The commands that change knowledge."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from api.checkout.place import checkout_marks
from api.checkout.sending import Sender
from api.cli.options import IdempotencyKey, Json, Preview, Reason, Repo, send
from api.inputs import input_name, structured_file, text_argument
from graph.errors import BadInput

commands = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID")]
All = Annotated[bool, typer.Option("--all", help="Of every repo and project, and not only of this checkout's.")]
Target = Annotated[str, typer.Argument(metavar="REVISION|SNAPSHOT")]


@commands.command()
def propose(
    file: Annotated[
        str | None, typer.Argument(help="A JSON or YAML file with one operation or a list, or JSON itself. - is stdin.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="In place of a file: the words of one claim.")] = None,
    kind: Annotated[str | None, typer.Option(help="Of that claim: constraint (default), decision, lesson…")] = None,
    about: Annotated[list[str] | None, typer.Option(help="Its symbol, file or folder; may be repeated.")] = None,
    source: Annotated[str | None, typer.Option(help="The file, commit or pull request that shows it.")] = None,
    quote: Annotated[str | None, typer.Option(help="Words from that source.")] = None,
    by: Annotated[str | None, typer.Option(help="The agent or model that wrote it, for reviewers.")] = None,
    repo: Annotated[str | None, typer.Option(help="The scope of what names none itself.")] = None,
    reason: Annotated[str | None, typer.Option(help="Why.")] = None,
    base_revision: Annotated[int | None, typer.Option(help="Refuse it if its targets changed after this.")] = None,
    preview: Preview = False,
    approve: Annotated[bool, typer.Option("--approve", help="Approve it at once, if you may.")] = False,
    idempotency_key: IdempotencyKey = None,
    as_json: Json = False,
) -> None:
    """Propose a rule, a term or another change to knowledge. It is validated, previewed and queued for review.

    \b
    {"kind": "constraint", "text": "…", "about": ["path/to/file::Class.method"], "conditions": ["…"],
     "evidence": [{"source": "a file, symbol, commit or #12", "quote": "…"}], "asked_as": ["…"]}
    """
    if (file is None and text is None and sys.stdin.isatty()) or (file and " " in file and not _is_content(file)):
        raise BadInput('give a file, JSON, or --text "…" with --about; `lorebase propose --help` shows the form')
    content = structured_file(file or "-") if file or text is None else {}
    if not isinstance(content, dict | list):
        raise BadInput(f"{input_name(file or '-')} holds no operation; `lorebase propose --help` shows the form")
    flags: dict[str, object] = {
        "text": text,
        "kind": kind,
        "about": about or None,
        "source": source,
        "quote": quote,
        "written_by": by,
        "repo": repo,
        "reason": reason,
        "base_revision": base_revision,
        "idempotency_key": idempotency_key,
    }
    flags |= {"preview": preview or None, "approve": approve or None}
    body = {"operations": content} if isinstance(content, list) else content
    # A null in the file clears a field, so only the flags' are left out.
    body = body | {name: value for name, value in flags.items() if value is not None}
    Sender(Path()).send(lambda checkout: send("propose", json.dumps(body | checkout), as_json))


def _is_content(argument: str) -> bool:
    """Whether it is a file or JSON, and not the sentence that was to be proposed."""
    return os.path.lexists(argument) or argument.endswith((".json", ".yaml", ".yml")) or "{" in argument


@commands.command()
def retract(
    id: Id, reason: Reason, preview: Preview = False, idempotency_key: IdempotencyKey = None, as_json: Json = False
) -> None:
    """Take back a statement, a symbol, an incident or an edge. What rests on it is flagged."""
    body = {"id": id, "reason": reason, "preview": preview, "idempotency_key": idempotency_key}
    send("retract", body | {"checkout": checkout_marks(Path())}, as_json)


@commands.command()
def undo(
    target: Target,
    repo: Annotated[
        str | None, typer.Option(help="What returns to the snapshot. Default: this checkout's repo.")
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why.")] = None,
    preview: Preview = False,
    idempotency_key: IdempotencyKey = None,
    as_json: Json = False,
) -> None:
    """Reverse a revision, or return one repo to a snapshot. This makes a new revision."""
    body = {"target": target, "reason": reason, "preview": preview, "idempotency_key": idempotency_key}
    send("undo", body | {"repo": repo, "checkout": checkout_marks(Path())}, as_json)


@commands.command()
def snapshot(
    name: Annotated[str | None, typer.Argument(help="Without a name, lists the snapshots.")] = None,
    repo: Repo = None,
    everywhere: All = False,
    as_json: Json = False,
) -> None:
    """Name the present revision, or list the named ones."""
    send("snapshot" if name else "snapshots", listing(repo, everywhere) | {"name": name}, as_json)


@commands.command()
def diff(
    old: Target,
    new: Annotated[str | None, typer.Argument(help="Default: now.")] = None,
    repo: Repo = None,
    everywhere: All = False,
    as_json: Json = False,
) -> None:
    """Compare the knowledge of two snapshots or revisions."""
    send("diff", listing(repo, everywhere) | {"old": old, "new": new}, as_json)


@commands.command()
def feedback(
    text: Annotated[str, typer.Argument(help="What was wrong, missing or helpful; - reads standard input.")],
    about: Annotated[list[str] | None, typer.Option(help="An id from the answer; may be repeated.")] = None,
    verdict: Annotated[str, typer.Option(help="wrong, missing or helpful")] = "wrong",
    question: Annotated[str | None, typer.Option(help="What was asked.")] = None,
    repo: Repo = None,
    idempotency_key: IdempotencyKey = None,
    as_json: Json = False,
) -> None:
    """Tell reviewers that an answer was wrong, incomplete or helpful."""
    body = {"text": text_argument(text), "about": about, "verdict": verdict, "question": question, "repo": repo}
    send("feedback", body | {"checkout": checkout_marks(Path()), "idempotency_key": idempotency_key}, as_json)


def listing(repo: str | None, everywhere: bool) -> dict[str, object]:
    if repo and everywhere:
        raise BadInput("pass either --repo or --all")
    return {"repo": repo, "checkout": [] if everywhere else checkout_marks(Path())}
