"""Tickets and pull requests by the commits that they are tied to, and whether a fix still stands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from graph.ids import commit_id, is_code_id, repo_of
from graph.retrieve import ticket_keys as keys
from graph.retrieve.corpus import Corpus
from graph.retrieve.documents import Document
from graph.retrieve.reading import Reading
from graph.retrieve.reverts import standing_reverts
from graph.retrieve.ticket_incidents import is_founded
from graph.wire.records import PullRequest, Tie, Tracked
from graph.wire.tickets import Delivery


class FixedTicket(NamedTuple):
    record: Tracked
    corpus: Corpus  # of knowledge, which scores `document` on the shelf of tickets
    document: Document
    commits: list[Document]  # in the repo's corpus


class _Fixes(NamedTuple):
    standing: dict[str, FixedTicket]
    superseded: dict[str, str]


def tickets_of(reading: Reading, entity_id: str) -> list[Tracked]:
    """For a commit or an incident: the tickets that it fixed, then its pull requests, certain ones first.

    They stay listed when the fix is superseded; `superseded` tells.
    """
    if not (document := reading.document(entity_id)) or not document.past.sha:
        return []
    ties = ties_of(reading, commit_id(repo_of(entity_id), document.past.sha))
    records = map(reading.knowledge.get, dict.fromkeys(each.source for each in ties if each.verb != "MENTIONED_BY"))
    return sorted((each for each in records if isinstance(each, Tracked)), key=lambda x: isinstance(x, PullRequest))


def fixes_of(reading: Reading, ticket_id: str) -> list[str]:
    """The ids of the commits that stand as a ticket's fix, or that a pull request brought in."""
    ties = (each for each in ties_of(reading, ticket_id) if each.verb in ("FIXED_BY", "INCLUDES"))
    return [each.target for each in ties if is_code_id(each.target) and not lapse_of(reading, each)]


def text_of(reading: Reading, record: Tracked) -> Delivery:
    """As it read at the time that was asked about, as far as its deliveries tell."""
    return (reading.view.as_at and record.dossier.at(reading.view.as_at)) or record.delivery


def surfaced_at(reading: Reading, entity_id: str) -> list[str]:
    """For an incident or a ticket: the present symbols or files where a reported traceback ends."""
    tickets = [each.id for each in tickets_of(reading, entity_id)] if is_code_id(entity_id) else [entity_id]
    ties = [tie for each in tickets for tie in ties_of(reading, each)]
    places = [each.target for each in ties if each.verb == "SURFACED_AT"]
    places += [place for each in ties if entity_id in (each.incident, each.source) for place in each.surfaced_at]
    return [each for each in dict.fromkeys(places) if reading.document(each)]


def reverted(reading: Reading, repo: str) -> Mapping[str, str]:
    """The hash of each commit of the Step that stands reverted, with that of its revert. Cached."""
    return standing_reverts(reading.store.commits, reading.code(repo))


def superseded(reading: Reading, repo: str) -> Mapping[str, str]:
    """By hash, why a commit no longer stands as a fix: "reverted by …", or all its tickets were reopened. Cached."""
    return _fixes(reading, repo).superseded


def fixed_tickets(reading: Reading, repo: str) -> Mapping[str, FixedTicket]:
    """By id, each ticket of any scope with the commits of the repo's Step that stand as its fix. Cached."""
    return _fixes(reading, repo).standing


def ties_of(reading: Reading, entity_id: str) -> list[Tie]:
    """From or to a ticket, a pull request or a commit, certain ones first. Lapsed fixes too."""
    ties = (each for each in reading.knowledge.under(entity_id, Tie) if entity_id in (each.source, each.target))
    present = (each for each in ties if _is_present(reading, each))
    return sorted(present, key=lambda each: (each.confidence, each.verb, each.source, each.target))


def lapse_of(reading: Reading, tie: Tie) -> str | None:
    """Why a fix no longer stands."""
    if tie.verb != "FIXED_BY":
        return None
    undone = reverted(reading, tie.repo) if tie.commits and tie.repo in reading.view.steps else {}
    if undone and all(sha in undone for sha in tie.commits):
        return f"reverted by {undone[tie.commits[0]][:12]}"
    reopened = tie.reopened_at(reading.view.as_at)
    return f"{tie.source} was reopened on {reopened.date().isoformat()}" if reopened else None


def closed_ways(reading: Reading, ids: Iterable[str]) -> list[str]:
    """The `via` of each edge at these nodes that a tie made, and that a walk must not take."""
    closed = []
    for tie in {tie.id: tie for each in ids for tie in reading.knowledge.under(each, Tie)}.values():
        if not _is_present(reading, tie):
            closed += [tie.id, tie.incident_via]
        elif lapse_of(reading, tie):
            # Its incident tells what happened once, which no revert undoes.
            closed.append(tie.id)
    return closed


def _is_present(reading: Reading, tie: Tie) -> bool:
    as_at = reading.view.as_at
    target = reading.document(tie.target)
    if target is None or not is_founded(reading.knowledge, tie, as_at):
        return False
    # A pull request is marked merged a moment after its commit is made.
    is_in_step = tie.commit is not None and reading.document(commit_id(tie.repo, tie.commit)) is not None
    if as_at and tie.since and tie.since > as_at:
        return is_in_step and reading.view.steps[tie.repo].commit_time <= as_at.timestamp()
    return is_in_step or tie.commit is None


def _fixes(reading: Reading, repo: str) -> _Fixes:
    return reading.knowledge.derived(
        reading.code(repo), "fixes", lambda: _gather(reading, repo), as_at=reading.view.as_at
    )


def _gather(reading: Reading, repo: str) -> _Fixes:
    commits: defaultdict[str, list[Document]] = defaultdict(list)
    lapses = {}
    for tie in reading.knowledge.under(keys.fixes_in(repo), Tie):
        if is_code_id(tie.target) and _is_present(reading, tie):
            commit = reading.code(repo).documents[tie.target]
            if lapse := lapse_of(reading, tie):
                lapses[commit.past.sha] = lapse
            else:
                commits[tie.source].append(commit)
    standing = {
        name: FixedTicket(record, corpus, corpus.documents[name], found)
        for corpus in reading.knowledge.corpora.values()
        for name, found in commits.items()
        if name in corpus.documents and isinstance(record := reading.knowledge.get(name), Tracked)
    }
    for commit in (each for found in commits.values() for each in found):
        lapses.pop(commit.past.sha, None)
    return _Fixes(standing, lapses | {sha: f"reverted by {by[:12]}" for sha, by in reverted(reading, repo).items()})
