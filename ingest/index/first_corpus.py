"""The corpus of a repo's first Step, made from its facts on their way to the store, which spares reading them back."""

from collections.abc import Iterable

from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.facts import Bundle


class FirstCorpus:
    def __init__(self, timeline: str) -> None:
        self._empty = Corpus(timeline)
        self._documents: list[Document] = []

    def add(self, bundles: Iterable[Bundle]) -> None:
        for bundle in bundles:
            for identity, content in bundle.versions.items():
                self._documents.append(Document.of(identity.id, content, self._empty.vocabulary))

    def complete(self) -> Corpus:
        return self._empty.moved(1, removed=(), added=self._documents)
