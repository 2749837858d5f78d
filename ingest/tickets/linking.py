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
from ingest.tickets.clues import RepoHistory, clues_by_ticket
from ingest.tickets.fixing import FixLinker, ticket_link
from ingest.tickets.landings import Landing, find_landings
from ingest.tickets.mentions import TicketResolver, read_messages


def prepare(context: ReadContext, repo: str) -> None:
    """Reads what `relink` needs of a repo, which is slow the first time, before the ledger is locked."""
    read_messages(context.store.commits, repo, _code(context, repo))


def relink(changes: Changes, repos: Iterable[str]) -> None:
    rivals = {other for repo in sorted(repos) for other in _relink(changes, repo)}
    for repo in sorted(rivals):
        _relink(changes, repo)


def may_change_links(before: Record | None, after: Tracked) -> bool:
    """Most deliveries only add a comment, on which no link depends."""
    return not isinstance(before, Tracked) or _link_inputs(before) != _link_inputs(after)


def _link_inputs(record: Tracked) -> tuple[object, ...]:
    ticket = record.delivery
    comments = [
        each
        for each in ticket.comments
        if fixes_named_in(each.text) or duplicates_named_in(each.text) or stacks_in(each.text)
    ]
    return record.status, record.scopes, comments, ticket.model_dump(exclude={"updated", "comments"})


def repos_concerned(changes: Changes, records: Iterable[Tracked]) -> set[str]:
    """The scopes whose links may change with these tickets."""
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
    """Updates one repo's links, and returns the other repos to relink.

    Those have fixes for the same reopened ticket, and a fix in this repo decides whether theirs are superseded.
    """
    wanted: dict[str, TicketLink] = {}
    for each in _wanted_links(changes, repo):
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


def _wanted_links(changes: Changes, repo: str) -> Iterator[TicketLink]:
    corpus, commits = _code(changes.everything, repo), changes.store.commits
    lineage, resolver = Lineage(corpus.history), TicketResolver(changes, repo)
    messages = read_messages(commits, repo, corpus)
    history = RepoHistory(repo, lineage, messages, resolver, find_landings(lineage, messages, resolver))
    for landing in history.landings.values():
        yield from _of_landing(repo, landing)
    pointing = (keys.FIXED_ABROAD, *map(keys.refers_to, resolver.projects))
    foreign: list[Tracked] = [each for key in pointing for each in changes.under(key, Ticket)]
    codeless = {each.scopes[0] for each in foreign} - changes.everything.view.steps.keys()
    linker = FixLinker(history, corpus, commits)
    for name, clues in sorted(clues_by_ticket(history, foreign, codeless).items()):
        yield from linker.links(clues, _fixed_elsewhere(changes, name, repo)) if clues else ()
    for record in resolver.own:
        if isinstance(record, Ticket):
            yield from _of_report(resolver, corpus, record)


def _of_landing(repo: str, landing: Landing) -> Iterator[TicketLink]:
    pull, target, at = landing.pull, commit_id(repo, landing.sha), {"commit": landing.sha, "since": landing.time}
    yield ticket_link(repo, "MERGED_AS", pull, target, landing.confidence, landing.basis, **at)
    rests_on = [ticket_link_id("MERGED_AS", pull.id, target)]
    for sha in landing.commits:
        basis = "it came in with the merge"
        yield ticket_link(
            repo, "INCLUDES", pull, commit_id(repo, sha), landing.confidence, basis, rests_on=rests_on, **at
        )


def _of_report(resolver: TicketResolver, corpus: Corpus, record: Ticket) -> Iterator[TicketLink]:
    ticket, repo = record.delivery, resolver.scope
    for place in surfaced_in(corpus, ticket):
        yield ticket_link(repo, "SURFACED_AT", record, place, "certain", "its traceback's innermost frame in this repo")
    recorded = [(linked(ticket, each), each.time) for each in ticket.links if each.verb == "duplicate_of"]
    comments = ticket.comments if ticket.state == "closed" else []
    written = [(named, each.created) for each in comments for named in duplicates_named_in(each.text)]
    for reference, time in recorded or written:
        other = resolver.find(reference, written_in=record)
        if isinstance(other, Ticket) and other.id != record.id:
            basis = "the tracker recorded the link" if recorded else "a comment says so, and it was closed"
            since = time or ticket.closed
            yield ticket_link(
                repo, "DUPLICATE_OF", record, other.id, "certain" if recorded else "possible", basis, since=since
            )


def _fixed_elsewhere(changes: Changes, ticket: str, repo: str) -> list[datetime]:
    fixes = (each for each in changes.under(ticket, TicketLink) if each.verb == "FIXED_BY" and each.is_live)
    return [each.since for each in fixes if each.repo != repo and each.since]


def _code(context: ReadContext, repo: str) -> Corpus:
    return context.indexed(repo) if repo in context.view.steps else Corpus(code_timeline(repo))


def with_ticket_fixes(plan: Plan, request: PlanRequest, context: ReadContext) -> Plan:
    """Adds to the plan of `index` the commits that only a ticket shows to be fixes."""
    links = context.knowledge.under(keys.incidents_in(request.repo), TicketLink)
    if not (fixes := {link.commit for link in links if link.commit and link.is_live}):
        return plan
    plan.ticket_fixes = sorted(fixes.intersection(request.commits))
    stored = context.store.commits.records(request.repo, set(plan.ticket_fixes) - set(plan.outdated_commits))
    plan.outdated_commits += [each.sha for each in stored if not (each.is_traced or each.partial)]
    return plan
