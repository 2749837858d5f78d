"""Converts a record to its stored form: a version's content, its lookup keys and its edges."""

from collections.abc import Iterator
from datetime import UTC, datetime

from graph.govern.wording import wording_key
from graph.model.ids import commit_id, is_chat_id, is_code_id, is_edge_id, repo_of
from graph.model.records import (
    FORMULA,
    Claim,
    Concept,
    Contradiction,
    Material,
    Proposal,
    Record,
    Relation,
    Statement,
    TicketLink,
    Tracked,
    Withheld,
)
from graph.model.table_names import ALL_JOINS, JOINS, join_key, joins_key, origin_key, tables_of
from graph.model.tables import Tabular
from graph.model.ticket import Delivery
from graph.model.ticket_names import FORGES, Reference, fixes_named_in, forge_project, linked, local_name, references_of
from graph.model.ticket_text import ticket_terms
from graph.query import ticket_keys as keys
from graph.query.data.finding import called_keys
from graph.query.excerpts import shortened
from graph.query.knowledge import FLAGGED, RETRACTED, TIMED, cites_key, form_key, taught_key
from graph.query.statements import incidents_of, kind_of, subjects_of
from graph.snapshot.documents import Partition
from graph.store.facts import Content, Edge
from graph.text.terms import count_terms, name_key, stored_terms, units_of

_TAPD_SHORT_DIGITS = 7


def all_refs(record: Record) -> list[str]:
    return list(
        dict.fromkeys(
            [*record.refs(), *(each for edge in record.edges for each in (edge.id, edge.source, edge.target))]
        )
    )


def lookup_keys(record: Record, refs: list[str]) -> list[str]:
    """The keys under which `Knowledge.under` finds the record."""
    if isinstance(record, Tracked | TicketLink):
        return _ticket_link_keys(record) if isinstance(record, TicketLink) else _ticket_keys(record)
    if isinstance(record, Withheld):
        return _withheld_keys(record)
    if isinstance(record, Material):
        called = called_keys(record) if isinstance(record, Tabular) else []
        return [*refs, form_key(record.label), *record.lookup_keys(), *called] if record.is_live else []
    taught = [taught_key(each) for each in incidents_of(record)]
    if isinstance(record, Statement) and record.status == "retracted":
        return [RETRACTED, *taught, *_data_keys(record)]
    if not record.is_live and isinstance(record, Proposal):
        return taught
    keys = [*refs, *taught, *_data_keys(record)]
    if record.is_live:
        keys += [form_key(record.label), *{cites_key(repo_of(each)): None for each in refs if is_code_id(each)}]
    if record.status == "needs_review":
        keys.append(FLAGGED)
    if isinstance(record, Statement) and (record.valid_from or record.expires or record.held_until):
        keys.append(TIMED)
    if isinstance(record, Claim):
        keys.append(wording_key(record.text))
    if isinstance(record, Concept):
        keys += {name_key(units_of(name)): None for name in (record.name, *record.aliases)}
    return keys


def _data_keys(record: Record) -> list[str]:
    """The keys of a metric's tables or of a join. A retracted join keeps those that `check --sql` and `ingest` use."""
    if isinstance(record, Concept):
        return tables_of(record.sources) if record.status != "retracted" else []
    if not (isinstance(record, Relation) and record.join):
        return []
    keys = [ALL_JOINS, join_key(record.pairs), *map(joins_key, record.tables)]
    origins = [origin_key(record.scope or "", each) for each in record.join.grounds]
    return [*keys, *record.tables, *origins] if record.is_live else keys


def content_of(record: Record, keys: list[str]) -> Content:
    content = Content(
        kind=kind_of(record),
        name=record.name if isinstance(record, Concept | Tabular) else shortened(record.title, 120),
        shelf=Partition.UNSEARCHED.value,
        status=record.status,
        body=record.model_dump_json(exclude_unset=True),
        keys=keys,
    )
    if isinstance(record, Tracked) and record.is_live:
        content["shelf"], content["terms"] = Partition.TICKET.value, ticket_terms(record.delivery)
    if isinstance(record, Material) and record.is_live and record.words:
        content["shelf"], content["terms"] = record.partition, stored_terms(count_terms(record.words))
        if record.summary:
            content["summary"] = record.summary
    if isinstance(record, Statement):
        content["grade"] = record.grade_at(datetime.now(UTC))
        is_doubtful = isinstance(record, Relation) and record.join and content["grade"] not in ("verified", "asserted")
        if _stands(record) and not is_doubtful:
            content["shelf"] = record.label.lower()
            content["summary"] = words = record.title.partition(FORMULA)[0]
            content["terms"] = stored_terms(count_terms(" ".join([words, *_further_text(record), *record.asked_as])))
            if record.asked_as:
                content["asked_as"] = record.asked_as
    return content


def edges_of(record: Record) -> set[Edge]:
    if isinstance(record, TicketLink):
        return _ticket_link_edges(record)
    if isinstance(record, Material):
        return {Edge(*link, via=record.id) for link in record.links()} if record.is_live else set()
    if isinstance(record, Contradiction) and record.is_live:
        return {Edge("CONFLICTS_WITH", record.about[0], record.about[1], via=record.id)}
    if not isinstance(record, Statement) or not _stands(record):
        return set()
    targets = {
        "IMPLEMENTED_BY" if isinstance(record, Concept) else "ABOUT": subjects_of(record),
        "DERIVED_FROM": record.derived_from,
        "LEARNED_FROM": incidents_of(record),
        "CHECKED_BY": record.checked_by,
        "SUPPORTED_BY": [each.source for each in record.evidence if each.source],
        "SUPERSEDES": record.supersedes,
        "CONFUSED_WITH": record.confused_with if isinstance(record, Concept) else [],
    }
    edges = {
        Edge(kind, record.id, each)
        for kind, ids in targets.items()
        for each in ids
        if not (is_edge_id(each) or is_chat_id(each))
    }
    if isinstance(record, Relation) and record.join:
        ends = [] if record.verdict and record.verdict.grade == "refused" else [*record.pairs, record.tables]
        confidence = "certain" if record.is_verified else "possible"
        edges |= {Edge(JOINS, each[0], each[-1], confidence, record.id) for each in ends}
    elif isinstance(record, Relation) and not record.gap:
        confidence = "certain" if record.status == "active" else "possible"
        edges.add(Edge(record.verb, record.source, record.target, confidence, record.id))
    return edges


def _stands(statement: Statement) -> bool:
    """Whether it holds now, or held at some earlier valid time."""
    return statement.is_live or (statement.status == "superseded" and statement.held_until is not None)


def _further_text(statement: Statement) -> list[str]:
    texts = [each.text for each in statement.conditions]
    if isinstance(statement, Claim):
        texts += [text for each in statement.rejected_options for text in (each.option, each.reason)]
        texts += statement.lesson.model_dump().values() if statement.lesson else []
    if isinstance(statement, Concept):
        texts += [*statement.aliases, *statement.invariants, statement.whole_formula, statement.completion]
        texts += [text for each in statement.mappings for text in (each.field, each.missing, each.empty)]
    return [text for text in texts if text]


def names_of(ticket: Delivery) -> Iterator[Reference]:
    """The references by which other scopes can name the ticket."""
    name = Reference(forge_project(ticket), local_name(ticket))
    if name.family:
        yield name
    if ticket.tracker == "tapd":
        # Its pages and commit keywords show only the end of the id.
        yield Reference(None, f"#tapd-{ticket.key[-_TAPD_SHORT_DIGITS:]}")


def families_named(ticket: Delivery) -> list[str]:
    """The other projects whose tickets or pull requests it may be linked to."""
    references = [linked(ticket, each) for each in ticket.links]
    if ticket.kind == "pull":
        references += references_of(ticket)
    else:
        named = (each for comment in ticket.comments for each in fixes_named_in(comment.text))
        references += [each for each in named if isinstance(each, Reference)]
    return sorted({each.family for each in references if each.family} - {forge_project(ticket)})


def commits_abroad(ticket: Delivery) -> list[str]:
    """The commits that it names as its fix, and that may be in a repo other than its own."""
    if ticket.kind == "pull":
        return []
    project = forge_project(ticket)
    closings = (each for each in ticket.events if each.kind == "closed" and each.project)
    elsewhere = [each.commit for each in closings if each.commit and (each.project or "").casefold() != project]
    return elsewhere if ticket.tracker in FORGES else [*elsewhere, *ticket.commits]


def _ticket_keys(record: Tracked) -> list[str]:
    """A retracted ticket keeps its keys, so that its links are still there if the retraction is undone."""
    ticket, scope = record.delivery, record.scopes[0]
    found = [keys.TRACKED, keys.tracked_in(scope), *map(keys.named, names_of(ticket))]
    found += map(keys.refers_to, families_named(ticket))
    if project := forge_project(ticket):
        found.append(keys.of_project(project))
        found += [keys.at_home(scope)] if record.id == scope + local_name(ticket) else []
    return list(dict.fromkeys([*found, *([keys.FIXED_ABROAD] if commits_abroad(ticket) else [])]))


def _withheld_keys(record: Withheld) -> list[str]:
    ticket, scope = record.dossier.present, record.scope
    is_at_home = forge_project(ticket) and record.ticket == scope + local_name(ticket)
    return [keys.withheld_in(scope, local_name(ticket)), *([keys.at_home(scope)] if is_at_home else [])]


def _ticket_link_keys(link: TicketLink) -> list[str]:
    if link.status == "superseded":
        return []
    found = [keys.links_of_ticket(link.repo), *(end for edge in _edges(link) for end in (edge.source, edge.target))]
    found += [keys.fixes_in(link.repo)] if link.verb == "FIXED_BY" and link.commit else []
    return sorted({*found, *([keys.incidents_in(link.repo)] if link.fixed_at else [])})


def _ticket_link_edges(link: TicketLink) -> set[Edge]:
    """The edges of a reverted or reopened fix are kept for reads of an earlier time. Other reads skip them."""
    return _edges(link) if link.is_live else set()


def _edges(link: TicketLink) -> set[Edge]:
    edges = {Edge(link.verb, link.source, link.target, link.confidence, link.id)}
    if link.incident and link.commit:
        sources = [commit_id(link.repo, link.commit)] if link.fixed_at else []
        places = {"DERIVED_FROM": sources, "FIXED_AT": link.fixed_at}
        via = link.incident_via
        edges |= {Edge(kind, link.incident, each, via=via) for kind, ids in places.items() for each in ids}
        edges |= {Edge("CHECKED_BY", link.incident, each, "possible", via) for each in link.tests}
        edges |= {Edge("SURFACED_AT", link.incident, each, link.confidence, via) for each in link.surfaced_at}
        edges.add(Edge("DERIVED_FROM", link.incident, link.source, link.confidence, via))
    return edges
