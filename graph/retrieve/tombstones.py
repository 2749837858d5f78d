"""A repo's corpus without the facts that were retracted. All search and ranking then ignores them."""

from collections.abc import Iterator

from graph.ids import commit_id, edge_id, incident_id, is_edge_id, repo_of
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.history import Origin, origins_of


def buried_ids(corpus: Corpus, retracted: frozenset[str]) -> set[str]:
    """The retracted documents, with the symbols that they contain and the incident of a commit."""
    buried = set()
    for document in filter(None, map(corpus.documents.get, retracted)):
        buried |= {each.id for each in corpus.members(document)}
        buried |= {document.id, *([incident_id(repo_of(document.id), document.past.sha)] if document.past.sha else [])}
    return buried & corpus.documents.keys()


def without_buried(corpus: Corpus, retracted: frozenset[str]) -> Corpus:
    def make() -> Corpus | None:
        buried = buried_ids(corpus, retracted)
        corrected = [each for each in _corrected(corpus, retracted) if each.id not in buried]
        removed = buried | {each.id for each in corrected}
        # None in place of the corpus itself, which would then be freed only by the garbage collector.
        return corpus.moved(corpus.position, removed=removed, added=corrected) if removed else None

    return (corpus.derived("without tombstones", make, given=retracted) if retracted else None) or corpus


def _corrected(corpus: Corpus, retracted: frozenset[str]) -> Iterator[Document]:
    """Commits and incidents carry a copy of their edges, for ranking."""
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
