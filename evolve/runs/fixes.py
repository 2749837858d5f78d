"""The merged fix of a run. It follows from the head's history, so a revert or a reopened ticket takes it back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property

from evolve.runs.tickets import tracked_named
from graph.ids import commit_id
from graph.retrieve.documents import Document
from graph.retrieve.lineage import Lineage
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.retrieve.terms import count_terms
from graph.retrieve.tickets import lapse_of, reverted, ties_of
from graph.store.task_runs import StoredRun
from graph.tickets.references import references_in, sole_reference
from graph.wire.records import PullRequest, Ticket
from graph.wire.runs import TRAILER, Fix
from ingest.code.languages import is_code, is_test_path

_TRAILER = re.compile(rf"^[ \t]*{TRAILER}:[ \t]*(run-[0-9a-f]+)[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)
# Why each commit no longer stands, or None, by its hash.
Commits = dict[str, str | None]


class Fixes:
    """Of one indexed repo, which the reading has in focus."""

    def __init__(self, reading: Reading, repo: str) -> None:
        self._reading = reading
        self._repo = repo
        self._corpus = reading.code(repo)
        self.lineage = Lineage(self._corpus.history)
        self._closed_by: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)

    def of(self, run: StoredRun) -> Fix | None:
        """By the first ground on which one stands, or else one that has lapsed."""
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
        pull = tracked_named(self._reading, name)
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
        """What was there when the run began is not its work."""
        if run.commit in self.lineage.history.order:
            return self.is_in(sha, run.commit)
        return self.lineage.commit(sha).past.time < run.commit_time

    def _grounds(self, run: StoredRun) -> Iterator[tuple[str, Commits]]:
        if run.closing and run.closing.fix:
            yield "the run named it", dict.fromkeys(self.named(run.closing.fix))
        yield "its message names the run", dict.fromkeys(self._trailers.get(run.id, ()))
        if run.ticket:
            ticket = tracked_named(self._reading, run.ticket)
            found = self._tied(ticket) if isinstance(ticket, Ticket) else {} if ticket else self._claiming(run)
            yield f"it fixes {run.ticket}", found

    def _tied(self, ticket: Ticket) -> Commits:
        found: Commits = {}
        for tie in ties_of(self._reading, ticket.id):
            if (tie.verb, tie.source, tie.confidence) == ("FIXED_BY", ticket.id, "certain"):
                shas = self._shas([tie.target]) or self._landed(tie.target)
                found |= dict.fromkeys(shas, lapse_of(self._reading, tie))
        return found

    def _landed(self, pull: str) -> list[str]:
        ties = (each for each in ties_of(self._reading, pull) if (each.source, each.confidence) == (pull, "certain"))
        return self._shas(each.target for each in ties if each.verb in ("MERGED_AS", "INCLUDES"))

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
        likely = sorted(self._corpus.having(Shelf.COMMIT, count_terms(TRAILER)), key=lambda each: order[each.past.sha])
        found = defaultdict(list)
        for sha, message in self._messages(likely).items():
            for run_id in _TRAILER.findall(message):
                found[run_id.lower()].append(sha)
        return found

    def _messages(self, commits: list[Document]) -> dict[str, str]:
        return self._reading.store.commits.messages(self._repo, (each.past.sha for each in commits)) if commits else {}

    def _whole(self, found: Commits) -> Commits:
        """With what each merge brought in, and with reverts."""
        undone = reverted(self._reading, self._repo) if found else {}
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
