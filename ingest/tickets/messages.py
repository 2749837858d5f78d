"""What each commit's message says of tickets and pull requests. A message is read once by each service."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from graph.retrieve.corpus import Corpus
from graph.store.commits import Commits
from graph.tickets.references import Reference, references_in

_BATCH = 2000
_PULL = r"([\w./-]{0,200}[#!]\d{1,9})"
_MERGES = re.compile(
    rf"\A(?:auto |rollup )?merged? (?:of |pull request |PR )?{_PULL}\b|^see merge request {_PULL}\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_SQUASHES = re.compile(rf"\A.* \({_PULL}\)$", re.MULTILINE)


class Said(NamedTuple):
    references: tuple[Reference, ...] = ()
    merges: Reference | None = None  # the pull request that it says it merges
    ends_with: Reference | None = None  # as the subject of a squash does


_NOTHING = Said()


def read_messages(commits: Commits, repo: str, code: Corpus) -> Mapping[str, Said]:
    """By hash, for the commits that name anything."""
    history, known = code.history, code.shared("references in messages", dict[str, Said])
    unread = [sha for sha in history.order if sha not in known]
    for start in range(0, len(unread), _BATCH):
        known.update(
            {sha: said_in(text) for sha, text in commits.messages(repo, unread[start : start + _BATCH]).items()}
        )
    return {sha: said for sha in history.order if (said := known[sha]) is not _NOTHING}


def said_in(message: str) -> Said:
    references = references_in(message)
    return Said(references, _named(_MERGES, message), _named(_SQUASHES, message)) if references else _NOTHING


def _named(pattern: re.Pattern[str], message: str) -> Reference | None:
    found = pattern.search(message)
    return next(iter(references_in(found[found.lastindex or 0])), None) if found else None
