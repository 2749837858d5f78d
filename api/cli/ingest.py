"""`lorebase ingest` and `sync`: read and redact here, and have the service store the result."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, cached_property
from pathlib import Path

from pydantic import ValidationError

from api.agents.destination import destination_here
from api.checkout.place import checkout_marks, local_commit
from api.checkout.run_evidence import tested_here
from api.client import Client
from api.inputs import file_bytes
from api.render.governance import ingested_text
from graph.errors import BadInput
from graph.model.files import MAX_FILE_BYTES, ReadOptions, SentFile
from graph.model.govern import Ingested
from graph.model.ticket import Cursor, Delivery
from graph.model.traces import TraceUpload
from graph.progress import announce
from ingest.files import File, folder_files, ingest_files, source_name
from ingest.git.paths import path_text
from ingest.sorting import sort_out
from ingest.sources.batches import combined
from ingest.sources.destination import Destination
from ingest.sources.reader import Upload


def ingest_paths(
    names: list[str], flags: Mapping[str, object], *, repo: str | None, commit: str | None, as_json: bool
) -> None:
    is_all_data = flags.get("format") == "data"
    try:
        options = ReadOptions.model_validate({**flags, "format": None} if is_all_data else flags)
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        raise BadInput(f"--{flag}: {fault['msg'].removeprefix('Value error, ')}") from error
    databases, names = ([], names) if options.format else sort_out(names, is_all_data=is_all_data)
    # DDL and dbt go first, since they give grounds for joins.
    results = [_ingest_files(names, options, _Destination(repo, commit))] if names else []
    for locations in databases:
        from api.cli.measurements import ingest_data

        results.append(ingest_data(locations, repo=repo))
    _print(combined(results), as_json)


def sync_github(project: str, *, repo: str | None, full: bool, max_wait: int, api_url: str, as_json: bool) -> None:
    from ingest.tickets.sync import GitHubApi, Sync

    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    to = _Destination(repo)
    with closing(GitHubApi(api_url, token=token, max_wait=max_wait, report=announce)) as api:
        _print(Sync(api, project, store=to.store_tickets, cursor=to.cursor, report=announce).run(full=full), as_json)


class _Destination:
    def __init__(self, repo: str | None, commit: str | None = None) -> None:
        self._scope = {"repo": repo, "checkout": checkout_marks(Path())}
        self._repo, self._commit = repo, commit

    @cached_property
    def _client(self) -> Client:
        """Connects only when there is something to store, so that a bad file starts no service."""
        return Client.connect()

    def store_reports(self, reports: list[SentFile]) -> Ingested:
        body = {"files": [each.model_dump(exclude_none=True) for each in reports], "format": "junit"}
        reply = self._client.post("ingest", {**self._scope, **body, **self._tested([each.name for each in reports])})
        return Ingested.model_validate_json(reply)

    def _tested(self, reports: Sequence[str]) -> dict[str, object]:
        commit = self._commit and (local_commit(self._commit) or self._commit)
        return {"commit": commit, **tested_here(reports, is_commit_named=bool(commit))}

    def store_tickets(self, deliveries: list[Delivery]) -> Ingested:
        sent = [each.model_dump(mode="json", exclude_defaults=True) for each in deliveries]
        return Ingested.model_validate_json(self._client.post("ingest/tickets", {**self._scope, "deliveries": sent}))

    def store_traces(self, upload: TraceUpload) -> Ingested:
        sent = upload.model_dump(mode="json", include={"sightings", "spans"})
        return Ingested.model_validate_json(self._client.post("ingest/traces", {**self._scope, **sent}))

    def store(self, upload: Upload) -> Ingested:
        sent = upload.request.model_dump(mode="json", exclude_unset=True)
        sent |= self._tested(upload.reports) if upload.reports else {}
        return Ingested.model_validate_json(self._client.post(upload.command, {**sent, **self._scope}))

    def of_chats(self) -> Destination:
        destination = destination_here(self._client, self._repo)
        if destination.repo is None:
            raise BadInput("this folder is no indexed checkout, so name a repo or a project with --repo")
        return destination

    def cursor(self, cursor: Cursor) -> Cursor:
        return Cursor.model_validate_json(self._client.post("sync/cursor", cursor.model_dump_json()))


def _ingest_files(names: list[str], options: ReadOptions, to: _Destination) -> Ingested:
    return ingest_files(
        files_named(names),
        options,
        store_reports=to.store_reports,
        store_tickets=to.store_tickets,
        store_traces=to.store_traces,
        store=to.store,
        destination=cache(to.of_chats),
    )


def files_named(names: list[str]) -> Iterator[File]:
    for name in dict.fromkeys(names):
        if name not in ("-", "") and Path(name).is_dir():
            yield from folder_files(Path(name))
        else:
            shown = "standard input" if name == "-" else path_text(os.fsencode(name))
            yield File(
                shown, file_bytes(name, most_bytes=MAX_FILE_BYTES), None if name == "-" else source_name(Path(name))
            )


def _print(result: Ingested, as_json: bool) -> None:
    print(result.model_dump_json() if as_json else ingested_text(result, 0))
