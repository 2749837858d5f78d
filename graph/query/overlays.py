"""What knowledge changes in a repo's corpus: incidents that only tickets tell of are added, and retracted facts go."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from graph.model.ids import commit_id, edge_id, incident_id, is_edge_id, repo_of
from graph.model.records import TicketLink, Tracked
from graph.query import ticket_keys as keys
from graph.query.knowledge import Knowledge
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition, Past
from graph.snapshot.history import Origin, origins_of


def with_ticket_incidents(corpus: Corpus, repo: str, knowledge: Knowledge, as_at: datetime | None) -> Corpus:
    """The corpus with the incidents that are known only from tickets, so that search and ranking find them."""

    def find() -> tuple[Document, ...]:
        links = {
            link.incident: link
            for link in knowledge.under(keys.incidents_in(repo), TicketLink)
            if link.target in corpus.documents and link.incident not in corpus.documents
            if is_founded(knowledge, link, as_at)
        }
        return tuple(_incident(corpus.documents[link.target], name, link) for name, link in links.items() if name)

    def make() -> Corpus | None:
        if not (added := find()):
            return None
        # Most writes of knowledge leave the incidents as they were, and so keep this corpus.
        given = tuple((each.id, tuple(each.past.touched), tuple(each.past.tests)) for each in added)
        with_added = partial(corpus.moved, corpus.position, removed=[], added=added)
        return corpus.derived("with incidents", with_added, given=given)

    return knowledge.derived(corpus, "with the incidents of tickets", make, as_at=as_at) or corpus


def without_retracted(corpus: Corpus, retracted: frozenset[str]) -> Corpus:
    """The corpus without the facts that were retracted, so that search and ranking ignore them."""

    def make() -> Corpus | None:
        gone = retracted_ids(corpus, retracted)
        corrected = [each for each in _corrected(corpus, retracted) if each.id not in gone]
        removed = gone | {each.id for each in corrected}
        # None in place of the corpus itself, which would then be freed only by the garbage collector.
        return corpus.moved(corpus.position, removed=removed, added=corrected) if removed else None

    return (corpus.derived("without tombstones", make, given=retracted) if retracted else None) or corpus


def is_founded(knowledge: Knowledge, link: TicketLink, as_at: datetime | None) -> bool:
    """Whether the link, and each record that it joins or rests on, exists and was not retracted."""
    records = filter(None, map(knowledge.get, [link.source, link.target, *link.rests_on]))
    return link.is_live and all(
        each.is_live and (not isinstance(each, Tracked) or each.existed_at(as_at)) for each in records
    )


def _incident(commit: Document, incident: str, link: TicketLink) -> Document:
    past = Past(commit.past.sha, commit.past.time, (), link.fixed_at, (), tests=link.tests, by_ticket=True)
    return commit._replace(id=incident, kind="incident", partition=Partition.INCIDENT.value, past=past)


def retracted_ids(corpus: Corpus, retracted: frozenset[str]) -> set[str]:
    """The retracted documents, with the symbols that they contain and the incident of a commit."""
    gone = set()
    for document in filter(None, map(corpus.documents.get, retracted)):
        gone |= {each.id for each in corpus.members(document)}
        gone |= {
            document.id,
            *([incident_id(repo_of(document.id), document.past.sha)] if document.past.sha else []),
        }
    return gone & corpus.documents.keys()


def _corrected(corpus: Corpus, retracted: frozenset[str]) -> Iterator[Document]:
    """Commits and incidents without their retracted edges, of which each holds a copy for ranking."""
    prefixes = {each[:-16] for each in retracted if is_edge_id(each)}
    sources = {source for prefix in prefixes for source in corpus.edge_sources.get(prefix, ())}
    for document in (*corpus.history.commits, *corpus.history.incidents.values()):
        past = document.past
        if document.id in sources or not sources.isdisjoint(past.moves):
            edge_type = "FIXED_AT" if document.kind == "incident" else "TOUCHED"
            touched = [each for each in past.touched if edge_id(edge_type, document.id, each) not in retracted]
            pairs = zip(past.moves[::2], past.moves[1::2], strict=True)
            moves = [end for pair in pairs if edge_id("MOVED_TO", *pair) not in retracted for end in pair]
            tests = [each for each in past.tests if edge_id("CHECKED_BY", document.id, each) not in retracted]
            causes = [part for each in origins_of(document) for part in _standing(document.id, each, retracted)]
            yield document._replace(past=past._replace(touched=touched, moves=moves, tests=tests, causes=causes))


def _standing(incident: str, origin: Origin, retracted: frozenset[str]) -> Origin:
    if edge_id("CAUSED_AT", incident, origin.written_at) in retracted:
        origin = origin._replace(written_at="")
    if edge_id("INTRODUCED_BY", incident, commit_id(repo_of(incident), origin.commit)) in retracted:
        origin = origin._replace(commit="")
    return origin
