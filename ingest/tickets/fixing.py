"""Turns the clues about one ticket into links: what fixed it, since when, and which fix a reopening superseded."""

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
from ingest.tickets.bugs import changes_product, fix_facts, is_bug, surfaced_in
from ingest.tickets.clues import Clue, RepoHistory
from ingest.tickets.landings import CLOCK_SLACK, may_lack_commits

# Past this, a pull request is a release or a long-lived branch, and which commit is the fix cannot be told.
_MOST_FIX_COMMITS = 20
_LAST_ONLY = "this is its last commit, and whether it had others was not delivered"


class _Fix(NamedTuple):
    clue: Clue
    pull: Tracked | None
    commits: list[str]
    doubt: str = ""  # why the clue does not single out these commits


def ticket_link(
    repo: str, verb: TicketLinkVerb, source: Tracked, target: str, confidence: Confidence, basis: str, **more: Any
) -> TicketLink:
    fields = {"verb": verb, "source": source.id, "target": target, "confidence": confidence, "basis": basis}
    stated = {name: value for name, value in more.items() if value}
    return TicketLink.model_validate(
        {"form": "tie", "id": ticket_link_id(verb, source.id, target), "repo": repo} | fields | stated
    )


class FixLinker:
    def __init__(self, history: RepoHistory, corpus: Corpus, commits: Commits) -> None:
        self._history = history
        self._corpus = corpus
        self._commits = commits

    def links(self, clues: Sequence[Clue], fixed_elsewhere: Sequence[datetime]) -> Iterator[TicketLink]:
        """The ticket's links. Of two with the same ends, the better comes first.

        `fixed_elsewhere` holds the times at which other repos' fixes were merged.
        """
        record = clues[0].ticket
        fixing = sorted(
            (each for each in clues if _counts_as_fix(each)), key=lambda each: (each.confidence, each.sha is None)
        )
        named = {each.sha for each in fixing if each.sha}
        fixes = [self._fix(each, named) for each in fixing]
        times = [*fixed_elsewhere, *(each.time for each in fixing if each.time)]
        incidents = self._incidents(record.delivery, fixes)
        for fix in fixes:
            yield from self._of_fix(fix, _reopenings(record.delivery, fix.clue.time, times), incidents)
        linked = {*named, *(each.pull.id for each in fixes if each.pull), *(sha for x in fixes for sha in x.commits)}
        for clue in clues:
            if (clue.pull.id if clue.pull else clue.sha) not in linked:
                yield from self._mention(clue)

    def _fix(self, clue: Clue, named: set[str]) -> _Fix:
        history = self._history
        landing = history.landings.get(clue.pull.id) if clue.pull else history.landing_of.get(clue.sha or "")
        pull = clue.pull or (landing.pull if landing else None)
        if clue.sha and not history.lineage.is_merge(clue.sha):
            return _Fix(clue, pull, [clue.sha])
        brought = history.lineage.brought_in(clue.sha) if clue.sha else landing.commits if landing else []
        commits = [sha for sha in brought if not history.lineage.is_merge(sha)]
        if exact := [sha for sha in commits if sha in named]:
            return _Fix(clue, pull, exact)
        if is_bug(clue.ticket.delivery):
            commits = [sha for sha in commits if changes_product(history.lineage.commit(sha))] or commits
        if len(commits) == 1:
            return _Fix(
                clue, pull, commits, _LAST_ONLY if landing and may_lack_commits(history.lineage, landing) else ""
            )
        doubt = f"this is one of its {len(commits)} commits"
        return _Fix(clue, pull, commits if len(commits) <= _MOST_FIX_COMMITS else [], doubt)

    def _incidents(self, ticket: Delivery, fixes: list[_Fix]) -> set[str]:
        """The commits that count as incidents of the ticket. Each fix adds at most one that `index` missed."""
        lineage = self._history.lineage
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
        repo, clue, record = self._history.repo, fix.clue, fix.clue.ticket
        confidence = clue.confidence or "possible"
        common: dict[str, Any] = {"since": clue.time, "reopenings": reopenings}
        targets = [commit_id(repo, sha) for sha in fix.commits]
        through = []
        if fix.pull:
            landing = self._history.landings.get(fix.pull.id)
            placing = [ticket_link_id("MERGED_AS", fix.pull.id, commit_id(repo, landing.sha))] if landing else []
            rests_on = (
                [*placing, *(ticket_link_id("FIXED_BY", record.id, each) for each in targets[:1])] if clue.sha else []
            )
            at: dict[str, Any] = {"commit": landing and landing.sha, "commits": fix.commits, "rests_on": rests_on}
            yield ticket_link(repo, "FIXED_BY", record, fix.pull.id, confidence, clue.basis, **at, **common)
            if clue.pull:
                through = [fix.pull.id, ticket_link_id("FIXED_BY", record.id, fix.pull.id), *placing]
                confidence = max(confidence, landing.confidence) if landing else confidence
        for sha, target in zip(fix.commits, targets, strict=True):
            at = {"commit": sha, "commits": [sha], "rests_on": through}
            at |= self._incident(record.delivery, sha) if sha in incidents else {}
            basis = f"{clue.basis}; {fix.doubt}" if fix.doubt else clue.basis
            yield ticket_link(
                repo, "FIXED_BY", record, target, "possible" if fix.doubt else confidence, basis, **at, **common
            )

    def _incident(self, ticket: Delivery, sha: str) -> dict[str, Any]:
        lineage = self._history.lineage
        is_known = sha in lineage.history.incidents
        facts = {} if is_known else fix_facts(self._commits, self._corpus, lineage.commit(sha))._asdict()
        return {
            "incident": incident_id(self._history.repo, sha),
            "surfaced_at": surfaced_in(self._corpus, ticket),
            **facts,
        }

    def _mention(self, clue: Clue) -> Iterator[TicketLink]:
        repo = self._history.repo
        if clue.pull:
            since = clue.pull.delivery.created
            yield ticket_link(repo, "MENTIONED_BY", clue.ticket, clue.pull.id, "certain", clue.basis, since=since)
        elif clue.sha and not (self._history.lineage.is_merge(clue.sha) and clue.sha in self._history.landing_of):
            # A merge's message only repeats what its pull request says.
            target = commit_id(repo, clue.sha)
            yield ticket_link(repo, "MENTIONED_BY", clue.ticket, target, "certain", clue.basis, commit=clue.sha)


def _counts_as_fix(clue: Clue) -> bool:
    """A ticket that was turned down has no fix, except for an attempt after which it was reopened."""
    ticket = clue.ticket.delivery
    if clue.confidence is None or ticket.resolution in (None, "fixed"):
        return clue.confidence is not None
    return bool(_reopenings(ticket, clue.time, []))


def _reopenings(
    ticket: Delivery, landed: datetime | None, fixes: Sequence[datetime]
) -> list[tuple[datetime, datetime | None]]:
    """The periods in which a reopening supersedes the fix.

    The fix counts again once its ticket is closed with no further fix, and is not turned down.
    """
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
