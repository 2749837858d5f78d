"""Keeps each repo's links from tickets to commits equal to what its history and the stored tickets imply."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from graph.govern.changes import Changes
from graph.govern.record_facts import commits_abroad, families_named, names_of
from graph.model.ids import code_timeline, commit_id, ticket_link_id
from graph.model.index import Plan, PlanRequest
from graph.model.records import Record, Ticket, TicketLink, Tracked
from graph.model.ticket_names import duplicates_named_in, fixes_named_in, linked
from graph.query import ticket_keys as keys
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Partition
from graph.snapshot.history import Lineage
from graph.text.terms import count_terms
from ingest.tickets.bugs import stacks_in, surfaced_in
from ingest.tickets.fixing import Fixing, tie
from ingest.tickets.landings import Landing, find_landings
from ingest.tickets.mentions import Directory, read_messages
from ingest.tickets.signs import Ground, signs_by_ticket


def prepare(context: ReadContext, repo: str) -> None:
    """Reads what `relink` needs of a repo, which is slow the first time, before the ledger is locked."""
    read_messages(context.store.commits, repo, _code(context, repo))


def relink(changes: Changes, repos: Iterable[str]) -> None:
    rivals = {other for repo in sorted(repos) for other in _relink(changes, repo)}
    for repo in sorted(rivals):
        _relink(changes, repo)


def may_change_links(before: Record | None, after: Tracked) -> bool:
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
    found |= {each.repo for record in records for each in changes.under(record.id, TicketLink)}
    if others := steps.keys() - found:
        hashes = {sha for each in records for sha in commits_abroad(each.delivery)}
        found |= {repo for repo in others for family in own if _may_name(changes.everything, repo, family)}
        found |= changes.store.commits.repos_with(others, hashes) if hashes else set()
    return found


def _may_name(context: ReadContext, repo: str, family: str) -> bool:
    """Whether a commit of the repo has the words that every reference to the family has."""
    terms = count_terms("bug" if family in ("tapd", "zentao") else family)
    return not terms or bool(context.indexed(repo).having(Partition.COMMIT, terms))


def _relink(changes: Changes, repo: str) -> set[str]:
    """Returns the other repos whose fixes of a reopened ticket may be superseded by this one's, or no longer."""
    wanted: dict[str, TicketLink] = {}
    for each in _ties(changes, repo):
        wanted.setdefault(each.id, each)
    altered = []
    for name in changes.ids_under(keys.links_of_ticket(repo)):
        if name not in wanted and isinstance(old := changes.get(name), TicketLink) and old.is_live:
            altered.append(changes.update(old, status="superseded", status_reason="nothing supports it any more"))
    for name, new in wanted.items():
        stored = changes.get(name)
        if not stored or (stored.status != "retracted" and vars(stored) | {"scopes": []} != vars(new)):
            altered.append(changes.put(new))
    tickets = {each.source for each in altered if each.verb == "FIXED_BY"}
    return {each.repo for name in tickets for each in changes.under(name, TicketLink) if each.reopenings} - {repo}


def _ties(changes: Changes, repo: str) -> Iterator[TicketLink]:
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


def _of_landing(repo: str, landing: Landing) -> Iterator[TicketLink]:
    pull, target, at = landing.pull, commit_id(repo, landing.sha), {"commit": landing.sha, "since": landing.time}
    yield tie(repo, "MERGED_AS", pull, target, landing.confidence, landing.basis, **at)
    rests_on = [ticket_link_id("MERGED_AS", pull.id, target)]
    for sha in landing.commits:
        basis = "it came in with the merge"
        yield tie(repo, "INCLUDES", pull, commit_id(repo, sha), landing.confidence, basis, rests_on=rests_on, **at)


def _of_report(directory: Directory, corpus: Corpus, record: Ticket) -> Iterator[TicketLink]:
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
    fixes = (each for each in changes.under(ticket, TicketLink) if each.verb == "FIXED_BY" and each.is_live)
    return [each.since for each in fixes if each.repo != repo and each.since]


def _code(context: ReadContext, repo: str) -> Corpus:
    return context.indexed(repo) if repo in context.view.steps else Corpus(code_timeline(repo))


def with_ticket_fixes(plan: Plan, request: PlanRequest, context: ReadContext) -> Plan:
    ties = context.knowledge.under(keys.incidents_in(request.repo), TicketLink)
    if not (fixes := {tie.commit for tie in ties if tie.commit and tie.is_live}):
        return plan
    plan.ticket_fixes = sorted(fixes.intersection(request.commits))
    stored = context.store.commits.records(request.repo, set(plan.ticket_fixes) - set(plan.outdated_commits))
    plan.outdated_commits += [each.sha for each in stored if not (each.is_traced or each.partial)]
    return plan
