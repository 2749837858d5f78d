"""Whether a ticket reports a bug, where that surfaced, and what its fix changed."""

import re
from functools import lru_cache
from typing import NamedTuple

from graph.model.ids import incident_id, repo_of
from graph.model.ticket import Delivery
from graph.model.ticket_history import closings
from graph.query.locate.frames import place_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.store.commits import Commits
from graph.text.stacks.parse import Frame, read_stacks
from ingest.git import fixes
from ingest.index.history_facts import commit_bundle

_BUG = re.compile(
    r"(?<![a-z])(?<!not a )(?<!not-a-)(?<!not )(?<!non-)(?:bugs?|defects?|regressions?|crash(?:es)?|incidents?|fehler)"
    r"(?![a-z]| test|-test)|(?<![非是])(?:缺陷|故障|错误|バグ)",
    re.IGNORECASE,
)
_OTHER = re.compile(r"feature|enhancement|question|doc|story|task|epic|improvement|需求|任务", re.IGNORECASE)
_TAGGED = re.compile(r"[\[【(]?(?:bug|regression|crash|缺陷)(?: report)?[\]】):：]", re.IGNORECASE)


class FixFacts(NamedTuple):
    fixed_at: list[str]
    tests: list[str]


def is_bug(ticket: Delivery) -> bool:
    """By its type or its labels. Where those do not tell, by a tag in its title or a traceback."""
    marks = [*filter(None, [ticket.category]), *(ticket.labels or [])]
    if any(map(_BUG.search, marks)) or (
        ticket.tracker in ("zentao", "tapd") and not _OTHER.search(ticket.category or "")
    ):
        return True
    return not any(map(_OTHER.search, marks)) and bool(
        _TAGGED.match(ticket.title or "") or stacks_in(ticket.body or "")
    )


def surfaced_in(corpus: Corpus, ticket: Delivery) -> list[str]:
    """The innermost place in this repo, outside tests, of the first traceback that its reporter gave."""
    end = min(closings(ticket), default=None)
    comments = (
        each.text
        for each in ticket.comments
        if each.author == ticket.author and not (end and each.created and each.created > end)
    )
    frames = (frame for text in (ticket.body or "", *comments) for stack in stacks_in(text) for frame in stack)
    places = (place for frame in frames if (place := place_of(corpus, frame)))
    return next(([each.id] for each in places if not each.is_test), [])


def changes_product(commit: Document) -> bool:
    """Whether the commit changes files that make it count as a fix, whatever its message says."""
    return fixes.changes_product([each.partition(":")[2] for each in commit.past.touched])


def fix_facts(commits: Commits, code: Corpus, commit: Document) -> FixFacts:
    """The code and tests that `index` would have recorded for the commit, had its message called it a fix."""
    known, repo = code.shared("repairs", dict[object, FixFacts]), repo_of(commit.id)
    # A fuller clone may tell more of the same commit.
    key = commit.id, commit.past.touched, commit.past.symbols
    if key not in known:
        (record,) = commits.records(repo, [commit.past.sha])
        versions = commit_bundle(repo, record.model_copy(update={"is_fix": True}), [], bundle_hash="").versions
        content = next(each for identity, each in versions.items() if identity.id == incident_id(repo, record.sha))
        known[key] = FixFacts(content["touched"], content["tests"])
    return known[key]


@lru_cache(maxsize=30_000)
def stacks_in(text: str) -> list[list[Frame]]:
    """The stack traces in a text. A single frame is left out: it is more often a compiler's message or a pointer."""
    return [stack for stack in read_stacks(text) if len(stack) > 1 or "Traceback (" in text]
