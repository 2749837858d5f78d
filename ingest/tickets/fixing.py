"""From the signs of one ticket to its ties: what fixed it, since when, and which fix a reopening superseded."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from graph.model.ids import commit_id, incident_id, ticket_link_id
from graph.model.records import Confidence, TicketLink, TicketLinkVerb, Tracked
from graph.model.ticket import Delivery
from graph.model.ticket_history import closings
from graph.snapshot.corpus import Corpus
from graph.store.commits import Commits
from graph.text.terms import count_terms
from ingest.tickets.bugs import changes_product, is_bug, repair_by, surfaced_in
from ingest.tickets.landings import CLOCK_SLACK, may_lack_commits
from ingest.tickets.signs import Ground, Sign

# Past this, a pull request is a release or a long-lived branch, and which commit is the fix cannot be told.
_MOST_FIX_COMMITS = 20
_LAST_ONLY = "this is its last commit, and whether it had others was not delivered"


class _Fix(NamedTuple):
    sign: Sign
    pull: Tracked | None
    commits: list[str]
    doubt: str = ""  # why the sign does not single out these commits


def tie(
    repo: str, verb: TicketLinkVerb, source: Tracked, target: str, confidence: Confidence, basis: str, **more: Any
) -> TicketLink:
    fields = {"verb": verb, "source": source.id, "target": target, "confidence": confidence, "basis": basis}
    stated = {name: value for name, value in more.items() if value}
    return TicketLink.model_validate(
        {"form": "tie", "id": ticket_link_id(verb, source.id, target), "repo": repo} | fields | stated
    )


class Fixing:
    def __init__(self, ground: Ground, corpus: Corpus, commits: Commits) -> None:
        self._ground = ground
        self._corpus = corpus
        self._commits = commits

    def ties(self, signs: Sequence[Sign], fixed_elsewhere: Sequence[datetime]) -> Iterator[TicketLink]:
        """Of two with the same ends, the better comes first. `fixed_elsewhere` is when other repos' fixes landed."""
        record = signs[0].ticket
        fixing = sorted((each for each in signs if _counts(each)), key=lambda each: (each.confidence, each.sha is None))
        named = {each.sha for each in fixing if each.sha}
        fixes = [self._fix(each, named) for each in fixing]
        times = [*fixed_elsewhere, *(each.time for each in fixing if each.time)]
        incidents = self._incidents(record.delivery, fixes)
        for fix in fixes:
            yield from self._of_fix(fix, _reopenings(record.delivery, fix.sign.time, times), incidents)
        tied = {*named, *(each.pull.id for each in fixes if each.pull), *(sha for x in fixes for sha in x.commits)}
        for sign in signs:
            if (sign.pull.id if sign.pull else sign.sha) not in tied:
                yield from self._mention(sign)

    def _fix(self, sign: Sign, named: set[str]) -> _Fix:
        ground = self._ground
        landing = ground.landings.get(sign.pull.id) if sign.pull else ground.landing_of.get(sign.sha or "")
        pull = sign.pull or (landing.pull if landing else None)
        if sign.sha and not ground.lineage.is_merge(sign.sha):
            return _Fix(sign, pull, [sign.sha])
        brought = ground.lineage.brought_in(sign.sha) if sign.sha else landing.commits if landing else []
        commits = [sha for sha in brought if not ground.lineage.is_merge(sha)]
        if exact := [sha for sha in commits if sha in named]:
            return _Fix(sign, pull, exact)
        if is_bug(sign.ticket.delivery):
            commits = [sha for sha in commits if changes_product(ground.lineage.commit(sha))] or commits
        if len(commits) == 1:
            return _Fix(
                sign, pull, commits, _LAST_ONLY if landing and may_lack_commits(ground.lineage, landing) else ""
            )
        doubt = f"this is one of its {len(commits)} commits"
        return _Fix(sign, pull, commits if len(commits) <= _MOST_FIX_COMMITS else [], doubt)

    def _incidents(self, ticket: Delivery, fixes: list[_Fix]) -> set[str]:
        """The commits that are the ticket's incidents. One that the index missed is added for each fix at most."""
        lineage = self._ground.lineage
        found = {sha for fix in fixes for sha in fix.commits if sha in lineage.history.incidents}
        if is_bug(ticket) and (ticket.state == "closed" or closings(ticket)):
            words = count_terms(ticket.title or "").keys()
            for fix in fixes:
                commits = [each for each in map(lineage.commit, fix.commits) if changes_product(each)]
                if commits and found.isdisjoint(fix.commits):
                    found.add(max(commits, key=lambda each: len(words & count_terms(each.name).keys())).past.sha)
        return found

    def _of_fix(
        self, fix: _Fix, reopenings: list[tuple[datetime, datetime | None]], incidents: set[str]
    ) -> Iterator[TicketLink]:
        repo, sign, record = self._ground.repo, fix.sign, fix.sign.ticket
        confidence = sign.confidence or "possible"
        common: dict[str, Any] = {"since": sign.time, "reopenings": reopenings}
        targets = [commit_id(repo, sha) for sha in fix.commits]
        through = []
        if fix.pull:
            landing = self._ground.landings.get(fix.pull.id)
            placing = [ticket_link_id("MERGED_AS", fix.pull.id, commit_id(repo, landing.sha))] if landing else []
            rests_on = (
                [*placing, *(ticket_link_id("FIXED_BY", record.id, each) for each in targets[:1])] if sign.sha else []
            )
            at: dict[str, Any] = {"commit": landing and landing.sha, "commits": fix.commits, "rests_on": rests_on}
            yield tie(repo, "FIXED_BY", record, fix.pull.id, confidence, sign.basis, **at, **common)
            if sign.pull:
                through = [fix.pull.id, ticket_link_id("FIXED_BY", record.id, fix.pull.id), *placing]
                confidence = max(confidence, landing.confidence) if landing else confidence
        for sha, target in zip(fix.commits, targets, strict=True):
            at = {"commit": sha, "commits": [sha], "rests_on": through}
            at |= self._incident(record.delivery, sha) if sha in incidents else {}
            basis = f"{sign.basis}; {fix.doubt}" if fix.doubt else sign.basis
            yield tie(repo, "FIXED_BY", record, target, "possible" if fix.doubt else confidence, basis, **at, **common)

    def _incident(self, ticket: Delivery, sha: str) -> dict[str, Any]:
        lineage = self._ground.lineage
        is_known = sha in lineage.history.incidents
        repair = {} if is_known else repair_by(self._commits, self._corpus, lineage.commit(sha))._asdict()
        return {
            "incident": incident_id(self._ground.repo, sha),
            "surfaced_at": surfaced_in(self._corpus, ticket),
            **repair,
        }

    def _mention(self, sign: Sign) -> Iterator[TicketLink]:
        repo = self._ground.repo
        if sign.pull:
            since = sign.pull.delivery.created
            yield tie(repo, "MENTIONED_BY", sign.ticket, sign.pull.id, "certain", sign.basis, since=since)
        elif sign.sha and not (self._ground.lineage.is_merge(sign.sha) and sign.sha in self._ground.landing_of):
            # A merge's message only repeats what its pull request says.
            target = commit_id(repo, sign.sha)
            yield tie(repo, "MENTIONED_BY", sign.ticket, target, "certain", sign.basis, commit=sign.sha)


def _counts(sign: Sign) -> bool:
    """Nothing fixed a ticket that was turned down, though something was once thought to if it was reopened since."""
    ticket = sign.ticket.delivery
    if sign.confidence is None or ticket.resolution in (None, "fixed"):
        return sign.confidence is not None
    return bool(_reopenings(ticket, sign.time, []))


def _reopenings(
    ticket: Delivery, landed: datetime | None, fixes: Sequence[datetime]
) -> list[tuple[datetime, datetime | None]]:
    """A fix counts again if its ticket was closed once more with no further fix, and not turned down."""
    starts = [each.time for each in ticket.events if each.kind == "reopened" and each.time]
    found: list[tuple[datetime, datetime | None]] = []
    for start in sorted({each for each in starts if landed and each > landed}):
        ends = [each for each in closings(ticket) if each >= start]
        end = min(ends, default=None)
        is_refused = len(set(ends)) == 1 and ticket.resolution in ("declined", "duplicate")
        if end is None or is_refused or any(start <= each and each - end <= CLOCK_SLACK for each in fixes):
            return [*found, (start, None)]
        found.append((start, end))
    return found
