"""Past fixes as answers show them."""

from collections import defaultdict
from collections.abc import Sequence

from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.history import History
from graph.retrieve.hops import hop
from graph.retrieve.reading import Reading, day_of
from graph.retrieve.stories.card import at_depth
from graph.retrieve.stories.telling import stories_of
from graph.wire.options import Depth
from graph.wire.reads import IncidentHit, Line

_MOST_SURFACED = 1000


def incident_hit(history: History, incident: Document, *, reason: str, excerpt: list[Line]) -> IncidentHit:
    return IncidentHit(
        id=incident.id,
        commit=incident.past.sha,
        date=day_of(incident.past.time),
        title=incident.name,
        reasons=[reason],
        fixed_at=history.present(history.touched(incident)),
        tests=history.present(history.tests_of(incident)),
        excerpt=excerpt,
    )


def with_stories(reading: Reading, hits: Sequence[IncidentHit], depth: Depth = "summary") -> list[IncidentHit]:
    stories = stories_of(reading, [incident for each in hits if (incident := reading.document(each.id))])
    return [each.model_copy(update={"story": at_depth(stories[each.id], depth)}) for each in hits]


def incidents_at(reading: Reading, corpus: Corpus, place: Document) -> list[tuple[Document, list[str]]]:
    """What broke in a file or a symbol, members included: newest first, each with the parts that the place played."""
    history = corpus.history
    ids = [place.id, *(each.id for each in corpus.members(place))]
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for incident_id in {fix.id for each in ids for fix in history.fixes.get(each, [])}:
        parts[incident_id].append("fixed here")
    caused = [(fix.id, origin.confidence) for each in ids for fix, origin in history.caused.get(each, [])]
    for incident_id, confidence in dict(sorted(caused, reverse=True)).items():
        parts[incident_id].append("caused here" if confidence == "certain" else "possibly caused here")
    # Only knowledge tells where a bug surfaced.
    known = [each for each in ids if reading.knowledge.ids_under(each)]
    surfaced = hop(reading, known, types=["SURFACED_AT"], direction="in", fan_out=_MOST_SURFACED)
    for incident_id in {link.source for groups in surfaced.values() for group in groups for link in group.edges}:
        parts[incident_id].append("surfaced here")
    incidents = (corpus.documents[each] for each in parts if each in corpus.documents)
    return [(each, parts[each.id]) for each in sorted(incidents, key=lambda each: -history.order[each.past.sha])]
