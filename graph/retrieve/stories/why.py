"""Why code is as it is: the lines of it that a fix added, or a commit that closed a ticket."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graph.codelines import code_of, fingerprint, squeezed
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.excerpts import numbered
from graph.retrieve.reading import Reading, day_of
from graph.retrieve.stories.card import at_depth
from graph.retrieve.stories.telling import stories_of
from graph.store.blobs import Blob
from graph.wire.options import Depth
from graph.wire.reads import Rationale

_MOST_COMMITS = 100
_LINES = {"summary": 3, "detail": 10, "evidence": 40}
# Lines as short as `else:` or `return None` come and go unseen, so they count only beside a longer one.
_TELLING_CHARS = 12


def rationales(reading: Reading, corpus: Corpus, symbol: Document, *, limit: int, depth: Depth) -> list[Rationale]:
    """Newest first. A line is credited only to the last commit that is known to have added or removed its like."""
    places = {each.id: each for each in (symbol, *corpus.members(symbol))}
    commits = _changers(corpus, list(places))
    if not commits:
        return []
    if commits[_MOST_COMMITS:]:
        reading.notes.append(f"lines were traced through the newest {_MOST_COMMITS} of {len(commits):,} changes")
    blob = reading.blobs([symbol])[symbol.id]
    found = list(_credited(reading, corpus, commits[:_MOST_COMMITS], places, blob))
    if found[limit:]:
        reading.notes.append(f"{len(found) - limit:,} older commits also added lines that are here; raise --limit")
    stories = stories_of(reading, [commit for commit, _ in found[:limit]])
    return [
        Rationale(
            id=corpus.history.incidents.get(commit.past.sha, commit).id,
            commit=commit.past.sha,
            date=day_of(commit.past.time),
            title=commit.name,
            lines=numbered(blob.lines, numbers[: _LINES[depth]]),
            line_count=len(numbers),
            story=at_depth(stories[commit.id], depth),
        )
        for commit, numbers in found[:limit]
    ]


def _changers(corpus: Corpus, ids: Sequence[str]) -> list[Document]:
    history = corpus.history
    names = {*ids, *(former for each in ids for former in history.former_ids(each))}
    return [each for each in reversed(history.commits) if not names.isdisjoint(each.past.symbols)]


def _credited(
    reading: Reading, corpus: Corpus, commits: Sequence[Document], places: dict[str, Document], blob: Blob
) -> Iterator[tuple[Document, list[int]]]:
    history, versions = corpus.history, reading.versions(each.id for each in commits)
    code = code_of(blob.lines, next(iter(places.values())).path)
    present: dict[str, dict[str, list[int]]] = {}
    taken: set[int] = set()
    for commit in commits:
        parts, numbers = versions[commit.id].get("lines", []), set()
        for then, added, removed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if place := places.get(history.follow(then, commit.past.sha)):
                if place.id not in present:
                    present[place.id] = _by_fingerprint(code, blob, place)
                lines, counts = present[place.id], Counter(added.split())
                # Of more such lines than it added, nobody can tell which were its own.
                numbers |= {
                    n for mark in counts if len(lines.get(mark, ())) <= counts[mark] for n in lines.get(mark, ())
                }
                for mark in (*counts, *removed.split()):
                    lines.pop(mark, None)
        numbers -= taken
        taken |= numbers
        if any(len(squeezed(code[each - 1])) >= _TELLING_CHARS for each in numbers) and _stands(corpus, commit, places):
            yield commit, sorted(numbers)


def _stands(corpus: Corpus, commit: Document, places: dict[str, Document]) -> bool:
    """Not if the team has retracted that it fixed anything here."""
    incident = corpus.history.incidents.get(commit.past.sha)
    return incident is None or not places.keys().isdisjoint(corpus.history.touched(incident))


def _by_fingerprint(code: Sequence[str], blob: Blob, symbol: Document) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for first, last in blob.outline[symbol.qualname]:
        for number, line in enumerate(code[first - 1 : last], first):
            if squeezed(line):
                lines[fingerprint(line)].append(number)
    return dict(lines)
