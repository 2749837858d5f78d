"""Stores the calls that traces showed. They are matched to code on reading, so they may be ingested before it."""

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.govern import Ingested, Outcome, Write
from graph.model.index import Skipped
from graph.model.records import Observation
from graph.model.traces import Sighting, TraceUpload
from graph.query.contracts.crossings import system_of
from graph.store.views import checkout_repo
from graph.text.hashing import digest


def store_traces(writer: Writer, caller: Caller, upload: TraceUpload) -> Ingested:
    caller.require("ingester", filter(None, [upload.repo]))
    writer.refuse_erased(upload)
    skipped: list[Skipped] = []

    def plan(changes: Changes) -> Outcome:
        skipped.clear()
        named = upload.repo or checkout_repo(changes.store, changes.visible.view, upload.checkout)
        for sighting in upload.sightings:
            if scopes := [named] if named else _repos_of(changes, sighting):
                caller.require("ingester", scopes)
                _keep(changes, sighting, scopes)
            else:
                skipped.append(Skipped(path=sighting.traffic.title, reason="no indexed service has either name"))
        if skipped and len(skipped) == len(upload.sightings):
            raise BadInput("no service of these traces is indexed; index it first, or name a scope with --repo")
        return Outcome(revision=changes.revision, state="applied")

    revision = writer.write(caller, Write(), plan, reason="ingest traces").revision
    kept = len(upload.sightings) - len(skipped)
    notes = [f"operations that one service called on another: {kept:,}; see `lorebase contracts`"]
    return Ingested(revision=revision, read=upload.spans, skipped=skipped, changes=[], notes=notes)


def _repos_of(changes: Changes, sighting: Sighting) -> list[str]:
    system, traffic = system_of(changes.visible), sighting.traffic
    return sorted({each.repo for each in map(system.service, (traffic.consumer, traffic.provider)) if each})


def _keep(changes: Changes, sighting: Sighting, scopes: list[str]) -> None:
    record_id = f"traffic-{digest(scopes, sighting.traffic.model_dump_json())[:16]}"
    known = changes.get(record_id)
    if known is None:
        made = Observation(
            form="observation", id=record_id, scopes=scopes, traffic=sighting.traffic, first=sighting.first
        )
        changes.put(made, direct=True)
    elif isinstance(known, Observation) and known.first and sighting.first and sighting.first < known.first:
        changes.update(known, direct=True, first=sighting.first)
