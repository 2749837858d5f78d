"""Tickets and pull requests by the commits that they are linked to, and whether a fix stands or was reverted."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from graph.model.ids import commit_id, is_code_id, repo_of
from graph.model.records import PullRequest, TicketLink, Tracked
from graph.model.ticket import Delivery
from graph.query import ticket_keys as keys
from graph.query.context import ReadContext
from graph.query.overlays import is_founded
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.history import Lineage
from graph.store.commits import Commits
from graph.text.terms import count_terms

# Gives the whole messages of at least these commits, by hash.
_Messages = Callable[[Sequence[Document]], Mapping[str, str]]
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


class FixedTicket(NamedTuple):
    record: Tracked
    corpus: Corpus  # of knowledge, which scores `document` in the partition of tickets
    document: Document
    commits: list[Document]  # in the repo's corpus


class _Fixes(NamedTuple):
    standing: dict[str, FixedTicket]
    superseded: dict[str, str]


def tickets_of(context: ReadContext, entity_id: str) -> list[Tracked]:
    """For a commit or an incident: the tickets that it fixed, then its pull requests, certain ones first.

    They stay listed when the fix is superseded; `superseded` tells.
    """
    if not (document := context.document(entity_id)) or not document.past.sha:
        return []
    links = links_of_ticket(context, commit_id(repo_of(entity_id), document.past.sha))
    records = map(context.knowledge.get, dict.fromkeys(each.source for each in links if each.verb != "MENTIONED_BY"))
    return sorted((each for each in records if isinstance(each, Tracked)), key=lambda x: isinstance(x, PullRequest))


def fixes_of(context: ReadContext, ticket_id: str) -> list[str]:
    """The ids of the commits that stand as a ticket's fix, or that a pull request brought in."""
    links = (each for each in links_of_ticket(context, ticket_id) if each.verb in ("FIXED_BY", "INCLUDES"))
    return [each.target for each in links if is_code_id(each.target) and not lapse_of(context, each)]


def text_of(context: ReadContext, record: Tracked) -> Delivery:
    """As it read at the time that was asked about, as far as its deliveries tell."""
    return (context.view.as_at and record.dossier.at(context.view.as_at)) or record.delivery


def surfaced_at(context: ReadContext, entity_id: str) -> list[str]:
    """For an incident or a ticket: the present symbols or files where a reported traceback ends."""
    tickets = [each.id for each in tickets_of(context, entity_id)] if is_code_id(entity_id) else [entity_id]
    links = [link for each in tickets for link in links_of_ticket(context, each)]
    places = [each.target for each in links if each.verb == "SURFACED_AT"]
    places += [place for each in links if entity_id in (each.incident, each.source) for place in each.surfaced_at]
    return [each for each in dict.fromkeys(places) if context.document(each)]


def reverted(context: ReadContext, repo: str) -> Mapping[str, str]:
    """The hash of each commit of the Step that stands reverted, with that of its revert. Cached."""
    return _standing_reverts(context.store.commits, context.code(repo))


def superseded(context: ReadContext, repo: str) -> Mapping[str, str]:
    """By hash, why a commit no longer stands as a fix: "reverted by …", or all its tickets were reopened. Cached."""
    return _fixes(context, repo).superseded


def fixed_tickets(context: ReadContext, repo: str) -> Mapping[str, FixedTicket]:
    """By id, each ticket of any scope with the commits of the repo's Step that stand as its fix. Cached."""
    return _fixes(context, repo).standing


def links_of_ticket(context: ReadContext, entity_id: str) -> list[TicketLink]:
    """The links from or to a ticket, pull request or commit, certain ones first.

    Fixes that no longer stand are included.
    """
    links = (each for each in context.knowledge.under(entity_id, TicketLink) if entity_id in (each.source, each.target))
    present = (each for each in links if _is_present(context, each))
    return sorted(present, key=lambda each: (each.confidence, each.verb, each.source, each.target))


def lapse_of(context: ReadContext, link: TicketLink) -> str | None:
    """Why a fix no longer stands."""
    if link.verb != "FIXED_BY":
        return None
    undone = reverted(context, link.repo) if link.commits and link.repo in context.view.steps else {}
    if undone and all(sha in undone for sha in link.commits):
        return f"reverted by {undone[link.commits[0]][:12]}"
    reopened = link.reopened_at(context.view.as_at)
    return f"{link.source} was reopened on {reopened.date().isoformat()}" if reopened else None


def closed_ways(context: ReadContext, ids: Iterable[str]) -> list[str]:
    """The `via` of each edge at these nodes that a TicketLink made and that a walk must not follow."""
    closed = []
    for link in {link.id: link for each in ids for link in context.knowledge.under(each, TicketLink)}.values():
        if not _is_present(context, link):
            closed += [link.id, link.incident_via]
        elif lapse_of(context, link):
            # The edges of its incident stay: a revert does not change that the bug happened.
            closed.append(link.id)
    return closed


def _standing_reverts(commits: Commits, corpus: Corpus) -> Mapping[str, str]:
    """The hash of each reverted commit, with that of its revert. A revert that was itself reverted does not count."""
    corpus = corpus.below or corpus
    return corpus.derived("reverts", lambda: _standing(commits, corpus))


def _standing(commits: Commits, corpus: Corpus) -> dict[str, str]:
    known = corpus.shared("messages of reverts", dict[str, str])

    def messages(some: Sequence[Document]) -> Mapping[str, str]:
        if unread := [each.past.sha for each in some if each.past.sha not in known]:
            known.update(commits.messages(repo_of(some[0].id), unread))
        return known

    messages(candidates := _mentioning_reverts(corpus))
    lineage, reverted = Lineage(corpus.history), dict[str, str]()
    for revert in reversed(candidates):
        if revert.past.sha not in reverted:
            for sha in _undone(messages, lineage, revert):
                reverted.update(dict.fromkeys([sha, *lineage.brought_in(sha)], revert.past.sha))
    return reverted


def _mentioning_reverts(corpus: Corpus) -> list[Document]:
    """Oldest first. A merge's message only repeats what the commits in it say."""
    terms = count_terms("revert reverts reverted 回滚")
    found = {each.past.sha: each for term in terms for each in corpus.having(Partition.COMMIT, [term])}
    return [
        found[sha] for sha in sorted(found, key=corpus.history.order.__getitem__) if len(found[sha].past.parents) == 1
    ]


def _undone(messages: _Messages, lineage: Lineage, revert: Document) -> Iterator[str]:
    if _IN_PART.search(message := messages([revert])[revert.past.sha]):
        return
    hashes = (each for found in _STOCK.findall(message) for each in re.findall(_HASH, found.lower()))
    named = [sha for each in hashes if (sha := lineage.find(each))] or _by_title(messages, lineage, revert)
    for sha in named:
        touched = lineage.commit(sha).past.touched
        now = set(lineage.history.follow_all(touched, sha))
        # A squashed branch keeps the messages of reverts that came to nothing.
        if not touched or not now.isdisjoint(lineage.history.touched(revert)):
            yield sha


def _by_title(messages: _Messages, lineage: Lineage, revert: Document) -> list[str]:
    """After a rebase or a squash, the hash in the message leads nowhere. A pull request's revert may have none."""
    if not (quoted := _QUOTED.match(revert.name)):
        return []
    title, history = quoted[1], lineage.history
    for each in lineage.titled(title, before=revert.past.sha):
        if title in (each.name, _PULL_NUMBER.sub("", each.name)):
            return [each.past.sha]
    earlier = reversed(history.commits[: history.order[revert.past.sha]])
    merges = list(islice((each for each in earlier if len(each.past.parents) > 1), _MERGES_SEARCHED))
    found = messages(merges)
    return [each.past.sha for each in merges if title in found[each.past.sha].splitlines()[:3]][:1]


def _is_present(context: ReadContext, link: TicketLink) -> bool:
    as_at = context.view.as_at
    target = context.document(link.target)
    if target is None or not is_founded(context.knowledge, link, as_at):
        return False
    # A pull request is marked merged a moment after its commit is made.
    is_in_step = link.commit is not None and context.document(commit_id(link.repo, link.commit)) is not None
    if as_at and link.since and link.since > as_at:
        return is_in_step and context.view.steps[link.repo].commit_time <= as_at.timestamp()
    return is_in_step or link.commit is None


def _fixes(context: ReadContext, repo: str) -> _Fixes:
    context = context.as_indexed()  # An overlay has no commits.
    return context.knowledge.derived(
        context.code(repo), "fixes", lambda: _gather(context, repo), as_at=context.view.as_at
    )


def _gather(context: ReadContext, repo: str) -> _Fixes:
    commits: defaultdict[str, list[Document]] = defaultdict(list)
    lapses = {}
    for link in context.knowledge.under(keys.fixes_in(repo), TicketLink):
        if is_code_id(link.target) and _is_present(context, link):
            commit = context.code(repo).documents[link.target]
            if lapse := lapse_of(context, link):
                lapses[commit.past.sha] = lapse
            else:
                commits[link.source].append(commit)
    standing = {
        name: FixedTicket(record, corpus, corpus.documents[name], found)
        for corpus in context.knowledge.corpora.values()
        for name, found in commits.items()
        if name in corpus.documents and isinstance(record := context.knowledge.get(name), Tracked)
    }
    for commit in (each for found in commits.values() for each in found):
        lapses.pop(commit.past.sha, None)
    return _Fixes(standing, lapses | {sha: f"reverted by {by[:12]}" for sha, by in reverted(context, repo).items()})
