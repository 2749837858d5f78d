"""What `index` reports."""

from graph.retrieve.corpus import Corpus
from graph.wire.index import IndexResult, Skipped
from ingest.publish.indexer import Indexed


def index_result(indexed: Indexed, corpus: Corpus, *, vectors_pending: bool) -> IndexResult:
    step = indexed.step
    notes = [*indexed.notes, *step.history_gaps]
    if broken := sorted(path for path, file in corpus.files.items() if file.error_lines):
        notes.append(f"syntax errors may hide symbols in {len(broken):,} files, such as {', '.join(broken[:3])}")
    return IndexResult(
        repo=step.repo,
        commit=step.commit,
        revision=indexed.revision,
        step=step.number,
        changed=indexed.changed,
        is_head=indexed.is_head,
        files=len(corpus.files),
        symbols=sum(map(len, corpus.symbols_by_path.values())),
        commits=len(corpus.history.commits),
        unresolved_calls=corpus.unresolved,
        file_changes=indexed.file_changes,
        skipped=[Skipped(path=file.path, reason=file.skip or "") for file in corpus.skipped],
        vectors_pending=vectors_pending,
        unblamed_fixes=sum(each.past.blamed != "wholly" for each in corpus.history.incidents.values()),
        blame_due=list(indexed.blame_due),
        notes=notes,
    )
