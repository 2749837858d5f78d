"""The commands that keep a store safe. Each imports what it needs, so that reads stay light."""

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

from api.cli.client import Client
from api.cli.options import Json
from graph.errors import BadInput

commands = typer.Typer()


@commands.command()
def export(file: Annotated[Path, typer.Argument(help="Such as backup.jsonl.gz.")], as_json: Json = False) -> None:
    """Write the whole store, with all its history, to one file. Others can go on writing meanwhile."""
    from graph.backup.archive import check_archive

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
    from graph.backup.archive import check_archive
    from graph.render.backup import imported_text
    from graph.wire.backup import Imported

    name = "standard input" if file == "-" else file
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
    from graph.render.backup import verified_text
    from graph.wire.backup import Verified

    answer = Verified.model_validate_json(Client.connect().post("verify", {}))
    print(answer.model_dump_json() if as_json else verified_text(answer))
    raise typer.Exit(0 if answer.ok else 1)


@contextmanager
def _replacing(file: Path) -> Iterator[IO[bytes]]:
    """An earlier export stays until the new one is whole and on disk. Only its owner can read it."""
    from graph.backup.archive import format_of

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
