"""A repo's corpus with the Incidents that only tickets tell of. All search and ranking then counts them."""

from datetime import datetime
from functools import partial

from graph.retrieve import ticket_keys as keys
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document, Past
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.shelves import Shelf
from graph.wire.records import Tie, Tracked


def with_ticket_incidents(corpus: Corpus, repo: str, knowledge: Knowledge, as_at: datetime | None) -> Corpus:
    def find() -> tuple[Document, ...]:
        ties = {
            tie.incident: tie
            for tie in knowledge.under(keys.incidents_in(repo), Tie)
            if tie.target in corpus.documents and tie.incident not in corpus.documents
            if is_founded(knowledge, tie, as_at)
        }
        return tuple(_incident(corpus.documents[tie.target], name, tie) for name, tie in ties.items() if name)

    def make() -> Corpus | None:
        if not (added := find()):
            return None
        # Most writes of knowledge leave the incidents as they were, and so keep this corpus.
        given = tuple((each.id, tuple(each.past.touched), tuple(each.past.tests)) for each in added)
        with_added = partial(corpus.moved, corpus.position, removed=[], added=added)
        return corpus.derived("with incidents", with_added, given=given)

    return knowledge.derived(corpus, "with the incidents of tickets", make, as_at=as_at) or corpus


def is_founded(knowledge: Knowledge, tie: Tie, as_at: datetime | None) -> bool:
    """Whether it, and each record that it joins or rests on, is there and was not retracted."""
    records = filter(None, map(knowledge.get, [tie.source, tie.target, *tie.rests_on]))
    return tie.is_live and all(
        each.is_live and (not isinstance(each, Tracked) or each.existed_at(as_at)) for each in records
    )


def _incident(commit: Document, incident: str, tie: Tie) -> Document:
    past = Past(commit.past.sha, commit.past.time, (), tie.fixed_at, (), tests=tie.tests, by_ticket=True)
    return commit._replace(id=incident, kind="incident", shelf=Shelf.INCIDENT.value, past=past)
