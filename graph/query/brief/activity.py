"""What the history says about a file or a folder: who changes it, what changes with it, and where fixes cluster.

Sweeps, such as a reformatting, are not counted, since `Incidence` leaves them out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graph.model.brief import Author, CoChange, FixCluster
from graph.query.context import day_of
from graph.snapshot.changes import changes_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.postings import Places

_YEAR = 365 * 86_400
# Files drift apart and together, so only this many of a file's newest commits count.
_NEWEST_COMMITS = 50
_BOT = re.compile(
    r"""\[bot\] | [-_.]bot\b | ^bot\b | (?-i:[a-z]Bot\b | \sbot$) | \b(?:release|build|ci|deploy|merge|update)\sbot\b
    | \brobot\b | dependabot | ^renovate\b | greenkeeper | github.actions? | pre-commit.ci | semantic-release
    | ^(?:copilot|jenkins|bors|travis.ci|gitlab.ci|circleci|transifex.*|(?:hosted\s)?weblate|crowdin.*)$""",
    re.IGNORECASE | re.VERBOSE,
)


def is_within(path: str, place: str) -> bool:
    """`place` is a file, a folder with a slash at its end, or empty for the whole repo."""
    return path.startswith(place) if not place or place.endswith("/") else path == place


def is_bot(name: str) -> bool:
    return _BOT.search(name) is not None


def lately(corpus: Corpus) -> int | None:
    """When "lately" begins. It counts from the newest commit and not from today, so an answer never changes."""
    commits = corpus.history.commits
    return max(commits[-1].past.time - _YEAR, min(each.past.time for each in commits)) if commits else None


def commits_at(corpus: Corpus, place: str) -> list[Document]:
    """Those that changed a file which is there now, under whatever name it had. Newest first."""
    commits = changes_of(corpus).commits
    return [commits[each] for each in _commit_numbers(corpus, place)]


def authors_of(commits: Iterable[Document], proper_names: Mapping[str, str]) -> list[Author]:
    """The people among their authors, those with the most commits first. `commits` has the newest first."""
    found: dict[str, Author] = {}
    for commit in commits:
        name = proper_names.get(commit.past.author.casefold(), commit.past.author)
        # `Ann Lee`, `ann.lee` and `AnnLee` are one person.
        key = re.sub(r"[\W_]", "", name.casefold())
        if key and not is_bot(name):
            found.setdefault(key, Author(name=name, commits=0, last=day_of(commit.past.time))).commits += 1
    return sorted(found.values(), key=lambda each: -each.commits)


def changes_with(corpus: Corpus, place: str) -> list[CoChange]:
    """The files outside a place that its newest commits changed too, the most frequent first."""
    files, commits = changes_of(corpus).files, _commit_numbers(corpus, place)[:_NEWEST_COMMITS]
    counts = np.bincount(files.place[np.isin(files.commit, commits)], minlength=len(files.documents))
    shared = ((files.documents[each].path, int(counts[each])) for each in np.flatnonzero(counts))
    found = [CoChange(path=path, shared=n, total=len(commits)) for path, n in shared if not is_within(path, place)]
    return sorted(found, key=lambda each: (-each.shared, each.path))


def fix_clusters(corpus: Corpus, files: Sequence[Document], since: int) -> tuple[list[FixCluster], int]:
    """The files that were fixed since then, those with the most fixes first, and the number of all those fixes."""

    def recent(place: Document) -> list[Document]:
        return [each for each in corpus.history.fixes.get(place.id, ()) if each.past.time >= since]

    fixed: set[str] = set()
    clusters = []
    for file in files:
        if fixes := recent(file):
            fixed.update(each.id for each in fixes)
            counts = Counter({each.qualname: len(recent(each)) for each in corpus.members(file) if not each.is_test})
            symbols = [name for name, count in counts.most_common(2) if count > 1]
            clusters.append(FixCluster(path=file.path, fixes=len(fixes), symbols=symbols))
    return sorted(clusters, key=lambda each: (-each.fixes, each.path)), len(fixed)


def _commit_numbers(corpus: Corpus, place: str) -> Places:
    changes, order = changes_of(corpus), corpus.history.order
    inside = np.array([is_within(each.path, place) for each in changes.files.documents], bool)
    numbers = np.unique(changes.files.commit[inside[changes.files.place]]).tolist()
    return np.array(sorted(numbers, key=lambda each: -order[changes.commits[each].past.sha]), np.intp)
