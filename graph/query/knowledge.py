"""The records that one read may see, by id and by what they refer to."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import TypeVar

from graph.model.ids import is_chat_id
from graph.model.ontology import Ontology, base_ontology
from graph.model.records import Claim, Concept, OntologyVersion, Record, Relation, Statement, Tombstone
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

R = TypeVar("R", bound=Record)
T = TypeVar("T")
ONTOLOGY_ID = "ontology"
# Keys besides the ids that a record refers to and its names.
TIMED, FLAGGED, RETRACTED = "#timed", "#needs_review", "#retracted"


def form_key(label: str) -> str:
    """The key of every live record of one class."""
    return f"#{label}"


def cites_key(repo: str) -> str:
    """The key of every live record that refers to a repo's code."""
    return f"#cites {repo}"


def taught_key(incident: str) -> str:
    """The key of every lesson of an incident, and of every proposal of one, however it ended."""
    return f"#taught {incident}"


class Knowledge:
    def __init__(self, corpora: Mapping[str, Corpus], moment: datetime, may_read: Callable[[Record], bool]) -> None:
        """`may_read` decides on chats and proposals, some of which not every reader of their timeline may see."""
        self.corpora = corpora
        self.moment = moment
        self.may_read = may_read

    def derived(self, code: Corpus, name: str, make: Callable[[], T], *, as_at: datetime | None) -> T:
        """Caches a value that depends on some code and on these records, with the code's snapshot."""
        if type(self) is not Knowledge:  # A subclass holds an uncommitted write, which must not be cached.
            return make()
        return code.derived(name, make, given=(as_at, *((key, each.position) for key, each in self.corpora.items())))

    def document(self, record_id: str) -> Document | None:
        for corpus in self.corpora.values():
            if found := corpus.documents.get(record_id):
                is_private = found.kind in ("chat", "proposal") and not self.may_read(found.record)
                return None if is_private else found
        return None

    def get(self, record_id: str) -> Record | None:
        document = self.document(record_id)
        return document.record if document else None

    def ids_under(self, key: str) -> list[str]:
        return sorted([each.id for corpus in self.corpora.values() for each in corpus.by_key.get(key, ())])

    def has(self, key: str) -> bool:
        """Whether a stored record has the key."""
        return any(key in corpus.by_key for corpus in self.corpora.values())

    def under(self, key: str, kind: type[R]) -> Iterator[R]:
        """The records of one class that refer to an id, or have another key. An id finds no retracted records."""
        return (record for each in self.ids_under(key) if isinstance(record := self.get(each), kind))

    def live(self, kind: type[R]) -> Iterator[R]:
        return self.under(form_key(kind.label), kind)

    def live_statements(self) -> list[Statement]:
        return [*self.live(Claim), *self.live(Concept), *self.live(Relation)]

    def tombstones(self) -> list[Tombstone]:
        return [each for each in self.live(Tombstone) if not (each.valid_from and self.moment < each.valid_from)]

    def out_of_sight(self) -> set[str]:
        """Records that an edge may still lead to, and that a walk must not reach."""
        timed = self.under(TIMED, Statement)
        lapsed = {each.id for each in timed if not each.holds_at(self.moment) or each.has_expired(self.moment)}
        quoted = (each for each in self.ids_under(form_key("Chat")) if not is_chat_id(each) and self.has(each))
        return (
            lapsed
            | {each for each in quoted if not self.document(each)}
            | {each for each in self.ids_under(RETRACTED) if self.ids_under(each)}
        )

    def ontology(self) -> Ontology:
        record = self.get(ONTOLOGY_ID)
        if isinstance(record, OntologyVersion) and record.is_live:
            return base_ontology().extended(record.extension)
        return base_ontology()
