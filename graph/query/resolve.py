"""`resolve`: the card of one symbol, file, folder, repo, statement, ticket or section, with its links."""

from functools import partial

from graph.errors import BadInput, NotFound
from graph.model.brief import Topic
from graph.model.documents import Section
from graph.model.ids import commit_id, edge_id, file_id, is_code_id, repo_of
from graph.model.options import LinkChoice
from graph.model.origins import Chat, Source
from graph.model.reads import (
    Direction,
    Line,
    Link,
    LinkGroup,
    Provenance,
    Resolved,
    ResolveRequest,
    SectionHit,
    TicketCard,
    TicketLinkShown,
)
from graph.model.records import Material, Statement, TicketLink, Tracked
from graph.model.tables import Tabular
from graph.model.ticket_text import state_of
from graph.query.brief.answer import ALL_TOPICS, brief_of, place_named, with_imports
from graph.query.chats import chat_text
from graph.query.code_diffs import diffs_of
from graph.query.context import ReadContext, day_of, in_background
from graph.query.excerpts import line_numbers, numbered, shortened
from graph.query.hops import HISTORY_EDGES, Links, hop, walkable_types
from graph.query.impact.hidden import hidden_callers
from graph.query.impact.hierarchy import possible_callers
from graph.query.incidents.card import incident_card, incident_hit, incidents_at, rationales, with_stories
from graph.query.lessons.finding import taught_by
from graph.query.lookup import look_up
from graph.query.memory import rules_in
from graph.query.sections import first_line, id_of, sections_in, sections_mentioning, sections_quoted_by, source_text
from graph.query.statements import shown_in, statements_about, summarised
from graph.query.tickets import lapse_of, links_of_ticket, reverted, text_of
from graph.query.versions import stamp_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.facts import StoredVersion
from graph.store.walks import Route
from graph.text.path_kinds import is_beside_product
from graph.text.phrasing import some

_REACHING = ("CALLS", "USES", "CONSUMES", "IMPORTS")
_EDGES: dict[LinkChoice, tuple[tuple[str, ...], Direction]] = {
    "callers": (_REACHING, "in"),
    "callees": (_REACHING, "out"),
    "tests": (("TESTS",), "in"),
}
_MOST_EDGES = 1000

_BODY_CHARS = {"summary": 400, "detail": 4000}

_TEXT_LINES = {"summary": 12, "detail": 80, "evidence": 400}
# A paragraph is often one line.
_LINE_CHARS = 1200

_SOURCE_LINES = {"summary": 0, "detail": 40, "evidence": 400}
_MESSAGE_LINES = 20
_DIFF_DEPTHS = {"commit": ("detail", "evidence"), "incident": ("evidence",)}


def resolve(context: ReadContext, request: ResolveRequest) -> Resolved:
    folders = [] if request.links or context.knowledge.get(request.id) else _folders_named(context, request.id)
    try:
        document, moved_from = look_up(context, id_of(context, request.id))
    except (BadInput, NotFound):
        if not folders:
            raise
        return _folder_card(context, folders, request)
    if folders:
        context.notes.append(f"{request.id} also names a folder or a repo; resolve {file_id(*folders[0])}")
    if request.links:
        return _links_only(context, document, request.links, limit=request.limit, moved_from=moved_from)
    content = in_background(partial(_content, context, document))
    links, version = _links(context, document, request.limit), content.result()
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
        provenance=_provenance(context, version),
    )
    if document.path and (corpus := context.corpus_of(document.id)):
        _add_source(context, answer, document, _SOURCE_LINES[request.depth])
        answer.former_ids = corpus.history.former_ids(document.id)
        _add_past(context, answer, corpus, document, request)
        if document.kind == "file":
            topics: list[Topic] = ["people", "changes_with"]
            answer.brief = brief_of(context, repo_of(document.id), document.path, topics, limit=request.limit)
    elif document.kind == "incident":
        answer.incident = incident_card(context, document, answer.links, request.depth)
    if request.depth in _DIFF_DEPTHS.get(document.kind, ()):
        answer.diffs = diffs_of(context, document)
    if any((each.type, each.direction) == ("OVERRIDES", "out") for each in answer.links):
        callers = possible_callers(context, document)
        answer.possible_callers, answer.possible_caller_count = callers[: request.limit], len(callers)
    if not any((each.type, each.direction) == ("CALLS", "in") for each in answer.links):
        users = {link.source for each in answer.links if each.type == "USES" for link in each.edges} - {document.id}
        known = {document.id, *users, *(each.id for each in answer.possible_callers)}
        context.notes += hidden_callers(context, [document], known=known, has_callers=bool(users))
    _add_knowledge(context, answer, request)
    add_documents(context, answer, request)
    _note_blind_spots(context, document, version)
    return context.complete(answer)


def _folders_named(context: ReadContext, asked: str) -> list[tuple[str, str]]:
    """Each repo that has a folder of this name, with the folder. A repo's own name, or `.`, is its root."""
    if (repo := repo_of(asked)) in context.view.steps and asked.startswith(f"{repo}:"):
        names = {repo: asked.removeprefix(f"{repo}:") or "."}
    elif asked in context.view.steps:
        names = {asked: "."}
    else:
        names = {} if "::" in asked else dict.fromkeys(context.view.focused_steps, asked)
    places = ((repo, place_named(context.code(repo), name)) for repo, name in names.items())
    return [(repo, place) for repo, place in places if place is not None and place[-1:] in ("", "/")]


def _folder_card(context: ReadContext, folders: list[tuple[str, str]], request: ResolveRequest) -> Resolved:
    if len(folders) > 1:
        ids = [file_id(*each) for each in folders]
        raise BadInput(f"{request.id} names {len(ids)} folders; pass one id: {some(ids, 8)}")
    repo, place = folders[0]
    rules = rules_in(context, repo, place.rstrip("/"))
    shown = [shown_in(context, each, evidence=request.depth == "evidence") for each in rules[: request.limit]]
    answer = Resolved(
        id=file_id(repo, place) if place else repo,
        kind="folder" if place else "repo",
        name=place or repo,
        links=[],
        brief=with_imports(context, brief_of(context, repo, place, ALL_TOPICS, limit=request.limit)),
        claims=[summarised(each) if request.depth == "summary" else each for each in shown],
        claim_count=len(rules),
    )
    return context.complete(answer)


def _links_only(
    context: ReadContext, document: Document, choice: LinkChoice, *, limit: int, moved_from: str | None
) -> Resolved:
    types, direction = _EDGES[choice]
    groups = hop(context, [document.id], types=types, direction=direction, fan_out=_MOST_EDGES, across=True)[
        document.id
    ]
    answer = Resolved(
        id=document.id,
        kind=document.kind,
        name=document.name,
        path=document.path or None,
        moved_from=moved_from,
        links=[_best(context, each, limit) for each in groups],
    )
    if choice == "callers":
        callers = possible_callers(context, document) if document.kind == "function" else []
        answer.possible_callers, answer.possible_caller_count = callers[:limit], len(callers)
        known = {document.id, *(each.id for each in callers), *(link.source for each in groups for link in each.edges)}
        has_callers = any(each.total > each.from_tests for each in answer.links)
        context.notes += hidden_callers(context, [document], known=known, has_callers=has_callers)
    elif choice == "callees" and document.unresolved:
        context.notes.append(f"{document.unresolved:,} of its own calls are unresolved")
    if not groups and not answer.possible_callers:
        context.notes.append(f"no {choice} are known")
    return context.complete(answer)


def _best(context: ReadContext, group: LinkGroup, limit: int) -> LinkGroup:
    """Product code first, then examples and tooling, then tests, and otherwise in the order of the hop."""

    def rank(link: Link) -> int:
        end = context.document(link.far_end(group.direction))
        return 0 if not end else 2 if end.is_test else is_beside_product(end.path)

    # A statement's own subjects keep their order, and need no code to be loaded.
    is_stated = group.direction == "out" and all(context.knowledge.get(each.source) for each in group.edges)
    edges = group.edges if is_stated else sorted(group.edges, key=rank)
    tests = [each for each in edges if group.direction == "in" and rank(each) == 2]
    for each in tests:
        each.from_test = True
    return group.model_copy(update={"edges": edges[:limit], "from_tests": len(tests)})


def _add_ticket(context: ReadContext, answer: Resolved, record: Tracked, request: ResolveRequest) -> None:
    ticket = text_of(context, record)
    links = [
        TicketLinkShown(
            id=edge_id(each.verb, each.source, each.target),
            type=each.verb,
            source=each.source,
            target=each.target,
            confidence=each.confidence,
            basis=each.basis,
            superseded=lapse_of(context, each) if each.verb == "FIXED_BY" else _revert_of(context, each),
        )
        for each in links_of_ticket(context, record.id)
        if each.source == record.id and each.verb in ("FIXED_BY", "MERGED_AS")
    ]
    fields = ticket.model_dump(include=set(TicketCard.model_fields) - {"comments"}, exclude_none=True)
    card = answer.ticket = TicketCard(
        **fields, standing=state_of(ticket), ties=links, comment_count=len(ticket.comments)
    )
    card.comments = ticket.comments[: request.limit] if request.depth != "summary" else []
    if card.body and len(card.body) > _BODY_CHARS.get(request.depth, len(card.body)):
        card.body = shortened(card.body, _BODY_CHARS[request.depth])
        context.notes.append("its description is cut; --depth evidence has all of it")
    answer.name, answer.author, answer.status = (
        shortened(ticket.title or answer.name, 120),
        ticket.author,
        record.status,
    )
    answer.date = ticket.created.date().isoformat() if ticket.created else None
    as_at = context.view.as_at
    if as_at and not any(each.times[0] <= as_at for each in record.dossier.said["key"]):
        context.notes.append("it was first delivered after that time, so its text may have been edited since")
    if ticket.state == "merged" and not links:
        context.notes.append("it was merged, but not into the indexed history, or that is not indexed yet")


def _revert_of(context: ReadContext, merge: TicketLink) -> str | None:
    commits = [
        each.target.rpartition("@")[2] for each in links_of_ticket(context, merge.source) if each.verb == "INCLUDES"
    ]
    undone = reverted(context, merge.repo)
    return f"reverted by {undone[commits[0]][:12]}" if commits and undone.keys() >= set(commits) else None


def add_documents(context: ReadContext, answer: Resolved, request: ResolveRequest) -> None:
    record = context.knowledge.get(answer.id)
    mentioning = sections_mentioning(context, answer.id)
    answer.mentioned_in = [_hit(each, answer.id) for each in mentioning[: request.limit]]
    answer.mention_count = len(mentioning)
    if isinstance(record, Section):
        _add_section(context, answer, record, _TEXT_LINES[request.depth])
        own = [each for each in map(context.knowledge.get, record.targets) if isinstance(each, Section)]
    elif isinstance(record, Source):
        text = (
            chat_text(context.knowledge, record)
            if isinstance(record, Chat)
            else source_text(context, record.scope, record.name)
        )
        answer.path, answer.status = record.name, record.status
        _add_lines(context, answer, text, 1, _TEXT_LINES[request.depth])
        own = sections_in(context, record.scope, record.name)
    elif isinstance(record, Statement):
        own = sections_quoted_by(context, record)
    else:
        own = sections_in(context, repo_of(answer.id), answer.path) if answer.kind == "file" and answer.path else []
    answer.sections, answer.section_count = [_hit(each) for each in own[: request.limit]], len(own)


def _add_section(context: ReadContext, answer: Resolved, section: Section, most_lines: int) -> None:
    first = first_line(section, source_text(context, section.scope, section.name))
    answer.path, answer.text, answer.status = section.name, section.text, section.status
    answer.address, answer.headings, answer.mentions = section.address, section.headings, section.mentions
    if first:
        answer.ranges = [(first, first + section.text.count("\n"))]
    else:
        context.notes.append(f"{section.name} does not have this text at the commit asked about")
    if section.status_reason:
        context.notes.append(f"{section.status}: {section.status_reason}")
    _add_lines(context, answer, section.text, first or 1, most_lines)


def _add_lines(context: ReadContext, answer: Resolved, text: str, first: int, most: int) -> None:
    lines = text.split("\n")
    answer.excerpt = [Line(number=n, text=shortened(line, _LINE_CHARS)) for n, line in enumerate(lines[:most], first)]
    if len(lines) > most:
        context.notes.append(f"the excerpt has the first {most} of {len(lines):,} lines; raise --depth")


def _hit(section: Section, target: str = "") -> SectionHit:
    return SectionHit(
        id=section.id,
        address=section.address,
        title=section.title,
        lead=section.lead,
        confidence=section.targets.get(target, "certain"),
    )


def _content(context: ReadContext, document: Document) -> StoredVersion:
    """The stored version. Also loads its file's text into the cache."""
    context.blobs([document] if document.path else [])
    return context.versions([document.id])[document.id]


def _links(context: ReadContext, document: Document, limit: int) -> list[LinkGroup]:
    types = walkable_types(context)
    # Past fixes have a list of their own, and every commit that touched a file would drown the rest.
    inward = [each for each in types if each not in HISTORY_EDGES]
    links = Links(context, types={"in": inward, "out": types}, budgets=Route(fan_out=_MOST_EDGES), across=True)
    return [_best(context, each, limit) for each in next(links.of([document.id]))]


def _add_source(context: ReadContext, answer: Resolved, document: Document, most_lines: int) -> None:
    blob = context.blobs([document])[document.id]
    whole = [(1, len(blob.lines))] if blob.text else []
    answer.path = document.path
    answer.ranges = [(first, last) for first, last in blob.outline[document.qualname]] if document.qualname else whole
    numbers = line_numbers(blob.lines, answer.ranges)
    answer.excerpt = numbered(blob.lines, numbers[:most_lines])
    if 0 < most_lines < len(numbers):
        context.notes.append(f"the excerpt has the first {most_lines} of {len(numbers):,} lines")


def _add_past(context: ReadContext, answer: Resolved, corpus: Corpus, place: Document, request: ResolveRequest) -> None:
    incidents = incidents_at(context, corpus, place)
    hits = [
        incident_hit(corpus.history, each, reason="", excerpt=[]).model_copy(update={"reasons": parts})
        for each, parts in incidents[: request.limit]
    ]
    answer.incident_count, answer.incidents = len(incidents), with_stories(context, hits, request.depth)
    if request.depth == "evidence":
        commits = [commit_id(repo_of(each.id), each.commit) for each in answer.incidents]
        versions = context.versions(commits)
        for hit, commit in zip(answer.incidents, commits, strict=True):
            lines = versions[commit]["doc"].strip().split("\n")
            hit.excerpt = numbered(lines, line_numbers(lines, [(1, _MESSAGE_LINES)]))
    if place.qualname:
        answer.why = rationales(context, corpus, place, limit=request.limit, depth=request.depth)
        untraced = {each.id for each in corpus.history.untraced_in(corpus.files[place.path].id)}
        if count := len(untraced - {each.id for each, _ in incidents}):
            fixes = "1 fix in its file is" if count == 1 else f"{count:,} fixes in its file are"
            context.notes.append(f"{fixes} traced to no symbol, and may be here; resolve {place.path}")


def _add_knowledge(context: ReadContext, answer: Resolved, request: ResolveRequest) -> None:
    evidence = request.depth == "evidence"
    about = statements_about(context, context.stated_as(answer.id), evidence=evidence)
    taught = taught_by(context.knowledge, [answer.id, *(each.id for each in answer.incidents)])
    known = {answer.id, *(each.id for each in about)}
    about += [shown_in(context, each, evidence=evidence) for each in taught if each.id not in known]
    answer.claims = [summarised(each) if request.depth == "summary" else each for each in about[: request.limit]]
    answer.claim_count = len(about)
    if isinstance(record := context.knowledge.get(answer.id), Tracked):
        _add_ticket(context, answer, record, request)
    elif record and (isinstance(record, Tabular) or not isinstance(record, Material)):
        statement = answer.statement = shown_in(context, record, evidence=request.depth != "summary")
        answer.text, answer.grade, answer.status = statement.text, statement.grade, statement.status
        if isinstance(record, Statement) and record.is_live and not record.holds_at(context.view.moment):
            context.notes.append("this does not hold yet at the time asked about")


def _provenance(context: ReadContext, version: StoredVersion) -> Provenance | None:
    """None for a version that only the working copy has."""
    if context.overlay and version["id"] in context.overlay.versions:
        return None
    step = context.step(repo_of(version["id"]), version["frm"]) if is_code_id(version["id"]) else None
    stamp = stamp_of(context, step.revision or 0 if step else version["frm"])
    provenance = Provenance(revision=stamp.revision, recorded=stamp.time, actor=stamp.actor)
    if step:
        provenance.commit, provenance.step, provenance.extractor = step.commit, step.number, step.extractor
        provenance.content_hash = version.get("text_hash")
    return provenance


def _note_blind_spots(context: ReadContext, document: Document, version: StoredVersion) -> None:
    if document.skip:
        context.notes.append(f"this file was not read: {document.skip}")
    if document.unresolved:
        context.notes.append(f"{document.unresolved:,} of its own calls are unresolved")
    if document.error_lines:
        context.notes.append(f"syntax errors at lines {', '.join(map(str, document.error_lines[:5]))} may hide symbols")
    if cut := version.get("changes_cut"):
        context.notes.append(f"it changed {cut:,} more files than are linked")
