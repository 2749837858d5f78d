"""Keeps sections, terms and decisions in line with a repo's own documents, as part of `index`."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from more_itertools import chunked

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.model.documents import awaits_key, sections_key
from graph.model.origins import Source, extractor_key
from ingest.documents.decisions import DECISION, may_be_record
from ingest.documents.linking import Linker, names_of_file
from ingest.documents.paths import documents_among
from ingest.documents.storing import EXTRACTOR, VERSION, Read, live_sections, read_documents, relink, store_documents
from ingest.sources.intake import Work
from ingest.sources.tree import Tree

_FILES_PER_READ = 100
_SECTIONS_PER_WRITE = 500


def follow_documents(tree: Tree) -> Iterator[Work]:
    files = tree.code.files
    present = {
        path for path in documents_among(files) if not files[path].skip and tree.code.origin_of(path) != "vendored"
    }
    sources = tree.knowledge.under(extractor_key(tree.repo, EXTRACTOR), Source)
    done = {each.name: each.harvests[EXTRACTOR] for each in sources}
    due, gone = {path for path in present if tree.is_due(path, done.get(path), VERSION)}, sorted(done.keys() - present)
    # One record may say that it replaces another, so a folder of them is read as one.
    records = {
        path
        for path in present | done.keys()
        if may_be_record(path) or (path in done and DECISION in done[path].yields)
    }
    folders = {posixpath.dirname(path) for path in records.intersection([*due, *gone])}
    together = sorted(path for path in records & present if posixpath.dirname(path) in folders)
    others = sorted(due.difference(together))
    groups = [together, *chunked(others, _FILES_PER_READ)]
    # Found before any write, while the stored knowledge is still what `tree` shows.
    stale = _stale_sections(tree)
    # On a first read, a section that links to several later documents is rewritten once, and not for each of them.
    store = partial(store_documents, postponed=None if done else stale)
    # A statement may move between files, so those that had or have terms are stored together, with those that are gone.
    had_terms = {name for name, each in done.items() if each.yields.keys() - {DECISION}}
    glossaries: list[Read] = []
    for paths in filter(None, groups):
        rest: list[Read] = []
        for each in read_documents(tree.texts(paths), tree.repo, are_files=True):
            has_terms = any(finding.key != DECISION for finding in each.extraction.findings)
            (glossaries if has_terms or each.extraction.name in had_terms else rest).append(each)
        yield from (partial(store, batch, [], tree.repo) for batch in _batches(rest))
    if glossaries or had_terms.intersection(gone):
        yield partial(store, glossaries, sorted(had_terms.intersection(gone)), tree.repo)
    gone = [each for each in gone if each not in had_terms]
    for names in chunked(gone, _FILES_PER_READ):
        yield partial(store_documents, [], names, tree.repo)
    for ids in chunked(sorted(stale), _SECTIONS_PER_WRITE):
        yield partial(_relink, ids, tree.repo)


def _batches(reads: Sequence[Read]) -> Iterator[list[Read]]:
    batch: list[Read] = []
    for read in reads:
        if batch and sum(len(each.sections) for each in (*batch, read)) > _SECTIONS_PER_WRITE:
            yield batch
            batch = []
        batch.append(read)
    if batch:
        yield batch


def _stale_sections(tree: Tree) -> set[str]:
    """The ids of the sections whose links to code are out of date."""
    old, new, knowledge = tree.previous, tree.code, tree.knowledge
    if not knowledge.has(sections_key(tree.repo)):
        return set()
    keys = {sections_key(tree.repo)} if old is None else set()
    for entity_id in new.came_or_went(old) if old else ():
        each = new.documents.get(entity_id) or (old and old.documents[entity_id])
        if each and each.path:
            names = {each.qualname.rpartition(".")[2]} if each.qualname else names_of_file(each.path)
            keys |= {entity_id, *(awaits_key(tree.repo, name) for name in names)}
    suspects = live_sections(knowledge, sorted({each for key in keys for each in knowledge.ids_under(key)}))
    return {each.id for each in Linker(knowledge, new).relinked(suspects)}


def _relink(ids: list[str], scope: str, changes: Changes, _: SourceUpdater) -> None:
    relink(ids, scope, changes)
