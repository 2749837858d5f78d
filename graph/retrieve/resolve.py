"""One thing with its links, at three depths."""

from functools import partial

from graph.ids import commit_id, is_code_id, repo_of
from graph.retrieve.chosen_links import only_links
from graph.retrieve.chronicle import stamp_of
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.excerpts import line_numbers, numbered, shortened
from graph.retrieve.hops import HISTORY_EDGES, Links, walkable_types
from graph.retrieve.impact.dispatch import possible_callers
from graph.retrieve.incidents import incident_hit, incidents_at, with_stories
from graph.retrieve.lessons.finding import taught_by
from graph.retrieve.lessons.parts import summarised
from graph.retrieve.lookup import look_up
from graph.retrieve.reading import Reading, day_of, in_background
from graph.retrieve.showing import shown_in, statements_about
from graph.retrieve.stories.card import incident_card
from graph.retrieve.stories.why import rationales
from graph.retrieve.ticket_card import add_ticket
from graph.retrieve.wiki import id_of
from graph.retrieve.wiki_card import add_wiki
from graph.store.facts import StoredVersion
from graph.store.walks import Route
from graph.wire.reads import LinkGroup, Provenance, Resolved, ResolveRequest
from graph.wire.records import Material, Statement, Tracked
from graph.wire.tables import Tabular

_SOURCE_LINES = {"summary": 0, "detail": 40, "evidence": 400}
_MESSAGE_LINES = 20


def resolve(reading: Reading, request: ResolveRequest) -> Resolved:
    document, moved_from = look_up(reading, id_of(reading, request.id))
    if request.links:
        return only_links(reading, document, request.links, limit=request.limit, moved_from=moved_from)
    content = in_background(partial(_content, reading, document))
    links, version = _links(reading, document, request.limit), content.result()
    doc = version.get("doc") or None
    answer = Resolved(
        id=document.id,
        kind=document.kind,
        name=document.name,
        moved_from=moved_from,
        signature=version.get("signature"),
        doc=shortened(doc.partition("\n\n")[0], 300) if doc and request.depth == "summary" else doc,
        author=version.get("author"),
        date=day_of(version["time"]) if "time" in version else None,
        links=links,
        provenance=_provenance(reading, version),
    )
    if document.path and (corpus := reading.corpus_of(document.id)):
        _add_source(reading, answer, document, _SOURCE_LINES[request.depth])
        answer.former_ids = corpus.history.former_ids(document.id)
        _add_past(reading, answer, corpus, document, request)
    elif document.kind == "incident":
        answer.incident = incident_card(reading, document, answer.links, request.depth)
    if any((each.type, each.direction) == ("OVERRIDES", "out") for each in answer.links):
        callers = possible_callers(reading, document)
        answer.possible_callers, answer.possible_caller_count = callers[: request.limit], len(callers)
    _add_knowledge(reading, answer, request)
    add_wiki(reading, answer, request)
    _note_blind_spots(reading, document, version)
    return reading.complete(answer)


def _content(reading: Reading, document: Document) -> StoredVersion:
    """Fetches its file's text too."""
    reading.blobs([document] if document.path else [])
    return reading.versions([document.id])[document.id]


def _links(reading: Reading, document: Document, limit: int) -> list[LinkGroup]:
    types = walkable_types(reading)
    # Past fixes have a list of their own, and every commit that touched a file would drown the rest.
    inward = [each for each in types if each not in HISTORY_EDGES]
    links = Links(reading, types={"in": inward, "out": types}, budgets=Route(fan_out=limit), across=True)
    return next(links.of([document.id]))


def _add_source(reading: Reading, answer: Resolved, document: Document, most_lines: int) -> None:
    blob = reading.blobs([document])[document.id]
    whole = [(1, len(blob.lines))] if blob.text else []
    answer.path = document.path
    answer.ranges = [(first, last) for first, last in blob.outline[document.qualname]] if document.qualname else whole
    numbers = line_numbers(blob.lines, answer.ranges)
    answer.excerpt = numbered(blob.lines, numbers[:most_lines])
    if 0 < most_lines < len(numbers):
        reading.notes.append(f"the excerpt has the first {most_lines} of {len(numbers):,} lines")


def _add_past(reading: Reading, answer: Resolved, corpus: Corpus, place: Document, request: ResolveRequest) -> None:
    incidents = incidents_at(reading, corpus, place)
    hits = [
        incident_hit(corpus.history, each, reason="", excerpt=[]).model_copy(update={"reasons": parts})
        for each, parts in incidents[: request.limit]
    ]
    answer.incident_count, answer.incidents = len(incidents), with_stories(reading, hits, request.depth)
    if request.depth == "evidence":
        commits = [commit_id(repo_of(each.id), each.commit) for each in answer.incidents]
        versions = reading.versions(commits)
        for hit, commit in zip(answer.incidents, commits, strict=True):
            lines = versions[commit]["doc"].strip().split("\n")
            hit.excerpt = numbered(lines, line_numbers(lines, [(1, _MESSAGE_LINES)]))
    if place.qualname:
        answer.why = rationales(reading, corpus, place, limit=request.limit, depth=request.depth)
        untraced = {each.id for each in corpus.history.untraced_in(corpus.files[place.path].id)}
        if count := len(untraced - {each.id for each, _ in incidents}):
            fixes = "1 fix in its file is" if count == 1 else f"{count:,} fixes in its file are"
            reading.notes.append(f"{fixes} traced to no symbol, and may be here; resolve {place.path}")


def _add_knowledge(reading: Reading, answer: Resolved, request: ResolveRequest) -> None:
    evidence = request.depth == "evidence"
    about = statements_about(reading, reading.stated_as(answer.id), evidence=evidence)
    taught = taught_by(reading.knowledge, [answer.id, *(each.id for each in answer.incidents)])
    known = {answer.id, *(each.id for each in about)}
    about += [shown_in(reading, each, evidence=evidence) for each in taught if each.id not in known]
    answer.claims = [summarised(each) if request.depth == "summary" else each for each in about[: request.limit]]
    answer.claim_count = len(about)
    if isinstance(record := reading.knowledge.get(answer.id), Tracked):
        add_ticket(reading, answer, record, request)
    elif record and (isinstance(record, Tabular) or not isinstance(record, Material)):
        statement = answer.statement = shown_in(reading, record, evidence=request.depth != "summary")
        answer.text, answer.grade, answer.status = statement.text, statement.grade, statement.status
        if isinstance(record, Statement) and record.is_live and not record.holds_at(reading.view.moment):
            reading.notes.append("this does not hold yet at the time asked about")


def _provenance(reading: Reading, version: StoredVersion) -> Provenance:
    step = reading.step(repo_of(version["id"]), version["frm"]) if is_code_id(version["id"]) else None
    stamp = stamp_of(reading, step.revision or 0 if step else version["frm"])
    provenance = Provenance(revision=stamp.revision, recorded=stamp.time, actor=stamp.actor)
    if step:
        provenance.commit, provenance.step, provenance.extractor = step.commit, step.number, step.extractor
        provenance.content_hash = version.get("text_hash")
    return provenance


def _note_blind_spots(reading: Reading, document: Document, version: StoredVersion) -> None:
    if document.skip:
        reading.notes.append(f"this file was not read: {document.skip}")
    if document.unresolved:
        reading.notes.append(f"{document.unresolved:,} of its own calls are unresolved")
    if document.error_lines:
        reading.notes.append(f"syntax errors at lines {', '.join(map(str, document.error_lines[:5]))} may hide symbols")
    if cut := version.get("changes_cut"):
        reading.notes.append(f"it changed {cut:,} more files than are linked")
