"""Keeps each repo's ties equal to what its head's history and the stored tickets imply, whichever came first."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from graph.govern.changes import Changes
from graph.govern.ticket_facts import commits_abroad, families_named, names_of
from graph.ids import code_timeline, commit_id, tie_id
from graph.retrieve import ticket_keys as keys
from graph.retrieve.corpus import Corpus
from graph.retrieve.lineage import Lineage
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.retrieve.terms import count_terms
from graph.tickets.naming import linked
from graph.tickets.references import duplicates_named_in, fixes_named_in
from graph.wire.records import Record, Ticket, Tie, Tracked
from ingest.tickets.bugs import stacks_in, surfaced_in
from ingest.tickets.directory import Directory
from ingest.tickets.fixing import Fixing, tie
from ingest.tickets.landings import Landing, find_landings
from ingest.tickets.messages import read_messages
from ingest.tickets.signs import Ground, signs_by_ticket


def prepare(reading: Reading, repo: str) -> None:
    """Reads what `relink` needs of a repo, which is slow the first time, before the ledger is locked."""
    read_messages(reading.store.commits, repo, _code(reading, repo))


def relink(changes: Changes, repos: Iterable[str]) -> None:
    rivals = {other for repo in sorted(repos) for other in _relink(changes, repo)}
    for repo in sorted(rivals):
        _relink(changes, repo)


def may_change_ties(before: Record | None, after: Tracked) -> bool:
    """Most deliveries bring only a comment that ties do not rest on."""
    return not isinstance(before, Tracked) or _grounds(before) != _grounds(after)


def _grounds(record: Tracked) -> tuple[object, ...]:
    ticket = record.delivery
    comments = [
        each
        for each in ticket.comments
        if fixes_named_in(each.text) or duplicates_named_in(each.text) or stacks_in(each.text)
    ]
    return record.status, record.scopes, comments, ticket.model_dump(exclude={"updated", "comments"})


def repos_concerned(changes: Changes, records: Iterable[Tracked]) -> set[str]:
    """The scopes whose ties may change with these tickets."""
    records, steps = list(records), changes.everything.view.steps
    own = {name.family for each in records for name in names_of(each.delivery) if name.family}
    named = {family for each in records for family in families_named(each.delivery)}
    found = {each.scopes[0] for each in records}
    for key in (*map(keys.refers_to, own), *map(keys.of_project, named)):
        found |= {each.scopes[0] for each in changes.under(key, Tracked)}
    found |= {each.repo for record in records for each in changes.under(record.id, Tie)}
    if others := steps.keys() - found:
        hashes = {sha for each in records for sha in commits_abroad(each.delivery)}
        found |= {repo for repo in others for family in own if _may_name(changes.everything, repo, family)}
        found |= changes.store.commits.repos_with(others, hashes) if hashes else set()
    return found


def _may_name(reading: Reading, repo: str, family: str) -> bool:
    """Whether a commit of the repo has the words that every reference to the family has."""
    terms = count_terms("bug" if family in ("tapd", "zentao") else family)
    return not terms or bool(reading.indexed(repo).having(Shelf.COMMIT, terms))


def _relink(changes: Changes, repo: str) -> set[str]:
    """Returns the other repos whose fixes of a reopened ticket may be superseded by this one's, or no longer."""
    wanted: dict[str, Tie] = {}
    for each in _ties(changes, repo):
        wanted.setdefault(each.id, each)
    altered = []
    for name in changes.ids_under(keys.ties_of(repo)):
        if name not in wanted and isinstance(old := changes.get(name), Tie) and old.is_live:
            altered.append(changes.update(old, status="superseded", status_reason="nothing supports it any more"))
    for name, new in wanted.items():
        stored = changes.get(name)
        if not stored or (stored.status != "retracted" and vars(stored) | {"scopes": []} != vars(new)):
            altered.append(changes.put(new))
    tickets = {each.source for each in altered if each.verb == "FIXED_BY"}
    return {each.repo for name in tickets for each in changes.under(name, Tie) if each.reopenings} - {repo}


def _ties(changes: Changes, repo: str) -> Iterator[Tie]:
    corpus, commits = _code(changes.everything, repo), changes.store.commits
    lineage, directory = Lineage(corpus.history), Directory(changes, repo)
    said = read_messages(commits, repo, corpus)
    ground = Ground(repo, lineage, said, directory, find_landings(lineage, said, directory))
    for landing in ground.landings.values():
        yield from _of_landing(repo, landing)
    pointing = (keys.FIXED_ABROAD, *map(keys.refers_to, directory.projects))
    foreign: list[Tracked] = [each for key in pointing for each in changes.under(key, Ticket)]
    codeless = {each.scopes[0] for each in foreign} - changes.everything.view.steps.keys()
    fixing = Fixing(ground, corpus, commits)
    for name, signs in sorted(signs_by_ticket(ground, foreign, codeless).items()):
        yield from fixing.ties(signs, _fixed_elsewhere(changes, name, repo)) if signs else ()
    for record in directory.own:
        if isinstance(record, Ticket):
            yield from _of_report(directory, corpus, record)


def _of_landing(repo: str, landing: Landing) -> Iterator[Tie]:
    pull, target, at = landing.pull, commit_id(repo, landing.sha), {"commit": landing.sha, "since": landing.time}
    yield tie(repo, "MERGED_AS", pull, target, landing.confidence, landing.basis, **at)
    rests_on = [tie_id("MERGED_AS", pull.id, target)]
    for sha in landing.commits:
        basis = "it came in with the merge"
        yield tie(repo, "INCLUDES", pull, commit_id(repo, sha), landing.confidence, basis, rests_on=rests_on, **at)


def _of_report(directory: Directory, corpus: Corpus, record: Ticket) -> Iterator[Tie]:
    ticket, repo = record.delivery, directory.scope
    for place in surfaced_in(corpus, ticket):
        yield tie(repo, "SURFACED_AT", record, place, "certain", "its traceback's innermost frame in this repo")
    recorded = [(linked(ticket, each), each.time) for each in ticket.links if each.verb == "duplicate_of"]
    comments = ticket.comments if ticket.state == "closed" else []
    written = [(named, each.created) for each in comments for named in duplicates_named_in(each.text)]
    for reference, time in recorded or written:
        other = directory.find(reference, written_in=record)
        if isinstance(other, Ticket) and other.id != record.id:
            basis = "the tracker recorded the link" if recorded else "a comment says so, and it was closed"
            since = time or ticket.closed
            yield tie(repo, "DUPLICATE_OF", record, other.id, "certain" if recorded else "possible", basis, since=since)


def _fixed_elsewhere(changes: Changes, ticket: str, repo: str) -> list[datetime]:
    fixes = (each for each in changes.under(ticket, Tie) if each.verb == "FIXED_BY" and each.is_live)
    return [each.since for each in fixes if each.repo != repo and each.since]


def _code(reading: Reading, repo: str) -> Corpus:
    return reading.indexed(repo) if repo in reading.view.steps else Corpus(code_timeline(repo))
