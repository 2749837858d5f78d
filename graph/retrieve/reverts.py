"""Which commits of a Step stand reverted. It follows from the Step's history alone, so it is never stored."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from graph.ids import repo_of
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.lineage import Lineage
from graph.retrieve.shelves import Shelf
from graph.retrieve.terms import count_terms
from graph.store.commits import Commits

_HASH = r"[0-9a-f]{7,64}\b"
_STOCK = re.compile(
    rf"\b(?:this\s+(?:commit\s+)?reverts|^\W{{0,3}}revert(?:s|ed)?:?)\s+(?:commits?:?\s+)?"
    rf"({_HASH}(?:(?:,?\s+and\s+|,\s*|\s+)(?:commit\s+)?{_HASH})*)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r"""(?:revert:?|回滚:?) ?["'“](.+)["'”](?: \([#!]\d+\))?$""", re.IGNORECASE)
_IN_PART = re.compile(
    r"\b(?:partial(?:ly)?|partly) revert|\brevert\w* (?:only )?(?:a )?parts? of|部分回滚", re.IGNORECASE
)
_PULL_NUMBER = re.compile(r" \([#!]\d+\)$")
_MERGES_SEARCHED = 200


def standing_reverts(commits: Commits, corpus: Corpus) -> Mapping[str, str]:
    """The hash of each reverted commit, with that of its revert. A revert that was itself reverted does not count."""
    return corpus.derived("reverts", lambda: _standing(commits, corpus))


def _standing(commits: Commits, corpus: Corpus) -> dict[str, str]:
    candidates = _mentioning_reverts(corpus)
    messages = corpus.shared("messages of reverts", dict[str, str])
    if unread := [each.past.sha for each in candidates if each.past.sha not in messages]:
        messages |= commits.messages(repo_of(candidates[0].id), unread)
    lineage, reverted = Lineage(corpus.history), dict[str, str]()
    for revert in reversed(candidates):
        if revert.past.sha not in reverted:
            for sha in _undone(commits, lineage, revert, messages[revert.past.sha]):
                reverted.update(dict.fromkeys([sha, *lineage.brought_in(sha)], revert.past.sha))
    return reverted


def _mentioning_reverts(corpus: Corpus) -> list[Document]:
    """Oldest first. A merge's message only repeats what the commits in it say."""
    terms = count_terms("revert reverts reverted 回滚")
    found = {each.past.sha: each for term in terms for each in corpus.having(Shelf.COMMIT, [term])}
    return [
        found[sha] for sha in sorted(found, key=corpus.history.order.__getitem__) if len(found[sha].past.parents) == 1
    ]


def _undone(commits: Commits, lineage: Lineage, revert: Document, message: str) -> Iterator[str]:
    if _IN_PART.search(message):
        return
    hashes = (each for found in _STOCK.findall(message) for each in re.findall(_HASH, found.lower()))
    named = [sha for each in hashes if (sha := lineage.find(each))] or _by_title(commits, lineage, revert)
    for sha in named:
        touched = lineage.commit(sha).past.touched
        now = {lineage.history.follow(each, sha) for each in touched}
        # A squashed branch keeps the messages of reverts that came to nothing.
        if not touched or not now.isdisjoint(lineage.history.touched(revert)):
            yield sha


def _by_title(commits: Commits, lineage: Lineage, revert: Document) -> list[str]:
    """After a rebase or a squash, the hash in the message leads nowhere. A pull request's revert may have none."""
    if not (quoted := _QUOTED.match(revert.name)):
        return []
    title, earlier = quoted[1], lineage.history.commits[: lineage.history.order[revert.past.sha]][::-1]
    for each in earlier:
        if each.name.startswith(title) and title in (each.name, _PULL_NUMBER.sub("", each.name)):
            return [each.past.sha]
    merges = list(islice((each.past.sha for each in earlier if len(each.past.parents) > 1), _MERGES_SEARCHED))
    messages = commits.messages(repo_of(revert.id), merges) if merges else {}
    return [sha for sha in merges if title in messages[sha].splitlines()[:3]][:1]
