"""Finds the references to tickets and pull requests in commit messages, and resolves them to stored records."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from more_itertools import chunked

from graph.model.records import Tracked
from graph.model.ticket_names import Reference, forge_project, local_name, references_in
from graph.query import ticket_keys as keys
from graph.query.knowledge import Knowledge
from graph.snapshot.corpus import Corpus
from graph.store.commits import Commits

_BATCH = 2000
_PULL = r"([\w./-]{0,200}[#!]\d{1,9})"
_MERGES = re.compile(
    rf"\A(?:auto |rollup )?merged? (?:of |pull request |PR )?{_PULL}\b|^see merge request {_PULL}\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_SQUASHES = re.compile(rf"\A.* \({_PULL}\)$", re.MULTILINE)


class MessageReferences(NamedTuple):
    references: tuple[Reference, ...] = ()
    merges: Reference | None = None  # the pull request that the message says it merges
    ends_with: Reference | None = None  # the `(#12)` that ends the subject of a squash merge


_NOTHING = MessageReferences()


def read_messages(commits: Commits, repo: str, code: Corpus) -> Mapping[str, MessageReferences]:
    """The references of each commit that has any, by hash. A service parses each message only once."""
    history, known = code.history, code.shared("references in messages", dict[str, MessageReferences])
    unread = [sha for sha in history.order if sha not in known]
    for batch in chunked(unread, _BATCH):
        known.update({sha: _references_in_message(text) for sha, text in commits.messages(repo, batch).items()})
    return {sha: said for sha in history.order if (said := known[sha]) is not _NOTHING}


def _references_in_message(message: str) -> MessageReferences:
    references = references_in(message)
    return (
        MessageReferences(references, _named(_MERGES, message), _named(_SQUASHES, message)) if references else _NOTHING
    )


def _named(pattern: re.Pattern[str], message: str) -> Reference | None:
    found = pattern.search(message)
    return next(iter(references_in(found[found.lastindex or 0])), None) if found else None


class TicketResolver:
    """Finds the stored ticket or pull request that a reference such as `#12` means in one scope."""

    def __init__(self, knowledge: Knowledge, scope: str) -> None:
        self._knowledge = knowledge
        self.scope = scope
        self.own = list(knowledge.under(keys.tracked_in(scope), Tracked))
        self.projects = sorted({project for each in self.own if (project := forge_project(each.delivery))})
        namesakes = [each for each in self.projects if each.rpartition("/")[2] == scope.casefold()]
        self._namesake = namesakes[0] if len(namesakes) == 1 else None
        self._found: dict[tuple[Reference, str | None, str], Tracked | None] = {}

    def find(self, reference: Reference, *, written_in: Tracked | None = None) -> Tracked | None:
        """`written_in` is the ticket whose text has the reference. It is None for a commit's message."""
        scope = written_in.scopes[0] if written_in else self.scope
        project = forge_project(written_in.delivery) if written_in else self._namesake
        key = reference._replace(closes=False, in_title=False), project, scope
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def _find(self, reference: Reference, project: str | None, scope: str) -> Tracked | None:
        if reference.family:
            return self._named(reference, scope)
        if reference.says_bug and (bug := self._named(Reference(None, f"#zentao-{reference.name[1:]}"), scope)):
            return bug
        if project and (found := self._named(reference._replace(project=project), scope)):
            return found
        plain = self._knowledge.get(scope + reference.name)
        if not isinstance(plain, Tracked):
            return None
        return plain if project is None or forge_project(plain.delivery) is None else None

    def _named(self, reference: Reference, scope: str) -> Tracked | None:
        """Two trackers may use one key. Then only the scope's own is meant."""
        found = list(self._knowledge.under(keys.named(reference), Tracked))
        own = [each for each in found if each.scopes == [scope]]
        # ZenTao's numbers are small and not unique, so they never name a ticket of another scope.
        found = own or [each for each in found if not local_name(each.delivery).startswith("#zentao-")]
        return found[0] if len(found) == 1 else None
