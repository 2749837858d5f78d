"""Diffs, from a clone on this machine or from the texts that Steps hold. The store has no text of other commits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from graph.breadth_first import breadth_first
from graph.model.ids import code_timeline, file_id, repo_of
from graph.model.incidents import CommitRef
from graph.model.reads import CodeDiff
from graph.model.records import Citation
from graph.model.sources import MAX_CHANGES, lines_of
from graph.query.context import ReadContext, day_of
from graph.query.excerpts import line_numbers, shortened
from graph.snapshot.documents import Document, Partition
from graph.snapshot.history import History, Lineage

_MOST_FILES = 20
_MOST_LINES = 200
_MOST_LINE_CHARS = 300
_MOST_COMMITS = 5
# Comparing takes quadratic time at worst.
_MOST_LINES_COMPARED = 20_000
_RANKS: dict[str, int] = {Partition.SOURCE_FILE: 0, Partition.TEST_FILE: 1}

Lines = list[tuple[int, str]]  # each with its number in the file


def diff_since(context: ReadContext, ref: str, approved: Citation) -> CodeDiff:
    """From the code that a statement was approved for to that of the head."""
    repo = repo_of(ref)
    if (step := _steps(context, repo).get(approved.commit or "")) is None:
        return CodeDiff(id=ref, missing="the commit at which it was approved is not on record")
    old, new = _lines(context, approved.origin or ref, step), _lines(context, ref, context.view.steps[repo].number)
    diff, commits = _diff(ref, old, new), list(_changers(context, ref, approved))[::-1]
    confidence = "possible" if commits[1:] else "certain"
    diff.commits = [
        CommitRef(id=each.id, date=day_of(each.past.time), title=each.name, confidence=confidence)
        for each in commits[:_MOST_COMMITS]
    ]
    diff.more_commits = len(commits[_MOST_COMMITS:])
    return diff


def diffs_of(context: ReadContext, commit: Document) -> list[CodeDiff]:
    """Against its first parent, code first."""
    repo, sha = repo_of(commit.id), commit.past.sha
    if (changes := context.sources.changed_texts(repo, sha, context.view.at_heads().steps[repo].commit)) is None:
        return _from_steps(context, commit)
    readers = {file_id(repo, each.path): each.read for each in changes}
    return _of_files(context, commit, readers, lambda file: _diff(file, *map(_numbered, readers[file]())))


def _of_files(
    context: ReadContext, commit: Document, ids: Iterable[str], diff: Callable[[str], CodeDiff]
) -> list[CodeDiff]:
    files = sorted(each for each in ids if each not in context.hidden)
    files.sort(key=lambda each: _RANKS.get(getattr(context.document(each), "partition", ""), len(_RANKS)))
    cut = f"only {_MOST_FILES} of {len(files):,} files are compared; see `git show {commit.past.sha[:12]}`"
    return [*map(diff, files[:_MOST_FILES]), *([CodeDiff(id=commit.id, missing=cut)] if files[_MOST_FILES:] else [])]


def _numbered(text: str | None) -> Lines | None:
    return None if text is None else list(enumerate(lines_of(text) if text else (), 1))


def _from_steps(context: ReadContext, commit: Document) -> list[CodeDiff]:
    """A file needs a Step before and one after, and no other change between."""
    repo, sha = repo_of(commit.id), commit.past.sha
    lineage, steps = Lineage(context.indexed(repo).history), _steps(context, repo)
    own = [lineage.commit(each) for each in (*lineage.brought_in(sha), sha)]
    files = {each for one in own for each in one.past.touched}
    origins = {new: old for each in own for new, old in _renames(each).items()}
    earlier = _ancestors(lineage, lineage.parents(sha)[:1], set())
    before = max(earlier & steps.keys(), key=lineage.history.order.__getitem__, default=None)
    after = next((each for each in _descendants(lineage.history, sha) if each in steps), None)
    if after is None or (before is None and lineage.commit(sha).past.parents):
        missing = f"the service has no clone, and no earlier commit was indexed; see `git show {sha[:12]}`"
        return [CodeDiff(id=commit.id, missing=missing)] if files else []
    between = _ancestors(lineage, [after], _ancestors(lineage, [before] if before else [], set()))
    others = [lineage.commit(each) for each in between - {each.past.sha for each in own}]
    mixed = {file for each in others for file in (*each.past.touched, *_renames(each).values())}
    is_unknown = any(len(each.past.touched) >= MAX_CHANGES for each in others)

    def diff(file: str) -> CodeDiff:
        if is_unknown or not mixed.isdisjoint((file, origins.get(file, file))):
            return CodeDiff(id=file, missing=f"it was indexed only with other changes; see `git show {sha[:12]}`")
        old = _lines(context, origins.get(file, file), steps[before]) if before else []
        return _diff(file, old, _lines(context, file, steps[after]))

    return _of_files(context, commit, files, diff)


def _renames(commit: Document) -> dict[str, str]:
    """The old id of each file that it renamed. A Step's commit also lists the moves of the commits before it."""
    moves = commit.past.moves
    return {new: old for old, new in zip(moves[::2], moves[1::2], strict=True) if new in commit.past.touched}


def _steps(context: ReadContext, repo: str) -> dict[str, int]:
    """The number of the Step of each indexed commit."""

    def read() -> dict[str, int]:
        return {each.commit: each.number for each in context.store.steps.of_commit([repo], "", context.view.revision)}

    return context.sources.corpora.derived(("steps by commit", repo), read, given=context.view.revision)


def _lines(context: ReadContext, code_id: str, step: int) -> Lines | None:
    """Of a file or a symbol. Empty if it is not there, and None if its file was not read."""
    file, _, qualname = code_id.partition("::")
    if (version := context.store.versions.at([file], {code_timeline(repo_of(file)): step}).get(file)) is None:
        return []
    if version.get("skip") or not (key := version.get("blob")):
        return None
    blob = context.sources.corpora.blobs([key])[key]
    ranges = blob.outline.get(qualname, ()) if qualname else [(1, len(blob.lines) * bool(blob.text))]
    return [(number, blob.lines[number - 1]) for number in line_numbers(blob.lines, ranges)]


def _diff(code_id: str, old: Lines | None, new: Lines | None) -> CodeDiff:
    if old is None or new is None or max(len(old), len(new)) > _MOST_LINES_COMPARED:
        return CodeDiff(id=code_id, missing="it is too large or is no text")
    lines = [shortened(each, _MOST_LINE_CHARS) for each in _hunks(old, new)]
    missing = None if lines else "its text is the same"
    return CodeDiff(id=code_id, lines=lines[:_MOST_LINES], more_lines=len(lines[_MOST_LINES:]), missing=missing)


def _hunks(old: Lines, new: Lines) -> Iterator[str]:
    """Not `unified_diff`, which would number a symbol's lines from 1."""

    def span(lines: Lines) -> str:
        return f"{lines[0][0] if lines else 0},{len(lines)}"

    for group in SequenceMatcher(None, [text for _, text in old], [text for _, text in new]).get_grouped_opcodes():
        yield f"@@ -{span(old[group[0][1] : group[-1][2]])} +{span(new[group[0][3] : group[-1][4]])} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{text}" for _, text in old[old_start:old_end])
            yield from (f"+{text}" for _, text in new[new_start:new_end] if tag != "equal")


def _changers(context: ReadContext, ref: str, approved: Citation) -> Iterator[Document]:
    """The commits that changed its file between two Steps in which it differs, oldest first."""
    history, steps = context.indexed(repo_of(ref)).history, _steps(context, repo_of(ref))
    if approved.commit not in history.order:
        return
    lineage, names = Lineage(history), {ref, approved.origin or ref}
    spans = [
        span for each in names for span in context.store.versions.history(each, context.view.at | _all(context, ref))
    ]
    files = {each.partition("::")[0] for each in names}
    seen, last = _ancestors(lineage, [approved.commit], set()), {approved.text_hash}
    for sha in sorted(steps.keys() & history.order.keys() - seen, key=history.order.__getitem__):
        seen |= (new := _ancestors(lineage, [sha], seen))
        now = {each.version.get("text_hash", "") for each in spans if each.version["frm"] <= steps[sha] < each.to}
        if now != last:
            commits = map(lineage.commit, sorted(new, key=history.order.__getitem__))
            yield from (each for each in commits if not files.isdisjoint((*each.past.touched, *each.past.moves)))
        last = now


def _all(context: ReadContext, ref: str) -> dict[str, int]:
    """The position of the repo's last Step, which may come after its head's."""
    return {code_timeline(repo_of(ref)): max(_steps(context, repo_of(ref)).values())}


def _ancestors(lineage: Lineage, starts: Sequence[str], known: set[str]) -> set[str]:
    """With the starts themselves, and without those in `known`, which has all its own ancestors."""
    walk = breadth_first(
        starts, lambda frontier: (x for y in frontier.nodes for x in lineage.parents(y) if x not in known)
    )
    return {*starts, *(each for _, each in walk)} - known


def _descendants(history: History, sha: str) -> Iterator[str]:
    """With the commit itself, oldest first."""
    found = {sha}
    for each in history.commits[history.order[sha] :]:
        if each.past.sha == sha or not found.isdisjoint(each.past.parents):
            found.add(each.past.sha)
            yield each.past.sha
