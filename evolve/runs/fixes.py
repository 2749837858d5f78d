"""The ticket that a run is about, and its merged fix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from graph.errors import BadInput, NotFound
from graph.model.ids import commit_id
from graph.model.reads import LocateRequest
from graph.model.records import PullRequest, Ticket, Tracked
from graph.model.runs import TRAILER, Fix
from graph.model.ticket_names import references_in, sole_reference
from graph.query.context import ReadContext
from graph.query.lookup import look_up
from graph.query.tickets import fixes_of, lapse_of, links_of_ticket, reverted
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.history import Lineage
from graph.store.task_runs import StoredRun
from graph.text.terms import count_terms
from ingest.code.languages import is_code, is_test_path

# A bare `#1` also begins a frame of a stack trace, so a label needs a colon, brackets or a line of its own.
_LABEL = re.compile(r"\[(\S{2,300})\]|(\S{2,300}?)(?::\s|：|:?[ \t]*(?:\r?\n|$))")
_TITLE_KEY_CHARS = 60

_TRAILER = re.compile(rf"^[ \t]*{TRAILER}:[ \t]*(run-[0-9a-f]+)[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)
# Why each commit no longer stands, or None, by its hash.
Commits = dict[str, str | None]


def _tracked_named(context: ReadContext, name: str) -> Tracked | None:
    with suppress(BadInput):
        record = context.knowledge.get(look_up(context, name)[0].id)
        return record if isinstance(record, Tracked) else None
    return None


def ticket_name(context: ReadContext, repo: str, asked: str) -> str:
    """The ticket's id. For one that is not ingested yet, a name by which it will be found later."""
    if isinstance(found := _tracked_named(context, asked), Ticket):
        return found.id
    if found:
        raise BadInput(f"{found.id} is a pull request; give it as the fix when you close the run")
    if (reference := sole_reference(asked.removeprefix(repo) if asked.startswith(f"{repo}#") else asked)) is None:
        raise NotFound(f"{asked} names no ticket; write it as #12, SHOP-12, owner/name#12 or its address")
    return asked if reference.project or reference.is_keyed else repo + reference.name


def ticket_asked(context: ReadContext, request: LocateRequest) -> str | None:
    """The unfixed ticket that a report names at its start, or whose exact text it is. Resemblance never counts."""
    if request.at is not None or request.known_at is not None or len(context.view.focused_steps) != 1:
        return None
    if request.checkout and context.view.focus is None:
        return None
    (repo,) = context.view.focused_steps
    text = request.text.strip()
    found = _labelled(context, repo, text) or _pasted(context, text)
    return None if found is None or fixes_of(context, found) else found


def _labelled(context: ReadContext, repo: str, text: str) -> str | None:
    label = _LABEL.match(text)
    if not label or not (reference := sole_reference(name := label[1] or label[2])):
        return None
    if found := _tracked_named(context, name):
        return found.id if isinstance(found, Ticket) else None
    # UTF-8 and SHA-256 look like the keys of tickets.
    return None if reference.is_keyed else name if reference.project else repo + reference.name


def _pasted(context: ReadContext, text: str) -> str | None:
    key = _title_key(text.partition("\n")[0])
    ids = [each for corpus in context.knowledge.corpora.values() for each in _by_title(corpus).get(key, ())]
    tickets = [each for each in map(context.knowledge.get, ids) if isinstance(each, Ticket) and each.is_live]
    said = _plain(text) if tickets else ""
    same = [
        each.id
        for each in tickets
        if context.view.is_in_focus(each.scopes)
        and said in (_plain(each.title), _plain(f"{each.title} {each.delivery.body or ''}"))
    ]
    return same[0] if len(same) == 1 else None


def _by_title(corpus: Corpus) -> dict[str, list[str]]:
    def make() -> dict[str, list[str]]:
        found = defaultdict(list)
        for document in corpus.postings(Partition.TICKET).documents:
            if document.kind == "ticket":
                found[_title_key(document.name)].append(document.id)
        return found

    return corpus.derived("tickets by title", make)


def _title_key(title: str) -> str:
    """A document's name is only the start of a long title."""
    return _plain(title[:1000])[:_TITLE_KEY_CHARS]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


class Fixes:
    """Finds the merged fix of a run, in the repo that `context` has in focus.

    The fix is derived from the head's history each time, so a revert or a reopened ticket takes it back.
    """

    def __init__(self, context: ReadContext, repo: str) -> None:
        self._context = context
        self._repo = repo
        self._corpus = context.code(repo)
        self.lineage = Lineage(self._corpus.history)
        self._closed_by: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)

    def of(self, run: StoredRun) -> Fix | None:
        """The first fix that still stands, or else one that has lapsed."""
        lapsed = None
        for ground, found in self._grounds(run):
            commits = {sha: lapse for sha, lapse in self._whole(found).items() if not self.precedes(sha, run)}
            if standing := [sha for sha, lapse in commits.items() if lapse is None]:
                return self._fix(standing, ground, None)
            if commits and not lapsed:
                lapsed = self._fix(commits, ground, next(iter(commits.values())))
        return lapsed

    def named(self, name: str) -> list[str]:
        """The merged commits that a hash or a pull request stands for."""
        if sha := self.lineage.find(name):
            return [sha]
        pull = _tracked_named(self._context, name)
        return self._landed(pull.id) if isinstance(pull, PullRequest) else []

    def is_in(self, sha: str, tip: str) -> bool:
        """Whether a commit is `tip` or an ancestor of it. Both lie in the history."""
        order, pending, seen = self.lineage.history.order, [tip], {tip}
        while pending and sha not in seen:
            parents = [each for each in self.lineage.parents(pending.pop()) if order[each] >= order[sha]]
            pending += [each for each in parents if each not in seen]
            seen.update(parents)
        return sha in seen

    def precedes(self, sha: str, run: StoredRun) -> bool:
        """Whether the commit existed when the run began, and so is not its work."""
        if run.commit in self.lineage.history.order:
            return self.is_in(sha, run.commit)
        return self.lineage.commit(sha).past.time < run.commit_time

    def _grounds(self, run: StoredRun) -> Iterator[tuple[str, Commits]]:
        if run.closing and run.closing.fix:
            yield "the run named it", dict.fromkeys(self.named(run.closing.fix))
        yield "its message names the run", dict.fromkeys(self._trailers.get(run.id, ()))
        if run.ticket:
            ticket = _tracked_named(self._context, run.ticket)
            found = self._linked(ticket) if isinstance(ticket, Ticket) else {} if ticket else self._claiming(run)
            yield f"it fixes {run.ticket}", found

    def _linked(self, ticket: Ticket) -> Commits:
        found: Commits = {}
        for link in links_of_ticket(self._context, ticket.id):
            if (link.verb, link.source, link.confidence) == ("FIXED_BY", ticket.id, "certain"):
                shas = self._shas([link.target]) or self._landed(link.target)
                found |= dict.fromkeys(shas, lapse_of(self._context, link))
        return found

    def _landed(self, pull: str) -> list[str]:
        links = (
            each for each in links_of_ticket(self._context, pull) if (each.source, each.confidence) == (pull, "certain")
        )
        return self._shas(each.target for each in links if each.verb in ("MERGED_AS", "INCLUDES"))

    def _shas(self, ids: Iterable[str]) -> list[str]:
        shas = (each.removeprefix(commit_id(self._repo, "")) for each in ids)
        return [each for each in shas if each in self.lineage.history.order]

    def _claiming(self, run: StoredRun) -> Commits:
        """For a ticket that was never ingested: the commits that say that they fix it."""
        ticket = run.ticket or ""
        reference = sole_reference(ticket) or sole_reference(ticket.removeprefix(self._repo))
        recent = []
        while self._unread and self._unread[-1].past.time >= run.commit_time:
            recent.append(self._unread.pop())
        for sha, message in self._messages(recent).items():
            for each in references_in(message):
                self._closed_by[each.project, each.name] += [sha] if each.closes else []
        return dict.fromkeys(self._closed_by[reference.project, reference.name] if reference else ())

    @cached_property
    def _unread(self) -> list[Document]:
        return sorted(self.lineage.history.commits, key=lambda each: each.past.time)

    @cached_property
    def _trailers(self) -> dict[str, list[str]]:
        order = self.lineage.history.order
        likely = sorted(
            self._corpus.having(Partition.COMMIT, count_terms(TRAILER)), key=lambda each: order[each.past.sha]
        )
        found = defaultdict(list)
        for sha, message in self._messages(likely).items():
            for run_id in _TRAILER.findall(message):
                found[run_id.lower()].append(sha)
        return found

    def _messages(self, commits: list[Document]) -> dict[str, str]:
        return self._context.store.commits.messages(self._repo, (each.past.sha for each in commits)) if commits else {}

    def _whole(self, found: Commits) -> Commits:
        """Replaces each merge with the commits that it brought in, and marks those that were reverted."""
        undone = reverted(self._context, self._repo) if found else {}
        commits = {each: lapse for sha, lapse in found.items() for each in [*self.lineage.brought_in(sha), sha]}
        for sha in commits.keys() & undone.keys():
            commits[sha] = f"reverted by {undone[sha][:12]}"
        # A merge stands only through what it brought in.
        for sha in [each for each in commits if self.lineage.brought_in(each)]:
            del commits[sha]
        return commits

    def _fix(self, shas: Iterable[str], ground: str, lapsed: str | None) -> Fix:
        commits = [self.lineage.commit(each).past for each in sorted(shas, key=self.lineage.history.order.__getitem__)]
        touched = dict.fromkeys(each for commit in commits for each in commit.touched)
        files = [each for each in touched if is_code(path := each.partition(":")[2]) and not is_test_path(path)]
        symbols = dict.fromkeys(each for commit in commits for each in commit.symbols)
        return Fix(
            commits=[each.sha for each in commits],
            time=datetime.fromtimestamp(max(each.time for each in commits), UTC),
            ground=ground,
            files=files,
            symbols=[each for each in symbols if each.partition("::")[0] in files],
            lapsed=lapsed,
        )
