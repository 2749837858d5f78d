"""The signs that one repo's commits and pull requests fixed a ticket, or only spoke of it."""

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
from ingest.tickets.mentions import Directory, Said

_CLOSED_AFTER, _CLOSED_BEFORE = timedelta(hours=1), timedelta(minutes=5)


class Sign(NamedTuple):
    """Of a commit or of a pull request. Without a confidence it is a mention."""

    ticket: Tracked
    sha: str | None
    pull: Tracked | None
    confidence: Confidence | None
    basis: str
    time: datetime | None  # when it entered the history; None if it has not


@dataclass
class Ground:
    """What one repo's links are found in."""

    repo: str
    lineage: Lineage
    said: Mapping[str, Said]
    directory: Directory
    landings: Mapping[str, Landing]

    @cached_property
    def landing_of(self) -> dict[str, Landing]:
        """By hash. Where one branch was merged into another and that into a third, the smaller pull request."""
        by_size = sorted(self.landings.values(), key=lambda each: (-len(each.commits), each.pull.id))
        return {sha: each for each in by_size for sha in (*each.commits, each.sha)}

    def of_commit(self, ticket: Tracked, sha: str, confidence: Confidence | None, basis: str) -> Sign:
        told = (each.time for each in ticket.delivery.events if each.kind == "closed" and each.commit == sha)
        landing = self.landing_of.get(sha)
        time = next(told, None) or (landing.time if landing else time_of(self.lineage.commit(sha)))
        return Sign(ticket, sha, None, confidence, basis, time)

    def of_pull(self, ticket: Tracked, pull: Tracked, confidence: Confidence | None, basis: str) -> Sign:
        """One that was closed without a merge fixed nothing."""
        landing, told = self.landings.get(pull.id), pull.delivery
        if not landing and told.state != "merged":
            return Sign(ticket, None, pull, None, basis, None)
        return Sign(ticket, None, pull, confidence, basis, landing.time if landing else told.merged or told.closed)

    def own_pull(self, reference: Reference, written_in: Tracked) -> Tracked | None:
        found = self.directory.find(reference, written_in=written_in)
        return found if isinstance(found, PullRequest) and found.scopes == [self.repo] else None


def signs_by_ticket(ground: Ground, foreign: list[Tracked], codeless: set[str]) -> dict[str, list[Sign]]:
    """`foreign` are other scopes' tickets that may point here, and `codeless` the scopes that have no code."""
    tickets = {each.id: each for each in (*ground.directory.own, *foreign) if isinstance(each, Ticket)}
    found: defaultdict[str, list[Sign]] = defaultdict(list)
    recorded = (sign for each in tickets.values() for sign in _recorded(ground, each, codeless))
    for sign in (*recorded, *_in_messages(ground), *_in_pulls(ground)):
        found[sign.ticket.id].append(sign)
    for name in {*found, *tickets}:
        ticket = tickets.get(name) or found[name][0].ticket
        found[name] += _closed_by_hand(ground, ticket, found[name])
    return found


def _recorded(ground: Ground, record: Tracked, codeless: set[str]) -> Iterator[Sign]:
    ticket = record.delivery
    closing = [each.commit for each in ticket.events if each.kind == "closed"]
    named = [*closing, *ticket.commits]
    if record.scopes != [ground.repo]:
        named = [each for each in commits_abroad(ticket) if each in closing or record.scopes[0] in codeless]
    for sha in filter(None, map(ground.lineage.find, named)):
        yield ground.of_commit(record, sha, "certain", "the tracker recorded that the commit closed it")
    for link in ticket.links:
        if link.verb in ("closed_by", "mentioned_by") and (pull := ground.own_pull(linked(ticket, link), record)):
            confidence: Confidence | None = "certain" if link.verb == "closed_by" else None
            yield ground.of_pull(record, pull, confidence, "the tracker recorded the link")


def _in_messages(ground: Ground) -> Iterator[Sign]:
    for sha, said in ground.said.items():
        commit = ground.lineage.commit(sha)
        for reference in said.references:
            ticket = ground.directory.find(reference)
            if isinstance(ticket, Ticket) and (reference.family or could_name(commit, ticket)):
                yield ground.of_commit(ticket, sha, *_meaning(reference, ticket, time_of(commit), "commit"))


def _in_pulls(ground: Ground) -> Iterator[Sign]:
    for record in ground.directory.own:
        if isinstance(record, PullRequest):
            pull = record.delivery
            for link in pull.links:
                ticket = ground.directory.find(linked(pull, link), written_in=record) if link.verb == "closes" else None
                if isinstance(ticket, Ticket):
                    yield ground.of_pull(ticket, record, "certain", "the tracker recorded the link")
            for reference in references_of(pull):
                if isinstance(ticket := ground.directory.find(reference, written_in=record), Ticket):
                    yield ground.of_pull(ticket, record, *_meaning(reference, ticket, pull.created, "pull request"))


def _meaning(
    reference: Reference, record: Tracked, written: datetime | None, what: str
) -> tuple[Confidence | None, str]:
    """Where trackers have no closing keywords, a key in the title is how work is put down to a ticket."""
    ticket = record.delivery
    if reference.closes:
        return "certain", f"the {what} says that it fixes it"
    if reference.in_title and (reference.is_keyed or ticket.tracker == "zentao"):
        ends = closings(ticket)
        if (not written or written - max(ends) <= CLOCK_SLACK) if ends else ticket.state == "closed":
            return "certain" if ticket.resolution == "fixed" else "possible", f"the {what}'s title has its key"
    return None, f"the {what} names it"


def _closed_by_hand(ground: Ground, record: Tracked, signs: list[Sign]) -> list[Sign]:
    """For each time that it was closed with no fix on record."""
    found: list[Sign] = []
    reopened = None
    for event in record.delivery.events:
        if event.kind == "reopened":
            reopened = event.time
        elif event.kind == "closed" and (end := event.time):
            since = [each for each in signs if not (reopened and each.time and each.time < reopened)]
            if not any(each.confidence and (each.time or end) - end <= CLOCK_SLACK for each in since):
                found += [*_in_comments(ground, record, reopened, end)] or _just_before(ground, since, end)
    return found


def _in_comments(ground: Ground, record: Tracked, start: datetime | None, end: datetime) -> Iterator[Sign]:
    basis = "a comment says that this fixed it, and it was closed"
    for comment in record.delivery.comments:
        if comment.created and ((start and comment.created < start) or comment.created - end > CLOCK_SLACK):
            continue
        for named in fixes_named_in(comment.text):
            if isinstance(named, str):
                sha = ground.lineage.find(named) if record.scopes == [ground.repo] else None
                sign = ground.of_commit(record, sha, "possible", basis) if sha else None
            else:
                pull = ground.own_pull(named, record)
                sign = ground.of_pull(record, pull, "possible", basis) if pull else None
            if sign and sign.time and sign.time - end <= CLOCK_SLACK:
                yield sign


def _just_before(ground: Ground, mentions: list[Sign], end: datetime) -> list[Sign]:
    """The commit that names a ticket may be only its test, so the whole pull request counts."""
    near = (each for each in mentions if each.time and -_CLOSED_BEFORE <= end - each.time <= _CLOSED_AFTER)
    basis = "it was closed within an hour of this change, which names it"
    return [
        ground.of_pull(each.ticket, landing.pull, "possible", basis)
        if (landing := ground.landing_of.get(each.sha or ""))
        else each._replace(confidence="possible", basis=basis)
        for each in near
    ]
