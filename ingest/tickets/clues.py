"""Collects the evidence that a repo's commits and pull requests fixed a ticket, or only mentioned it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from graph.govern.record_facts import commits_abroad
from graph.model.records import Confidence, PullRequest, Ticket, Tracked
from graph.model.ticket_history import closings
from graph.model.ticket_names import Reference, fixes_named_in, linked, references_of
from graph.snapshot.history import Lineage
from ingest.tickets.landings import CLOCK_SLACK, Landing, could_name, time_of
from ingest.tickets.mentions import MessageReferences, TicketResolver

_CLOSED_AFTER, _CLOSED_BEFORE = timedelta(hours=1), timedelta(minutes=5)


class Clue(NamedTuple):
    """One piece of evidence that links a ticket to a commit or pull request. Without a confidence it is a mention."""

    ticket: Tracked
    sha: str | None
    pull: Tracked | None
    confidence: Confidence | None
    basis: str
    time: datetime | None  # when it entered the history; None if it has not


@dataclass
class RepoHistory:
    """One repo's commits, their messages and its merged pull requests: all that links are derived from."""

    repo: str
    lineage: Lineage
    messages: Mapping[str, MessageReferences]
    resolver: TicketResolver
    landings: Mapping[str, Landing]

    @cached_property
    def landing_of(self) -> dict[str, Landing]:
        """The pull request that brought in each commit, by hash. If several did, it is the smallest."""
        by_size = sorted(self.landings.values(), key=lambda each: (-len(each.commits), each.pull.id))
        return {sha: each for each in by_size for sha in (*each.commits, each.sha)}

    def of_commit(self, ticket: Tracked, sha: str, confidence: Confidence | None, basis: str) -> Clue:
        told = (each.time for each in ticket.delivery.events if each.kind == "closed" and each.commit == sha)
        landing = self.landing_of.get(sha)
        time = next(told, None) or (landing.time if landing else time_of(self.lineage.commit(sha)))
        return Clue(ticket, sha, None, confidence, basis, time)

    def of_pull(self, ticket: Tracked, pull: Tracked, confidence: Confidence | None, basis: str) -> Clue:
        """A pull request that was closed without a merge fixed nothing, so it is only a mention."""
        landing, told = self.landings.get(pull.id), pull.delivery
        if not landing and told.state != "merged":
            return Clue(ticket, None, pull, None, basis, None)
        return Clue(ticket, None, pull, confidence, basis, landing.time if landing else told.merged or told.closed)

    def own_pull(self, reference: Reference, written_in: Tracked) -> Tracked | None:
        found = self.resolver.find(reference, written_in=written_in)
        return found if isinstance(found, PullRequest) and found.scopes == [self.repo] else None


def clues_by_ticket(history: RepoHistory, foreign: list[Tracked], codeless: set[str]) -> dict[str, list[Clue]]:
    """`foreign` are other scopes' tickets that may point here. `codeless` are the scopes that have no code."""
    tickets = {each.id: each for each in (*history.resolver.own, *foreign) if isinstance(each, Ticket)}
    found: defaultdict[str, list[Clue]] = defaultdict(list)
    recorded = (clue for each in tickets.values() for clue in _recorded(history, each, codeless))
    for clue in (*recorded, *_in_messages(history), *_in_pulls(history)):
        found[clue.ticket.id].append(clue)
    for name in {*found, *tickets}:
        ticket = tickets.get(name) or found[name][0].ticket
        found[name] += _closed_by_hand(history, ticket, found[name])
    return found


def _recorded(history: RepoHistory, record: Tracked, codeless: set[str]) -> Iterator[Clue]:
    ticket = record.delivery
    closing = [each.commit for each in ticket.events if each.kind == "closed"]
    named = [*closing, *ticket.commits]
    if record.scopes != [history.repo]:
        named = [each for each in commits_abroad(ticket) if each in closing or record.scopes[0] in codeless]
    for sha in filter(None, map(history.lineage.find, named)):
        yield history.of_commit(record, sha, "certain", "the tracker recorded that the commit closed it")
    for link in ticket.links:
        if link.verb in ("closed_by", "mentioned_by") and (pull := history.own_pull(linked(ticket, link), record)):
            confidence: Confidence | None = "certain" if link.verb == "closed_by" else None
            yield history.of_pull(record, pull, confidence, "the tracker recorded the link")


def _in_messages(history: RepoHistory) -> Iterator[Clue]:
    for sha, said in history.messages.items():
        commit = history.lineage.commit(sha)
        for reference in said.references:
            ticket = history.resolver.find(reference)
            if isinstance(ticket, Ticket) and (reference.family or could_name(commit, ticket)):
                yield history.of_commit(ticket, sha, *_meaning(reference, ticket, time_of(commit), "commit"))


def _in_pulls(history: RepoHistory) -> Iterator[Clue]:
    for record in history.resolver.own:
        if isinstance(record, PullRequest):
            pull = record.delivery
            for link in pull.links:
                ticket = history.resolver.find(linked(pull, link), written_in=record) if link.verb == "closes" else None
                if isinstance(ticket, Ticket):
                    yield history.of_pull(ticket, record, "certain", "the tracker recorded the link")
            for reference in references_of(pull):
                if isinstance(ticket := history.resolver.find(reference, written_in=record), Ticket):
                    yield history.of_pull(ticket, record, *_meaning(reference, ticket, pull.created, "pull request"))


def _meaning(
    reference: Reference, record: Tracked, written: datetime | None, what: str
) -> tuple[Confidence | None, str]:
    """The confidence that a reference means a fix, and why.

    Where a tracker has no closing keywords, people assign work to a ticket by putting its key in the title.
    """
    ticket = record.delivery
    if reference.closes:
        return "certain", f"the {what} says that it fixes it"
    if reference.in_title and (reference.is_keyed or ticket.tracker == "zentao"):
        ends = closings(ticket)
        if (not written or written - max(ends) <= CLOCK_SLACK) if ends else ticket.state == "closed":
            return "certain" if ticket.resolution == "fixed" else "possible", f"the {what}'s title has its key"
    return None, f"the {what} names it"


def _closed_by_hand(history: RepoHistory, record: Tracked, clues: list[Clue]) -> list[Clue]:
    """Possible fixes for each time that the ticket was closed with no fix on record."""
    found: list[Clue] = []
    reopened = None
    for event in record.delivery.events:
        if event.kind == "reopened":
            reopened = event.time
        elif event.kind == "closed" and (end := event.time):
            since = [each for each in clues if not (reopened and each.time and each.time < reopened)]
            if not any(each.confidence and (each.time or end) - end <= CLOCK_SLACK for each in since):
                found += [*_in_comments(history, record, reopened, end)] or _just_before(history, since, end)
    return found


def _in_comments(history: RepoHistory, record: Tracked, start: datetime | None, end: datetime) -> Iterator[Clue]:
    basis = "a comment says that this fixed it, and it was closed"
    for comment in record.delivery.comments:
        if comment.created and ((start and comment.created < start) or comment.created - end > CLOCK_SLACK):
            continue
        for named in fixes_named_in(comment.text):
            if isinstance(named, str):
                sha = history.lineage.find(named) if record.scopes == [history.repo] else None
                clue = history.of_commit(record, sha, "possible", basis) if sha else None
            else:
                pull = history.own_pull(named, record)
                clue = history.of_pull(record, pull, "possible", basis) if pull else None
            if clue and clue.time and clue.time - end <= CLOCK_SLACK:
                yield clue


def _just_before(history: RepoHistory, mentions: list[Clue], end: datetime) -> list[Clue]:
    """The commit that names a ticket may be only its test, so the whole pull request counts."""
    near = (each for each in mentions if each.time and -_CLOSED_BEFORE <= end - each.time <= _CLOSED_AFTER)
    basis = "it was closed within an hour of this change, which names it"
    return [
        history.of_pull(each.ticket, landing.pull, "possible", basis)
        if (landing := history.landing_of.get(each.sha or ""))
        else each._replace(confidence="possible", basis=basis)
        for each in near
    ]
