"""`lorebase review`: listing, editing and deciding what awaits review."""

import json
import sys
from typing import Annotated, Any

import typer

from api.cli.knowledge import All, Id, listing
from api.cli.launch import command_group
from api.cli.options import IdempotencyKey, Json, Limit, Reason, Repo, ask, send, takes
from api.client import Client
from graph.errors import BadInput
from graph.model import options

review = command_group("List, edit, approve or reject what awaits review.")
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Several are decided in one revision.")]
Kind = Annotated[str | None, typer.Option(help="Such as proposal, needs_review, feedback, lesson or constraint.")]
Source = Annotated[str | None, typer.Option(help="Who or what proposed it, or the kind of its lead, such as fix.")]
Folder = Annotated[str | None, typer.Option(help="A folder, a file or a glob, from the repo's root.")]
Search = Annotated[str | None, typer.Option(help="Words that an item must all have.")]


@review.command()
def overview(repo: Repo = None, everywhere: All = False, as_json: Json = False) -> None:
    """Show what a repo's memory holds, what it lacks, and what agents used."""
    send("review/overview", listing(repo, everywhere), as_json)


@review.command("list")
def list_queue(
    repo: Repo = None,
    everywhere: All = False,
    kind: Kind = None,
    source: Source = None,
    folder: Folder = None,
    search: Search = None,
    limit: Limit = 50,
    ids: Annotated[bool, typer.Option("--ids", help="Print only the ids, for `approve` or `reject`.")] = False,
    as_json: Json = False,
) -> None:
    """List contradictions, proposals, feedback and flagged statements, the most valuable first."""
    filters = {"kind": kind, "source": source, "folder": folder, "search": search, "limit": limit}
    if not ids:
        send("review/list", listing(repo, everywhere) | filters, as_json)
        return
    queue = json.loads(Client.connect().post("review/list", listing(repo, everywhere) | filters))
    print(*(f"{each['id']}\n" for each in queue["items"]), sep="", end="")
    if more := queue["total"] - len(queue["items"]):
        print(f"note: {more:,} more are left out; raise --limit", file=sys.stderr)


@review.command()
def walk(
    repo: Repo = None,
    everywhere: All = False,
    kind: Kind = None,
    source: Source = None,
    folder: Folder = None,
    search: Search = None,
) -> None:
    """Go through the queue in the terminal, with a key for each decision."""
    from api.cli.review_walk import walk

    walk(listing(repo, everywhere) | {"kind": kind, "source": source, "folder": folder, "search": search})


@review.command()
@takes(options.Gaps, without="run")
def gaps(**flags: Any) -> None:
    """List open questions, and statements that are stale or have expired."""
    ask("review/gaps", **flags)


@review.command("open")
def open_page(
    in_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = True,
    as_json: Json = False,
) -> None:
    """Print the address of the review page, and open it."""
    from api.cli.review_page import open_page

    open_page(in_browser=in_browser, as_json=as_json)


@review.command()
def show(id: Id, as_json: Json = False) -> None:
    """Show what approving an item would change now, with the evidence."""
    send("review/show", {"id": id}, as_json)


@review.command()
def approve(
    ids: Ids,
    text: Annotated[str | None, typer.Option(help="New words for it; for a concept, its definition.")] = None,
    only_if: Annotated[list[str] | None, typer.Option(help="Its conditions.")] = None,
    not_if: Annotated[list[str] | None, typer.Option(help="Its exceptions.")] = None,
    about: Annotated[list[str] | None, typer.Option(help="Its symbols, files or folders.")] = None,
    asked_as: Annotated[list[str] | None, typer.Option(help="Its phrasings.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Edit all its operations in $EDITOR first.")] = False,
    reason: Annotated[str | None, typer.Option(help="Why.")] = None,
    base_revision: Annotated[int | None, typer.Option(help="The revision at which you read the item.")] = None,
    idempotency_key: IdempotencyKey = None,
    as_json: Json = False,
) -> None:
    """Apply proposals, accept feedback, or confirm that flagged statements still hold.

    With --text, --only-if, --not-if, --about or --asked-as, one item is edited first, and keeps its evidence. The last
    four may be repeated, and each replaces the whole list; "" empties it.
    """
    lists = {"conditions": only_if, "exceptions": not_if, "about": about, "asked_as": asked_as}
    parts: dict[str, object] = {name: list(filter(None, each)) for name, each in lists.items() if each}
    parts |= {} if text is None else {"text": text}
    body = {"reason": reason, "base_revision": base_revision, "idempotency_key": idempotency_key}
    if (parts or edit) and (ids[1:] or (parts and edit)):
        raise BadInput("edit one item at a time, with either --edit or the flags that give its parts")
    if ids[1:]:
        _decide(ids, "approve", body, as_json)
        return
    if edit:
        from api.cli.review_walk import edits_from_editor

        shown = json.loads(Client.connect().post("review/show", {"id": ids[0]}))
        body |= {"base_revision": base_revision or shown["revision"]}
    edits = edits_from_editor(shown) if edit else [parts] if parts else None
    send("review/approve", body | {"id": ids[0], "edits": edits}, as_json)


@review.command()
def reject(ids: Ids, reason: Reason, idempotency_key: IdempotencyKey = None, as_json: Json = False) -> None:
    """Close proposals or feedback, or dismiss contradictions."""
    body: dict[str, object] = {"reason": reason, "idempotency_key": idempotency_key}
    if ids[1:]:
        _decide(ids, "reject", body, as_json)
    else:
        send("review/reject", body | {"id": ids[0]}, as_json)


def _decide(ids: list[str], decision: str, body: dict[str, Any], as_json: bool) -> None:
    """Fails if any item was left undecided, so that a script notices."""
    from api.render.governance import outcome_text
    from graph.model.govern import Outcome

    reply = Client.connect().post("review/decide", body | {"ids": ids, "decision": decision})
    outcome = Outcome.model_validate_json(reply)
    print(reply if as_json else outcome_text(outcome, 0))
    if outcome.refused:
        raise BadInput(f"{len(outcome.refused):,} of {len(set(ids)):,} items were not decided")
