"""The checkout's side of `index`: sends the service what it lacks, then asks it to publish."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from more_itertools import chunked, constrained_batches
from pydantic import BaseModel

from graph.errors import TooLarge, UnknownBase
from graph.model.index import (
    MAX_FILES,
    BlameUpload,
    BlobUpload,
    CommitUpload,
    HeadChoice,
    IndexRequest,
    IndexResult,
    Plan,
    PlanRequest,
)
from graph.model.limits import IGNORE_FILE
from graph.model.sources import Blame, BlobRecord, CommitRecord, TreeEntry
from graph.overlapping import send_in_order
from ingest.git.blame import blame_fixes
from ingest.git.blobs import MissingBlob, read_blobs
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits
from ingest.git.ignoring import left_out_by
from ingest.versions import PARSE_FORMAT, reader_version

# `index` uploads this many commits before it publishes. Older ones follow later.
RECENT_COMMITS = 300
MISSING = "missing from this clone"
_BYTES_PER_UPLOAD = 1_000_000
# A service that has just started is slow at first, and the parsers should not wait for it.
_upload = partial(send_in_order, ahead=6)
_COMMITS_PER_UPLOAD = 500
_BLAMES_PER_UPLOAD = 50


class Push:
    def __init__(
        self,
        checkout: Checkout,
        *,
        repo: str,
        commit: str,
        post: Callable[[str, str], str],
        report: Callable[[str], None],
    ) -> None:
        """`post` sends JSON to a command of the service and returns its reply."""
        self._checkout = checkout
        self._commit = commit
        self._post = post
        self._report = report
        self._source = {"repo": repo, "reader": reader_version(), "parse_format": PARSE_FORMAT}

    def run(
        self, *, head: HeadChoice, deep: bool, marks: Sequence[str], blame: int | None = None, is_first: bool = False
    ) -> IndexResult:
        """Uploads the commit and publishes it.

        `blame` is how many of the newest fixes `blame_fixes` should then blame.
        """
        ancestry = self._checkout.ancestry(self._commit)
        plan = self._plan(tree=[], commits=list(ancestry))
        files = self._send_files(plan.bases)
        lacking = {*plan.commits, *plan.outdated_commits}
        due = ancestry.keys() if deep else _recent(ancestry, set(plan.commits))
        wanted = lacking.union(plan.partial_commits).intersection(due)
        self._send_commits([sha for sha in ancestry if sha in wanted], set(plan.ticket_fixes))
        self._report("Resolving and writing the graph")
        publish = partial(
            self._send,
            "index",
            IndexRequest,
            commit=self._commit,
            tags=self._checkout.tags(),
            head=head,
            is_first=is_first,
            shallow=self._checkout.is_shallow,
            checkout=list(marks),
            blame=blame,
        )
        try:
            reply = publish(**files)
        except UnknownBase:  # as after a restart, or on another replica
            reply = publish(**self._send_files([]))
        result = IndexResult.model_validate_json(reply)
        result.history_pending = bool(lacking - due)
        result.blame_due = [sha for sha in result.blame_due if ancestry.get(sha)]
        return result

    def blame_fixes(self, indexed: IndexResult) -> IndexResult:
        """Finds the commits that introduced the fixed bugs, and publishes them as a second Step after that of `run`."""
        if not (due := indexed.blame_due):
            return indexed

        def blames() -> Iterator[Blame]:
            for count, blame in enumerate(blame_fixes(self._checkout, due), 1):
                self._report(f"Blaming: {count:,} of {len(due):,} fixes")
                yield blame

        batches = chunked(blames(), _BLAMES_PER_UPLOAD)
        _upload(lambda batch: self._send("index/blames", BlameUpload, blames=batch), batches)
        result = self.run(head="keep", deep=False, marks=[])
        return indexed.model_copy(
            update=result.model_dump(include={"revision", "step", "unblamed_fixes", "blame_due", "vectors_pending"})
            | {"changed": indexed.changed or result.changed}
        )

    def _plan(self, **fields: object) -> Plan:
        return Plan.model_validate_json(self._send("index/plan", PlanRequest, **fields))

    def _send_files(self, bases: Sequence[str]) -> dict[str, object]:
        """Returns the tree as fields of an IndexRequest: its difference from the first base that this clone has."""
        differences = ((each, *found) for each in bases if (found := self._checkout.tree_changes(each, self._commit)))
        # Under other rules, a file that did not change may come or go.
        usable = (each for each in differences if IGNORE_FILE not in {*(entry.path for entry in each[1]), *each[2]})
        base, tree, removed = next(usable, None) or (None, self._checkout.tree(self._commit), [])
        is_left_out = left_out_by(self._checkout.content(self._commit, IGNORE_FILE))
        tree = [each for each in tree if not is_left_out(each.path)]
        if len(tree) > MAX_FILES:
            limit = f"a repo may have {MAX_FILES:,}; leave some out in a {IGNORE_FILE}"
            raise TooLarge(f"this commit has at least {len(tree):,} files, and {limit}")
        absent = self._send_blobs(tree, set(self._plan(tree=tree, commits=[]).paths)) if tree else set()
        return {
            "tree": [entry.model_copy(update={"skip": MISSING}) if entry.path in absent else entry for entry in tree],
            "base": base,
            "removed": removed,
            # A tree with gaps is no base, since the next clone may fill them.
            "tree_sha": None if absent else self._checkout.tree_sha(self._commit),
        }

    def _send_blobs(self, tree: Sequence[TreeEntry], wanted: set[str]) -> set[str]:
        """Returns the paths whose blob this clone lacks too."""
        entries = [entry for entry in tree if entry.path in wanted]
        absent = set()

        def records() -> Iterator[BlobRecord]:
            for count, blob in enumerate(read_blobs(self._checkout, entries), 1):
                self._report(f"Reading files: {count:,} of {len(entries):,}")
                if isinstance(blob, MissingBlob):
                    absent.add(blob.sha)
                else:
                    yield blob

        batches = constrained_batches(
            records(), _BYTES_PER_UPLOAD, get_len=lambda blob: 200 + len(blob.pack), strict=False
        )
        _upload(lambda batch: self._send("index/blobs", BlobUpload, blobs=list(batch)), batches if entries else [])
        return {entry.path for entry in entries if entry.sha in absent}

    def _send_commits(self, shas: Sequence[str], traced: set[str]) -> None:
        """Sends the newest first, so that an interrupted upload still connects to the commit being indexed."""

        def records() -> Iterator[CommitRecord]:
            for count, record in enumerate(read_commits(self._checkout, shas, traced=traced), 1):
                self._report(f"Reading history: {count:,} of {len(shas):,} commits")
                yield record

        batches = chunked(records(), _COMMITS_PER_UPLOAD)
        _upload(lambda batch: self._send("index/commits", CommitUpload, commits=batch), batches if shas else [])

    def _send(self, command: str, model: type[BaseModel], **fields: object) -> str:
        return self._post(command, model(**self._source, **fields).model_dump_json(exclude_defaults=True))


def _recent(ancestry: Mapping[str, Sequence[str]], missing: set[str]) -> set[str]:
    """The newest commits, and all that came after known ones: a gap would cut the known history off."""
    behind_known: set[str] = set()
    for sha, parents in ancestry.items():
        if sha in behind_known or sha not in missing:
            behind_known.update(parents)
    bridge = missing - behind_known if len(missing) < len(ancestry) else set()
    return {*list(ancestry)[:RECENT_COMMITS], *bridge}
