"""Where each pull request entered a history, whether by a merge, a squash or a rebase, and with which commits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from graph.model.records import Confidence, PullRequest, Tracked
from graph.model.ticket import Delivery
from graph.snapshot.documents import Document
from graph.snapshot.history import Lineage
from ingest.tickets.mentions import MessageReferences, TicketResolver

# Clocks differ, and some trackers give no time zone.
CLOCK_SLACK = timedelta(days=1)
_MOST_COMMITS = 250
_SUBJECT_CHARS = 200  # as a commit's name


class Landing(NamedTuple):
    """The commit with which a pull request entered the history."""

    pull: Tracked
    sha: str
    confidence: Confidence
    basis: str
    time: datetime
    commits: list[str]  # oldest first, without merges


def time_of(commit: Document) -> datetime:
    return datetime.fromtimestamp(commit.past.time, UTC)


def could_name(commit: Document, record: Tracked) -> bool:
    """A number in a commit older than the ticket belongs to another tracker, or to a project that was merged in."""
    created = record.delivery.created
    return created is None or created - time_of(commit) <= CLOCK_SLACK


def may_lack_commits(lineage: Lineage, landing: Landing) -> bool:
    """Whether the pull request may have had commits that are not known.

    Without its list of commits, the last commit of a rebase differs from a squash only in its subject.
    """
    pull, subject = landing.pull.delivery, lineage.commit(landing.sha).name
    is_squash = subject == (pull.title or "").strip() or subject.endswith((f"#{pull.key})", f"!{pull.key})"))
    return not (pull.commits or pull.commit_subjects or lineage.is_merge(landing.sha) or is_squash)


def find_landings(
    lineage: Lineage, messages: Mapping[str, MessageReferences], resolver: TicketResolver
) -> dict[str, Landing]:
    finder = _Finder(lineage, messages, resolver)
    return {pull.id: found for pull in resolver.own if isinstance(pull, PullRequest) and (found := finder.find(pull))}


class _Finder:
    def __init__(self, lineage: Lineage, messages: Mapping[str, MessageReferences], resolver: TicketResolver) -> None:
        self._lineage = lineage
        self._merging: defaultdict[str, list[str]] = defaultdict(list)
        self._squashing: defaultdict[str, list[str]] = defaultdict(list)
        for sha, each in messages.items():
            for reference, by_pull in ((each.merges, self._merging), (each.ends_with, self._squashing)):
                if reference and (pull := resolver.find(reference)) and could_name(lineage.commit(sha), pull):
                    by_pull[pull.id].append(sha)

    def find(self, pull: Tracked) -> Landing | None:
        for sha, confidence, basis in self._candidates(pull):
            if sha:
                time = pull.delivery.merged or time_of(self._lineage.commit(sha))
                return Landing(pull, sha, confidence, basis, time, self._commits(pull.delivery, sha))
        return None

    def _candidates(self, record: Tracked) -> Iterator[tuple[str | None, Confidence, str]]:
        """The commits that may have merged it, best first.

        A commit's message also reveals a merge that was made by hand, or after the pull request was last ingested.
        """
        pull, find = record.delivery, self._lineage.find
        is_merged = pull.state == "merged"
        told = [each.commit for each in pull.events if each.kind == "merged"] + [pull.merge_commit] * is_merged
        recorded = next(filter(None, map(find, told)), None)
        merging = self._merging[record.id]
        # Where a push closed it, the tracker may record the pull request's last commit, or the newest that was pushed.
        if merging and recorded not in merging:
            yield self._nearest(pull, merging), "certain", "the commit's message says that it merges it"
        yield self._with_merge(recorded), "certain", "the tracker recorded the merge"
        squashing = [sha for sha in self._squashing[record.id] if is_merged or self._has_title(pull, sha)]
        yield self._nearest(pull, squashing), "certain", "the commit's subject ends with its number"
        if is_merged:
            head = find(pull.head_commit or next(reversed(pull.commits), None))
            yield self._with_merge(head), "certain", "its last commit is in the history"
            yield self._rebased(pull), "possible", "commits with the subjects of its own were made when it was merged"

    def _with_merge(self, tip: str | None) -> str | None:
        return tip and self._merges_of.get(tip, tip)

    def _has_title(self, pull: Delivery, sha: str) -> bool:
        return self._lineage.commit(sha).name.rpartition(" (")[0] == (pull.title or "").strip()

    def _nearest(self, pull: Delivery, shas: list[str]) -> str | None:
        """The commit closest in time to the merge. There may be several, since a cherry-pick repeats the message."""
        end = pull.merged or pull.closed
        return min(shas, key=lambda sha: abs(time_of(self._lineage.commit(sha)) - end) if end else 0, default=None)

    def _rebased(self, pull: Delivery) -> str | None:
        subjects = _subjects(pull)
        ends = self._by_subject.get(subjects[-1], []) if subjects else []
        found = [
            each.past.sha
            for each in ends
            if pull.merged and abs(time_of(each) - pull.merged) <= CLOCK_SLACK
            if len(self._commits(pull, each.past.sha)) == len(subjects)
        ]
        return found[0] if len(found) == 1 else None

    def _commits(self, pull: Delivery, landing: str) -> list[str]:
        lineage = self._lineage
        if lineage.is_merge(landing):
            return [sha for sha in lineage.brought_in(landing) if not lineage.is_merge(sha)][-_MOST_COMMITS:]
        left, run = Counter(_subjects(pull)), [landing]
        is_squash = landing not in pull.commits and lineage.commit(landing).name not in left
        left[lineage.commit(landing).name] -= 1
        while not is_squash and len(parents := lineage.parents(run[-1])) == 1 and not lineage.is_merge(parents[0]):
            parent = lineage.commit(parents[0])
            if parents[0] not in pull.commits and left[parent.name] <= 0:
                break
            left[parent.name] -= 1
            run.append(parents[0])
        return run[::-1]

    @cached_property
    def _merges_of(self) -> dict[str, str]:
        """For each commit that was merged as the tip of a branch, the first such merge."""
        commits = self._lineage.history.commits
        # The main line is merged into branches too, and that is no pull request's merge.
        line, pending = set(), [each.past.sha for each in commits[-1:]]
        while pending:
            line.add(pending[0])
            pending = self._lineage.parents(pending[0])[:1]
        return {tip: each.past.sha for each in reversed(commits) for tip in each.past.parents[1:] if tip not in line}

    @cached_property
    def _by_subject(self) -> dict[str, list[Document]]:
        found = defaultdict(list)
        for each in self._lineage.history.commits:
            found[each.name].append(each)
        return found


def _subjects(pull: Delivery) -> list[str]:
    """The subjects of its commits, without merges from the base branch, which a rebase drops."""
    return [each[:_SUBJECT_CHARS] for each in pull.commit_subjects if not each.startswith("Merge ")]
