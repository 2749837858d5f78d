"""A record as the store holds it: one version, the keys that find it, and its edges."""

from datetime import UTC, datetime

from graph.data.names import ALL_JOINS, JOINS, join_key, joins_key, origin_key, tables_of
from graph.govern.ticket_facts import ticket_keys, tie_edges, tie_keys, withheld_keys
from graph.govern.wording import lesson_key, wording_key
from graph.ids import is_chat_id, is_code_id, is_edge_id, repo_of
from graph.retrieve.data.mentions import called_keys
from graph.retrieve.excerpts import shortened
from graph.retrieve.knowledge import FLAGGED, RETRACTED, TIMED, cites_key, form_key, taught_key
from graph.retrieve.names import name_key, units_of
from graph.retrieve.shelves import Shelf
from graph.retrieve.showing import incidents_of, kind_of, subjects_of
from graph.retrieve.terms import count_terms, stored_terms
from graph.store.facts import Content, Edge
from graph.tickets.text import ticket_terms
from graph.wire.operations import AddClaim
from graph.wire.records import (
    FORMULA,
    Claim,
    Concept,
    Contradiction,
    Material,
    Proposal,
    Record,
    Relation,
    Statement,
    Tie,
    Tracked,
    Withheld,
)
from graph.wire.tables import Tabular


def all_refs(record: Record) -> list[str]:
    return list(
        dict.fromkeys(
            [*record.refs(), *(each for edge in record.edges for each in (edge.id, edge.source, edge.target))]
        )
    )


def lookup_keys(record: Record, refs: list[str]) -> list[str]:
    if isinstance(record, Tracked | Tie):
        return tie_keys(record) if isinstance(record, Tie) else ticket_keys(record)
    if isinstance(record, Withheld):
        return withheld_keys(record)
    if isinstance(record, Material):
        called = called_keys(record) if isinstance(record, Tabular) else []
        return [*refs, form_key(record.label), *record.lookup_keys(), *called] if record.is_live else []
    taught = [taught_key(each) for each in incidents_of(record)]
    if isinstance(record, Proposal):
        taught += [lesson_key(op) for op in record.operations if isinstance(op, AddClaim) and op.learned_from]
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
    """A retracted join keeps those by which a query's check and a later ingest find it."""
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
        shelf=Shelf.UNSEARCHED.value,
        status=record.status,
        body=record.model_dump_json(exclude_unset=True),
        keys=keys,
    )
    if isinstance(record, Tracked) and record.is_live:
        content["shelf"], content["terms"] = Shelf.TICKET.value, ticket_terms(record.delivery)
    if isinstance(record, Material) and record.is_live and record.words:
        content["shelf"], content["terms"] = record.shelf, stored_terms(count_terms(record.words))
        if record.summary:
            content["summary"] = record.summary
    if isinstance(record, Statement):
        content["grade"] = record.grade_at(datetime.now(UTC))
        is_doubtful = isinstance(record, Relation) and record.join and content["grade"] not in ("verified", "asserted")
        if _stands(record) and not is_doubtful:
            content["shelf"] = record.label.lower()
            content["summary"] = words = record.title.partition(FORMULA)[0]
            content["terms"] = stored_terms(count_terms(" ".join([words, *_further_text(record)])))
    return content


def edges_of(record: Record) -> set[Edge]:
    if isinstance(record, Tie):
        return tie_edges(record)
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
    """Now, or at some earlier valid time."""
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
