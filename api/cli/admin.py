"""The commands of an admin: tokens, the ontology, `erase` and backups."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from api.cli.launch import command_group
from api.cli.options import Json, KnownAt, Reason, send
from api.client import Client
from api.inputs import input_name, structured_file, text_argument
from graph.errors import BadInput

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
    from ingest.llm.asking import forget_replies

    send("erase", {"text": text_argument(text).replace("\r\n", "\n").strip("\n"), "reason": reason}, as_json)
    forget_replies()


@commands.command()
def export(file: Annotated[Path, typer.Argument(help="Such as backup.jsonl.gz.")], as_json: Json = False) -> None:
    """Write the whole store, with all its history, to one file. Others can go on writing meanwhile."""
    from graph.store.backup.archive import check_archive

    with _replacing(file) as draft:
        Client.connect().download("export", draft)
        summary = check_archive(draft, "what the service sent")
    fields = {"file": str(file), **summary._asdict(), "bytes": file.stat().st_size}
    text = f"wrote {file}: {summary.records:,} records, up to revision {summary.revision}"
    print(json.dumps(fields) if as_json else text)


@commands.command("import")
def import_file(
    file: Annotated[str, typer.Argument(help="A file of `export`; - reads standard input.")], as_json: Json = False
) -> None:
    """Restore an export into an empty store, whole or not at all."""
    from api.render.admin import imported_text
    from graph.model.admin import Imported
    from graph.store.backup.archive import check_archive

    name = input_name(file)
    try:
        with _rereadable(file) as source:
            check_archive(source, name)
            answer = Client.connect().upload("import", source)
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from error
    print(answer if as_json else imported_text(Imported.model_validate_json(answer)))


@commands.command()
def verify(as_json: Json = False) -> None:
    """Check that the store is intact. It checks intervals, provenance, ledger and indexes, and finds direct edits."""
    from api.render.admin import verified_text
    from graph.model.admin import Verified

    answer = Verified.model_validate_json(Client.connect().post("verify", {}))
    print(answer.model_dump_json() if as_json else verified_text(answer))
    raise typer.Exit(0 if answer.ok else 1)


@contextmanager
def _replacing(file: Path) -> Iterator[IO[bytes]]:
    """An earlier export stays until the new one is whole and on disk. Only its owner can read it."""
    from graph.store.backup.archive import format_of

    target = file.resolve()
    try:
        if str(file) == "-" or (target.exists() and not target.is_file()):
            raise BadInput(f"{file} is not a file; name one, such as backup.jsonl.gz")
        if target.exists() and target.stat().st_size:
            with target.open("rb") as old:
                format_of(old, f"{file} stays as it is, since it")
        descriptor, name = tempfile.mkstemp(".partial", ".lorebase-", target.parent)
        try:
            with os.fdopen(descriptor, "w+b") as draft:
                yield draft
                os.fsync(draft)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from error


@contextmanager
def _rereadable(file: str) -> Iterator[IO[bytes]]:
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
        if source.seekable():
            yield source
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            yield copy
