"""A repo's files at one Step, for the extractors that keep knowledge in line with them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.model.extraction import Extraction
from graph.model.origins import Extracted, Source, extractor_key
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from ingest.sources.intake import Work

_FILES_PER_WRITE = 50


class Tree:
    def __init__(self, context: ReadContext, repo: str, previous: Corpus | None = None) -> None:
        self.repo = repo
        self.context = context
        self.previous = previous  # the code from which all stored knowledge was last extracted, if any
        self.code = context.indexed(repo)
        self.knowledge = context.knowledge
        self._blobs = context.store.blobs

    def is_due(self, path: str, extracted: Extracted | None, version: str) -> bool:
        """Whether a file must be read. Up to format 4, an undo could take back what a file still states."""
        if extracted is None or (extracted.version, extracted.read) != (version, self.code.files[path].text_hash):
            return True
        stated = (self.knowledge.get(each.id) for each in extracted.yields.values() if each.accepted)
        return any(each and each.is_undone for each in stated)

    def texts(self, paths: Sequence[str]) -> dict[str, str]:
        """Each file's redacted text, with \\n as its line end. The text of a skipped file is empty."""
        keys = {path: self.code.files[path].blob for path in paths}
        blobs = self._blobs.get(filter(None, keys.values())) if keys else {}
        return {path: blobs[key].text if key else "" for path, key in keys.items()}


# Yields the writes that update one kind of knowledge to match a tree, if any are needed. Each is one transaction.
Follower = Callable[[Tree], Iterator[Work]]


class Extractor(NamedTuple):
    """A `Follower` for statements that each come from a single file."""

    name: str
    version: str  # a new one reads every file again
    wants: Callable[[str], bool]  # by path
    read: Callable[[Tree, str, str], Extraction]  # from a path and its text

    def __call__(self, tree: Tree) -> Iterator[Work]:
        files = {path: file for path, file in tree.code.files.items() if self.wants(path) and not file.skip}
        sources = tree.knowledge.under(extractor_key(tree.repo, self.name), Source)
        done = {each.name: each.harvests[self.name] for each in sources}
        due = sorted(path for path in files if tree.is_due(path, done.get(path), self.version))
        gone = sorted(done.keys() - files.keys())
        for start in range(0, max(len(due), bool(gone)), _FILES_PER_WRITE):
            texts = tree.texts(due[start : start + _FILES_PER_WRITE])
            found = [self.read(tree, path, text) for path, text in texts.items()]
            yield partial(self._store, found, gone if start + _FILES_PER_WRITE >= len(due) else [])

    def _store(self, found: list[Extraction], gone: list[str], _: Changes, updater: SourceUpdater) -> None:
        own = {"extractor": self.name, "version": self.version, "text": None}
        updater.take([each.model_copy(update=own) for each in found])
        for path in gone:
            updater.forget(path, self.name)
